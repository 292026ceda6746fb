import { InputError } from "../core/errors.ts";
import { jsonEqual } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { compareQuantities } from "../core/quantity.ts";
import { groupKindOf, groupOf } from "../core/ref.ts";
import { isConfiguration, judgeConfiguration } from "./custom/configuration_kinds.ts";
import { byStandardConditions, judgeByConvention } from "./custom/conventions.ts";
import { OPERATOR_RULES } from "./custom/operator_rules.ts";
import { judgeDataVolume, judgeVm, judgeVmGroup, judgeVmInstance } from "./kubevirt_rules.ts";
import { judgePod } from "./pod_rules.ts";
import {
  conditionIf,
  countOf,
  describeCondition,
  describePhase,
  entriesOf,
} from "../core/status.ts";
import {
  failed,
  progressing,
  type Readiness,
  type ReadinessRule,
  ready,
  stuck,
} from "./verdict.ts";
import {
  judgeDaemonSet,
  judgeDeployment,
  judgeJob,
  judgeReplicaSet,
  judgeStatefulSet,
} from "./workload_rules.ts";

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
  ["PersistentVolumeClaim", judgeClaim],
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
  ...OPERATOR_RULES,
]);

/** Other groups in `k8s.io`, such as Gateway API's, are custom resources like any other. */
const BUILT_IN_GROUPS = new Set(
  `admissionregistration apiextensions apiregistration authentication authorization certificates
  coordination discovery events flowcontrol.apiserver internal.apiserver metrics networking node
  rbac.authorization resource scheduling storage storagemigration`
    .split(/\s+/).map((name) => `${name}.k8s.io`),
);

/**
 * Judges whether an object works, from the object alone.
 *
 * Built-in kinds and those of widely used operators have rules of their own. Any other kind is
 * judged by convention: `observedGeneration`, conditions, words such as `phase`, and replica counts.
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
 * @returns The state, the reason for it, and whether it is stuck or a guess.
 * @throws {InputError} If it is not an object with an `apiVersion` and a `kind`.
 */
export function readiness(object: Manifest): Readiness {
  if (typeof object?.apiVersion !== "string" || typeof object.kind !== "string") {
    throw new InputError("Cannot judge readiness: expected an object with apiVersion and kind");
  }
  const verdict = (ruleFor(object) ?? judgeByConvention)(object);
  if (!object.metadata?.deletionTimestamp || isFinished(object)) return verdict;
  return failed("it is being deleted");
}

/** A Job or Pod that has run to its end, and will not change again. */
export function isFinished(object: Manifest): boolean {
  const kind = groupKindOf(object);
  if (kind === "Pod") return ["Succeeded", "Failed"].includes(object.status?.phase);
  return kind === "Job.batch" && ["Complete", "Failed"].some((type) => conditionIf(object, type));
}

/** Whether only the general rules apply to it. */
export function isJudgedByConvention(object: Manifest): boolean {
  return !ruleFor(object);
}

export function isBuiltIn({ apiVersion }: Manifest): boolean {
  const group = groupOf(apiVersion);
  return !group.includes(".") || BUILT_IN_GROUPS.has(group);
}

function ruleFor(object: Manifest): ReadinessRule | undefined {
  const own = RULES.get(groupKindOf(object));
  if (own) return own;
  if (isBuiltIn(object)) return judgeOtherBuiltIn;
  return isConfiguration(object) ? judgeConfiguration : undefined;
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

function judgeClaim(claim: Manifest): Readiness {
  const verdict = byPhase("Bound", "Lost")(claim);
  const wanted = claim.spec?.resources?.requests?.storage;
  const capacity = claim.status?.capacity?.storage;
  if (verdict.state !== "ready" || compareQuantities(wanted, capacity) !== 1) return verdict;
  const resize = `its resize from ${capacity} to ${wanted} is pending`;
  const error = ["ControllerResizeError", "NodeResizeError"].find((one) => conditionIf(claim, one));
  const type = error ?? "FileSystemResizePending";
  if (!conditionIf(claim, type)) return progressing(resize);
  return (error ? stuck : progressing)(`${resize}; ${describeCondition(claim, type)}`);
}

function judgeService(service: Manifest): Readiness {
  if (service.spec?.type !== "LoadBalancer") return ready("exists");
  return byAddress(service, "no load balancer address yet");
}

function judgeIngress(ingress: Manifest): Readiness {
  return byAddress(ingress, "no address yet (some ingress controllers never publish one)");
}

function judgeDefinition(definition: Manifest): Readiness {
  const { spec, status } = definition;
  // The server keeps the condition of a clash that the author has since taken back.
  const isMended = spec?.names && jsonEqual(spec.names, status?.acceptedNames);
  if (isMended || !conditionIf(definition, "NamesAccepted", "False")) {
    return byCondition(definition, "Established");
  }
  return failed(describeCondition(definition, "NamesAccepted"));
}

function judgeOtherBuiltIn(object: Manifest): Readiness {
  const phase = object.status?.phase;
  const verdict = phase === "Failed" ? failed : phase === "Pending" ? progressing : undefined;
  return byStandardConditions(object) ?? verdict?.(describePhase(object)) ?? ready("exists");
}
