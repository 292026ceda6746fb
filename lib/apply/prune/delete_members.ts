import type { KubeObject } from "../../core/object.ts";
import { deleteObject } from "../../run/delete.ts";
import type { Outcome, Run, Task } from "../../run/run.ts";
import type { ApplyOptions } from "../options.ts";
import type { Journal } from "../revert/journal.ts";
import { memberOf, type SetMember } from "./apply_set.ts";
import { Guards } from "../guards/guards.ts";
import type { Leftover } from "./leftovers.ts";
import { setOf } from "./membership.ts";

export interface Clearance {
  /** The id of the set. */
  id: string;
  /** Each member that is spared is added. */
  staying: SetMember[];
  /** What the run leaves in place. */
  kept?: readonly Task[];
  /** A reason to spare every member. */
  veto?: string;
  /** What a spared member's warning starts with. */
  prefix: string;
  journal?: Journal;
}

/** The step that deletes one of `leftovers`, unless a guard spares it. */
export function memberDeleter(
  { cluster, options }: Run<Pick<ApplyOptions, "allowDataLoss" | "dryRun">>,
  leftovers: readonly Leftover[],
  { id, staying, kept = [], veto, prefix, journal }: Clearance,
): (task: Leftover) => Promise<Outcome> {
  const guards = new Guards({ cluster, options }, kept, objectsOf(leftovers));
  return async (task) => {
    const { object, scope, doubt = "" } = task;
    const entry = journal?.entryFor(task);
    const spare = async (live: KubeObject): Promise<string | undefined> => {
      entry?.observe(live);
      return setOf(live) !== id ? "It has left the set" : veto ?? await guards.reasonToSpare(live);
    };
    const outcome: Outcome = object
      ? await deleteObject(entry?.recording(cluster) ?? cluster, scope, object, options, spare)
      : { skipped: doubt };
    if (outcome.skipped === undefined) return outcome;
    staying.push(memberOf(task));
    guards.keep(task);
    return { ...outcome, skipped: `${prefix}. ${outcome.skipped}` };
  };
}

export function objectsOf(tasks: readonly Task[]): KubeObject[] {
  return tasks.flatMap(({ object }) => object ?? []);
}
