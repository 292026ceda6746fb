import type { Cluster } from "../cluster/cluster.ts";
import { RequestPool } from "../cluster/request_pool.ts";
import { clock } from "../core/clock.ts";
import { abortError, Deadline } from "../core/deadline.ts";
import { type Duration, formatDuration, toMilliseconds } from "../core/duration.ts";
import {
  CancelledError,
  FailedError,
  type KeelsonError,
  messageOf,
  TimeoutError,
} from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import { maskSecret } from "../core/secrets.ts";
import { diagnose } from "./diagnose.ts";
import { describeGoal, type InternalGoal } from "./goal.ts";
import { WatchGroup } from "./watch_group.ts";
import { Resync } from "./resync.ts";
import { type ReadRelated, RelatedObjects } from "./related_objects.ts";
import { Tracker, type WaitItem } from "./tracker.ts";

export interface WaitAllOptions extends Pick<CallOptions, "onEvent"> {
  for?: InternalGoal;
  stuckTimeout?: Duration;
  /** Firing with a `TimeoutError` gives a last look and a report; anything else cancels. */
  signal: AbortSignal;
  /** When the caller's clock started, by `clock.now()`, for the time that errors give. */
  startedAt?: number;
}

export interface WaitResult {
  /** The last states seen, with real Secret values. None for what is absent. */
  objects: KubeObject[];
  error?: KeelsonError;
  /** It had not finished when another item failed. */
  pending?: true;
}

/** For the last look, and again for the details of a report. */
export const LAST_READ_MS = 5000;
const MOST_OBJECTS_DIAGNOSED = 3;
const SETTLED = new CancelledError("Cancelled: the wait is over");

/** Waits until every item meets the goal, one fails or the signal fires. One result for each. */
export async function waitAll(
  cluster: Cluster,
  items: readonly WaitItem[],
  options: WaitAllOptions,
): Promise<WaitResult[]> {
  const { for: goal = "ready", startedAt = clock.now(), onEvent } = options;
  const pool = new RequestPool();
  const readRelated: ReadRelated = (subjects, read) =>
    new RelatedObjects(cluster, pool, subjects, read);
  const resync = new Resync(readRelated, goal, toMilliseconds(options.stuckTimeout ?? Infinity));
  using life = new Deadline(Infinity, options.signal, cluster.signal);

  let open = items.length;
  const onSettled = ({ verdict }: Tracker): void => {
    if (--open === 0 || verdict.state === "failed") life.abort(SETTLED);
  };
  const onUnmet = resync.notice.bind(resync);
  const trackers = items.map((item) => {
    const tracker = new Tracker(item, { goal, onEvent, onSettled, onUnmet });
    if (item.written?.metadata?.uid) tracker.replace([item.written]);
    return tracker;
  });
  const groups = WatchGroup.gather(trackers, { cluster, pool, isDeletion: goal === "deleted" });
  const { signal } = life;
  if (open > 0 && !signal.aborted) {
    await Promise.all([
      resync.run(trackers, signal),
      ...groups.map((group) => group.follow({ signal, onEvent })),
    ]);
  }

  const elapsed = formatDuration(clock.now() - startedAt);
  const stop = open > 0 && signal.reason !== SETTLED ? abortError(signal) : undefined;
  // A stream may have frozen, and a timeout of 0 has not looked at all.
  if (stop instanceof TimeoutError) {
    using deadline = new Deadline(LAST_READ_MS);
    const read = { signal: deadline.signal, detached: true, retry: "never" } as const;
    await Promise.all(groups.map((group) => group.look(read)));
    await resync.readRelated(trackers, read);
  }

  const isAtFault = ({ verdict: { state } }: Tracker): boolean =>
    state === "failed" || (state === "progressing" && stop !== undefined);
  const ending = { goal, elapsed, stop };
  using deadline = new Deadline(LAST_READ_MS);
  const subjects = trackers.filter(isAtFault).flatMap(objectsToDiagnose);
  const related = readRelated(subjects, { signal: deadline.signal, detached: true });
  return await Promise.all(trackers.map(async (tracker): Promise<WaitResult> => {
    const { objects, isSettled } = tracker;
    if (isAtFault(tracker)) return { objects, error: await explain(tracker, related, ending) };
    return isSettled ? { objects } : { objects, pending: true };
  }));
}

function objectsToDiagnose({ unmet }: Tracker): KubeObject[] {
  return unmet.slice(0, MOST_OBJECTS_DIAGNOSED).map(({ object }) => object);
}

async function explain(
  tracker: Tracker,
  related: RelatedObjects,
  { goal, elapsed, stop }: { goal: InternalGoal; elapsed: string; stop?: KeelsonError },
): Promise<KeelsonError> {
  if (tracker.error) return tracker.error;
  const lost = tracker.readError;
  if (lost && !tracker.hasLooked && !(lost instanceof TimeoutError)) return lost;

  const { ref, verdict, lastObject } = tracker;
  const object = lastObject && maskSecret(lastObject);
  const summary = `after ${elapsed} waiting for ${formatRef(ref)} to ${describeGoal(goal)}: ` +
    verdict.reason;
  const hasFailed = verdict.state === "failed";
  if (!hasFailed && !(stop instanceof TimeoutError)) {
    const cause = stop?.cause ?? stop;
    // Keelson's own reasons, such as a lost lock, are worth a line; a caller knows its own.
    const why = stop?.cause === undefined ? `\n  ${stop?.message}` : "";
    return new CancelledError(`Cancelled ${summary}${why}`, { object, cause });
  }

  const details = await Promise.all(
    objectsToDiagnose(tracker).map((one) => diagnose(one, lost ? undefined : related)),
  );
  const lines = [...new Set(details.flat())];
  if (tracker.lastError && (!lost || lost instanceof TimeoutError)) {
    lines.unshift(`The last error that was retried: ${messageOf(tracker.lastError)}`);
  }
  if (lost) {
    const cause = lost instanceof TimeoutError ? "the server did not reply" : lost.message;
    lines.unshift(`The last read failed, so this may be out of date: ${cause}`);
  }
  const message = [`${hasFailed ? "Failed" : "Timed out"} ${summary}`, ...lines].join("\n  ");
  return new (hasFailed ? FailedError : TimeoutError)(message, { object });
}
