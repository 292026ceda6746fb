// Kinds that only configure something else. Many declare a status that nothing ever writes.
import type { Manifest } from "../../core/object.ts";
import { conditionOf } from "../../core/status.ts";
import { groupKindOf, groupOf } from "../../core/ref.ts";
import { type Readiness, ready } from "../verdict.ts";
import { judgeByConvention, signsOf } from "./conventions.ts";

/** By API group. `*` stands for all of its kinds. */
const KINDS = new Map(
  Object.entries({
    "networking.istio.io": "*",
    "security.istio.io": "*",
    "telemetry.istio.io": "*",
    "extensions.istio.io": "*",
    "monitoring.coreos.com":
      "ServiceMonitor PodMonitor Probe ScrapeConfig PrometheusRule AlertmanagerConfig",
    "argoproj.io": "CronWorkflow WorkflowTemplate ClusterWorkflowTemplate AnalysisTemplate " +
      "ClusterAnalysisTemplate AppProject",
    "notification.toolkit.fluxcd.io": "Alert Provider",
    "gateway.networking.k8s.io": "ReferenceGrant",
    "snapshot.storage.k8s.io": "VolumeSnapshotClass",
    "autoscaling.k8s.io": "VerticalPodAutoscaler",
    "policy.networking.k8s.io": "*",
    "secrets-store.csi.x-k8s.io": "SecretProviderClass",
    "k8s.cni.cncf.io": "NetworkAttachmentDefinition",
    "cilium.io": "CiliumNetworkPolicy CiliumClusterwideNetworkPolicy",
    "projectcalico.org": "NetworkPolicy GlobalNetworkPolicy NetworkSet GlobalNetworkSet",
    "metallb.io": "IPAddressPool L2Advertisement BGPAdvertisement BGPPeer",
    "traefik.io": "*",
    "traefik.containo.us": "*",
    "cloud.google.com": "BackendConfig",
    "networking.gke.io": "FrontendConfig",
    "elbv2.k8s.aws": "IngressClassParams",
    "keda.sh": "TriggerAuthentication ClusterTriggerAuthentication",
    "tekton.dev": "Task ClusterTask Pipeline StepAction",
    "triggers.tekton.dev": "Trigger TriggerBinding ClusterTriggerBinding TriggerTemplate",
    "apiextensions.crossplane.io": "Composition EnvironmentConfig",
    "pkg.crossplane.io": "DeploymentRuntimeConfig ImageConfig",
    "opentelemetry.io": "Instrumentation",
    "instancetype.kubevirt.io": "*",
  }).map(([group, kinds]) => [group, kinds.split(" ")]),
);

/** Each Crossplane provider has these in a group of its own. */
const PROVIDER_CONFIG = /^(?:Cluster)?ProviderConfig\..*\b(?:crossplane|upbound)\.io$/;

export function isConfiguration(object: Manifest): boolean {
  const kind = groupKindOf(object);
  // Flux fetches no index for a registry, so it has nothing to report.
  if (kind === "HelmRepository.source.toolkit.fluxcd.io") return object.spec?.type === "oci";
  const kinds = KINDS.get(groupOf(object.apiVersion)) ?? [];
  return kinds.includes("*") || kinds.includes(object.kind ?? "") || PROVIDER_CONFIG.test(kind);
}

/** Ready once it exists, unless a controller does report, and objects to it. */
export function judgeConfiguration(object: Manifest): Readiness {
  if (conditionOf(object, "Ready")) return judgeByConvention(object);
  return signsOf(object).find((sign) => sign.stuck) ?? ready("exists, and is only configuration");
}
