import type { Manifest } from "../../core/object.ts";
import { groupKindOf, type ObjectRef } from "../../core/ref.ts";
import { CRD } from "../input/kinds.ts";
import { hasWave, waveOf } from "../input/annotations.ts";

const EVERYTHING_ELSE = "*";

/** What others need comes first. What could block other writes before it works comes last. */
const STAGES = [
  ["Namespace", CRD, "Project.project.openshift.io", "ProjectRequest.project.openshift.io"],
  ["ResourceQuota", "LimitRange"],
  [
    "ServiceAccount",
    "Role.rbac.authorization.k8s.io",
    "ClusterRole.rbac.authorization.k8s.io",
    "ConfigMap",
    "Secret",
    "StorageClass.storage.k8s.io",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Service",
    "IngressClass.networking.k8s.io",
    "NetworkPolicy.networking.k8s.io",
    "PodDisruptionBudget.policy",
    "PriorityClass.scheduling.k8s.io",
    "RuntimeClass.node.k8s.io",
  ],
  ["RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io"],
  [EVERYTHING_ELSE],
  [
    "MutatingWebhookConfiguration.admissionregistration.k8s.io",
    "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
    "MutatingAdmissionPolicyBinding.admissionregistration.k8s.io",
    "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io",
    "APIService.apiregistration.k8s.io",
  ],
];

const STAGE_BY_KIND = new Map(STAGES.flatMap((kinds, stage) => kinds.map((kind) => [kind, stage])));

const TITLES = [
  "Namespaces and CRDs",
  "Quotas",
  "Settings",
  "Role bindings",
  "Wave",
  "Admission rules",
];
const WAVES = STAGE_BY_KIND.get(EVERYTHING_ELSE) as number;

interface Staged {
  ref: ObjectRef;
  manifest?: Manifest;
  object?: Manifest;
}

export interface Stage<T> {
  objects: T[];
  /** Set for the stages of workloads and custom resources. */
  wave?: number;
  title: string;
}

/** Splits objects into the groups that are written one after another, and deleted in reverse. */
export function inStages<T extends Staged>(objects: readonly T[]): Stage<T>[] {
  const byStage = Map.groupBy(objects, stageOf);
  return TITLES.flatMap((title, stage): Stage<T>[] => {
    const objects = byStage.get(stage) ?? [];
    if (stage !== WAVES) return objects.length > 0 ? [{ objects, title }] : [];
    return [...Map.groupBy(objects, (one) => waveOf(one.manifest ?? one.object))]
      .sort(([a], [b]) => a - b)
      .map(([wave, objects]) => ({ objects, wave, title: `${title} ${wave}` }));
  });
}

function stageOf({ ref, object, manifest = object }: Staged): number {
  // The token controller deletes such a Secret if it sees it before its account.
  if (manifest?.type === "kubernetes.io/service-account-token") return WAVES;
  const stage = STAGE_BY_KIND.get(groupKindOf(ref)) ?? WAVES;
  return stage > WAVES && hasWave(manifest) ? WAVES : stage;
}
