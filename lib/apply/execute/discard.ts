// Deletes one object that a run created.
import { isUnserved, readObject } from "../../cluster/read.ts";
import { jsonEqual, without } from "../../core/json.ts";
import type { KubeObject } from "../../core/object.ts";
import { groupKindOf } from "../../core/ref.ts";
import { deleteObject, type Deleting } from "../../run/delete.ts";
import type { Outcome, Task } from "../../run/run.ts";
import { Guards } from "../guards/guards.ts";
import { CRD } from "../input/kinds.ts";
import { followRevival, settle } from "../journal/evidence.ts";
import type { Reversal } from "../journal/journal.ts";
import { caveatsOfDeleting } from "../journal/revival.ts";
import { setOf } from "../set/membership.ts";
import type { Execution, Undoing } from "./execution.ts";

const UNANSWERED =
  "The request to create it had no answer, and may yet arrive: if so, revert again";

/** The step that deletes created objects, with pruning's guards for what stays so far. */
export function discarder(
  { run, undoing }: Execution,
  deleting: Deleting,
): (task: Task) => Promise<Outcome> {
  const { cluster, options } = run;
  const { reversals: all, untouched } = undoing as Undoing;
  const { dryRun } = options;
  const guards = new Guards(run, stayingOf(all, untouched), []);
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
      return await guards.reasonToSpare({ ...now, metadata });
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
