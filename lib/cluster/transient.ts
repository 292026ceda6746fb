import { ApiError, ConnectionError, hasStatus } from "../core/errors.ts";
import type { RetryRule } from "../core/retry.ts";
import type { RequestOptions } from "./cluster.ts";

/** The connection could not be made, or broke. Unlike a bad certificate, that may pass. */
export class NetworkError extends ConnectionError {
  /** False when nothing was written, so the server cannot have acted. */
  sent: boolean;

  constructor(message: string, sent: boolean) {
    super(message);
    this.sent = sent;
  }
}

/** Whether the same request might succeed later. */
export function isTransient(error: unknown): boolean {
  return error instanceof NetworkError || hasStatus(error, 429, 500, 502, 503, 504);
}

/** Whether the server may have carried out the request although we heard no success. */
export function isOutcomeUnknown(error: unknown): boolean {
  if (error instanceof NetworkError) return error.sent;
  if (hasStatus(error, 503)) return error.retryAfterMs === undefined;
  return hasStatus(error, 500, 502, 504);
}

/** Whether this try or an earlier one may have been carried out. Only a read can then tell. */
export function mayHaveActed(error: unknown): boolean {
  return isOutcomeUnknown(error) || (error instanceof ApiError && error.repeated);
}

/**
 * A server that has answered before is probably restarting, so it gets about 45 s to come back.
 * One that never has is probably the wrong address, and gets about 7 s.
 */
export function retryRules(policy: RequestOptions["retry"], everAnswered: boolean): RetryRule[] {
  const mayRepeat = (error: unknown): boolean =>
    isTransient(error) && (policy === "repeatable" || !isOutcomeUnknown(error));
  return [
    { matches: isBlockedByBudget, attempts: 1 },
    { matches: (error) => hasStatus(error, 429), attempts: 30 },
    {
      matches: (error) => error instanceof NetworkError && mayRepeat(error),
      attempts: everAnswered ? 10 : 6,
    },
    { matches: mayRepeat, attempts: 6 },
  ];
}

const STARTING_MS = 30_000;
const REFUSED_WHILE_STARTING = /User ".*" cannot |not yet ready to handle request/;

/**
 * An API server listens before it has loaded its roles, and until then forbids everything. So for a
 * while after an outage, a 403 is believed only if it lasts for about 7 s.
 */
export class StartingRule implements RetryRule {
  readonly attempts = 6;
  #outageAt = -Infinity;

  note(error: unknown): void {
    if (error instanceof NetworkError || hasStatus(error, 502, 503, 504)) {
      this.#outageAt = performance.now();
    }
  }

  matches(error: unknown): boolean {
    return hasStatus(error, 403) && REFUSED_WHILE_STARTING.test(error.message) &&
      performance.now() - this.#outageAt < STARTING_MS;
  }
}

/** An eviction that a disruption budget refuses is a 429 too, but not about load. */
export function isBlockedByBudget(error: unknown): boolean {
  return hasStatus(error, 429) && error.causes.some(({ reason }) => reason === "DisruptionBudget");
}
