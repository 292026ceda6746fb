import type { Cluster } from "../cluster/cluster.ts";
import type { ReadOptions } from "../cluster/read.ts";
import type { Task } from "../run/run.ts";
import { type LiveState, readInBulk } from "./live_state.ts";

// Merging fewer takes less time than a round trip, which each further batch would add.
const FEWEST_TO_OVERLAP = 200;

/** A bulk read that goes on while the objects that it has brought are handled. */
export class ReadAhead {
  readonly state: LiveState = new Map();
  readonly #unread: Set<Task>;
  #news = Promise.withResolvers<void>();
  #failure?: { error: unknown };

  private constructor(tasks: readonly Task[]) {
    this.#unread = new Set(tasks);
  }

  /** With a `concurrency`, the order of the input is kept, so everything is read first. */
  static async start(
    cluster: Cluster,
    tasks: readonly Task[],
    options: ReadOptions & { concurrency?: number },
  ): Promise<ReadAhead> {
    const ahead = new ReadAhead(tasks);
    const onRead = (read: readonly Task[]): void => ahead.#note(read);
    const reading = readInBulk(cluster, tasks, options, { state: ahead.state, onRead });
    if (tasks.length < FEWEST_TO_OVERLAP || options.concurrency) await reading;
    reading.catch((error) => {
      ahead.#failure = { error };
      ahead.#note([]);
    });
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

  /** For a task that is handled ahead of its stage. */
  async until(task: Task): Promise<void> {
    if (this.#unread.has(task)) await this.inBatches([task]).next();
  }

  #note(read: readonly Task[]): void {
    for (const task of read) this.#unread.delete(task);
    this.#news.resolve();
    this.#news = Promise.withResolvers();
  }
}
