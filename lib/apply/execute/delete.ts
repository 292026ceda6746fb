import { isUnserved, readObject } from "../../cluster/read.ts";
import { mapConcurrently } from "../../core/concurrency.ts";
import { jsonEqual, without } from "../../core/json.ts";
import type { KubeObject } from "../../core/object.ts";
import { podSpecOf } from "../../core/pod_needs.ts";
import { formatRef, groupKindOf } from "../../core/ref.ts";
import { isSecret } from "../../core/secrets.ts";
import { deleteObject, type Deleting } from "../../run/delete.ts";
import { DEFAULT_CONCURRENCY, objectsOf, type Outcome, type Task, taskFor } from "../../run/run.ts";
import { leftSelection } from "../../run/select.ts";
import { Guards } from "../guards/guards.ts";
import { Passwords } from "../guards/passwords.ts";
import { CRD } from "../input/kinds.ts";
import type { ManifestTask } from "../input/read_input.ts";
import { followRevival, settle } from "../journal/evidence.ts";
import type { Reversal } from "../journal/journal.ts";
import { Recorder } from "../journal/recorder.ts";
import { caveatsOfDeleting } from "../journal/revival.ts";
import type { DeleteStep } from "../plan/steps.ts";
import type { ApplySet } from "../set/apply_set.ts";
import type { Leftover } from "../set/leftovers.ts";
import { setOf } from "../set/membership.ts";
import type { Execution, Undoing } from "./execution.ts";
import { underEarlierSchema } from "./instances.ts";

type Deleter = (task: Task) => Promise<Outcome>;

const DELETERS = { asked: remover, member: memberDeleter, created: discarder };
const UNANSWERED =
  "The request to create it had no answer, and may yet arrive: if so, revert again";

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
  const passwords = new Passwords(run, objectsOf(leftovers), objectsOf(input));
  let noting: Promise<unknown> | undefined;
  return async (task: Leftover) => {
    const { object, scope, doubt = "" } = task;
    // Once a workload is gone, only the note on its Secret tells a later run what it had mounted.
    if (object && podSpecOf(object) && !veto) {
      await (noting ??= mapConcurrently(
        objectsOf([...leftovers, ...input]).filter(isSecret),
        DEFAULT_CONCURRENCY,
        (one) => passwords.reasonToSpare(one),
      ));
    }
    const recorder = new Recorder(task, options);
    const spare = async (live: KubeObject): Promise<string | undefined> => {
      recorder.observe(underEarlierSchema(execution, live));
      if (!set.holds(live)) return "It has left the set";
      return veto ?? await guards.reasonToSpare(live) ?? await passwords.reasonToSpare(live);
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

/** Deletes what a reverted run created, with pruning's guards for what stays so far. */
function discarder({ run, undoing }: Execution, deleting: Deleting): Deleter {
  const { cluster, options } = run;
  const { reversals: all, untouched } = undoing as Undoing;
  const { dryRun } = options;
  const guards = new Guards(run, stayingOf(all, untouched), []);
  const made = all.flatMap(({ entry }) => entry.before ? [] : entry.after ?? []);
  const passwords = new Passwords(run, made);
  const isKindGone = (error: unknown): boolean =>
    isUnserved(error) && all.some(({ ref, entry }) => !entry.before && groupKindOf(ref) === CRD);

  return async (task) => {
    const { scope, entry, manager } = task as Reversal;
    if (entry.undone) return {};
    const live = await readObject(cluster, scope, options)
      .catch((error) => isKindGone(error) ? undefined : Promise.reject(error));
    settle(entry, live, manager);
    followRevival(entry, live);
    const { after, unanswered } = entry;
    if (!live || !after) return { warnings: unanswered ? [UNANSWERED] : [] };
    if (live.metadata.uid !== after.metadata.uid) {
      return { skipped: "Another writer has replaced it since", object: live };
    }
    const spare = async (now: KubeObject): Promise<string | undefined> => {
      if ((setOf(now) ?? setOf(after)) !== setOf(after)) return "It has joined another set since";
      const isFilled = ["data", "binaryData"].some((part) => !jsonEqual(now[part], after[part]));
      if (isFilled && now.type !== "kubernetes.io/service-account-token") {
        return "Another writer has since put data in it";
      }
      // A controller that the manifest itself named has taken nothing over.
      const wasOwned = !entry.mixed && after.metadata.ownerReferences;
      const metadata = wasOwned ? without(now.metadata, ["ownerReferences"]) : now.metadata;
      return await guards.reasonToSpare({ ...now, metadata }) ?? await passwords.reasonToSpare(now);
    };
    const outcome = await deleteObject(cluster, scope, live, deleting, spare);
    if (outcome.skipped !== undefined) {
      return { ...outcome, skipped: `Not deleted. ${outcome.skipped}` };
    }
    entry.undone = !dryRun;
    const caveats = caveatsOfDeleting(live, after);
    return { ...outcome, warnings: [...outcome.warnings ?? [], ...caveats] };
  };
}

/** What was put back, what could not be, and what the run never wrote to. */
function stayingOf(all: readonly Reversal[], untouched: readonly Task[]): Task[] {
  const reverted = all.flatMap((task): Task[] => {
    const isLeft = ["failed", "skipped"].includes(task.result?.action ?? "");
    if (isLeft) return [{ ...task, object: task.result?.object ?? task.entry.after }];
    return task.entry.before && task.written ? [task] : [];
  });
  return [...reverted, ...untouched];
}
