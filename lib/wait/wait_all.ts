import type { Cluster } from "../cluster/cluster.ts";
import { RequestPool } from "../cluster/request_pool.ts";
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
import { checkGoal, describeGoal, type InternalGoal } from "./goal.ts";
import { Group } from "./group.ts";
import { Review } from "./review.ts";
import { Surroundings } from "./surroundings.ts";
import { Tracker, type WaitItem } from "./tracker.ts";

export type { WaitItem };

export interface WaitAllOptions extends Pick<CallOptions, "onEvent"> {
  for?: InternalGoal;
  stuckTimeout?: Duration;
  /** Firing with a `TimeoutError` gives a last look and a report; anything else cancels. */
  signal: AbortSignal;
  /** When the caller's clock started, by `performance.now()`, for the time that errors give. */
  startedAt?: number;
}

export interface WaitOutcome {
  /** The last states seen, with real Secret values. None for what is absent. */
  objects: KubeObject[];
  error?: KeelsonError;
  /** It had not finished when another item failed. */
  pending?: true;
}

/** For the last look, and again for the details of a report. */
export const OVERTIME_MS = 5000;
const MOST_OBJECTS_DIAGNOSED = 3;
const SETTLED = new CancelledError("Cancelled: the wait is over");

/** Waits until every item meets the goal, one fails or the signal fires. One outcome for each. */
export async function waitAll(
  cluster: Cluster,
  items: readonly WaitItem[],
  options: WaitAllOptions,
): Promise<WaitOutcome[]> {
  const { for: goal = "ready", stuckTimeout = Infinity, onEvent } = options;
  const { startedAt = performance.now() } = options;
  checkGoal(goal);
  const pool = new RequestPool();
  const review = new Review(cluster, pool, goal, toMilliseconds(stuckTimeout, "stuckTimeout"));
  using life = new Deadline(Infinity, options.signal, cluster.signal);

  let open = items.length;
  const onSettled = ({ verdict }: Tracker): void => {
    if (--open === 0 || verdict.state === "failed") life.abort(SETTLED);
  };
  const trackers = items.map((item) => {
    const tracker = new Tracker(item, {
      goal,
      onEvent,
      onSettled,
      onUnmet: (m) => review.notice(m),
    });
    if (item.written?.metadata?.uid) tracker.replace([item.written]);
    return tracker;
  });
  const groups = Group.gather(trackers, { cluster, pool, isDeletion: goal === "deleted" });
  const { signal } = life;
  if (open > 0 && !signal.aborted) {
    await Promise.all([
      review.run(trackers, signal),
      ...groups.map((group) => group.follow({ signal, onEvent })),
    ]);
  }

  const elapsed = formatDuration(performance.now() - startedAt);
  const stop = open > 0 && signal.reason !== SETTLED ? abortError(signal) : undefined;
  const unread = stop instanceof TimeoutError
    ? await lookOnceMore(groups, trackers, review)
    : new Map();
  return await report(cluster, pool, trackers, { goal, elapsed, stop, unread });
}

/** A stream may have frozen, and a timeout of 0 has not looked at all. */
async function lookOnceMore(
  groups: readonly Group[],
  trackers: readonly Tracker[],
  review: Review,
): Promise<Map<Tracker, KeelsonError>> {
  using overtime = new Deadline(OVERTIME_MS);
  const options = { signal: overtime.signal, detached: true, retry: "never" } as const;
  const errors = await Promise.all(groups.map((group) => group.look(options)));
  await review.consultOutside(trackers, options);
  return new Map(errors.flat());
}

interface Ending {
  goal: InternalGoal;
  elapsed: string;
  /** Why the signal fired, if that ended the wait. */
  stop?: KeelsonError;
  /** Why the last look failed. */
  unread: Map<Tracker, KeelsonError>;
}

async function report(
  cluster: Cluster,
  pool: RequestPool,
  trackers: readonly Tracker[],
  ending: Ending,
): Promise<WaitOutcome[]> {
  const isAtFault = ({ verdict: { state } }: Tracker): boolean =>
    state === "failed" || (state === "progressing" && ending.stop !== undefined);
  const atFault = trackers.filter(isAtFault);
  using overtime = new Deadline(OVERTIME_MS);
  const subjects = atFault.flatMap(culpritsOf);
  const surroundings = new Surroundings(cluster, pool, subjects, {
    signal: overtime.signal,
    detached: true,
  });
  const errors = new Map(
    await Promise.all(atFault.map(
      async (tracker) => [tracker, await explain(tracker, ending, surroundings)] as const,
    )),
  );
  return trackers.map((tracker) => {
    const { objects, isSettled } = tracker;
    const error = errors.get(tracker);
    return error ? { objects, error } : isSettled ? { objects } : { objects, pending: true };
  });
}

function culpritsOf({ unmet }: Tracker): KubeObject[] {
  return unmet.slice(0, MOST_OBJECTS_DIAGNOSED).map(({ object }) => object);
}

async function explain(
  tracker: Tracker,
  { goal, elapsed, stop, unread }: Ending,
  surroundings: Surroundings,
): Promise<KeelsonError> {
  if (tracker.error) return tracker.error;
  const lost = unread.get(tracker);
  if (lost && !tracker.hasLooked && !(lost instanceof TimeoutError)) return lost;

  const { ref, verdict, lastObject } = tracker;
  const object = lastObject && maskSecret(lastObject);
  const story = `after ${elapsed} waiting for ${formatRef(ref)} to ${describeGoal(goal)}: ` +
    verdict.reason;
  const hasFailed = verdict.state === "failed";
  if (!hasFailed && !(stop instanceof TimeoutError)) {
    const cause = stop?.cause ?? stop;
    // Keelson's own reasons, such as a lost lock, are worth a line; a caller knows its own.
    const why = stop?.cause === undefined ? `\n  ${stop?.message}` : "";
    return new CancelledError(`Cancelled ${story}${why}`, { object, cause });
  }

  const details = await Promise.all(
    culpritsOf(tracker).map((culprit) => diagnose(culprit, lost ? undefined : surroundings)),
  );
  const lines = [...new Set(details.flat())];
  if (tracker.lastError && (!lost || lost instanceof TimeoutError)) {
    lines.unshift(`The last error that was retried: ${messageOf(tracker.lastError)}`);
  }
  if (lost) {
    const cause = lost instanceof TimeoutError ? "the server did not reply" : lost.message;
    lines.unshift(`The last read failed, so this may be out of date: ${cause}`);
  }
  const message = [`${hasFailed ? "Failed" : "Timed out"} ${story}`, ...lines].join("\n  ");
  return new (hasFailed ? FailedError : TimeoutError)(message, { object });
}
