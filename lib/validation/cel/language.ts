// What Kubernetes adds to CEL for optional values, lists, sets and text, and the functions that
// the library has otherwise than the server.

import type { CelList, CelMap } from "@bufbuild/cel";
import { cel, compilePattern } from "../libraries.ts";
import {
  equal,
  fail,
  type Functions,
  includes,
  isOptional,
  isUnordered,
  member,
  type Optional,
  optional,
  schemaOf,
  spend,
  standard,
  type Value,
} from "./values.ts";

const collected = new WeakMap<CelList, Value[]>();

/** What syntax.ts rewrites rules to. */
const SYNTAX: Functions = {
  "__step(dyn)": (goesOn: boolean) => (spend(1), goesOn),
  "__read(dyn)": (it: Value) => (spend(typeof it === "string" ? it.length / 1000 : 0), it),
  "__has(dyn, dyn)": (it: Value, key: Value) => member(it, key) !== undefined,
  "__find(dyn, dyn)": (it: Value, key: Value) => optional(member(it, key)),
  "__get(dyn, dyn)"(it: Value, key: Value): Value {
    const value = member(it, key);
    if (isOptional(it)) return optional(value);
    if (value !== undefined) return value;
    const isField = Object.hasOwn(schemaOf.get(it)?.properties ?? {}, key);
    fail(isField ? `no such key: ${key}` : "no such key or index");
  },
  "__pairs(list)": (list: CelList) => [...list].map((item, index) => [BigInt(index), item]),
  "__pairs(map)": (map: CelMap) => [...map],
  "__merge(list)"(maps: Iterable<CelMap>): Value {
    const entries = [...maps].flatMap((map) => [...map]);
    return new Map(entries).size === entries.length ? new Map(entries) : fail("a key is repeated");
  },
  "__collect(int, int)": (count: bigint, more: bigint) => count + more,
  "__collect(list, list)"(sofar: CelList, more: CelList): CelList {
    const items = collected.get(sofar) ?? [];
    items.push(...more);
    const list = cel().celList(items);
    collected.set(list, items);
    return list;
  },
};

const unwrap = (list: Iterable<Optional>): Value[] =>
  [...list].map(({ value }) => value).filter((value) => value !== undefined);

const OPTIONALS: Functions = {
  "optional.none()": optional,
  "optional.of(dyn)": optional,
  "optional.ofNonZeroValue(dyn)": (it: Value) =>
    optional(schemaOf.has(it) || (it && it.size !== 0 && it.value !== 0n) ? it : undefined),
  "optional.unwrap(list)": unwrap,
  "list.unwrapOpt()": unwrap,
  "list.first()": (list: CelList) => optional(list.get(0)),
  "list.last()": (list: CelList) => optional(list.get(list.size - 1)),
  "Optional.hasValue()": ({ value }: Optional) => value !== undefined,
  "Optional.value()": ({ value }: Optional) => value === undefined ? fail("no value") : value,
};

const itemsOf = (list: CelList): Value[] => (spend(list.size / 10), [...list]);
const isLess = (a: Value, b: Value): boolean => standard("a < b", a, b);
const containsAll = (a: CelList, b: CelList): boolean => [...b].every((it) => includes(a, it, 0.5));

/** Adding to a set or a map replaces the items that it has already. */
function concatenate(left: CelList, right: CelList): Value {
  if (!isUnordered(left)) return [...itemsOf(left), ...itemsOf(right)];
  const keys = schemaOf.get(left)!["x-kubernetes-list-map-keys"];
  const isSame = (a: Value, b: Value): boolean =>
    keys ? keys.every((key) => equal(a.get(key), b.get(key))) : equal(a, b);
  const items: Value[] = [...left];
  for (const item of right) {
    spend(items.length / 100);
    const index = items.findIndex((other) => isSame(other, item));
    items[index < 0 ? items.length : index] = item;
  }
  const sum = cel().celList(items);
  schemaOf.set(sum, schemaOf.get(left)!);
  return sum;
}

function sum(list: CelList): Value {
  if (list.size > 0) return itemsOf(list).reduce((a, b) => standard("a + b", a, b));
  const { type, format } = schemaOf.get(list)?.items ?? {};
  return format === "duration" ? standard("duration(a)", "0") : type === "number" ? 0 : 0n;
}

