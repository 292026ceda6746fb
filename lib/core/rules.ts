import { isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue } from "./names.ts";
import type { Fields, Untyped } from "./object.ts";
import { pathOf } from "./paths.ts";
import { alternatives, type Problems } from "./problems.ts";

/** What an option, or a part of one, may be. */
export type Rule = ScalarRule | { items: Rule } | MapRule | { anyOf: readonly Rule[] };

export interface ScalarRule {
  /** What passes: results of `typeof` or, for objects, of `describeType`, such as `a URL`. */
  types: readonly string[];
  /** Completes "expected …". */
  expected: string;
  valid?: (value: Untyped) => boolean;
  /** The value is never quoted. */
  secret?: boolean;
}

export interface MapRule {
  fields: Record<string, Rule>;
  /** The rule for any other key. */
  values?: Rule;
  /** Which other keys are refused: `typos` lets through a field that a later API adds. */
  refuses?: "unknown" | "typos";
  /** What to say of particular unknown keys. */
  hints?: Record<string, string>;
  required?: readonly string[];
  /** For what involves keys or several fields. It sees no member of a wrong type. */
  check?: (node: Fields, problems: Problems) => void;
}

/** `null`, where it means the same as leaving the option out. No message offers it. */
export const NULL: ScalarRule = { types: ["null"], expected: "" };
export const TEXT: ScalarRule = { types: ["string"], expected: "text" };
export const WORD: ScalarRule = text("text that is not empty", (value) => value.trim() !== "");
/** The text "false", as from a variable, must not pass for consent. */
export const FLAG: ScalarRule = { types: ["boolean"], expected: "true or false" };
export const FUNCTION: ScalarRule = { types: ["function"], expected: "a function" };
export const COUNT: ScalarRule = integer(0);
export const MAP: MapRule = { fields: {} };
/** For an option that has a reader of its own. */
export const ANY: ScalarRule = { types: [], expected: "anything" };

const ENDS = "starting and ending with a letter or digit";

export const DNS_LABEL = text(`up to 63 lower-case letters, digits and -, ${ENDS}`, isDnsLabel);
export const DNS_NAME = dnsName(253);
export const LABEL_KEY = text("a label key, such as app or example.com/tier", isLabelKey);
export const LABEL_VALUE = text(`up to 63 letters, digits, -, _ and dots, ${ENDS}`, isLabelValue);
export const LABELS = map({}, { values: LABEL_VALUE, check: checkKeyNames(isLabelKey) });
export const ANNOTATIONS = map({}, {
  values: TEXT,
  check: checkKeyNames((key) => isLabelKey(key.toLowerCase())),
});

const ORDINARY = "get list watch create update patch delete deletecollection".split(" ");
const SPECIAL = "* approve attest bind escalate impersonate proxy sign use".split(" ");

/** A verb of RBAC. The server takes any word, so a slip would only ever mean "no". */
export const VERB: ScalarRule = text(
  `a verb of RBAC: ${ORDINARY.join(", ")}, * or a special one such as bind`,
  // Extensions name theirs like `unsafe-delete-ignore-read-errors`.
  (verb) => ORDINARY.includes(verb) || SPECIAL.includes(verb) || /^\w+[-:]\S+$/.test(verb),
);

export function text(expected: string, valid: RegExp | ((value: string) => boolean)): ScalarRule {
  const test = valid instanceof RegExp ? (value: string): boolean => valid.test(value) : valid;
  return { types: ["string"], expected, valid: test };
}

export function dnsName(longest: number): ScalarRule {
  return text(
    `up to ${longest} lower-case letters, digits, - and dots, ${ENDS}`,
    (name) => name.length <= longest && isDnsSubdomain(name),
  );
}

export function choice(...choices: readonly string[]): ScalarRule {
  return text(alternatives(choices), (value) => choices.includes(value));
}

export function integer(least: number, most?: number): ScalarRule {
  return {
    types: ["number"],
    expected: `a whole number from ${least}${most === undefined ? "" : ` to ${most}`}`,
    valid: (value) => Number.isInteger(value) && value >= least && value <= (most ?? 2 ** 31 - 1),
  };
}

/** An object of a built-in class, named as in `an AbortSignal`. */
export function instance(name: string): ScalarRule {
  return { types: [name], expected: name };
}

/** The first of the rules whose type fits judges the value. */
export function anyOf(...rules: readonly Rule[]): Rule {
  return { anyOf: rules };
}

export function orNull(rule: Rule): Rule {
  return anyOf(rule, NULL);
}

export function list(items: Rule): Rule {
  return { items };
}

export function map(fields: Record<string, Rule>, more?: Partial<MapRule>): MapRule {
  return { fields, ...more };
}

/** A map whose `fields` are all that it may hold. */
export function closed(fields: Record<string, Rule>, more?: Partial<MapRule>): MapRule {
  return { fields, refuses: "unknown", ...more };
}

/** A map whose `fields` are all that its API has today. */
export function complete(fields: Record<string, Rule>, more?: Partial<MapRule>): MapRule {
  return { fields, refuses: "typos", ...more };
}

function checkKeyNames(isValid: (key: string) => boolean): MapRule["check"] {
  const advice =
    "expected a key such as app or example.com/tier, with up to 63 characters after any /";
  return (node, problems) => {
    for (const key of Object.keys(node)) {
      if (!isValid(key)) problems.refuse(pathOf(node, key), advice);
    }
  };
}
