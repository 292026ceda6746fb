// What a run did to each object, with real Secret values. It lives in memory, beside the report.
import type { Cluster, ClusterResponse } from "../../cluster/cluster.ts";
import type { GuardedRequest } from "../../cluster/connection.ts";
import { graceAfter, throwIfAborted } from "../../core/deadline.ts";
import { ApiError, InputError } from "../../core/errors.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { groupKindOf, type ObjectRef } from "../../core/ref.ts";
import type { Report } from "../../core/result.ts";
import { mayHaveActed } from "../../core/transient.ts";
import { viewOf } from "../../run/cluster_view.ts";
import type { Task } from "../../run/run.ts";
import type { SetChange } from "../prune/apply_set.ts";
import { CRD } from "../stages.ts";
import { showsWrite } from "./evidence.ts";

/** How long an atomic run waits for the answer to a write that was on the wire when it stopped. */
const IN_FLIGHT_GRACE_MS = 2000;

interface JournalOptions {
  fieldManager: string;
  dryRun?: boolean;
  atomic?: boolean;
}

/** The new uid of each object that a revert of any run has brought back, by its old one. */
const revivals = new Map<string | undefined, string | undefined>();

/** The writes of one run to one object. */
export class JournalEntry {
  readonly task: Pick<Task, "scope" | "ref">;
  /** The state that the first write was sent against. */
  before?: KubeObject;
  /** The state that the last write left, unless that deleted it or none is known to have arrived. */
  after?: KubeObject;
  /** The run may have deleted `before`. */
  deleted = false;
  /** Other writers' changes may lie between `before` and `after`. */
  mixed = false;
  /** Set while the last write may yet arrive. It holds the version that this write is bound to. */
  unanswered?: { resourceVersion?: string };
  /** What a revert creates in place of `before`, once it has begun to. */
  revival?: Manifest;
  /** The uid of that new object. */
  revivedAs?: string;
  /** A revert has finished with it, so whatever changes from now on is another writer's. */
  undone = false;
  readonly #manifest?: Manifest;
  readonly #journal: Journal;
  #latest?: KubeObject;

  constructor({ scope, ref, manifest }: Task & { manifest?: Manifest }, journal: Journal) {
    this.task = { scope, ref };
    this.#manifest = manifest;
    this.#journal = journal;
  }

  get isWritten(): boolean {
    return this.deleted || this.after !== undefined || this.unanswered !== undefined;
  }

  /** Call with each state that a write may follow from. */
  observe(live: KubeObject | undefined): void {
    this.settle(live);
    if (!this.isWritten) this.before = live && this.#journal.underEarlierSchema(live);
    else if (versionOf(live) !== versionOf(this.after)) this.mixed = true;
    this.#latest = live;
  }

  /** Notes the object that a revert has created in place of `before`. */
  revivedWith({ metadata: { uid } }: KubeObject): void {
    this.revivedAs = uid;
    revivals.set(this.before?.metadata.uid, uid);
  }

  /** A later run may have deleted what this one wrote, and its revert brought that back. */
  followRevivals(): void {
    while (this.after && revivals.has(this.after.metadata.uid)) {
      const { uid } = this.after.metadata;
      const renew = (state?: KubeObject): KubeObject | undefined =>
        state && state.metadata.uid === uid
          ? { ...state, metadata: { ...state.metadata, uid: revivals.get(uid) } }
          : state;
      [this.before, this.after] = [renew(this.before), renew(this.after)];
    }
  }

