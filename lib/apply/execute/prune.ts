import { mapConcurrently } from "../../core/concurrency.ts";
import { podSpecOf } from "../../core/pod_needs.ts";
import { readInBulk, takeLive } from "../../run/live_state.ts";
import { DEFAULT_CONCURRENCY } from "../../run/run.ts";
import { isAdmissionRule } from "../input/kinds.ts";
import { planDeletion } from "../plan/plan_deletion.ts";
import { objectsIn, type Step, waitSteps } from "../plan/steps.ts";
import type { SetMember } from "../set/apply_set.ts";
import type { Execution } from "./execution.ts";
import { readLeftovers } from "./leftovers.ts";

/** What is left to delete is known only now, after the writes and the wait. */
export async function planPrune(
  execution: Execution,
  members: readonly SetMember[],
): Promise<Step[]> {
  const { run } = execution;
  const leftovers = execution.leftovers = await readLeftovers(execution, members);
  if (leftovers.length > 0) await rereadWritten(execution);
  if (leftovers.length === 0 || run.failed) return [];
  const steps = planDeletion(leftovers, "member", run.options);
  run.plan(execution.leftovers = objectsIn(steps));
  const rules = run.options.wait ? leftovers.filter(({ ref }) => isAdmissionRule(ref)) : [];
  return [...steps, ...waitSteps(rules, "finalized")];
}

/** What was ready early may have been taken back during a long wait, and pruning must know. */
async function rereadWritten({ run, input }: Execution): Promise<void> {
  const { cluster, options } = run;
  if (!options.wait || options.dryRun) return;
  const due = input.filter(({ object, result }) =>
    object && (result?.changed || podSpecOf(object))
  );
  const known = await readInBulk(cluster, due, options);
  await mapConcurrently(due, DEFAULT_CONCURRENCY, async (task) => {
    const live = await takeLive(cluster, task, known, options);
    if (live) run.notice(task, live);
  });
}
