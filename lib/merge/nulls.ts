import { isFields, setOwn } from "../core/json.ts";
import type { Fields, Manifest, Untyped } from "../core/object.ts";
import { originOf } from "../core/origin.ts";
import { blankKeys } from "../core/unset_values.ts";
import { shapeOf } from "./kinds.ts";
import { memberOf, type Shape } from "./shape.ts";

/** Where a copy keeps the members that are null. */
type NullsKept = "everywhere" | "outside lists" | "nowhere";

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

/** A deep copy in which null means absent, as it does when a merge would create the object. */
export function withoutNulls(manifest: Manifest): Manifest {
  return copyValue(manifest, shapeOf(manifest), "nowhere");
}

/** Keeps the nulls that the server may store: as `""` in a string map, or in a custom resource. */
export function withStorableNulls(manifest: Manifest): Manifest {
  return dropNulls(manifest, shapeOf(manifest), (parent) => parent.typed === true);
}

/** Drops the nulls whose paths the server's `refusal` names. */
export function withoutRefusedNulls(manifest: Manifest, refusal: string): Manifest {
  const named = new Set(refusal.match(/\w[^\s":]*/g));
  return dropNulls(manifest, {}, (_, path) => named.has(path));
}

/** Templates leave `labels:` with nothing under it, and do not mean to delete other writers' entries. */
export function withoutBareCollections(manifest: Manifest): Manifest {
  const blank = blankKeys.get(originOf(manifest));
  if (!blank) return manifest;
  return dropNulls(manifest, shapeOf(manifest), (parent, _, name) => {
    const { shared, keyOf } = memberOf(parent, name);
    return blank.has(name) && Boolean(shared || keyOf);
  });
}

function dropNulls(
  value: unknown,
  shape: Shape,
  isDropped: (parent: Shape, path: string, name: string) => boolean,
  path = "",
): Untyped {
  if (Array.isArray(value)) {
    return value.map((item, index) => dropNulls(item, shape, isDropped, `${path}[${index}]`));
  }
  if (!isFields(value) || value instanceof Date) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, member]) => {
      const at = path ? `${path}.${name}` : name;
      if (member === undefined || (member === null && isDropped(shape, at, name))) return [];
      return [[name, dropNulls(member, memberOf(shape, name), isDropped, at)]];
    }),
  );
}
