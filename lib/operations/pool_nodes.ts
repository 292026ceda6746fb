// Where a GKE node pool and a cluster's nodes meet.

import type { Cluster } from "../cluster/cluster.ts";
import { list } from "../cluster/list.ts";
import type { ReadOptions } from "../cluster/read.ts";
import type { Selection } from "../cluster/target.ts";
import { InputError, throwIfProblems } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { formatRef } from "../core/ref.ts";
import type { Result } from "../core/result.ts";
import { conditionIf } from "../core/status.ts";
import { clusterName, type InstanceGroup, type Session } from "../gke/session.ts";
import type { NodePool, NodePoolResult } from "../gke/types.ts";
import { isFinished } from "../wait/readiness.ts";
import { NODE } from "./nodes.ts";
import { type PollOptions, pollUntilDone } from "./poll.ts";

const POOL_LABEL = "cloud.google.com/gke-nodepool";

export function inPool(pool: string): Selection {
  return { ...NODE, labelSelector: { [POOL_LABEL]: pool } };
}

export function nodesOf(
  cluster: Cluster,
  pool: string,
  { signal }: ReadOptions,
): Promise<KubeObject[]> {
  return list(cluster, inPool(pool), { signal });
}

/**
 * Staging and production may have pools of one name and size, but each instance group names its
 * machines with a hash of its own. The first of `pools` that has nodes settles it.
 */
export async function proveSameCluster(
  session: Session,
  cluster: Cluster,
  pools: readonly NodePool[],
): Promise<void> {
  for (const pool of pools) {
    const groups = await session.instanceGroups(pool);
    const nodes = await nodesOf(cluster, pool.name, session);
    if (nodes.some((node) => groups.some((group) => isMachineOf(group, node)))) return;
    if (nodes.length === 0 && groups.every(({ targetSize }) => targetSize === 0)) continue;
    const name = clusterName(session.gke);
    throw new InputError(
      `The cluster at ${cluster.server} is not the GKE cluster ${name}: it has no node of that cluster's pool ${pool.name}; check the kubeconfig and its context`,
    );
  }
}

/** The size is read each time, since an autoscaler may change it. */
export function awaitPoolNodes(
  session: Session,
  cluster: Cluster,
  { ref, object }: NodePoolResult,
  options: PollOptions,
): Promise<void> {
  return pollUntilDone(ref, async () => {
    const groups = await session.instanceGroups(object!);
    const wanted = groups.reduce((sum, { targetSize }) => sum + targetSize, 0);
    const { length } = (await nodesOf(cluster, ref.name, options)).filter((node) =>
      conditionIf(node, "Ready") && groups.some((group) => isMachineOf(group, node))
    );
    return length >= wanted ? [] : [{ reason: `${length} of ${wanted} nodes ready` }];
  }, options);
}

/** Refuses pods that may run in no other pool, and volumes whose data is on the pool's machines. */
export async function checkNothingIsTied(
  cluster: Cluster,
  pool: string,
  pods: readonly Result[],
  options: ReadOptions,
): Promise<void> {
  const nodes = (await nodesOf(cluster, pool, options)).map(({ metadata }) => metadata.name);
  const isLocal = ({ values }: Fields): boolean =>
    values.every((name: string) => nodes.includes(name));
  const volumes = await list(cluster, "persistentvolumes", { signal: options.signal });
  throwIfProblems([
    ...pods.filter(({ object }) => !isFinished(object!) && isPinnedTo(pool, object!))
      .map(({ ref }) => `${formatRef(ref)} can only run in ${pool}; change its ${POOL_LABEL} rule`),
    ...volumes.filter(({ spec }) =>
      spec.claimRef && isConfined(spec.nodeAffinity?.required, isLocal)
    )
      .map((one) => `${formatRef(one)} would be lost with ${pool}; move its data and delete it`),
  ].map((message) => ({ message })));
}

function isPinnedTo(pool: string, { spec }: KubeObject): boolean {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return spec.nodeSelector?.[POOL_LABEL] === pool ||
    isConfined(required, ({ key, values }) => key === POOL_LABEL && values.join() === pool);
}

/** Whether each alternative of a node selector has an `In` rule that `confines`. */
function isConfined(selector: Fields | undefined, confines: (rule: Fields) => boolean): boolean {
  return !!selector?.nodeSelectorTerms.every(({ matchExpressions = [] }: Fields) =>
    matchExpressions.some((rule: Fields) => rule.operator === "In" && confines(rule))
  );
}

function isMachineOf({ baseInstanceName }: InstanceGroup, { metadata }: KubeObject): boolean {
  return metadata.name.startsWith(`${baseInstanceName}-`);
}
