// Turns a tracker that did not reach its goal into an error that says why.
import {
  CancelledError,
  FailedError,
  type KeelsonError,
  messageOf,
  TimeoutError,
} from "../core/errors.ts";
import { escapeLine } from "../core/escape.ts";
import type { KubeObject } from "../core/object.ts";
import { formatRef } from "../core/ref.ts";
import { maskSecret } from "../core/secrets.ts";
import { hasNoStatus } from "./custom/conventions.ts";
import { diagnose } from "./diagnose.ts";
import { describeGoal, type InternalGoal } from "./goal.ts";
import { WAIT_ANNOTATION } from "./overrides.ts";
import { quoteLog } from "./quote_log.ts";
import { isBuiltIn } from "./readiness.ts";
import type { RelatedObjects } from "./related_objects.ts";
import type { Tracker } from "./tracker.ts";

export interface Ending {
  goal: InternalGoal;
  elapsed: string;
  /** Why the signal fired, if that ended the wait. */
  stop?: KeelsonError;
  /** Whether the annotation would have had a say. */
  isOverridable: boolean;
  quotesLog?: boolean;
}

const MOST_OBJECTS_DIAGNOSED = 3;

export function objectsToDiagnose({ unmet }: Tracker): KubeObject[] {
  return unmet.slice(0, MOST_OBJECTS_DIAGNOSED).map(({ object }) => object);
}

export async function explain(
  tracker: Tracker,
  related: RelatedObjects,
  ending: Ending,
): Promise<KeelsonError> {
  const { ref, verdict, lastObject, readError, unmet: [first] } = tracker;
  if (tracker.error) return tracker.error;
  if (readError && !tracker.hasLooked && !(readError instanceof TimeoutError)) return readError;

  const { elapsed, stop } = ending;
  const object = lastObject && maskSecret(lastObject);
  const goal = describeGoal(first?.goal ?? ending.goal);
  const summary = escapeLine(
    `after ${elapsed} waiting for ${formatRef(ref)} to ${goal}: ${verdict.reason}`,
  );
  const hasFailed = verdict.state === "failed";
  if (!hasFailed && !(stop instanceof TimeoutError)) {
    const cause = stop?.cause ?? stop;
    // Keelson's own reasons, such as a lost lock, are worth a line; a caller knows its own.
    const why = stop?.cause === undefined ? `\n  ${stop?.message}` : "";
    return new CancelledError(`Cancelled ${summary}${why}`, { object, cause });
  }

  const lines = [...describeReads(tracker), ...await describeObjects(tracker, related, ending)];
  const isSilent = first?.goal === "ready" && !isBuiltIn(first.object) && hasNoStatus(first.object);
  if (isSilent && ending.isOverridable) {
    lines.push(`If it never gets a status, give it the annotation ${WAIT_ANNOTATION}: "false"`);
  }
  const message = [`${hasFailed ? "Failed" : "Timed out"} ${summary}`, ...lines].join("\n  ");
  return new (hasFailed ? FailedError : TimeoutError)(message, { object });
}

function describeReads({ readError, lastError }: Tracker): string[] {
  const cause = readError instanceof TimeoutError ? "the server did not reply" : readError?.message;
  const lines = cause ? [`The last read failed, so this may be out of date: ${cause}`] : [];
  if (!lastError || (readError && !(readError instanceof TimeoutError))) return lines;
  return [...lines, `The last error that was retried: ${messageOf(lastError)}`];
}

async function describeObjects(
  tracker: Tracker,
  related: RelatedObjects,
  { quotesLog }: Ending,
): Promise<string[]> {
  const objects = objectsToDiagnose(tracker);
  const source = tracker.readError ? undefined : related;
  const details = await Promise.all(objects.map((object) => diagnose(object, source)));
  const lines = [...new Set(details.flat())].map(escapeLine);
  if (!source || !quotesLog) return lines;
  const owned = await Promise.all(objects.map((object) => source.podsOf(object)));
  return [...lines, ...await quoteLog(owned.flatMap(({ all }) => all), source)];
}
