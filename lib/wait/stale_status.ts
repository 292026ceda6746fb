// A status may still describe the spec that a write has just replaced.
import { jsonEqual } from "../core/json.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { groupKindOf, groupOf } from "../core/ref.ts";
import { conditionOf, textOf } from "../core/status.ts";
import { isConfiguration } from "./custom/configuration_kinds.ts";
import { isBuiltIn } from "./readiness.ts";
import { guessed, progressing, type Readiness, stuck } from "./verdict.ts";

/** Weakens a verdict that rests on what the object showed `before` its spec was changed. */
export function discountOldStatus(
  verdict: Readiness,
  object: KubeObject,
  before: KubeObject | undefined,
): Readiness {
  if (before?.metadata.uid !== object.metadata.uid || !hasNewSpec(object, before)) return verdict;
  const deadline = missedDeadlineOf(object);
  const isOld = deadline
    ? jsonEqual(deadline, conditionOf(before ?? {}, "Progressing"))
    : mayLag(object) && jsonEqual(object.status, before?.status);
  if (!isOld || verdict.guessed) return verdict;
  const reason = `${verdict.reason}, but that dates from before this change`;
  if (verdict.state === "failed") return (deadline ? progressing : stuck)(reason);
  return verdict.state === "ready" && !deadline ? guessed(reason) : verdict;
}

/** Whether the object was made, or given another spec, since `before`. */
export function hasNewSpec({ metadata }: KubeObject, before: KubeObject | undefined): boolean {
  return before?.metadata.uid !== metadata.uid ||
    before?.metadata.generation !== metadata.generation;
}

/**
 * The ReplicaSet that ran out of time. A Deployment that goes back to an earlier ReplicaSet keeps
 * the condition until its next progress, although it reports the new generation as observed.
 */
export function timedOutReplicaSet(object: KubeObject): string | undefined {
  return /^ReplicaSet "([^"]+)"/.exec(textOf(missedDeadlineOf(object)?.message))?.[1];
}

function missedDeadlineOf(object: KubeObject): Fields | undefined {
  if (groupKindOf(object) !== "Deployment.apps" || object.spec?.paused) return undefined;
  const progress = conditionOf(object, "Progressing");
  return progress?.reason === "ProgressDeadlineExceeded" ? progress : undefined;
}

/** The rules for Kubernetes and KubeVirt know which parts of a status outlast a change. */
export function mayLag(object: KubeObject): boolean {
  return !isBuiltIn(object) && !isConfiguration(object) &&
    !groupOf(object.apiVersion).endsWith("kubevirt.io");
}
