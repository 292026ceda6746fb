// What an unset variable leaves, where dropping it would make a narrow rule allow everything.
import { isFields, without } from "../core/json.ts";
import type { Manifest, Untyped } from "../core/object.ts";
import { type Origin, originOf } from "../core/origin.ts";
import { blankKeys } from "../core/unset_values.ts";
import { shapeOf } from "./kinds.ts";
import { memberOf, type Shape } from "./shape.ts";

const NARROWING = /^(matchLabels|nodeSelector|selector|hard|max|min|default)$/;

/** A message for each blank item of a built-in list with no key, and entry of a selector or limit. */
export function blankValues(manifest: Manifest, origin: Origin = originOf(manifest)): string[] {
  if (!hasNull(manifest) || manifest.kind === "CustomResourceDefinition") return [];
  const messages: string[] = [];
  const visit = (value: unknown, shape: Shape, path: string, name: string): void => {
    for (const [i, item] of Array.isArray(value) ? value.entries() : []) {
      if ((item ?? null) !== null) visit(item, shape, `${path}[${i}]`, "");
      else if (shape.typed && !shape.keyOf) {
        messages.push(
          `${path}[${i}] has no value; give it one, "" or {} if empty, or remove the item`,
        );
      }
    }
    const isNarrowing = name === "matchLabels" || (shape.shared && NARROWING.test(name));
    for (const [key, member] of Object.entries(isFields(value) ? value : {})) {
      const at = path ? `${path}.${key}` : key;
      // In a selector that others may add to, a null that is spelt out removes their entry.
      const isBlank = member === undefined ||
        (member === null && (name === "matchLabels" || blankKeys.get(origin)?.has(key)));
      if (isNarrowing && isBlank) {
        messages.push(`${at} has no value; give it one, or remove the key`);
      } else visit(member, memberOf(shape, key), at, key);
    }
  };
  visit(without(manifest, ["status"]), shapeOf(manifest), "", "");
  return messages;
}

/** Quick, since most manifests have none. */
function hasNull(value: Untyped): boolean {
  if (typeof value !== "object" || value === null) return (value ?? null) === null;
  if (Array.isArray(value)) return value.some(hasNull);
  for (const name in value) if (hasNull(value[name])) return true;
  return false;
}
