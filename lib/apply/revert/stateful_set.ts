import { resourceOf } from "../../cluster/definitions.ts";
import { readList } from "../../cluster/read.ts";
import { hasStatus } from "../../core/errors.ts";
import { jsonEqual } from "../../core/json.ts";
import type { KubeObject } from "../../core/object.ts";
import { groupKindOf } from "../../core/ref.ts";
import { conditionIf } from "../../core/status.ts";
import { deleteObject } from "../../run/delete.ts";
import { waitAll } from "../../wait/wait_all.ts";
import type { Reversal, RevertRun } from "./reversal.ts";

const REVISION = "controller-revision-hash";
const PODS = resourceOf("v1", "Pod", true);

/**
 * An ordered StatefulSet waits for a broken pod to become ready before it replaces any, even once
 * its template is mended. This deletes the unready pods of the revision that was reverted.
 */
export async function deleteStuckPods(
  { cluster, options }: RevertRun,
  { ref, scope, object: written, result, entry: { before, after } }: Reversal,
): Promise<void> {
  if (groupKindOf(ref) !== "StatefulSet.apps" || !before || !after || !written) return;
  const isAsBefore = ({ spec }: KubeObject): boolean =>
    jsonEqual(spec.template, before.spec.template);
  // A repeat finishes an earlier revert, but leaves a later release alone.
  const isDue = result?.action === "updated" ||
    result?.action === "unchanged" && isAsBefore(written);
  if (!isDue || isAsBefore(after) || written.spec.updateStrategy?.type === "OnDelete") return;
  // Until the controller has seen the template, it would make the same pod again.
  const isObserved = ({ metadata, status }: KubeObject): boolean =>
    status?.observedGeneration >= (metadata.generation ?? 0);
  const { signal, onEvent } = options;
  const [seen] = await waitAll(cluster, [{ scope, written }], { for: isObserved, signal });
  const [set] = seen?.objects ?? [];
  if (!set || seen?.error) return;
  const warn = (message: string): void => onEvent?.({ type: "warning", message });
  const pods = { resource: PODS, namespace: scope.namespace };
  // The run's own revision has no name until the controller has seen it, so the others are named.
  const sound = [set.status.updateRevision, before.status?.currentRevision].filter(Boolean);
  const labelSelector = `${REVISION},${REVISION} notin (${sound.join(",")})`;
  try {
    for (const pod of (await readList(cluster, { ...pods, labelSelector }, options)).items) {
      const { name, ownerReferences } = pod.metadata;
      const isOurs = ownerReferences?.some(({ uid }) => uid === set.metadata.uid);
      if (!isOurs || conditionIf(pod, "Ready")) continue;
      await deleteObject(cluster, { ...pods, name }, pod, options);
      warn(`Deleted Pod ${ref.namespace}/${name}, which its StatefulSet would never have replaced`);
    }
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    warn(`Delete the unready pods of StatefulSet ${ref.name} by hand: ${error.message}`);
  }
}
