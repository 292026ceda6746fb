import { InputError } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { groupKindOf, groupOf } from "../core/ref.ts";
import { judgeDataVolume, judgeVm, judgeVmGroup, judgeVmInstance } from "./kubevirt_rules.ts";
import { judgePod } from "./pod_rules.ts";
import {
  conditionIf,
  conditionOf,
  countOf,
  describeCondition,
  describePhase,
  entriesOf,
  staleness,
} from "../core/status.ts";
import { failed, progressing, type Readiness, ready } from "./verdict.ts";
import {
  judgeDaemonSet,
  judgeDeployment,
  judgeJob,
  judgeReplicaSet,
  judgeStatefulSet,
} from "./workload_rules.ts";

type ReadinessRule = (object: Manifest) => Readiness;

const RULES = new Map<string, ReadinessRule>([
  ["Deployment.apps", onceObserved(judgeDeployment)],
  ["StatefulSet.apps", onceObserved(judgeStatefulSet)],
  ["DaemonSet.apps", onceObserved(judgeDaemonSet)],
  ["ReplicaSet.apps", onceObserved(judgeReplicaSet)],
  ["ReplicationController", onceObserved(judgeReplicaSet)],
  ["PodDisruptionBudget.policy", onceObserved(() => ready("observed by its controller"))],
  ["Pod", judgePod],
  ["Job.batch", judgeJob],
  ["CronJob.batch", () => ready("exists")],
  ["PersistentVolumeClaim", byPhase("Bound", "Lost")],
  ["Namespace", byPhase("Active")],
  ["Service", judgeService],
  ["Ingress.networking.k8s.io", judgeIngress],
  ["CustomResourceDefinition.apiextensions.k8s.io", judgeDefinition],
  ["APIService.apiregistration.k8s.io", (service) => byCondition(service, "Available")],
  ["Node", (node) => byCondition(node, "Ready")],
  ["VirtualMachine.kubevirt.io", judgeVm],
  ["VirtualMachineInstance.kubevirt.io", judgeVmInstance],
  ["VirtualMachineInstanceReplicaSet.kubevirt.io", judgeVmGroup],
  ["VirtualMachinePool.pool.kubevirt.io", judgeVmGroup],
  ["DataVolume.cdi.kubevirt.io", judgeDataVolume],
]);

/**
 * Judges whether an object works, from the object alone.
 *
 * Built-in and KubeVirt kinds have rules of their own. Any other kind is judged by the usual
 * conventions: `observedGeneration`, conditions such as `Ready` and `Stalled`, and `phase`.
 *
 * @example A rollout that is under way
 * ```ts
 * import assert from "node:assert/strict";
 * import { readiness } from "@keelson/keelson";
 *
 * const verdict = readiness({
 *   apiVersion: "apps/v1",
 *   kind: "Deployment",
 *   metadata: { name: "web", generation: 5 },
 *   spec: { replicas: 3 },
 *   status: { observedGeneration: 4, replicas: 3, updatedReplicas: 3, availableReplicas: 3 },
 * });
 * assert.equal(verdict.state, "progressing");
 * assert.equal(verdict.reason, "generation 5, controller saw 4");
 * ```
 *
 * @param object An object as the server returned it. Its status may have any shape.
 * @returns The state, the reason for it, and whether it is stuck.
 * @throws {InputError} If it is not an object with an `apiVersion` and a `kind`.
 */
export function readiness(object: Manifest): Readiness {
  if (typeof object?.apiVersion !== "string" || typeof object.kind !== "string") {
    throw new InputError("Cannot judge readiness: expected an object with apiVersion and kind");
  }
  const kind = groupKindOf(object);
  const verdict = (RULES.get(kind) ?? judgeByConvention)(object);
  if (!object.metadata?.deletionTimestamp) return verdict;
  const hasSucceeded = kind === "Job.batch"
    ? verdict.state === "ready"
    : kind === "Pod" && object.status?.phase === "Succeeded";
  return hasSucceeded ? verdict : failed("it is being deleted");
}

/** Whether the status is missing or empty. */
export function hasNoStatus({ status }: Manifest): boolean {
  return !isFields(status) || Object.keys(status).length === 0;
}

/** Whether no rule but the presence of a status stands between this kind and ready. */
export function isJudgedByConvention(object: Manifest): boolean {
  return !RULES.has(groupKindOf(object));
}

/** Until the controller has seen this spec, the counts describe an earlier one. */
function onceObserved(rule: ReadinessRule): ReadinessRule {
  return (object) => {
    const generation = countOf(object.metadata?.generation, 1);
    const observed = countOf(object.status?.observedGeneration, -1);
    if (observed >= Math.max(generation, 0)) return rule(object);
    return progressing(
      `generation ${generation}, controller saw ${observed < 0 ? "none" : observed}`,
    );
  };
}

function byPhase(good: string, bad?: string): ReadinessRule {
  return (object) => {
    const phase = object.status?.phase;
    const verdict = phase === good ? ready : bad && phase === bad ? failed : progressing;
    return verdict(describePhase(object));
  };
}

function byCondition(object: Manifest, type: string): Readiness {
  return (conditionIf(object, type) ? ready : progressing)(describeCondition(object, type));
}

function byAddress({ status }: Manifest, lack: string): Readiness {
  const hasAddress = entriesOf(status?.loadBalancer?.ingress).length > 0;
  return hasAddress ? ready("has an address") : progressing(lack);
}

function judgeService(service: Manifest): Readiness {
  if (service.spec?.type !== "LoadBalancer") return ready("exists");
  return byAddress(service, "no load balancer address yet");
}

function judgeIngress(ingress: Manifest): Readiness {
  return byAddress(ingress, "no address yet (some ingress controllers never publish one)");
}

function judgeDefinition(definition: Manifest): Readiness {
  if (!conditionIf(definition, "NamesAccepted", "False")) {
    return byCondition(definition, "Established");
  }
  return failed(describeCondition(definition, "NamesAccepted"));
}

function judgeByConvention(object: Manifest): Readiness {
  if (hasNoStatus(object)) {
    const group = groupOf(object.apiVersion);
    const isBuiltIn = !group.includes(".") || group.endsWith(".k8s.io");
    return isBuiltIn ? ready("exists") : progressing("no controller has written a status yet");
  }
  const stale = staleness(object, object.status);
  if (stale) return progressing(stale);

  const holds = (type: string): boolean => {
    const condition = conditionIf(object, type);
    return condition !== undefined && !staleness(object, condition);
  };
  const byFreshCondition = (type: string): Readiness | undefined => {
    const condition = conditionOf(object, type);
    const stale = staleness(object, condition);
    if (stale) return progressing(`${type} is out of date: ${stale}`);
    return condition && byCondition(object, type);
  };
  if (holds("Stalled")) return failed(describeCondition(object, "Stalled"));
  if (holds("Reconciling")) return progressing(describeCondition(object, "Reconciling"));
  return byFreshCondition("Ready") ?? byUnfinishedPhase(object) ?? byFreshCondition("Available") ??
    ready("its status shows nothing pending");
}

function byUnfinishedPhase(object: Manifest): Readiness | undefined {
  const { phase } = object.status;
  if (phase === "Failed") return failed(describePhase(object));
  const isUnderWay = ["Pending", "Provisioning", "Progressing"].includes(phase);
  return isUnderWay ? progressing(describePhase(object)) : undefined;
}
