import { Deadline, LONGEST_TIMER_MS } from "../core/deadline.ts";
import { type Duration, formatDuration, toMilliseconds } from "../core/duration.ts";
import { NetworkError } from "./transient.ts";

const CONNECT_MS = 30_000;
// The server gives up after 60 s, and only its own answer can name the webhook that held it up.
const SILENCE_MS = 70_000;

/**
 * One try at a request. `timeout` bounds all of it; with none, it lasts for as long as bytes flow.
 * Running out of time is a network failure, not the caller's timeout.
 */
export class Attempt extends Deadline {
  readonly #server: string;
  readonly #isBounded: boolean;
  #timer?: ReturnType<typeof setTimeout>;
  #sent = false;

  constructor(server: string, timeout: Duration | undefined, call: AbortSignal) {
    const ms = toMilliseconds(timeout ?? CONNECT_MS);
    super(Infinity, call);
    this.#server = server;
    this.#isBounded = timeout !== undefined;
    this.#allow(ms);
  }

  noteSent(): void {
    this.#sent = true;
    this.noteProgress();
  }

  noteProgress(): void {
    if (!this.#isBounded && !this.signal.aborted) this.#allow(SILENCE_MS);
  }

  stopClock(): void {
    clearTimeout(this.#timer);
  }

  override [Symbol.dispose](): void {
    this.stopClock();
    super[Symbol.dispose]();
  }

  #allow(ms: number): void {
    this.stopClock();
    this.#timer = setTimeout(() => {
      const message = `No reply from ${this.#server} within ${formatDuration(ms)}`;
      this.abort(new NetworkError(message, this.#sent));
    }, Math.min(ms, LONGEST_TIMER_MS));
  }
}
