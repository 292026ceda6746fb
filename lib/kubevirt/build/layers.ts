import { isFields, setOwn } from "../../core/json.ts";
import type { Fields, Untyped } from "../../core/object.ts";
import { hasPaths, type Key, type Path, pathOf, setPaths } from "../../core/paths.ts";

/** Blames `path` for all of a value that was worked out, except parts that the caller wrote. */
export function derived<T>(value: T, path: Path): T {
  if (typeof value !== "object" || value === null || hasPaths(value)) return value;
  const members = new Map<Key, Path>();
  for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    members.set(key, pathOf(derived(member, path), undefined, path));
  }
  return setPaths(value, path, members);
}

/** `node[key]` at the dotted place `to` of a new map, which is empty if there is no such member. */
export function moved(
  node: Fields,
  key: string,
  to: string,
  convert: (value: Untyped) => unknown = (value) => value,
): Fields {
  if (node[key] === undefined) return {};
  const nested = to.split(".").reduceRight(
    (inner, name) => ({ [name]: inner }),
    convert(node[key]),
  );
  return derived(nested as Fields, pathOf(node, key));
}

/** Later layers win. Maps merge deeply, and anything else is replaced. */
export function merge(...layers: (Fields | undefined)[]): Fields {
  const merged: Fields = {};
  const members = new Map<Key, Path>();
  let own: Path = [];
  for (const layer of layers) {
    if (!layer) continue;
    own = pathOf(layer, undefined, own);
    for (const [key, value] of Object.entries(layer)) {
      const isDeep = members.has(key) && isFields(merged[key]) && isFields(value);
      setOwn(merged, key, isDeep ? merge(merged[key], value) : value);
      members.set(key, pathOf(layer, key));
    }
  }
  return setPaths(merged, own, members);
}

/** The merge of `layers`, standing as a whole for what the caller wrote at `path`. */
export function mergeAt(path: Path, ...layers: (Fields | undefined)[]): Fields {
  return merge(...layers, derived({}, path));
}

export function omit(node: Fields, keys: readonly string[]): Fields {
  const rest = merge(node);
  for (const key of keys) delete rest[key];
  return rest;
}

/** Which of `keys` the node has. */
export function given(node: Fields | undefined, keys: readonly string[]): string[] {
  return keys.filter((key) => node?.[key] !== undefined);
}

/** Expands each item that is not yet a map, such as a bare port number, to `{ [key]: item }`. */
export function expandItems(list: Untyped[], key: string): Fields[] {
  return list.map((item, i) => isFields(item) ? item : derived({ [key]: item }, pathOf(list, i)));
}

/** The keys of an entry of which it may have only one. */
export type Group = (entry: Fields) => string[];

export function oneOf(keys: readonly string[]): Group {
  return (entry) => given(entry, keys);
}

/** Merges deeply, except that the higher entry's choice within the group ousts the lower one's. */
export function mergeExclusive(lower: Fields, higher: Fields, group: Group): Fields {
  const chosen = group(higher);
  const ousted = chosen.length === 0 ? [] : group(lower).filter((key) => !chosen.includes(key));
  return merge(omit(lower, ousted), higher);
}
