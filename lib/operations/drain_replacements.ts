// Pods are counted here, because just after an eviction a workload's status still says ready.

import type { Cluster } from "../cluster/cluster.ts";
import { get } from "../cluster/get.ts";
import { list } from "../cluster/list.ts";
import { mapConcurrently } from "../core/concurrency.ts";
import { hasStatus } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { POD, podSelectorOf } from "../core/pods.ts";
import { formatRef, type ObjectRef, refOf } from "../core/ref.ts";
import { countOf } from "../core/status.ts";
import { DEFAULT_CONCURRENCY } from "../run/run.ts";
import { judgePod } from "../wait/pod_rules.ts";
import { isBuiltIn, isFinished } from "../wait/readiness.ts";
import { noteOn, writeNote } from "./nodes.ts";
import { type PollOptions, pollUntilDone, type Shortfall } from "./poll.ts";

/** Holds a node's `Workload`s while they move, so that the next run waits for them after a kill. */
const MOVING = "keelson.dev/moving";

type Owner = ObjectRef & { uid: string };

/** With how many of its pods had a node before the evictions, and how many were ready. */
type Workload = Owner & { scheduled: number; ready: number };

/** Has `evict` take one pod of each workload at a time, until it answers `false`. */
export async function movePods<Pod extends { object: KubeObject }>(
  cluster: Cluster,
  node: KubeObject,
  pods: readonly Pod[],
  evict: (pods: Pod[]) => Promise<boolean>,
  options: PollOptions,
): Promise<void> {
  const groups = [...Map.groupBy(pods, ({ object }) => ownerOf(object)?.uid ?? object).values()];
  const owners = groups.flatMap(([pod]) => ownerOf(pod!.object) ?? []);
  const read = (owner: Owner): Promise<Workload> =>
    readWorkload(cluster, owner, options).then(({ now }) => now);
  const workloads = await mapConcurrently(owners, DEFAULT_CONCURRENCY, read);
  await writeNote(cluster, node, MOVING, workloads, options);
  while (groups.some(({ length }) => length > 0)) {
    const isEvicted = await evict(groups.flatMap((siblings) => siblings.splice(0, 1)));
    // Even after a failure, since a pod that cannot be placed is often why a budget refuses.
    await awaitWorkloads(cluster, node, workloads, options);
    if (!isEvicted) return;
  }
  await writeNote(cluster, node, MOVING, undefined, options);
}

/** Waits for the pods that an earlier run evicted from the node, and never saw come back. */
export async function finishMove(
  cluster: Cluster,
  node: KubeObject,
  options: PollOptions,
): Promise<void> {
  const workloads = noteOn<Workload[]>(node, MOVING);
  if (!workloads) return;
  await awaitWorkloads(cluster, node, workloads, options);
  await writeNote(cluster, node, MOVING, undefined, options);
}

function awaitWorkloads(
  cluster: Cluster,
  node: KubeObject,
  pending: Workload[],
  options: PollOptions,
): Promise<void> {
  const judge = async (before: Workload): Promise<Shortfall | undefined> => {
    const { now, unready, wanted } = await readWorkload(cluster, before, options);
    const due = Math.min(before.scheduled, wanted);
    if (now.scheduled >= due && now.ready >= Math.min(before.ready, wanted)) return undefined;
    const count = `${formatRef(before)} has ${now.ready} of ${due} pods ready`;
    const reason = [count, ...unready.slice(0, 5).map(({ reason }) => reason)].join("; ");
    return { reason, stuck: unready.some(({ stuck }) => stuck) };
  };
  return pollUntilDone(refOf(node), async () => {
    const shortfalls = await mapConcurrently(pending, DEFAULT_CONCURRENCY, judge);
    pending = pending.filter((_, i) => shortfalls[i]);
    return shortfalls.flatMap((one) => one ?? []);
  }, options);
}

/** A workload's live pods, and how many it wants now, which a rollout or a scaler may lower. */
async function readWorkload(
  cluster: Cluster,
  owner: Owner,
  { signal }: PollOptions,
): Promise<{ now: Workload; unready: Shortfall[]; wanted: number }> {
  const { apiVersion, kind, namespace, name, uid } = owner;
  // Where the owner may not be read, the pods alone show whether they are back.
  const live = await get(cluster, { apiVersion, kind, namespace, name }, { signal })
    .catch((error) => hasStatus(error, 403) ? null : Promise.reject(error));
  const labelSelector = live && isBuiltIn(live) ? podSelectorOf(live) : undefined;
  const pods = (await list(cluster, { ...POD, namespace, labelSelector }, { signal }))
    .filter((pod) => ownerOf(pod)?.uid === uid && !pod.metadata.deletionTimestamp);
  const unready = pods.flatMap((pod) => {
    const { state, reason, stuck } = judgePod(pod);
    return state === "ready" ? [] : { reason: `Pod ${pod.metadata.name}: ${reason}`, stuck };
  });
  const scheduled = pods.filter(({ spec }) => spec.nodeName).length;
  const wanted = live === null ? Infinity : live?.metadata.uid === uid ? wantedPods(live) : 0;
  return { now: { ...owner, scheduled, ready: pods.length - unready.length }, unready, wanted };
}

function wantedPods(workload: KubeObject): number {
  const { kind, metadata, spec = {}, status } = workload;
  if (metadata.deletionTimestamp) return 0;
  if (kind !== "Job") return countOf(spec.replicas, Infinity);
  if (isFinished(workload) || spec.suspend) return 0;
  const left = (spec.completions ?? spec.parallelism) - countOf(status?.succeeded);
  return Math.min(spec.parallelism, left);
}

/** Nothing replaces a pod that has no controller, or that has ended. */
function ownerOf(pod: KubeObject): Owner | undefined {
  const owner = pod.metadata.ownerReferences?.find(({ controller }) => controller);
  if (!owner || isFinished(pod)) return undefined;
  const { apiVersion, kind, name, uid } = owner;
  return { apiVersion, kind, namespace: pod.metadata.namespace, name, uid };
}
