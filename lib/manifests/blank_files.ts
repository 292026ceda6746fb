import type { Problem } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { type Origin, originOf } from "../core/origin.ts";

// By origin, which a copy of a manifest inherits, so that the loader can return a plain list.
const loadedBeside = new WeakMap<Origin, readonly string[]>();
const shallow = new WeakMap<Origin, readonly string[]>();

const SAYS_NOTHING = /^(null|apiVersion|v1|kind|List|items)$/;

/** Holds nothing that anyone wrote on purpose, as after a failed redirect or a miss of `jq`. */
export function isBlankText(text: string): boolean {
  return text.matchAll(/[^\s.:,"{}-]+/g).every(([word]) => SAYS_NOTHING.test(word));
}

/** Notes that `files` were blank in the load that gave `manifests`. */
export function noteBlankFiles(manifests: readonly Manifest[], files: readonly string[]): void {
  if (files.length === 0) return;
  for (const manifest of manifests) loadedBeside.set(originOf(manifest), files);
}

/** Why `input` must not be pruned against: the blank files that were loaded along with it. */
export function blankFileProblems(input: readonly unknown[]): Problem[] {
  const loads = new Set(input.filter(isFields).map((one) => loadedBeside.get(originOf(one)) ?? []));
  return [...new Set([...loads].flat())].map((file) => ({
    file,
    message: "The file is blank, so its objects would be pruned; if that is meant, " +
      "delete the file or put a comment in it",
  }));
}

/** Notes that the load which gave `manifests` passed over the subfolders of `folders`, unasked. */
export function noteShallowFolders(
  manifests: readonly Manifest[],
  folders: readonly string[],
): void {
  for (const manifest of folders.length > 0 ? manifests : []) {
    shallow.set(originOf(manifest), folders);
  }
}

export function shallowFoldersOf(origins: readonly (Origin | undefined)[]): string[] {
  return [...new Set(origins.flatMap((origin) => shallow.get(origin ?? {}) ?? []))];
}
