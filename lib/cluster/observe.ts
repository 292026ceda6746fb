import { Deadline, sleep, throwIfAborted } from "../core/deadline.ts";
import { ApiError, hasStatus } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { groupKindOf } from "../core/ref.ts";
import { backoffMs, pauseAfter, withLastError } from "../core/retry.ts";
import { isTransient } from "../core/transient.ts";
import type { Cluster, RequestOptions } from "./cluster.ts";
import { traceKind } from "./definitions.ts";
import { findKind, forgetDiscovery } from "./discovery.ts";
import { readList, readObject } from "./read.ts";
import { RequestPool } from "./request_pool.ts";
import type { Scope } from "./resource.ts";
import { StartupRule } from "./retry_rules.ts";
import { NotAnEventError, readAhead, type WatchEvent, watchOnce } from "./watch_stream.ts";

/** Why changes may have been missed before a list. */
export type Gap = "expired" | "interrupted" | "polling";

export type Observation =
  /** Everything in the scope. It replaces what was known. */
  | { type: "listed"; objects: KubeObject[]; gap?: Gap }
  | WatchEvent;

export interface ObserveOptions extends Omit<CallOptions, "namespace"> {
  /** The server has answered lately, so an outage is sat out even before the first list. */
  reached?: boolean;
  /** How long each watch asks to last, and how much longer it may before it counts as frozen. */
  pace?: { seconds: number; graceMs: number };
  /** Bounds the connections of all who share it. */
  pool?: RequestPool;
}

/**
 * Lists the scope, then yields each change, through disconnects, restarts and expired versions.
 * Polls if it may not watch. It ends only by throwing: when the signal fires, the first read fails,
 * every way of reading is refused, or the kind is no longer served (a 404).
 */
export async function* observe(
  cluster: Cluster,
  scope: Scope,
  options: ObserveOptions = {},
): AsyncGenerator<Observation, never> {
  using life = new Deadline(Infinity, options.signal, cluster.signal);
  const observer = new Observer(cluster, scope, { ...options, signal: life.signal });
  while (true) {
    yield await observer.list();
    for await (const change of readAhead(observer.changes())) {
      throwIfAborted(life.signal);
      yield change;
    }
  }
}

/** Tells an object from its replacement. Some aggregated APIs give no uid. */
export function keyOf({ metadata }: KubeObject): string {
  return metadata.uid ?? `${metadata.namespace}/${metadata.name}`;
}

export const LONGEST_PAUSE_MS = 5000;
const SHORTEST_SOUND_WATCH_MS = 1000;
const MOST_EMPTY_WATCHES = 2;
const ANY_WORDING = /./;

class Observer {
  readonly #cluster: Cluster;
  readonly #options: ObserveOptions;
  readonly #pool: RequestPool;
  #scope: Scope;
  #means: "watch" | "list" | "get";
  #reached: boolean;
  /** Where a watch resumes. Without it, the next step is to read everything. */
  #version?: string;
  #gap?: Gap;
  #failures = 0;
  #lastError?: unknown;
  #polls = 0;
  /** Watches in a row that were answered, but with no event. */
  #emptyWatches = 0;
  /** A restart may show as no outage at all, so a 403 for what was just allowed is doubted too. */
  readonly #startup = new StartupRule(ANY_WORDING);

  constructor(cluster: Cluster, scope: Scope, options: ObserveOptions) {
    this.#cluster = cluster;
    this.#scope = scope;
    this.#options = options;
    this.#pool = options.pool ?? new RequestPool();
    this.#reached = options.reached ?? false;
    this.#means = scope.resource.verbs.includes("watch") ? "watch" : "list";
  }

