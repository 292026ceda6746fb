import { clock } from "./clock.ts";
import { sleep, throwIfAborted } from "./deadline.ts";
import { formatDuration } from "./duration.ts";
import { ApiError, messageOf, TimeoutError } from "./errors.ts";
import type { CallOptions } from "./options.ts";

/** 250 ms, doubling to `longestMs`, less up to a quarter so that clients do not move in step. */
export function backoffMs(failures: number, longestMs = 10_000): number {
  return Math.min(250 * 2 ** (failures - 1), longestMs) * (1 - Math.random() / 4);
}

/** A sort of failure that may pass. Each rule counts its own attempts. */
export interface RetryRule {
  matches(error: unknown): boolean;
  attempts: number;
  /** Replaces the usual backoff. */
  delayMs?(failures: number): number;
}

/** Runs `attempt` until it succeeds, or fails in a way that the first matching rule gives up on. */
export async function retry<T>(
  attempt: () => Promise<T>,
  rules: readonly RetryRule[],
  { signal, onEvent }: Pick<CallOptions, "signal" | "onEvent"> = {},
): Promise<T> {
  const failuresByRule = new Map<RetryRule, number>();
  let last: unknown;
  while (true) {
    try {
      throwIfAborted(signal);
      return await attempt();
    } catch (error) {
      const rule = rules.find((rule) => rule.matches(error));
      if (!rule) throw withLastError(error, last);
      last = error;
      const failures = (failuresByRule.get(rule) ?? 0) + 1;
      if (failures >= rule.attempts) throw error;
      failuresByRule.set(rule, failures);
      await pauseAfter(error, (rule.delayMs ?? backoffMs)(failures), { signal, onEvent });
    }
  }
}

/** Announces a failure and sleeps, for longer than `leastMs` if the server asked for that. */
export function pauseAfter(
  error: unknown,
  leastMs: number,
  { signal, onEvent }: Pick<CallOptions, "signal" | "onEvent">,
): Promise<void> {
  const delayMs = Math.max(leastMs, error instanceof ApiError ? error.retryAfterMs ?? 0 : 0);
  const message = `${messageOf(error)}; trying again in ${formatDuration(delayMs)}`;
  onEvent?.({ type: "retry", message, delayMs });
  return sleep(delayMs * clock.backoffScale, signal).catch((stop) =>
    Promise.reject(withLastError(stop, error))
  );
}

/** A timeout alone does not say what went wrong, so it quotes the failure that was being retried. */
export function withLastError<T>(error: T, last: unknown): T | TimeoutError {
  if (!(error instanceof TimeoutError) || error.cause || last === undefined) return error;
  const message = `${error.message} (last error: ${messageOf(last)})`;
  return new TimeoutError(message, { cause: last, object: error.object });
}
