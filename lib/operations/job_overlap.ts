// Makes a run by hand obey its CronJob's concurrency policy, which the server does not.
import { createHash } from "node:crypto";
import type { Cluster } from "../cluster/cluster.ts";
import { list } from "../cluster/list.ts";
import { resolveNamed } from "../cluster/target.ts";
import { sendPatch } from "../cluster/write.ts";
import { ApiError, hasStatus, KeelsonError, unlessForbidden } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import type { CallOptions, WriteOptions } from "../core/options.ts";
import { formatRef, refOf } from "../core/ref.ts";
import { isFinished } from "../wait/readiness.ts";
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
  const { name, namespace, resourceVersion } = cronJob.metadata;
  // The CronJob's status lags, and lacks the runs that kubectl started.
  const jobs = await list(cluster, { kind: "Job.batch", namespace }, { signal, onEvent })
    .catch(unlessForbidden);
  const runs = jobs?.filter((job) => isRunOf(cronJob, job));
  const running: Fields[] = runs?.filter((job) => !isFinished(job)).map(refOf) ??
    cronJob.status?.active ?? [];
  const other = running.find((job) => job.name !== own);
  if (other) {
    throw new KeelsonError(
      `Cannot run ${formatRef(cronJob)}: its runs may not overlap, and Job ${other.name} ` +
        "has not ended; wait for that Job, or delete it",
    );
  }
  const seen = runs && [resourceVersion, ...runs.map((job) => job.metadata.uid)].join();
  return seen && drawName(`${name}-manual-`, createHash("sha256").update(seen).digest());
}

/** Throws, before a Job is created, if the account could not go on to {@link markActive}. */
export async function checkMayMark(
  cluster: Cluster,
  cronJob: KubeObject,
  options: CallOptions,
): Promise<void> {
  await patchStatus(cluster, cronJob, {}, { ...options, dryRun: true }).catch((cause) => {
    if (!hasStatus(cause, 403)) throw cause;
    throw new KeelsonError(
      `Cannot run ${formatRef(cronJob)}: its runs may not overlap, and the schedule holds ` +
        "off only for a Job that its status lists; allow patch on cronjobs/status",
      { cause },
    );
  });
}

/** Lists a run that has not ended as active, so that the schedule starts no run beside it. */
export async function markActive(
  cluster: Cluster,
  cronJob: KubeObject,
  job: KubeObject,
  options: CallOptions,
): Promise<void> {
  // The controller would never take a Job of another owner off the list.
  if (!isRunOf(cronJob, job) || isFinished(job)) return;
  const active = [{ ...refOf(job), uid: job.metadata.uid }];
  await patchStatus(cluster, cronJob, { active }, options).catch((cause) => {
    if (!(cause instanceof ApiError)) throw cause;
    throw new KeelsonError(
      `${formatRef(job)} has started, but a scheduled run may start beside it: ${cause.message}`,
      { cause },
    );
  });
}

async function patchStatus(
  cluster: Cluster,
  cronJob: KubeObject,
  status: Fields,
  options: WriteOptions,
): Promise<void> {
  const request = { type: "merge", body: { status }, subresource: "status" } as const;
  await sendPatch(cluster, await resolveNamed(cluster, cronJob, options), request, options);
}

function isRunOf(cronJob: KubeObject, { metadata }: KubeObject): boolean {
  return !!metadata.ownerReferences?.some(({ uid }) => uid === cronJob.metadata.uid);
}
