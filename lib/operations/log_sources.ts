import type { Cluster } from "../cluster/cluster.ts";
import { resolveKind } from "../cluster/discovery.ts";
import { readExisting, readList } from "../cluster/read.ts";
import type { NamedScope } from "../cluster/resource.ts";
import { type Selection, type Target, withKind } from "../cluster/target.ts";
import { InputError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { containerNames, defaultContainer, POD, podSelectorOf } from "../core/pods.ts";
import { formatRef, groupKindOf, refOf } from "../core/ref.ts";
import { selectTasks } from "../run/select.ts";

/** One container of one pod. */
export interface LogSource {
  scope: NamedScope;
  pod: KubeObject;
  container: string;
}

interface Choice extends CallOptions {
  container?: string;
  allContainers?: boolean;
}

/** The containers that a target and the options stand for, oldest pod first. */
export async function findSources(
  cluster: Cluster,
  target: Target | Partial<Selection>,
  options: Choice,
): Promise<LogSource[]> {
  const resource = await resolveKind(cluster, POD, options);
  const podsOf = async (object: KubeObject): Promise<KubeObject[]> => {
    if (groupKindOf(object) === "Pod") return [object];
    const { namespace } = object.metadata;
    const scope = { resource, namespace, labelSelector: podSelectorOf(object) };
    if (scope.labelSelector) return (await readList(cluster, scope, options)).items;
    throw new InputError(
      `Cannot read the logs of ${formatRef(refOf(object))}: it selects no pods, ` +
        "so name a pod, a Job or another workload",
    );
  };
  const pods = new Map<string, KubeObject>();
  for (const task of await selectTasks(cluster, [withKind(POD, target)], options)) {
    const object = task.object ?? await readExisting(cluster, task.scope, options);
    for (const pod of await podsOf(object)) pods.set(pod.metadata.name, pod);
  }
  const sources = [...pods.values()].sort(oldestFirst).flatMap((pod) => {
    const scope = { resource, namespace: pod.metadata.namespace, name: pod.metadata.name };
    return chooseContainers(pod, options).map((container) => ({ scope, pod, container }));
  });
  const [pod] = pods.values();
  if (!pod) options.onEvent?.({ type: "warning", message: "Found no pod, and so no logs" });
  if (!pod || sources.length > 0) return sources;
  throw new InputError(
    `${formatRef(refOf(pod))} has no container "${options.container}": ` +
      `expected ${containerNames(pod).join(" or ")}`,
  );
}

/** Whether the container has run at all, and so has a log. */
export function hasStarted({ status }: KubeObject, container: string): boolean {
  const { state, lastState } = [
    ...status?.initContainerStatuses ?? [],
    ...status?.containerStatuses ?? [],
    ...status?.ephemeralContainerStatuses ?? [],
  ].find(({ name }) => name === container) ?? {};
  return Boolean(state?.running ?? state?.terminated ?? lastState?.terminated);
}

function chooseContainers(pod: KubeObject, { container, allContainers }: Choice): string[] {
  if (!allContainers && container === undefined) return [defaultContainer(pod)];
  return containerNames(pod).filter((name) => allContainers || name === container);
}

function oldestFirst({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  return Date.parse(a.creationTimestamp ?? "") - Date.parse(b.creationTimestamp ?? "");
}
