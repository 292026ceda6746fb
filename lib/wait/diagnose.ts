import type { Fields, KubeObject } from "../core/object.ts";
import { groupKindOf } from "../core/ref.ts";
import { containersOf, judgePod, judgeWaitingContainers } from "./pod_rules.ts";
import { countOf, describeCondition, entriesOf, explanationOf, textOf } from "../core/status.ts";
import type { RelatedObjects } from "./related_objects.ts";

const MOST_PODS = 5;
const MOST_EVENTS = 5;
const RESTARTS_OF_A_LOOP = 2;

/** Lines that say what holds an object up: its finalizers, its pods and the latest warnings. */
export async function diagnose(object: KubeObject, related?: RelatedObjects): Promise<string[]> {
  if (!related) return describeDeletion(object);
  const { all, replicaSet } = await related.podsOf(object);
  const unready = all.filter((pod) => judgePod(pod).state !== "ready");
  const shown = unready.slice(0, MOST_PODS);
  const subjects = new Set([object, ...replicaSet ? [replicaSet] : [], ...shown]);
  const events = await Promise.all([...subjects].map((one) => warningsAbout(one, related)));
  return [
    ...describeDeletion(object),
    ...shown.map(describePod),
    ...unready.length > MOST_PODS ? [`and ${unready.length - MOST_PODS} more unready pods`] : [],
    ...describeEvents(events.flat()),
  ];
}

/** Why one of the object's current pods is not getting anywhere, if one is not. */
export async function findStuckPod(
  object: KubeObject,
  related: RelatedObjects,
): Promise<string | undefined> {
  const pod = (await related.podsOf(object)).current.find((pod) => {
    const { state, stuck } = judgePod(pod);
    // A pod that has ended is its controller's to replace.
    if (state === "ready" || pod.status?.phase === "Failed") return false;
    // A crash loop shows CrashLoopBackOff only between tries.
    const isLooping = containersOf(pod).some(({ status }) =>
      !status.ready && countOf(status.restartCount) >= RESTARTS_OF_A_LOOP
    );
    return stuck || state === "failed" || isLooping;
  });
  return pod && `Pod ${pod.metadata.name}: ${judgePod(pod).reason}`;
}

/** The event of a failed probe or hook quotes what the container printed. */
async function warningsAbout(object: KubeObject, related: RelatedObjects): Promise<KubeObject[]> {
  return await Promise.all((await related.warningsAbout(object)).map(async (event) => {
    if (!/Unhealthy|Probe|Hook/.test(event.reason) || object.kind !== "Pod") return event;
    const { mask, withheld } = await related.maskerOf(object);
    const text = String(event.message);
    return { ...event, message: mask?.(text) ?? `${text.split(":")[0]}; ${withheld}` };
  }));
}

function describeDeletion(object: KubeObject): string[] {
  const { deletionTimestamp, finalizers = [] } = object.metadata;
  if (!deletionTimestamp) return [];
  const isNamespace = groupKindOf(object) === "Namespace";
  const held = [...finalizers, ...isNamespace ? object.spec?.finalizers ?? [] : []];
  const leftovers = entriesOf(isNamespace && object.status?.conditions)
    .filter(({ status }) => status === "True")
    .map(({ type }) => describeCondition(object, textOf(type)));
  return [
    `Deletion was due at ${deletionTimestamp}`,
    ...held.length > 0 ? [`Finalizers that have not finished: ${held.map(textOf).join(", ")}`] : [],
    ...leftovers,
  ];
}

function describePod(pod: KubeObject): string {
  const containers = containersOf(pod).flatMap(({ label, status }) => {
    const facts = status.ready ? [] : describeContainer(status);
    return facts.length > 0 ? [`${label} ${facts.join(", ")}`] : [];
  });
  // A verdict that comes from a container would only repeat it.
  const summary = judgeWaitingContainers(pod) ? [] : [judgePod(pod).reason];
  return `Pod ${pod.metadata.name}: ${[...summary, ...containers].join("; ")}`;
}

function describeContainer({ state, lastState, restartCount }: Fields): string[] {
  const restarts = countOf(restartCount);
  const ended = state?.terminated ?? lastState?.terminated;
  const cause = textOf(ended?.reason);
  // The message of a failed hook quotes what it printed.
  const waiting = /Hook/.test(state?.waiting?.reason)
    ? { reason: state.waiting.reason }
    : state?.waiting;
  return [
    waiting && `is waiting: ${explanationOf(waiting)}`,
    restarts > 0 && `restarted ${restarts === 1 ? "once" : `${restarts} times`}`,
    ended && `last exited with code ${countOf(ended.exitCode)}${cause && ` (${cause})`}`,
  ].filter(Boolean);
}

function describeEvents(events: KubeObject[]): string[] {
  // The scheduler's events have no lastTimestamp.
  const timeOf = (event: KubeObject): number =>
    Date.parse(event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime) || 0;
  const lines = new Map<string, string>();
  for (const event of events.toSorted((a, b) => timeOf(b) - timeOf(a))) {
    const { kind, name } = event.involvedObject;
    const text = explanationOf(event);
    // Each refused pod has a name of its own, and the same cause.
    const gist = text.replace(/pods? "[^"]+"/, "");
    if (!lines.has(gist)) lines.set(gist, `Warning on ${textOf(kind)} ${textOf(name)}: ${text}`);
  }
  return [...lines.values()].slice(0, MOST_EVENTS);
}
