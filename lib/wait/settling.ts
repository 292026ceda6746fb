// Some readiness proves little: a container with no probe is ready the moment that it starts, and a
// status with no observedGeneration may be about the last spec. Such a verdict must last a while.
import { clock } from "../core/clock.ts";
import { formatDuration } from "../core/duration.ts";
import { jsonEqual } from "../core/json.ts";
import type { KubeObject } from "../core/object.ts";
import { podSpecOf } from "../core/pod_needs.ts";
import { groupKindOf } from "../core/ref.ts";
import { countOf, entriesOf, textOf, wantedReplicas } from "../core/status.ts";
import type { RelatedObjects } from "./related_objects.ts";
import { hasNewSpec, mayLag } from "./stale_status.ts";
import { progressing, type Readiness } from "./verdict.ts";
import { hasNewTemplate } from "./workload_rules.ts";

const SETTLING_MS = 10_000;
const PERIOD = formatDuration(SETTLING_MS);
const KEEPS_PODS_UP = /^(Deployment|StatefulSet|DaemonSet|ReplicaSet)\.apps$/;

/** Something that must last for the period. */
interface Trial {
  /** Changes when it starts again. */
  key: string;
  /** By the cluster's clock. 0 or NaN if unknown. */
  startedAt: number;
  reason: string;
}

export function needsSettling(object: KubeObject, before?: KubeObject): boolean {
  return unprobedContainers(object).length > 0 || awaitsStatus(object, before);
}

/** One unbroken stretch in which an object looks ready. */
export class Settling {
  /** When it is worth looking again, by `clock.now()`. */
  dueAt = Infinity;
  readonly #endings = new Map<string, number>();

  constructor(readonly before?: KubeObject) {}

  /** The verdict `held`, once nothing is left on trial. */
  async judge(object: KubeObject, held: Readiness, related: RelatedObjects): Promise<Readiness> {
    // A run that was killed has left only the cluster's timestamps. After a write of our own, the
    // cluster has also told the time, to the second, so our clock need not agree with it.
    const told = hasNewSpec(object, this.before) && lastWrite(object);
    const now = told ? told - 1000 : Date.now();
    const open = (await this.#trials(object, related)).flatMap(({ key, startedAt, reason }) => {
      const ageMs = startedAt ? Math.max(now - startedAt, 0) : 0;
      const endsAt = this.#endings.get(key) ?? clock.now() + SETTLING_MS - ageMs;
      this.#endings.set(key, endsAt);
      return endsAt > clock.now() ? { endsAt, reason } : [];
    });
    const [last] = open.sort((a, b) => b.endsAt - a.endsAt);
    this.dueAt = last?.endsAt ?? Infinity;
    return last ? progressing(`${held.reason}; ${last.reason}`) : held;
  }

  async #trials(object: KubeObject, related: RelatedObjects): Promise<Trial[]> {
    const names = unprobedContainers(object);
    if (names.length === 0) {
      const reason = `its controller has ${PERIOD} to write a new status`;
      return [{ key: "status", startedAt: lastWrite(object, "f:spec"), reason }];
    }
    const pods = (await related.podsOf(object)).all.filter(isRunning);
    if (pods.length > 0) return pods.flatMap((pod) => containerTrials(pod, names));
    // Its pods cannot be read, but a crash would also show in its own status.
    if (this.before && startsNoPod(this.before, object)) return [];
    const reason = `with no readiness probe, it must stay ready for ${PERIOD}`;
    return [{ key: "workload", startedAt: lastWrite(object), reason }];
  }
}

function containerTrials({ metadata, status }: KubeObject, names: string[]): Trial[] {
  const unprobed = entriesOf(status.containerStatuses).filter(({ name }) => names.includes(name));
  return unprobed.map(({ name, state, restartCount }) => ({
    // One that is down starts its period anew at each look.
    key: [metadata.uid, name, restartCount, state?.running ? "" : clock.now()].join("/"),
    startedAt: Date.parse(state?.running?.startedAt),
    reason: `container ${textOf(name)} of Pod ${textOf(metadata.name)} has no readiness probe, ` +
      `so it must stay up for ${PERIOD}${countOf(restartCount) > 0 ? " since its restart" : ""}`,
  }));
}

/** A liveness probe does not count, since readiness does not wait for it. */
function unprobedContainers(object: KubeObject): string[] {
  const { spec, status } = object;
  const kind = groupKindOf(object);
  const hasPodsUp = kind === "Pod"
    ? isRunning(object)
    : KEEPS_PODS_UP.test(kind) && countOf(status?.availableReplicas ?? status?.numberAvailable) > 0;
  if (!hasPodsUp || countOf(spec?.minReadySeconds) > 0) return [];
  return entriesOf(podSpecOf(object)?.containers)
    .filter(({ readinessProbe, startupProbe }) => !readinessProbe && !startupProbe)
    .map(({ name }) => name);
}

function isRunning({ status }: KubeObject): boolean {
  return status?.phase === "Running";
}

function startsNoPod(before: KubeObject, after: KubeObject): boolean {
  return before.metadata.uid === after.metadata.uid && hasNewSpec(after, before) &&
    !hasNewTemplate(after, before) &&
    wantedReplicas(after) <= wantedReplicas(before);
}

/** Whether the status is older than the spec, and does not say which spec it is about. */
function awaitsStatus(object: KubeObject, before?: KubeObject): boolean {
  const { status, metadata } = object;
  if (!mayLag(object) || !status || before?.metadata.uid !== metadata.uid) return false;
  const parts = [status, ...entriesOf(status.conditions)];
  if (parts.some((part) => Number(part.observedGeneration) === metadata.generation)) return false;
  if (hasNewSpec(object, before)) return jsonEqual(status, before?.status);
  // An earlier run may have been killed just after it wrote the spec.
  const wasLeftAlone = lastWrite(object, "f:spec") === lastWrite(before!, "f:spec");
  return wasLeftAlone && lastWrite(object, "f:spec") > lastWrite(object, "f:status");
}

/** When the server last took a write, or one by an owner of `field`. 0 if it does not say. */
function lastWrite({ metadata }: KubeObject, field?: string): number {
  const owners = entriesOf(metadata.managedFields)
    .filter(({ fieldsV1 }) => !field || fieldsV1?.[field]);
  return Math.max(0, ...owners.map(({ time }) => Date.parse(time) || 0));
}
