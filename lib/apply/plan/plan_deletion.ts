import type { Task } from "../../run/run.ts";
import { isBuiltIn } from "../../wait/readiness.ts";
import { isNamespace } from "../input/kinds.ts";
import { inStages } from "./stages.ts";
import { type DeleteStep, despite, type Step, waitSteps } from "./steps.ts";

/**
 * The stages in reverse, each with its custom resources first. A run that waits lets their
 * finalizers finish, since the operator that has to remove them may be among the rest.
 */
export function planDeletion(
  objects: readonly Task[],
  because: DeleteStep["because"],
  wait: unknown,
): Step[] {
  const groups = inStages(objects).reverse().flatMap((stage) => [
    { objects: stage.filter(({ ref }) => !isBuiltIn(ref)), areCustom: true },
    { objects: stage.filter(({ ref }) => isBuiltIn(ref)), areCustom: false },
  ]).filter((group) => group.objects.length > 0);
  return groups.flatMap(({ objects, areCustom }, i): Step[] => [
    { type: "delete", objects, because },
    ...wait && areCustom && i < groups.length - 1 ? waitSteps(objects, "finalized") : [],
  ]);
}

export function planRemoval(
  objects: Task[],
  { wait, continueOnError }: { wait?: boolean; continueOnError?: boolean },
): Step[] {
  const steps = planDeletion(objects, "asked", wait);
  return despite(
    continueOnError && "failedObjects",
    wait ? [...steps, ...waitSteps(objects, "deleted")] : steps,
  );
}

export function planUninstall(members: Task[], record: Task, { wait }: { wait?: boolean }): Step[] {
  // The namespace of the record takes it along, so that goes only after all else.
  const isHome = ({ ref }: Task): boolean => isNamespace(ref) && ref.name === record.ref.namespace;
  const deleting = (objects: Task[]): Step[] => [
    ...planDeletion(objects, "member", wait),
    ...wait ? waitSteps(objects, "deleted") : [],
  ];
  return [
    ...deleting(members.filter((member) => !isHome(member))),
    ...deleting(members.filter(isHome)),
    { type: "deleteRecord", record },
  ];
}
