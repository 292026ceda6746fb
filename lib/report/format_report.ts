import { InputError } from "../core/errors.ts";
import { escapeLine, escapeMessage } from "../core/escape.ts";
import { describeType } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import { noteOn, resultLine, resultsOf, summaryLine } from "./report_text.ts";
import type { Report, Result } from "../core/result.ts";
import { choice, FLAG } from "../core/rules.ts";
import { unifiedDiff } from "./unified_diff.ts";

/** Options of {@link formatReport}. */
export interface FormatReportOptions {
  /**
   * Lines for a log, or Markdown for a pull request.
   * @default "text"
   */
  format?: "text" | "markdown";
  /**
   * Show each change as a unified diff too.
   * @default true for Markdown
   */
  diff?: boolean;
  /**
   * List only changes, warnings and failures. With none, the result is empty.
   * @default false
   */
  quiet?: boolean;
}

const OPTIONS: OptionRules<FormatReportOptions> = {
  format: choice("text", "markdown"),
  diff: FLAG,
  quiet: FLAG,
};

// GitHub refuses a comment of more than 65,536 characters.
const LONGEST_COMMENT = 60_000;

/**
 * Describes what a write did: a line for each object with its warnings and error, and the totals.
 * Text from the cluster stays text, and Secret values are masked. Markdown stops at about 60,000
 * characters: it leaves out unchanged objects first, then diffs, and says so.
 *
 * @example A comment for a pull request
 * ```ts ignore
 * import { apply, connect, formatReport, loadManifests } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * const report = await apply(cluster, await loadManifests("deploy/"), { dryRun: true });
 * console.log(formatReport(report, { format: "markdown" }));
 * ```
 *
 * @param report A report, such as a `ReportError` holds too, or the result for one object.
 * @param options The format, and what to show.
 * @returns The lines, with no line feed after the last.
 * @throws {InputError} If it is given anything but a report.
 */
export function formatReport(
  report: Report<unknown> | Result<unknown>,
  options: FormatReportOptions = {},
): string {
  checkOptions(options, OPTIONS);
  if (!Array.isArray((report as Fields)?.results ?? (report as Fields)?.warnings)) {
    throw new InputError(
      `Cannot format the report: expected what a write returns, received ${describeType(report)}`,
    );
  }
  const { format, diff = format === "markdown", quiet } = options;
  const results = resultsOf(report).filter((result) => !quiet || isNews(result));
  if (quiet && results.length === 0) return "";
  const summary = "results" in report ? [summaryLine(report)] : [];
  const diffOf = (result: Result<unknown>): string[] =>
    diff ? unifiedDiff(result).split("\n").slice(0, -1).map(escapeLine) : [];

  if (format === "markdown") return markdown(results, summary, diffOf);
  const lines = results.flatMap((result) => [
    resultLine(result),
    ...remarksOn(result).flatMap(([label, text]) => `${label}: ${text}`.split("\n")).map(indent),
    ...diffOf(result).map(indent),
  ]);
  return [...lines, ...summary].join("\n");
}

function isNews({ changed, error, warnings }: Result<unknown>): boolean {
  return changed || error !== undefined || warnings.length > 0;
}

/** Only an error can have several lines. */
function remarksOn({ warnings, error }: Result<unknown>): [label: string, text: string][] {
  const remarks = warnings.map((warning): [string, string] => ["Warning", escapeLine(warning)]);
  return error ? [...remarks, ["Error", escapeMessage(error.message)]] : remarks;
}

/** Whatever came from the cluster is set as code, where it makes no link, image or mention. */
function markdown(
  results: readonly Result<unknown>[],
  summary: readonly string[],
  diffOf: (result: Result<unknown>) => string[],
): string {
  const shown = new Map<Result<unknown>, string>();
  const leftOut = { object: 0, diff: 0 };
  let room = LONGEST_COMMENT;
  const append = (part: keyof typeof leftOut, result: Result<unknown>, text: string): void => {
    if (text.length > room) return void leftOut[part]++;
    room -= text.length;
    shown.set(result, (shown.get(result) ?? "") + text);
  };
  const { failed = [], news = [], others = [] } = Object.groupBy(
    results,
    (result) => result.error ? "failed" : isNews(result) ? "news" : "others",
  );
  for (const result of [...failed, ...news]) append("object", result, listItem(result));
  for (const result of [...shown.keys()]) append("diff", result, foldedDiff(diffOf(result)));
  for (const result of others) append("object", result, listItem(result));

  const counts = Object.entries(leftOut).filter(([, count]) => count > 0)
    .map(([part, count]) => `${count} ${part}${count === 1 ? "" : "s"}`);
  return [
    ...summary.map((line) => `**${line}**`),
    results.map((result) => shown.get(result) ?? "").join("").trimEnd(),
    counts.length > 0 && `Left out for length: ${counts.join(", ")}`,
  ].filter(Boolean).join("\n\n");
}

function listItem(result: Result<unknown>): string {
  const remarks = remarksOn(result).flatMap(([label, text]) =>
    text.includes("\n")
      ? [`- ${label}:`, ...codeBlock("text", text.split("\n")).map(indent)]
      : [`- ${label}: ${codeSpan(text)}`]
  );
  const line = `- ${result.action} ${codeSpan(formatRef(result.ref))}${noteOn(result)}`;
  return [line, ...remarks.map(indent), ""].join("\n");
}

function foldedDiff(lines: readonly string[]): string {
  if (lines.length === 0) return "";
  const block = ["<details><summary>Diff</summary>", "", ...codeBlock("diff", lines), ""];
  return ["", ...block, "</details>", "", ""].map(indent).join("\n");
}

function indent(line: string): string {
  return line && `  ${line}`;
}

function codeSpan(text: string): string {
  const ticks = fenceFor(text, 1);
  return text.includes("`") ? `${ticks} ${text} ${ticks}` : `${ticks}${text || " "}${ticks}`;
}

export function codeBlock(language: string, lines: readonly string[]): string[] {
  const ticks = fenceFor(lines.join("\n"), 3);
  return [ticks + language, ...lines, ticks];
}

/** More backticks than the text has in a row, so that it cannot end its own code. */
function fenceFor(text: string, least: number): string {
  const runs = text.matchAll(/`+/g);
  return "`".repeat(runs.reduce((length, [run]) => Math.max(length, run.length + 1), least));
}
