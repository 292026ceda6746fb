import type { Cluster } from "../cluster/cluster.ts";
import { toMilliseconds } from "../core/duration.ts";
import { messageOf } from "../core/errors.ts";
import { WRITE_TIMEOUT } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import { type KeelsonEvent, type Report, ReportError } from "../core/result.ts";
import { holdSignals } from "../core/signals.ts";
import { LockedCluster } from "../lock/locked_cluster.ts";
import { detached } from "../run/cluster_view.ts";
import type { ApplyOptions } from "./input/options.ts";
import type { Journal } from "./journal/journal.ts";
import { undo } from "./undo.ts";

const SHORTEST_BUDGET_MS = 60_000;

/** Runs `release`, and undoes what it wrote if it fails, times out or is stopped. */
export async function atomically<T>(
  cluster: Cluster,
  options: ApplyOptions,
  release: () => Promise<T>,
  readJournal: () => Journal,
): Promise<T> {
  const { stuckTimeout, readyWhen, quoteLogs, allowDataLoss } = options;
  const limitMs = toMilliseconds(options.timeout ?? WRITE_TIMEOUT);
  const timeout = limitMs === Infinity ? WRITE_TIMEOUT : Math.max(limitMs, SHORTEST_BUDGET_MS);
  if (cluster instanceof LockedCluster) cluster.allowCleanUp(toMilliseconds(timeout));
  using _signals = holdSignals();
  // A listener that throws must not leave the release half undone.
  const onEvent = (event: KeelsonEvent): void => {
    try {
      options.onEvent?.(event);
    } catch { /* The failure that is being reverted is the one to report. */ }
  };
  // A warning is one line, and is printed with any line feed escaped.
  const warn = (text: string): void =>
    text.split("\n").forEach((message) => onEvent({ type: "warning", message }));
  try {
    return await release();
  } catch (failure) {
    // Said first, since the process may be killed before the revert is over.
    warn(`Reverting: ${messageOf(failure)}`);
    const reverting = { timeout, stuckTimeout, readyWhen, quoteLogs, allowDataLoss, onEvent };
    let reverted: Report;
    let ending: string;
    try {
      reverted = await undo(detached(cluster), readJournal(), { ...reverting, wait: true });
      ending = describe(reverted);
    } catch (error) {
      if (!(error instanceof ReportError)) throw error;
      reverted = error.report;
      ending = `The revert fell short too: ${error.message}`;
    }
    if (failure instanceof ReportError) {
      const { message, report, cause } = failure;
      throw new ReportError(`${message}\n  ${ending}`, report, { cause, reverted });
    }
    warn(ending);
    throw failure;
  }
}

function describe({ results }: Report): string {
  const count = results.filter(({ changed }) => changed).length;
  const left = results.filter(({ action }) => action === "skipped").map(({ ref }) =>
    formatRef(ref)
  );
  const done = count === 0 ? "Reverted nothing" : `Reverted ${count} object${count > 1 ? "s" : ""}`;
  if (left.length > 0) return `${done}, and left ${left.join(", ")}`;
  return count === 0 ? "There was nothing to revert" : done;
}
