import { clock } from "../core/clock.ts";
import { abortError, sleep } from "../core/deadline.ts";
import { type Duration, formatDuration, toMilliseconds } from "../core/duration.ts";
import { FailedError, TimeoutError } from "../core/errors.ts";
import { escapeLine } from "../core/escape.ts";
import type { CallOptions } from "../core/options.ts";
import { formatRef, type ObjectRef } from "../core/ref.ts";
import { backoffMs } from "../core/retry.ts";

export interface PollOptions extends Pick<CallOptions, "onEvent"> {
  signal: AbortSignal;
  stuckTimeout?: Duration;
}

export type Shortfall = { reason: string; stuck?: boolean };

/** Waits for a count of objects, which the wait engine cannot do as it judges each by itself. */
export async function pollUntilDone(
  ref: ObjectRef,
  look: () => Promise<Shortfall[]>,
  { signal, onEvent, stuckTimeout = Infinity }: PollOptions,
): Promise<void> {
  let last = "not read yet";
  let unstuckAt = clock.now();
  const waiting = (): string => escapeLine(`waiting for ${formatRef(ref)}: ${last}`);
  try {
    for (let polls = 1;; polls++) {
      const shortfalls = await look();
      const [done, stuck] = [shortfalls.length === 0, shortfalls.some(({ stuck }) => stuck)];
      const reason = shortfalls.map(({ reason }) => reason).join("; ") || "ready";
      if (reason !== last) onEvent?.({ type: "wait", ref, done, reason, stuck });
      if (done) return;
      last = reason;
      if (!stuck) unstuckAt = clock.now();
      else if (clock.now() - unstuckAt >= toMilliseconds(stuckTimeout)) {
        throw new FailedError(
          `Stuck for ${formatDuration(toMilliseconds(stuckTimeout))} ${waiting()}`,
        );
      }
      await sleep(backoffMs(polls, 3000), signal);
    }
  } catch (error) {
    if (!(error instanceof TimeoutError) || !signal.aborted) throw error;
    throw new TimeoutError(`${abortError(signal).message} ${waiting()}`);
  }
}
