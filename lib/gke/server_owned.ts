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
  return filterByKey(live ?? (field === "taints" ? [] : {}), counts);
}

function filterByKey(entries: Untyped, keeps: (key: string) => boolean): Untyped {
  if (Array.isArray(entries)) return entries.filter(({ key }) => keeps(key));
  return Object.fromEntries(Object.entries(entries).filter(([key]) => keeps(key)));
}

/** GKE refuses these from a user, though they are in every pool's description. */
export function dropReserved(config: Fields): void {
  for (const field of SHARED_FIELDS) {
    const { [field]: entries } = config;
    const allowed = (key: string): boolean => !/^(goog-gke|sandbox\.gke\.io\/)/.test(key);
    if (entries) config[field] = filterByKey(entries, allowed);
  }
}

/** GKE picks the image of any other type, and names it in `config.nodeImageConfig`. */
export function hasCustomImage(...pools: (Fields | undefined)[]): boolean {
  return /^custom/i.test(pools.map((pool) => pool?.config?.imageType).find(Boolean));
}

/** Writes leave GKE's own entries out, and its documentation does not say that it keeps them. */
export function vanishedKeys(field: SharedField, before: NodePool, after: NodePool): string[] {
  const kept = keysOf(after.config?.[field]);
  return keysOf(before.config?.[field]).filter((key) => OWNED[field](key) && !kept.includes(key));
}

export function vanishedWarnings(before: NodePool, after: NodePool): string[] {
  return SHARED_FIELDS.flatMap((field) =>
    vanishedKeys(field, before, after)
      .map((key) => `GKE's own entry "${key}" is gone from config.${field}; name it to put it back`)
  );
}
