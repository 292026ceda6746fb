import { getOwn, isFields, stringifyJson } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import type { Path } from "../core/paths.ts";
import { Findings } from "./findings.ts";
import { FORMATS } from "./formats.ts";
import { compilePattern } from "./libraries.ts";
import { checkEnum, checkRange, INT_OR_STRING, isInteger, TYPES } from "./scalars.ts";
import { isNumber, type Schema } from "./schema.ts";

/** Judges a value of a custom resource, once unknown fields are gone and defaults are in. */
export function checkConstraints(
  value: unknown,
  schema: Schema,
  path: Path,
  findings: Findings,
): void {
  const isIntOrString = schema["x-kubernetes-int-or-string"];
  const type = isIntOrString ? INT_OR_STRING : getOwn(TYPES, schema.type ?? "");
  if (type && !type.holds(value) && !(value === null && schema.nullable)) {
    return findings.wrongType(path, type.noun, value);
  }
  if (schema.enum) checkEnum(value, schema.enum, path, findings);
  if (value === null) return;
  if (typeof value === "string") checkText(value, schema, path, findings);
  else if (isNumber(value)) checkNumber(value, schema, path, findings);
  else if (Array.isArray(value)) checkList(value, schema, path, findings);
  else if (isFields(value)) checkMap(value, schema, path, findings);
  checkAlternatives(value, schema, path, findings);
}

function checkText(text: string, schema: Schema, path: Path, findings: Findings): void {
  const { minLength, maxLength, pattern } = schema;
  if (minLength !== undefined || maxLength !== undefined) {
    checkSize([...text].length, [minLength, maxLength], "character", path, findings);
  }
  const format = getOwn(FORMATS, schema.format?.replaceAll("-", "") ?? "");
  if (format && !format.holds(text)) findings.misshapen(path, `Expected ${format.noun}`);
  if (!pattern) return;
  try {
    if (compilePattern(pattern).test(text)) return;
    findings.invalid(path, `Expected text that matches ${pattern}`);
  } catch {
    findings.add("unchecked-rule", path, `Cannot check the pattern ${pattern} offline`, "warning");
  }
}

function checkNumber(value: number | bigint, schema: Schema, path: Path, findings: Findings): void {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  if (schema.type === "integer" && isInteger(value)) {
    // The server stores what is too large for an int32, and leaves the controller to fail on it.
    if (checkRange(value, 64, path, findings) && schema.format === "int32") {
      checkRange(value, 32, path, findings, "warning");
    }
  }
  if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum)) {
    findings.invalid(path, `Expected ${exclusiveMinimum ? "more than" : "at least"} ${minimum}`);
  }
  if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum)) {
    findings.invalid(path, `Expected ${exclusiveMaximum ? "less than" : "at most"} ${maximum}`);
  }
  if (!multipleOf) return;
  if (isInteger(value) && multipleOf < 1) {
    return findings.invalid(
      path,
      `The server refuses any whole number for multipleOf ${multipleOf}`,
    );
  }
  const times = Number(value) / Number(multipleOf);
  const isMultiple = isInteger(value) && isInteger(multipleOf)
    ? BigInt(value) % BigInt(multipleOf) === 0n
    : Math.abs(times - Math.round(times)) <= Math.abs(times) * 1e-9;
  if (!isMultiple) findings.invalid(path, `Expected a multiple of ${multipleOf}`);
}

function checkList(list: unknown[], schema: Schema, path: Path, findings: Findings): void {
  const { items, minItems, maxItems } = schema;
  checkSize(list.length, [minItems, maxItems], "item", path, findings);
  if (items) list.forEach((item, i) => checkConstraints(item, items, [...path, i], findings));

  const listType = schema["x-kubernetes-list-type"];
  if (listType !== "set" && listType !== "map") return;
  const keys = listType === "map" ? schema["x-kubernetes-list-map-keys"] : undefined;
  const firstIndexes = new Map<string, number>();
  list.forEach((item, index) => {
    const identity = stringifyJson(
      keys && isFields(item) ? keys.map((k) => getOwn(item, k)) : item,
    );
    const first = firstIndexes.get(identity);
    if (first === undefined) return void firstIndexes.set(identity, index);
    const what = keys ? `the ${keys.join(" and ")} of item` : "item";
    findings.invalid([...path, index], `Repeats ${what} ${first}`);
  });
}

function checkMap(map: Fields, schema: Schema, path: Path, findings: Findings): void {
  const { properties, additionalProperties: others, minProperties, maxProperties } = schema;
  const isResource = schema["x-kubernetes-embedded-resource"];
  checkSize(Object.keys(map).length, [minProperties, maxProperties], "key", path, findings);
  const identity = isResource ? ["apiVersion", "kind"] : [];
  for (const key of identity) {
    if (!map[key]) findings.missing([...path, key]);
    else if (typeof map[key] !== "string") findings.wrongType([...path, key], "text", map[key]);
  }
  for (const key of schema.required ?? []) {
    if (!Object.hasOwn(map, key) && !identity.includes(key)) findings.missing([...path, key]);
  }
  for (const [key, member] of Object.entries(map)) {
    const field: Schema | boolean | undefined = getOwn(properties, key) ?? others;
    if (typeof field === "object") checkConstraints(member, field, [...path, key], findings);
    else if (field === false) findings.invalid([...path, key], "The schema allows no key here");
  }
}

function checkAlternatives(value: unknown, schema: Schema, path: Path, findings: Findings): void {
  const { allOf = [], anyOf = [], oneOf = [], not } = schema;
  const fits = (alternative: Schema): boolean => {
    const trial = new Findings(false);
    checkConstraints(value, alternative, path, trial);
    return !trial.firstError;
  };
  for (const part of allOf) checkConstraints(value, part, path, findings);
  if (anyOf.length > 0 && !anyOf.some(fits)) {
    findings.invalid(path, `Expected at least one of ${describe(anyOf)}`);
  }
  if (oneOf.length > 0 && oneOf.filter(fits).length !== 1) {
    findings.invalid(path, `Expected exactly one of ${describe(oneOf)}`);
  }
  if (not && fits(not)) findings.invalid(path, `Must not match ${describe([not])}`);
}

function describe(alternatives: Schema[]): string {
  return alternatives.map((alternative) => {
    const { required, ...others } = alternative;
    const isAboutKeys = required && Object.keys(others).length === 0;
    return isAboutKeys ? required.join(" with ") : stringifyJson(alternative);
  }).join(", ");
}

function checkSize(
  size: number,
  [least = 0, most = Infinity]: (number | undefined)[],
  noun: string,
  path: Path,
  findings: Findings,
): void {
  if (size >= least && size <= most) return;
  const [bound, limit] = size < least ? ["least", least] : ["most", most];
  const message = `Expected at ${bound} ${limit} ${noun}${limit === 1 ? "" : "s"}`;
  findings[size < least ? "invalid" : "misshapen"](path, message);
}
