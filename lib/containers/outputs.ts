import { deno } from "../core/environment.ts";
import type { Sink } from "./run_command.ts";

type Stream = WritableStream<Uint8Array>;

/**
 * The `writable` of a `Deno.FsFile` keeps the last bytes until it is closed, and then ignores a
 * failure to write them. It is the only one of Deno's own streams that has a buffer.
 */
export function hidesErrors(stream: Stream): boolean {
  const isDenos = Object.getOwnPropertySymbols(stream)
    .some(({ description }) => description === "[[resourceBacking]]");
  const writer = stream.getWriter();
  const hasBuffer = (writer.desiredSize ?? 0) > 1;
  writer.releaseLock();
  return isDenos && hasBuffer;
}

/** The streams that a command writes to. One stream may be given for both stdout and stderr. */
export class Outputs implements Disposable {
  readonly #writers = new Map<Stream, WritableStreamDefaultWriter<Uint8Array>>();
  readonly #preventClose: boolean;

  constructor(preventClose = false) {
    this.#preventClose = preventClose;
  }

  sinkFor(stream: Stream | undefined): Sink | undefined {
    if (!stream) return undefined;
    const writer = this.#writers.get(stream) ?? stream.getWriter();
    this.#writers.set(stream, writer);
    return (data) => writer.write(data);
  }

  /** Resolves once the streams have taken everything. */
  async close(): Promise<void> {
    // Of a stream that has already failed, only `closed` says why.
    await Promise.all(this.#toEnd().map((writer) => writer.close().catch(() => writer.closed)));
  }

  /** Tells whatever reads `stdout` that it is not whole. It does not wait: a reader may be stuck. */
  fail(error: unknown, stdout: Stream | undefined): void {
    const incomplete = stdout && this.#writers.get(stdout);
    for (const writer of this.#toEnd()) {
      (writer === incomplete ? writer.abort(error) : writer.close()).catch(() => {});
    }
  }

  [Symbol.dispose](): void {
    for (const writer of this.#writers.values()) writer.releaseLock();
  }

  #toEnd(): WritableStreamDefaultWriter<Uint8Array>[] {
    if (this.#preventClose) return [];
    // With its own streams closed, a script could print nothing more.
    const own: unknown[] = [deno?.stdout.writable, deno?.stderr.writable];
    return [...this.#writers].filter(([stream]) => !own.includes(stream)).map(([, it]) => it);
  }
}
