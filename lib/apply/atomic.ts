import { canI } from "../cluster/can_i.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Selection } from "../cluster/target.ts";
import { mapConcurrently } from "../core/concurrency.ts";
import { toMilliseconds } from "../core/duration.ts";
import { ApiError, InputError, KeelsonError, listLines, messageOf } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { WRITE_TIMEOUT } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import { type KeelsonEvent, type Report, ReportError } from "../core/result.ts";
import { holdSignals } from "../core/signals.ts";
import { LockedCluster } from "../lock/locked_cluster.ts";
import { detached } from "../run/cluster_view.ts";
import { DEFAULT_CONCURRENCY } from "../run/run.ts";
import type { Execution, Writing } from "./execute/execution.ts";
import { dataAtRisk } from "./input/data_kinds.ts";
import { isProject } from "./input/kinds.ts";
import type { ApplyOptions, ApplyRun, RevertOptions } from "./input/options.ts";
import type { ManifestTask } from "./input/read_input.ts";
import type { Journal } from "./journal/journal.ts";
import { memberOf, type SetMember } from "./set/apply_set.ts";
import { undo } from "./undo.ts";

const SHORTEST_BUDGET_MS = 60_000;
const FELL_SHORT = "The revert fell short too";

/** Something that a revert may have to do. */
interface Undertaking extends SetMember {
  verb: "create" | "patch" | "delete";
}

/** Asks, before the first write, whether the account could take back what may be written. */
export async function checkRevertible(
  { run, lists, dropped = [] }: Execution & Writing,
  objects: readonly ManifestTask[],
  created: readonly ManifestTask[],
): Promise<void> {
  const { strategy, recreate, allowDataLoss } = run.options;
  // A new project comes with rights of its own.
  const projects = new Set(objects.filter(({ ref }) => isProject(ref)).map(({ ref }) => ref.name));
  const live = await lists.peekAll(objects);
  const undertakings = [...objects, ...created].flatMap((task, i): Undertaking[] => {
    const isNew = task.strategy !== "patch" && (!live[i] || recreate);
    if (projects.has(task.ref.namespace ?? task.ref.name)) return [];
    if (isNew) {
      return dataAtRisk(task.manifest as KubeObject, allowDataLoss)
        ? []
        : [{ ...memberOf(task), verb: "delete" }];
    }
    return strategy === "replace" ? [{ ...memberOf(task), verb: "patch" }] : [];
  });
  for (const member of objects.length > 0 ? dropped : []) {
    undertakings.push({ ...member, verb: "create" }, { ...member, verb: "patch" });
  }
  await refuseIfIrreversible(run, undertakings);
}

/** Refuses a run that the account could write, but not take back. */
async function refuseIfIrreversible(
  { cluster, options: { signal, onEvent } }: ApplyRun,
  undertakings: readonly Undertaking[],
): Promise<void> {
  // A kind that is not served yet, or a server that will not say, is no reason to refuse.
  const isAllowed = (verb: string, target: Selection): Promise<boolean> =>
    canI(cluster, verb, target, { signal, onEvent }).catch((error) =>
      error instanceof InputError || error instanceof ApiError || Promise.reject(error)
    );
  const groups = Map.groupBy(
    undertakings,
    ({ verb, groupKind, namespace }) => `${verb} ${groupKind}${namespace && ` in ${namespace}`}`,
  );
  const lacking = await mapConcurrently([...groups], DEFAULT_CONCURRENCY, async ([text, group]) => {
    const { verb, groupKind: kind, namespace } = group[0] as Undertaking;
    const target = { kind, namespace: namespace || undefined };
    if (await isAllowed(verb, target)) return [];
    // A role may list names.
    for (const { name } of group) if (!await isAllowed(verb, { ...target, name })) return [text];
    return [];
  });
  const lines = lacking.flat().map((text) => `This account may not ${text}`);
  if (lines.length === 0) return;
  const refusal = "Nothing was written, since a failure could not be reverted";
  throw new KeelsonError(`${refusal}. ${listLines("Permissions are missing", lines)}`);
}

/** Runs `release`, and undoes what it wrote if it fails, times out or is stopped. */
export async function atomically<T>(
  cluster: Cluster,
  options: ApplyOptions,
  release: () => Promise<T>,
  readJournal: () => Journal,
): Promise<T> {
  const reverting = revertOptionsOf(options);
  if (cluster instanceof LockedCluster) cluster.allowCleanUp(reverting.timeout);
  using _signals = holdSignals();
  const warn = (message: string): void => reverting.onEvent?.({ type: "warning", message });
  try {
    return await release();
  } catch (failure) {
    // Said first, since the process may be killed before the revert is over.
    warn(`Reverting: ${messageOf(failure).split("\n", 1)[0]}`);
    const outcome = await undo(detached(cluster), readJournal(), reverting)
      .catch((error) => error instanceof ReportError ? error : Promise.reject(error));
    if (failure instanceof ReportError) throw withRevert(failure, outcome);
    describe(outcome).split("\n").forEach(warn);
    throw failure;
  }
}

/** The revert has time of its own, and nothing stops it. */
export function revertOptionsOf(options: ApplyOptions): RevertOptions & { timeout: number } {
  const { stuckTimeout, readyWhen, quoteLogs, allowDataLoss } = options;
  const limitMs = toMilliseconds(options.timeout ?? WRITE_TIMEOUT);
  const timeout = limitMs === Infinity
    ? toMilliseconds(WRITE_TIMEOUT)
    : Math.max(limitMs, SHORTEST_BUDGET_MS);
  // A listener that throws must not leave the release half undone.
  const onEvent = (event: KeelsonEvent): void => {
    try {
      options.onEvent?.(event);
    } catch { /* The failure that is being reverted is the one to report. */ }
  };
  return { timeout, stuckTimeout, readyWhen, quoteLogs, allowDataLoss, onEvent, wait: true };
}

/** It replaces what the error says of an earlier revert that fell short. */
export function withRevert(
  { message, report, cause }: ReportError,
  outcome: Report | ReportError,
): ReportError {
  const reverted = outcome instanceof ReportError ? outcome.report : outcome;
  const [failure] = message.split(`\n  ${FELL_SHORT}`);
  return new ReportError(`${failure}\n  ${describe(outcome)}`, report, { cause, reverted });
}

function describe(outcome: Report | ReportError): string {
  if (outcome instanceof ReportError) return `${FELL_SHORT}: ${outcome.message}`;
  const count = outcome.results.filter(({ changed }) => changed).length;
  const left = outcome.results.filter(({ action }) => action === "skipped").map(({ ref }) =>
    formatRef(ref)
  );
  const done = count === 0 ? "Reverted nothing" : `Reverted ${count} object${count > 1 ? "s" : ""}`;
  if (left.length > 0) return `${done}, and left ${left.join(", ")}`;
  return count === 0 ? "There was nothing to revert" : done;
}
