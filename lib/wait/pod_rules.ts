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

const HOPELESS = ["InvalidImageName", "ErrImageNeverPull"];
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

  const containers = containersOf(pod);
  const waitingWith = (reasons: string[]): string | undefined => {
    const found = containers.find(({ status }) => reasons.includes(status.state?.waiting?.reason));
    return found && `${found.label} is waiting: ${explanationOf(found.status.state.waiting)}`;
  };
  const hopeless = waitingWith(HOPELESS);
  if (hopeless) return failed(hopeless);
  const holdUp = waitingWith(STUCK);
  if (holdUp) return stuck(holdUp);

  const unscheduled = conditionIf(pod, "PodScheduled", "False");
  if (unscheduled) {
    const verdict = unscheduled.reason === "Unschedulable" ? stuck : progressing;
    return verdict(`not scheduled: ${explanationOf(unscheduled)}`);
  }
  if (phase !== "Running") return progressing(describePhase(pod));
  return progressing(`running, but ${describeCondition(pod, "Ready")}`);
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
