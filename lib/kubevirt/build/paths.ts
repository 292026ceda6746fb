import { isFields, setOwn } from "../../core/json.ts";
import type { Fields, Untyped } from "../../core/object.ts";

/** Where the caller wrote a value, such as `["disks", 1, "bootOrder"]`. */
export type Path = readonly Key[];
export type Key = string | number;

// Checks look at the merged VM but must name the option, so every map and list remembers where it
// and its members came from. That is kept beside them, so that they stay plain JSON.
const sources = new WeakMap<object, { own: Path; members?: Map<Key, Path> }>();

export function setPaths<T extends object>(node: T, own: Path, members?: Map<Key, Path>): T {
  sources.set(node, { own, members });
  return node;
}

export function pathOf(node: object, key?: Key): Path {
  const { own = [], members } = sources.get(node) ?? {};
  return key === undefined ? own : members?.get(key) ?? [...own, key];
}

export function formatPath(path: Path): string {
  return path.map((key, depth) => {
    if (typeof key === "number" || !/^[\w-]+$/.test(key)) return `[${JSON.stringify(key)}]`;
    return depth === 0 ? key : `.${key}`;
  }).join("");
}

/** Blames `path` for all of a value that was worked out, except parts that the caller wrote. */
export function derived<T>(value: T, path: Path): T {
  if (typeof value !== "object" || value === null || sources.has(value)) return value;
  const members = new Map<Key, Path>();
  for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    members.set(key, sources.get(derived(member, path))?.own ?? path);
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
    own = sources.get(layer)?.own ?? own;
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
