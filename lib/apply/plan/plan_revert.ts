import type { Fields } from "../../core/object.ts";
import { groupKindOf } from "../../core/ref.ts";
import { CRD, isAdmissionRule } from "../input/kinds.ts";
import type { Reversal } from "../journal/journal.ts";
import { hasHadItsRun } from "../journal/revival.ts";
import { except, type SetChange } from "../set/apply_set.ts";
import { planDeletion } from "./plan_deletion.ts";
import { inStages } from "./stages.ts";
import { despite, type Step, waitSteps } from "./steps.ts";

/**
 * Like an apply of the earlier state with pruning, and not the run backwards: the earlier pods must
 * find their earlier settings when they start. It undoes as much as it can, whatever fails.
 */
export function planRevert(
  objects: readonly Reversal[],
  set: SetChange | undefined,
  { wait }: { wait?: boolean },
): Step[] {
  const { changed = [], late = [], created = [], early = [] } = Object.groupBy(objects, (one) => {
    if (one.entry.before) return dropsVersion(one) ? "late" : "changed";
    // An admission rule that the run created may refuse the rest.
    return isAdmissionRule(one.ref) ? "early" : "created";
  });
  const restoring = (some: Reversal[]): Step[] =>
    inStages(some).map(({ objects }) => ({ type: "restore", objects }));
  const steps = [
    ...planDeletion(early, "created"),
    ...restoring(changed),
    ...planDeletion(created, "created", { wait }),
    ...restoring(late),
  ];
  if (set) {
    // As in an apply, a member is on record before it exists.
    if (set.dropped.length > 0) steps.unshift({ type: "record", add: set.dropped });
    const { dropped, added: drop, uid, progress } = set;
    steps.push({ type: "record", add: except(dropped, drop), drop, progress, deleteIfEmpty: !uid });
  }
  return despite("anything", steps);
}

/** Apart from the plan above, which may take several attempts. */
export function planRevertWait(objects: readonly Reversal[]): Step[] {
  const { back = [], gone = [] } = Object.groupBy(
    objects,
    ({ entry: { before, deleted } }) =>
      before && !(deleted && hasHadItsRun(before)) ? "back" : "gone",
  );
  return despite("anything", [...waitSteps(back, "ready"), ...waitSteps(gone, "deleted")]);
}

/** The objects that the run wrote under a new version of a CRD can be reached only through it. */
function dropsVersion({ ref, entry: { before, after } }: Reversal): boolean {
  const served = (versions: Fields[] = []): Set<string> =>
    new Set(versions.filter((version) => version.served).map(({ name }) => name));
  return groupKindOf(ref) === CRD &&
    !served(after?.spec.versions).isSubsetOf(served(before?.spec.versions));
}
