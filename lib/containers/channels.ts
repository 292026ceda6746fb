import { Buffer } from "node:buffer";
// @ts-types="npm:@types/ws@8.18.2"
import type { WebSocket } from "ws";
import { abortError } from "../core/deadline.ts";

/**
 * How much may wait for a slow reader before the socket stops reading. What waits survives garbage
 * collections, so that V8 makes them rarer: 256 KiB here costs 60 MiB at the peak.
 */
const BUFFERED_BYTES = 1 << 15;
/** The code of a WebSocket that ended with no closing frame. */
const CUT = 1006;
const END_OF_CHANNEL = 255;
const LARGEST_MESSAGE_BYTES = 1 << 18;
/** Load balancers commonly drop a connection after a minute of silence. */
const PING_MS = 15_000;

/** Kubernetes' streams over one WebSocket: each message starts with the number of its channel. */
export class Channels implements Disposable {
  readonly #socket: WebSocket;
  readonly #messages: ReadableStream<Buffer>;
  readonly #cleanup: () => void;
  #isIdle = false;
  // One message is sent at a time, and fresh memory for each would cost a tenth of an upload.
  #outgoing = Buffer.alloc(0);
  /** Whether the last `send` is unfinished, or was cut short. */
  hasUnsent = false;
  /** Whether `end` was called, after which nothing more is sent. */
  hasEnded = false;
  /** Whether either end said goodbye. A connection that is cut ends without that. */
  wasClosed = false;

  /** Takes over a socket that is open and paused. */
  constructor(socket: WebSocket, signal: AbortSignal) {
    this.#socket = socket;
    let queue!: ReadableStreamDefaultController<Buffer>;
    this.#messages = new ReadableStream<Buffer>({
      start: (controller) => void (queue = controller),
      pull: () => socket.resume(),
    }, { highWaterMark: BUFFERED_BYTES, size: ({ length }) => length });
    const receive = (message: Buffer): void => {
      this.#isIdle = false;
      queue.enqueue(message);
      if (queue.desiredSize! <= 0) socket.pause();
    };
    const close = (code = CUT): void => {
      this.wasClosed ||= code !== CUT;
      queue.close();
    };
    const abort = (): void => {
      this[Symbol.dispose]();
      queue.error(abortError(signal));
    };
    const pinger = setInterval(() => this.#pingIfIdle(), PING_MS);
    this.#cleanup = () => {
      clearInterval(pinger);
      signal.removeEventListener("abort", abort);
      socket.off("message", receive).off("close", close);
    };
    socket.on("message", receive).on("close", close);
    signal.addEventListener("abort", abort);
    if (signal.aborted) abort();
    else if (socket.readyState === socket.CLOSED) close();
  }

  /** Ends when the connection does, in whatever way, and throws when the signal fires. */
  async *receive(): AsyncGenerator<[channel: number, data: Buffer]> {
    for await (const message of this.#messages.values({ preventCancel: true })) {
      if (message.length > 1) yield [message[0]!, message.subarray(1)];
    }
  }

  /** Resolves once the bytes are on their way, with `false` if the connection has ended. */
  async send(channel: number, data: Uint8Array): Promise<boolean> {
    this.hasUnsent = true;
    for (let start = 0; start < data.length; start += LARGEST_MESSAGE_BYTES) {
      if (this.hasEnded) return false;
      const piece = data.subarray(start, start + LARGEST_MESSAGE_BYTES);
      if (this.#outgoing.length <= piece.length) this.#outgoing = Buffer.alloc(1 + piece.length);
      const message = this.#outgoing.subarray(0, 1 + piece.length);
      message[0] = channel;
      message.set(piece, 1);
      if (await new Promise((resolve) => this.#socket.send(message, resolve))) return false;
    }
    this.hasUnsent = false;
    return true;
  }

  /** Tells the other end that a channel has no more to come. Only v5 has this. */
  end(channel: number): void {
    if (!this.hasEnded) this.#socket.send(Uint8Array.of(END_OF_CHANNEL, channel), () => {});
    this.hasEnded = true;
  }

  /** Says goodbye after all that was sent. What is already on its way here still arrives. */
  close(): void {
    this.wasClosed = true;
    this.#socket.close();
  }

  [Symbol.dispose](): void {
    this.#cleanup();
    this.#socket.terminate();
  }

  /** A ping to a server that has finished would reset the connection, and lose what is unread. */
  #pingIfIdle(): void {
    if (this.#isIdle && !this.#socket.isPaused) this.#socket.ping();
    this.#isIdle = !this.#socket.isPaused;
  }
}
