import { provesAbsence } from "../cluster/read.ts";
import { pathSegment } from "../cluster/resource.ts";
import { hasStatus, KeelsonError } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { type Need, needsOf } from "../core/pod_needs.ts";
import { formatRef, refOf } from "../core/ref.ts";
import type { Run } from "../run/run.ts";

// Enough to tell whether a Secret exists, without fetching its values.
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

/**
 * Refuses a template that needs an object or key which is gone, unless the workload does already.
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
  const required = (pod: Fields): Need[] => {
    const volumes = pod.volumes?.filter(({ name }: Fields) => !ownClaims.includes(name));
    // A kubelet goes on without a missing pull secret.
    return needsOf({ ...pod, volumes, imagePullSecrets: [] }).filter((one) => !one.optional);
  };
  const [wanted, present] = [template, spec.template]
    .map(({ spec }) => Map.groupBy(required(spec), ({ kind, name }) => `${kind} ${name}`));
  const keysOf = (uses: Need[] = []): Set<string> => new Set(uses.flatMap(({ keys }) => keys));
  const lost: string[] = [];
  const warnings: string[] = [];
  for (const [need, uses] of wanted!) {
    const keys = [...keysOf(uses).difference(keysOf(present!.get(need)))];
    if (present!.has(need) && keys.length === 0) continue;
    const { kind, name } = uses[0]!;
    const plural = `${kind.toLowerCase()}s`;
    try {
      const path = `/api/v1/namespaces/${namespace}/${plural}/${pathSegment(name)}`;
      const accept = keys.length === 0 ? METADATA_ONLY : undefined;
      const { body } = await cluster.request(path, { accept, signal });
      const gone = keys.filter((key) => !Object.hasOwn({ ...body.data, ...body.binaryData }, key));
      if (body.metadata.deletionTimestamp) lost.push(need);
      else lost.push(...gone.map((key) => `the key ${key} of ${need}`));
    } catch (error) {
      if (provesAbsence(error)) lost.push(need);
      else if (!hasStatus(error, 403)) throw error;
      else warnings.push(`That revision needs ${need}; to check for it, allow get on ${plural}`);
    }
  }
  if (lost.length === 0) return warnings;
  throw new KeelsonError(
    `Cannot roll back ${formatRef(refOf(workload))}: the pods of that revision could not start ` +
      `without ${lost.join(", ")}; restore what is gone, or apply the earlier manifests`,
  );
}
