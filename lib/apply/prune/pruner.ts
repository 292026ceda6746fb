import { hasStatus, InputError } from "../../core/errors.ts";
import type { KubeObject } from "../../core/object.ts";
import { formatRef } from "../../core/ref.ts";
import { type Outcome, type Run, taskFor } from "../../run/run.ts";
import { withNamespaceAdvice } from "../namespaces.ts";
import type { ApplyOptions } from "../options.ts";
import type { ManifestTask } from "../plan.ts";
import type { Journal } from "../revert/journal.ts";
import { inStages } from "../stages.ts";
import {
  type ApplySet,
  describeRecord,
  findRecord,
  memberKey,
  memberOf,
  type SetMember,
} from "./apply_set.ts";
import { mayHaveBlocker, namingBlocker } from "./blockers.ts";
import { memberDeleter, objectsOf } from "./delete_members.ts";
import { findLeftovers, type Leftover } from "./leftovers.ts";
import { asMember, OtherSetError } from "./membership.ts";
import { rereadWritten } from "./reread.ts";

/** One run's dealings with its set: record the input first, and delete what it lacks last. */
export class Pruner {
  readonly #run: Run<ApplyOptions>;
  readonly #set: ApplySet;
  readonly #tasks: ManifestTask[];
  readonly #wanted: SetMember[];
  readonly #parent: SetMember;
  /** Fixed at the start: what an overlapping run adds later is not ours to judge. */
  readonly #dropped: SetMember[];
  readonly #journal: Journal;
  readonly #otherSets = new Map<string, Promise<string | undefined>>();
  #blockers?: Promise<Leftover[]>;

  private constructor(
    run: Run<ApplyOptions>,
    set: ApplySet,
    tasks: ManifestTask[],
    journal: Journal,
  ) {
    this.#journal = journal;
    this.#run = run;
    this.#set = set;
    this.#tasks = tasks;
    this.#wanted = tasks.filter((task) => !task.unknownKind).map(memberOf);
    this.#parent = memberOf(taskFor(set.scope));
    const wanted = new Set(this.#wanted.map(memberKey));
    if (wanted.has(memberKey(this.#parent))) {
      throw new InputError(
        `The input holds ConfigMap ${set.scope.name}, which is the set's own record`,
      );
    }
    this.#dropped = set.members.filter((member) => !wanted.has(memberKey(member)));
  }

  /** Reads the set, and labels the input as its members. */
  static open(
    run: Run<ApplyOptions>,
    set: ApplySet,
    tasks: ManifestTask[],
    journal: Journal,
  ): Pruner {
    if (tasks.length === 0) {
      throw new InputError("Cannot prune with an empty input: it would delete the whole set");
    }
    const { place } = set;
    for (const task of tasks) task.manifest = asMember(task.manifest, set.id);
    const pruner = new Pruner(run, set, tasks, journal);
    const known = new Set(set.members.map(memberKey));
    const added = pruner.#wanted.filter((member) => !known.has(memberKey(member)));
    const uid = set.parent?.metadata.uid;
    if (!run.options.dryRun) {
      journal.set = { place, uid, isNew: !uid, added, dropped: pruner.#dropped };
    }
    return pruner;
  }

  /** Call before writing members, so that a kill can leave none unrecorded. */
  async record(write: (task: ManifestTask) => Promise<Outcome>): Promise<void> {
    try {
      await this.#set.update(this.#wanted);
    } catch (error) {
      // The record lives in a namespace that this very input creates.
      const home = this.#tasks.find(({ ref }) =>
        /^(Namespace|Project)$/.test(ref.kind) && ref.name === this.#parent.namespace
      );
      if (!home || !hasStatus(error, 404)) {
        throw withNamespaceAdvice(error, this.#parent.namespace, "Cannot record the set: ");
      }
      await this.#run.handle([home], write);
      if (!this.#run.failed) await this.#set.update(this.#wanted);
    }
  }

  /**
   * Call after writing members. An overlapping run may have dropped one from the record just before
   * we created it. That run looks for members after it has dropped them, so one of us sees the other.
   */
  async confirmRecord(): Promise<void> {
    if (this.#run.options.dryRun || !this.#tasks.some(({ result }) => result?.changed)) return;
    await this.#set.read();
    await this.#set.update(this.#wanted);
  }

  /** Throws `error`, naming the other set or the member due for pruning that caused it. */
  async explain(error: unknown, task?: ManifestTask): Promise<never> {
    if (error instanceof OtherSetError) {
      const { cluster, options } = this.#run;
      const likely = [task?.ref.namespace, this.#parent.namespace, cluster.namespace];
      const found = this.#otherSets.get(error.id) ??
        findRecord(cluster, error.id, likely, options).then((one) => one && describeRecord(one));
      this.#otherSets.set(error.id, found);
      throw new OtherSetError(error.id, await found);
    }
    if (!mayHaveBlocker(error)) throw error;
    this.#blockers ??= this.#leftovers(this.#dropped).catch(() => []);
    throw namingBlocker(error, task?.manifest, objectsOf(await this.#blockers));
  }

  /** The members of one kind that are due for pruning. */
  async readDropped(groupKind: string): Promise<KubeObject[]> {
    const members = this.#dropped.filter((member) => member.groupKind === groupKind);
    return objectsOf(await this.#leftovers(members));
  }

  async prune(): Promise<void> {
    const run = this.#run;
    const { concurrency, dryRun } = run.options;
    const staying: SetMember[] = [];
    const leftovers = await this.#leftovers(this.#dropped);
    if (leftovers.length > 0) await rereadWritten(run, this.#tasks);
    if (run.failed) return;
    const skipped = this.#tasks.find(({ result }) => result?.action === "skipped");
    const step = memberDeleter(run, leftovers, {
      id: this.#set.id,
      staying,
      kept: [taskFor(this.#set.scope), ...this.#tasks],
      veto: skipped && `${formatRef(skipped.ref)} was skipped, and may be meant to replace it`,
      prefix: "Not pruned",
      journal: this.#journal,
    });
    const stages = inStages(leftovers).reverse();
    if (stages.length > 0) run.plan(stages.flat());
    for (const stage of stages) {
      await run.handle(stage, step, concurrency);
      if (run.failed) return;
    }
    const kept = new Set(staying.map(memberKey));
    const gone = this.#dropped.filter((member) => !kept.has(memberKey(member)));
    await this.#set.update(this.#wanted, gone);
    if (dryRun) return;
    const back = (await this.#leftovers(gone))
      .filter(({ object }) => !object?.metadata.deletionTimestamp);
    await this.#set.update(back.map(memberOf));
  }

  async #leftovers(members: readonly SetMember[]): Promise<Leftover[]> {
    // Some objects are served by two API groups, so an input may be a leftover under another name.
    const uids = new Set(objectsOf(this.#tasks).map(({ metadata }) => metadata.uid));
    return (await findLeftovers(this.#run, this.#set.id, members))
      .filter(({ object }) => !object || !uids.has(object.metadata.uid));
  }
}
