import { Deadline } from "../core/deadline.ts";
import type { WriteOptions } from "../core/options.ts";
import type { Outcome, Run, Task } from "../run/run.ts";
import { isBuiltIn } from "../wait/readiness.ts";
import { waitAll } from "../wait/wait_all.ts";

/** Bounded, since a finalizer may just as well be waiting for one of the other objects to go. */
const HEAD_START_MS = 30_000;

/**
 * Deletes one stage, its custom resources first. A run that waits lets their finalizers finish, since
 * the operator that has to remove them may be among the rest.
 */
export async function deleteOperatorsLast<T extends Task>(
  run: Run<WriteOptions & { wait?: boolean }>,
  stage: readonly T[],
  step: (task: T) => Promise<Outcome>,
): Promise<void> {
  const { wait, dryRun, signal, onEvent } = run.options;
  const { custom = [], rest = [] } = Object.groupBy(
    stage,
    ({ ref }) => isBuiltIn(ref) ? "rest" : "custom",
  );
  await run.handle(custom, step);
  const held = custom.filter(({ result, object }) =>
    result?.action === "deleted" && object?.metadata.finalizers?.length
  );
  if (wait && !dryRun && !run.stopped && held.length > 0 && rest.length > 0) {
    using patience = new Deadline(HEAD_START_MS, signal);
    const items = held.map(({ scope, object: earlier }) => ({ scope, earlier }));
    await waitAll(run.cluster, items, { for: "deleted", signal: patience.signal, onEvent });
  }
  await run.handle(rest, step);
}
