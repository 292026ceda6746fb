// A CronJob is ready as soon as it exists, so its row tells how its runs went instead.
import type { Cluster } from "../../../lib/cluster/cluster.ts";
import { list } from "../../../lib/cluster/list.ts";
import { hasStatus } from "../../../lib/core/errors.ts";
import type { KubeObject } from "../../../lib/core/object.ts";
import { groupKindOf } from "../../../lib/core/ref.ts";
import { conditionIf } from "../../../lib/core/status.ts";
import { containersOf } from "../../../lib/wait/pod_rules.ts";
import { readiness } from "../../../lib/wait/readiness.ts";
import { age } from "./age.ts";

interface Run {
  startedAt: string;
  outcome: "succeeded" | "failed" | "running";
  text: string;
}

const FAILED_PODS = {
  kind: "Pod",
  apiVersion: "v1",
  labelSelector: "job-name",
  fieldSelector: "status.phase=Failed",
};

export function isCronJob(object: KubeObject): boolean {
  return groupKindOf(object) === "CronJob.batch";
}

/** The Jobs beside the CronJobs among `objects`, and their failed pods, if they may be listed. */
export async function readRuns(
  cluster: Cluster,
  objects: readonly KubeObject[],
): Promise<KubeObject[]> {
  const namespaces = new Set(objects.filter(isCronJob).map(({ metadata }) => metadata.namespace));
  const lists = [...namespaces].flatMap((namespace) => [
    list(cluster, { kind: "Job.batch", namespace }),
    list(cluster, { ...FAILED_PODS, namespace }),
  ]).map((read) => read.catch((error) => hasStatus(error, 403) ? [] : Promise.reject(error)));
  return (await Promise.all(lists)).flat();
}

/** The state is that of the last run that ended. */
export function describeRuns(
  cronJob: KubeObject,
  related: readonly KubeObject[],
): { state: string; reason: string } {
  const { spec, status = {} } = cronJob;
  const own = ownedBy(cronJob, related);
  // The server writes times in UTC, so they sort as text.
  const lastSuccess = [status.lastSuccessfulTime, ...own.map((job) => job.status?.completionTime)]
    .filter(Boolean).sort().at(-1);
  const runs = own.map((job) => runOf(job, related));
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

function ownedBy(owner: KubeObject, objects: readonly KubeObject[]): KubeObject[] {
  return objects.filter(({ metadata }) =>
    metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid)
  );
}

function runOf(job: KubeObject, related: readonly KubeObject[]): Run {
  const { name, creationTimestamp: startedAt = "" } = job.metadata;
  const { state } = readiness(job);
  if (state === "ready") return { startedAt, outcome: "succeeded", text: "succeeded" };
  if (state !== "failed") return { startedAt, outcome: "running", text: "" };
  return { startedAt, outcome: "failed", text: `failed (job/${name}: ${causeOf(job, related)})` };
}

/** A deadline, an eviction or a lack of memory leaves nothing in the log. */
function causeOf(job: KubeObject, related: readonly KubeObject[]): string {
  const pod = ownedBy(job, related).at(-1);
  const exit = containersOf(pod ?? {}).map(({ status }) => status.state?.terminated)
    .find((ended) => ended?.exitCode);
  const ownCause = (conditionIf(job, "Failed") ?? conditionIf(job, "FailureTarget"))?.reason;
  if (ownCause === "DeadlineExceeded") return ownCause;
  return pod?.status.reason ??
    (exit?.reason === "Error" ? `exit code ${exit.exitCode}` : exit?.reason ?? ownCause);
}

/** The last scheduled run, when its Job is gone or cannot be read. */
function runWithoutJob(startedAt: string, isActive: boolean, lastSuccess = ""): Run {
  if (isActive) return { startedAt, outcome: "running", text: "" };
  return lastSuccess >= startedAt
    ? { startedAt, outcome: "succeeded", text: "succeeded" }
    : { startedAt, outcome: "failed", text: "recorded no success" };
}
