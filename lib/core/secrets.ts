import { unicodeEscape } from "./escape.ts";
import { isFields } from "./json.ts";
import { type Fields, LAST_APPLIED, type Manifest } from "./object.ts";
import { groupKindOf } from "./ref.ts";

export const MASK = "***";

export function isSecret(object: Manifest): boolean {
  return /^secrets?$/i.test(groupKindOf(object));
}

/** A Secret with its values hidden, in every place that holds them. Other kinds pass through. */
export function maskSecret<T extends Manifest>(object: T): T {
  if (!isSecret(object)) return object;
  const masked: Manifest = { ...object };
  for (const field of ["data", "stringData"]) {
    const values = object[field];
    if (values === undefined || values === null) continue;
    masked[field] = isFields(values)
      ? Object.fromEntries(Object.keys(values).map((key) => [key, MASK]))
      : MASK;
  }
  const annotations = object.metadata?.annotations;
  if (annotations) {
    const copies = MANIFEST_COPIES.filter((key) => key in annotations).map((key) => [key, MASK]);
    masked.metadata = {
      ...object.metadata,
      annotations: { ...annotations, ...Object.fromEntries(copies) },
    };
  }
  return masked as T;
}

// Annotations in which tools keep a whole manifest, values included.
const MANIFEST_COPIES = [LAST_APPLIED, "kapp.k14s.io/original", "objectset.rio.cattle.io/applied"];

/** Every spelling in which a server might quote the values of these Secrets or patches to one. */
export function secretValues(...secrets: (Fields | undefined)[]): string[] {
  return secrets
    .flatMap((secret) =>
      Array.isArray(secret)
        ? secret.map((operation) => operation?.value)
        : [secret?.data, secret?.stringData]
    )
    .flatMap(leaves)
    .flatMap((value) => [
      value,
      Buffer.from(value).toString("base64"),
      Buffer.from(value, "base64").toString(),
    ])
    // A webhook may quote just the line that it objects to.
    .flatMap((value) => [value, value.trim(), ...value.split("\n").map((line) => line.trim())])
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1)])
    .flatMap((value) => [value, value.replace(/[<>&]/g, unicodeEscape)]);
}

function leaves(value: unknown): string[] {
  if (value === undefined || value === null) return [];
  return typeof value === "object" ? Object.values(value).flatMap(leaves) : [String(value)];
}

// Masking anything shorter would garble the message, and reveal the value by doing so.
const SHORTEST_SCRUBBED = 4;

/** Text from a server or a plugin, with each of `values` hidden. */
export function scrub(text: string, values: readonly string[]): string {
  return values
    .filter((value) => value.length >= SHORTEST_SCRUBBED && text.includes(value))
    .sort((a, b) => b.length - a.length)
    .reduce((scrubbed, value) => scrubbed.replaceAll(value, MASK), text);
}
