import type { KubeObject, ObjectMeta, Untyped } from "./object.ts";

/** Where an object was written. */
export interface Origin {
  /** The file or URL, if the text came from one. */
  file?: string;
  /** Counted from 1. */
  line?: number;
}

// Kept beside the objects, so that they stay plain JSON.
const origins = new WeakMap<object, Origin>();

/** Empty for an object that a script built. */
export function originOf(manifest: object): Origin {
  return origins.get(manifest) ?? {};
}

export function setOrigin(manifest: object, origin: Origin): void {
  origins.set(manifest, origin);
}

/** Gives `copy` the origin of `original`, and returns it. */
export function inheritOrigin<T extends object>(copy: T, original: object): T {
  const origin = origins.get(original);
  if (origin) origins.set(copy, origin);
  return copy;
}

export function originAt(file: string | undefined, line: number): Origin {
  return file === undefined ? { line } : { file, line };
}

// By `metadata`, which an edited copy of the object shares.
const reads = new WeakMap<object, string>();

/** Notes where objects were read, since they stand for their uids only there. */
export function noteRead(server: string, objects: readonly (KubeObject | undefined)[]): void {
  for (const one of objects) if (one) reads.set(one.metadata, placeOf(server, one.metadata));
}

/** The uids of those of `values` that were read from `server`, under the names that they have now. */
export function uidsReadFrom(server: string, values: readonly Untyped[]): Set<string> {
  const read = values.map((value) => value?.metadata)
    .filter((metadata) => reads.has(metadata) && reads.get(metadata) === placeOf(server, metadata));
  return new Set(read.flatMap(({ uid }) => uid ?? []));
}

function placeOf(server: string, { namespace, name }: ObjectMeta): string {
  return `${server} ${namespace}/${name}`;
}
