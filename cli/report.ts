import type { WriteOptions } from "../lib/core/options.ts";
import { ReportError } from "../lib/core/result.ts";
import type { FlagValues } from "./command.ts";
import type { WRITE_FLAGS } from "./flags.ts";
import { type Printable, type PrintOptions, printOutcome } from "./print_report.ts";
import { showProgress } from "./progress.ts";
import { print } from "./terminal.ts";

export type ReportFlags =
  & Omit<FlagValues<typeof WRITE_FLAGS>, "output">
  & Pick<PrintOptions, "output" | "diff">;

/**
 * Runs a write with progress showing, then prints what was done, even if it fell short. A write
 * that can still fail once it has its outcome passes that to `keep`.
 */
export async function report<T extends Printable>(
  flags: ReportFlags,
  write: (options: Pick<WriteOptions, "dryRun" | "onEvent">, keep: (outcome: T) => T) => Promise<T>,
): Promise<T> {
  const printing = { ...flags, dryRun: flags["dry-run"] === "server" };
  let outcome: T | undefined;
  try {
    using progress = showProgress(flags.quiet);
    const options = { dryRun: printing.dryRun, onEvent: progress.onEvent };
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
  await printOutcome(outcome, printing);
  return outcome;
}
