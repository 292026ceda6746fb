import type { WriteOptions } from "../lib/core/options.ts";
import { type KeelsonEvent, ReportError } from "../lib/core/result.ts";
import type { FlagValues } from "./command.ts";
import type { WRITE_FLAGS } from "./flags.ts";
import { planLines, type Printable, type PrintOptions, printOutcome } from "./print_report.ts";
import { showProgress } from "./progress.ts";
import { print } from "./terminal.ts";

export type ReportFlags =
  & Omit<FlagValues<typeof WRITE_FLAGS>, "output">
  & Pick<PrintOptions, "output" | "diff">
  /** Before the outcome, print the changes in the order in which they come. */
  & { plan?: boolean };

/**
 * Runs a write with progress showing, then prints what was done, even if it fell short. A write
 * that can still fail once it has its outcome passes that to `keep`.
 */
export async function report<T extends Printable>(
  flags: ReportFlags,
  write: (options: Pick<WriteOptions, "dryRun" | "onEvent">, keep: (outcome: T) => T) => Promise<T>,
): Promise<T> {
  const printing = { ...flags, dryRun: flags["dry-run"] === "server" };
  const events: KeelsonEvent[] = [];
  let outcome: T | undefined;
  try {
    using progress = showProgress(flags.quiet);
    const onEvent = (event: KeelsonEvent): void => {
      if (flags.plan) events.push(event);
      progress.onEvent(event);
    };
    const options = { dryRun: printing.dryRun, onEvent };
    outcome = await write(options, (kept) => outcome = kept);
  } catch (error) {
    const done = error instanceof ReportError ? error.report : outcome;
    const reverted = error instanceof ReportError ? error.reverted : undefined;
    const isData = flags.output === "json" || flags.output === "yaml";
    if (done) await printOutcome({ ...done, ...isData && reverted && { reverted } }, printing);
    if (reverted?.results.length && !flags.output) {
      print({ text: "The revert:", style: "bold" });
      await printOutcome(reverted, { ...printing, diff: false });
    }
    throw error;
  }
  if (!flags.output) print(planLines(events));
  await printOutcome(outcome, printing);
  return outcome;
}
