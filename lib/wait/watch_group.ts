import type { Cluster } from "../cluster/cluster.ts";
import { traceKind } from "../cluster/definitions.ts";
import { type Observation, observe } from "../cluster/observe.ts";
import { readList, readObject, type ReadOptions } from "../cluster/read.ts";
import { MOST_WATCHES, type RequestPool } from "../cluster/request_pool.ts";
import { collectionPath, type Scope, selectorQuery } from "../cluster/resource.ts";
import { watchOnce } from "../cluster/watch_stream.ts";
import { Deadline } from "../core/deadline.ts";
import { hasStatus, KeelsonError, TimeoutError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { groupKindOf } from "../core/ref.ts";
import type { Overrides } from "./overrides.ts";
import { EVENTS } from "./related_objects.ts";
import { ranToCompletion, type Tracker } from "./tracker.ts";
import { ready } from "./verdict.ts";

// All the definitions of a cluster can run to tens of megabytes, so a few are followed by name.
const FEW_DEFINITIONS = 8;
// Up to this many, namespaces are watched one by one, which spares us other people's objects.
const FEW_NAMESPACES = MOST_WATCHES / 2;
const REPLAY_SECONDS = 10;

export interface GroupContext {
  cluster: Cluster;
  pool: RequestPool;
  overrides?: Overrides;
  isDeletion: boolean;
}

/** Trackers that one list and one watch can serve: named objects of a kind, or a selector. */
export class WatchGroup {
  readonly #trackers: readonly Tracker[];
  readonly #context: GroupContext;
  readonly #byName: Map<string, Tracker[]>;
  #scope: Scope;
  /** What took its place when the shared read was refused. */
  #parts?: WatchGroup[];
  #firstUnsettled = 0;

  static gather(trackers: readonly Tracker[], context: GroupContext): WatchGroup[] {
    const alike = Map.groupBy(
      trackers.filter((tracker) => !tracker.isSettled),
      (tracker) =>
        tracker.scope.name ? collectionPath({ resource: tracker.scope.resource }) : tracker,
    );
    return [...alike.values()].flatMap((some) => {
      const group = new WatchGroup(some, context);
      const namespaces = new Set(some.map(({ scope }) => scope.namespace)).size;
      const isBetterSplit = namespaces > 1
        ? namespaces <= FEW_NAMESPACES
        : group.#scope.resource.kind === "CustomResourceDefinition" &&
          some.length <= FEW_DEFINITIONS;
      return isBetterSplit ? group.#split() : group;
    });
  }

  private constructor(trackers: readonly Tracker[], context: GroupContext) {
    this.#trackers = trackers;
    this.#context = context;
    this.#byName = Map.groupBy(trackers, ({ scope }) => keyOf(scope));
    const { scope } = trackers[0] as Tracker;
    const { resource, namespace, name } = scope;
    if (this.#byName.size === 1) this.#scope = scope;
    else if (trackers.every((one) => one.scope.namespace === namespace)) {
      this.#scope = { resource, namespace };
    } else if (trackers.every((one) => one.scope.name === name)) {
      this.#scope = { resource, ...selectorQuery(scope) };
    } else this.#scope = { resource };
  }

  /** Feeds the trackers until they have all settled, or the signal fires. */
  async follow(options: ReadOptions & { signal: AbortSignal }): Promise<void> {
    const { cluster, pool } = this.#context;
    const reached = this.#trackers.some((tracker) => tracker.hasLooked);
    try {
      const scope = this.#scope;
      for await (const seen of observe(cluster, scope, { ...options, reached, pool })) {
        await this.#prepare(seen, options);
        this.#deliver(seen);
        if (this.#isSettled()) return;
        if (this.#scope !== scope) break;
      }
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      if (options.signal.aborted) {
        if (error instanceof TimeoutError) {
          for (const one of this.#trackers) one.lastError = error.cause;
        }
        return;
      }
      if (!this.#isShared(error)) return await this.#abandon(error, options);
      await Promise.all(this.#split().map((group) => group.follow(options)));
      return;
    }
    await this.follow(options);
  }

  /** Reads once more. A failure is noted on the trackers. */
  async look(options: ReadOptions): Promise<void> {
    if (this.#isSettled()) return;
    try {
      if (!this.#parts) {
        const objects = await this.#context.pool.read(() => this.#read(options));
        await this.#prepare({ type: "listed", objects }, options);
        return this.#deliver({ type: "listed", objects });
      }
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      if (!this.#isShared(error)) return this.#trackers.forEach((one) => one.readError = error);
    }
    await Promise.all(this.#split().map((group) => group.look(options)));
  }

  async #read(options: ReadOptions): Promise<KubeObject[]> {
    const { cluster } = this.#context;
    const { name } = this.#scope;
    try {
      if (name !== undefined) {
        const object = await readObject(cluster, { ...this.#scope, name }, options);
        return object ? [object] : [];
      }
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
    }
    return (await readList(cluster, this.#scope, options)).items;
  }

  /** Does what takes time, so that the trackers can then take the observation at once. */
  async #prepare(seen: Observation, { signal }: ReadOptions): Promise<void> {
    const { cluster, pool, overrides, isDeletion } = this.#context;
    await overrides?.prepare(seen.type === "listed" ? seen.objects : [seen.object]);
    if (seen.type !== "listed" || isDeletion) return;
    const present = new Set(seen.objects.map(({ metadata }) => metadata.uid));
    await Promise.all(this.#trackers.map((tracker) => {
      const known = tracker.isSettled ? undefined : tracker.followed;
      if (!known || present.has(known.metadata.uid) || !mayEndUnseen(known)) return;
      return pool.read(() => recoverEnding(cluster, tracker, known, signal));
    }));
  }

  #deliver(seen: Observation): void {
    const selector = this.#trackers[0]?.scope.name === undefined ? this.#trackers[0] : undefined;
    if (seen.type !== "listed") {
      const { type, object } = seen;
      const trackers = selector ? [selector] : this.#byName.get(keyOf(object.metadata));
      for (const tracker of trackers ?? []) {
        if (type === "deleted") tracker.delete(object);
        else tracker.update(object);
      }
    } else if (selector) {
      selector.replace(seen.objects);
      if (this.#context.isDeletion) this.#dropSelectors(selector.objects);
    } else {
      const byName = Map.groupBy(seen.objects, ({ metadata }) => keyOf(metadata));
      for (const tracker of this.#trackers) tracker.replace(byName.get(keyOf(tracker.scope)) ?? []);
    }
  }

  /** Leaving a selector looks like deletion, so what matched at first is followed without one. */
  #dropSelectors(matches: readonly KubeObject[]): void {
    const { resource, namespace, labelSelector, fieldSelector } = this.#scope;
    if (!labelSelector && !fieldSelector) return;
    const [only] = matches.length === 1 ? matches : [];
    this.#scope = only
      ? { resource, namespace: only.metadata.namespace, name: only.metadata.name }
      : { resource, namespace };
  }

  /** Amortised O(1): a settled tracker stays settled, so it is passed only once. */
  #isSettled(): boolean {
    while (this.#trackers[this.#firstUnsettled]?.isSettled) this.#firstUnsettled++;
    return this.#firstUnsettled === this.#trackers.length;
  }

  /** Whether only the shared read may be refused: a role can grant a namespace, or a name. */
  #isShared(error: KeelsonError): boolean {
    return this.#byName.size > 1 && hasStatus(error, 403, 405);
  }

  /** By namespace if there are several, and otherwise by name. */
  #split(): WatchGroup[] {
    const byNamespace = Map.groupBy(this.#trackers, ({ scope }) => scope.namespace);
    return this.#parts ??= [...(byNamespace.size > 1 ? byNamespace : this.#byName).values()]
      .filter((some) => some.some((tracker) => !tracker.isSettled))
      .map((some) => new WatchGroup(some, this.#context));
  }

  async #abandon(error: KeelsonError, options: ReadOptions): Promise<void> {
    const { cluster, pool, isDeletion } = this.#context;
    const kind = groupKindOf(this.#scope.resource);
    const isGone = isDeletion && hasStatus(error, 404) &&
      (await pool.read(() => traceKind(cluster, kind, options)).catch(() => undefined))?.gone;
    for (const tracker of this.#trackers) {
      // Objects go with their definition; a kind that was never seen may just be mistyped.
      if (isGone && tracker.isKindKnown) tracker.replace([]);
      else tracker.abandon(error);
    }
  }
}

function keyOf({ namespace = "", name = "" }: { namespace?: string; name?: string }): string {
  return `${namespace}/${name}`;
}

/** A Job or Pod can finish and be removed between its write and the wait's first read. */
function mayEndUnseen(object: KubeObject): boolean {
  return ["Job.batch", "Pod"].includes(groupKindOf(object));
}

/** Tells the tracker how an object that has gone ended, if the cluster still knows. */
async function recoverEnding(
  cluster: Cluster,
  tracker: Tracker,
  known: KubeObject,
  stop: AbortSignal | undefined,
): Promise<void> {
  using deadline = new Deadline(2 * REPLAY_SECONDS * 1000, stop);
  const { signal } = deadline;
  const { uid, namespace, resourceVersion: from } = known.metadata;
  try {
    if (!from) return;
    const replay = watchOnce(cluster, tracker.scope, { from, seconds: REPLAY_SECONDS, signal });
    for await (const { change } of replay) {
      if (!change || change.object.metadata.uid !== uid) continue;
      if (ranToCompletion(change.object)) return tracker.update(change.object);
      if (change.type === "deleted") return;
    }
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
  }

  // The server keeps a few minutes of changes at most, but events for an hour.
  const [tracked] = tracker.unmet;
  if (known.kind !== "Job" || tracked?.goal !== "ready") return;
  const fieldSelector = `involvedObject.uid=${uid},reason=Completed`;
  const scope = { resource: EVENTS, namespace, fieldSelector };
  const events = await readList(cluster, scope, { signal, retry: "never" }).catch((error) => {
    if (!(error instanceof KeelsonError)) throw error;
  });
  if (events?.items.length) tracker.amend(tracked, ready("complete, and removed since"));
}
