import { provesAbsence } from "../cluster/read.ts";
import { pathSegment } from "../cluster/resource.ts";
import { hasStatus, KeelsonError } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { needsOf } from "../core/pod_needs.ts";
import { formatRef, refOf } from "../core/ref.ts";
import type { Run } from "../run/run.ts";

// Enough to tell whether a Secret exists, without fetching its values.
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

/**
 * Refuses a template that needs an object which is gone, unless the workload needs that already.
 * An account that may not look can still roll back, and gets a warning for each such object.
 */
export async function refuseLostReferences(
  { cluster, options: { signal } }: Run,
  workload: KubeObject,
  template: Fields,
): Promise<string[]> {
  const { metadata: { namespace }, spec } = workload;
  // These volumes are replaced by each pod's own claim.
  const ownClaims = (spec.volumeClaimTemplates ?? []).map((claim: Fields) => claim.metadata?.name);
  const required = (pod: Fields): Set<string> => {
    const volumes = pod.volumes?.filter(({ name }: Fields) => !ownClaims.includes(name));
    // A kubelet goes on without a missing pull secret.
    const needs = needsOf({ ...pod, volumes, imagePullSecrets: [] }).filter((one) => !one.optional);
    return new Set(needs.map(({ kind, name }) => `${kind} ${name}`));
  };
  const lost: string[] = [];
  const warnings: string[] = [];
  for (const need of required(template.spec).difference(required(spec.template.spec))) {
    const [kind = "", name = ""] = need.split(" ");
    const plural = `${kind.toLowerCase()}s`;
    try {
      const path = `/api/v1/namespaces/${namespace}/${plural}/${pathSegment(name)}`;
      const { body } = await cluster.request(path, { accept: METADATA_ONLY, signal });
      if (body.metadata.deletionTimestamp) lost.push(need);
    } catch (error) {
      if (provesAbsence(error)) lost.push(need);
      else if (!hasStatus(error, 403)) throw error;
      else {warnings.push(
          `That revision needs ${need}; to check that it exists, allow get on ${plural}`,
        );}
    }
  }
  if (lost.length === 0) return warnings;
  throw new KeelsonError(
    `Cannot roll back ${formatRef(refOf(workload))}: the pods of that revision could not start ` +
      `without ${lost.join(", ")}; restore what is gone, or apply the earlier manifests`,
  );
}
