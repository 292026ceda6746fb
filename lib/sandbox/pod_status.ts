import { getOwn, jsonEqual } from "../core/json.ts";
import type { Fields, KubeObject } from "../core/object.ts";

const SIMULATE = "sandbox.keelson.dev/simulate";

/** What happens to a pod, and to each of its containers. */
interface Scenario {
  phase: "Pending" | "Running" | "Succeeded" | "Failed";
  ready?: true;
  waiting?: (container: Fields) => { reason: string; message?: string };
  /** Of a container that has ended or, if it is waiting, of its last run. */
  exitCode?: number;
}

const SCENARIOS = {
  "run": { phase: "Running", ready: true },
  "not-ready": { phase: "Running" },
  "succeed": { phase: "Succeeded", exitCode: 0 },
  "fail": { phase: "Failed", exitCode: 1 },
  "pending": { phase: "Pending", waiting: () => ({ reason: "ContainerCreating" }) },
  "image-pull-error": {
    phase: "Pending",
    waiting: ({ image }) => ({
      reason: "ImagePullBackOff",
      message: `Back-off pulling image "${image}"`,
    }),
  },
  "crash-loop": {
    phase: "Running",
    exitCode: 1,
    waiting: ({ name }) => ({
      reason: "CrashLoopBackOff",
      message: `back-off 40s restarting failed container=${name}`,
    }),
  },
} satisfies Record<string, Scenario>;

const KILLED: Scenario = { phase: "Failed", exitCode: 143 };
const CRASH_LOOP_RESTARTS = 3;

/** The status that a kubelet would report next, or `undefined` if it has nothing to add. */
export function nextPodStatus(pod: KubeObject, newAddress: () => string): Fields | undefined {
  const { metadata, spec, status = {} } = pod;
  if (!spec.nodeName || hasEnded(status)) return undefined;
  // A deleted pod is worth a last status only if a finalizer keeps it.
  if (metadata.deletionTimestamp && !metadata.finalizers?.length) return undefined;
  const scenario = scenarioOf(pod);
  // The only time used, so that the same pod always gives the same status.
  const since = status.startTime ?? timestamp();
  const podIP = status.podIP ?? newAddress();
  const next = {
    phase: scenario.phase,
    startTime: since,
    podIP,
    conditions: conditionsOf(pod, scenario),
    containerStatuses: spec.containers.map((each: Fields) =>
      containerStatus(each, scenario, since)
    ),
    initContainerStatuses: spec.initContainers?.map((each: Fields) => {
      const isSidecar = each.restartPolicy === "Always" && !hasEnded(scenario);
      return {
        ...containerStatus(each, SCENARIOS[isSidecar ? "run" : "succeed"], since),
        ready: true,
      };
    }),
  };
  return covers(status, next) ? undefined : next;
}

function scenarioOf({ metadata, spec }: KubeObject): Scenario {
  if (metadata.deletionTimestamp) return KILLED;
  const asked = metadata.annotations?.[SIMULATE];
  if (asked === undefined) return SCENARIOS[spec.restartPolicy === "Always" ? "run" : "succeed"];
  const message = `${SIMULATE} is "${asked}": use one of ${Object.keys(SCENARIOS).join(", ")}`;
  return getOwn(SCENARIOS, asked) ??
    { phase: "Pending", waiting: () => ({ reason: "CreateContainerConfigError", message }) };
}

function hasEnded({ phase }: Scenario): boolean {
  return phase === "Succeeded" || phase === "Failed";
}

function containerStatus(container: Fields, scenario: Scenario, since: string): Fields {
  const { exitCode } = scenario;
  const waiting = scenario.waiting?.(container);
  const reason = exitCode === 0 ? "Completed" : "Error";
  const ended = exitCode === undefined
    ? undefined
    : { terminated: { exitCode, reason, startedAt: since, finishedAt: since } };
  return {
    name: container.name,
    image: container.image,
    imageID: "",
    ready: scenario.ready ?? false,
    started: !waiting && !ended,
    restartCount: waiting && ended ? CRASH_LOOP_RESTARTS : 0,
    state: waiting ? { waiting } : ended ?? { running: { startedAt: since } },
    lastState: waiting && ended ? ended : {},
  };
}

/** Other writers' conditions are kept, and so is the time of one that stays as it is. */
function conditionsOf({ spec, status }: KubeObject, scenario: Scenario): Fields[] {
  const current: Fields[] = status?.conditions ?? [];
  const conditions = new Map(current.map((condition) => [condition.type, condition]));
  const set = (type: string, holds: boolean, whyNot?: string): void => {
    const next = holds ? { type, status: "True" } : { type, status: "False", reason: whyNot };
    if (covers(conditions.get(type), next)) return;
    conditions.set(type, { ...next, lastTransitionTime: timestamp() });
  };
  const ready = scenario.ready ?? false;
  const whyNot = { Succeeded: "PodCompleted", Failed: "PodFailed" }[scenario.phase as string] ??
    "ContainersNotReady";
  const gatesOpen = (spec.readinessGates ?? [])
    .every(({ conditionType }: Fields) => conditions.get(conditionType)?.status === "True");
  set("PodScheduled", true);
  set("Initialized", true);
  set("ContainersReady", ready, whyNot);
  set("Ready", ready && gatesOpen, ready ? "ReadinessGatesNotReady" : whyNot);
  return [...conditions.values()];
}

function covers(current: Fields | undefined, next: Fields): boolean {
  return Object.entries(next).every(([key, value]) => jsonEqual(value, current?.[key]));
}

/** In whole seconds, as the server stores it. */
function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, "");
}
