import { Deadline, sleep, throwIfAborted } from "../core/deadline.ts";
import { ApiError, hasStatus, InputError } from "../core/errors.ts";
import { parseJson } from "../core/json.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { formatRef, groupKindOf } from "../core/ref.ts";
import { backoffMs, pauseAfter } from "../core/retry.ts";
import type { Cluster, RequestOptions } from "./cluster.ts";
import { forgetDiscovery, resolveKind } from "./discovery.ts";
import { readList, readObject } from "./read.ts";
import { toApiError } from "./refusal.ts";
import { collectionPath, refOfScope, type Scope, selectorQuery } from "./resource.ts";
import { isTransient, NetworkError } from "./transient.ts";

export type Observation =
  /** Everything in the scope. It replaces what was known: changes may have been missed. */
  | { type: "listed"; objects: KubeObject[] }
  | { type: "added" | "modified" | "deleted"; object: KubeObject };

export interface ObserveOptions extends Omit<CallOptions, "namespace"> {
  /** The server has answered lately, so an outage is sat out even before the first list. */
  reached?: boolean;
  /** How long each watch asks to last, and how much longer it may before it counts as frozen. */
  pace?: { seconds: number; graceMs: number };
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
    try {
      for await (const observation of observer.advance()) {
        throwIfAborted(life.signal);
        yield observation;
      }
    } catch (error) {
      throwIfAborted(life.signal);
      await observer.recover(error);
    }
  }
}

const LONGEST_PAUSE_MS = 5000;
const SHORTEST_SOUND_WATCH_MS = 1000;
// A server that has just started refuses accounts until it has loaded their roles. Its start may
// show as no outage at all, so a 403 for what was allowed a moment ago is doubted too.
const MOST_EXCUSED_REFUSALS = 6;
const CHANGES = new Map<unknown, "added" | "modified" | "deleted">([
  ["ADDED", "added"],
  ["MODIFIED", "modified"],
  ["DELETED", "deleted"],
]);

class Observer {
  readonly #cluster: Cluster;
  readonly #options: ObserveOptions;
  #scope: Scope;
  #means: "watch" | "list" | "get";
  #reached: boolean;
  /** Where a watch resumes. Without it, the next step is to read everything. */
  #version?: string;
  #failures = 0;
  #polls = 0;
  /** The statuses that are taken for a passing state of the server. */
  #excused: number[] = [];
  #refusals = 0;

  constructor(cluster: Cluster, scope: Scope, options: ObserveOptions) {
    this.#cluster = cluster;
    this.#scope = scope;
    this.#options = options;
    this.#reached = options.reached ?? false;
    this.#means = scope.resource.verbs.includes("watch") ? "watch" : "list";
  }

  async *advance(): AsyncGenerator<Observation> {
    if (this.#version !== undefined) return yield* this.#watch();
    yield { type: "listed", objects: await this.#read() };
    if (this.#means === "watch") return;
    this.#settle();
    await sleep(backoffMs(++this.#polls + 1, LONGEST_PAUSE_MS), this.#options.signal);
  }

  /** Prepares the next step after `error`, or throws if there is none. */
  async recover(error: unknown): Promise<void> {
    const wasWatching = this.#version !== undefined;
    // After a broken connection the version is still good, and resuming loses no change.
    if (error instanceof ApiError) this.#version = undefined;
    if (hasStatus(error, 410)) return await this.#pause();
    if (this.#reached && isTransient(error)) {
      this.#excuse(401, 403, 404);
    } else if (hasStatus(error, ...this.#excused) && this.#refusals < MOST_EXCUSED_REFUSALS) {
      this.#refusals++;
    } else if (hasStatus(error, 404)) {
      await this.#rediscover(error);
    } else if (hasStatus(error, 403, 405) && this.#fallBack(wasWatching)) {
      return;
    } else {
      throw error;
    }
    await this.#pause(error);
  }

  async #read(): Promise<KubeObject[]> {
    const { signal, onEvent } = this.#options;
    const request: RequestOptions = { signal, onEvent, retry: this.#reached ? "never" : undefined };
    const { name } = this.#scope;
    if (this.#means === "get" && name !== undefined) {
      const object = await readObject(this.#cluster, { ...this.#scope, name }, request);
      this.#reached = true;
      return object ? [object] : [];
    }
    const { items, resourceVersion } = await readList(this.#cluster, this.#scope, request);
    this.#reached = true;
    // Some aggregated APIs give no version, and a watch without one cannot be resumed.
    if (!resourceVersion) this.#means = "list";
    if (this.#means === "watch") this.#version = resourceVersion;
    return items;
  }

  async *#watch(): AsyncGenerator<Observation> {
    const { seconds, graceMs } = this.#options.pace ??
      { seconds: 30 + Math.floor(Math.random() * 30), graceMs: 5000 };
    using frozen = new Deadline(seconds * 1000 + graceMs, this.#options.signal);
    const chunks = this.#cluster.stream(collectionPath(this.#scope), {
      query: {
        ...selectorQuery(this.#scope),
        watch: true,
        resourceVersion: this.#version,
        allowWatchBookmarks: true,
        timeoutSeconds: seconds,
      },
      retry: "never",
      signal: frozen.signal,
    });
    let heard = false;
    try {
      for await (const line of wholeLines(chunks)) {
        const { type, object } = this.#parse(line);
        if (type === "ERROR") throw toApiError(object.code ?? 500, object);
        heard = true;
        this.#settle();
        this.#version = object.metadata?.resourceVersion ?? this.#version;
        const change = CHANGES.get(type);
        if (change) yield { type: change, object: object as KubeObject };
      }
    } catch (error) {
      // A starting server holds a request for a while before it refuses it.
      const wasRefused = hasStatus(error, 401, 403, 404);
      if (frozen.elapsedMs >= SHORTEST_SOUND_WATCH_MS && !wasRefused) this.#settle();
      if (!frozen.signal.aborted) throw error;
      this.#version = undefined;
      return;
    }
    if (heard) return;
    this.#excuse(403);
    if (frozen.elapsedMs < SHORTEST_SOUND_WATCH_MS) return await this.#pause();
    // Not even a bookmark: the version may be from the future, as after a restore of etcd.
    this.#version = undefined;
    this.#settle();
  }

  #parse(line: string): { type: unknown; object: Fields } {
    try {
      const event = parseJson(line);
      if (event.object.metadata || event.type === "ERROR") return event;
    } catch {
      // The parser's message quotes the line, which may be a Secret.
    }
    this.#version = undefined;
    const subject = formatRef(refOfScope(this.#scope));
    throw new NetworkError(`The watch of ${subject} sent something that is not an event`, true);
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
      const resource = await resolveKind(this.#cluster, { kind }, { signal, onEvent });
      this.#scope = { ...this.#scope, resource };
    } catch (error) {
      if (!isTransient(error)) throw error instanceof InputError ? notFound : error;
    }
  }

  #settle(): void {
    this.#failures = 0;
    this.#excuse(403);
  }

  #excuse(...statuses: number[]): void {
    this.#excused = statuses;
    this.#refusals = 0;
  }

  #pause(error?: unknown): Promise<void> {
    const delayMs = backoffMs(++this.#failures, LONGEST_PAUSE_MS);
    return error ? pauseAfter(error, delayMs, this.#options) : sleep(delayMs, this.#options.signal);
  }
}

/** An unfinished last line is dropped: the next watch sends that event again. */
async function* wholeLines(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = "";
  for await (const chunk of chunks) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield* lines.filter((line) => line.trim() !== "");
  }
}
