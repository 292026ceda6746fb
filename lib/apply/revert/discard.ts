// Deletes one object that a run created.
import { isUnserved, readObject } from "../../cluster/read.ts";
import { stringifyJson, without } from "../../core/json.ts";
import type { KubeObject } from "../../core/object.ts";
import { formatRef, groupKindOf } from "../../core/ref.ts";
import { deleteObject } from "../../run/delete.ts";
import type { Outcome } from "../../run/run.ts";
import { memberOf } from "../prune/apply_set.ts";
import { byOwner, reasonToSpare } from "../prune/guards.ts";
import { setOf } from "../prune/membership.ts";
import { CRD } from "../stages.ts";
import type { Reversal, RevertRun } from "./reversal.ts";
import { caveatsOfDeleting } from "./revival.ts";

const UNANSWERED =
  "The request to create it had no answer, and may yet arrive: if so, revert again";
const NEEDED_BY_PODS = ["ConfigMap", "Secret", "ServiceAccount"];

/** The step that deletes created objects, with pruning's guards for what stays so far. */
export function discarder(
  { cluster, options }: RevertRun,
  all: readonly Reversal[],
): (task: Reversal) => Promise<Outcome> {
  const { allowDataLoss, dryRun } = options;
  const left = all.filter(({ result }) => ["failed", "skipped"].includes(result?.action ?? ""));
  const stuck = left.filter(({ entry }) => entry.before && entry.after);
  const staying = left.map(memberOf);
  const kept = all.flatMap(({ entry, object }) => entry.before && object || []);
  const context = { staying, dependents: byOwner(kept, []), allowDataLoss };
  const isKindGone = (error: unknown): boolean =>
    isUnserved(error) && all.some(({ ref, entry }) => !entry.before && groupKindOf(ref) === CRD);

  return async (task) => {
    const { scope, entry } = task;
    if (entry.undone) return {};
    const live = await readObject(cluster, scope, options)
      .catch((error) => isKindGone(error) ? undefined : Promise.reject(error));
    entry.settle(live);
    const { after, unanswered } = entry;
    if (!live || !after) return { warnings: unanswered ? [UNANSWERED] : [] };
    if (live.metadata.uid !== after.metadata.uid) {
      return { skipped: "Another writer has replaced it since", object: live };
    }
    const spare = (now: KubeObject): string | undefined => {
      if ((setOf(now) ?? setOf(after)) !== setOf(after)) return "It has joined another set since";
      const user = stuck.find((other) => mayNeed(other, task));
      if (user) return `${formatRef(user.ref)} was not put back, and may need it`;
      // A controller that the manifest itself named has taken nothing over.
      const wasOwned = !entry.mixed && after.metadata.ownerReferences;
      const metadata = wasOwned ? without(now.metadata, ["ownerReferences"]) : now.metadata;
      return reasonToSpare({ ...now, metadata }, context);
    };
    const outcome = await deleteObject(cluster, scope, live, options, spare);
    if (outcome.skipped !== undefined) {
      return { ...outcome, skipped: `Not deleted. ${outcome.skipped}` };
    }
    entry.undone = !dryRun;
    const caveats = caveatsOfDeleting(live, after);
    return { ...outcome, warnings: [...outcome.warnings ?? [], ...caveats] };
  };
}

/** Whether an object that still is as the run wrote it names something that its pods start with. */
function mayNeed({ ref: user, entry }: Reversal, { ref }: Reversal): boolean {
  return NEEDED_BY_PODS.includes(groupKindOf(ref)) && user.namespace === ref.namespace &&
    stringifyJson(entry.after?.spec ?? {}).includes(JSON.stringify(ref.name));
}
