import type { Manifest } from "../../core/object.ts";
import { groupKindOf, type ObjectRef } from "../../core/ref.ts";
import { CRD } from "../input/kinds.ts";

const EVERYTHING_ELSE = "*";

/** What others need comes first. What could block other writes before it works comes last. */
const STAGES = [
  ["Namespace", CRD, "Project.project.openshift.io", "ProjectRequest.project.openshift.io"],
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
    "ResourceQuota",
    "LimitRange",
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

interface Staged {
  ref: ObjectRef;
  manifest?: Manifest;
}

/** Splits tasks into the groups that run one after another. Deletion takes them in reverse. */
export function inStages<T extends Staged>(tasks: readonly T[]): T[][] {
  const byStage = Map.groupBy(tasks, stageOf);
  return STAGES.map((_, stage) => byStage.get(stage) ?? []).filter((stage) => stage.length > 0);
}

function stageOf({ ref, manifest }: Staged): number | undefined {
  // The token controller deletes such a Secret if it sees it before its account.
  const needsAccount = manifest?.type === "kubernetes.io/service-account-token";
  return STAGE_BY_KIND.get(needsAccount ? EVERYTHING_ELSE : groupKindOf(ref)) ??
    STAGE_BY_KIND.get(EVERYTHING_ELSE);
}
