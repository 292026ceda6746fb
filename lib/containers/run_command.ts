import { Buffer } from "node:buffer";
import type { Cluster } from "../cluster/cluster.ts";
import { openWebSocket } from "../cluster/web_socket.ts";
import { Deadline, untilAborted } from "../core/deadline.ts";
import {
  ConnectionError,
  FailedError,
  hasStatus,
  KeelsonError,
  messageOf,
} from "../core/errors.ts";
import { escapeLine } from "../core/escape.ts";
import type { Fields } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { Channels } from "./channels.ts";
import { markCommand } from "./exit_mark.ts";
import type { Container } from "./pick_pod.ts";

const CHANNEL = { stdin: 0, stdout: 1, stderr: 2, status: 3 };
const SHELLS = ["sh", "/bin/sh"];
const KEPT_STDERR_BYTES = 1 << 20;
const QUOTED_LINES = 10;
const QUOTED_CHARACTERS = 2000;

/** Nothing more is read from the container until it settles. */
export type Sink = (data: Buffer) => unknown;

export interface CommandOptions extends CallOptions {
  stdin?: AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;
  /** The container's, if it has one. A command with input runs under it, to prove how it ended. */
  shell?: string;
  stdout?: Sink;
  stderr?: Sink;
}

export interface Exit {
  code: number;
  /** The end of it. */
  stderr: string;
}

/** The container has no such program. */
export class NoProgramError extends FailedError {}

/** Runs a command once, and resolves only if the container's runtime reports an exit code. */
export async function runCommand(
  cluster: Cluster,
  container: Container,
  command: readonly string[],
  { stdin, shell, stdout, stderr, signal, onEvent }: CommandOptions,
): Promise<Exit> {
  const what = `${programOf(command)} in ${container.label}`;
  using running = new Deadline(Infinity, signal, cluster.signal);
  const marked = shell ? markCommand(shell, command) : undefined;
  const query = new URLSearchParams([
    ...(marked?.command ?? command).map((word) => ["command", word]),
    ["container", container.name],
    ...["stdout", "stderr", ...stdin ? ["stdin"] : []].map((stream) => [stream, "true"]),
  ]);
  // Only v5 can end stdin. But the API server translates v5, where it passes v4 through, and so a
  // v4 status is the runtime's own word.
  const protocol = `${stdin ? "v5" : "v4"}.channel.k8s.io`;
  const request = { signal: running.signal, onEvent };
  const path = `${container.podPath}/exec?${query}`;
  const socket = await openWebSocket(cluster, path, [protocol], request).catch((error) => {
    // A refusal by RBAC has a reason. A kubelet that knows no v5 gives none.
    if (!stdin || !hasStatus(error, 403) || error.reason) throw error;
    throw new FailedError(
      `Cannot send input to ${container.label}: the server refused the protocol for it, which ` +
        "needs Kubernetes 1.30 or later",
      { cause: error },
    );
  });
  using channels = new Channels(socket, running.signal);
  if (stdin) {
    sendInput(channels, stdin).catch((error) =>
      running.abort(streamError(`read the input of ${what}`, error))
    );
  }
  const complaints = new Tail();
  let status = "";
  try {
    for await (let [channel, data] of channels.receive()) {
      if (channel === CHANNEL.status) status += data;
      if (channel === CHANNEL.stdout) data = marked?.stdout.strip(data, channels.hasEnded) ?? data;
      if (channel === CHANNEL.stderr) complaints.add(data = marked?.stderr.strip(data) ?? data);
      if (marked?.stderr.code !== undefined) channels.end(CHANNEL.stdin);
      const sink = channel === CHANNEL.stdout ? stdout : channel === CHANNEL.stderr && stderr;
      if (sink && data.length > 0) await untilAborted(Promise.resolve(sink(data)), running.signal);
    }
  } catch (error) {
    throw streamError(`write the output of ${what}`, error);
  }
  const reported = exitCodeOf(status, what, /\s/.test(command[0]!));
  const code = marked && reported === 0 ? marked.stdout.code : reported;
  if (code === undefined) {
    throw new ConnectionError(
      `Lost the connection to ${what} before its exit code came: its ` +
        `${stdin ? "input and " : ""}output may be cut short, and it may still be running`,
    );
  }
  if (stdin && code === 0 && (marked ? channels.hasUnsent : !channels.hasEnded)) {
    const message = escapeLine(`The command ${what} ended before all of its input was sent`);
    if (!marked) throw new FailedError(`${message}, and the container has no sh to tell why`);
    onEvent?.({ type: "warning", message });
  }
  return { code, stderr: complaints.text() };
}

