import { isFields, setOwn } from "../core/json.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { memberOf, type Shape } from "./shape.ts";

/** Where a copy keeps the members that are null. */
export type NullsKept = "everywhere" | "outside lists" | "nowhere";

/** A deep copy, as plain JSON. A null item stays only in a list that the server can store it in. */
export function copyValue(value: unknown, shape: Shape, nulls: NullsKept): Untyped {
  if (Array.isArray(value)) {
    const inItems = nulls === "everywhere" ? nulls : "nowhere";
    return value
      .map((item) => copyValue(item ?? null, shape, inItems))
      .filter((item) => item !== null || !shape.typed);
  }
  if (value instanceof Date) return value.toJSON();
  if (!isFields(value)) return value;
  const copy: Fields = {};
  for (const name of Object.keys(value)) {
    const member = value[name];
    if (member === undefined || (member === null && nulls === "nowhere")) continue;
    setOwn(copy, name, copyValue(member, memberOf(shape, name), nulls));
  }
  return copy;
}

/** A shallow copy that lacks the named members, or `fields` itself if it has none of them. */
export function without<T extends Fields>(fields: T, names: readonly string[]): T {
  if (!names.some((name) => Object.hasOwn(fields, name))) return fields;
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name))) as T;
}
