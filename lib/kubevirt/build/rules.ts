import { describeType, getOwn, isFields } from "../../core/json.ts";
import type { Fields, Untyped } from "../../core/object.ts";
import { didYouMean } from "../../core/suggest.ts";
import { alternatives, type Findings } from "./findings.ts";
import { type Key, type Path, pathOf, setPaths } from "./paths.ts";

/**
 * What a value may be. Types are checked on the input, so that merging can rely on them. Values are
 * checked on the merged VM, where what a higher layer replaced no longer counts.
 */
export type Rule = Scalar | { items: Rule } | MapRule;

export interface Scalar {
  /** The results of `typeof` that pass. */
  types: readonly string[];
  expected: string;
  valid?: (value: Untyped) => boolean;
}

export interface MapRule {
  fields: Record<string, Rule>;
  /** The rule for any other key. */
  values?: Rule;
  /** Which other keys are refused: `typos` lets through a field that a later KubeVirt adds. */
  refuses?: "unknown" | "typos";
  /** What to say of particular unknown keys. */
  hints?: Record<string, string>;
  /** What may stand in place of the map. */
  shorthand?: Scalar;
  required?: readonly string[];
  check?: (node: Fields, findings: Findings) => void;
}

export const TEXT: Scalar = { types: ["string"], expected: "text" };
export const FLAG: Scalar = { types: ["boolean"], expected: "true or false" };
export const MAP: MapRule = { fields: {} };
export const WORD: Scalar = text("text that is not empty", (value) => value.trim() !== "");

export function text(expected: string, valid: RegExp | ((value: string) => boolean)): Scalar {
  const test = valid instanceof RegExp ? (value: string): boolean => valid.test(value) : valid;
  return { types: ["string"], expected, valid: test };
}

export function choice(...choices: string[]): Scalar {
  return text(alternatives(choices), (value) => choices.includes(value));
}

export function integer(least: number, most?: number): Scalar {
  return {
    types: ["number"],
    expected: `a whole number from ${least}${most === undefined ? "" : ` to ${most}`}`,
    valid: (value) => Number.isInteger(value) && value >= least && value <= (most ?? 2 ** 31 - 1),
  };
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

/** A map whose `fields` are all that KubeVirt has today. */
export function complete(fields: Record<string, Rule>, more?: Partial<MapRule>): MapRule {
  return { fields, refuses: "typos", ...more };
}

/** Reports and removes whatever has the wrong type or an unknown name. */
export function dropWrongTypes(node: Fields, rule: MapRule, findings: Findings): void {
  for (const [key, value] of Object.entries(node)) {
    const path = pathOf(node, key);
    const member = getOwn(rule.fields, key) ?? rule.values;
    if (member ? fits(value, member, path, findings) : isAllowed(key, rule, path, findings)) {
      continue;
    }
    delete node[key];
    findings.noteDropped(path);
  }
}

function isAllowed(key: string, rule: MapRule, path: Path, findings: Findings): boolean {
  // A definition is the way to reach any field at all.
  if (!rule.refuses || (path[0] === "definition" && path.length > 1)) return true;
  const known = Object.keys(rule.fields);
  const hint = getOwn(rule.hints, key);
  const advice = hint ? `; ${hint}` : didYouMean(key, known);
  if (!advice && rule.refuses === "typos") return true;
  // With no space after the colon, YAML reads `{password:value}` as one key.
  const shown = key.replace(/([:=\s]).+/s, "$1…");
  const name = findings.spell([...path.slice(0, -1), shown]);
  const expected = known.length <= 10 ? `; expected ${alternatives(known)}` : "";
  findings.add(`Unknown option ${name}${advice || expected}`, path);
  return false;
}

function fits(value: Untyped, rule: Rule, path: Path, findings: Findings): boolean {
  let expected: string;
  if ("items" in rule) {
    if (Array.isArray(value)) {
      dropWrongItems(value, rule.items, findings);
      return true;
    }
    expected = "a list";
  } else if ("fields" in rule) {
    if (isFields(value)) dropWrongTypes(value, rule, findings);
    if (isFields(value) || rule.shorthand?.types.includes(typeof value)) return true;
    expected = rule.shorthand ? `a map or ${rule.shorthand.expected}` : "a map";
  } else {
    if (rule.types.includes(typeof value)) return true;
    expected = rule.expected;
  }
  const wantsQuotes = "types" in rule && rule.types.includes("string") && typeof value !== "object";
  const advice = wantsQuotes ? "; write it as text, in quotes" : "";
  findings.refuse(path, `expected ${expected}, received ${describeType(value)}${advice}`);
  return false;
}

function dropWrongItems(items: unknown[], rule: Rule, findings: Findings): void {
  const paths = new Map<Key, Path>();
  items.splice(0).forEach((item, index) => {
    const path = pathOf(items, index);
    if (fits(item, rule, path, findings)) paths.set(items.push(item) - 1, path);
    else findings.noteDropped(path);
  });
  setPaths(items, pathOf(items), paths);
}

/** Checks a value whose types are known to be right. */
export function checkValues(value: Untyped, rule: Rule, path: Path, findings: Findings): void {
  if ("items" in rule) {
    for (const [index, item] of value.entries()) {
      checkValues(item, rule.items, pathOf(value, index), findings);
    }
  } else if (!("fields" in rule)) {
    if (rule.valid?.(value) === false) {
      findings.refuseValue(path, value, `expected ${rule.expected}`);
    }
  } else if (isFields(value)) {
    for (const key of rule.required ?? []) {
      if (value[key] === undefined) findings.lacks(pathOf(value), `it needs the field ${key}`);
    }
    for (const [key, member] of Object.entries(value)) {
      const memberRule = getOwn(rule.fields, key) ?? rule.values;
      if (memberRule) checkValues(member, memberRule, pathOf(value, key), findings);
    }
    rule.check?.(value, findings);
  }
}
