import { getOwn, isFields, setOwn } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import type { Path } from "../core/paths.ts";
import { checkConstraints } from "./constraints.ts";
import type { Findings } from "./findings.ts";
import { checkObjectMeta } from "./metadata.ts";
import { checkRules, type Mask } from "./rules.ts";
import type { Schema } from "./schema.ts";

const RESOURCE_FIELDS = ["apiVersion", "kind", "metadata"];

/** Checks a custom resource in the server's order: drop unknown fields, fill in defaults, judge. */
export function checkCustomResource(
  object: Fields,
  { schema, status: ignoresStatus }: { schema: Schema; status?: boolean },
  mask: Mask,
  findings: Findings,
): void {
  const root = { ...schema, "x-kubernetes-embedded-resource": true };
  const stored = asStored(object, root, [], findings) as Fields;
  if (ignoresStatus) delete stored.status;
  const { name, generateName } = stored.metadata ?? {};
  if (!name && typeof generateName === "string") {
    stored.metadata = { ...stored.metadata, name: `${generateName.slice(0, 58)}bcdfg` };
  }
  checkConstraints(stored, root, [], findings);
  if (findings.faultsOfShape === 0) checkRules(stored, root, mask, findings);
}

/** A copy of the value as the server would store it. */
export function asStored(
  written: unknown,
  schema: Schema,
  path: Path,
  findings: Findings,
  inOpenList = false,
): unknown {
  const isUnset = written === undefined || (written === null && !schema.nullable);
  const value = isUnset ? schema.default ?? written : written;
  const isOpen = inOpenList || Boolean(schema["x-kubernetes-preserve-unknown-fields"]);
  // A value of the wrong type is reported as that, and not key by key.
  if (Array.isArray(value) && (schema.type ?? "array") === "array") {
    const { items = {} } = schema;
    return value.map((item, index) => asStored(item, items, [...path, index], findings, isOpen));
  }
  if (!isFields(value) || (schema.type ?? "object") !== "object") return value;
  if (schema["x-kubernetes-int-or-string"] && !isOpen) return value;

  const { properties = {}, additionalProperties: others } = schema;
  const isResource = schema["x-kubernetes-embedded-resource"];
  const stored: Fields = {};
  for (const key of new Set([...Object.keys(value), ...Object.keys(properties)])) {
    const member = getOwn(value, key);
    const field: Schema | undefined = getOwn(properties, key) ??
      (typeof others === "object" ? others : undefined);
    let kept = member;
    if (isResource && RESOURCE_FIELDS.includes(key)) {
      if (key === "metadata") checkObjectMeta(member, [...path, key], findings);
      kept = member ?? field?.default;
    } else if (field) {
      kept = asStored(member, field, [...path, key], findings);
      if (kept === null && !field.nullable) continue;
    } else if (others !== undefined) {
      kept = asStored(member, {}, [...path, key], findings);
    } else if (!isOpen && member !== undefined) {
      findings.unknown(path, key, [
        ...Object.keys(properties),
        ...isResource ? RESOURCE_FIELDS : [],
      ]);
      continue;
    }
    if (kept !== undefined) setOwn(stored, key, kept);
  }
  return stored;
}
