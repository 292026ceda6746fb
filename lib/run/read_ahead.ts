import type { Cluster } from "../cluster/cluster.ts";
import type { ReadOptions } from "../cluster/read.ts";
import { mapConcurrently } from "../core/concurrency.ts";
import { ApiError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { DEFAULT_CONCURRENCY, type Task } from "./run.ts";
import { type LiveState, readInBulk, takeLive } from "./live_state.ts";

// Merging fewer takes less time than a round trip, which each further batch would add.
const FEWEST_TO_OVERLAP = 200;

/** A bulk read that goes on while the objects that it has brought are handled. */
export class ReadAhead {
  readonly state: LiveState = new Map();
  readonly #wanted: Set<Task>;
  readonly #unread: Set<Task>;
  #news = Promise.withResolvers<void>();
  #failure?: { error: unknown };

  readonly #cluster: Cluster;
  readonly #options: ReadOptions;

  private constructor(cluster: Cluster, tasks: readonly Task[], options: ReadOptions) {
    this.#cluster = cluster;
    this.#options = options;
    this.#wanted = new Set(tasks);
    this.#unread = new Set(tasks);
  }

  /** With a `concurrency`, the order of the input is kept, so everything is read first. */
  static async start(
    cluster: Cluster,
    tasks: readonly Task[],
    options: ReadOptions & { concurrency?: number },
  ): Promise<ReadAhead> {
    const ahead = new ReadAhead(cluster, tasks, options);
    const onRead = (read: readonly Task[]): void => ahead.#note(read);
    const findings = { state: ahead.state, onRead };
    const reading = readInBulk(cluster, tasks, options, findings).catch((error) => {
      ahead.#failure = { error };
      ahead.#note([]);
    });
    if (tasks.length < FEWEST_TO_OVERLAP || options.concurrency) await reading;
    return ahead;
  }

  /** Yields each task once, as soon as the lists have no more to say of it. */
  async *inBatches<T extends Task>(tasks: readonly T[]): AsyncGenerator<T[]> {
    while (tasks.length > 0) {
      if (this.#failure) throw this.#failure.error;
      const { read, unread = [] } = Object.groupBy(
        tasks,
        (task) => this.#unread.has(task) ? "unread" : "read",
      );
      tasks = unread;
      if (read) yield read;
      else {
        await this.#news.promise;
        // Merging holds up the event loop, so the request for the next page must leave first.
        await new Promise((resolve) => setTimeout(resolve));
      }
    }
  }

  /** What the lists have found, the first time. After that, a fresh read. */
  async take(task: Task): Promise<KubeObject | undefined> {
    if (this.#unread.has(task)) await this.inBatches([task]).next();
    return await takeLive(this.#cluster, task, this.state, this.#options);
  }

  /** Like `take`, but leaves it to be taken. */
  async peek(task: Task): Promise<KubeObject | undefined> {
    const live = await this.take(task);
    this.state.set(task, live);
    return live;
  }

  /** From now on, everything is read afresh. */
  forget(): void {
    this.state.clear();
  }

  /** Reads ahead of the writes, which then need no read. What is refused is left for them to report. */
  peekAll(tasks: readonly Task[]): Promise<(KubeObject | undefined)[]> {
    const orNone = (error: unknown): undefined | Promise<never> =>
      error instanceof ApiError ? undefined : Promise.reject(error);
    return mapConcurrently(
      tasks,
      DEFAULT_CONCURRENCY,
      async (task) => this.#wanted.has(task) ? await this.peek(task).catch(orNone) : undefined,
    );
  }

  #note(read: readonly Task[]): void {
    for (const task of read) this.#unread.delete(task);
    this.#news.resolve();
    this.#news = Promise.withResolvers();
  }
}
