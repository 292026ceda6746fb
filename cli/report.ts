import type { WriteOptions } from "../lib/core/options.ts";
import { ReportError } from "../lib/core/result.ts";
import type { FlagValues } from "./command.ts";
import type { WRITE_FLAGS } from "./flags.ts";
import { type Outcome, printOutcome } from "./print_report.ts";
import { showProgress } from "./progress.ts";

export type ReportFlags = FlagValues<typeof WRITE_FLAGS> & { diff?: boolean };

/** Runs a write with progress showing, then prints what was done, even if it fell short. */
export async function report<T extends Outcome>(
  flags: ReportFlags,
  write: (options: Pick<WriteOptions, "dryRun" | "onEvent">) => Promise<T>,
): Promise<T> {
  const printing = { ...flags, dryRun: flags["dry-run"] === "server" };
  let outcome: T;
  try {
    using progress = showProgress(flags.quiet);
    outcome = await write({ dryRun: printing.dryRun, onEvent: progress.onEvent });
  } catch (error) {
    if (error instanceof ReportError) await printOutcome(error.report, printing);
    throw error;
  }
  await printOutcome(outcome, printing);
  return outcome;
}
