import { provesAbsence } from "../cluster/read.ts";
import { ApiError } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import type { Run } from "../run/run.ts";

// Enough to tell whether a Secret exists, without fetching its values.
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

/**
 * A warning for each ConfigMap or Secret that `template` needs, the workload does not, and is gone.
 * Pruning deletes one with a hashed name as soon as its successor is in use.
 */
export async function lostReferences(
  { cluster, options: { signal } }: Run,
  workload: KubeObject,
  template: Fields,
): Promise<string[]> {
  const warnings: string[] = [];
  for (const reference of needsOf(template).difference(needsOf(workload.spec.template))) {
    const [kind = "", name = ""] = reference.split(" ");
    const collection = `/api/v1/namespaces/${workload.metadata.namespace}/${kind.toLowerCase()}s`;
    try {
      const path = `${collection}/${encodeURIComponent(name)}`;
      await cluster.request(path, { accept: METADATA_ONLY, signal });
    } catch (error) {
      // An account that may not look can still roll back.
      if (!(error instanceof ApiError)) throw error;
      if (!provesAbsence(error)) continue;
      warnings.push(`That revision needs ${reference}, which is gone, so its pods cannot start`);
    }
  }
  return warnings;
}

function needsOf({ spec }: Fields): Set<string> {
  const uses: Fields[] = [
    ...[...spec.initContainers ?? [], ...spec.containers].flatMap(({ env = [], envFrom = [] }) => [
      ...envFrom,
      ...env.map(({ valueFrom = {} }: Fields) => valueFrom),
    ]),
    ...(spec.volumes ?? []).flatMap((volume: Fields) => volume.projected?.sources ?? volume),
  ];
  return new Set(uses.flatMap((use) => {
    const configMap = use.configMap ?? use.configMapRef ?? use.configMapKeyRef;
    const source = configMap ?? use.secret ?? use.secretRef ?? use.secretKeyRef;
    const name = source?.name ?? source?.secretName;
    return name && !source.optional ? `${configMap ? "ConfigMap" : "Secret"} ${name}` : [];
  }));
}
