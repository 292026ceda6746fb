import type { Cluster } from "../cluster/cluster.ts";
import { RequestPool } from "../cluster/request_pool.ts";
import { clock } from "../core/clock.ts";
import { abortError, Deadline } from "../core/deadline.ts";
import { type Duration, formatDuration, toMilliseconds } from "../core/duration.ts";
import { CancelledError, type KeelsonError, TimeoutError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { type ObjectRef, refOf } from "../core/ref.ts";
import { waitForDiscovery } from "./discovery_lag.ts";
import { explain, objectsToDiagnose } from "./explain.ts";
import type { InternalGoal } from "./goal.ts";
import type { Overrides } from "./overrides.ts";
import { WatchGroup } from "./watch_group.ts";
import { Resync } from "./resync.ts";
import { hasPods, type ReadRelated, RelatedObjects } from "./related_objects.ts";
import { Tracker, type WaitItem } from "./tracker.ts";

export interface WaitAllOptions extends Pick<CallOptions, "onEvent"> {
  for?: InternalGoal;
  stuckTimeout?: Duration;
  /** Lets objects and kinds have goals of their own. */
  overrides?: Overrides;
  /** @default false */
  quoteLogs?: boolean;
  /**
   * Make readiness that proves little last for a while. An item's `before` is needed for an
   * unchanged object too, which would otherwise pass for a new one.
   * @default false
   */
  settle?: boolean;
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
  /** The objects that count as ready only because nothing says otherwise. */
  guesses?: { ref: ObjectRef; reason: string }[];
}

/** For the last look, and again for the details of a report. */
export const LAST_READ_MS = 5000;
const MOST_LOGS_QUOTED = 3;
const SETTLED = new CancelledError("Cancelled: the wait is over");

/** Waits until every item meets the goal, one fails or the signal fires. One result for each. */
export async function waitAll(
  cluster: Cluster,
  items: readonly WaitItem[],
  options: WaitAllOptions,
): Promise<WaitResult[]> {
  const { for: goal = "ready", startedAt = clock.now(), onEvent, overrides, settle } = options;
  const pool = new RequestPool();
  const readRelated: ReadRelated = (subjects, read) =>
    new RelatedObjects(cluster, pool, subjects, read);
  const resync = new Resync(readRelated, goal, toMilliseconds(options.stuckTimeout ?? Infinity));
  using life = new Deadline(Infinity, options.signal, cluster.signal);

  const written = items.flatMap((item) => item.written ?? []);
  await overrides?.prepare(written);
  let open = items.length;
  const onSettled = ({ verdict }: Tracker): void => {
    if (--open === 0 || verdict.state === "failed") life.abort(SETTLED);
  };
  const onUnmet = resync.notice.bind(resync);
  const trackers = items.map((item) => {
    const tracker = new Tracker(item, { goal, overrides, settle, onEvent, onSettled, onUnmet });
    if (item.written?.metadata?.uid) tracker.replace([item.written]);
    return tracker;
  });
  const isDeletion = goal === "deleted";
  const groups = WatchGroup.gather(trackers, { cluster, pool, overrides, isDeletion });
  const { signal } = life;
  if (open > 0 && !signal.aborted) {
    await Promise.all([
      resync.run(trackers, signal),
      ...groups.map((group) => group.follow({ signal, onEvent })),
    ]);
  }

  const fresh = trackers.flatMap(({ objects }, i) => isLeftAsItWas(items[i]!) ? [] : objects);
  if (open === 0) await waitForDiscovery(cluster, fresh, options.signal);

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
  const ending = { goal, elapsed, stop, isOverridable: overrides !== undefined };
  const replaced = items.flatMap((item) => item.before ?? []);
  const known = [...replaced, ...written, ...trackers.flatMap(({ objects }) => objects)];
  let logsLeft = options.quoteLogs ? MOST_LOGS_QUOTED : 0;
  using deadline = new Deadline(LAST_READ_MS);
  const subjects = trackers.filter(isAtFault).flatMap(objectsToDiagnose);
  const related = readRelated(subjects, { signal: deadline.signal, detached: true, known });
  return await Promise.all(trackers.map(async (tracker): Promise<WaitResult> => {
    const { objects, isSettled } = tracker;
    if (isAtFault(tracker)) {
      const quotesLog = tracker.unmet.some(({ object }) => hasPods(object)) && logsLeft-- > 0;
      const error = await explain(tracker, related, { ...ending, quotesLog });
      return { objects, error };
    }
    if (!isSettled) return { objects, pending: true };
    const guesses = tracker.guessed.map(({ object, verdict: { reason } }) => ({
      ref: refOf(object),
      reason,
    }));
    return guesses.length > 0 ? { objects, guesses } : { objects };
  }));
}

function isLeftAsItWas({ written, before }: WaitItem): boolean {
  return !!before && before.metadata.resourceVersion === written?.metadata.resourceVersion;
}
