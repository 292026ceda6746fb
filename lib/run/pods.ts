import type { Cluster } from "../cluster/cluster.ts";
import { resolveKind } from "../cluster/discovery.ts";
import { readExisting, readList } from "../cluster/read.ts";
import type { NamedScope } from "../cluster/resource.ts";
import { type Selection, type Target, withKind } from "../cluster/target.ts";
import { InputError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { POD, podSelectorOf } from "../core/pods.ts";
import { formatRef, groupKindOf, refOf } from "../core/ref.ts";
import { selectTasks } from "./select.ts";

export interface FoundPod {
  scope: NamedScope;
  pod: KubeObject;
  /** What the target named or selected: the pod itself, or a workload or Service that selects it. */
  through: KubeObject;
}

/** The pods that a target stands for, oldest first. `verb` completes "Cannot … Deployment web". */
export async function findPods(
  cluster: Cluster,
  target: Target | Partial<Selection>,
  verb: string,
  options: CallOptions,
): Promise<FoundPod[]> {
  const resource = await resolveKind(cluster, POD, options);
  const podsOf = async (object: KubeObject): Promise<KubeObject[]> => {
    if (groupKindOf(object) === "Pod") return [object];
    const { namespace } = object.metadata;
    const scope = { resource, namespace, labelSelector: podSelectorOf(object) };
    if (scope.labelSelector) return (await readList(cluster, scope, options)).items;
    throw new InputError(
      `Cannot ${verb} ${formatRef(refOf(object))}: it selects no pods, ` +
        "so name a pod, a Job or another workload",
    );
  };
  const found = new Map<string, FoundPod>();
  for (const task of await selectTasks(cluster, [withKind(POD, target)], options)) {
    const through = task.object ?? await readExisting(cluster, task.scope, options);
    for (const pod of await podsOf(through)) {
      const { namespace, name } = pod.metadata;
      found.set(name, { scope: { resource, namespace, name }, pod, through });
    }
  }
  const createdAt = ({ pod }: FoundPod): number => Date.parse(pod.metadata.creationTimestamp ?? "");
  return [...found.values()].sort((a, b) => createdAt(a) - createdAt(b));
}
