import { podSpecOf } from "../../core/pod_needs.ts";
import type { Run, Task } from "../../run/run.ts";
import { readInBulk, takeLive } from "../live_state.ts";
import { mapConcurrently } from "../../core/concurrency.ts";
import { DEFAULT_CONCURRENCY } from "../../run/run.ts";

/** What was ready early may have been taken back during a long wait, and pruning must know. */
export async function rereadWritten(
  run: Run<{ wait?: unknown; dryRun?: boolean }>,
  tasks: readonly Task[],
): Promise<void> {
  const { cluster, options } = run;
  if (!options.wait || options.dryRun) return;
  const due = tasks.filter(({ object, result }) =>
    object && (result?.changed || podSpecOf(object))
  );
  const known = await readInBulk(cluster, due, options);
  await mapConcurrently(due, DEFAULT_CONCURRENCY, async (task) => {
    const live = await takeLive(cluster, task, known, options);
    if (live) run.notice(task, live);
  });
}
