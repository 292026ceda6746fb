import type { Fields, Untyped } from "../core/object.ts";
import type { NodePool } from "./types.ts";

const TAINT_KEYS = [
  "nvidia.com/gpu",
  "kubernetes.io/arch",
  "sandbox.gke.io/runtime",
  "node.kubernetes.io/os",
  "google.com/tpu",
];

/** The fields of `config` to which GKE adds entries, and how to tell those by their keys. */
const OWNED = {
  labels: (key: string): boolean => key.startsWith("sandbox.gke.io/"),
  resourceLabels: (key: string): boolean => key.startsWith("goog-gke"),
  taints: (key: string): boolean => TAINT_KEYS.includes(key),
};

export type SharedField = keyof typeof OWNED;

export const SHARED_FIELDS = ["labels", "resourceLabels", "taints"] as const;

function keysOf(entries: Fields | readonly Fields[] = {}): string[] {
  return Array.isArray(entries) ? entries.map(({ key }) => key) : Object.keys(entries);
}

/** The `live` labels or taints, less those that GKE owns and `desired` does not name. */
export function withoutOwned(field: SharedField, live: Untyped, desired?: Untyped): Untyped {
  const named = keysOf(desired);
  const counts = (key: string): boolean => !OWNED[field](key) || named.includes(key);
  if (field === "taints") return (live ?? []).filter(({ key }: Fields) => counts(key));
  return Object.fromEntries(Object.entries(live ?? {}).filter(([key]) => counts(key)));
}

/** Writes leave GKE's own entries out, and its documentation does not say that it keeps them. */
export function vanishedWarnings(before: NodePool, after: NodePool): string[] {
  return SHARED_FIELDS.flatMap((field) =>
    keysOf(before.config?.[field])
      .filter((key) => OWNED[field](key) && !keysOf(after.config?.[field]).includes(key))
      .map((key) => `GKE's own entry "${key}" is gone from config.${field}; name it to put it back`)
  );
}
