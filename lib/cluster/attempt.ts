import { Deadline } from "../core/deadline.ts";
import { type Duration, formatDuration, toMilliseconds } from "../core/duration.ts";
import { NetworkError } from "../core/transient.ts";

const CONNECT_MS = 30_000;
// The server gives up after 60 s, and only its own answer can name the webhook that held it up.
const SILENCE_MS = 70_000;

/**
 * One try at a request. `timeout` bounds all of it; with none, it lasts for as long as bytes flow.
 * Running out of time is a network failure, not the caller's timeout.
 */
export class Attempt extends Deadline {
  #sent = false;

  constructor(readonly server: string, readonly timeout: Duration | undefined, call: AbortSignal) {
    super(Infinity, call);
    this.allow(toMilliseconds(timeout ?? CONNECT_MS));
  }

  /** Bytes are going out or coming in. */
  noteProgress(): void {
    this.#sent = true;
    if (this.timeout === undefined) this.allow(SILENCE_MS);
  }

  allow(ms: number): void {
    const message = (): string => `No reply from ${this.server} within ${formatDuration(ms)}`;
    this.abortAfter(ms, () => new NetworkError(message(), this.#sent));
  }
}
