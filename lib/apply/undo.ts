import type { Cluster } from "../cluster/cluster.ts";
import { readObject } from "../cluster/read.ts";
import { sleep } from "../core/deadline.ts";
import { InputError, listLines } from "../core/errors.ts";
import { formatRef, groupKindOf } from "../core/ref.ts";
import { type Report, ReportError } from "../core/result.ts";
import { isTransient } from "../core/transient.ts";
import { Overrides } from "../wait/overrides.ts";
import { execute } from "./execute/execute.ts";
import { type ApplyRun, type RevertOptions, startRun } from "./input/options.ts";
import type { Journal, Reversal } from "./journal/journal.ts";
import { REVERT_MANAGER } from "./journal/owners.ts";
import { planRevert, planRevertWait } from "./plan/plan_revert.ts";
import { ApplySet } from "./set/apply_set.ts";
import { ADMISSION_LAG_MS } from "./write/admission.ts";

/** At the first attempt, how long a deletion that is under way may hold up the other objects. */
const FIRST_PATIENCE_MS = 5000;

export async function undo(
  cluster: Cluster,
  journal: Journal,
  options: RevertOptions,
): Promise<Report> {
  using run = startRun(cluster, "revert", { ...options, fieldManager: REVERT_MANAGER });
  const { manager, entries, untouched } = journal;
  const tasks = entries.map((entry): Reversal => {
    const { scope, ref, unlisted, before, after } = entry;
    return { scope, ref, unlisted, entry, manager, manifest: before ?? after };
  });
  await refuseOtherCluster(run, journal);
  run.plan(tasks);
  run.options.onEvent?.({ type: "step", title: "Reverting" });
  const deleted = entries.filter((entry) => entry.deleted);
  const undoing = {
    reversals: tasks,
    untouched,
    deletedKinds: new Set(deleted.map(({ ref }) => groupKindOf(ref))),
    newUids: new Map(deleted.map(({ before, revivedAs }) => [before?.metadata.uid, revivedAs])),
    patienceMs: FIRST_PATIENCE_MS,
  };
  const change = options.dryRun ? undefined : journal.set;
  const set = change && new ApplySet(cluster, change.place, run.options);
  const execution = { run, input: [], set, undoing, overrides: new Overrides(options.readyWhen) };

  await execute(execution, planRevert(tasks, change, options));
  for (let attempt = 2; run.failed && !run.options.signal.aborted && !options.dryRun; attempt++) {
    // What was in the way, such as a webhook or the holder of a node port, may have gone now. An
    // outage is outlasted for as long as there is time, since the earlier states exist only here.
    if (attempt > 2 && !run.errors.some(isTransient)) break;
    await run.attempt(() => sleep(ADMISSION_LAG_MS, run.options.signal));
    undoing.patienceMs = Infinity;
    run.resume();
    await execute(
      execution,
      planRevert(tasks.filter(({ entry }) => !entry.undone), change, options),
    );
  }
  // From now on, it is for later runs to keep or drop them.
  if (change && !run.failed) Object.assign(change, { dropped: [], progress: undefined });
  if (options.wait) await execute(execution, planRevertWait(tasks));
  try {
    return run.finish();
  } catch (error) {
    if (!(error instanceof ReportError) || options.dryRun) throw error;
    const left = tasks.flatMap(describeLeft);
    const heading = left.length === 1 ? `Left: ` : "";
    const lines = [error.message, ...left.length > 0 ? [heading + listLines("Left", left)] : []];
    throw new ReportError(lines.join("\n  "), error.report, { cause: error.cause });
  }
}

/** One cluster can have several addresses, so a uid that the run saw is proof enough. */
async function refuseOtherCluster({ cluster, options }: ApplyRun, journal: Journal): Promise<void> {
  if (cluster.server === journal.server) return;
  const known = journal.entries.map(({ scope, before, after, revivedAs }) => ({
    scope,
    uids: [before?.metadata.uid, after?.metadata.uid, revivedAs].filter(Boolean),
  })).filter(({ uids }) => uids.length > 0);
  const { place, uid } = journal.set ?? {};
  if (place && uid) {
    known.unshift({ scope: new ApplySet(cluster, place, options).scope, uids: [uid] });
  }
  for (const { scope, uids } of known) {
    if (uids.includes((await readObject(cluster, scope, options))?.metadata.uid)) return;
  }
  if (known.length === 0 || journal.entries.every(({ undone }) => undone)) return;
  throw new InputError(
    `Cannot revert on ${cluster.server}: the run was on ${journal.server}, and none of its objects is here`,
  );
}

function describeLeft({ ref, entry, result }: Reversal): string[] {
  const { before, after, deleted, revival, revivedAs, undone, unanswered } = entry;
  if (undone && result?.action !== "failed") return [];
  let state = "as the run wrote it";
  if (undone) state = before ? "put back, but not ready" : "being deleted";
  else if (revivedAs) state = "put back, except for its field managers";
  else if (unanswered) state = "in an unknown state, since a write had no answer";
  else if (revival || (deleted && !after)) state = "deleted";
  else if (!after) return [];
  else if (!before) state = "as the run created it";
  const isOurs = result?.action === "failed" || !result?.warnings.length;
  return isOurs ? [`${formatRef(ref)} is ${state}`] : [];
}
