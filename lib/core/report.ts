import { formatProblem, hasStatus, type KeelsonError, listLines, TimeoutError } from "./errors.ts";
import { formatRef } from "./ref.ts";
import { type Report, ReportError, type Result } from "./result.ts";

export interface Ending {
  /** Completes "Could not …". */
  verb: string;
  results: Result[];
  durationMs: number;
  dryRun?: boolean;
  /** A failure that belongs to no one object. */
  error?: KeelsonError;
  /** Where the manifest of each result was written. */
  origins?: readonly ({ file?: string; line?: number } | undefined)[];
}

export function markDryRun<R extends Result<unknown>>(result: R, dryRun?: boolean): R {
  return dryRun ? { ...result, dryRun } : result;
}

export function reportOf(results: Result[], durationMs: number, dryRun = false): Report {
  return { changed: results.some((result) => result.changed), dryRun, results, durationMs };
}

/** Returns the report, or throws it inside a `ReportError` if anything failed. */
export function finishReport(
  { verb, results, durationMs, dryRun, error, origins }: Ending,
): Report {
  const report = reportOf(results, durationMs, dryRun);
  const errors = results.flatMap(({ error }) => error ?? []);
  const cause = errors.find((one) => !(one instanceof TimeoutError)) ?? error ?? errors[0];
  if (!cause) return report;
  // One line for each distinct message, so that a lost connection is told once.
  const byMessage = Map.groupBy(results.filter(({ error }) => error), (one) => one.error?.message);
  const lines = [...byMessage].map(([message = "", group]) => {
    const first = group[0] as Result;
    const name = formatRef(first.ref);
    const subject = group.length > 1 ? `${name} and ${group.length - 1} more` : name;
    const line = message.includes(name) ? message : `${subject}: ${message}`;
    if (!hasStatus(first.error, 400, 422)) return line;
    return formatProblem({ ...origins?.[results.indexOf(first)], message: line });
  });
  const heading = `Could not ${verb} ${errors.length} of ${results.length} objects`;
  throw new ReportError(listLines(heading, lines.concat(error?.message ?? [])), report, { cause });
}
