import { clock } from "../core/clock.ts";
import { hasStatus } from "../core/errors.ts";
import type { RetryRule } from "../core/retry.ts";
import { isOutcomeUnknown, isTransient, NetworkError } from "../core/transient.ts";

/**
 * A server that has answered before is probably restarting, so it gets about 45 s to come back.
 * One that never has is probably the wrong address, and gets about 7 s.
 */
export function retryRules(isIdempotent: boolean, everAnswered: boolean): RetryRule[] {
  const mayRepeat = (error: unknown): boolean =>
    isTransient(error) && (isIdempotent || !isOutcomeUnknown(error));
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

const STARTUP_MS = 30_000;
const DENIED_WHILE_STARTING = /User ".*" cannot |not yet ready to handle request/;

/**
 * An API server listens before it has loaded its roles, and until then forbids everything. So for a
 * while after a possible restart, a refusal is believed only if it lasts for about 7 s.
 */
export class StartupRule implements RetryRule {
  readonly attempts = 6;
  #doubted = { statuses: [] as number[], until: 0, excused: 0 };

  /** `denial` is the wording of a 403 that may pass. */
  constructor(readonly denial: RegExp = DENIED_WHILE_STARTING) {}

  /** The server may have just restarted. */
  doubt(...statuses: number[]): void {
    this.#doubted = { statuses, until: clock.now() + STARTUP_MS, excused: 0 };
  }

  matches(error: unknown): boolean {
    return hasStatus(error, ...this.#doubted.statuses) && clock.now() < this.#doubted.until &&
      (error.status !== 403 || this.denial.test(error.message));
  }

  /** Like `matches`, for a loop that does not count its attempts. */
  excuses(error: unknown): boolean {
    return this.matches(error) && this.#doubted.excused++ < this.attempts;
  }
}

/** An eviction that a disruption budget refuses is a 429 too, but not about load. */
export function isBlockedByBudget(error: unknown): boolean {
  return hasStatus(error, 429) && error.causes.some(({ reason }) => reason === "DisruptionBudget");
}
