import type { Cluster } from "../cluster/cluster.ts";
import type { ReadOptions } from "../cluster/read.ts";
import type { RequestPool } from "../cluster/request_pool.ts";
import { Deadline, sleep } from "../core/deadline.ts";
import { formatDuration } from "../core/duration.ts";
import { CancelledError } from "../core/errors.ts";
import { findPodTrouble } from "./diagnose.ts";
import type { InternalGoal } from "./goal.ts";
import { needsOutsideFact, outsideVerdict } from "./outside_facts.ts";
import { Surroundings } from "./surroundings.ts";
import type { Member, Tracker } from "./tracker.ts";
import { failed, stuck } from "./verdict.ts";

const SHORTEST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;
const ROUNDS_PER_STUCK_TIMEOUT = 5;
const NUDGED = new CancelledError("Cancelled: there is something new to review");

/** Looks, in rounds, at what a watch of the targets does not show: outside facts and stuck pods. */
export class Review {
  readonly #cluster: Cluster;
  readonly #pool: RequestPool;
  readonly #goal: InternalGoal;
  readonly #stuckMs: number;
  #pause?: Deadline;
  #isDue = false;

  constructor(cluster: Cluster, pool: RequestPool, goal: InternalGoal, stuckMs: number) {
    this.#cluster = cluster;
    this.#pool = pool;
    this.#goal = goal;
    this.#stuckMs = goal === "deleted" ? Infinity : stuckMs;
  }

  /** Brings the next round forward if this state calls for an outside fact. */
  notice({ object }: Member): void {
    if (this.#goal !== "ready" || !needsOutsideFact(object)) return;
    this.#isDue = true;
    this.#pause?.abort(NUDGED);
  }

  async run(trackers: readonly Tracker[], signal: AbortSignal): Promise<void> {
    const evenMs = this.#stuckMs / ROUNDS_PER_STUCK_TIMEOUT;
    const pauseMs = Math.min(Math.max(evenMs, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    while (!signal.aborted) {
      this.#isDue = false;
      await this.consultOutside(trackers, { signal });
      if (this.#stuckMs < Infinity) await this.#clockStuck(trackers, signal);
      if (this.#isDue) continue;
      using pause = this.#pause = new Deadline(Infinity, signal);
      await sleep(pauseMs, pause.signal).catch(() => {});
    }
  }

  async consultOutside(trackers: readonly Tracker[], options: ReadOptions): Promise<void> {
    if (this.#goal !== "ready") return;
    const surroundings = new Surroundings(this.#cluster, this.#pool, [], options);
    const open = unmetOf(trackers).filter(({ member }) => needsOutsideFact(member.object));
    await Promise.all(open.map(async ({ tracker, member }) => {
      const verdict = await outsideVerdict(member.object, surroundings);
      if (verdict && !options.signal?.aborted) tracker.amend(member, verdict);
    }));
  }

  async #clockStuck(trackers: readonly Tracker[], signal: AbortSignal): Promise<void> {
    const objects = unmetOf(trackers).map(({ member }) => member.object);
    const surroundings = new Surroundings(this.#cluster, this.#pool, objects, { signal });
    const troubles = new Map(
      await Promise.all(objects.map(
        async (object) =>
          [object.metadata.uid, await findPodTrouble(object, surroundings)] as const,
      )),
    );
    if (signal.aborted) return;
    // Taken afresh, because states may have moved on during the reads.
    for (const { tracker, member } of unmetOf(trackers)) {
      const own = member.ownVerdict;
      const trouble = troubles.get(member.object.metadata.uid);
      if (!own.stuck && !trouble) {
        if (member.stuckSince !== undefined) tracker.amend(member, own);
        member.stuckSince = undefined;
        continue;
      }
      const reason = own.stuck ? own.reason : `${own.reason}; ${trouble}`;
      const stuckMs = performance.now() - (member.stuckSince ??= performance.now());
      const verdict = stuckMs >= this.#stuckMs
        ? failed(`stuck for ${formatDuration(stuckMs)}: ${reason}`)
        : stuck(reason);
      tracker.amend(member, verdict);
    }
  }
}

function unmetOf(trackers: readonly Tracker[]): { tracker: Tracker; member: Member }[] {
  return trackers
    .filter((tracker) => !tracker.isSettled)
    .flatMap((tracker) => tracker.unmet.map((member) => ({ tracker, member })));
}
