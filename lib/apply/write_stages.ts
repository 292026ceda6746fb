import { readObject } from "../cluster/read.ts";
import { sleep } from "../core/deadline.ts";
import { groupKindOf } from "../core/ref.ts";
import {
  ADMISSION_LAG_MS,
  isAdmissionRefusal,
  isAdmissionRule,
  mayLiftRefusal,
} from "./admission.ts";
import { type ApplyRun, converge } from "./converge.ts";
import { forgiveMissing } from "./dry_run.ts";
import { handleBySize } from "./large_objects.ts";
import type { ManifestTask } from "./plan.ts";
import type { Pruner } from "./prune/pruner.ts";
import type { ReadAhead } from "./read_ahead.ts";
import type { Journal } from "./revert/journal.ts";
import type { Outcome } from "../run/run.ts";
import { CRD, inStages } from "./stages.ts";

/** Records the set, if there is one, and then writes the input, stage by stage. */
export async function writeInStages(
  run: ApplyRun,
  tasks: ManifestTask[],
  lists: ReadAhead,
  journal: Journal,
  pruner?: Pruner,
): Promise<void> {
  const { cluster, options } = run;
  const { dryRun, continueOnError, concurrency } = options;
  const served = tasks.filter((task) => task.crd !== "unserved" && !task.unknownKind);
  const step = async (task: ManifestTask): Promise<Outcome> => {
    if (task.unknownKind) throw task.unknownKind;
    await lists.until(task);
    const outcome = converge(run, task, lists.state, tasks, journal.entryFor(task))
      .catch((error) => pruner?.explain(error, task) ?? Promise.reject(error));
    return await (dryRun ? outcome.catch((error) => forgiveMissing(error, task, tasks)) : outcome);
  };

  /** Writes ahead of its stage each rule in the input that caused a refusal. True if one changed. */
  const updateAdmissionEarly = async (errors: unknown[]): Promise<boolean> => {
    const refusals = errors.filter(isAdmissionRefusal);
    if (dryRun || refusals.length === 0) return false;
    const due: ManifestTask[] = [];
    for (const task of served.filter(({ ref, result }) => isAdmissionRule(ref) && !result)) {
      const live = await readObject(cluster, task.scope, options);
      if (refusals.some((error) => live && mayLiftRefusal(error, live, task.manifest))) {
        due.push(task);
      }
    }
    await run.handle(due, step);
    if (!due.some(({ result }) => result?.changed)) return false;
    await sleep(ADMISSION_LAG_MS, options.signal);
    return true;
  };

  await run.handle(tasks.filter((task) => task.createOnly), step, concurrency);
  if (run.failed) return;
  await pruner?.record(step).catch(async (error) =>
    await updateAdmissionEarly([error]) ? pruner.record(step) : pruner.explain(error)
  );
  if (run.failed) return;
  for (const whole of inStages(tasks)) {
    const stage = whole.filter((task) => !task.result);
    for await (const batch of lists.inBatches(stage)) await handleBySize(run, batch, step);
    const refused = stage.filter(({ result }) => isAdmissionRefusal(result?.error));
    if (await updateAdmissionEarly(refused.map(({ result }) => result?.error))) {
      await run.handle(refused, step, concurrency);
    }
    await run.wait(stage.filter((task) => groupKindOf(task.ref) === CRD), "ready");
    if (run.failed && !continueOnError) return;
  }
}
