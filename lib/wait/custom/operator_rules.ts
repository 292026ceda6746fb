// Widely used kinds that the general rules would misjudge.
import type { Fields, Manifest } from "../../core/object.ts";
import {
  conditionIf,
  conditionOf,
  countOf,
  describeCondition,
  describePhase,
  entriesOf,
  explained,
  staleness,
  textOf,
  wantedReplicas,
} from "../../core/status.ts";
import {
  failed,
  progressing,
  type Readiness,
  type ReadinessRule,
  ready,
  stuck,
} from "../verdict.ts";
import { countRollout } from "../workload_rules.ts";
import { judgeConditions } from "./conditions.ts";
import { hasNoStatus, judgeByConvention, signsOf, worstOf } from "./conventions.ts";

const GATEWAY_API = "gateway.networking.k8s.io";

const RULES: [string, ReadinessRule][] = [
  ["Rollout.argoproj.io", judgeRollout],
  ["Application.argoproj.io", judgeApplication],
  // These have no status subresource, yet are sure to get a status.
  ["Workflow.argoproj.io", judgeByConvention],
  ["AnalysisRun.argoproj.io", judgeByConvention],
  ["Experiment.argoproj.io", judgeByConvention],
  ["DeploymentConfig.apps.openshift.io", judgeDeploymentConfig],
  ["Subscription.operators.coreos.com", judgeSubscription],
  ["ClusterServiceVersion.operators.coreos.com", judgeServiceVersion],
  [`GatewayClass.${GATEWAY_API}`, needs("Accepted")],
  [`Gateway.${GATEWAY_API}`, needs("Programmed")],
  ...["HTTP", "GRPC", "TLS", "TCP", "UDP"].map((protocol): [string, ReadinessRule] => [
    `${protocol}Route.${GATEWAY_API}`,
    judgeRoute,
  ]),
  [`BackendTLSPolicy.${GATEWAY_API}`, (policy) => byParents(policy, "ancestors")],
  ["ScaledObject.keda.sh", needs("Ready")],
  ["ScaledJob.keda.sh", needs("Ready")],
  ["RabbitmqCluster.rabbitmq.com", needs("AllReplicasReady")],
  ["VolumeSnapshot.snapshot.storage.k8s.io", judgeSnapshot],
];

export const OPERATOR_RULES: [string, ReadinessRule][] = RULES.map(([kind, rule]) => [
  kind,
  (object) => {
    const isUnseen = hasNoStatus(object) || staleness(object, object.status);
    return (isUnseen ? judgeByConvention : rule)(object);
  },
]);

/** For a kind whose other conditions come first, and look like success without this one. */
function needs(type: string): ReadinessRule {
  return (object) => {
    const verdict = judgeByConvention(object);
    if (verdict.state !== "ready") return verdict;
    return (conditionIf(object, type) ? ready : progressing)(describeCondition(object, type));
  };
}

function judgeRollout(rollout: Manifest): Readiness {
  const { metadata, status } = rollout;
  const wanted = textOf(metadata?.annotations?.["rollout.argoproj.io/workload-generation"]);
  if (wanted && wanted !== status.workloadObservedGeneration) {
    return progressing(`its controller has not seen generation ${wanted} of the workload`);
  }
  const { counts, isComplete } = countRollout(rollout);
  const progress = conditionOf(rollout, "Progressing");
  if (status.abort === true) return failed(explained(`${counts}; aborted`, progress));
  // A spec is invalid also while a Service or template that it names is missing.
  if (conditionIf(rollout, "InvalidSpec")) return stuck(describeCondition(rollout, "InvalidSpec"));
  const described = status.phase ? `${counts}; ${describePhase(rollout)}` : counts;
  if (status.phase === "Degraded") return stuck(described);
  if (progress?.reason === "ProgressDeadlineExceeded") return stuck(explained(counts, progress));
  // Releases before 1.0 write no phase.
  const isDone = status.phase
    ? status.phase === "Healthy"
    : isComplete && entriesOf(status.pauseConditions).length === 0;
  return (isDone ? ready : progressing)(described);
}

