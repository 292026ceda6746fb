import { clock, type Timer } from "./clock.ts";
import { type Duration, formatDuration, toMilliseconds } from "./duration.ts";
import { CancelledError, KeelsonError, TimeoutError } from "./errors.ts";
import { checkOptions, type OptionRules, type ReadLimits } from "./options.ts";

// A longer delay overflows and fires at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The error that work ends with once `signal` has fired. */
export function abortError({ reason }: AbortSignal): KeelsonError {
  if (reason instanceof KeelsonError) return reason;
  return new CancelledError("Cancelled by the caller's signal", { cause: reason });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal);
}

/**
 * A signal that fires with a `TimeoutError` when the time is up, or as soon as any parent does.
 * Declare it with `using`: leaving the block clears the timer and ends whatever still listens.
 */
export class Deadline implements Disposable {
  readonly #controller = new AbortController();
  readonly #parents: AbortSignal[];
  readonly #started = clock.now();
  readonly #follow = (event: Event): void => this.abort(abortError(event.target as AbortSignal));
  readonly signal: AbortSignal = this.#controller.signal;
  #timer?: Timer;

  constructor(timeout: Duration, ...parents: (AbortSignal | null | undefined)[]) {
    const ms = toMilliseconds(timeout);
    this.#parents = parents.filter((parent) => !!parent);
    for (const parent of this.#parents) parent.addEventListener("abort", this.#follow);
    const fired = this.#parents.find((parent) => parent.aborted);
    if (fired) this.abort(abortError(fired));
    this.abortAfter(ms, () => new TimeoutError(`Timed out after ${formatDuration(ms)}`));
  }

  get elapsedMs(): number {
    return Math.round(clock.now() - this.#started);
  }

  /** Lets the process exit although the time is not up. */
  unref(): void {
    this.#timer?.unref();
  }

  /** Replaces the time limit with one that counts from now. */
  abortAfter(ms: number, reason: () => KeelsonError): void {
    this.#timer?.cancel();
    if (ms > LONGEST_TIMER_MS || this.signal.aborted) return;
    this.#timer = clock.setTimer(ms, () => this.abort(reason()));
  }

  abort(reason: KeelsonError): void {
    this.#timer?.cancel();
    for (const parent of this.#parents) parent.removeEventListener("abort", this.#follow);
    this.#controller.abort(reason);
  }

  [Symbol.dispose](): void {
    this.abort(FINISHED);
  }
}

// Shared, because capturing a stack for every finished request is measurable.
const FINISHED = new CancelledError("Cancelled: the work that this belongs to has ended");

/** Checks the options of a read, and gives them with a `signal` that the timeout fires too. */
export function startRead<T extends ReadLimits>(options: T, rules: OptionRules<T>): T & Disposable {
  checkOptions(options, rules);
  const deadline = new Deadline(options.timeout ?? Infinity, options.signal);
  const end = (): void => deadline[Symbol.dispose]();
  return { ...options, timeout: undefined, signal: deadline.signal, [Symbol.dispose]: end };
}

/** Fires as `stop` does, but `delayMs` later. */
export function graceAfter(stop: AbortSignal, delayMs: () => number): Deadline {
  const grace = new Deadline(Infinity);
  const start = (): void => grace.abortAfter(delayMs(), () => abortError(stop));
  stop.addEventListener("abort", start, { signal: grace.signal });
  return grace;
}

/** Settles as `promise` does, or rejects as soon as `signal` fires. */
export function untilAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(abortError(signal));
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const timer = clock.setTimer(Math.min(Math.max(ms, 0), LONGEST_TIMER_MS), resolve);
  return untilAborted(promise, signal).finally(timer.cancel);
}
