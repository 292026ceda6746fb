import type { Task } from "../../run/run.ts";
import { isBuiltIn } from "../../wait/readiness.ts";
import { isNamespace } from "../input/kinds.ts";
import type { ManifestTask } from "../input/read_input.ts";
import { hookSteps } from "./plan_hooks.ts";
import { inStages } from "./stages.ts";
import { type DeleteStep, despite, type Step, waitSteps } from "./steps.ts";

/**
 * The stages in reverse, each with its custom resources first. A run that waits lets their
 * finalizers finish, since the operator that has to remove them may be among the rest, and lets the
 * pods of a wave end before it takes away the wave that they need.
 */
export function planDeletion(
  objects: readonly Task[],
  because: DeleteStep["because"],
  { wait, withPods }: { wait?: unknown; withPods?: boolean } = {},
): Step[] {
  const stages = inStages(objects).reverse();
  const lastWave = stages.findLast(({ wave }) => wave !== undefined);
  return stages.flatMap((stage) => {
    const isAwaited = !!wait && stage.wave !== undefined && stage !== lastWave;
    const deleting = (objects: Task[] = []): Step[] =>
      objects.length > 0
        ? [{ type: "delete", objects, because, withPods: withPods || isAwaited }]
        : [];
    const { custom = [], rest } = Object.groupBy(
      stage.objects,
      ({ ref }) => isBuiltIn(ref) ? "rest" : "custom",
    );
    const hasMore = rest || stage !== stages.at(-1);
    return [
      ...deleting(custom),
      ...wait && hasMore ? waitSteps(custom, "finalized") : [],
      ...deleting(rest),
      ...isAwaited ? waitSteps(stage.objects, "deleted") : [],
    ];
  });
}

export function planRemoval(
  objects: Task[],
  { wait, continueOnError }: { wait?: boolean; continueOnError?: boolean },
): Step[] {
  const steps = planDeletion(objects, "asked", { wait });
  if (wait) steps.push(...waitSteps(objects, "deleted"));
  return despite(continueOnError && "failedObjects", steps);
}

export interface UninstallPlanInput {
  members: Task[];
  record: Task;
  /** No install is complete, so the hooks that come before an uninstall have run or have no use. */
  isUninstalled?: boolean;
  hooks?: ManifestTask[];
  /** What a release has stored beside its record. */
  history?: Task[];
}

export function planUninstall(
  { members, record, isUninstalled, hooks = [], history = [] }: UninstallPlanInput,
  { wait }: { wait?: boolean },
): Step[] {
  const [afterHook] = hookSteps(hooks, "post-delete");
  const deleting = (objects: Task[], wait = false): Step[] => [
    ...planDeletion(objects, "member", { wait, withPods: wait }),
    ...wait ? waitSteps(objects, "deleted") : [],
  ];
  // The namespace of the record takes it along, so that goes only after all else.
  const isHome = ({ ref }: Task): boolean => isNamespace(ref) && ref.name === record.ref.namespace;
  const ending: Step[] = [
    ...planDeletion(history, "asked"),
    ...deleting(members.filter(isHome), wait),
    { type: "deleteRecord", record },
  ];
  return [
    ...isUninstalled ? [] : hookSteps(hooks, "pre-delete"),
    // Whatever is applied to this set from now on is an install, even if the uninstall is cut short.
    ...members.length > 0
      ? [{ type: "record", add: [], progress: { pending: "install" } } satisfies Step]
      : [],
    ...deleting(members.filter((member) => !isHome(member)), wait || !!afterHook),
    // As in Helm, a hook that fails once the members are gone does not keep the release alive.
    ...afterHook ? [{ ...afterHook, then: despite("failedObjects", ending) }] : ending,
  ];
}
