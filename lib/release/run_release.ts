// What a release and a rollback share: the lock, an atomic apply, and the history.
import { applyInput, type CheckedInput } from "../apply/apply_input.ts";
import { revertOptionsOf, withRevert } from "../apply/atomic.ts";
import { hookOf, isHookSetting, isShared, runsOn } from "../apply/input/annotations.ts";
import { type ApplyRun, startRun } from "../apply/input/options.ts";
import type { ManifestTask } from "../apply/input/read_input.ts";
import type { SetPlace } from "../apply/input/set_name.ts";
import { journalOf } from "../apply/journal/journal.ts";
import { readSet } from "../apply/set/apply_set.ts";
import { underLock } from "../apply/set/set_lock.ts";
import { undo } from "../apply/undo.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { catchSignals } from "../core/catch_signals.ts";
import { Deadline } from "../core/deadline.ts";
import { hasStatus, KeelsonError } from "../core/errors.ts";
import { overlay } from "../core/json.ts";
import { type ApplyReport, type Report, ReportError } from "../core/result.ts";
import { retry } from "../core/retry.ts";
import { isSecret } from "../core/secrets.ts";
import { holdSignals } from "../core/signals.ts";
import { isTransient } from "../core/transient.ts";
import { LockLostError } from "../lock/errors.ts";
import { LockedCluster } from "../lock/locked_cluster.ts";
import { detached } from "../run/cluster_view.ts";
import type { ReleaseOptions } from "./options.ts";
import {
  type Content,
  contentOf,
  hasNewHookSettings,
  planRevisions,
  readRevisions,
  type StoredRevision,
} from "./revisions.ts";

const REVISIONS_KEPT = 10;

/** Gives what to release. It is called under the lock, with the history. */
type Chooser = (
  run: ApplyRun,
  history: StoredRevision[],
) => Promise<{ input: CheckedInput; options?: Content["options"] }>;

export async function releaseUnderLock(
  cluster: Cluster,
  place: SetPlace,
  given: ReleaseOptions,
  choose: Chooser,
): Promise<ApplyReport> {
  // Around the lock, so that it is released before a signal ends the process.
  await using stop = given.dryRun ? undefined : catchSignals(given.signal);
  const options = {
    ...given,
    createNamespace: given.createNamespace ?? true,
    wait: given.wait ?? true,
    signal: stop?.signal ?? given.signal,
    atomic: true,
    prune: `${place.namespace}/${place.name}`,
  };
  let isCutOff = false;
  const work = (held: Cluster): Promise<ApplyReport> =>
    carryOut(held, place, options, choose).finally(() => {
      isCutOff = held instanceof LockedCluster && held.isLost;
    });
  try {
    return await underLock(cluster, place, options, work);
  } catch (error) {
    if (!isCutOff || !(error instanceof ReportError)) throw error;
    throw await revertAfterLostLock(cluster, place, error, given);
  }
}

async function carryOut(
  cluster: Cluster,
  place: SetPlace,
  options: ReleaseOptions,
  choose: Chooser,
): Promise<ApplyReport> {
  using reading = startRun(cluster, "release", options);
  const history = await readRevisions(reading, place).catch((error) => {
    if (!hasStatus(error, 403)) throw error;
    throw new KeelsonError(`A release keeps its history in Secrets: ${error.message}`, {
      cause: error,
    });
  });
  const { input, options: stored } = await choose(reading, history);
  const takeover = options.fromHelm
    ? await (await import("./from_helm.ts")).planTakeover(reading, place, input.tasks)
    : undefined;
  options = {
    ...stored,
    ...Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)),
  };
  const last = history.findLast(({ head }) => head);
  const earlier = takeover && !last ? [takeover.deployed] : [];
  const contents = [...earlier, input.tasks].map((tasks) => contentFrom(tasks, options));
  const released = last && contentOf(last)?.objects;
  const revisions = planRevisions(place, last, released, contents);
  const afterwards = options.dryRun ? [] : [...revisions.flat(), ...takeover?.handover ?? []];
  const replaced = revisions.length > 0 ? released ?? [] : [];

  using run = startRun(cluster, "release", options);
  const report = await applyInput(run, input, {
    lock: place,
    afterwards,
    helmMembers: takeover?.members,
    previous: [...replaced.filter(isHookSetting), ...replaced.filter((one) => !hookOf(one))],
    hasNewHookSettings: revisions.length > 0 &&
      hasNewHookSettings(released, contents.at(-1)!.objects),
  });
  const outdated = history.slice(0, revisions.length - REVISIONS_KEPT);
  if (afterwards.length > 0 && outdated.length > 0) await forget(run, outdated);
  // No revert, which could undo what Helm has just written.
  if (!options.dryRun && await takeover?.wasDisturbed()) {
    const message = "Helm changed the release during the takeover: let it finish, and run again";
    throw new ReportError(message, report);
  }
  return report;
}

/**
 * A rollback leaves shared objects alone. Of the hooks, it puts back settings and must not prune a
 * Secret, and an uninstall needs its own.
 */
function contentFrom(
  tasks: readonly ManifestTask[],
  { strategy, patchTypes, forceConflicts, fieldManager, validate }: ReleaseOptions,
): Content {
  const objects = tasks
    .filter(({ hook, manifest }) => {
      if (!hook) return !isShared(manifest);
      const isSecretHook = isSecret(manifest) && runsOn(hook, "install", "upgrade");
      return isSecretHook || isHookSetting(manifest) || runsOn(hook, "delete");
    })
    .map(({ manifest, ref: { namespace } }) =>
      namespace ? overlay(manifest, { metadata: { namespace } }) : manifest
    );
  return { objects, options: { strategy, patchTypes, forceConflicts, fieldManager, validate } };
}

/** The release stands whether or not this works, and the next one tries again. */
async function forget(
  { cluster, options: { signal, onEvent } }: ApplyRun,
  revisions: StoredRevision[],
): Promise<void> {
  const { remove } = await import("../apply/remove.ts");
  await remove(cluster, revisions.flatMap(({ secrets }) => secrets), { signal, onEvent() {} })
    .catch((error) => {
      if (!(error instanceof KeelsonError)) throw error;
      onEvent?.({ type: "warning", message: `Could not delete old revisions: ${error.message}` });
    });
}

/**
 * An outage that fails a release also costs it the lock, without which it may not revert. This takes
 * the lock again and reverts, if the record is still as this run left it. It gives the error to throw.
 */
async function revertAfterLostLock(
  cluster: Cluster,
  place: SetPlace,
  failure: ReportError,
  given: ReleaseOptions,
): Promise<ReportError> {
  const journal = journalOf(failure.report);
  const options = revertOptionsOf(given);
  using deadline = new Deadline(options.timeout);
  const call = { ...options, signal: deadline.signal };
  using _signals = holdSignals();
  const attempt = (): Promise<Report | undefined> =>
    underLock(detached(cluster), place, call, async (held) => {
      const set = await readSet({ cluster: held, options: call }, place);
      const isOurs = set.progress.pending && set.progress.by === journal.set?.runId;
      return isOurs ? await undo(held, journal, call) : undefined;
    });
  const matches = (error: unknown): boolean =>
    isTransient(error) ||
    (error instanceof ReportError ? error.cause : error) instanceof LockLostError;
  const outcome = await retry(attempt, [{ matches, attempts: Infinity }], call).catch((error) => {
    if (!(error instanceof KeelsonError)) throw error;
    return error instanceof ReportError ? error : undefined;
  });
  return outcome ? withRevert(failure, outcome) : failure;
}
