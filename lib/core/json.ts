import type { Fields, Untyped } from "./object.ts";

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `a number`, `a list`, `a Map`: what a value is, with nothing of what it holds. */
export function describeType(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (Array.isArray(value)) return "a list";
  if (typeof value === "string") return "text";
  if (typeof value !== "object") {
    return typeof value === "bigint" ? "a number" : `a ${typeof value}`;
  }
  const name = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return name === "Object" ? "a map" : `${/^[AEIO]/.test(name) ? "an" : "a"} ${name}`;
}

/** Reads a key that came from outside, so `constructor` is as ordinary as any other. */
export function getOwn(fields: Fields | undefined | null, key: string): Untyped {
  return fields && Object.hasOwn(fields, key) ? fields[key] : undefined;
}

/** Writes a key that came from outside, so `__proto__` is as ordinary as any other. */
export function setOwn(fields: Fields, key: string, value: unknown): void {
  if (key !== "__proto__") {
    fields[key] = value;
    return;
  }
  const attributes = { enumerable: true, writable: true, configurable: true };
  Object.defineProperty(fields, key, { value, ...attributes });
}

/** Compares as JSON does: key order and `undefined` members do not count. */
export function jsonEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && listsEqual(a, b);
  if (!isFields(a) || !isFields(b)) return false;
  for (const key in a) {
    if (Object.hasOwn(a, key) && !jsonEqual(a[key], getOwn(b, key))) return false;
  }
  for (const key in b) if (!Object.hasOwn(a, key) && getOwn(b, key) !== undefined) return false;
  return true;
}

// Apart, since V8 allocates for a function that holds a closure even on the calls that make none.
function listsEqual(a: unknown[], b: unknown[]): boolean {
  return a.length === b.length && a.every((item, i) => jsonEqual(item, b[i]));
}

/** A shallow copy that lacks the named members, or `fields` itself if it has none of them. */
export function without<T extends Fields>(fields: T, names: readonly string[]): T {
  if (!names.some((name) => Object.hasOwn(fields, name))) return fields;
  const kept: Fields = {};
  for (const name of Object.keys(fields)) {
    if (!names.includes(name)) setOwn(kept, name, fields[name]);
  }
  return kept as T;
}

/** `base` after a JSON merge patch, except that the patch's nulls stay in. */
export function overlay(base: Fields, patch: Fields): Fields {
  const result = { ...base };
  for (const [name, value] of Object.entries(patch)) {
    const under = getOwn(base, name);
    setOwn(result, name, isFields(value) && isFields(under) ? overlay(under, value) : value);
  }
  return result;
}

export function unlessEmpty(fields: Fields): Fields | undefined {
  return Object.keys(fields).length > 0 ? fields : undefined;
}

/** The length of all keys and strings in a value, which its JSON cannot be shorter than. */
export function textLength(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 0;
  if (Array.isArray(value)) return value.reduce((sum, item) => sum + textLength(item), 0);
  let sum = 0;
  for (const key in value) {
    const member = (value as Fields)[key];
    if (member !== undefined) sum += key.length + textLength(member);
  }
  return sum;
}

export function toArray<T>(oneOrMany: T | readonly T[]): readonly T[] {
  return Array.isArray(oneOrMany) ? oneOrMany : [oneOrMany as T];
}

const LONG_INTEGER = /[:,[]\s*-?\d{16,19}\s*[,\]}]/;

/** Like `JSON.parse`, but an int64 that a number would round becomes a bigint. */
export function parseJson(text: string): Untyped {
  if (!LONG_INTEGER.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key: string, value: unknown, context?: { source?: string }) => {
    const digits = context?.source ?? "";
    if (Number.isSafeInteger(value) || !/^-?\d+$/.test(digits)) return value;
    const exact = BigInt(digits);
    return BigInt.asIntN(64, exact) === exact ? exact : value;
  });
}

/**
 * Like `JSON.stringify`, which throws on the `bigint` that a large int64 arrives as.
 *
 * @example Keep every digit
 * ```ts
 * import { stringifyJson } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * assert.equal(stringifyJson([9007199254740993n]), "[9007199254740993]");
 * ```
 *
 * @param value Any JSON value, or a report. Secret values are not masked.
 * @param indent The spaces for each level.
 * @returns The JSON text.
 */
export function stringifyJson(value: unknown, indent?: number): string {
  const json = JSON as JSON & { rawJSON(text: string): unknown };
  return JSON.stringify(
    value,
    (_key, member) => typeof member === "bigint" ? json.rawJSON(String(member)) : member,
    indent,
  );
}

/** JSON with sorted keys. Written out, because an object would put "9" ahead of "10" again. */
export function sortedJson(value: unknown): string {
  if (typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(",")}]`;
  if (!isFields(value) || value instanceof Date) return JSON.stringify(value ?? null);
  const members = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${sortedJson(value[key])}`);
  return `{${members.join(",")}}`;
}
