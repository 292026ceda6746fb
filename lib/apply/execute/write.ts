import { readObject } from "../../cluster/read.ts";
import { sleep } from "../../core/deadline.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import type { Outcome } from "../../run/run.ts";
import { KEPT_FOR } from "../input/annotations.ts";
import { isAdmissionRule, isJob } from "../input/kinds.ts";
import type { ManifestTask } from "../input/read_input.ts";
import { ADMISSION_LAG_MS, isAdmissionRefusal, mayLiftRefusal } from "../write/admission.ts";
import { converge, type Surroundings } from "../write/converge.ts";
import { handleBySize } from "../write/large_objects.ts";
import type { Execution, Writing } from "./execution.ts";
import { rememberInstances, underEarlierSchema } from "./instances.ts";

export async function writeObjects(
  execution: Execution & Writing,
  objects: ManifestTask[],
): Promise<void> {
  const { run } = execution;
  const write = (task: ManifestTask): Promise<Outcome> => writeObject(execution, task);
  // An admission rule may have been written ahead of its stage.
  const due = objects.filter((task) => !task.result);
  for await (const batch of execution.lists.inBatches(due)) {
    await handleBySize(run, batch, write);
  }
  const refused = due.filter(({ result }) => isAdmissionRefusal(result?.error));
  if (await updateAdmissionEarly(execution, refused.map(({ result }) => result?.error))) {
    await run.handle(refused, write, run.options.concurrency);
  }
}

/** Writes ahead of its stage each rule in the input that caused a refusal. True if one changed. */
export async function updateAdmissionEarly(
  execution: Execution & Writing,
  errors: unknown[],
): Promise<boolean> {
  const { run, input } = execution;
  const refusals = errors.filter(isAdmissionRefusal);
  if (run.options.dryRun || refusals.length === 0) return false;
  const due: ManifestTask[] = [];
  for (const task of input.filter((one) => isAdmissionRule(one.ref) && !one.result)) {
    const live = !task.unknownKind && await readObject(run.cluster, task.scope, run.options);
    if (live && refusals.some((error) => mayLiftRefusal(error, live, task.manifest))) {
      due.push(task);
    }
  }
  await run.handle(due, (task) => writeObject(execution, task));
  if (!due.some(({ result }) => result?.changed)) return false;
  await sleep(ADMISSION_LAG_MS, run.options.signal);
  return true;
}

export async function writeObject(
  execution: Execution & Writing,
  task: ManifestTask,
  read = (): Promise<KubeObject | undefined> => execution.lists.take(task),
): Promise<Outcome> {
  const { run, input, set, settings, isRelease } = execution;
  if (task.unknownKind) throw task.unknownKind;
  const around: Surroundings = {
    read,
    async prepare(manifest, live, preview): Promise<Manifest> {
      if (live?.metadata.annotations?.[KEPT_FOR]) {
        const { guardKeptSecret } = await import("./kept_secret.ts");
        manifest = await guardKeptSecret(execution, manifest, live, preview);
      }
      return await settings.marked(task, manifest, live, preview);
    },
    beforeRedefining: (crd) => rememberInstances(execution, crd),
    asItWas: (live) => underEarlierSchema(execution, live),
  };
  try {
    if (isRelease && isJob(task.ref)) {
      return await (await import("./jobs.ts")).writeJob(execution, task, around);
    }
    return await converge(run, task, input, around);
  } catch (error) {
    if (!set) throw error;
    return await (await import("./explain.ts")).explainRefusal(execution, error, task);
  }
}
