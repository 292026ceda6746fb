// Verdicts that need more than the object itself.
import type { Resource } from "../cluster/resource.ts";
import type { KubeObject } from "../core/object.ts";
import { groupKindOf } from "../core/ref.ts";
import { runStrategyOf } from "./kubevirt_rules.ts";
import { hasNoStatus, isJudgedByConvention, readiness } from "./readiness.ts";
import { textOf } from "../core/status.ts";
import type { RelatedObjects } from "./related_objects.ts";
import { type Readiness, ready } from "./verdict.ts";

/** A custom kind with no status subresource is plain data, which no controller will report on. */
export function lacksStatusForGood(object: KubeObject, resource: Resource): boolean {
  return hasNoStatus(object) && !resource.subresources.includes("status") &&
    isJudgedByConvention(object) && readiness(object).state !== "ready";
}

export function dependsOnRelated(object: KubeObject): boolean {
  return isUnclaimed(object) || hasRunOnce(object);
}

/** Nothing if the fact changes nothing, or cannot be read. */
export async function judgeByRelated(
  object: KubeObject,
  related: RelatedObjects,
): Promise<Readiness | undefined> {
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
