import type { Cluster, ClusterResponse } from "../../cluster/cluster.ts";
import type { GuardedRequest } from "../../cluster/connection.ts";
import { graceAfter, throwIfAborted } from "../../core/deadline.ts";
import { ApiError } from "../../core/errors.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { mayHaveActed } from "../../core/transient.ts";
import { viewOf } from "../../run/cluster_view.ts";
import type { Task } from "../../run/run.ts";
import { settle } from "./evidence.ts";
import { isWritten, type JournalEntry } from "./journal.ts";

/** How long an atomic run waits for the answer to a write that was on the wire when it stopped. */
const IN_FLIGHT_GRACE_MS = 2000;

interface RecorderOptions {
  fieldManager: string;
  dryRun?: boolean;
  atomic?: boolean;
}

/** An object of a run, with its entry in the journal once it has been handled. */
export type RecordedTask = Task & { manifest?: Manifest; entry?: JournalEntry };

/** Fills in the journal entry of one object. A strategy may send several writes, and each counts. */
export class Recorder {
  readonly entry: JournalEntry;
  readonly #task: RecordedTask;
  readonly #options: RecorderOptions;
  #latest?: KubeObject;

  constructor(task: RecordedTask, options: RecorderOptions) {
    this.entry = task.entry ??= { scope: task.scope, ref: task.ref, unlisted: task.unlisted };
    this.#task = task;
    this.#options = options;
  }

  /** Call with each state that a write may follow from. */
  observe(live: KubeObject | undefined): void {
    const { entry } = this;
    settle(entry, live, this.#options.fieldManager);
    if (!isWritten(entry)) entry.before = live;
    else if (live?.metadata.resourceVersion !== entry.after?.metadata.resourceVersion) {
      entry.mixed = true;
    }
    this.#latest = live;
  }

  /** The view of `cluster` to write this object through. */
  recording(cluster: Cluster, beforeFirstWrite?: () => Promise<void>): Cluster {
    if (this.#options.dryRun) return cluster;
    return viewOf(cluster, {
      request: async (path, options = {}) => {
        const isRead = (options.method ?? "GET") === "GET" || options.query?.dryRun;
        if (isRead) return await cluster.request(path, options);
        if (beforeFirstWrite && !isWritten(this.entry)) await beforeFirstWrite();
        return await this.#write(cluster, path, options);
      },
    });
  }

  async #write<T>(
    cluster: Cluster,
    path: string,
    options: GuardedRequest,
  ): Promise<ClusterResponse<T>> {
    const { entry } = this;
    const { signal = cluster.signal } = options;
    const isDeletion = options.method === "DELETE";
    let wasSent = false;
    throwIfAborted(signal);
    // Hanging up does not recall a write, and a revert must not run ahead of one.
    using flight = this.#options.atomic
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
      entry.deleted ||= isDeletion;
      entry.after = this.#latest = isDeletion ? undefined : answer.body;
      entry.unanswered = undefined;
      return answer;
    } catch (error) {
      if (error instanceof ApiError ? mayHaveActed(error) : wasSent) {
        entry.deleted ||= isDeletion;
        const resourceVersion = this.#latest?.metadata.resourceVersion;
        entry.unanswered = { resourceVersion, manifest: this.#task.manifest };
      }
      throw error;
    }
  }
}
