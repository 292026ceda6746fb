import assert from "node:assert/strict";
import { type Cluster, get, type Manifest, type Report, type Target } from "../../mod.ts";
import { configMap } from "../support/objects.ts";

export const prune = "app";
/** Stays in every input, since an empty one is refused. */
export const anchor: Manifest = configMap("anchor");

export async function survives(cluster: Cluster, target: Target): Promise<void> {
  const live = await get(cluster, target);
  assert(live && !live.metadata.deletionTimestamp, `${JSON.stringify(target)} was deleted`);
}

export function lines({ results }: Report): string[] {
  return results.map(({ action, ref }) => `${action} ${ref.name}`);
}

/** The names in the set's record. */
export async function recorded(cluster: Cluster): Promise<string[]> {
  const { data } = await get(cluster, `cm/keelson-set-${prune}`) ?? {};
  const byKind: Record<string, string[]>[] = Object.values(JSON.parse(data?.members ?? "{}"));
  return byKind.flatMap((byNamespace) => Object.values(byNamespace).flat()).sort();
}
