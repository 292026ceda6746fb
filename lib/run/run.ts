import { type Cluster, withListener } from "../cluster/cluster.ts";
import { type NamedScope, refOfScope, type Scope } from "../cluster/resource.ts";
import { resultOf } from "../cluster/write.ts";
import { mapConcurrently } from "../core/concurrency.ts";
import { abortError, Deadline } from "../core/deadline.ts";
import { ConnectionError, hasStatus, KeelsonError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { WRITE_TIMEOUT, type WriteOptions } from "../core/options.ts";
import type { ObjectRef } from "../core/ref.ts";
import { finishReport, markDryRun } from "../core/report.ts";
import type { Report, Result } from "../core/result.ts";
import { maskSecret } from "../core/secrets.ts";
import type { Origin } from "../core/origin.ts";
import type { InternalGoal } from "../wait/goal.ts";
import type { StuckOptions } from "../wait/options.ts";
import type { WaitItem } from "../wait/tracker.ts";
import type { WaitAllOptions } from "../wait/wait_all.ts";
import type { Outcome } from "./delete.ts";
import { undoneError } from "./undone.ts";

/** One object that a run handles. */
export interface Task {
  scope: NamedScope;
  ref: ObjectRef;
  /** Where its manifest was written. */
  origin?: Origin;
  /** The latest state seen, unmasked. */
  object?: KubeObject;
  /** The state that the write replaced, unmasked. */
  previous?: KubeObject;
  /** The state that the write left, unmasked. */
  written?: KubeObject;
  /** The selectors that found it, if any did. */
  selectors?: Pick<Scope, "labelSelector" | "fieldSelector">;
  /** What a wait follows. @default the object, as it was written */
  awaited?: WaitItem;
  result?: Result;
  /** Keelson's own bookkeeping, which is in no report or event unless it fails. */
  unlisted?: boolean;
}

type RunWaitOptions =
  & Pick<WaitAllOptions, "overrides" | "quoteLogs" | "settle">
  & Pick<WaitItem, "needsNewPods">;

export type { Outcome };

export const DEFAULT_CONCURRENCY = 24;

export function taskFor(scope: NamedScope, object?: KubeObject): Task {
  return { scope, ref: refOfScope(scope), object };
}

export function objectsOf(tasks: readonly Task[]): KubeObject[] {
  return tasks.flatMap(({ object }) => object ?? []);
}

/** The bookkeeping of a write to many objects: one deadline, a result each, events, the report. */
export class Run<Options extends WriteOptions & StuckOptions = WriteOptions> implements Disposable {
  readonly cluster: Cluster;
  /** The caller's, with a signal that also carries the deadline. */
  readonly options: Options & { signal: AbortSignal };
  readonly #verb: string;
  readonly #deadline: Deadline;
  readonly #tasks: Task[] = [];
  #cutOff = false;
  #runError?: KeelsonError;

  constructor(cluster: Cluster, verb: string, options: Options) {
    this.cluster = cluster;
    this.#verb = verb;
    this.#deadline = new Deadline(options.timeout ?? WRITE_TIMEOUT, options.signal, cluster.signal);
    this.options = { ...withListener(cluster, options), signal: this.#deadline.signal };
  }

  /** Whether anything has gone wrong so far. */
  get failed(): boolean {
    return this.stopped || this.broken || this.#tasks.some(isFailed);
  }

  /** Whether a step has failed as a whole. */
  get broken(): boolean {
    return this.#runError !== undefined;
  }

  get errors(): KeelsonError[] {
    return [this.#runError, ...this.#tasks.map(({ result }) => result?.error)].flatMap((error) =>
      error ?? []
    );
  }

  /** Whether no further request can succeed. */
  get stopped(): boolean {
    return this.#cutOff || this.#deadline.signal.aborted;
  }

  /** For another attempt. An object's failure stands until it is handled again. */
  resume(): void {
    this.#runError = undefined;
    this.#cutOff = false;
  }

  /** Adds tasks to the report. One that is never handled is reported as skipped. */
  plan(tasks: readonly Task[]): void {
    for (const task of tasks) this.#tasks.push(task);
    this.options.onEvent?.({ type: "plan", refs: tasks.filter(isListed).map((task) => task.ref) });
  }

  /** Handles tasks concurrently. A failure is recorded, and ends the rest only if all would share it. */
  async handle<T extends Task>(
    tasks: readonly T[],
    step: (task: T) => Promise<Outcome>,
    concurrency = DEFAULT_CONCURRENCY,
  ): Promise<void> {
    await mapConcurrently(tasks, concurrency, async (task) => {
      if (this.stopped) return;
      try {
        this.#record(task, await step(task));
      } catch (error) {
        if (!(error instanceof KeelsonError)) throw error;
        this.#cutOff ||= error instanceof ConnectionError || hasStatus(error, 401);
        this.#fail(task, error);
      }
    });
  }

  /** Runs a step that belongs to no one object, so that its failure still comes with the report. */
  async attempt(step: () => Promise<void>): Promise<void> {
    try {
      await step();
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      this.#runError ??= error;
    }
  }

  /**
   * Waits for those of `tasks` that were handled. A dry run has nothing to wait for. A run that sets
   * pod templates `needsNewPods`: old ones fail it, and those that would block the rest are deleted.
   */
  async wait(
    tasks: readonly Task[],
    goal: InternalGoal,
    { needsNewPods, ...more }: RunWaitOptions = {},
  ): Promise<void> {
    const handled = tasks.filter(({ object, result }) =>
      object && result?.action !== "failed" && result?.action !== "skipped"
    );
    if (this.options.dryRun || this.#cutOff || handled.length === 0) return;
    const [{ waitAll }, { deleteStuckPods, mayHaveStuckPods }] = await Promise.all([
      import("../wait/wait_all.ts"),
      import("./stuck_pods.ts"),
    ]);
    const { stuckTimeout, signal, onEvent } = this.options;
    if (goal === "ready" && needsNewPods) {
      for (const task of handled.filter(mayHaveStuckPods)) await deleteStuckPods(this, task);
    }
    // What a deletion was sent against shows nothing of its progress.
    const items = handled.map(({ awaited, scope, object, previous: before }) =>
      awaited ??
        (goal === "deleted"
          ? { scope, earlier: object }
          : { scope, written: object, before, needsNewPods })
    );
    const waiting = { ...more, for: goal, stuckTimeout, signal, onEvent };
    const outcomes = await waitAll(this.cluster, items, waiting);
    handled.forEach((task, i) => {
      const { objects: [object] = [], error, guesses = [] } = outcomes[i] ?? {};
      if (object?.kind === task.ref.kind && task.result) {
        const warnings = [...task.result.warnings, ...guesses.map(({ reason }) => reason)];
        task.result = { ...task.result, warnings };
        this.notice(task, object, !error && goal !== "deleted" && !task.awaited);
      }
      if (error) this.#fail(task, error);
    });
  }

  /** Takes a newer state of a handled object. It fails if another writer has undone the write. */
  notice(task: Task, live: KubeObject, mustHold = true): void {
    const error = mustHold && task.written && undoneError(task.previous, task.written, live);
    task.object = live;
    task.result &&= { ...task.result, object: maskSecret(live) };
    if (error) this.#fail(task, error);
  }

  /** Returns the report, or throws it inside a `ReportError` if the run fell short. */
  finish<T = KubeObject>(): Report<T> {
    const { signal, elapsedMs: durationMs } = this.#deadline;
    const isUnexplained = signal.aborted && !this.#tasks.some(isFailed);
    const tasks = this.#tasks.filter(isListed);
    return finishReport({
      verb: this.#verb,
      results: tasks.map((task) => task.result ?? this.#record(task, NOT_REACHED)),
      durationMs,
      dryRun: this.options.dryRun,
      error: this.#runError ?? (isUnexplained ? abortError(signal) : undefined),
      origins: tasks.map((task) => task.origin),
    }) as Report<T>;
  }

  [Symbol.dispose](): void {
    this.#deadline[Symbol.dispose]();
  }

  #record(task: Task, outcome: Outcome): Result {
    const { ref } = task;
    if (outcome.skipped === undefined) {
      task.object = outcome.after ?? outcome.before;
      task.previous = outcome.before;
      task.written = outcome.after;
      return this.#publish(task, resultOf(ref, outcome));
    }
    const object = outcome.object && maskSecret(outcome.object);
    const warnings = outcome.skipped ? [outcome.skipped] : [];
    return this.#publish(task, { ref, action: "skipped", changed: false, object, warnings });
  }

  #fail(task: Task, error: KeelsonError): void {
    const sofar = task.result ?? { ref: task.ref, changed: false, warnings: [] };
    this.#publish(task, { ...sofar, action: "failed", error });
  }

  #publish(task: Task, result: Result): Result {
    task.result = result = markDryRun(result, this.options.dryRun);
    if (isListed(task)) this.options.onEvent?.({ type: "result", result });
    return result;
  }
}

// The failure that caused it says why.
const NOT_REACHED = { skipped: "" };

function isListed(task: Task): boolean {
  return !task.unlisted || isFailed(task);
}

function isFailed(task: Task): boolean {
  return task.result?.action === "failed";
}
