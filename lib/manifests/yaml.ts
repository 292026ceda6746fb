// @ts-types="npm:@types/js-yaml@4.0.9"
import { dump, FAILSAFE_SCHEMA, loadAll, Schema, Type, YAMLException } from "js-yaml";
import { InputError } from "../core/errors.ts";
import type { Untyped } from "../core/object.ts";
import { type Allowance, LimitError, MOST_LINES } from "./limits.ts";
import { originAt } from "../core/origin.ts";
import { resolvePlain, resolveTagged } from "./scalars.ts";
import { countLines, type DocumentText } from "./split_documents.ts";
import { yamlError } from "./yaml_error.ts";
import { YamlNodes } from "./yaml_nodes.ts";

// The empty tag is a prefix of every tag. Plain scalars are left to YamlNodes.
const READING = new Schema({
  explicit: [
    new Type("", {
      kind: "scalar",
      multi: true,
      resolve: (text, tag = "") => resolveTagged(String(text ?? ""), tag) !== undefined,
      construct: (text, tag = "") => resolveTagged(String(text ?? ""), tag),
    }),
    new Type("", { kind: "sequence", multi: true }),
    new Type("", { kind: "mapping", multi: true }),
  ],
});

/** Reads one document as kubectl does. A blank one gives `null`. */
export function parseYaml(document: DocumentText, allowance: Allowance): unknown {
  const { text, file, line } = document;
  if (text.length > MOST_LINES && countLines(text, MOST_LINES + 1) > MOST_LINES) {
    throw new LimitError("lines", originAt(file, line));
  }
  const nodes = new YamlNodes(document, allowance);
  const options = {
    schema: READING,
    // The last of two equal keys wins.
    json: true,
    // YamlNodes enforces the limit, and names it.
    maxDepth: Infinity,
    listener: (event: string, state: Untyped): void =>
      event === "open" ? nodes.open(state) : nodes.close(state),
  };
  try {
    return loadAll(text, null, options)[0] ?? null;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // Not kept as the cause: it holds the whole source.
    throw yamlError(document, error.mark.line, error.reason);
  }
}

// Dates are text to kubectl, but not to other tools that may read the output.
const LOOKS_SPECIAL = /^(?:<<$|\.\.\.|\d{4}-\d\d?-\d\d?(?:$|[Tt ]))/;

const WRITING = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type("!literal", {
      kind: "scalar",
      resolve: (text) => resolvePlain(text) !== text || LOOKS_SPECIAL.test(text),
      predicate: (value: unknown) =>
        value === null || Number.isFinite(value) || ["boolean", "bigint"].includes(typeof value),
      represent: String,
    }),
    // kubectl cannot tell the indentation of a block that starts with a tab.
    new Type("!quoted", {
      kind: "scalar",
      resolve: () => false,
      predicate: (value: unknown) =>
        value instanceof Date || (typeof value === "string" && /^\n*\t/.test(value)),
      represent: (value: unknown) =>
        dump(value instanceof Date ? value.toJSON() : value, {
          forceQuotes: true,
          quotingType: '"',
        }).trimEnd(),
    }),
  ],
});

/**
 * Writes YAML in kubectl's layout, which kubectl and Keelson read back as the same value.
 *
 * @example Text that looks like a boolean stays text
 * ```ts
 * import { toYaml } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * assert.equal(toYaml({ debug: "no", replicas: 2 }), 'debug: "no"\nreplicas: 2\n');
 * ```
 *
 * @param value Any JSON value, bigints and dates included. Secret values are not masked.
 * @returns One document, with keys in the order given.
 * @throws {InputError} If the value holds something that JSON cannot express.
 */
export function toYaml(value: unknown): string {
  try {
    return dump(value, {
      schema: WRITING,
      lineWidth: -1,
      noArrayIndent: true,
      noRefs: true,
      quotingType: '"',
    });
  } catch (cause) {
    const message =
      "Cannot write YAML: the value holds a cycle, or a type that JSON cannot express";
    throw new InputError(message, { cause });
  }
}
