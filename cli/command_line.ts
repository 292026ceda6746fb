import { InputError } from "../lib/core/errors.ts";
import { getOwn } from "../lib/core/json.ts";
import type { Fields } from "../lib/core/object.ts";
import { didYouMean } from "../lib/core/suggest.ts";
import { indexOfFirstWord, parseFlags } from "./args.ts";
import type { Command, CommandTable } from "./command.ts";
import { CLUSTER_FLAGS } from "./flags.ts";
import { adviceOnCommand, ALIASES } from "./habits.ts";

export interface CommandLine {
  /** Of a command or of a group such as `vm`. It is empty if neither was given. */
  name: string;
  command?: Command;
  wantsHelp: boolean;
  values: Fields;
  positionals: string[];
}

/** Finds the command and reads its flags, or throws what to type instead. */
export async function readCommandLine(args: string[], table: CommandTable): Promise<CommandLine> {
  if (args[0] === "help") args = ["--help", ...args.slice(1)];
  if (args[0] === "--version") args = ["version"];
  // What follows `--` is for another program, as in `exec web -- ls -h`.
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const wantsHelp = own.includes("--help") || own.includes("-h");

  const known = [...Object.keys(table), ...Object.keys(ALIASES)];
  const [first, afterOne] = takeWord(args);
  const [second, afterTwo] = takeWord(afterOne);
  const hasTwoWords = second !== "" && known.some((name) => name.startsWith(`${first} `));
  const typed = hasTwoWords ? `${first} ${second}` : first;
  const name: string = getOwn(ALIASES, typed) ?? typed;
  const line = { name, wantsHelp, values: {}, positionals: [] };

  if (!Object.hasOwn(table, name)) {
    // An unknown flag's value, which may be a token, would pass for the command.
    const rest = hasTwoWords ? afterOne : args;
    if (!wantsHelp) parseFlags(rest.slice(0, indexOfFirstWord(rest, CLUSTER_FLAGS)), CLUSTER_FLAGS);
    if (name === "" || Object.keys(table).some((one) => one.startsWith(`${name} `))) return line;
    throw unknownCommand(name, known, adviceOnCommand(first, second));
  }

  const { default: command } = await table[name]!();
  if (wantsHelp) return { ...line, command };
  const rest = hasTwoWords ? afterTwo : afterOne;
  if (command.usage.includes(" -- ")) checkSeparator(rest, name, command);
  const { values, positionals } = parseFlags(rest, command.flags, name);
  const [stray] = positionals;
  if (stray !== undefined && !command.positionals) {
    const advice = adviceOnCommand(first, second) ?? adviceOnStray(stray, args, name, command);
    throw new InputError(`Unexpected "${stray}": ${advice}`);
  }
  return { ...line, command, values, positionals };
}

/** Flags may come before or between a command's words, as in `keelson -n shop apply`. */
function takeWord(args: string[]): [word: string, rest: string[]] {
  const index = indexOfFirstWord(args, CLUSTER_FLAGS);
  return [args[index] ?? "", args.toSpliced(index, 1)];
}

/** Otherwise `exec web rm -i a` would lose its `-i`, and `exec pod web -- ls` would run `web`. */
function checkSeparator(args: string[], name: string, { flags, usage }: Command): void {
  const end = args.indexOf("--");
  if (end !== -1 && parseFlags(args.slice(0, end), flags, name).positionals.length === 1) return;
  throw new InputError(`Give one target, then -- and what to run: keelson ${name} ${usage}`);
}

function adviceOnStray(word: string, args: string[], name: string, command: Command): string {
  const previous = args[args.indexOf(word) - 1] ?? "";
  if (
    /^--[\w-]+$/.test(previous) && /^(true|false|client|server|none|strict|warn|ignore)$/.test(word)
  ) {
    return `attach the value, as in ${previous}=${word}`;
  }
  if (command.flags.filename) return "put -f before each file or folder";
  return `the usage is keelson ${name} ${command.usage}`.trimEnd();
}

function unknownCommand(name: string, known: string[], habit: string | undefined): InputError {
  const similar = didYouMean(name, known.flatMap((one) => [one, one.replace(/ .*/, "")]));
  const advice = habit ? `: ${habit}` : similar || ": keelson --help lists them";
  return new InputError(`Unknown command "${name}"${advice}`);
}
