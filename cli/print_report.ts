import { formatDuration } from "../lib/core/duration.ts";
import { formatRef, groupKindOf, type ObjectRef } from "../lib/core/ref.ts";
import type { Action, Report, Result } from "../lib/core/result.ts";
import { formatDiff } from "../lib/merge/format_diff.ts";
import { printData } from "./print_data.ts";
import { type Line, print, printAside, printWarning, type Style } from "./terminal.ts";

/** A call's outcome: a report of many objects, or the result for one. */
export type Outcome = Report | Result<unknown>;

export interface PrintOptions {
  output?: "json" | "yaml" | "name";
  quiet?: boolean;
  dryRun?: boolean;
  /** Print each change as a unified diff, in place of a line. */
  diff?: boolean;
}

const STYLES: Record<Action, Style> = {
  created: "green",
  updated: "yellow",
  replaced: "yellow",
  unchanged: "dim",
  deleted: "red",
  skipped: "dim",
  failed: "red",
};

const DIFF_STYLES: [prefix: string, Style][] = [
  ["--- ", "bold"],
  ["+++ ", "bold"],
  ["@@", "cyan"],
  ["-", "red"],
  ["+", "green"],
];

export async function printOutcome(outcome: Outcome, options: PrintOptions): Promise<void> {
  const { output, quiet, dryRun, diff } = options;
  const all = "results" in outcome ? outcome.results : [outcome];
  const onlyNews = quiet || (diff && dryRun);
  const shown = onlyNews ? all.filter(({ changed, error }) => changed || error) : all;
  for (const { ref, warnings } of all) {
    for (const warning of warnings) printWarning(`${formatRef(ref)}: ${warning}`);
  }
  if (output === "json" || output === "yaml") printData(outcome, output);
  else if (output === "name") print(shown.map(({ ref }) => targetName(ref)));
  else {
    if (diff) { for (const result of all) print(diffLines(await formatDiff(result))); }
    else print(shown.map((result) => resultLine(result, dryRun)));
    if (!quiet && "results" in outcome) printAside(summary(outcome, dryRun));
  }
}

/** `deployment.apps/web`, which Keelson and kubectl both take as a target. */
export function targetName(ref: ObjectRef): string {
  return `${groupKindOf(ref).toLowerCase()}/${ref.name}`;
}

function resultLine({ ref, action, changed }: Result<unknown>, dryRun = false): Line {
  const note = dryRun && changed
    ? " (dry run)"
    : action === "failed" && changed
    ? " (was written)"
    : "";
  return { text: `${action.padEnd(9)}  ${formatRef(ref)}${note}`, style: STYLES[action] };
}

function diffLines(diff: string): Line[] {
  return diff.split("\n").slice(0, -1).map((text) => ({
    text,
    style: DIFF_STYLES.find(([prefix]) => text.startsWith(prefix))?.[1],
  }));
}

function summary({ results, durationMs }: Report, dryRun = false): string {
  const byAction = Map.groupBy(results, (result) => result.action as string);
  const counts = Object.keys(STYLES)
    .filter((action) => byAction.has(action))
    .map((action) => `${byAction.get(action)?.length} ${action}`);
  const note = dryRun ? " (dry run)" : "";
  return `${counts.join(", ") || "No objects"} in ${formatDuration(durationMs)}${note}`;
}
