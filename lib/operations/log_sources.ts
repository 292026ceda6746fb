import { selectTasks } from "../run/select.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { resolveKind } from "../cluster/discovery.ts";
import { readExisting, readList } from "../cluster/read.ts";
import type { NamedScope } from "../cluster/resource.ts";
import type { Selection, Target } from "../cluster/target.ts";
import { InputError } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { formatRef, groupKindOf, refOf } from "../core/ref.ts";
import { selectorFieldText } from "../core/selector.ts";
import { withKind } from "./operation.ts";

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
  const resource = await resolveKind(cluster, { apiVersion: "v1", kind: "Pod" }, options);
  const pods = new Map<string, KubeObject>();
  for (const task of await selectTasks(cluster, [withKind("Pod", target)], options)) {
    const object = task.object ?? await readExisting(cluster, task.scope, options);
    const { items } = groupKindOf(object) === "Pod"
      ? { items: [object] }
      : await readList(cluster, {
        resource,
        namespace: object.metadata.namespace,
        labelSelector: podSelectorOf(object),
      }, options);
    for (const pod of items) pods.set(pod.metadata.name, pod);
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
      `expected ${containersOf(pod).join(" or ")}`,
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

function podSelectorOf(owner: KubeObject): string {
  const selector = isFields(owner.spec?.selector) ? owner.spec.selector : {};
  // A Service and a ReplicationController give the labels alone.
  const isPlain = Object.values(selector).every((value) => typeof value === "string");
  const text = selectorFieldText(isPlain ? { matchLabels: selector } : selector);
  if (text) return text;
  throw new InputError(
    `Cannot read the logs of ${formatRef(refOf(owner))}: it selects no pods, ` +
      "so name a pod, a Job or another workload",
  );
}

function chooseContainers(pod: KubeObject, { container, allContainers }: Choice): string[] {
  const names = containersOf(pod);
  if (allContainers) return names;
  if (container !== undefined) return names.filter((name) => name === container);
  const preferred = pod.metadata.annotations?.["kubectl.kubernetes.io/default-container"];
  return [names.find((name) => name === preferred) ?? pod.spec.containers[0].name];
}

function containersOf({ spec }: KubeObject): string[] {
  return [...spec.initContainers ?? [], ...spec.containers, ...spec.ephemeralContainers ?? []]
    .map(({ name }: Fields) => name);
}

function oldestFirst({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  return Date.parse(a.creationTimestamp ?? "") - Date.parse(b.creationTimestamp ?? "");
}
