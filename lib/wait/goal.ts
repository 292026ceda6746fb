import { InputError, KeelsonError, messageOf } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { formatRef, groupKindOf, refOf } from "../core/ref.ts";
import { withheldError } from "../core/secrets.ts";
import { isFinished, readiness } from "./readiness.ts";
import { conditionOf, describeCondition, staleness, statusOf } from "../core/status.ts";
import { failed, isVerdict, progressing, type Readiness, ready } from "./verdict.ts";

/** A condition in `status.conditions` to wait for. One about an earlier spec does not count. */
export interface ConditionGoal {
  /** Its type, such as `Available`, in any case. */
  condition: string;
  /**
   * The status that it must have.
   * @default true
   */
  status?: boolean | "Unknown";
  /**
   * The reason that it must give.
   * @default any
   */
  reason?: string;
}

/** What to wait for: a state, a condition, or a predicate that is asked about every change. */
export type Goal<T = KubeObject> =
  | "ready"
  | "exists"
  | "deleted"
  | ConditionGoal
  | ((object: T) => boolean);

/** Keelson's own predicates may answer with a verdict, which gives the wait a reason to show. */
export type InternalGoal = Goal | ((object: KubeObject) => boolean | Readiness);

/** Completes "waiting for Deployment web to …". */
export function describeGoal(goal: InternalGoal): string {
  if (typeof goal === "function") return "reach the wanted state";
  if (typeof goal === "string") return goal === "exists" ? "exist" : `be ${goal}`;
  const reason = goal.reason ? ` with reason ${goal.reason}` : "";
  return `have ${goal.condition}=${statusText(goal)}${reason}`;
}

/** How far an object that is present has come towards the goal: `ready` means that it is met. */
export function judge(object: KubeObject, goal: InternalGoal): Readiness {
  if (typeof goal === "function") return ask(object, goal);
  if (typeof goal === "object") return judgeCondition(object, goal);
  if (goal === "ready") return readiness(object);
  const { deletionTimestamp, finalizers } = object.metadata;
  if (goal === "exists") return deletionTimestamp ? failed("it is being deleted") : ready("exists");
  if (!deletionTimestamp) return progressing("it exists, and its deletion has not been asked for");
  const count = finalizers?.length ?? 0;
  const held = count === 0 ? "" : `, held by ${count} finalizer${count === 1 ? "" : "s"}`;
  return progressing(`being deleted${held}`);
}

function statusText({ status = true }: ConditionGoal): string {
  return status === "Unknown" ? status : status ? "True" : "False";
}

function judgeCondition(object: KubeObject, goal: ConditionGoal): Readiness {
  const kind = groupKindOf(object);
  const condition = conditionOf(object, goal.condition);
  const stale = staleness(object, condition) ??
    (kind === "VirtualMachine.kubevirt.io" ? undefined : staleness(object, object.status));
  const described = describeCondition(object, goal.condition);
  const matches = statusOf(condition) === statusText(goal) &&
    (!goal.reason || condition?.reason === goal.reason);
  if (matches && !stale) return ready(described);

  const reason = stale ? `${described}, out of date: ${stale}` : described;
  const overall = readiness(object);
  // FailureTarget comes first, and Failed follows once the Job's pods have ended.
  const isAboutToFail = kind === "Job.batch" && goal.condition.toLowerCase() === "failed";
  if (isFinished(object)) return failed(`${reason}, and it has finished: ${overall.reason}`);
  if (overall.state === "failed" && !isAboutToFail) return failed(`${reason}; ${overall.reason}`);
  return unmet(reason, overall);
}

function ask(object: KubeObject, predicate: (object: KubeObject) => unknown): Readiness {
  const subject = formatRef(refOf(object));
  let answer: unknown;
  try {
    answer = predicate(object);
  } catch (error) {
    const what = `The predicate threw an error on ${subject}`;
    throw withheldError(what, object, error) ??
      new KeelsonError(`${what}: ${messageOf(error)}`, { cause: error });
  }
  if (answer instanceof Promise) {
    answer.catch(() => {});
    throw new InputError(`Cannot wait for ${subject}: the predicate must not be async`);
  }
  if (isVerdict(answer)) return { ...answer, stuck: answer.stuck === true };
  if (answer) return ready("the predicate is true");
  return unmet("the predicate is false", readiness(object));
}

/** A goal that is not met yet is stuck if the object is. */
export function unmet(reason: string, overall: Readiness): Readiness {
  return overall.stuck
    ? { ...overall, reason: `${reason}; ${overall.reason}` }
    : progressing(reason);
}
