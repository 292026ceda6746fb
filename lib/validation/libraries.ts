// Validation is synchronous, yet a script that never validates must not load CEL. So these
// packages are required on first use, which needs no permission, and not imported.

import type * as Cel from "@bufbuild/cel";
import type { RE2JS } from "re2js";
import type { Untyped } from "../core/object.ts";

/** A rule or pattern that cannot be judged offline. The message says why. */
export class Unsupported extends Error {}

/** Never called. It makes Deno and npm install the packages along with Keelson. */
export const dependencies = (): unknown => [import("@bufbuild/cel"), import("re2js")];

/** A bundle has no installed packages, but may hold copies. */
export const bundle: { require?(name: string): unknown } = {};

function load(name: string, locate: () => string): Untyped {
  try {
    return process.getBuiltinModule("node:module").createRequire(locate())(name);
  } catch (cause) {
    const copy = bundle.require?.(name);
    if (copy) return copy;
    throw new Unsupported(`${name} cannot be loaded here`, { cause });
  }
}

/** Remembers results by their text. Values can be the texts, so it forgets when it has many. */
export function memoize<T>(compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    if (results.size > 5000) results.clear();
    return results.get(text) ?? results.set(text, compute(text)).get(text)!;
  };
}

const celModule = memoize((name) => load(name, () => import.meta.resolve("@bufbuild/cel")));
const re2Module = memoize((name) => load(name, () => import.meta.resolve("re2js")));

export const cel = (): typeof Cel => celModule("@bufbuild/cel");
export const celStrings = (): Cel.CelFunc[] => celModule("@bufbuild/cel/ext").strings;

/** A pattern in Go's syntax. Unlike a `RegExp`, it matches in linear time. */
export const compilePattern: (pattern: string) => RE2JS = memoize((pattern) =>
  re2Module("re2js").RE2JS.compile(pattern)
);
