/**
 * The `keelson` command. Run this module, or call {@link main} from a program of your own.
 *
 * @example
 * ```sh
 * deno run -A jsr:@keelson/keelson/cli apply -f deploy/ --wait
 * ```
 *
 * @module
 */

// Nearly every command needs it, and under a dynamic import Deno would compile it anew each time.
import "js-yaml";
import { seedRandomNumbers } from "../lib/cluster/seed.ts";
import { Deadline } from "../lib/core/deadline.ts";
import { toMilliseconds } from "../lib/core/duration.ts";
import { KeelsonError } from "../lib/core/errors.ts";
import { checkRuntime } from "../lib/core/runtime.ts";
import { stopOnSignals } from "../lib/core/signals.ts";
import { EXIT } from "./command.ts";
import { readCommandLine } from "./command_line.ts";
import { COMMANDS } from "./commands.ts";
import { exitCodeOf, failureLines, LockHeld, wasStopped } from "./failure.ts";
import { flushProgress, flushResults, limitOutput, stdout } from "./output.ts";
import { print, printAside } from "./terminal.ts";

/**
 * Runs one command, printing as the `keelson` program does.
 *
 * @param args The command line, without the program's name.
 * @returns The exit code.
 */
export async function main(args: readonly string[]): Promise<number> {
  let code = await dispatch([...args]).catch(explain) ?? EXIT.done;
  using writing = new Deadline(Infinity);
  stopOnSignals(writing);
  writing.signal.onabort = () => limitOutput(0);
  await flushResults();
  // A reader that closes the pipe, as `head` does, has all that it wanted.
  if (stdout.failure && stdout.failure.code !== "EPIPE") {
    code = explain(
      new KeelsonError(`Cannot write the results to stdout: ${stdout.failure.message}`),
    );
  }
  await flushProgress();
  return code;
}

/** Prints the error, and returns its exit code. */
function explain(error: unknown): number {
  if (error instanceof LockHeld) return EXIT.locked;
  printAside(failureLines(error).map((text) => ({ text, style: "red" })));
  if (wasStopped(error)) limitOutput(0);
  return exitCodeOf(error);
}

async function dispatch(args: string[]): Promise<number | void> {
  checkRuntime();
  const { name, command, wantsHelp, values, positionals } = await readCommandLine(args, COMMANDS);
  if (command && !wantsHelp) {
    limitOutput(values.timeout && toMilliseconds(values.timeout));
    return await command.run(values, positionals, COMMANDS);
  }
  const { commandHelp, overview } = await import("./help.ts");
  const lines = command ? commandHelp(name, command) : await overview(COMMANDS, name);
  (wantsHelp ? print : printAside)(lines);
  return wantsHelp ? EXIT.done : EXIT.badInput;
}

if (import.meta.main) {
  seedRandomNumbers();
  Deno.exit(await main(Deno.args));
}
