import { groupKindOf } from "../../core/ref.ts";
import { CRD, isNamespace } from "../input/kinds.ts";
import type { ApplyOptions } from "../input/options.ts";
import type { ManifestTask } from "../input/read_input.ts";
import type { SetChange } from "../set/apply_set.ts";
import { inStages } from "./stages.ts";
import { despite, type Step, waitSteps } from "./steps.ts";

/** `record, (write, wait)…, prune, record`. Without a set there is only the middle. */
export function planApply(
  objects: ManifestTask[],
  set: SetChange | undefined,
  { wait, continueOnError }: Pick<ApplyOptions, "wait" | "continueOnError">,
): Step[] {
  // A new record may need its namespace from this very input.
  const isFirst = ({ createOnly, ref }: ManifestTask): boolean =>
    createOnly || (set?.isNew === true && isNamespace(ref) && ref.name === set.place.namespace);
  const first = objects.filter(isFirst);
  const steps: Step[] = first.length > 0 ? [{ type: "write", objects: first }] : [];
  // Before any member is written, so that a kill can leave none unrecorded.
  if (set) steps.push({ type: "record", add: set.wanted });
  const writes = inStages(objects.filter((one) => !isFirst(one))).flatMap((stage): Step[] => [
    { type: "write", objects: stage },
    ...waitSteps(stage.filter(({ ref }) => groupKindOf(ref) === CRD), "established"),
  ]);
  const goingOn = continueOnError && "failedObjects";
  steps.push(...despite(goingOn, writes));
  // An overlapping run may have dropped a member from the record just before we created it. That
  // run looks for members after it has dropped them, so one of the two sees the other.
  if (set) steps.push({ type: "record", add: set.wanted, reread: true, despite: "failedObjects" });
  if (wait) {
    steps.push(...despite(goingOn, waitSteps(objects.filter((one) => !one.createOnly), "ready")));
  }
  if (set?.dropped.length) {
    steps.push({ type: "prune", members: set.dropped });
    steps.push({ type: "record", add: set.wanted, drop: set.dropped });
  }
  return steps;
}
