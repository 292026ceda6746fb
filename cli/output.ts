// Writes to stdout and stderr in the background, since a blocking write would also hold up
// deadlines, signals and the renewal of a lock.
import { Buffer } from "node:buffer";
import { fileSystem } from "../lib/manifests/source.ts";

// A pipe takes this much whole or not at all.
const PIECE_BYTES = 4096;
// Deno's stdout keeps an unfinished line that is shorter than this, even if the write then fails.
const LINE_BUFFER_BYTES = 1024;
const LINE_FEED = 0x0a;
const RETRY_MS = 10;
const CHECK_MS = 100;

type Encoding = "utf8" | "latin1";

/** What waits to be written to one file, in order. */
interface Queue {
  done: Promise<void>;
  /** The last entry, until its write begins. */
  open?: { output: Output; text: string; encoding: Encoding };
  /** When the file last took some bytes, or was first offered any. */
  movedAt: number;
  size: number;
}

class Output {
  readonly isTerminal: boolean;
  /** Why nothing more is written. */
  failure?: Error & { code?: string };
  readonly #file: typeof Deno.stdout;
  readonly #queue: Queue;
  #backlog = 0;
  #written: Promise<void> = Promise.resolve();

  constructor(file: typeof Deno.stdout, queue: Queue) {
    this.#file = file;
    this.isTerminal = file.isTerminal();
    this.#queue = queue;
  }

  /** How many characters have yet to be written. */
  get backlog(): number {
    return this.failure ? 0 : this.#backlog;
  }

  /** Never blocks or throws. Returns false once an earlier write has failed. */
  write(text: string, encoding: Encoding = "utf8"): boolean {
    if (this.failure) return false;
    const queue = this.#queue;
    if (queue.size === 0) queue.movedAt = performance.now();
    queue.size += text.length;
    this.#backlog += text.length;
    if (queue.open?.output === this && queue.open.encoding === encoding) queue.open.text += text;
    else {
      const entry = queue.open = { output: this, text, encoding };
      this.#written = queue.done = queue.done.then(async () => {
        if (queue.open === entry) queue.open = undefined;
        await this.#send(Buffer.from(entry.text, encoding));
        queue.size -= entry.text.length;
        this.#backlog -= entry.text.length;
      });
    }
    return true;
  }

  /** Waits for the backlog, until `givesUp` says that the reader has been idle for too long. */
  async flush(givesUp: (idleMs: number) => boolean): Promise<void> {
    if (this.backlog === 0) return;
    const { promise: abandoned, resolve } = Promise.withResolvers<void>();
    const timer = setInterval(() => {
      if (!givesUp(performance.now() - this.#queue.movedAt)) return;
      this.failure ??= new Error("it is not being read");
      resolve();
    }, CHECK_MS);
    await Promise.race([this.#written, abandoned]);
    clearInterval(timer);
  }

  /** In pieces that end with a line if they hold one, so that a failed write has a known effect. */
  async #send(bytes: Uint8Array): Promise<void> {
    let rest = bytes;
    while (!this.failure) {
      const end = rest.subarray(0, PIECE_BYTES).lastIndexOf(LINE_FEED) + 1;
      const piece = rest.subarray(0, end || PIECE_BYTES);
      try {
        rest = rest.subarray(await this.#file.write(piece));
        this.#queue.movedAt = performance.now();
        if (rest.length === 0) return;
      } catch (error) {
        // A parent may hand us a pipe that is set not to block.
        if (!(error instanceof Deno.errors.WouldBlock)) this.failure = error as Error;
        const isKept = this.#file === Deno.stdout && !end && piece.length < LINE_BUFFER_BYTES;
        if (isKept) rest = rest.subarray(piece.length);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }
}

function newQueue(): Queue {
  return { done: Promise.resolve(), movedAt: 0, size: 0 };
}

// On a terminal or after 2>&1, one queue keeps the two in order.
const queue = newQueue();
const isOneFile = fileSystem().fstatSync(1).ino === fileSystem().fstatSync(2).ino;

export const stdout: Output = new Output(Deno.stdout, queue);
export const stderr: Output = new Output(Deno.stderr, isOneFile ? queue : newQueue());

/** How long a reader may take nothing, once there is no more time. */
const GRACE_MS = 2000;
const DEFAULT_PATIENCE_MS = 300_000;
let deadline: number | undefined;

/** From `ms` on, results are written only for as long as the reader keeps taking them. */
export function limitOutput(ms: number | undefined): void {
  deadline = ms === undefined ? ms : performance.now() + ms;
}

/** Waits until the results so far are written, or cannot be. */
export function flushResults(): Promise<void> {
  return stdout.flush((idleMs) =>
    deadline === undefined
      // Someone at a terminal may be reading in a pager.
      ? idleMs > DEFAULT_PATIENCE_MS && !stderr.isTerminal
      : idleMs > GRACE_MS && performance.now() > deadline
  );
}

export function flushProgress(): Promise<void> {
  return stderr.flush((idleMs) => idleMs > GRACE_MS);
}
