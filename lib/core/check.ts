// Types are checked first, so that later code can rely on them. Values can wait: a VM's are checked
// once it is merged, where what a higher layer replaced no longer counts.
import { describeType, getOwn, setOwn } from "./json.ts";
import type { Fields, Untyped } from "./object.ts";
import { type Key, type Path, pathOf, setPaths } from "./paths.ts";
import { alternatives, Problems } from "./problems.ts";
import { ANY, type MapRule, type Rule } from "./rules.ts";
import { didYouMean } from "./suggest.ts";

type Form = Exclude<Rule, { anyOf: unknown }>;

/** Throws one `InputError` with all that is wrong with an argument. It passes `undefined`. */
export function check(name: string, value: unknown, rule: Rule): void {
  const problems = new Problems();
  checked(value, rule, name ? [name] : [], problems);
  problems.throwIfAny();
}

/** Notes all that is wrong with a value, and returns what is well typed in it. */
export function checked(value: unknown, rule: Rule, path: Path, problems: Problems): Untyped {
  const copy = wellTyped(value, rule, path, problems);
  checkValues(copy, rule, path, problems);
  return copy;
}

/** A copy, as deep as the rule goes, without whatever has a wrong type or an unknown name. */
export function wellTyped(value: Untyped, rule: Rule, path: Path, problems: Problems): Untyped {
  if (value === undefined) return undefined;
  const form = formFor(value, rule);
  if (!form) {
    const forms = formsOf(rule);
    const takesText = forms.some((form) => "types" in form && form.types.includes("string"));
    const isBare = typeof value === "number" || typeof value === "boolean";
    const advice = takesText && isBare ? "; write it as text, in quotes" : "";
    const expected = [...new Set(forms.map(describeForm))].filter(Boolean).join(" or ");
    return problems.drop(path, `expected ${expected}, received ${describeType(value)}${advice}`);
  }
  if ("types" in form) return value ?? undefined;
  if ("items" in form) {
    const items: unknown[] = [];
    const paths = new Map<Key, Path>();
    for (const [index, item] of value.entries()) {
      const place = pathOf(value, index, path);
      const kept = wellTyped(item ?? null, form.items, place, problems);
      if (kept !== undefined) paths.set(items.push(kept) - 1, place);
    }
    return setPaths(items, path, paths);
  }
  const fields: Fields = {};
  for (const [key, member] of Object.entries(value)) {
    const named = getOwn(form.fields, key);
    if (!named && !form.values && !isAllowed(key, form, path, problems)) continue;
    // An option may be undefined, but a label that is would silently go missing.
    const given = !named && form.values ? member ?? null : member;
    const kept = wellTyped(given, named ?? form.values ?? ANY, [...path, key], problems);
    if (kept !== undefined || given === undefined) setOwn(fields, key, kept);
  }
  return setPaths(fields, path);
}

/** Checks a value whose types are known to be right. */
export function checkValues(value: Untyped, rule: Rule, path: Path, problems: Problems): void {
  const form = value === undefined ? undefined : formFor(value, rule);
  if (!form) return;
  if ("items" in form) {
    for (const [index, item] of value.entries()) {
      checkValues(item, form.items, pathOf(value, index), problems);
    }
  } else if ("fields" in form) {
    for (const key of form.required ?? []) {
      if (value[key] === undefined) problems.lacks(pathOf(value), `it needs the field ${key}`);
    }
    for (const [key, member] of Object.entries(value)) {
      const memberRule = getOwn(form.fields, key) ?? form.values;
      if (memberRule) checkValues(member, memberRule, pathOf(value, key), problems);
    }
    form.check?.(value, problems);
  } else if (form.valid?.(value) === false) {
    if (form.secret || typeof value === "object") {
      problems.refuse(path, `expected ${form.expected}`);
    } else problems.refuseValue(path, value, `expected ${form.expected}`);
  }
}

function formsOf(rule: Rule): Form[] {
  return "anyOf" in rule ? rule.anyOf.flatMap(formsOf) : [rule];
}

function formFor(value: unknown, rule: Rule): Form | undefined {
  const type = typeof value === "object" ? describeType(value) : typeof value;
  return formsOf(rule).find((form) => {
    if ("types" in form) return form === ANY || form.types.includes(type);
    return "items" in form ? Array.isArray(value) : type === "a map";
  });
}

function describeForm(form: Form): string {
  return "types" in form ? form.expected : "items" in form ? "a list" : "a map";
}

function isAllowed(key: string, rule: MapRule, parent: Path, problems: Problems): boolean {
  // A VM's definition is the way to reach any field at all.
  if (!rule.refuses || parent[0] === "definition") return true;
  const known = Object.keys(rule.fields);
  const hint = getOwn(rule.hints, key);
  const advice = hint ? `; ${hint}` : didYouMean(key, known);
  if (!advice && rule.refuses === "typos") return true;
  // With no space after the colon, YAML reads `{password:value}` as one key.
  const name = problems.spell([...parent, key.replace(/([:=\s]).+/s, "$1…")]);
  const expected = known.length > 0 && known.length <= 10
    ? `; expected ${alternatives(known)}`
    : "";
  const quoted = name.includes('"') ? name : `"${name}"`;
  problems.add(`Unknown option ${quoted}${advice || expected}`, [...parent, key]);
  problems.noteDropped([...parent, key]);
  return false;
}
