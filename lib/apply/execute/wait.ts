import { sleep } from "../../core/deadline.ts";
import type { Result } from "../../core/result.ts";
import type { InternalGoal } from "../../wait/goal.ts";
import { isFinished } from "../../wait/readiness.ts";
import type { WaitItem } from "../../wait/tracker.ts";
import { isJob } from "../input/kinds.ts";
import type { ManifestTask } from "../input/read_input.ts";
import type { WaitStep } from "../plan/steps.ts";
import { isCounted, lagAfter } from "../write/lag.ts";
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
  const changed = objects.filter(({ result }) => result?.changed);
  if (until === "finalized") {
    const held = objects.filter(({ result, object }) =>
      result?.action === "deleted" && object?.metadata.finalizers?.length
    );
    const items = held.map(({ scope, object: earlier }) => ({ scope, earlier }));
    await giveTime(run, items, "deleted", HEAD_START_MS);
  } else if (until === "counted") {
    const items = changed.map(({ scope, object: written }) => ({ scope, written }));
    await giveTime(run, items, isCounted);
  } else if (until === "ready") {
    await using _logs = quoteLogs && onEvent ? await logsOf(execution, objects) : undefined;
    goal ??= !wait || wait === true ? "ready" : wait;
    await run.wait(objects, goal, { overrides, quoteLogs, settle, needsNewPods: true });
    // A rollout takes time, so what was read before it no longer shows a later wave unchanged.
    if (changed.length > 0) lists?.forget();
  } else await run.wait(objects, until === "deleted" ? "deleted" : "ready");
  const lagMs = lagAfter(changed.map(({ result }) => result as Result));
  if (lagMs > 0 && !run.failed) await sleep(lagMs, signal);
}

async function giveTime(
  { cluster, options }: Execution["run"],
  items: readonly WaitItem[],
  goal: InternalGoal,
  patienceMs?: number,
): Promise<void> {
  if (items.length === 0) return;
  const { waitBriefly } = await import("../../wait/wait_briefly.ts");
  await waitBriefly(cluster, items, goal, options, patienceMs);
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
