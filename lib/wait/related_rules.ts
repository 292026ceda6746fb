// Verdicts that need more than the object itself.
import type { Resource } from "../cluster/resource.ts";
import type { KubeObject } from "../core/object.ts";
import { groupKindOf } from "../core/ref.ts";
import { hasNoStatus } from "./custom/conventions.ts";
import { runStrategyOf } from "./kubevirt_rules.ts";
import { isJudgedByConvention, readiness } from "./readiness.ts";
import { textOf } from "../core/status.ts";
import type { RelatedObjects } from "./related_objects.ts";
import { timedOutReplicaSet } from "./stale_status.ts";
import type { TrackedObject } from "./tracked_object.ts";
import { progressing, type Readiness, ready } from "./verdict.ts";

/** A custom kind with no status subresource is plain data, which no controller will report on. */
export function lacksStatusForGood(object: KubeObject, resource: Resource): boolean {
  return hasNoStatus(object) && !resource.subresources.includes("status") &&
    isJudgedByConvention(object);
}

export function dependsOnRelated({ object, goal, suspected, held }: TrackedObject): boolean {
  if (suspected || held) return true;
  return goal === "ready" && (isUnclaimed(object) || hasRunOnce(object));
}

/** Nothing if the verdict on the object alone stands. */
export async function judgeByRelated(
  { object, suspected, held }: TrackedObject,
  related: RelatedObjects,
): Promise<Readiness | undefined> {
  if (held) return await held.settling.judge(object, held.verdict, related);
  if (suspected) {
    const { replicaSet } = await related.podsOf(object);
    const isOld = replicaSet && replicaSet.metadata.name !== timedOutReplicaSet(object);
    return isOld ? progressing(`${suspected.reason} That was an earlier rollout`) : suspected;
  }
  if (isUnclaimed(object)) {
    const name = object.spec.storageClassName;
    const storageClass = await related.storageClass(name);
    if (storageClass?.volumeBindingMode !== "WaitForFirstConsumer") return undefined;
    return ready(`pending until a pod uses it, as StorageClass ${name} asks`);
  }
  const instance = hasRunOnce(object) ? await related.instanceOf(object) : undefined;
  const verdict = instance && readiness(instance);
  return verdict && { ...verdict, reason: `its instance: ${verdict.reason}` };
}

function isUnclaimed(claim: KubeObject): boolean {
  return groupKindOf(claim) === "PersistentVolumeClaim" && claim.status?.phase === "Pending" &&
    textOf(claim.spec?.storageClassName) !== "" && !claim.spec.volumeName &&
    !claim.metadata.annotations?.["volume.kubernetes.io/selected-node"];
}

function hasRunOnce(vm: KubeObject): boolean {
  return groupKindOf(vm) === "VirtualMachine.kubevirt.io" && runStrategyOf(vm) === "Once" &&
    vm.status?.created === true && vm.status.printableStatus === "Stopped";
}
