import { getOwn, isFields } from "../core/json.ts";
import type { Fields, Manifest, Untyped } from "../core/object.ts";

/** Member names from the top of an object. `{ name }` is the list item of that name. */
export type FieldPath = readonly (string | { name: string })[];

export interface ManagedFieldsEntry {
  manager: string;
  operation: "Apply" | "Update";
  apiVersion: string;
  subresource?: string;
  time?: string;
  fieldsV1?: Fields;
}

export function valueAt(object: unknown, path: FieldPath): Untyped {
  return path.reduce<unknown>((parent, step) => {
    if (typeof step === "string") return isFields(parent) ? getOwn(parent, step) : undefined;
    return Array.isArray(parent) ? parent.find((item) => item?.name === step.name) : undefined;
  }, object);
}

/** `manifest` with the values that `live` has at `paths`, wherever it has a map to hold them. */
export function withLiveValues(manifest: Manifest, live: Manifest, paths: FieldPath[]): Manifest {
  return paths
    .filter((path) => valueAt(live, path) !== undefined)
    .filter((path) => isFields(valueAt(manifest, path.slice(0, -1))))
    .reduce((filled, path) => withValueAt(filled, path, valueAt(live, path)), manifest);
}

function withValueAt(parent: Untyped, [step, ...rest]: FieldPath, value: unknown): Untyped {
  if (step === undefined) return value;
  if (typeof step === "string") {
    return { ...parent, [step]: withValueAt(getOwn(parent, step), rest, value) };
  }
  return parent.map((item: Untyped) =>
    item?.name === step.name ? withValueAt(item, rest, value) : item
  );
}

/** The managers that the server has on record for a field. */
export function ownersAt(live: Manifest, path: readonly (string | Fields)[]): ManagedFieldsEntry[] {
  const keys = path.map((step) =>
    typeof step === "string" ? `f:${step}` : `k:${JSON.stringify(step)}`
  );
  return (live.metadata?.managedFields ?? []).filter((owner: ManagedFieldsEntry) =>
    valueAt(owner.fieldsV1, keys)
  );
}
