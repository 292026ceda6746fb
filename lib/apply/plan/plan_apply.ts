import { isShared } from "../input/annotations.ts";
import { isNamespace } from "../input/kinds.ts";
import type { ApplyOptions } from "../input/options.ts";
import type { ManifestTask } from "../input/read_input.ts";
import type { SetChange } from "../set/apply_set.ts";
import { hookSteps } from "./plan_hooks.ts";
import { inStages, type Stage } from "./stages.ts";
import { despite, enforcementSteps, type Step, waitSteps } from "./steps.ts";

export interface ApplyPlanInput {
  objects: ManifestTask[];
  set?: SetChange;
  hooks?: ManifestTask[];
  /** None if the run would change nothing, or has no need to know. */
  occasion?: "install" | "upgrade";
  /** Written last, group by group, once all else has succeeded. */
  afterwards?: ManifestTask[][];
}

/** `record, hooks, (write, wait)…, hooks, prune, record`, or the part of that which is needed. */
export function planApply(
  { objects, set, hooks = [], occasion, afterwards = [] }: ApplyPlanInput,
  options: Pick<ApplyOptions, "wait" | "continueOnError" | "dryRun">,
): Step[] {
  const [before, after] = [
    hookSteps(hooks, `pre-${occasion}`),
    hookSteps(hooks, `post-${occasion}`),
  ];
  // A new record may need its namespace from this very input, and a hook its chart's CRDs.
  const { first = [], rest = [] } = Object.groupBy(objects, ({ createOnly, ref, manifest }) => {
    const isHome = set && !set.uid && isNamespace(ref) && ref.name === set.place.namespace;
    return createOnly || isHome || (before.length > 0 && isShared(manifest)) ? "first" : "rest";
  });
  const stages = inStages(rest);
  const waves = stages.filter(({ wave }) => wave !== undefined);
  const hasTitles = waves.length > 1 || before.length + after.length > 0;
  const titleOf = (stage: Stage<ManifestTask> | undefined): string | undefined =>
    hasTitles ? stage?.title : undefined;
  // A failed wave holds back the later ones, even in a run that goes on after failures.
  const goingOn = options.continueOnError && waves.length < 2 && before.length === 0 &&
    "failedObjects";

  const steps = writeSteps(first);
  if (occasion && !options.dryRun && !options.continueOnError) {
    steps.push({ type: "check", objects: rest, hasHooks: before.length > 0 });
  }
  // Before any member is written, so that a kill can leave none unrecorded.
  const progress = occasion && { ...set?.progress, pending: occasion, by: set?.runId };
  if (set) steps.push({ type: "record", add: set.wanted, progress });
  steps.push(...before);
  const awaited = new Set(objects.filter(({ createOnly }) => !createOnly));
  for (const stage of stages) {
    steps.push(...despite(goingOn, writeSteps(stage.objects, titleOf(stage))));
    if (stage.wave === undefined || stage === waves.at(-1)) continue;
    steps.push(...waitSteps(stage.objects, "ready"));
    for (const one of stage.objects) awaited.delete(one);
  }
  // An overlapping run may have dropped a member from the record just before we created it. That
  // run looks for members after it has dropped them, so one of the two sees the other.
  if (set) steps.push({ type: "record", add: set.wanted, reread: true, despite: "failedObjects" });
  if (options.wait || after.length > 0) {
    const title = waves.at(-1) === stages.at(-1) ? undefined : titleOf(waves.at(-1));
    steps.push(...despite(goingOn, waitSteps([...awaited], "ready", title)));
  }
  steps.push(...after);
  if (set?.dropped.length) {
    steps.push({ type: "prune", members: set.dropped, title: hasTitles ? "Pruning" : undefined });
  }
  steps.push(...afterwards.flatMap((group) => writeSteps(group)));
  if (set && (set.dropped.length > 0 || occasion)) {
    steps.push({ type: "record", add: set.wanted, drop: set.dropped, completes: !!occasion });
  }
  return steps;
}

function writeSteps(objects: ManifestTask[], title?: string): Step[] {
  return objects.length > 0
    ? [{ type: "write", objects, title }, ...enforcementSteps(objects)]
    : [];
}
