// A plan is a list of these. Planners make it from plain data, and only the executor acts on it.
import { groupKindOf } from "../../core/ref.ts";
import type { Task } from "../../run/run.ts";
import { CRD, QUOTA } from "../input/kinds.ts";
import type { ManifestTask } from "../input/read_input.ts";
import type { Reversal } from "../journal/journal.ts";
import type { Progress, SetMember } from "../set/apply_set.ts";

export type Step = Action & {
  /** A failure skips the later steps, except those that are taken despite it. */
  despite?: "failedObjects" | "anything";
  /** Announced as it begins. */
  title?: string;
  /** Taken after this step, and only if it was. */
  then?: Step[];
};

type Action =
  | CheckStep
  | RecordStep
  | { type: "write"; objects: ManifestTask[] }
  | { type: "hooks"; objects: ManifestTask[] }
  | { type: "restore"; objects: Reversal[] }
  | WaitStep
  | DeleteStep
  /** Reads which of these are still there, and plans their deletion. */
  | { type: "prune"; members: readonly SetMember[] }
  /** Deletes the set's record, or leaves in it just the members that were spared. */
  | { type: "deleteRecord"; record: Task };

/** Has the server validate the objects, and writes nothing. */
export interface CheckStep {
  type: "check";
  objects: ManifestTask[];
  hasHooks: boolean;
}

/** Brings the set's record up to date. */
export interface RecordStep {
  type: "record";
  add: readonly SetMember[];
  /** Each stays on record unless it is proven to be gone. */
  drop?: readonly SetMember[];
  /** Read the record again first, if the run has changed anything. */
  reread?: boolean;
  progress?: Progress;
  /** Note in the record that nothing is pending, and what has run. */
  completes?: boolean;
  deleteIfEmpty?: boolean;
}

export interface WaitStep {
  type: "wait";
  objects: Task[];
  /**
   * - `established`: CRDs, whatever the caller waits for.
   * - `counted`: likewise quotas, though the run goes on if their controller is slow.
   * - `ready`: the caller's goal.
   * - `finalized`: gone, or else given a head start, after which the run goes on.
   */
  until: "established" | "counted" | "ready" | "finalized" | "deleted";
}

export interface DeleteStep {
  type: "delete";
  objects: Task[];
  /** The caller named them; they are members of the set; or the reverted run created them. */
  because: "asked" | "member" | "created";
  /** A workload lingers until its pods are gone, so that a wait for it covers them. */
  withPods?: boolean;
}

/** `steps`, each marked to be taken despite a failure, unless `failure` is none. */
export function despite(failure: Step["despite"] | false, steps: Step[]): Step[] {
  return failure ? steps.map((step) => ({ ...step, despite: failure })) : steps;
}

export function waitSteps(
  objects: Task[],
  until: WaitStep["until"],
  title?: string,
): (WaitStep & Step)[] {
  return objects.length > 0 ? [{ type: "wait", objects, until, title }] : [];
}

/** The waits that follow a write in any run, since the next write may rely on a CRD or a quota. */
export function enforcementSteps(objects: Task[]): WaitStep[] {
  const ofKind = (kind: string): Task[] => objects.filter(({ ref }) => groupKindOf(ref) === kind);
  return [...waitSteps(ofKind(CRD), "established"), ...waitSteps(ofKind(QUOTA), "counted")];
}

/** The objects that `steps` delete, in that order. */
export function objectsIn(steps: readonly Step[]): Task[] {
  return steps.flatMap((step) =>
    step.type === "delete" ? step.objects : objectsIn(step.then ?? [])
  );
}
