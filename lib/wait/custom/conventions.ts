// The general rules, for a kind that no table lists.
import { isFields } from "../../core/json.ts";
import type { Manifest } from "../../core/object.ts";
import {
  conditionIf,
  conditionOf,
  describeCondition,
  describePhase,
  staleness,
  textOf,
} from "../../core/status.ts";
import { failed, guessed, progressing, type Readiness, ready, stuck } from "../verdict.ts";
import { judgeFields, runsToCompletion } from "./fields.ts";
import { meaningOf, toWords } from "./words.ts";

export function judgeByConvention(object: Manifest): Readiness {
  if (hasNoStatus(object)) return progressing("no controller has written a status yet");
  return byStandardConditions(object) ?? byEnding(object) ?? worstOf(signsOf(object)) ??
    unfinishedRun(object) ?? guessed("its status shows nothing pending");
}

/** Whether the status is missing, or holds nothing but empty defaults. */
export function hasNoStatus({ status }: Manifest): boolean {
  const isBlank = (value: unknown): boolean =>
    typeof value === "object" ? Object.keys(value ?? {}).length === 0 : value === "";
  return !isFields(status) || Object.values(status).every(isBlank);
}

/** What `observedGeneration`, `Stalled`, `Reconciling` and `Ready` say, which outranks all else. */
export function byStandardConditions(object: Manifest): Readiness | undefined {
  const behind = staleness(object, object.status);
  if (behind) return progressing(behind);
  if (holds(object, "Stalled")) return failed(describeCondition(object, "Stalled"));
  if (holds(object, "Reconciling")) return progressing(describeCondition(object, "Reconciling"));

  const condition = conditionOf(object, "Ready");
  if (!condition) return undefined;
  const stale = staleness(object, condition);
  if (stale) return progressing(`Ready is out of date: ${stale}`);
  const described = describeCondition(object, "Ready");
  if (!holds(object, "Ready")) {
    // A run that has failed is not Ready, and never will be.
    const ending = runsToCompletion(object) ? byEnding(object) : undefined;
    return ending?.state === "failed"
      ? failed(`${ending.reason}; ${described}`)
      : progressing(described);
  }
  // What was made from an earlier spec stays Ready while the new one cannot be carried out.
  if (!holds(object, "Synced", "False")) return ready(described);
  return stuck(`${described}, but ${describeCondition(object, "Synced")}`);
}

export function signsOf(object: Manifest): Readiness[] {
  return isFields(object.status) ? judgeFields(object, object.status) : [];
}

/** One sign of trouble outweighs any number of good ones. */
export function worstOf(signs: readonly Readiness[]): Readiness | undefined {
  return signs.find((sign) => sign.stuck) ?? signs.find(({ state }) => state !== "ready") ??
    signs[0];
}

/** Most errors are retried and may heal. The phase `Failed`, and a run that has ended, do not. */
function byEnding(object: Manifest): Readiness | undefined {
  const { phase } = object.status;
  if (phase === "Failed") return failed(describePhase(object));
  if (!runsToCompletion(object)) return undefined;
  if (/^(?:Error|Aborted|Cancell?ed|PartiallyFailed|FailedValidation)$/.test(textOf(phase))) {
    return failed(describePhase(object));
  }
  if (/^(?:Succeeded|Successful|Completed?)$/.test(textOf(phase))) {
    return ready(describePhase(object));
  }
  if (holds(object, "Failed")) return failed(describeCondition(object, "Failed"));
  if (holds(object, "Succeeded")) return ready(describeCondition(object, "Succeeded"));
  const reason = toWords(textOf(conditionOf(object, "Succeeded")?.reason));
  const hasEndedBadly = holds(object, "Succeeded", "False") &&
    (meaningOf(reason) === "bad" || textOf(object.status.completionTime) !== "");
  return hasEndedBadly ? failed(describeCondition(object, "Succeeded")) : undefined;
}

/** These conditions may stay true after the end, so any other sign outranks them. */
function unfinishedRun(object: Manifest): Readiness | undefined {
  if (!runsToCompletion(object) || holds(object, "Finished")) return undefined;
  const type = ["Running", "Created"].find((type) => holds(object, type));
  return type ? progressing(describeCondition(object, type)) : undefined;
}

function holds(object: Manifest, type: string, status = "True"): boolean {
  const condition = conditionIf(object, type, status);
  return condition !== undefined && !staleness(object, condition);
}
