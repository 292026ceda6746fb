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
