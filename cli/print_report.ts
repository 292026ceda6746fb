import { formatRef, groupKindOf, type ObjectRef } from "../lib/core/ref.ts";
import { resultLine, resultsOf, summaryLine } from "../lib/report/report_text.ts";
import type { Action, KeelsonEvent, Report, Result } from "../lib/core/result.ts";
import { formatDiff } from "../lib/report/format_diff.ts";
import { printData } from "./print_data.ts";
import { type Line, print, printAside, printText, printWarning, type Style } from "./terminal.ts";

/** A call's outcome: a report of many objects, or the result for one. */
export type Printable = Report<unknown> | Result<unknown>;

export interface PrintOptions {
  output?: "json" | "yaml" | "name" | "markdown";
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

export async function printOutcome(outcome: Printable, options: PrintOptions): Promise<void> {
  const { output, quiet, dryRun, diff } = options;
  const all = resultsOf(outcome);
  const onlyNews = quiet || (diff && dryRun);
  const shown = onlyNews ? all.filter(({ changed, error }) => changed || error) : all;
  for (const { ref, warnings } of all) {
    for (const warning of warnings) printWarning(`${formatRef(ref)}: ${warning}`);
  }
  if (output === "json" || output === "yaml") printData(outcome, output);
  else if (output === "markdown") {
    const { formatReport } = await import("../lib/report/format_report.ts");
    const comment = formatReport(outcome, { format: "markdown", quiet });
    if (comment) printText(comment);
  } else if (output === "name") print(shown.map(({ ref }) => targetName(ref)));
  else {
    if (diff) { for (const result of all) print(diffLines(await formatDiff(result))); }
    else print(shown.map((one) => ({ text: resultLine(one), style: STYLES[one.action] })));
    if (!quiet && "results" in outcome) printAside(summaryLine(outcome));
  }
}

/** The changes in the order of their events, under the titles of the steps that have any. */
export function planLines(events: readonly KeelsonEvent[]): Line[] {
  let title: string | undefined = "Plan";
  return events.flatMap((event): Line[] => {
    if (event.type === "step") title = event.title;
    if (event.type !== "result" || !event.result.changed) return [];
    const heading: Line[] = title ? [{ text: `${title}:`, style: "bold" }] : [];
    title = undefined;
    return [...heading, {
      text: `  ${resultLine(event.result)}`,
      style: STYLES[event.result.action],
    }];
  });
}

/** `deployment.apps/web`, which Keelson and kubectl both take as a target. */
export function targetName(ref: ObjectRef): string {
  return `${groupKindOf(ref).toLowerCase()}/${ref.name}`;
}

function diffLines(diff: string): Line[] {
  return diff.split("\n").slice(0, -1).map((text) => ({
    text,
    style: DIFF_STYLES.find(([prefix]) => text.startsWith(prefix))?.[1],
  }));
}
