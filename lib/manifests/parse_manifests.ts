import { InputError, throwIfProblems } from "../core/errors.ts";
import { describeType } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { anyOf, instance, NULL, TEXT } from "../core/rules.ts";
import { splitText } from "./documents.ts";
import { Allowance } from "./limits.ts";
import { MANIFEST_DEFAULTS, type ManifestDefaults, Normalizer } from "./normalize.ts";

/** Options of {@link parseManifests}. */
export interface ParseManifestsOptions {
  /**
   * What to call the text in error messages.
   * @default messages give only the line
   */
  file?: string;
  /**
   * The `apiVersion`, `kind`, name or namespace of objects that lack one.
   * @default none
   */
  defaults?: ManifestDefaults;
}

const OPTIONS: OptionRules<ParseManifestsOptions> = {
  file: anyOf(TEXT, instance("a URL"), NULL),
  defaults: MANIFEST_DEFAULTS,
};

/**
 * Reads YAML or JSON as kubectl does. Each object remembers its line for later error messages.
 *
 * @example Read two documents
 * ```ts
 * import { parseManifests } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const objects = parseManifests(`
 * {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
 * ---
 * {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, immutable: yes}
 * `);
 * assert.deepEqual(objects.map((object) => object.kind), ["Namespace", "ConfigMap"]);
 * assert.equal(objects[1]?.immutable, true);
 * ```
 *
 * @param text YAML documents or JSON objects, any number of them.
 * @param options A name for the text, and defaults.
 * @returns The objects in the order written, with each list replaced by its items.
 * @throws {InputError} With every problem found and its line, or with the limit that was passed.
 */
export function parseManifests(text: string, options: ParseManifestsOptions = {}): Manifest[] {
  if (typeof text !== "string") {
    throw new InputError(`Cannot parse manifests: expected text, received ${describeType(text)}`);
  }
  checkOptions(options, OPTIONS);
  const allowance = new Allowance();
  const normalizer = new Normalizer(options.defaults);
  normalizer.addDocuments(splitText(text, options.file, allowance), allowance);
  throwIfProblems(normalizer.problems);
  return normalizer.manifests;
}
