import type { ReleaseOptions } from "../lib/release/options.ts";
import { APPLY_FLAGS, applyOptions } from "./apply_flags.ts";
import type { Flags, FlagValues } from "./command.ts";
import { BODY_FLAGS } from "./flags.ts";
import { GOAL_FLAGS } from "./goal_flags.ts";

/** What `release` and `rollback --set` share. */
export const RELEASE_FLAGS = {
  recreate: APPLY_FLAGS.recreate,
  "allow-data-loss": APPLY_FLAGS["allow-data-loss"],
  "stuck-timeout": GOAL_FLAGS["stuck-timeout"],
  "no-logs": { help: "Do not show or quote any container's log" },
} as const satisfies Flags;

export const STRATEGY_FLAGS = {
  strategy: APPLY_FLAGS.strategy,
  "server-side": APPLY_FLAGS["server-side"],
  "force-conflicts": APPLY_FLAGS["force-conflicts"],
  concurrency: APPLY_FLAGS.concurrency,
  ...BODY_FLAGS,
} as const satisfies Flags;

export function releaseOptions(
  flags: FlagValues<typeof RELEASE_FLAGS & typeof STRATEGY_FLAGS> & { timeout?: string },
): Omit<ReleaseOptions, "appendHash"> {
  const { strategy, forceConflicts, recreate, allowDataLoss, concurrency, validate, fieldManager } =
    applyOptions(flags);
  return {
    ...{ strategy, forceConflicts, recreate, allowDataLoss, concurrency, validate, fieldManager },
    stuckTimeout: flags["stuck-timeout"],
    quoteLogs: !flags["no-logs"],
    // The connection bounds the run, but the time for a revert follows from this.
    timeout: flags.timeout,
  };
}
