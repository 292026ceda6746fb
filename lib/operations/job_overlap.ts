// Makes a run by hand obey its CronJob's concurrency policy, which the server does not.
import { createHash } from "node:crypto";
import type { Cluster } from "../cluster/cluster.ts";
import { list } from "../cluster/list.ts";
import { resolveNamed } from "../cluster/target.ts";
import { sendPatch } from "../cluster/write.ts";
import { ApiError, hasStatus, KeelsonError } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { formatRef, refOf } from "../core/ref.ts";
import { conditionIf } from "../core/status.ts";
import { drawName } from "./job_source.ts";

export function runsAlone(cronJob: KubeObject | undefined): cronJob is KubeObject {
  return ["Forbid", "Replace"].includes(cronJob?.spec.concurrencyPolicy);
}

/**
 * Throws if a run other than the Job `name` has not ended. Returns a name for the next run, which
 * callers who look at the same moment share, so that only one of them can create it.
 */
export async function refuseOverlap(
  cluster: Cluster,
  cronJob: KubeObject,
  { name: own, signal, onEvent }: CallOptions & { name?: string },
): Promise<string | undefined> {
  const { name, namespace, uid, resourceVersion } = cronJob.metadata;
  // The CronJob's status lags, and lacks the runs that kubectl started.
  const runs = await list(cluster, { kind: "Job.batch", namespace }, { signal, onEvent }).then(
    (jobs) => jobs.filter((job) => job.metadata.ownerReferences?.some((one) => one.uid === uid)),
    (error) => hasStatus(error, 403) ? undefined : Promise.reject(error),
  );
  const running: Fields[] = runs
    ?.filter((job) => !conditionIf(job, "Complete") && !conditionIf(job, "Failed"))
    .map(({ metadata }) => metadata) ?? cronJob.status?.active ?? [];
  const other = running.find((job) => job.name !== own);
  if (other) {
    throw new KeelsonError(
      `Cannot run ${formatRef(refOf(cronJob))}: its runs may not overlap, and Job ${other.name} ` +
        "has not ended; wait for that Job, or delete it",
    );
  }
  const seen = runs && [resourceVersion, ...runs.map((job) => job.metadata.uid)].join();
  return seen && drawName(`${name}-manual-`, createHash("sha256").update(seen).digest());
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
