import type { Cluster } from "../cluster/cluster.ts";
import { resolveKind } from "../cluster/discovery.ts";
import { readExisting, readList } from "../cluster/read.ts";
import type { NamedScope } from "../cluster/resource.ts";
import { type Selection, type Target, type TargetOptions, withKind } from "../cluster/target.ts";
import { InputError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { POD, podSelectorOf } from "../core/pods.ts";
import { formatRef, groupKindOf, refOf } from "../core/ref.ts";
import { conditionIf, explained } from "../core/status.ts";
import { selectTasks } from "./select.ts";

export interface FoundPod {
  scope: NamedScope;
  pod: KubeObject;
  /** What the target named or selected: the pod itself, or a workload or Service that selects it. */
  through: KubeObject;
}

const DIRECT_OWNERS = [
  "StatefulSet.apps",
  "DaemonSet.apps",
  "ReplicaSet.apps",
  "ReplicationController",
  "Job.batch",
];

/**
 * The pods that a target stands for, oldest first. A CronJob stands for its newest run.
 * `verb` completes "Cannot … Deployment web". `onNote` hears of a run what its pods cannot tell.
 */
export async function findPods(
  cluster: Cluster,
  target: Target | Partial<Selection>,
  verb: string,
  options: TargetOptions,
  onNote?: (message: string) => void,
): Promise<FoundPod[]> {
  const resource = await resolveKind(cluster, POD, options);
  const podsOf = async (object: KubeObject, isRun = false): Promise<KubeObject[]> => {
    const [kind, label] = [groupKindOf(object), formatRef(refOf(object))];
    if (kind === "Pod") return [object];
    if (kind === "CronJob.batch") {
      const job = await newestRun(cluster, object, options);
      const time = object.status?.lastScheduleTime;
      if (job) return await podsOf(job, true);
      onNote?.(`${label} ${time ? `has kept no Job of its run at ${time}` : "has not run"}`);
      return [];
    }
    const { namespace } = object.metadata;
    const scope = { resource, namespace, labelSelector: podSelectorOf(object) };
    if (!scope.labelSelector) {
      throw new InputError(
        `Cannot ${verb} ${label}: it selects no pods, so name a pod, a Job or another workload`,
      );
    }
    const { items } = await readList(cluster, scope, options);
    const pods = items.filter((pod) => isOwned(pod, object));
    const failure = kind === "Job.batch" && conditionIf(object, "Failed");
    if (failure && (isRun || pods.length === 0)) {
      onNote?.(explained(`${label} failed at ${failure.lastTransitionTime}`, failure));
    }
    return pods;
  };
  const found = new Map<string, FoundPod>();
  for (const task of await selectTasks(cluster, [withKind(POD, target)], options)) {
    const through = task.object ?? await readExisting(cluster, task.scope, options);
    for (const pod of await podsOf(through)) {
      const { namespace, name } = pod.metadata;
      found.set(`${namespace}/${name}`, { scope: { resource, namespace, name }, pod, through });
    }
  }
  return [...found.values()].sort((a, b) => byAge(a.pod, b.pod));
}

async function newestRun(
  cluster: Cluster,
  { metadata: { namespace, uid } }: KubeObject,
  options: CallOptions,
): Promise<KubeObject | undefined> {
  const resource = await resolveKind(cluster, { apiVersion: "batch/v1", kind: "Job" }, options);
  const { items } = await readList(cluster, { resource, namespace }, options);
  return items.filter(({ metadata }) => metadata.ownerReferences?.some((it) => it.uid === uid))
    .sort(byAge).at(-1);
}

/** Selectors overlap: a migration's or a canary's pods often have the application's labels. */
function isOwned({ metadata }: KubeObject, workload: KubeObject): boolean {
  const { ownerReferences: owners = [], labels } = metadata;
  const kind = groupKindOf(workload);
  if (DIRECT_OWNERS.includes(kind)) return owners.some(({ uid }) => uid === workload.metadata.uid);
  const replicaSet = `${workload.metadata.name}-${labels?.["pod-template-hash"]}`;
  return kind !== "Deployment.apps" || owners.some(({ name }) => name === replicaSet);
}

function byAge(a: KubeObject, b: KubeObject): number {
  return Date.parse(a.metadata.creationTimestamp ?? "") -
    Date.parse(b.metadata.creationTimestamp ?? "");
}