/** Runs a script with one argument, in the first shell under which it succeeds. */
export async function askShell(
  cluster: Cluster,
  container: Container,
  [script, argument]: [string, string],
  { signal, onEvent }: CallOptions,
): Promise<{ shell: string; answer: string } | undefined> {
  for (const shell of SHELLS) {
    const pieces: Buffer[] = [];
    const exit = await runCommand(cluster, container, [shell, "-c", script, "sh", argument], {
      signal,
      onEvent,
      stdout: (data) => pieces.push(data),
    }).catch((error) => error instanceof NoProgramError ? undefined : Promise.reject(error));
    if (exit?.code === 0) {
      return { shell, answer: String(Buffer.concat(pieces)).replace(/\n$/, "") };
    }
  }
}

/** For messages. Arguments may be secret, also where a whole command line is given as one word. */
export function programOf([first = ""]: readonly string[]): string {
  return first.replace(/\s.*/s, " …");
}

async function sendInput(
  channels: Channels,
  input: NonNullable<CommandOptions["stdin"]>,
): Promise<void> {
  for await (const piece of input) {
    const bytes = typeof piece === "string" ? Buffer.from(piece) : piece;
    if (!(bytes instanceof Uint8Array)) throw new TypeError("expected bytes or text");
    if (!await channels.send(CHANNEL.stdin, bytes)) return;
  }
  channels.end(CHANNEL.stdin);
}

export function streamError(action: string, cause: unknown): KeelsonError {
  if (cause instanceof KeelsonError) return cause;
  return new KeelsonError(`Cannot ${action}: ${messageOf(cause)}`, { cause });
}

function exitCodeOf(text: string, what: string, isOneLine: boolean): number | undefined {
  let status: Fields | undefined;
  try {
    status = JSON.parse(text);
  } catch {
    // None came, or it was cut short.
  }
  if (status?.status === "Success") return 0;
  if (status?.status !== "Failure") return undefined;
  const code = status.details?.causes?.find((cause: Fields) => cause.reason === "ExitCode")
    ?.message;
  if (/^-?[1-9]\d*$/.test(code)) return Number(code);
  const reason = String(status.message).replace(/\?command=[^\s"]*/g, "");
  if (/executable file .*not found|exec: .*no such file/.test(reason)) {
    const advice = isOneLine ? "; give each argument by itself, or use sh -c" : "";
    throw new NoProgramError(`Cannot run ${what}: the container has no such program${advice}`);
  }
  throw new FailedError(`Cannot run ${what}: ${reason}`);
}

/** `exited with code 1`, and the last lines of stderr. */
export function describeExit({ code, stderr }: Exit): string {
  const lines = stderr.trimEnd().slice(-QUOTED_CHARACTERS).split(/\r?\n/).slice(-QUOTED_LINES);
  const quote = lines.length > 1 ? `\n  ${lines.join("\n  ")}` : lines[0] && ` ${lines[0]}`;
  return `exited with code ${code}${quote && `:${quote}`}`;
}

/** The last bytes of a stream. */
class Tail {
  #pieces: Buffer[] = [];
  #size = 0;

  add(data: Buffer): void {
    this.#pieces.push(data);
    this.#size += data.length;
    if (this.#size < 2 * KEPT_STDERR_BYTES) return;
    this.#pieces = [this.#kept()];
    this.#size = KEPT_STDERR_BYTES;
  }

  text(): string {
    return this.#kept().toString();
  }

  #kept(): Buffer {
    return Buffer.concat(this.#pieces).subarray(-KEPT_STDERR_BYTES);
  }
}
