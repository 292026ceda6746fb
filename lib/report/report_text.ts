// The words of a report, which `formatReport` and the command line share.
import { formatDuration } from "../core/duration.ts";
import { formatRef } from "../core/ref.ts";
import type { Action, Report, Result } from "../core/result.ts";

const ACTIONS: readonly Action[] = [
  "created",
  "updated",
  "replaced",
  "unchanged",
  "deleted",
  "skipped",
  "failed",
];

export function resultsOf(outcome: Report<unknown> | Result<unknown>): Result<unknown>[] {
  return "results" in outcome ? outcome.results : [outcome];
}

/** `updated    Deployment shop/web` */
export function resultLine(result: Result<unknown>): string {
  return `${result.action.padEnd(9)}  ${formatRef(result.ref)}${noteOn(result)}`;
}

export function noteOn({ action, changed, dryRun }: Result<unknown>): string {
  if (!changed) return "";
  return dryRun ? " (dry run)" : action === "failed" ? " (was written)" : "";
}

/** `1 created, 2 unchanged in 1.5s` */
export function summaryLine({ results, durationMs, dryRun }: Report<unknown>): string {
  const byAction = Map.groupBy(results, (result) => result.action);
  const counts = ACTIONS.filter((action) => byAction.has(action))
    .map((action) => `${byAction.get(action)?.length} ${action}`);
  const note = dryRun ? " (dry run)" : "";
  return `${counts.join(", ") || "No objects"} in ${formatDuration(durationMs)}${note}`;
}
