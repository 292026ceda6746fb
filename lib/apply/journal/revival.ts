// Bringing back an object that the run deleted, and what no revert can bring back.
import { jsonEqual, without } from "../../core/json.ts";
import type { Fields, KubeObject, Manifest } from "../../core/object.ts";
import { groupKindOf } from "../../core/ref.ts";
import { isFinished } from "../../wait/readiness.ts";
import { JOB_VERSION } from "../input/annotations.ts";
import { lossWith } from "../input/data_kinds.ts";
import { writtenPart } from "./inverse.ts";

const JOB_LABELS = ["controller-uid", "job-name"].flatMap((key) => [
  key,
  `batch.kubernetes.io/${key}`,
]);
const ACCOUNT_UID = "kubernetes.io/service-account.uid";
const BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller";
const BINDING = [
  BOUND_BY_CONTROLLER,
  "pv.kubernetes.io/bind-completed",
  "volume.kubernetes.io/selected-node",
];

/**
 * What to create in place of a deleted object: all that it held, a Service's addresses too, but
 * nothing that was tied to its uid. `newUids` has the owners that were deleted with it, each with
 * its new uid if it is back.
 */
export function revivalOf(
  object: KubeObject,
  newUids: ReadonlyMap<string | undefined, string | undefined>,
): Manifest {
  const body: Fields = structuredClone(writtenPart(object));
  const { metadata, spec } = body;
  // The garbage collector would delete an object whose owner is gone.
  metadata.ownerReferences = object.metadata.ownerReferences
    ?.map((owner) => newUids.has(owner.uid) ? { ...owner, uid: newUids.get(owner.uid) } : owner)
    .filter(({ uid }) => uid);
  const kind = groupKindOf(object);
  if (kind === "Job.batch" && !spec.manualSelector) {
    delete spec.selector;
    for (const one of [metadata, spec.template.metadata]) {
      if (one?.labels) one.labels = without(one.labels, JOB_LABELS);
    }
  } else if (kind === "PersistentVolumeClaim" && metadata.annotations) {
    if (metadata.annotations[BOUND_BY_CONTROLLER]) delete spec.volumeName;
    metadata.annotations = without(metadata.annotations, BINDING);
  } else if (kind === "Secret" && metadata.annotations?.[ACCOUNT_UID]) {
    // The token controller deletes a token of an account that has gone, and fills in a missing one.
    if (newUids.has(metadata.annotations[ACCOUNT_UID])) {
      delete metadata.annotations[ACCOUNT_UID];
      delete body.data?.token;
    }
  } else if (kind === "Pod") delete spec.ephemeralContainers;
  return body;
}

function runsOnce(object: KubeObject): boolean {
  const kind = groupKindOf(object);
  return kind === "Job.batch" || (kind === "Pod" && object.spec?.restartPolicy !== "Always");
}

/** Whether bringing it back would do its work a second time. */
export function hasHadItsRun(object: KubeObject): boolean {
  return runsOnce(object) &&
    (isFinished(object) || JOB_VERSION in (object.metadata.annotations ?? {}));
}

/** What stays undone, or is lost, when an object that the run `created` is deleted. */
export function caveatsOfDeleting(live: KubeObject, created: KubeObject): string[] {
  if (runsOnce(live)) return ["Whatever it did while it ran is not undone"];
  // A CRD that was put back changes how its objects read, but not their generation.
  const { generation } = live.metadata;
  if (generation && generation === created.metadata.generation) return [];
  // Controllers add to the metadata of most objects, and the scheduler to the spec of a pod.
  const changed = Object.keys(without(writtenPart(live), ["metadata"]))
    .filter((field) => live.kind !== "Pod" && !jsonEqual(live[field], created[field]));
  return changed.map((field) => `What another writer has since put in ${field} goes with it`);
}

/** What stays undone when `object`, which the run deleted, is created again. */
export function caveatsOfReviving(object: KubeObject): string[] {
  const loss = lossWith(object);
  if (loss) return [`It is a new object: a revert cannot bring back ${loss}`];
  return runsOnce(object) ? ["It had not finished, and starts afresh"] : [];
}
