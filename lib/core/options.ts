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

/** What every read takes. */
export interface ReadLimits {
  /** Ends the call with a `CancelledError`. */
  signal?: AbortSignal;
  /**
   * Bounds the whole call, retries included.
   * @default no limit
   */
  timeout?: Duration;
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

export const READ_LIMITS: OptionRules<ReadLimits> = { signal: SIGNAL, timeout: TIMEOUT };

export const CALL_OPTIONS: OptionRules<CallOptions> = {
  namespace: orNull(TEXT),
  signal: SIGNAL,
  onEvent: LISTENER,
};

export const READ_OPTIONS: OptionRules<CallOptions & ReadLimits> = {
  ...CALL_OPTIONS,
  ...READ_LIMITS,
};

export const WRITE_OPTIONS: OptionRules<WriteOptions> = { ...READ_OPTIONS, dryRun: FLAG };

/** One hint for each of `names`, which spaces divide. */
export function hintFor(names: string, hint: string): Record<string, string> {
  return Object.fromEntries(names.split(" ").map((name) => [name, hint]));
}

/** The options of calls that are most often written inside a target. */
export const AFTER_THE_TARGET: Record<string, string> = hintFor(
  "all allNamespaces container dryRun for force gracePeriodSeconds onEvent previous signal " +
    "since subresource tail timeout wait",
  "it belongs in the options, after the target",
);

const ELSEWHERE: Record<string, string> = {
  ...hintFor(
    "kind apiVersion name labelSelector fieldSelector",
    'it belongs in a target, as in { kind: "pods", labelSelector: "app=web" }',
  ),
  ...hintFor("kubeconfig context server token ca as handleSignals", "it is an option of connect"),
};

/**
 * Throws one `InputError` with all that is wrong with the options. `deno run` checks no types, and
 * a misspelt `dryRun` must not pass for a real run.
 */
export function checkOptions(
  options: object,
  rules: Record<string, Rule>,
  more?: Pick<MapRule, "required" | "hints" | "check">,
): void {
  const isClusterCall = rules.namespace === CALL_OPTIONS.namespace;
  const rule = closed(rules, { hints: isClusterCall ? ELSEWHERE : {}, ...more });
  check("", options ?? null, rule);
  // Calls copy their options, and a copy would lose it.
  const inherited = Object.keys(rules).find((key) =>
    key in options && !Object.hasOwn(options, key)
  );
  if (inherited) {
    throw new InputError(`Cannot use ${inherited}: it is inherited, so set it on the options`);
  }
}
