import { Buffer, isUtf8 } from "node:buffer";
import { type Cluster, withListener } from "../cluster/cluster.ts";
import { check } from "../core/check.ts";
import { Deadline, untilAborted } from "../core/deadline.ts";
import { deno } from "../core/environment.ts";
import { FailedError, InputError } from "../core/errors.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { anyOf, FLAG, instance, list, type ScalarRule, TEXT, text } from "../core/rules.ts";
import { CommandFailedError, type ExecResult } from "./exec_result.ts";
import {
  CONTAINER_OPTIONS,
  type ContainerOptions,
  PATH,
  pickContainer,
  type PodTarget,
} from "./pick_pod.ts";
import {
  askShell,
  describeExit,
  programOf,
  runCommand,
  type Sink,
  streamError,
} from "./run_command.ts";

/** Options of {@link exec}. */
export interface ExecOptions extends ContainerOptions {
  /**
   * The command's input. A stream is cancelled if the command ends first.
   * @default none
   */
  stdin?: ReadableStream<Uint8Array> | Uint8Array | string;
  /**
   * A file's path or URL, which is replaced only by the whole output of a command that exits with 0.
   * Or a stream, which is closed at the end, or aborted if the call throws.
   * @default up to 16 MiB of UTF-8 is returned as text, and anything else is an error
   */
  stdout?: string | URL | WritableStream<Uint8Array>;
  /**
   * Takes stderr as it comes, and is closed at the end.
   * @default the last 1 MiB is returned as text
   */
  stderr?: WritableStream<Uint8Array>;
  /**
   * Leaves `stdout` and `stderr` open. Deno's own two are never closed.
   * @default false
   */
  preventClose?: boolean;
  /**
   * Whether an exit code other than 0 throws.
   * @default true
   */
  check?: boolean;
}

const MOST_CAPTURED_MIB = 16;
const WORDS = list({ ...text("text with no NUL character", /^[^\0]*$/), secret: true });

type Stream = WritableStream<Uint8Array>;

function unlocked(type: string): ScalarRule {
  return { types: [type], expected: `${type} that is not locked`, valid: ({ locked }) => !locked };
}

const OPTIONS: OptionRules<ExecOptions> = {
  ...CONTAINER_OPTIONS,
  stdin: anyOf(
    unlocked("a ReadableStream"),
    { types: ["a Uint8Array"], expected: "bytes" },
    TEXT,
  ),
  stdout: anyOf(PATH, instance("a URL"), unlocked("a WritableStream")),
  stderr: unlocked("a WritableStream"),
  preventClose: FLAG,
  check: FLAG,
};

/**
 * Runs a command in a container. No shell interprets its arguments, and it is never sent twice.
 *
 * @example Dump a database to a file
 * ```ts ignore
 * import { connect, exec } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * await exec(cluster, "sts/db", ["pg_dump", "shop"], { stdout: "shop.sql" });
 * ```
 *
 * @param cluster The connection.
 * @param target A pod, or a workload or Service, of which a ready pod is picked.
 * @param command The program and its arguments.
 * @param options The container, the streams, and what ends the call.
 * @returns The exit code, and whatever output no stream took.
 * @throws {CommandFailedError} If the code is not 0, unless `check` is `false`.
 * @throws {ConnectionError} If the connection ends before the exit code comes.
 */
