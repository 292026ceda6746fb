import { isUnserved } from "../../cluster/read.ts";
import type { KubeObject } from "../../core/object.ts";
import { formatRef, groupKindOf } from "../../core/ref.ts";
import { deleteObject, type Deleting } from "../../run/delete.ts";
import { objectsOf, type Outcome, type Task, taskFor } from "../../run/run.ts";
import { leftSelection } from "../../run/select.ts";
import { Guards } from "../guards/guards.ts";
import type { ManifestTask } from "../input/read_input.ts";
import { Recorder } from "../journal/recorder.ts";
import type { DeleteStep } from "../plan/steps.ts";
import type { ApplySet } from "../set/apply_set.ts";
import type { Leftover } from "../set/leftovers.ts";
import { discarder } from "./discard.ts";
import type { Execution } from "./execution.ts";
import { underEarlierSchema } from "./instances.ts";

type Deleter = (task: Task) => Promise<Outcome>;

const DELETERS: Record<
  DeleteStep["because"],
  (execution: Execution, options: Deleting) => Deleter
> = {
  asked: remover,
  member: memberDeleter,
  created: discarder,
};

/** The one loop that deletes. Why an object goes decides only what may spare it. */
export function deleteObjects(execution: Execution, step: DeleteStep): Promise<void> {
  const { run } = execution;
  const deleter = DELETERS[step.because](execution, { ...run.options, withPods: step.withPods });
  return run.handle(step.objects, deleter, run.options.concurrency);
}

function remover({ run, lists, isKindGone }: Execution, options: Deleting): Deleter {
  return async (task: Task & Partial<ManifestTask>) => {
    try {
      if (task.unknownKind) throw task.unknownKind;
      const live = task.object ?? await lists?.take(task);
      const uid = task.manifest?.metadata?.uid;
      if (live && uid && live.metadata.uid !== uid) {
        return { warnings: ["It is already gone. A newer object of the same name was left alone"] };
      }
      const spare = task.selectors && ((now: KubeObject) => leftSelection(run, task, now));
      return live ? await deleteObject(run.cluster, task.scope, live, options, spare) : {};
    } catch (error) {
      // A CRD takes its objects along, whether it has gone or is about to.
      if (task.crd && isUnserved(error)) return {};
      const mayBeGone = error === task.unknownKind || isUnserved(error);
      if (!mayBeGone || !await isKindGone?.(groupKindOf(task.ref))) throw error;
      return { warnings: [`No CRD defines ${groupKindOf(task.ref)}, so it cannot exist`] };
    }
  };
}

function memberDeleter(execution: Execution, deleting: Deleting): Deleter {
  const { run, input, leftovers = [] } = execution;
  const { cluster, options } = run;
  const set = execution.set as ApplySet;
  const isPruning = options.prune !== undefined;
  const record = taskFor(set.scope);
  const guards = execution.guards ??= new Guards(
    run,
    isPruning ? [record, ...input] : [],
    objectsOf(leftovers),
  );
  const skipped = input.find(({ result }) => result?.action === "skipped");
  const veto = skipped && `${formatRef(skipped.ref)} was skipped, and may be meant to replace it`;
  return async (task: Leftover) => {
    const { object, scope, doubt = "" } = task;
    const recorder = new Recorder(task, options);
    const spare = async (live: KubeObject): Promise<string | undefined> => {
      recorder.observe(underEarlierSchema(execution, live));
      if (!set.holds(live)) return "It has left the set";
      return veto ?? await guards.reasonToSpare(live);
    };
    const outcome: Outcome = object
      ? await deleteObject(recorder.recording(cluster), scope, object, deleting, spare)
      : { skipped: doubt };
    if (outcome.skipped === undefined) return outcome;
    guards.keep(task);
    // The record stays for as long as any member does.
    guards.keep(record);
    return { ...outcome, skipped: `Not ${isPruning ? "pruned" : "deleted"}. ${outcome.skipped}` };
  };
}
