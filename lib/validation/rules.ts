import { getOwn } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import type { Path } from "../core/paths.ts";
import { secretsOf } from "../core/secrets.ts";
import { environment } from "./cel/environment.ts";
import { mentions, parseRule } from "./cel/syntax.ts";
import { budget, optional, schemaOf, SHOWN, standard, type Value } from "./cel/values.ts";
import type { Findings } from "./findings.ts";
import { goDuration } from "./formats.ts";
import { cel, memoize, Unsupported } from "./libraries.ts";
import { isNumber, type Rule, type Schema } from "./schema.ts";

// The server's limits.
const COST_OF_RULE = 1_000_000;
const COST_OF_OBJECT = 10_000_000;
const LONGEST_MESSAGE = 5120;

/** Hides the values of the Secrets in the input. */
export type Mask = (text: string) => string;

interface Judging {
  findings: Findings;
  mask: Mask;
  holdsSecret(): boolean;
  costLeft: number;
  /** Spares the rules of a field from converting what those of its parent have. */
  converted: Map<object, Value>;
}

/** Runs the CEL rules of a custom resource, as the server does when it creates one. */
export function checkRules(stored: Fields, schema: Schema, mask: Mask, findings: Findings): void {
  let secrets: string[] | undefined;
  const holdsSecret = (): boolean => (secrets ??= secretsOf(stored)).length > 0;
  const judging = { findings, mask, holdsSecret, costLeft: COST_OF_OBJECT, converted: new Map() };
  visit(stored, schema, [], judging);
}

function visit(value: unknown, schema: Schema, path: Path, judging: Judging): void {
  if (value === null) return;
  for (const rule of schema["x-kubernetes-validations"] ?? []) {
    if (judging.costLeft < 0) return;
    try {
      judge(rule, toValue(value, schema, judging), path, judging);
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      const message = `Cannot check the rule ${oneLine(rule.rule)} offline: ${error.message}`;
      judging.findings.add("unchecked-rule", path, message, "warning");
    }
  }
  if (typeof value !== "object") return;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const inner = schemaAt(schema, key);
    if (inner) visit((value as Fields)[key], inner, [...path, key], judging);
  }
}

function schemaAt(schema: Schema, key: string | number): Schema | undefined {
  if (typeof key === "number") return schema.items;
  const { properties, additionalProperties: others } = schema;
  return getOwn(properties, key) ?? (typeof others === "object" ? others : undefined);
}

/** The value with the CEL type that its schema gives it. */
function toValue(value: unknown, schema: Schema = {}, judging: Judging): Value {
  if (isNumber(value)) {
    const isDouble = schema.type === "number" || !Number.isInteger(Number(value));
    return isDouble ? Number(value) : BigInt(value);
  }
  if (typeof value === "string") return fromText(value, schema.format);
  if (typeof value !== "object" || value === null) return value ?? null;
  let result = judging.converted.get(value);
  if (result) return result;
  if (Array.isArray(value)) {
    result = cel().celList(value.map((item) => toValue(item, schema.items, judging)));
  } else {
    const members = new Map();
    for (const [key, member] of Object.entries(value)) {
      // A field that is null is absent, but a map keeps such a key.
      if (member === null && schema.properties) continue;
      members.set(key, toValue(member, schemaAt(schema, key), judging));
    }
    result = cel().celMap(members);
  }
  schemaOf.set(result, schema);
  judging.converted.set(value, result);
  return result;
}

function fromText(text: string, format?: string): Value {
  try {
    if (format === "date") return standard("timestamp(a)", `${text}T00:00:00Z`);
    if (format === "date-time") return standard("timestamp(a)", text.toUpperCase());
    if (format === "duration") return standard("duration(a)", goDuration(text));
  } catch {
    throw new Unsupported(`a ${format} is out of range`);
  }
  return format === "byte" ? Uint8Array.from(atob(text), (it) => it.charCodeAt(0)) : text;
}

const compile = memoize((source: string) => {
  const tree = parseRule(source);
  // A new object has no old self.
  const oldSelf: Value = mentions(tree, "oldSelf") && optional();
  return { run: cel().plan(environment(), tree), oldSelf };
});

function evaluate(source: string, self: Value, judging: Judging): Value {
  const allowed = budget.left = Math.min(COST_OF_RULE, judging.costLeft);
  const { run, oldSelf } = compile(source);
  const result = run({ self, oldSelf });
  judging.costLeft = budget.left < 0 ? -1 : judging.costLeft - (allowed - budget.left);
  const isUnknown = result instanceof Error && result.message === "unresolved attribute";
  if (isUnknown) throw new Unsupported("a name is unknown");
  return result;
}

function judge(rule: Rule, self: Value, path: Path, judging: Judging): void {
  if (compile(rule.rule).oldSelf && !rule.optionalOldSelf) return;
  const { findings } = judging;
  const result = evaluate(rule.rule, self, judging);
  if (result === true && judging.costLeft >= 0) return;
  const name = oneLine(rule.message || rule.rule);
  if (judging.costLeft < 0) {
    const limits = `${COST_OF_RULE} for a rule or ${COST_OF_OBJECT} for an object`;
    findings.invalid(path, `Stopped at the server's cost limit of ${limits}, in the rule: ${name}`);
  } else if (result instanceof Error) {
    const cause = result.message.startsWith(SHOWN)
      ? ` (${result.message.slice(SHOWN.length)})`
      : "";
    findings.invalid(path, `The rule fails on this value${cause}: ${name}`);
  } else {
    const message = ownMessage(rule, self, judging) ??
      (rule.message ? name : `Failed rule: ${name}`);
    findings.invalid([...path, ...keysOf(rule.fieldPath ?? "")], message);
  }
}

/** What `messageExpression` gives, if the server would use it and it can reveal no Secret. */
function ownMessage(
  { messageExpression }: Rule,
  self: Value,
  judging: Judging,
): string | undefined {
  if (!messageExpression || judging.holdsSecret()) return undefined;
  try {
    const text = evaluate(messageExpression, self, judging);
    const isUsable = typeof text === "string" && /^.+$/.test(text.trim());
    if (isUsable && text.length <= LONGEST_MESSAGE) return judging.mask(text.trim());
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
  }
}

/** The keys in a `fieldPath` such as `.labels['a.b']`. */
function keysOf(fieldPath: string): string[] {
  return [...fieldPath.matchAll(/\.([^.[]+)|\['((?:\\.|[^'\\])*)'\]/g)]
    .map(([, name, quoted]) => name ?? quoted!.replace(/\\(.)/g, "$1"));
}

function oneLine(text: string): string {
  return text.trim().replace(/\s*\n\s*/g, " ");
}
