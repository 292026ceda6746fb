import { check } from "./check.ts";
import { DURATION, type Duration } from "./duration.ts";
import { InputError } from "./errors.ts";
import type { KeelsonEvent } from "./result.ts";
import {
  closed,
  FLAG,
  FUNCTION,
  instance,
  type MapRule,
  orNull,
  type Rule,
  TEXT,
} from "./rules.ts";
import { didYouMean } from "./suggest.ts";

/** What every call to a cluster takes. */
export interface CallOptions {
  /**
   * The namespace to work in. A target or manifest that names another one is refused.
   * @default the connection's namespace, for whatever names none
   */
  namespace?: string;
  /** Ends the call with a `CancelledError`. */
  signal?: AbortSignal;
  /** Receives progress as it happens. */
  onEvent?: (event: KeelsonEvent) => void;
}

/** What every write takes. */
export interface WriteOptions extends CallOptions {
  /**
   * Report what would change, and change nothing.
   * @default false
   */
  dryRun?: boolean;
  /**
   * Bounds the whole call, waiting included.
   * @default "5m"
   */
  timeout?: Duration;
}

export const WRITE_TIMEOUT = "5m";

/** A rule for each option of a call, so that the compiler keeps the two together. */
export type OptionRules<Options> = Record<keyof Options, Rule>;

export const SIGNAL: Rule = orNull(instance("an AbortSignal"));
export const LISTENER: Rule = orNull(FUNCTION);
export const TIMEOUT: Rule = orNull(DURATION);

export const CALL_OPTIONS: OptionRules<CallOptions> = {
  namespace: orNull(TEXT),
  signal: SIGNAL,
  onEvent: LISTENER,
};

export const WRITE_OPTIONS: OptionRules<WriteOptions> = {
  ...CALL_OPTIONS,
  dryRun: FLAG,
  timeout: TIMEOUT,
};

/**
 * Throws one `InputError` with all that is wrong with the options. `deno run` checks no types, and
 * a misspelt `dryRun` must not pass for a real run.
 */
export function checkOptions(
  options: unknown,
  rules: Record<string, Rule> | Names,
  more?: Pick<MapRule, "required" | "hints" | "check"> | Names,
): void {
  if (Array.isArray(rules)) return checkNames(options as object, rules, more as Names);
  // `texts.map(parseManifests)` passes an index.
  const canSpread = options && typeof options !== "string" || options === 0 || options === false;
  const rule = closed(rules as Record<string, Rule>, more as Partial<MapRule>);
  check("", canSpread ? { ...options as object } : options ?? null, rule);
}

export function checkChoice(option: string, value: unknown, choices: readonly string[]): void {
  if (value === undefined || choices.includes(value as string)) return;
  throw new InputError(
    `Cannot use ${option} "${value}": expected ${choices.join(", ").replace(/, (?!.*,)/, " or ")}`,
  );
}

/** `deno run` checks no types, and a misspelt `dryRun` must not pass for a real run. */
export function checkKeys(what: string, given: object, known: readonly string[]): void {
  const stray = Object.keys(given).find((key) => !known.includes(key));
  if (stray) throw new InputError(`Unknown ${what} "${stray}"${didYouMean(stray, known)}`);
}

type Names = readonly string[];

/** Switches must be booleans: the text "false", as from a variable, must not pass for consent. */
function checkNames(options: object, others: Names, switches: Names = []): void {
  checkKeys("option", options, [...others, ...switches]);
  for (const [name, value] of Object.entries(options)) {
    if (!switches.includes(name) || value === undefined || typeof value === "boolean") continue;
    throw new InputError(`Cannot use ${name}: expected true or false`);
  }
}

/** Refuses any option but those of every call and the call's own. */
export function checkCallOptions(
  options: CallOptions,
  own: Names = [],
  switches: Names = [],
): void {
  checkOptions(options, ["namespace", "signal", "onEvent", ...own], switches);
}

export function checkWriteOptions(options: WriteOptions, own: Names, switches: Names = []): void {
  checkCallOptions(options, ["timeout", ...own], ["dryRun", ...switches]);
}

const LARGEST_COUNT = 2 ** 31 - 1;

/** Passes `undefined`, as an option that was not given. */
export function checkCount(name: string, value: number | undefined): void {
  if (value === undefined || (Number.isInteger(value) && value >= 0 && value <= LARGEST_COUNT)) {
    return;
  }
  const given = typeof value === "string" ? `the text "${value}"` : value;
  throw new InputError(
    `Cannot use ${name}: expected a whole number from 0 to ${LARGEST_COUNT}, received ${given}`,
  );
}