export async function exec(
  cluster: Cluster,
  target: PodTarget,
  command: readonly string[],
  options: ExecOptions = {},
): Promise<ExecResult> {
  checkOptions(options, OPTIONS);
  checkCommand(command);
  const { stdout } = options;
  const [stream, path] = stdout instanceof WritableStream ? [stdout] : [undefined, stdout];
  if (stream && hidesErrors(stream)) {
    throw new InputError(
      "Cannot use a Deno.FsFile's writable as stdout, since it hides a full disk: give its path",
    );
  }
  using deadline = new Deadline(options.timeout ?? Infinity, options.signal, cluster.signal);
  const call = { ...withListener(cluster, options), signal: deadline.signal };
  const program = programOf(command);
  const captured: Buffer[] = [];
  using outputs = new Outputs(options.preventClose);
  const streams = {
    stdin: inputOf(options.stdin, deadline.signal),
    stdout: outputs.sinkFor(stream) ?? captureIn(captured, program),
    stderr: outputs.sinkFor(options.stderr),
  };
  try {
    const container = await pickContainer(cluster, target, call);
    await using dump = path ? await (await import("./destination.ts")).openDump(path) : undefined;
    if (dump) streams.stdout = dump.write;
    // A missing program is left for the runtime to report.
    const { shell } = streams.stdin &&
        await askShell(cluster, container, ['command -v "$1"', command[0]!], call) || {};
    const exit = await runCommand(cluster, container, command, { ...call, ...streams, shell });
    const output = Buffer.concat(captured);
    const result = { ...exit, stdout: output.toString() };
    if (exit.code !== 0 && options.check !== false) {
      const message = `The command ${program} in ${container.label} ${describeExit(exit)}`;
      throw new CommandFailedError(message, result);
    }
    if (!isUtf8(output)) throw uncaptured(program, "is not UTF-8");
    await untilAborted(outputs.close(), deadline.signal);
    if (exit.code === 0) await dump?.commit();
    return options.stderr ? { ...result, stderr: "" } : result;
  } catch (cause) {
    const error = streamError(`write the output of ${program}`, cause);
    outputs.fail(error, stream);
    throw error;
  }
}

function checkCommand(command: readonly string[]): void {
  if (!Array.isArray(command) || !command[0]) {
    throw new InputError(
      'Cannot use command: expected a list such as ["ls", "-l"], or ["sh", "-c", TEXT] for a shell',
    );
  }
  check("command", command, WORDS);
}

/** A stream is read through a pipe, so that the signal cancels even a read that is waiting. */
function inputOf(
  stdin: ExecOptions["stdin"],
  signal: AbortSignal,
): ReadableStream<Uint8Array> | [Uint8Array | string] | undefined {
  if (stdin instanceof ReadableStream) return stdin.pipeThrough(new TransformStream(), { signal });
  return stdin === undefined ? undefined : [stdin];
}

function captureIn(pieces: Buffer[], program: string): Sink {
  let size = 0;
  return (data) => {
    size += data.length;
    if (size <= MOST_CAPTURED_MIB << 20) return pieces.push(data);
    throw uncaptured(program, `is over ${MOST_CAPTURED_MIB} MiB`);
  };
}

function uncaptured(program: string, why: string): FailedError {
  return new FailedError(
    `The output of ${program} ${why}: give the option stdout a path or a stream`,
  );
}

/**
 * The `writable` of a `Deno.FsFile` keeps the last bytes until it is closed, and then ignores a
 * failure to write them. It is the only one of Deno's own streams that has a buffer.
 */
function hidesErrors(stream: Stream): boolean {
  const isDenos = Object.getOwnPropertySymbols(stream)
    .some(({ description }) => description === "[[resourceBacking]]");
  const writer = stream.getWriter();
  const hasBuffer = (writer.desiredSize ?? 0) > 1;
  writer.releaseLock();
  return isDenos && hasBuffer;
}

/** The streams that a command writes to. One stream may be given for both stdout and stderr. */
class Outputs implements Disposable {
  readonly #writers = new Map<Stream, WritableStreamDefaultWriter<Uint8Array>>();

  constructor(readonly preventClose = false) {}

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
    if (this.preventClose) return [];
    // With its own streams closed, a script could print nothing more.
    const own: unknown[] = [deno?.stdout.writable, deno?.stderr.writable];
    return [...this.#writers].filter(([stream]) => !own.includes(stream)).map(([, it]) => it);
  }
}
