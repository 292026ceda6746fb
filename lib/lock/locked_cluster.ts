import type { KubeConfig } from "@kubernetes/client-node";
import type { Cluster, ClusterResponse } from "../cluster/cluster.ts";
import { type GuardedRequest, isWrite } from "../cluster/connection.ts";
import { abortError, Deadline, graceAfter, throwIfAborted } from "../core/deadline.ts";
import { CancelledError } from "../core/errors.ts";
import type { Renewal } from "./renewal.ts";

/** How long a write that is on the wire when the work stops may take to be answered. */
const IN_FLIGHT_GRACE_MS = 2000;

/** A view of a connection that writes only while a lock is held. */
export class LockedCluster implements Cluster {
  readonly server: string;
  readonly namespace: string;
  readonly signal: AbortSignal;
  readonly onEvent: Cluster["onEvent"];
  readonly #outer: Cluster;
  readonly #renewal: Renewal;
  readonly #life: Deadline;
  /** Ends even detached writes. */
  readonly #writable: Deadline;
  readonly #writes = new Set<Promise<unknown>>();
  #abandonedWrite = false;
  /** How much longer than usual the work may keep the lock once it has been stopped. */
  cleanUpMs = 0;

  constructor(outer: Cluster, renewal: Renewal, stop: AbortSignal) {
    this.server = outer.server;
    this.namespace = outer.namespace;
    this.onEvent = outer.onEvent;
    this.#outer = outer;
    this.#renewal = renewal;
    this.#writable = new Deadline(Infinity, renewal.signal);
    this.#life = new Deadline(Infinity, stop, this.#writable.signal);
    this.signal = this.#life.signal;
  }

  get isLost(): boolean {
    return this.#renewal.signal.aborted;
  }

  async request<T>(path: string, options: GuardedRequest = {}): Promise<ClusterResponse<T>> {
    using call = this.#startCall(options);
    if (!isWrite(options)) {
      return await this.#outer.request(path, { ...options, signal: call.signal });
    }
    const write = this.#write<T>(path, options, call.signal);
    this.#writes.add(write);
    return await write.finally(() => this.#writes.delete(write));
  }

  async *stream(path: string, options: GuardedRequest = {}): AsyncGenerator<string> {
    using call = this.#startCall(options);
    const guarded: GuardedRequest = {
      ...options,
      signal: call.signal,
      beforeSend: isWrite(options) ? () => this.#check(options, call.signal) : undefined,
    };
    yield* this.#outer.stream(path, guarded);
  }

  kubeConfig(): Promise<KubeConfig> {
    return this.#outer.kubeConfig();
  }

  /** For work that answers a stop with writes of its own, as an atomic apply does. */
  allowCleanUp(ms: number): void {
    this.cleanUpMs = Math.max(this.cleanUpMs, ms);
    if (this.#outer instanceof LockedCluster) this.#outer.allowCleanUp(ms);
  }

  /** Refuses further calls and waits for the writes under way. False if one may still land. */
  async close(): Promise<boolean> {
    this[Symbol.dispose]();
    await Promise.allSettled(this.#writes);
    return !this.#abandonedWrite;
  }

  /** Leaves the connection itself open: it belongs to the caller of `withLock`. */
  [Symbol.dispose](): void {
    this.#writable.abort(
      new CancelledError("The work under the lock has ended; await every call inside withLock"),
    );
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }

  #startCall(options: GuardedRequest): Deadline {
    const detachedLimit = isWrite(options) ? this.#writable.signal : undefined;
    return new Deadline(Infinity, options.signal, options.detached ? detachedLimit : this.signal);
  }

  #check(options: GuardedRequest, stop: AbortSignal): void {
    throwIfAborted(stop);
    this.#renewal.check();
    options.beforeSend?.();
  }

  /** Hanging up does not recall a write, and only its answer shows that it cannot land later. */
  async #write<T>(
    path: string,
    options: GuardedRequest,
    stop: AbortSignal,
  ): Promise<ClusterResponse<T>> {
    throwIfAborted(stop);
    let onTheWire = false;
    using flight = graceAfter(stop, () => onTheWire ? IN_FLIGHT_GRACE_MS : 0);
    const request: GuardedRequest = {
      ...options,
      signal: flight.signal,
      detached: true,
      beforeSend: () => {
        this.#check(options, stop);
        onTheWire = true;
      },
      onEvent: (event) => {
        if (event.type === "retry") onTheWire = false;
        if (stop.aborted) flight.abort(abortError(stop));
        else (options.onEvent ?? this.onEvent)?.(event);
      },
    };
    try {
      return await this.#outer.request(path, request);
    } finally {
      this.#abandonedWrite ||= onTheWire && flight.signal.aborted;
    }
  }
}
