import { isFields } from "./json.ts";
import type { Manifest } from "./object.ts";
import { groupKindOf } from "./ref.ts";

/**
 * A message for each key of a Secret or ConfigMap whose value is `undefined`, as that of an unset
 * variable is. JSON would leave the key out, and a write would then delete or keep the live value.
 */
export function unsetValues(object: Manifest): string[] {
  if (!/^(secrets?|configmaps?|cm)$/i.test(groupKindOf(object))) return [];
  return ["data", "stringData", "binaryData"].flatMap((field) =>
    Object.entries(isFields(object[field]) ? object[field] : {})
      .filter(([, value]) => value === undefined)
      .map(([key]) => `${field}.${key} is undefined; give it a value, or null to remove it`)
  );
}
