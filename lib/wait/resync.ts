import type { ReadOptions } from "../cluster/read.ts";
import { clock } from "../core/clock.ts";
import { Deadline, sleep } from "../core/deadline.ts";
import { formatDuration } from "../core/duration.ts";
import { CancelledError } from "../core/errors.ts";
import { findStuckPod } from "./diagnose.ts";
import type { InternalGoal } from "./goal.ts";
import { dependsOnRelated, judgeByRelated } from "./related_rules.ts";
import type { ReadRelated } from "./related_objects.ts";
import type { TrackedObject } from "./tracked_object.ts";
import type { Tracker } from "./tracker.ts";
import { failed, stuck } from "./verdict.ts";

const SHORTEST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;
const ROUNDS_PER_STUCK_TIMEOUT = 5;
const DUE = new CancelledError("Cancelled: the next round is due");

/** Looks, in rounds, at what a watch of the targets does not show: related objects, stuck pods. */
export class Resync {
  readonly #related: ReadRelated;
  readonly #stuckMs: number;
  readonly #isDeletion: boolean;
  #pause?: Deadline;
  #isDue = false;

  constructor(related: ReadRelated, goal: InternalGoal, stuckMs: number) {
    this.#related = related;
    this.#stuckMs = stuckMs;
    this.#isDeletion = goal === "deleted";
  }

  /** Brings the next round forward if this state depends on a related object. */
  notice(tracked: TrackedObject): void {
    if (!dependsOnRelated(tracked)) return;
    this.#isDue = true;
    this.#pause?.abort(DUE);
  }

  async run(trackers: readonly Tracker[], signal: AbortSignal): Promise<void> {
    const evenMs = this.#stuckMs / ROUNDS_PER_STUCK_TIMEOUT;
    const pauseMs = Math.min(Math.max(evenMs, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    while (!signal.aborted) {
      this.#isDue = false;
      await this.readRelated(trackers, { signal });
      if (this.#stuckMs < Infinity) await this.#timeStuck(trackers, signal);
      if (this.#isDue) continue;
      using pause = this.#pause = new Deadline(Infinity, signal);
      let waitMs = pauseMs;
      for (const { tracked: { held } } of unmetOf(trackers)) {
        if (held) waitMs = Math.min(waitMs, held.settling.dueAt - clock.now());
      }
      await sleep(Math.max(waitMs, SHORTEST_PAUSE_MS), pause.signal).catch(() => {});
    }
  }

  async readRelated(trackers: readonly Tracker[], options: ReadOptions): Promise<void> {
    const open = unmetOf(trackers).filter(({ tracked }) => dependsOnRelated(tracked));
    const related = this.#related(open.map(({ tracked }) => tracked.object), options);
    await Promise.all(open.map(async ({ tracker, tracked }) => {
      const verdict = await judgeByRelated(tracked, related);
      if (verdict && !options.signal?.aborted) tracker.amend(tracked, verdict);
    }));
  }

  async #timeStuck(trackers: readonly Tracker[], signal: AbortSignal): Promise<void> {
    const objects = unmetOf(this.#isDeletion ? [] : trackers).map(({ tracked }) => tracked.object);
    const related = this.#related(objects, { signal });
    const stuckPods = new Map(
      await Promise.all(objects.map(
        async (object) => [object.metadata.uid, await findStuckPod(object, related)] as const,
      )),
    );
    if (signal.aborted) return;
    // Taken afresh, because states may have moved on during the reads.
    for (const { tracker, tracked } of unmetOf(trackers)) {
      const own = tracked.ownVerdict;
      const stuckPod = stuckPods.get(tracked.object.metadata.uid);
      const { deletionTimestamp, deletionGracePeriodSeconds = 0 } = tracked.object.metadata;
      if (!own.stuck && !stuckPod && !(this.#isDeletion && deletionTimestamp)) {
        if (tracked.stuckSince !== undefined) tracker.amend(tracked, own);
        tracked.stuckSince = undefined;
        continue;
      }
      const reason = own.stuck || !stuckPod ? own.reason : `${own.reason}; ${stuckPod}`;
      const graceMs = this.#isDeletion ? deletionGracePeriodSeconds * 1000 : 0;
      const stuckMs = clock.now() - (tracked.stuckSince ??= clock.now() + graceMs);
      if (stuckMs < 0) continue;
      const verdict = stuckMs >= this.#stuckMs
        ? failed(`stuck for ${formatDuration(stuckMs)}: ${reason}`)
        : stuck(reason);
      tracker.amend(tracked, verdict);
    }
  }
}

function unmetOf(trackers: readonly Tracker[]): { tracker: Tracker; tracked: TrackedObject }[] {
  return trackers
    .filter((tracker) => !tracker.isSettled)
    .flatMap((tracker) => tracker.unmet.map((tracked) => ({ tracker, tracked })));
}
