import { parseArgs } from "node:util";
import { InputError } from "../lib/core/errors.ts";
import { getOwn } from "../lib/core/json.ts";
import type { Fields } from "../lib/core/object.ts";
import { alternatives } from "../lib/core/problems.ts";
import { didYouMean } from "../lib/core/suggest.ts";
import type { Flag, Flags } from "./command.ts";
import { adviceOnFlag, isAlwaysOn } from "./habits.ts";

export function takesValue(flag: Flag): boolean {
  return flag.bare === undefined && (flag.value !== undefined || flag.choices !== undefined);
}

/** Where the first argument that is neither a flag nor a flag's value stands. */
export function indexOfFirstWord(args: string[], flags: Flags): number {
  return tokenize(args, flags).find((token) => token.kind === "positional")?.index ?? args.length;
}

/** The name of the command makes the advice on a mistake more to the point. */
export function parseFlags(
  args: string[],
  flags: Flags,
  command = "",
): { values: Fields; positionals: string[] } {
  const values: Fields = {};
  const positionals: string[] = [];
  for (const token of tokenize(args, flags)) {
    if (token.kind === "positional") positionals.push(token.value);
    if (token.kind !== "option") continue;
    const flag: Flag | undefined = getOwn(flags, token.name);
    if (!flag && isAlwaysOn(command, token.rawName) && (token.value ?? "true") === "true") continue;
    if (!flag) throw unknownFlag(token.rawName, flags, command);
    // Otherwise `-n $UNSET --dry-run` would take the dry run for a namespace.
    const swallowedFlag = !token.inlineValue && /^--?[a-z]/i.test(token.value ?? "");
    const isShort = !token.rawName.startsWith("--");
    const typed = isShort && token.inlineValue ? token.value.replace(/^=/, "") : token.value;
    const given = swallowedFlag ? undefined : typed;
    const advice = adviceOnFlag(command, `--${token.name}=${given?.split("=")[0] ?? ""}`);
    const value = readValue(token.rawName, flag, given, advice);
    values[token.name] = flag.multiple ? [...values[token.name] ?? [], value] : value;
  }
  return { values, positionals };
}

function unknownFlag(typed: string, flags: Flags, command: string): InputError {
  const habit = adviceOnFlag(command, typed);
  if (habit) return new InputError(`Unknown flag ${typed}: ${habit}`);
  const names = Object.keys(flags);
  const ours = names.find((name) => flags[name]?.inPlaceOf === typed);
  const help = command
    ? `: keelson ${command} --help lists the flags`
    : ": put a command's own flags after its name";
  const advice = didYouMean(ours ? `--${ours}` : typed, names.map((name) => `--${name}`));
  return new InputError(`Unknown flag ${typed}${advice || help}`);
}

type Token =
  | { kind: "positional"; index: number; value: string }
  | {
    kind: "option";
    index: number;
    name: string;
    rawName: string;
    value: string;
    inlineValue: true;
  }
  | {
    kind: "option";
    index: number;
    name: string;
    rawName: string;
    value?: string;
    inlineValue?: false;
  }
  | { kind: "option-terminator"; index: number };

function tokenize(args: string[], flags: Flags): Token[] {
  const options = Object.fromEntries(
    Object.entries(flags).map(([name, flag]) => [name, {
      type: takesValue(flag) ? "string" as const : "boolean" as const,
      ...flag.short && { short: flag.short },
    }]),
  );
  // parseArgs would read `-w=false` as the switches w, =, f and so on.
  const valued = Object.values(flags).filter(takesValue).map(({ short }) => short ?? "").join("");
  const shortSwitches = new RegExp(`^(-[^-=${valued}]+)=.*`, "s");
  const cut = args.map((arg) => arg.replace(shortSwitches, "$1"));
  const tokens = parseArgs({ args: cut, options, strict: false, tokens: true }).tokens as Token[];
  return tokens.map((token, i) => {
    const [whole = "", kept = ""] = [args[token.index], cut[token.index]];
    if (whole === kept || tokens[i + 1]?.index === token.index) return token;
    if (token.kind !== "option") return { ...token, value: whole };
    return { ...token, value: whole.slice(kept.length + 1), inlineValue: true };
  });
}

function readValue(
  name: string,
  flag: Flag,
  given: string | undefined,
  advice: string | undefined,
): string | number | boolean | undefined {
  const isSwitch = flag.value === undefined && flag.choices === undefined;
  const value = given ?? (isSwitch ? "true" : flag.bare);
  const choices = isSwitch ? ["true", "false"] : flag.choices;
  const refuse = (reason: string): never => {
    throw new InputError(`Cannot use ${name} "${value}": ${advice ?? reason}`);
  };
  if (!value) {
    const expected = choices ? alternatives(choices) : `${name} ${flag.value}`;
    throw new InputError(`The flag ${name} needs a value: ${advice ?? expected}`);
  }
  if (choices && !choices.some((choice) => stem(choice) === stem(value))) {
    refuse(`expected ${alternatives(choices)}`);
  }
  if (isSwitch) return value === "true";
  if (!flag.integer) return value;
  if (flag.minusOneForAll && value === "-1") return undefined;
  return /^\d{1,15}$/.test(value) ? Number(value) : refuse("expected a whole number");
}

function stem(choice: string): string {
  return choice.replace(/=.+/s, "=…");
}
