import { join } from "node:path";
import { KeelsonError, messageOf } from "../core/errors.ts";
import { Program, type ProgramOptions, spawnTethered } from "./program.ts";

// The second try covers a program that was still writing as it was killed.
const REMOVE_WHEN_ORPHANED = `
PATH=/usr/bin:/bin:$PATH
read -r _
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }`;

/** A private folder and the programs that run in it. Neither outlives this process. */
export class Workspace implements AsyncDisposable {
  readonly folder: string;
  readonly #programs: Program[] = [];
  readonly #cleaner: Deno.ChildProcess;
  #disposal?: Promise<void>;

  /** Nothing can be awaited while the process exits. */
  readonly #onUnload = (): void => {
    for (const program of this.#programs) program.kill();
    try {
      Deno.removeSync(this.folder, { recursive: true });
    } catch {
      // The cleaner finishes the job.
    }
  };

  constructor(place: { prefix: string; dir?: string }) {
    try {
      this.folder = Deno.realPathSync(Deno.makeTempDirSync(place));
    } catch (cause) {
      throw new KeelsonError(`Cannot make a folder for the sandbox: ${messageOf(cause)}`, {
        cause,
      });
    }
    this.#cleaner = spawnTethered(REMOVE_WHEN_ORPHANED, [this.folder]);
    addEventListener("unload", this.#onUnload);
  }

  /** Returns the path of the file. */
  write(name: string, text: string): string {
    const path = join(this.folder, name);
    Deno.writeTextFileSync(path, text, { mode: 0o600 });
    return path;
  }

  run(binary: string, args: readonly string[], options?: ProgramOptions): Program {
    if (this.#disposal) throw new KeelsonError("The sandbox has been stopped: start another");
    const program = new Program(binary, args, this.folder, options);
    this.#programs.push(program);
    return program;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#disposal ??= this.#dispose();
  }

  async #dispose(): Promise<void> {
    await Promise.all(this.#programs.map((program) => program.stop()));
    await this.#cleaner.stdin.close();
    await this.#cleaner.status;
    removeEventListener("unload", this.#onUnload);
  }
}
