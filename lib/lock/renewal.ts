import type { ReadOptions } from "../cluster/read.ts";
import { clock } from "../core/clock.ts";
import { Deadline, sleep, throwIfAborted } from "../core/deadline.ts";
import { formatDuration } from "../core/duration.ts";
import { messageOf } from "../core/errors.ts";
import type { CallOptions } from "../core/options.ts";
import { pauseAfter } from "../core/retry.ts";
import { LockLostError } from "./errors.ts";
import type { Lease } from "./lease.ts";

const RELEASE_TIMEOUT = "3s";

/** Keeps a lease that has just been taken, and knows for how long it can be trusted. */
export class Renewal implements Disposable {
  readonly #lease: Lease;
  readonly #ended = new Deadline(Infinity);
  #lastFailure?: string;
  /** Fires with a `LockLostError`. */
  readonly signal: AbortSignal = this.#ended.signal;

  constructor(lease: Lease, onEvent: CallOptions["onEvent"]) {
    this.#lease = lease;
    this.#expireUnlessRenewed();
    // It rejects only when the signal has fired.
    this.#keepRenewing(onEvent).catch(() => {});
  }

  /** Reads the clock itself, because code that blocks keeps every timer from firing. */
  check(): void {
    if (this.#remainingMs <= 0) this.#ended.abort(this.#expired());
    throwIfAborted(this.signal);
  }

  [Symbol.dispose](): void {
    this.#ended[Symbol.dispose]();
  }

  get #remainingMs(): number {
    return this.#lease.writtenAt + this.#lease.renewDeadlineMs - clock.now();
  }

  #expireUnlessRenewed(): void {
    this.#ended.abortAfter(Math.max(this.#remainingMs, 0), () => this.#expired());
  }

  #expired(): LockLostError {
    const { title, renewDeadlineMs } = this.#lease;
    const limit = formatDuration(renewDeadlineMs);
    const cause = this.#lastFailure ??
      "the server did not answer, or the process was blocked or paused";
    return new LockLostError(`Lost ${title}: it was not renewed for ${limit} (${cause})`);
  }

  async #keepRenewing(onEvent: CallOptions["onEvent"]): Promise<void> {
    const lease = this.#lease;
    const { signal } = this;
    // Detached, because work that has been stopped still needs the lock while it winds down.
    const options: ReadOptions = { signal, retry: "never", detached: true };
    while (lease.isOurs) {
      await sleep(lease.writtenAt + lease.renewMs - clock.now(), signal);
      // A late renewal must not hide that the lease had lapsed.
      this.check();
      try {
        const conflict = await lease.renew(options);
        if (conflict) await lease.read(options);
        this.#lastFailure = undefined;
        this.#expireUnlessRenewed();
      } catch (error) {
        throwIfAborted(signal);
        this.#lastFailure = messageOf(error);
        await pauseAfter(error, lease.pollMs, { signal, onEvent });
      }
    }
    this.#ended.abort(takenAway(lease));
  }
}

/**
 * Frees the lease if it is ours, even on a connection that has stopped. A failure is only a
 * warning, since the lease expires by itself. Gives an error if it proves to have been taken away.
 */
export async function release(
  lease: Lease,
  onEvent: CallOptions["onEvent"],
): Promise<LockLostError | undefined> {
  using deadline = new Deadline(RELEASE_TIMEOUT);
  const options = { signal: deadline.signal, detached: true };
  let mayHaveFreed = false;
  try {
    // An attempt to take it may have won without our hearing so.
    if (!lease.isOurs) await lease.read(options);
    // Or it may be on its way yet, and writing first makes it fail.
    while (lease.isOurs || lease.mayBecomeOurs) {
      const conflict = await lease.free(options);
      if (!conflict) return undefined;
      mayHaveFreed ||= conflict.repeated;
      await lease.read(options);
    }
    return mayHaveFreed ? undefined : takenAway(lease);
  } catch (error) {
    warnUnreleased(lease, messageOf(error), onEvent);
  }
}

export function warnUnreleased(lease: Lease, cause: string, onEvent: CallOptions["onEvent"]): void {
  const duration = formatDuration(lease.durationMs);
  const message =
    `Did not release ${lease.title}: ${cause}; the next run takes over in ${duration}`;
  onEvent?.({ type: "warning", message });
}

export function takenAway({ title, record, holder }: Lease): LockLostError {
  const cause = holder
    ? `${JSON.stringify(holder)} has taken it`
    : `someone ${record ? "cleared" : "deleted"} its Lease`;
  return new LockLostError(`Lost ${title}: ${cause}`);
}
