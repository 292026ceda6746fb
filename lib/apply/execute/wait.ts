import { Deadline } from "../../core/deadline.ts";
import type { InternalGoal } from "../../wait/goal.ts";
import { isFinished } from "../../wait/readiness.ts";
import { isJob } from "../input/kinds.ts";
import type { ManifestTask } from "../input/read_input.ts";
import type { WaitStep } from "../plan/steps.ts";
import type { Execution } from "./execution.ts";

/** Bounded, since a finalizer may just as well be waiting for one of the other objects to go. */
const HEAD_START_MS = 30_000;

/** `goal` stands in for the caller's. */
export async function waitForObjects(
  execution: Execution,
  { objects, until }: WaitStep,
  goal?: InternalGoal,
): Promise<void> {
  const { run, overrides, lists } = execution;
  const { wait, atomic: settle, quoteLogs = true, dryRun, signal, onEvent } = run.options;
  if (dryRun) return;
  if (until === "established") return await run.wait(objects, "ready");
  if (until === "deleted") return await run.wait(objects, "deleted");
  if (until === "ready") {
    await using _logs = quoteLogs && onEvent ? await logsOf(execution, objects) : undefined;
    goal ??= !wait || wait === true ? "ready" : wait;
    await run.wait(objects, goal, { overrides, quoteLogs, settle, needsNewPods: true });
    // A rollout takes time, so what was read before it no longer shows a later wave unchanged.
    if (objects.some(({ result }) => result?.changed)) lists?.forget();
    return;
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

async function logsOf(
  { run, input, hooks = [], isRelease }: Execution,
  objects: Partial<ManifestTask>[],
): Promise<AsyncDisposable | undefined> {
  const jobs = (objects as ManifestTask[]).filter(({ ref, hook, object }) =>
    (hook || (isRelease && isJob(ref))) && object && !isFinished(object)
  );
  if (jobs.length === 0) return undefined;
  const known = [...input, ...hooks].flatMap((task) => [task.manifest, task.previous ?? {}]);
  return (await import("./job_logs.ts")).streamLogs(run, jobs, known);
}
