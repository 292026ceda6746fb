import type { Fields, Manifest } from "../core/object.ts";
import {
  conditionIf,
  describeCondition,
  describePhase,
  entriesOf,
  explanationOf,
  textOf,
} from "../core/status.ts";
import { failed, progressing, type Readiness, ready, stuck } from "./verdict.ts";

const FATAL = ["InvalidImageName", "ErrImageNeverPull"];
const STUCK = [
  "CrashLoopBackOff",
  "ErrImagePull",
  "ImagePullBackOff",
  "CreateContainerConfigError",
];

export function judgePod(pod: Manifest): Readiness {
  const phase = pod.status?.phase;
  if (phase === "Succeeded") return ready("completed");
  if (phase === "Running" && conditionIf(pod, "Ready")) return ready("running and ready");
  if (phase === "Failed") return failed(describePhase(pod));

  const blocked = judgeWaitingContainers(pod);
  if (blocked) return blocked;

  const unscheduled = conditionIf(pod, "PodScheduled", "False");
  if (unscheduled) {
    const verdict = unscheduled.reason === "Unschedulable" ? stuck : progressing;
    return verdict(`not scheduled: ${explanationOf(unscheduled)}`);
  }
  if (phase !== "Running") return progressing(describePhase(pod));
  return progressing(`running, but ${describeCondition(pod, "Ready")}`);
}

/** The verdict of a container that cannot start, if there is one. */
export function judgeWaitingContainers(pod: Manifest): Readiness | undefined {
  for (const [reasons, verdict] of [[FATAL, failed], [STUCK, stuck]] as const) {
    for (const { label, status: { state } } of containersOf(pod)) {
      if (!reasons.includes(state?.waiting?.reason)) continue;
      return verdict(`${label} is waiting: ${explanationOf(state.waiting)}`);
    }
  }
}

/** The status of each container, init containers first, under a label for messages. */
export function containersOf({ status }: Manifest): { label: string; status: Fields }[] {
  const labelled = (word: string, list: unknown): { label: string; status: Fields }[] =>
    entriesOf(list).map((status) => ({ label: `${word} ${textOf(status.name)}`, status }));
  return [
    ...labelled("init container", status?.initContainerStatuses),
    ...labelled("container", status?.containerStatuses),
  ];
}
