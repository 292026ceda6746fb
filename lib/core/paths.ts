/** Where a value is, such as `["disks", 1, "bootOrder"]`. */
export type Path = readonly Key[];
export type Key = string | number;

/** `disks[1].bootOrder`, or `labels["example.com/tier"]`. */
export function formatPath(path: Path): string {
  return path.map((key, depth) => {
    if (typeof key === "number" || !/^[\w$-]+$/.test(key)) return `[${JSON.stringify(key)}]`;
    return depth === 0 ? key : `.${key}`;
  }).join("");
}

// A check may look at a value that was merged or moved, and must still name the option. So a map or
// list can remember where it and its members came from: beside it, so that it stays plain JSON.
const sources = new WeakMap<object, { own: Path; members?: Map<Key, Path> }>();

export function setPaths<T extends object>(node: T, own: Path, members?: Map<Key, Path>): T {
  sources.set(node, { own, members });
  return node;
}

export function hasPaths(node: object): boolean {
  return sources.has(node);
}

/** Where the caller wrote `node`, or its member `key`. A node that does not remember is at `place`. */
export function pathOf(node: object, key?: Key, place: Path = []): Path {
  const { own = place, members } = sources.get(node) ?? {};
  return key === undefined ? own : members?.get(key) ?? [...own, key];
}
