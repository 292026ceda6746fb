// Keeps a finished Job from being deleted until its outcome and logs have been read.
import type { Cluster } from "../cluster/cluster.ts";
import { provesAbsence } from "../cluster/read.ts";
import { sendPatch } from "../cluster/write.ts";
import { Deadline } from "../core/deadline.ts";
import { KeelsonError } from "../core/errors.ts";
import type { Fields, KubeObject, Manifest } from "../core/object.ts";
import type { StartedJob } from "./create_job.ts";

// Unlike a finalizer, a time to live cleans up by itself if we are killed.
const HOLD_SECONDS = 300;

/** The Job to create in place of one that would be deleted as soon as it ends, if this is one. */
export function heldJob(job: Manifest, cronJob?: KubeObject): Manifest | undefined {
  const ttl = job.spec?.ttlSecondsAfterFinished;
  const { successfulJobsHistoryLimit, failedJobsHistoryLimit } = cronJob?.spec ?? {};
  const spec = { ...job.spec, ttlSecondsAfterFinished: HOLD_SECONDS };
  if (successfulJobsHistoryLimit === 0 || failedJobsHistoryLimit === 0) {
    // A CronJob deletes only the Jobs that it controls.
    const owners = job.metadata?.ownerReferences?.map((owner: Fields) => ({
      ...owner,
      controller: false,
    }));
    return { ...job, metadata: { ...job.metadata, ownerReferences: owners }, spec };
  }
  if (Number.isInteger(ttl) && ttl >= 0 && ttl < HOLD_SECONDS) return { ...job, spec };
}

/** Gives the Job the owner and time to live of `wanted`. Returns a warning if it cannot. */
export async function releaseJob(
  cluster: Cluster,
  { scope, after }: StartedJob,
  wanted: Manifest,
): Promise<string[]> {
  using patience = new Deadline("5s");
  const body = {
    metadata: { uid: after.metadata.uid, ownerReferences: wanted.metadata?.ownerReferences },
    spec: { ttlSecondsAfterFinished: wanted.spec.ttlSecondsAfterFinished ?? null },
  };
  try {
    await sendPatch(cluster, scope, { type: "merge", body }, { signal: patience.signal });
    return [];
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    // With a time to live of 0, a try whose reply was lost has the Job deleted before the next.
    if (provesAbsence(error)) return [];
    return [`It will be kept for ${HOLD_SECONDS} s after it ends: ${error.message}`];
  }
}
