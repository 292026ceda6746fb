import { resolveKind } from "../../cluster/discovery.ts";
import type { Resource } from "../../cluster/resource.ts";
import { mapConcurrently } from "../../core/concurrency.ts";
import { hasStatus, InputError } from "../../core/errors.ts";
import { groupKindOf } from "../../core/ref.ts";
import { dataAtRisk } from "../data_guard.ts";
import { deleteObject } from "../delete.ts";
import { readInBulk, takeLive } from "../live_state.ts";
import type { ApplyOptions } from "../options.ts";
import type { ManifestTask } from "../plan.ts";
import { DEFAULT_CONCURRENCY, type Outcome, type Run, type Task, taskFor } from "../run.ts";
import { inStages } from "../stages.ts";
import { ApplySet, type Member, memberKey } from "./apply_set.ts";
import { byOwner, reasonToSpare } from "./guards.ts";
import { asMember, setOf } from "./membership.ts";

/** One run's dealings with its set: record the input first, and delete what it lacks last. */
export class Pruner {
  readonly #run: Run<ApplyOptions>;
  readonly #set: ApplySet;
  readonly #tasks: ManifestTask[];
  readonly #wanted: Member[];
  readonly #parent: Member;
  /** Fixed at the start: what an overlapping run adds later is not ours to judge. */
  readonly #dropped: Member[];

  private constructor(run: Run<ApplyOptions>, set: ApplySet, tasks: ManifestTask[]) {
    this.#run = run;
    this.#set = set;
    this.#tasks = tasks;
    this.#wanted = tasks.map(memberOf);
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
  static async open(run: Run<ApplyOptions>, name: string, tasks: ManifestTask[]): Promise<Pruner> {
    if (tasks.length === 0) {
      throw new InputError("Cannot prune with an empty input: it would delete the whole set");
    }
    const set = await ApplySet.open(run.cluster, name, run.options);
    for (const task of tasks) task.manifest = asMember(task.manifest, set.id);
    return new Pruner(run, set, tasks);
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
      if (!home || !hasStatus(error, 404)) throw error;
      await this.#run.handle([home], write);
      if (!this.#run.troubled) await this.#set.update(this.#wanted);
    }
  }

  async prune(): Promise<void> {
    const run = this.#run;
    const staying = [this.#parent, ...this.#wanted];
    const { allowDataLoss } = run.options;
    const applied = this.#tasks.flatMap(({ object }) => object ?? []);
    // Some objects are served by two API groups, so an input may be a leftover under another name.
    const uids = new Set(applied.map(({ metadata }) => metadata.uid));
    const leftovers = (await this.#findLeftovers())
      .filter(({ object }) => !object || !uids.has(object.metadata.uid));
    const found = leftovers.flatMap(({ object }) => object ?? []);
    const holdingData = found.filter((object) => dataAtRisk(object, allowDataLoss));
    const dependents = byOwner([...applied, ...holdingData], found);
    const context = { staying, dependents, allowDataLoss };
    const stages = inStages(leftovers).reverse();
    if (stages.length > 0) run.plan(stages.flat());
    for (const stage of stages) {
      await run.handle(stage, async (task): Promise<Outcome> => {
        const { object, scope, refusal } = task;
        const reason = object ? reasonToSpare(object, context) : refusal;
        if (object && !reason) return await deleteObject(run.cluster, scope, object, run.options);
        staying.push(memberOf(task));
        return { skipped: `Not pruned. ${reason}`, object };
      }, run.options.concurrency);
      if (run.troubled) return;
    }
    const kept = new Set(staying.map(memberKey));
    await this.#set.update(this.#wanted, this.#dropped.filter((one) => !kept.has(memberKey(one))));
  }

  /** The dropped members that still carry this set's label, and those that we may not read. */
  async #findLeftovers(): Promise<(Task & { refusal?: string })[]> {
    const { cluster, options } = this.#run;
    const tasks: Task[] = [];
    for (const [groupKind, members] of Map.groupBy(this.#dropped, (member) => member.groupKind)) {
      const resource = await this.#findResource(groupKind);
      for (const { namespace, name } of members) {
        if (resource) tasks.push(taskFor({ resource, namespace: namespace || undefined, name }));
      }
    }
    const known = await readInBulk(cluster, tasks, options);
    const found = await mapConcurrently(tasks, DEFAULT_CONCURRENCY, async (task) => {
      try {
        const object = await takeLive(cluster, task, known, options);
        return setOf(object) === this.#set.id ? [{ ...task, object }] : [];
      } catch (error) {
        // A run that was refused an object recorded it all the same, and that must not block us.
        if (hasStatus(error, 403)) return [{ ...task, refusal: error.message }];
        throw error;
      }
    });
    return found.flat();
  }

  /** A kind that is no longer served has no objects left. One that cannot be asked is an error. */
  async #findResource(groupKind: string): Promise<Resource | undefined> {
    try {
      const resource = await resolveKind(this.#run.cluster, { kind: groupKind }, this.#run.options);
      return groupKindOf(resource) === groupKind ? resource : undefined;
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }
}

function memberOf({ ref }: Task): Member {
  return { groupKind: groupKindOf(ref), namespace: ref.namespace ?? "", name: ref.name };
}
