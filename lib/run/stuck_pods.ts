// A StatefulSet waits for a broken pod to become ready before it replaces any, even once its
// template is mended. Kubernetes' docs say to delete that pod by hand.
import type { Cluster } from "../cluster/cluster.ts";
import { resourceOf } from "../cluster/definitions.ts";
import { readList } from "../cluster/read.ts";
import type { NamedScope } from "../cluster/resource.ts";
import { hasStatus } from "../core/errors.ts";
import { jsonEqual } from "../core/json.ts";
import type { KubeObject } from "../core/object.ts";
import type { WriteOptions } from "../core/options.ts";
import { groupKindOf } from "../core/ref.ts";
import { conditionIf, countOf } from "../core/status.ts";
import { waitAll } from "../wait/wait_all.ts";
import { isObserved } from "../wait/wait_briefly.ts";
import { deleteObject } from "./delete.ts";

const REVISION = "controller-revision-hash";
const PODS = resourceOf("v1", "Pod", true);

interface Written {
  scope: NamedScope;
  previous?: KubeObject;
  written?: KubeObject;
}

/** Whether it is a StatefulSet with unready pods, and a template that not all of its pods have. */
export function mayHaveStuckPods({ previous, written }: Written): boolean {
  if (!previous || !written || groupKindOf(written) !== "StatefulSet.apps") return false;
  const { spec, status = {}, metadata } = written;
  const isBehind = !jsonEqual(previous.spec.template, spec.template) ||
    countOf(status.updatedReplicas) < status.replicas ||
    status.observedGeneration !== metadata.generation;
  const isAllWell = status.observedGeneration === previous.metadata.generation &&
    countOf(status.readyReplicas) >= status.replicas &&
    countOf(status.updatedReplicas) >= status.replicas;
  return isBehind && !isAllWell && spec.updateStrategy?.type !== "OnDelete";
}

/** Deletes the unready pods of an earlier template. */
export async function deleteStuckPods(
  { cluster, options }: { cluster: Cluster; options: WriteOptions & { signal: AbortSignal } },
  { scope, written }: Written,
): Promise<void> {
  // Until the controller has seen the template, it would make the same pod again.
  const { signal, onEvent } = options;
  const [seen] = await waitAll(cluster, [{ scope, written }], { for: isObserved, signal });
  const [set] = seen?.objects ?? [];
  if (!set?.status?.updateRevision || seen?.error) return;
  const warn = (message: string): void => onEvent?.({ type: "warning", message });
  const pods = { resource: PODS, namespace: scope.namespace };
  const labelSelector = `${REVISION},${REVISION}!=${set.status.updateRevision}`;
  const firstToUpdate = countOf(set.spec.ordinals?.start) +
    countOf(set.spec.updateStrategy?.rollingUpdate?.partition);
  try {
    for (const pod of (await readList(cluster, { ...pods, labelSelector }, options)).items) {
      const { name, ownerReferences, deletionTimestamp } = pod.metadata;
      const isDue = ownerReferences?.some(({ uid }) => uid === set.metadata.uid) &&
        Number(name.split("-").at(-1)) >= firstToUpdate;
      if (!isDue || deletionTimestamp || conditionIf(pod, "Ready")) continue;
      await deleteObject(cluster, { ...pods, name }, pod, { signal, onEvent });
      warn(
        `Deleted Pod ${pods.namespace}/${name}, which its StatefulSet would never have replaced`,
      );
    }
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    warn(`Delete the unready pods of StatefulSet ${scope.name} by hand: ${error.message}`);
  }
}
