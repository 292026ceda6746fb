import type { CelList } from "@bufbuild/cel";
import type { Untyped } from "../../core/object.ts";
import { cel, memoize } from "../libraries.ts";
import type { Schema } from "../schema.ts";

/** Whatever a CEL expression can give. */
export type Value = Untyped;

/** By signature, such as `string.find(string)`. A last parameter that ends in `?` may be absent. */
export type Functions = Record<string, (...args: never[]) => unknown>;

/** Starts a message that quotes no value. The library's own messages do, so they are not shown. */
export const SHOWN = "Failure: ";

export function fail(message: string): never {
  throw new Error(SHOWN + message);
}

/** What the running rule may still spend. A step costs about the least that it does on the server. */
export const budget = { left: 0 };

export function spend(cost: number): void {
  budget.left -= cost;
  if (budget.left < 0) fail("it is over its cost limit");
}

/** The schemas of an object's lists and maps. */
export const schemaOf = new WeakMap<object, Schema>();

/**
 * A value of a type that Kubernetes adds. The library carries a type as it is, so the value poses
 * as one. Two are equal if their `value` is.
 */
export function opaque<T extends { value: unknown }>(type: string, content: T): T {
  return { ...cel().objectType(type), ...content };
}

/** Empty if its value is `undefined`. */
export interface Optional {
  value: Value;
}

export const optional = (value?: Value): Optional => opaque("optional_type", { value });
export const isOptional = (value: Value): value is Optional => value?.name === "optional_type";

/** `x.key` or `x[key]`, or `undefined` if there is none. */
export function member(container: Value, key: Value): Value {
  spend(1);
  if (isOptional(container)) return member(container.value, key);
  if (cel().isCelList(container)) return container.get(Number(key.value ?? key));
  if (!cel().isCelMap(container)) return undefined;
  const isEscaped = typeof key === "string" && key.includes("__");
  return container.get(isEscaped && schemaOf.get(container)?.properties ? unescape(key) : key);
}

const ESCAPES: Record<string, string> = { underscores: "__", dot: ".", dash: "-", slash: "/" };

/** A rule writes the field `a-b` as `a__dash__b`, and `if` as `__if__`. */
function unescape(name: string): string {
  return name.replace(/__([a-z]+)__/g, (_, word) => ESCAPES[word] ?? word);
}

/** Whether the schema makes the list a set or a map, whose order does not count. */
export function isUnordered(list: CelList): boolean {
  return (schemaOf.get(list)?.["x-kubernetes-list-type"] ?? "atomic") !== "atomic";
}

export function equal(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (typeof a !== "object" && typeof b !== "object") {
    return typeof a === "bigint" ? Number(a) === b : typeof b === "bigint" && a === Number(b);
  }
  const { isCelList, isCelMap, isCelType } = cel();
  if (isCelList(a) && isCelList(b)) {
    const isSame = (item: Value, index: number): boolean =>
      equal(item, b.get(index)) || (isUnordered(a) && includes(b, item));
    return a.size === b.size && [...a].every(isSame);
  }
  if (isCelMap(a) && isCelMap(b)) {
    return a.size === b.size && [...a].every(([key, value]) => equal(value, b.get(key)));
  }
  if (a === undefined || b === undefined) return false;
  if (!isCelType(a) || !isCelType(b)) return standard("a == b", a, b);
  return a.name === b.name && equal((a as Value).value, (b as Value).value);
}

export function includes(items: Iterable<Value>, wanted: Value, cost = 0.01): boolean {
  for (const item of items) {
    spend(cost);
    if (equal(item, wanted)) return true;
  }
  return false;
}

const plain = memoize((source) => cel().plan(cel().celEnv(), cel().parse(source)));

/** Evaluates an expression of plain CEL in `a` and `b`, such as `a < b`. */
export function standard(source: string, a: Value, b?: Value): Value {
  const result = plain(source)({ a, b });
  return cel().isCelError(result) ? fail("a value is out of range or of the wrong type") : result;
}
