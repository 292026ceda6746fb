import { Deadline } from "../../core/deadline.ts";
import type { WaitStep } from "../plan/steps.ts";
import type { Execution } from "./execution.ts";

/** Bounded, since a finalizer may just as well be waiting for one of the other objects to go. */
const HEAD_START_MS = 30_000;

export async function waitForObjects(
  { run, overrides }: Execution,
  { objects, until }: WaitStep,
): Promise<void> {
  const { wait, stuckTimeout, quoteLogs = true, dryRun, signal, onEvent } = run.options;
  if (dryRun) return;
  if (until === "established") return await run.wait(objects, "ready");
  if (until === "deleted") return await run.wait(objects, "deleted");
  if (until === "ready") {
    const goal = !wait || wait === true ? "ready" : wait;
    return await run.wait(objects, goal, stuckTimeout, { overrides, quoteLogs });
  }
  const held = objects.filter(({ result, object }) =>
    result?.action === "deleted" && object?.metadata.finalizers?.length
  );
  if (held.length === 0) return;
  const { waitAll } = await import("../../wait/wait_all.ts");
  using patience = new Deadline(HEAD_START_MS, signal);
  const items = held.map(({ scope, object: earlier }) => ({ scope, earlier }));
  await waitAll(run.cluster, items, { for: "deleted", signal: patience.signal, onEvent });
}
