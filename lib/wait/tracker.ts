import { keyOf } from "../cluster/observe.ts";
import { refOfScope, type Scope } from "../cluster/resource.ts";
import { KeelsonError } from "../core/errors.ts";
import { escapeLine } from "../core/escape.ts";
import type { KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { groupKindOf, type ObjectRef } from "../core/ref.ts";
import { type InternalGoal, judge } from "./goal.ts";
import type { Overrides } from "./overrides.ts";
import { isFinished } from "./readiness.ts";
import { lacksStatusForGood } from "./related_rules.ts";
import { needsSettling, Settling } from "./settling.ts";
import { countOf } from "../core/status.ts";
import { discountOldStatus, timedOutReplicaSet } from "./stale_status.ts";
import type { TrackedObject } from "./tracked_object.ts";
import { failed, guessed, progressing, type Readiness, ready } from "./verdict.ts";
import { hasNewTemplate, judgeOnDelete } from "./workload_rules.ts";

/** One thing to wait for. */
export interface WaitItem {
  scope: Scope;
  /** As a write or read just returned it. It pins uid and generation, and is judged at once. */
  written?: KubeObject;
  /** A state of unknown age. It pins uid and generation, but is not judged. */
  earlier?: KubeObject;
  /** What the write replaced, whose status must not pass for news. */
  before?: KubeObject;
  /** Its pods must be of its template, even if the write left that as it was. */
  needsNewPods?: boolean;
}

export interface TrackerOptions extends Pick<CallOptions, "onEvent"> {
  goal: InternalGoal;
  overrides?: Overrides;
  settle?: boolean;
  /** The tracker is ready or has failed. It changes no more. */
  onSettled(tracker: Tracker): void;
  /** There is a new state that does not meet the goal. */
  onUnmet(tracked: TrackedObject): void;
}

/** Follows one item towards the goal. It sends no request, and takes each change in O(1). */
export class Tracker {
  readonly scope: Scope;
  readonly ref: ObjectRef;
  verdict: Readiness = progressing("not read yet");
  /** What ended the wait, when it was not the state of an object. */
  error?: KeelsonError;
  /** What was being retried when the time ran out. */
  lastError?: unknown;
  /** Why the read that followed failed. */
  readError?: KeelsonError;
  /** The object that the verdict is about, even if it has gone since. */
  lastObject?: KubeObject;
  /** Whether anything is known of the scope, even that it is empty. */
  hasLooked = false;
  readonly #options: TrackerOptions;
  readonly #hasManifest: boolean;
  readonly #pinned?: KubeObject;
  readonly #before?: KubeObject;
  readonly #needsNewPods: boolean;
  readonly #tracked = new Map<string, TrackedObject>();
  readonly #unmet = new Map<string, TrackedObject>();
  /** Objects seen before their deletion began. For `deleted`, those that must go. */
  readonly #uids = new Set<string>();
  #absence: string;
  #failure?: TrackedObject;

  constructor(item: WaitItem, options: TrackerOptions) {
    const { scope, written, earlier, before, needsNewPods = false } = item;
    this.scope = scope;
    this.ref = refOfScope(scope);
    this.#options = options;
    this.#absence = scope.name === undefined ? "nothing matches" : "not found";
    this.#before = before;
    this.#needsNewPods = needsNewPods || hasNewTemplate(written, before);
    this.#hasManifest = earlier !== undefined;
    this.#pinned = [written, earlier].find((object) => object?.metadata?.uid);
    if (this.#pinned) this.#uids.add(keyOf(this.#pinned));
  }

  get isSettled(): boolean {
    return this.verdict.state !== "progressing";
  }

  /** Whether a manifest or an object that was seen shows that the kind is not just mistyped. */
  get isKindKnown(): boolean {
    return this.#hasManifest || this.#uids.size > 0;
  }

  get objects(): KubeObject[] {
    return Array.from(this.#tracked.values(), ({ object }) => object);
  }

  /** The one object that a name is known to stand for. */
  get followed(): KubeObject | undefined {
    if (this.scope.name === undefined) return undefined;
    return this.hasLooked ? this.objects[0] : this.#pinned;
  }

  get guessed(): TrackedObject[] {
    return [...this.#tracked.values()].filter(({ verdict }) => verdict.guessed);
  }

  /** Those that keep it from its goal, or else the one that failed it. */
  get unmet(): TrackedObject[] {
    return this.#failure ? [this.#failure] : [...this.#unmet.values()];
  }

  /** Takes everything that is in the scope now. */
  replace(objects: readonly KubeObject[]): void {
    this.#change(() => {
      if (!this.hasLooked && this.#options.goal === "deleted" && !this.#pinned) {
        for (const object of objects) this.#uids.add(keyOf(object));
      }
      const present = new Set(objects.map(keyOf));
      for (const [key, { object }] of this.#tracked) if (!present.has(key)) this.#remove(object);
      for (const object of objects) this.#put(object);
    });
  }

  update(object: KubeObject): void {
    this.#change(() => this.#put(object));
  }

  /** Takes the last state of an object that is gone, which may have met the goal on its way out. */
  delete(object: KubeObject): void {
    this.#change(() => {
      this.#put(object);
      const isMet = this.#tracked.get(keyOf(object))?.verdict.state === "ready";
      if (!isMet || this.scope.name === undefined) this.#remove(object);
    });
  }

  /** Overrules the verdict on an object with one from a related object, unless it has moved on. */
  amend(tracked: TrackedObject, verdict: Readiness): void {
    const key = keyOf(tracked.object);
    if (this.#unmet.get(key) !== tracked) return;
    this.#change(() => this.#record(key, Object.assign(tracked, { verdict })));
  }

  abandon(error: KeelsonError): void {
    if (this.isSettled) return;
    this.error = error;
    this.#announce(failed(error.message));
  }

  #change(change: () => void): void {
    if (this.isSettled) return;
    try {
      change();
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      return this.abandon(error);
    }
    this.hasLooked = true;
    const [firstUnmet] = this.#unmet.values();
    this.lastObject = (this.#failure ?? firstUnmet)?.object ?? this.lastObject;
    this.#announce(this.#summarize(this.#failure ?? firstUnmet));
  }

  #put(object: KubeObject): void {
    const key = keyOf(object);
    const { goal: usual, overrides } = this.#options;
    if (this.#pinned || usual === "deleted") {
      if (!this.#uids.has(key)) return void (this.#absence = "replaced");
    } else if (!object.metadata.deletionTimestamp) {
      this.#uids.add(key);
    }
    this.lastObject = object;
    const goal = overrides?.goalFor(object, usual) ?? usual;
    const judged = this.#judge(object, goal);
    if (!judged) {
      this.#drop(key);
      if (this.scope.name) this.#absence = "it is being deleted, and no replacement has appeared";
      return;
    }
    const last = this.#tracked.get(key);
    const isSameSpec = last?.object.metadata.generation === object.metadata.generation;
    const stuckSince = isSameSpec ? last?.stuckSince : undefined;
    const isSuspect = judged.state === "failed" && !object.metadata.deletionTimestamp &&
      timedOutReplicaSet(object) !== undefined;
    const isHeld = this.#options.settle && goal === "ready" && judged.state === "ready" &&
      needsSettling(object, this.#before);
    const ongoing = isSameSpec ? last?.held?.settling : undefined;
    const held = isHeld
      ? { verdict: judged, settling: ongoing ?? new Settling(this.#before) }
      : undefined;
    const verdict = isSuspect || isHeld ? progressing(judged.reason) : judged;
    const suspected = isSuspect ? judged : undefined;
    const tracked = { object, goal, suspected, held, ownVerdict: verdict, verdict, stuckSince };
    this.#record(key, tracked);
    if (verdict.state === "progressing") this.#options.onUnmet(tracked);
  }

  /** Nothing for an object on its way out that we wait past. */
  #judge(object: KubeObject, goal: InternalGoal): Readiness | undefined {
    if (goal === "deleted") return judge(object, goal);
    const { generation, deletionTimestamp } = object.metadata;
    const least = countOf(this.#pinned?.metadata.generation);
    if (countOf(generation, least) < least) {
      return progressing(`generation ${least} was written, the server shows ${generation}`);
    }
    if (deletionTimestamp) {
      const verdict = this.#mayMeetWhileLeaving(object, goal) ? judge(object, goal) : undefined;
      if (verdict?.state === "ready") return verdict;
      return this.#pinned &&
        (verdict?.state === "failed" ? verdict : failed("it is being deleted"));
    }
    if (goal === "ready" && lacksStatusForGood(object, this.scope.resource)) {
      return guessed("it has no status, and its kind has no status subresource");
    }
    const outdated = goal === "ready" && this.#needsNewPods ? judgeOnDelete(object) : undefined;
    const verdict = outdated ?? judge(object, goal);
    // Whoever chose a goal has said what counts as evidence of success.
    if (verdict.state === "ready" && goal !== "ready") return verdict;
    return discountOldStatus(verdict, object, this.#before);
  }

  #mayMeetWhileLeaving(object: KubeObject, goal: InternalGoal): boolean {
    if (ranToCompletion(object)) return true;
    // What an object showed before the wait began says nothing about its replacement.
    const wasAwaited = this.scope.name !== undefined && this.#uids.has(keyOf(object));
    return wasAwaited && goal !== "ready";
  }

  #record(key: string, tracked: TrackedObject): void {
    this.#tracked.set(key, tracked);
    if (tracked.verdict.state === "ready") this.#unmet.delete(key);
    else this.#unmet.set(key, tracked);
    if (tracked.verdict.state === "failed") this.#failure ??= tracked;
  }

  #remove(object: KubeObject): void {
    const key = keyOf(object);
    const tracked = this.#tracked.get(key);
    // How a Job ended still counts once its TTL has removed it.
    if (tracked && tracked.verdict.state !== "progressing" && ranToCompletion(object)) return;
    if (tracked?.goal === "deleted" && this.#options.goal !== "deleted") {
      return this.#record(key, { ...tracked, verdict: ready("deleted") });
    }
    this.#drop(key);
    if (this.scope.name && this.#absence !== "replaced") this.#absence = "deleted during the wait";
  }

  #drop(key: string): void {
    if (this.#failure === this.#tracked.get(key)) this.#failure = undefined;
    this.#tracked.delete(key);
    this.#unmet.delete(key);
  }

  #summarize(worst: TrackedObject | undefined): Readiness {
    const isDeletion = this.#options.goal === "deleted";
    const total = this.#tracked.size;
    if (total === 0) {
      if (isDeletion) return ready("deleted");
      if (!this.#pinned) return progressing(this.#absence);
      const fate = this.#absence === "replaced" ? "replaced by another of that name" : "deleted";
      return failed(`it was ${fate}`);
    }
    const [first] = this.#tracked.values();
    if (this.scope.name !== undefined && first) return (worst ?? first).verdict;
    const counts = isDeletion ? `${total} left` : `${total - this.#unmet.size} of ${total} done`;
    if (!worst) return ready(counts);
    const reason = `${counts}; ${escapeLine(worst.object.metadata.name)}: ${worst.verdict.reason}`;
    return { ...worst.verdict, reason };
  }

  #announce(verdict: Readiness): void {
    const before = this.verdict;
    this.verdict = verdict;
    const { state, reason, stuck } = verdict;
    if (state === before.state && reason === before.reason && stuck === before.stuck) return;
    const done = state === "ready";
    this.#options.onEvent?.({ type: "wait", ref: this.ref, done, reason, stuck });
    if (this.isSettled) this.#options.onSettled(this);
  }
}

/** A kubelet also marks a server's pod Succeeded when it is shut down, which is no success. */
export function ranToCompletion(object: KubeObject): boolean {
  const isServer = groupKindOf(object) === "Pod" && object.spec?.restartPolicy === "Always";
  return isFinished(object) && !isServer;
}
