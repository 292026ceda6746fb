import { placeOfSet, SET_NAME } from "../../../lib/apply/input/set_name.ts";
import { readSet } from "../../../lib/apply/set/apply_set.ts";
import type { Cluster } from "../../../lib/cluster/cluster.ts";
import type { Selection } from "../../../lib/cluster/target.ts";
import { check } from "../../../lib/core/check.ts";
import { KeelsonError } from "../../../lib/core/errors.ts";

export async function readMembers(cluster: Cluster, name: string): Promise<Selection[]> {
  check("--set", name, SET_NAME);
  const place = placeOfSet(name, cluster.namespace);
  const set = await readSet({ cluster, options: {} }, place);
  if (!set.parent) throw new KeelsonError(`There is no set ${place.namespace}/${place.name}`);
  return set.members.map(({ groupKind: kind, namespace, name }) => ({
    kind,
    name,
    namespace: namespace || undefined,
  }));
}
