import { InputError } from "./errors.ts";
import { getOwn } from "./json.ts";
import { isLabel, isLabelKey, isLabelValue } from "./names.ts";

/** Text as kubectl's `-l` takes it, or labels that must all match. */
export type LabelSelector = string | Record<string, string>;

/** The `selector` field of a workload. */
export interface SelectorField {
  matchLabels?: Record<string, string>;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

type Labels = Record<string, string> | undefined;

/**
 * The text that the API takes. An empty selector is refused: it would match everything, and is
 * usually a variable that was never set.
 */
export function selectorText(selector: LabelSelector): string {
  const text = typeof selector === "string"
    ? selector
    : Object.entries(selector ?? {}).map(([key, value]) => {
      if (isLabel(key, value)) return `${key}=${value}`;
      throw new InputError(`Cannot select by "${key}": "${value}": not a valid label`);
    }).join(",");
  labelMatcher(text);
  return text;
}

/** The text for a workload's own `selector`, which is empty if that selects everything. */
export function selectorFieldText({ matchLabels, matchExpressions }: SelectorField): string {
  return [
    ...Object.entries(matchLabels ?? {}).map(([key, value]) => `${key}=${value}`),
    ...(matchExpressions ?? []).map(({ key, operator, values = [] }) => {
      if (operator === "Exists") return key;
      if (operator === "DoesNotExist") return `!${key}`;
      return `${key} ${operator.toLowerCase()} (${values.join(",")})`;
    }),
  ].join(",");
}

/** Judges labels as the server would. */
export function labelMatcher(selector: string): (labels: Labels) => boolean {
  const requirements = selector.split(/,(?![^()]*\))/).map((term) => {
    const requirement = parseRequirement(term.trim());
    if (requirement) return requirement;
    throw new InputError(
      `Cannot read label selector "${selector}": expected terms such as app=web, tier!=db, env in (a,b) or !legacy`,
    );
  });
  return (labels) => requirements.every((matches) => matches(labels));
}

const REQUIREMENT = /^(!?)\s*([^\s=!<>()]+)(?:\s*(==?|!=|<|>)\s*(\S*)|\s+(in|notin)\s*\((.*)\))?$/;

function parseRequirement(term: string): ((labels: Labels) => boolean) | undefined {
  const [, negated, key = "", comparison, value, membership, members] = REQUIREMENT.exec(term) ??
    [];
  const operator = comparison ?? membership;
  const values = (value ?? members ?? "").split(",").map((member) => member.trim());
  if (!isLabelKey(key) || !values.every(isLabelValue) || (negated && operator)) return undefined;
  const isNumeric = operator === "<" || operator === ">";
  if (isNumeric && !/^\d+$/.test(value ?? "")) return undefined;
  return (labels) => {
    const actual = getOwn(labels, key);
    if (!operator) return (actual === undefined) === Boolean(negated);
    if (isNumeric && !/^\d+$/.test(actual)) return false;
    if (operator === "<") return Number(actual) < Number(value);
    if (operator === ">") return Number(actual) > Number(value);
    return values.includes(actual) !== (operator === "!=" || operator === "notin");
  };
}