function judgeApplication({ spec, status }: Manifest): Readiness {
  const health = textOf(status.health?.status) || "Unknown";
  const sync = textOf(status.sync?.status) || "Unknown";
  const described = `health ${health}, sync ${sync}`;
  const error = entriesOf(status.conditions).find(({ type }) => textOf(type).endsWith("Error"));
  if (error || health === "Degraded") return stuck(explained(described, error));
  // Without automated sync, a difference from Git stays until someone asks for a sync.
  const automated = spec?.syncPolicy?.automated;
  const isSyncDue = automated && automated.enabled !== false && sync !== "Synced" ||
    status.operationState?.phase === "Running";
  return (health === "Healthy" && !isSyncDue ? ready : progressing)(described);
}

function judgeDeploymentConfig(config: Manifest): Readiness {
  const { status } = config;
  const progress = conditionOf(config, "Progressing");
  const counts = `${countOf(status.availableReplicas)} of ${wantedReplicas(config)} available`;
  const described = explained(counts, progress);
  if (progress?.status === "False") {
    // An image trigger may yet start another rollout, but one that has run out is not retried.
    return (progress.reason === "ProgressDeadlineExceeded" ? failed : stuck)(described);
  }
  if (progress?.reason !== "NewReplicationControllerAvailable") return progressing(described);
  if (countOf(status.unavailableReplicas) > 0) return progressing(counts);
  // With none missing, its controller wants none, as after each rollout of a test configuration.
  if (countOf(status.replicas) === 0) return ready("rolled out, and scaled to 0");
  return (countOf(status.availableReplicas) === wantedReplicas(config) ? ready : progressing)(
    counts,
  );
}

function judgeSubscription(subscription: Manifest): Readiness {
  const { installedCSV, currentCSV, state } = subscription.status;
  const problem = ["ResolutionFailed", "InstallPlanFailed", "BundleUnpackFailed"]
    .find((type) => conditionIf(subscription, type));
  if (problem) return stuck(describeCondition(subscription, problem));
  const installed = textOf(installedCSV);
  if (installed && state === "AtLatestKnown") return ready(`${installed} is installed`);
  if (conditionIf(subscription, "InstallPlanPending")?.reason === "RequiresApproval") {
    const note = `the plan for ${textOf(currentCSV)} awaits approval`;
    return installed ? ready(`${installed} is installed; ${note}`) : stuck(note);
  }
  if (conditionIf(subscription, "CatalogSourcesUnhealthy")) {
    return stuck(describeCondition(subscription, "CatalogSourcesUnhealthy"));
  }
  return progressing(state ? `state ${textOf(state)}` : "nothing is installed yet");
}

/** OLM takes one out of `Failed` again once what it lacked is there. */
function judgeServiceVersion(version: Manifest): Readiness {
  const { phase } = version.status;
  const verdict = phase === "Succeeded" ? ready : phase === "Failed" ? stuck : progressing;
  return verdict(describePhase(version));
}

function judgeSnapshot(snapshot: Manifest): Readiness {
  if (snapshot.status.readyToUse === true) return ready("ready to use");
  return signsOf(snapshot).find((sign) => sign.stuck) ?? progressing("not ready to use yet");
}

function judgeRoute(route: Manifest): Readiness {
  const reported = entriesOf(route.status.parents).map(({ parentRef }) => parentRef?.name);
  const silent = entriesOf(route.spec?.parentRefs).find(({ name }) => !reported.includes(name));
  const verdict = byParents(route, "parents");
  if (verdict.state !== "ready" || !silent) return verdict;
  return progressing(`no status from its parent ${textOf(silent.name)} yet`);
}

/** Each parent must have accepted the object. */
function byParents(object: Manifest, field: string): Readiness {
  const all = entriesOf(object.status[field]);
  const isCurrent = ({ conditions }: Fields): boolean =>
    !entriesOf(conditions).some((condition) => staleness(object, condition));
  // A controller that has seen this spec may leave an entry for a parent that it no longer names.
  const upToDate = new Set(all.filter(isCurrent).map(({ controllerName }) => controllerName));
  const signs = all.flatMap((parent, index) => {
    if (!isCurrent(parent) && upToDate.has(parent.controllerName)) return [];
    const place = `${field}[${index}]: `;
    const accepted = conditionOf({ status: parent }, "Accepted");
    const signs = judgeConditions(object, parent.conditions, place);
    return accepted ? signs : [...signs, progressing(`${place}no Accepted condition`)];
  });
  return worstOf(signs) ?? progressing("no controller has accepted it yet");
}
