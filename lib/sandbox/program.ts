import { basename, join } from "node:path";
import { sleep } from "../core/deadline.ts";
import { FailedError, TimeoutError } from "../core/errors.ts";

// Asking a starting API server more often than this takes a quarter more of its CPU time.
const LONGEST_POLL_MS = 150;
const QUOTED_LINES = 8;
const QUOTED_LINE_LENGTH = 500;

// The shell becomes the program. A subshell stays behind to kill that one process group.
const KILL_WHEN_ORPHANED = `
log=$1; shift
exec 3<&0 </dev/null >"$log" 2>&1
{ read -r _ <&3; kill -s KILL -- "-$$"; } &
exec "$@" 3<&-`;

/**
 * Runs a script in a process group of its own, out of reach of the terminal's Ctrl-C. Its standard
 * input ends when this process does, even by SIGKILL, which no handler here could act on.
 */
export function spawnTethered(
  script: string,
  args: readonly string[],
  options?: Deno.CommandOptions,
): Deno.ChildProcess {
  return new Deno.Command("/bin/sh", {
    ...options,
    args: ["-c", script, "keelson-sandbox", ...args],
    detached: true,
    stdin: "piped",
    stdout: "null",
    stderr: "null",
  }).spawn();
}

export type ProgramOptions = Pick<Deno.CommandOptions, "env" | "clearEnv">;

/** A child process that logs to a file and dies with this process. */
export class Program {
  readonly name: string;
  readonly #exited: Promise<Deno.CommandStatus>;
  readonly #child: Deno.ChildProcess;
  readonly #logFile: string;
  #status?: Deno.CommandStatus;
  #killed = false;

  constructor(binary: string, args: readonly string[], folder: string, options?: ProgramOptions) {
    this.name = basename(binary);
    this.#logFile = join(folder, `${this.name}.log`);
    Deno.writeTextFileSync(this.#logFile, "");
    this.#child = spawnTethered(KILL_WHEN_ORPHANED, [this.#logFile, binary, ...args], {
      ...options,
      cwd: folder,
    });
    this.#exited = this.#child.status.then(async (status) => {
      this.#status = status;
      await this.#child.stdin.close();
      return status;
    });
  }

  get succeeded(): boolean {
    return this.#status?.success ?? false;
  }

  log(): string {
    return Deno.readTextFileSync(this.#logFile);
  }

  /** Polls `isReady`. Throws, quoting the log, if the program ends or the time runs out first. */
  async until(isReady: () => boolean | Promise<boolean>, signal: AbortSignal): Promise<void> {
    try {
      for (let pause = 10;; pause *= 1.5) {
        const hadEnded = this.#status !== undefined;
        if (await isReady()) return;
        if (hadEnded) throw this.#failure();
        await sleep(Math.min(pause, LONGEST_POLL_MS), signal);
      }
    } catch (error) {
      if (!(error instanceof TimeoutError)) throw error;
      throw new TimeoutError(`${error.message} waiting for ${this.name}${this.#quoteLog()}`);
    }
  }

  #failure(): FailedError {
    const how = this.#status?.signal ?? `exit code ${this.#status?.code}`;
    return new FailedError(`The sandbox's ${this.name} ended with ${how}${this.#quoteLog()}`);
  }

  /** Calls back if the program ends without having been asked to. */
  onCrash(listener: (error: FailedError) => void): void {
    this.#exited.then(() => this.#killed || listener(this.#failure()));
  }

  /** All state is thrown away, so a graceful shutdown would only be slower. */
  kill(): void {
    this.#killed = true;
    try {
      this.#child.kill("SIGKILL");
    } catch {
      // It has ended already.
    }
  }

  async stop(): Promise<void> {
    this.kill();
    await this.#exited;
  }

  #quoteLog(): string {
    const lines = this.log().split("\n").filter((line) => line.trim()).slice(-QUOTED_LINES);
    const quoted = lines.map((line) => `\n  ${line.slice(0, QUOTED_LINE_LENGTH)}`).join("");
    return quoted ? `; its log ends:${quoted}` : "; its log is empty";
  }
}
