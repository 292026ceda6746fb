import type { Step } from "../plan/steps.ts";
import type { Execution, Writing } from "./execution.ts";
import { writeObjects } from "./write.ts";

/** Carries out a plan. What fails is noted in the run, whose report then tells of it. */
export async function execute(execution: Execution, steps: readonly Step[]): Promise<void> {
  const { run } = execution;
  for (const step of steps) {
    if (run.stopped) return;
    const isDue = run.broken ? step.despite === "anything" : !run.failed || step.despite;
    if (!isDue) continue;
    if (step.title) run.options.onEvent?.({ type: "step", title: step.title });
    await run.attempt(() => take(execution, step));
    await execute(execution, step.then ?? []);
  }
}

/** Loads only what the plan needs, since most runs write little and delete nothing. */
async function take(execution: Execution, step: Step): Promise<void> {
  switch (step.type) {
    case "write":
      return await writeObjects(execution as Execution & Writing, step.objects);
    case "check":
      return await (await import("./occasion.ts")).checkObjects(
        execution as Execution & Writing,
        step,
      );
    case "hooks":
      return await (await import("./hooks.ts")).runHooks(execution, step.objects);
    case "wait":
      return await (await import("./wait.ts")).waitForObjects(execution, step);
    case "record":
      return await (await import("./record.ts")).updateRecord(execution, step);
    case "deleteRecord":
      return await (await import("./record.ts")).deleteRecord(execution, step.record);
    case "prune":
      return await execute(
        execution,
        await (await import("./prune.ts")).planPrune(execution, step.members),
      );
    case "delete":
      return await (await import("./delete.ts")).deleteObjects(execution, step);
    case "restore":
      return await (await import("./restore.ts")).restoreObjects(execution, step.objects);
  }
}
