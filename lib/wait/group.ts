import type { Cluster } from "../cluster/cluster.ts";
import { type Observation, observe, type ObserveOptions } from "../cluster/observe.ts";
import { readList, readObject, type ReadOptions } from "../cluster/read.ts";
import { collectionPath, type Scope } from "../cluster/resource.ts";
import { mapConcurrently } from "../core/concurrency.ts";
import { hasStatus, KeelsonError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import type { Tracker } from "./tracker.ts";

export const READS_AT_ONCE = 16;
// All the definitions of a cluster can run to tens of megabytes, so a few are followed by name.
const FEW_DEFINITIONS = 8;

/** Trackers that one list and one watch can serve: named objects of a collection, or a selector. */
export class Group {
  readonly trackers: readonly Tracker[];
  readonly #cluster: Cluster;
  readonly #isDeletion: boolean;
  readonly #byName: Map<string | undefined, Tracker[]>;
  #scope: Scope;
  #firstUnsettled = 0;

  static gather(cluster: Cluster, trackers: readonly Tracker[], isDeletion: boolean): Group[] {
    const alike = Map.groupBy(
      trackers.filter((tracker) => !tracker.isSettled),
      (tracker) => tracker.scope.name === undefined ? tracker : collectionPath(tracker.scope),
    );
    return [...alike.values()].flatMap((some) => {
      const group = new Group(cluster, some, isDeletion);
      const isBulky = group.#scope.resource.kind === "CustomResourceDefinition";
      return isBulky && some.length <= FEW_DEFINITIONS ? group.#split() : group;
    });
  }

  private constructor(cluster: Cluster, trackers: readonly Tracker[], isDeletion: boolean) {
    this.trackers = trackers;
    this.#cluster = cluster;
    this.#isDeletion = isDeletion;
    this.#byName = Map.groupBy(trackers, ({ scope }) => scope.name);
    const { scope } = trackers[0] as Tracker;
    this.#scope = this.#byName.size === 1 ? scope : { ...scope, name: undefined };
  }

  /** Feeds the trackers until they have all settled, or the signal fires. */
  async follow(options: ObserveOptions & { signal: AbortSignal }): Promise<void> {
    const reached = this.trackers.some((tracker) => tracker.hasLooked);
    try {
      const scope = this.#scope;
      for await (const seen of observe(this.#cluster, scope, { ...options, reached })) {
        this.#deliver(seen);
        if (this.#isSettled()) return;
        if (this.#scope !== scope) break;
      }
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      if (options.signal.aborted) return;
      if (!this.#isShared(error)) return this.#giveUp(error);
      await Promise.all(this.#split().map((group) => group.follow(options)));
      return;
    }
    await this.follow(options);
  }

  /** Reads once more. Resolves with the error for each tracker that could not be read. */
  async look(options: ReadOptions): Promise<Map<Tracker, KeelsonError>> {
    if (this.#isSettled()) return new Map();
    const { name } = this.#scope;
    try {
      const objects = name === undefined
        ? (await readList(this.#cluster, this.#scope, options)).items
        : await this.#readNamed(name, options);
      this.#deliver({ type: "listed", objects });
      return new Map();
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      if (!this.#isShared(error)) return new Map(this.trackers.map((one) => [one, error]));
      const errors = await mapConcurrently(
        this.#split(),
        READS_AT_ONCE,
        (one) => one.look(options),
      );
      return new Map(errors.flatMap((some) => [...some]));
    }
  }

  async #readNamed(name: string, options: ReadOptions): Promise<KubeObject[]> {
    try {
      const object = await readObject(this.#cluster, { ...this.#scope, name }, options);
      return object ? [object] : [];
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      return (await readList(this.#cluster, this.#scope, options)).items;
    }
  }

  #deliver(seen: Observation): void {
    const everything = this.#byName.get(undefined)?.[0];
    if (seen.type !== "listed") {
      const { type, object } = seen;
      for (const tracker of this.#byName.get(everything ? undefined : object.metadata.name) ?? []) {
        if (type === "deleted") tracker.delete(object);
        else tracker.update(object);
      }
    } else if (everything) {
      everything.replace(seen.objects);
      if (this.#isDeletion) this.#dropSelectors(everything.objects);
    } else {
      const byName = Map.groupBy(seen.objects, ({ metadata }) => metadata.name);
      for (const tracker of this.trackers) tracker.replace(byName.get(tracker.ref.name) ?? []);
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
    while (this.trackers[this.#firstUnsettled]?.isSettled) this.#firstUnsettled++;
    return this.#firstUnsettled === this.trackers.length;
  }

  /** Whether the refusal may be of the shared read only: a role can grant objects by name. */
  #isShared(error: KeelsonError): boolean {
    return this.#byName.size > 1 && hasStatus(error, 403, 405);
  }

  #split(): Group[] {
    return [...this.#byName.values()]
      .filter((namesakes) => namesakes.some((tracker) => !tracker.isSettled))
      .map((namesakes) => new Group(this.#cluster, namesakes, this.#isDeletion));
  }

  #giveUp(error: KeelsonError): void {
    for (const tracker of this.trackers) {
      // Objects go with their definition; a kind that was never seen may just be mistyped.
      if (this.#isDeletion && hasStatus(error, 404) && tracker.hasExisted) tracker.replace([]);
      else tracker.abandon(error);
    }
  }
}
