import type { Fields, Untyped } from "../core/object.ts";
import type { NodePool } from "./types.ts";

/** GKE's taints, each with what it is about a node's `config` that earns it. */
const TAINTS: Record<string, (config: Fields) => unknown> = {
  "nvidia.com/gpu": ({ accelerators }) => accelerators?.length > 0,
  "kubernetes.io/arch": ({ machineType, taintConfig }) =>
    /^([a-z]\d+a|a4x)-/.test(machineType) && taintConfig?.architectureTaintBehavior !== "NONE",
  "sandbox.gke.io/runtime": ({ sandboxConfig }) => sandboxConfig?.type,
  "node.kubernetes.io/os": ({ imageType }) => /^windows/i.test(imageType),
  "google.com/tpu": ({ machineType }) => /^(ct|tpu)\d/.test(machineType),
};

/** The fields of `config` to which GKE adds entries. */
export const SHARED_FIELDS = ["labels", "resourceLabels", "taints"] as const;
type SharedField = typeof SHARED_FIELDS[number];

function isOwned(field: SharedField, key: string): boolean {
  if (field === "taints") return Object.hasOwn(TAINTS, key);
  return key.startsWith(field === "labels" ? "sandbox.gke.io/" : "goog-gke");
}

function keysOf(entries: Fields | readonly Fields[] = {}): string[] {
  return Array.isArray(entries) ? entries.map(({ key }) => key) : Object.keys(entries);
}

/** The `live` labels or taints, less those that GKE owns and `desired` does not name. */
export function withoutOwned(field: SharedField, live: Untyped, desired?: Untyped): Untyped {
  const named = keysOf(desired);
  const counts = (key: string): boolean => !isOwned(field, key) || named.includes(key);
  return filterByKey(live ?? (field === "taints" ? [] : {}), counts);
}

function filterByKey(entries: Untyped, keeps: (key: string) => boolean): Untyped {
  if (Array.isArray(entries)) return entries.filter(({ key }) => keeps(key));
  return Object.fromEntries(Object.entries(entries).filter(([key]) => keeps(key)));
}

/** GKE refuses these from a user, though they are in every pool's description. */
export function dropReserved(config: Fields): void {
  const allowed = (key: string): boolean => !/^(goog-gke|sandbox\.gke\.io\/)/.test(key);
  for (const field of SHARED_FIELDS) config[field] &&= filterByKey(config[field], allowed);
}

/** GKE picks the image of any other type, and names it in `config.nodeImageConfig`. */
export function hasCustomImage(...pools: (Fields | undefined)[]): boolean {
  return /^custom/i.test(pools.map((pool) => pool?.config?.imageType).find(Boolean));
}

/** Writes leave GKE's own entries out, and its documentation does not say that it keeps them. */
function vanishedKeys(field: SharedField, before: NodePool, after: NodePool): string[] {
  const kept = keysOf(after.config?.[field]);
  return keysOf(before.config?.[field]).filter((key) => isOwned(field, key) && !kept.includes(key));
}

/** GKE's taints that have gone although the nodes are still of the kind that they mark. */
export function lostTaints(before: NodePool, after: NodePool): Untyped[] {
  const keys = vanishedKeys("taints", before, after).filter((key) =>
    TAINTS[key]!(before.config ?? {}) === TAINTS[key]!(after.config ?? {})
  );
  return before.config?.taints?.filter(({ key }) => keys.includes(key)) ?? [];
}

export function vanishedWarnings(before: NodePool, after: NodePool): string[] {
  return SHARED_FIELDS.flatMap((field) =>
    vanishedKeys(field, before, after)
      .map((key) => `GKE has dropped its own entry "${key}" from config.${field}`)
  );
}
