import { objectsOf } from "../../run/run.ts";
import type { ManifestTask } from "../input/read_input.ts";
import { describeRecord, findRecord } from "../set/apply_set.ts";
import { OtherSetError } from "../set/membership.ts";
import { mayHaveBlocker, namingBlocker } from "../write/blockers.ts";
import type { Execution } from "./execution.ts";
import { readLeftovers } from "./leftovers.ts";

/** Throws `error`, naming the other set or the member due for pruning that caused it. */
export async function explainRefusal(
  execution: Execution,
  error: unknown,
  task?: ManifestTask,
): Promise<never> {
  const { run: { cluster, options }, set, dropped } = execution;
  execution.causes ??= { otherSets: new Map() };
  const { causes } = execution;
  if (error instanceof OtherSetError) {
    const likely = [task?.ref.namespace, set?.place.namespace, cluster.namespace];
    const found = causes.otherSets.get(error.id) ??
      findRecord(cluster, error.id, likely, options).then((one) => one && describeRecord(one));
    causes.otherSets.set(error.id, found);
    throw new OtherSetError(error.id, await found);
  }
  if (!mayHaveBlocker(error)) throw error;
  causes.blockers ??= readLeftovers(execution, dropped).catch(() => []);
  throw namingBlocker(error, task?.manifest, objectsOf(await causes.blockers));
}
