import type { Cluster } from "../../cluster/cluster.ts";
import { readObject } from "../../cluster/read.ts";
import { sleep } from "../../core/deadline.ts";
import { InputError, listLines } from "../../core/errors.ts";
import type { Fields } from "../../core/object.ts";
import { formatRef, groupKindOf } from "../../core/ref.ts";
import { type Report, ReportError } from "../../core/result.ts";
import { Run, type Task } from "../../run/run.ts";
import { Overrides } from "../../wait/overrides.ts";
import { ADMISSION_LAG_MS, isAdmissionRule } from "../admission.ts";
import { deleteOperatorsLast } from "../operators_last.ts";
import { ApplySet } from "../prune/apply_set.ts";
import { objectsOf } from "../prune/delete_members.ts";
import { forgetAbsent } from "../prune/leftovers.ts";
import { CRD, inStages } from "../stages.ts";
import { discarder } from "./discard.ts";
import type { Journal } from "./journal.ts";
import { REVERT_MANAGER } from "./owners.ts";
import { Restorer } from "./restore.ts";
import type { Reversal, RevertOptions, RevertRun } from "./reversal.ts";
import { deleteStuckPods } from "./stateful_set.ts";

/** How long a deletion that is under way may hold up the other objects. */
const FIRST_PATIENCE_MS = 5000;

export async function undoRun(
  cluster: Cluster,
  journal: Journal,
  options: RevertOptions,
): Promise<Report> {
  using run: RevertRun = new Run(cluster, "revert", { ...options, fieldManager: REVERT_MANAGER });
  const { manager, set: change } = journal;
  const tasks = journal.written.map((entry): Reversal => ({
    ...entry.task,
    entry,
    manager,
    manifest: entry.before,
  }));
  for (const { entry } of tasks) entry.followRevivals();
  await refuseOtherCluster(run, journal);
  run.plan(tasks);
  const refs = new Set(tasks.map(({ ref }) => ref));
  const untouched = journal.inputs.filter(({ ref, object }) => object && !refs.has(ref));

  const set = change && !options.dryRun
    ? new ApplySet(cluster, change.place, run.options)
    : undefined;
  // As in an apply, a member is on record before it exists.
  const recordDropped = async (): Promise<void> => {
    if (!set || !change?.dropped.length) return;
    await set.read();
    await set.update(change.dropped);
  };
  await run.attempt(async () => {
    // The record's own namespace or an admission rule may have to be put back first.
    const isRecorded = await recordDropped().then(() => true, () => false);
    await undoAll(run, tasks, tasks, untouched, FIRST_PATIENCE_MS);
    if (run.failed && !run.stopped && !options.dryRun) {
      // What was in the way, such as a webhook or the holder of a node port, may have gone now.
      await sleep(ADMISSION_LAG_MS, run.options.signal);
      await undoAll(run, tasks.filter(({ entry }) => !entry.undone), tasks, untouched, Infinity);
    }
    if (!isRecorded) await recordDropped();
    // From now on, it is for later runs to keep or drop them.
    if (set && change && !run.failed) change.dropped = [];
    if (!set || !change?.added.length) return;
    await set.read();
    await forgetAbsent(run, set, change.added);
    if (change.isNew && set.members.length === 0) await set.delete();
  });
  if (options.wait && !options.dryRun) await run.attempt(() => waitForAll(run, tasks));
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

/**
 * Like an apply of the earlier state with pruning, and not the run backwards: the earlier pods must
 * find their earlier settings when they start.
 */
async function undoAll(
  run: RevertRun,
  due: Reversal[],
  all: Reversal[],
  untouched: readonly Task[],
  patienceMs: number,
): Promise<void> {
  const restore = (tasks: Reversal[]): Promise<void> =>
    run.handle(tasks, (task) => new Restorer(run, task, all).restore(patienceMs));
  const { changed = [], late = [], created = [], early = [] } = Object.groupBy(due, (task) => {
    if (task.entry.before) return dropsVersion(task) ? "late" : "changed";
    return isAdmissionRule(task.ref) ? "early" : "created";
  });
  await run.handle(early, discarder(run, all, untouched));
  for (const stage of inStages(changed)) await restore(stage);
  for (const stage of inStages(created).reverse()) {
    await deleteOperatorsLast(run, stage, discarder(run, all, untouched));
  }
  await restore(late);
}

async function waitForAll(run: RevertRun, tasks: Reversal[]): Promise<void> {
  const { stuckTimeout, readyWhen, quoteLogs = true } = run.options;
  const { restored = [], created = [] } = Object.groupBy(
    tasks,
    ({ entry }) => entry.before ? "restored" : "created",
  );
  for (const task of restored) await deleteStuckPods(run, task);
  const overrides = new Overrides(readyWhen);
  await overrides.prepare(objectsOf(restored));
  await run.wait(restored, "ready", stuckTimeout, { overrides, quoteLogs });
  if (!run.stopped) await run.wait(created, "deleted");
}

/** The objects that the run wrote under a new version of a CRD can be reached only through it. */
function dropsVersion({ ref, entry: { before, after } }: Reversal): boolean {
  const served = (versions: Fields[] = []): Set<string> =>
    new Set(versions.filter((version) => version.served).map(({ name }) => name));
  return groupKindOf(ref) === CRD &&
    !served(after?.spec.versions).isSubsetOf(served(before?.spec.versions));
}

/** One cluster can have several addresses, so a uid that the run saw is proof enough. */
async function refuseOtherCluster(
  { cluster, options }: RevertRun,
  journal: Journal,
): Promise<void> {
  if (cluster.server === journal.server) return;
  const known = journal.written.map(({ task, before, after, revivedAs }) => ({
    scope: task.scope,
    uids: [before?.metadata.uid, after?.metadata.uid, revivedAs].filter(Boolean),
  })).filter(({ uids }) => uids.length > 0);
  const { place, uid } = journal.set ?? {};
  if (place && uid) {
    known.unshift({ scope: new ApplySet(cluster, place, options).scope, uids: [uid] });
  }
  for (const { scope, uids } of known) {
    if (uids.includes((await readObject(cluster, scope, options))?.metadata.uid)) return;
  }
  if (known.length === 0 || journal.written.every(({ undone }) => undone)) return;
  throw new InputError(
    `Cannot revert on ${cluster.server}: the run was on ${journal.server}, and none of its objects is here`,
  );
}

function describeLeft({ ref, entry, result }: Reversal): string[] {
  const { before, after, deleted, revival, revivedAs, undone, unanswered } = entry;
  if (undone && result?.action !== "failed") return [];
  let state = "as the run wrote it";
  if (undone) state = before ? "put back, but not ready" : "being deleted";
  else if (revivedAs) state = "put back, but for the owners of its fields";
  else if (unanswered) state = "as it was or as the run wrote it, since a write had no answer";
  else if (revival || (deleted && !after)) state = "deleted";
  else if (!after) return [];
  else if (!before) state = "as the run created it";
  const isOurs = result?.action === "failed" || !result?.warnings.length;
  return isOurs ? [`${formatRef(ref)} is ${state}`] : [];
}
