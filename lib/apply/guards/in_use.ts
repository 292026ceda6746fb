// Which ConfigMaps, Secrets, accounts and claims a workload still needs.
import type { Fields, KubeObject, Manifest } from "../../core/object.ts";
import { type Need, needsOf, podSpecOf } from "../../core/pod_needs.ts";
import { groupKindOf } from "../../core/ref.ts";
import { countOf, entriesOf, wantedReplicas } from "../../core/status.ts";
import { isFinished } from "../../wait/readiness.ts";
import { deletesScaledClaims } from "../input/data_kinds.ts";

export type Required = Pick<Need, "kind" | "name">;

export function canBeNeeded(object: Manifest): boolean {
  return /^(ConfigMap|Secret|ServiceAccount|PersistentVolumeClaim)$/.test(groupKindOf(object));
}

/** What `object` cannot work without. */
export function requiredBy(object: Manifest): Required[] {
  const secrets = (list: unknown, field: string): Required[] =>
    entriesOf(list).map((one) => ({ kind: "Secret", name: one[field] }));
  const kind = groupKindOf(object);
  if (kind === "ServiceAccount") return secrets(object.imagePullSecrets, "name");
  if (kind === "Ingress.networking.k8s.io") return secrets(object.spec?.tls, "secretName");
  const spec = podSpecOf(object);
  if (!spec || isFinished(object)) return [];
  const claims = claimsOf(object)
    .map(({ name }): Required => ({ kind: "PersistentVolumeClaim", name }));
  return [...needsOf(spec).filter((need) => !need.optional), ...claims];
}

/** The claims that a StatefulSet's pods mount, each with the template that it is made from. */
export function claimsOf(set: Manifest): { name: string; template: Fields }[] {
  if (groupKindOf(set) !== "StatefulSet.apps") return [];
  const first = countOf(set.spec?.ordinals?.start);
  return entriesOf(set.spec?.volumeClaimTemplates).flatMap((template) =>
    Array.from({ length: wantedReplicas(set) }, (_, i) => ({
      name: `${template.metadata?.name}-${set.metadata?.name}-${first + i}`,
      template,
    }))
  );
}

/** Whether pods of an earlier template may still be running, which need what that one named. */
export function mayHaveOldPods(workload: KubeObject): boolean {
  if (!/^(Deployment|StatefulSet|DaemonSet)\.apps$/.test(groupKindOf(workload))) return false;
  const { metadata, status = {} } = workload;
  const pods = countOf(status.replicas ?? status.currentNumberScheduled);
  const updated = countOf(status.updatedReplicas ?? status.updatedNumberScheduled);
  return pods > 0 && (updated < pods || status.observedGeneration !== metadata.generation);
}

/** Why a StatefulSet must not go from `live` to `next`, if its controller would delete claims. */
export function claimsAtRisk(
  live: KubeObject,
  next: KubeObject,
  allowed: readonly string[] = [],
): string | undefined {
  const isAllowed = allowed.includes("StatefulSet") || allowed.includes("PersistentVolumeClaim");
  if (isAllowed || !deletesScaledClaims(next)) return undefined;
  const kept = new Set(claimsOf(next).map(({ name }) => name));
  const lost = claimsOf(live).map(({ name }) => name).filter((name) => !kept.has(name));
  if (lost.length === 0) return undefined;
  return `Scaling it down would delete the claims ${lost.join(", ")}: to accept that, allow ` +
    "data loss for PersistentVolumeClaim";
}
