import { isFields } from "./json.ts";
import type { Manifest } from "./object.ts";
import { groupKindOf } from "./ref.ts";
import { isSecret } from "./secrets.ts";

export const DATA_FIELDS = ["data", "stringData", "binaryData"];

/** By a map read from YAML or its origin: the document's keys with nothing after their colon. */
export const blankKeys: WeakMap<object, ReadonlySet<string>> = new WeakMap();

export function isSecretOrConfigMap(object: Manifest): boolean {
  return /^(secrets?|configmaps?|cm)$/i.test(groupKindOf(object));
}

/**
 * A message for each key of a Secret or ConfigMap that looks like an unset variable. A write would
 * delete or keep the live value without a word, and no file may have a copy of a Secret's.
 */
export function unsetValues(object: Manifest): string[] {
  if (!isSecretOrConfigMap(object)) return [];
  const messages: string[] = [];
  for (const field of DATA_FIELDS) {
    const values = object[field];
    if (!isFields(values)) continue;
    for (const [key, value] of Object.entries(values)) {
      if (value === undefined) {
        messages.push(`${field}.${key} is undefined; give it a value, or null to remove it`);
      } else if (value === null && isSecret(object) && blankKeys.get(values)?.has(key)) {
        messages.push(
          `${field}.${key} has no value; give it one, "" if empty, or null to remove it`,
        );
      }
    }
  }
  return messages;
}
