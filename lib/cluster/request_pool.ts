import { sleep } from "../core/deadline.ts";

export const MOST_WATCHES = 48;
const MOST_READS = 16;
// However many poll, together they send at most about 200 requests a second.
const PAUSE_PER_POLLER_MS = 5;

/** Bounds the connections of one wait. Reads queue; whoever gets no watch polls instead. */
export class RequestPool {
  readonly #queue: (() => void)[] = [];
  #reads = 0;
  #watches = 0;
  #pollers = 0;

  async read<T>(read: () => Promise<T>): Promise<T> {
    if (this.#reads < MOST_READS) this.#reads++;
    else await new Promise<void>((resolve) => this.#queue.push(resolve));
    try {
      return await read();
    } finally {
      const next = this.#queue.shift();
      if (next) next();
      else this.#reads--;
    }
  }

  reserveWatch(): Disposable | undefined {
    if (this.#watches >= MOST_WATCHES) return undefined;
    this.#watches++;
    return { [Symbol.dispose]: () => void this.#watches-- };
  }

  /** Sleeps between two polls. */
  pause(leastMs: number, signal?: AbortSignal): Promise<void> {
    const pauseMs = Math.max(leastMs, ++this.#pollers * PAUSE_PER_POLLER_MS);
    return sleep(pauseMs, signal).finally(() => this.#pollers--);
  }
}
