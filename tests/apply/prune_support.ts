import assert from "node:assert/strict";
import { type Cluster, get, type Manifest, type Target } from "../../mod.ts";
import { configMap } from "../support/objects.ts";

export const prune = "app";
/** Stays in every input, since an empty one is refused. */
export const anchor: Manifest = configMap("anchor");

export async function survives(cluster: Cluster, target: Target): Promise<void> {
  const live = await get(cluster, target);
  assert(live && !live.metadata.deletionTimestamp, `${JSON.stringify(target)} was deleted`);
}