  /** Works out from a later state what became of a write that had no answer. */
  settle(live: KubeObject | undefined): void {
    if (!this.unanswered || versionOf(live) === this.unanswered.resourceVersion) return;
    this.unanswered = undefined;
    const manifest = this.#manifest;
    if (!live || !manifest || live.metadata.deletionTimestamp) return;
    if (!showsWrite(live, this.before, manifest, this.#journal.manager)) return;
    this.after = live;
    this.mixed = true;
  }

  /** A view of `cluster` for the writes to this object. A strategy may send several. */
  recording(cluster: Cluster): Cluster {
    if (this.#journal.options.dryRun) return cluster;
    return viewOf(cluster, {
      request: (path, options = {}) =>
        (options.method ?? "GET") === "GET" || options.query?.dryRun
          ? cluster.request(path, options)
          : this.#write(cluster, path, options),
    });
  }

  async #write<T>(
    cluster: Cluster,
    path: string,
    options: GuardedRequest,
  ): Promise<ClusterResponse<T>> {
    const { signal = cluster.signal } = options;
    const isDeletion = options.method === "DELETE";
    if (this.before && !this.isWritten && !isDeletion && groupKindOf(this.before) === CRD) {
      await this.#journal.beforeRedefining(this.before);
    }
    let wasSent = false;
    throwIfAborted(signal);
    // Hanging up does not recall a write, and a revert must not run ahead of one.
    using flight = this.#journal.options.atomic
      ? graceAfter(signal, () => wasSent ? IN_FLIGHT_GRACE_MS : 0)
      : undefined;
    const request: GuardedRequest = {
      ...options,
      ...flight && { signal: flight.signal, detached: true },
      beforeSend() {
        throwIfAborted(signal);
        wasSent = true;
      },
    };
    try {
      const answer = await cluster.request(path, request);
      this.deleted ||= isDeletion;
      this.after = this.#latest = isDeletion ? undefined : answer.body;
      this.unanswered = undefined;
      return answer;
    } catch (error) {
      if (error instanceof ApiError ? mayHaveActed(error) : wasSent) {
        this.deleted ||= isDeletion;
        this.unanswered = { resourceVersion: versionOf(this.#latest) };
      }
      throw error;
    }
  }
}

function versionOf(object: KubeObject | undefined): string | undefined {
  return object?.metadata.resourceVersion;
}

const journals = new WeakMap<Report, Journal>();

export class Journal {
  readonly server: string;
  readonly manager: string;
  readonly options: JournalOptions;
  set?: SetChange;
  inputs: readonly Task[] = [];
  readInstances?: (crd: KubeObject) => Promise<KubeObject[]>;
  /** By uid, custom resources as they read before the run changed their CRD. */
  readonly #instances = new Map<string | undefined, KubeObject>();
  readonly #entries = new Map<ObjectRef, JournalEntry>();

  constructor({ server }: Cluster, { fieldManager, dryRun, atomic }: JournalOptions) {
    this.server = server;
    this.manager = fieldManager;
    this.options = { fieldManager, dryRun, atomic };
  }

  static of(report: Report): Journal {
    const journal = journals.get(report);
    if (journal) return journal;
    throw new InputError(
      "Cannot revert this report: give the very object that apply returned, or its error's report. " +
        "The earlier states hold Secret values, so no copy, clone or JSON of a report has them",
    );
  }

  /** The objects that the run may have changed, in the order of its report. */
  get written(): readonly JournalEntry[] {
    return [...this.#entries.values()].filter((entry) => entry.isWritten);
  }

  entryFor(task: Task): JournalEntry {
    const entry = this.#entries.get(task.ref) ?? new JournalEntry(task, this);
    this.#entries.set(task.ref, entry);
    return entry;
  }

  async beforeRedefining(crd: KubeObject): Promise<void> {
    for (const object of await this.readInstances?.(crd) ?? []) {
      this.#instances.set(object.metadata.uid, object);
    }
  }

  /** `live` with the fields that the run's own change to its CRD has hidden. */
  underEarlierSchema(live: KubeObject): KubeObject {
    const { apiVersion, metadata } = live;
    const earlier = this.#instances.get(metadata.uid);
    const isSame = earlier?.apiVersion === apiVersion &&
      earlier.metadata.generation === metadata.generation;
    return isSame ? { ...earlier, metadata } : live;
  }

  /** Ties what was written to the run's report, and lets go of the rest. */
  close(report: Report): Report {
    const entries = new Map(this.#entries);
    this.#entries.clear();
    this.#instances.clear();
    this.readInstances = undefined;
    for (const { ref } of report.results) {
      const entry = entries.get(ref);
      if (entry?.isWritten) this.#entries.set(ref, entry);
    }
    journals.set(report, this);
    return report;
  }
}
