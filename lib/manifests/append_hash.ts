import { InputError } from "../core/errors.ts";
import { unicodeEscape } from "../core/escape.ts";
import { describeType, isFields, sortedJson } from "../core/json.ts";
import { unwrapBase64 } from "../core/names.ts";
import type { Fields, Manifest } from "../core/object.ts";
import { groupKindOf } from "../core/ref.ts";
import { inheritOrigin, originOf } from "../core/origin.ts";

// kubectl swaps these so that a suffix cannot spell a word.
const SWAPS: Record<string, string> = { 0: "g", 1: "h", 3: "k", a: "m", e: "t" };

/**
 * Names a ConfigMap or Secret after its content, exactly as `kubectl create --append-hash` does.
 * A workload that refers to the new name then rolls out whenever the content changes.
 *
 * @example Name a ConfigMap
 * ```ts
 * import { appendHash } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const settings = appendHash({
 *   apiVersion: "v1",
 *   kind: "ConfigMap",
 *   metadata: { name: "demo" },
 *   data: { a: "1", b: "2" },
 * });
 * assert.equal(settings.metadata.name, "demo-7b48bth54h");
 * ```
 *
 * @param object Any object. Kinds other than ConfigMap and Secret keep their name.
 * @returns A shallow copy under the new name.
 * @throws {InputError} If a ConfigMap or Secret has no name, or a value that is not text.
 */
export function appendHash<T extends Manifest>(object: T): T {
  if (!isFields(object)) {
    throw new InputError(
      `Cannot append a hash: expected an object, received ${describeType(object)}`,
    );
  }
  const kind = groupKindOf(object);
  if (kind !== "ConfigMap" && kind !== "Secret") return inheritOrigin({ ...object }, object);
  const name = object.metadata?.name;
  if (typeof name !== "string" || name === "") refuse(object, "it has no name");
  // Loaded here because importing it would slow the start of every program.
  const { createHash } = globalThis.process.getBuiltinModule("node:crypto");
  const asGoWrites = sortedJson(hashedContent(object)).replace(/[<>&\u2028\u2029]/g, unicodeEscape);
  const digest = createHash("sha256").update(asGoWrites).digest("hex");
  const suffix = digest.slice(0, 10).replace(/./g, (digit) => SWAPS[digit] ?? digit);
  const metadata = { ...object.metadata, name: `${name}-${suffix}` };
  return inheritOrigin({ ...object, metadata }, object);
}

function hashedContent(object: Manifest): Fields {
  const identity = { kind: object.kind, name: object.metadata?.name };
  if (object.kind === "Secret") {
    const data = {
      ...readValues(object, "data", unwrapBase64),
      ...readValues(object, "stringData", (text) => Buffer.from(text).toString("base64")),
    };
    return { ...identity, data, type: String(object.type ?? "") };
  }
  const content = { ...identity, data: readValues(object, "data", (text) => text) };
  const binaryData = readValues(object, "binaryData", unwrapBase64);
  return Object.keys(binaryData).length > 0 ? { ...content, binaryData } : content;
}

/** Leaves out keys that are null, which apply does not store. */
function readValues(object: Manifest, field: string, convert: (text: string) => string): Fields {
  const values = object[field] ?? {};
  if (!isFields(values)) refuse(object, `${field} must be a map, not ${describeType(values)}`);
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => {
      if (value === null || value === undefined) return [];
      if (typeof value === "string") return [[key, convert(value)]];
      refuse(object, `${field}.${key} must be text, not ${describeType(value)}; put it in quotes`);
    }),
  );
}

function refuse(object: Manifest, cause: string): never {
  const subject = [object.kind, object.metadata?.name].filter(Boolean).join(" ");
  const message = `Cannot append a hash to ${subject}: ${cause}`;
  throw new InputError([{ ...originOf(object), message }]);
}