const LISTS: Functions = {
  "_==_(dyn, dyn)": equal,
  "_!=_(dyn, dyn)": (a: Value, b: Value) => !equal(a, b),
  "@in(dyn, list)": (item: Value, list: CelList) => includes(list, item, 1),
  "@in(string, map)": (key: string, map: CelMap) => member(map, key) !== undefined,
  "_+_(list, list)": concatenate,
  "list.sum()": sum,
  "list.min()": (list: CelList) => itemsOf(list).reduce((a, b) => isLess(b, a) ? b : a),
  "list.max()": (list: CelList) => itemsOf(list).reduce((a, b) => isLess(a, b) ? b : a),
  "list.isSorted()": (list: CelList) =>
    itemsOf(list).every((item, i) => i === 0 || !isLess(item, list.get(i - 1))),
  "list.indexOf(dyn)": (list: CelList, item: Value) =>
    BigInt(itemsOf(list).findIndex((other) => equal(other, item))),
  "list.lastIndexOf(dyn)": (list: CelList, item: Value) =>
    BigInt(itemsOf(list).findLastIndex((other) => equal(other, item))),
  "sets.contains(list, list)": containsAll,
  "sets.equivalent(list, list)": (a: CelList, b: CelList) => containsAll(a, b) && containsAll(b, a),
  "sets.intersects(list, list)": (a: CelList, b: CelList) =>
    [...b].some((item) => includes(a, item, 0.5)),
};

function matches(text: string, pattern: string): boolean {
  spend(text.length / 10);
  return compilePattern(pattern).test(text);
}

function findAll(text: string, pattern: string, most = -1n): string[] {
  spend(text.length / 10);
  const found = [...compilePattern(pattern).matchAll(text)];
  // Go skips an empty match that touches the one before it.
  const ends = new Set(found.filter(([it]) => it).map((it) => it.index! + it[0].length));
  const texts = found.filter((it) => it[0] || !ends.has(it.index!)).map(([it]) => it);
  return most < 0 ? texts : texts.slice(0, Number(most));
}

/** As in Go, the last part is all that remains. */
function split(text: string, separator: string, most = -1n): string[] {
  const parts = separator ? text.split(separator) : [...text];
  if (most === 0n) return [];
  if (most < 0 || parts.length <= most) return parts;
  return [...parts.splice(0, Number(most) - 1), parts.join(separator)];
}

/** Positions count characters, where the library counts UTF-16 units. */
function offset(text: string, position: bigint): number {
  const before = [...text].slice(0, Number(position));
  return position >= 0 && before.length >= position
    ? before.join("").length
    : fail("no such index");
}

const position = (text: string, offset: number): bigint =>
  BigInt(offset < 0 ? -1 : [...text.slice(0, offset)].length);

function substring(text: string, start: bigint, end = position(text, text.length)): string {
  return start > end ? fail("no such index") : text.slice(offset(text, start), offset(text, end));
}

const search =
  (method: "indexOf" | "lastIndexOf") => (text: string, part: string, from?: bigint) => {
    if (from === undefined) return position(text, text[method](part));
    if (part === "") return from;
    return from >= [...text].length ? -1n : position(text, text[method](part, offset(text, from)));
  };

const convert = (type: string, syntax: RegExp) => (text: string): Value =>
  syntax.test(text) ? standard(`${type}(a)`, text) : fail(`the text is no ${type}`);

const TEXT: Functions = {
  "matches(string, string)": matches,
  "string.matches(string)": matches,
  "string.find(string)": (text: string, pattern: string) => findAll(text, pattern)[0] ?? "",
  "string.findAll(string, int?)": findAll,
  "string.split(string, int?)": split,
  "string.replace(string, string, int?)": (text: string, old: string, by: string, most = -1n) =>
    (old ? split(text, old, most < 0 ? most : most + 1n) : ["", ...text, ""]).join(by),
  "string.charAt(int)": (text: string, at: bigint) => [...substring(text, at)][0] ?? "",
  "string.substring(int, int?)": substring,
  "string.indexOf(string, int?)": search("indexOf"),
  "string.lastIndexOf(string, int?)": search("lastIndexOf"),
  "int(string)": convert("int", /^[+-]?\d+$/),
  "uint(string)": convert("uint", /^\d+$/),
  "double(string)": convert("double", /^[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|Infinity|NaN)$/i),
  "duration(string)": convert("duration", /\d/),
};

export const LANGUAGE: Functions[] = [SYNTAX, OPTIONALS, LISTS, TEXT];
