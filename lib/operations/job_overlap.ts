// Makes a run by hand obey its CronJob's concurrency policy, which the server does not.
import type { Cluster } from "../cluster/cluster.ts";
import { readList } from "../cluster/read.ts";
import { resolveNamed, resolveTarget } from "../cluster/target.ts";
import { sendPatch } from "../cluster/write.ts";
import { ApiError, hasStatus, KeelsonError } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { formatRef, refOf } from "../core/ref.ts";
import { conditionIf } from "../core/status.ts";

export function runsAlone(cronJob: KubeObject | undefined): cronJob is KubeObject {
  return ["Forbid", "Replace"].includes(cronJob?.spec.concurrencyPolicy);
}

/** Throws if a run other than the Job `name` has not ended. */
export async function refuseOverlap(
  cluster: Cluster,
  cronJob: KubeObject,
  options: CallOptions & { name?: string },
): Promise<void> {
  const { namespace, uid } = cronJob.metadata;
  const scope = await resolveTarget(
    cluster,
    { apiVersion: "batch/v1", kind: "Job", namespace },
    options,
  );
  let running: Fields[];
  try {
    // The CronJob's status lags, and lacks the runs that kubectl started.
    running = (await readList(cluster, scope, options)).items
      .filter((job) => !conditionIf(job, "Complete") && !conditionIf(job, "Failed"))
      .map(({ metadata }) => metadata)
      .filter(({ ownerReferences }) => ownerReferences?.some((owner) => owner.uid === uid));
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    running = cronJob.status?.active ?? [];
  }
  const other = running.find(({ name }) => name !== options.name);
  if (!other) return;
  throw new KeelsonError(
    `Cannot run ${formatRef(refOf(cronJob))}: its runs may not overlap, and Job ${other.name} ` +
      "has not ended; wait for that Job, or delete it",
  );
}

/** Lists the Job as active, so that the schedule starts no run beside it. */
export async function markActive(
  cluster: Cluster,
  cronJob: KubeObject,
  job: KubeObject,
  options: CallOptions,
): Promise<string[]> {
  const body = { status: { active: [{ ...refOf(job), uid: job.metadata.uid }] } };
  const scope = await resolveNamed(cluster, cronJob, options);
  try {
    await sendPatch(cluster, scope, { type: "merge", body, subresource: "status" }, options);
    return [];
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return cronJob.spec.suspend ? [] : [`A scheduled run may start beside it: ${error.message}`];
  }
}