  async list(): Promise<Observation> {
    while (true) {
      try {
        const objects = await this.#pool.read(() => this.#read());
        this.#reached = true;
        this.#lastError = undefined;
        return { type: "listed", objects, ...this.#gap && { gap: this.#gap } };
      } catch (error) {
        await this.#recover(error);
      }
    }
  }

  /** Ends when it is time to list again. */
  async *changes(): AsyncGenerator<[WatchEvent, size: number]> {
    using place = this.#means === "watch" ? this.#pool.reserveWatch() : undefined;
    if (!place) {
      this.#version = undefined;
      this.#gap = "polling";
      this.#settle();
      const pauseMs = backoffMs(++this.#polls + 1, LONGEST_PAUSE_MS);
      return await this.#pool.pause(pauseMs, this.#options.signal);
    }
    this.#gap = "interrupted";
    while (this.#version !== undefined) {
      try {
        yield* this.#watch(this.#version);
      } catch (error) {
        await this.#recover(error);
      }
    }
  }

  /** Prepares the next step after `error`, or throws if there is none. */
  async #recover(error: unknown): Promise<void> {
    if (this.#options.signal?.aborted) throw withLastError(error, this.#lastError);
    this.#lastError = error;
    const wasWatching = this.#version !== undefined;
    // After an outage the version is still good, and resuming loses no change.
    if (!isTransient(error)) this.#version = undefined;
    else if (error instanceof ApiError || error instanceof NotAnEventError) this.#countEmptyWatch();
    if (hasStatus(error, 410)) {
      this.#gap &&= "expired";
      return await this.#pause();
    }
    if (this.#reached && isTransient(error)) this.#startup.doubt(401, 403, 404);
    else if (!this.#startup.excuses(error)) {
      if (hasStatus(error, 403, 405) && this.#fallBack(wasWatching)) return;
      if (!hasStatus(error, 404)) throw error;
      await this.#rediscover(error);
    }
    await this.#pause(error);
  }

  async #read(): Promise<KubeObject[]> {
    const { signal, onEvent } = this.#options;
    const request: RequestOptions = { signal, onEvent, retry: this.#reached ? "never" : undefined };
    const { name } = this.#scope;
    if (this.#means === "get" && name !== undefined) {
      const object = await readObject(this.#cluster, { ...this.#scope, name }, request);
      return object ? [object] : [];
    }
    const { items, resourceVersion } = await readList(this.#cluster, this.#scope, request);
    // Some aggregated APIs give no version, and a watch without one cannot be resumed.
    if (!resourceVersion) this.#means = "list";
    if (this.#means === "watch") this.#version = resourceVersion;
    return items;
  }

  async *#watch(from: string): AsyncGenerator<[WatchEvent, size: number]> {
    const { seconds, graceMs } = this.#options.pace ??
      { seconds: 30 + Math.floor(Math.random() * 30), graceMs: 5000 };
    using frozen = new Deadline(seconds * 1000 + graceMs, this.#options.signal);
    const events = watchOnce(this.#cluster, this.#scope, { from, seconds, signal: frozen.signal });
    let heard = false;
    try {
      for await (const { version, change, size } of events) {
        heard = true;
        this.#emptyWatches = 0;
        this.#lastError = undefined;
        this.#settle();
        this.#version = version;
        if (change) yield [change, size];
      }
    } catch (error) {
      // A starting server holds a request for a while before it refuses it.
      const wasRefused = hasStatus(error, 401, 403, 404);
      if (frozen.elapsedMs >= SHORTEST_SOUND_WATCH_MS && !wasRefused) this.#settle();
      if (!frozen.signal.aborted || this.#options.signal?.aborted) throw error;
    }
    this.#startup.doubt(403);
    if (heard) return;
    if (frozen.elapsedMs < SHORTEST_SOUND_WATCH_MS) {
      this.#countEmptyWatch();
      return await this.#pause();
    }
    // Not even a bookmark: the version may be from the future, as after a restore of etcd.
    this.#version = undefined;
    this.#settle();
  }

  /** Something on the way may let lists through and no watch. */
  #countEmptyWatch(): void {
    if (++this.#emptyWatches > MOST_EMPTY_WATCHES) this.#version = undefined;
  }

  #fallBack(wasWatching: boolean): boolean {
    if (this.#means === "get") return false;
    if (!wasWatching && this.#scope.name === undefined) return false;
    this.#means = wasWatching ? "list" : "get";
    return true;
  }

  /** Follows the kind to another version, or throws `notFound` if it is gone. */
  async #rediscover(notFound: ApiError): Promise<void> {
    forgetDiscovery(this.#cluster);
    const { signal, onEvent } = this.#options;
    const kind = groupKindOf(this.#scope.resource);
    try {
      const resource = await findKind(this.#cluster, { kind }, { signal, onEvent }) ??
        (await traceKind(this.#cluster, kind, { signal, onEvent })).resource;
      if (!resource) throw notFound;
      this.#scope = { ...this.#scope, resource };
    } catch (error) {
      if (!isTransient(error)) throw error;
    }
  }

  #settle(): void {
    this.#failures = 0;
    this.#startup.doubt(403);
  }

  #pause(error?: unknown): Promise<void> {
    const delayMs = backoffMs(++this.#failures, LONGEST_PAUSE_MS);
    return error ? pauseAfter(error, delayMs, this.#options) : sleep(delayMs, this.#options.signal);
  }
}
