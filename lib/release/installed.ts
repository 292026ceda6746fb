import { ApplySet } from "../apply/set/apply_set.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { resourceOf } from "../cluster/definitions.ts";
import { readList, type ReadOptions } from "../cluster/read.ts";
import { hasStatus } from "../core/errors.ts";

/** Whether there is a set of this name, or a release that Helm has deployed. */
export async function isInstalled(
  cluster: Cluster,
  name: string,
  namespace: string,
  options: ReadOptions = {},
): Promise<boolean> {
  const set = new ApplySet(cluster, { namespace, name }, options);
  await set.read();
  if (set.parent) return true;
  const labelSelector = `owner=helm,status=deployed,name=${name}`;
  const scope = { resource: resourceOf("v1", "Secret", true), namespace, labelSelector };
  // An account that may not list Secrets can neither use Helm nor take over from it.
  const found = await readList(cluster, scope, options)
    .catch((error) => hasStatus(error, 403) ? undefined : Promise.reject(error));
  return !!found?.items.length;
}
