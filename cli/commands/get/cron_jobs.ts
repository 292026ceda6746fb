// A CronJob is ready as soon as it exists, so its row tells how its runs went instead.
import type { Cluster } from "../../../lib/cluster/cluster.ts";
import { list } from "../../../lib/cluster/list.ts";
import { hasStatus } from "../../../lib/core/errors.ts";
import type { KubeObject } from "../../../lib/core/object.ts";
import { groupKindOf } from "../../../lib/core/ref.ts";
import { readiness } from "../../../lib/wait/readiness.ts";
import { age } from "./age.ts";

interface Run {
  startedAt: string;
  outcome: "succeeded" | "failed" | "running";
  text: string;
}

export function isCronJob(object: KubeObject): boolean {
  return groupKindOf(object) === "CronJob.batch";
}

/** The Jobs that may be runs of the CronJobs among `objects`, where the account may list them. */
export async function readRuns(
  cluster: Cluster,
  objects: readonly KubeObject[],
): Promise<KubeObject[]> {
  const namespaces = new Set(objects.filter(isCronJob).map(({ metadata }) => metadata.namespace));
  const lists = [...namespaces].map((namespace) =>
    list(cluster, { apiVersion: "batch/v1", kind: "Job", namespace })
      .catch((error) => hasStatus(error, 403) ? [] : Promise.reject(error))
  );
  return (await Promise.all(lists)).flat();
}

/** The state is that of the last run that ended. */
export function describeRuns(
  cronJob: KubeObject,
  jobs: readonly KubeObject[],
): { state: string; reason: string } {
  const { metadata: { uid }, spec, status = {} } = cronJob;
  const own = jobs.filter(({ metadata }) =>
    metadata.ownerReferences?.some((owner) => owner.uid === uid)
  );
  // The server writes times in UTC, so they sort as text.
  const lastSuccess = [status.lastSuccessfulTime, ...own.map((job) => job.status?.completionTime)]
    .filter(Boolean).sort().at(-1);
  const runs = own.map(runOf);
  const due = status.lastScheduleTime;
  if (due && !runs.some(({ startedAt }) => startedAt >= due)) {
    runs.push(runWithoutJob(due, status.active?.length > 0, lastSuccess));
  }
  runs.sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  const running = runs.find(({ outcome }) => outcome === "running");
  const ended = runs.find(({ outcome }) => outcome !== "running");
  const facts = [
    spec?.suspend && "suspended",
    running && `running for ${age(running.startedAt)}`,
    ended && `last run ${age(ended.startedAt)} ago ${ended.text}`,
    lastSuccess
      ? `last success ${age(lastSuccess)} ago`
      : ended
      ? "no success yet"
      : !running && "no run yet",
  ];
  return {
    state: ended?.outcome === "failed" ? "failed" : "ready",
    reason: facts.filter(Boolean).join("; "),
  };
}

function runOf(job: KubeObject): Run {
  const { name, creationTimestamp: startedAt = "" } = job.metadata;
  const { state } = readiness(job);
  if (state === "ready") return { startedAt, outcome: "succeeded", text: "succeeded" };
  if (state !== "failed") return { startedAt, outcome: "running", text: "" };
  return { startedAt, outcome: "failed", text: `failed (job/${name})` };
}

/** The last scheduled run, when its Job is gone or cannot be read. */
function runWithoutJob(startedAt: string, isActive: boolean, lastSuccess = ""): Run {
  if (isActive) return { startedAt, outcome: "running", text: "" };
  return lastSuccess >= startedAt
    ? { startedAt, outcome: "succeeded", text: "succeeded" }
    : { startedAt, outcome: "failed", text: "recorded no success" };
}
