import type { KubeObject, Manifest } from "../../core/object.ts";
import { groupKindOf } from "../../core/ref.ts";
import { choice, list, type Rule } from "../../core/rules.ts";
import { CRD } from "./kinds.ts";

/** The kinds whose deletion can take data with it. */
export type DataKind =
  | "Namespace"
  | "Project"
  | "CustomResourceDefinition"
  | "PersistentVolume"
  | "PersistentVolumeClaim"
  | "VolumeSnapshot"
  | "VolumeSnapshotContent"
  | "DataVolume"
  | "VirtualMachine"
  | "VirtualMachinePool"
  | "StatefulSet";

const always = (): boolean => true;

/** What would be lost, and when. */
const LOSSES = new Map<string, [string, (object: KubeObject) => boolean]>([
  ["Namespace", ["everything in it", always]],
  ["Project.project.openshift.io", ["everything in it", always]],
  [CRD, ["every object of its kind", always]],
  ["PersistentVolume", ["its data", always]],
  ["PersistentVolumeClaim", ["its data", always]],
  ["VolumeSnapshot.snapshot.storage.k8s.io", ["its data", always]],
  ["VolumeSnapshotContent.snapshot.storage.k8s.io", ["its data", always]],
  ["DataVolume.cdi.kubevirt.io", ["its data", always]],
  ["VirtualMachine.kubevirt.io", [
    "its disks",
    ({ spec }) => spec?.dataVolumeTemplates?.length > 0,
  ]],
  ["VirtualMachinePool.pool.kubevirt.io", [
    "its machines' disks",
    ({ spec }) => spec?.virtualMachineTemplate?.spec?.dataVolumeTemplates?.length > 0,
  ]],
  ["StatefulSet.apps", [
    "its claims",
    ({ spec }) => spec?.persistentVolumeClaimRetentionPolicy?.whenDeleted === "Delete",
  ]],
]);

export const DATA_KIND_LIST: Rule = list(
  choice(...LOSSES.keys().map((groupKind) => groupKind.replace(/\..*/, ""))),
);

/** What goes with `live` when it is deleted, such as "its data". */
export function lossWith(live: KubeObject): string | undefined {
  const [loss, applies] = LOSSES.get(groupKindOf(live)) ?? [];
  return applies?.(live) ? loss : undefined;
}

/** Why `live` must not be deleted on our own initiative, unless its kind was allowed. */
export function dataAtRisk(live: KubeObject, allowed: readonly string[] = []): string | undefined {
  const loss = lossWith(live);
  if (!loss || allowed.includes(live.kind)) return undefined;
  return `Deleting it would lose ${loss}: to accept that, allow data loss for ${live.kind}`;
}

export function deletesScaledClaims({ kind, spec }: Manifest): boolean {
  return kind === "StatefulSet" &&
    spec?.persistentVolumeClaimRetentionPolicy?.whenScaled === "Delete";
}
