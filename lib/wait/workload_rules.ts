import { jsonEqual } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { groupOf } from "../core/ref.ts";
import {
  conditionIf,
  conditionOf,
  countOf,
  describeCondition,
  explanationOf,
  staleness,
  wantedReplicas,
} from "../core/status.ts";
import { failed, progressing, type Readiness, ready, stuck } from "./verdict.ts";

/** The counts that a Deployment and its relatives share. */
export function countRollout(workload: Manifest): { counts: string; isComplete: boolean } {
  const { status } = workload;
  const want = wantedReplicas(workload);
  const total = countOf(status.replicas);
  const updated = countOf(status.updatedReplicas);
  const available = countOf(status.availableReplicas);
  if (total === want && updated === want && available === want) {
    return { counts: `${available} of ${want} available`, isComplete: true };
  }
  const old = total > updated ? `, ${total - updated} old left` : "";
  const counts = `${updated} of ${want} updated, ${available} of ${want} available${old}`;
  return { counts, isComplete: false };
}

export function judgeDeployment(deployment: Manifest): Readiness {
  const { spec, status } = deployment;
  const { counts, isComplete } = countRollout(deployment);
  if (isComplete) return ready(counts);
  const updated = countOf(status.updatedReplicas);
  const total = countOf(status.replicas);
  if (spec?.paused && updated < total) return failed(`${counts}; paused, so resume the rollout`);

  const progress = conditionOf(deployment, "Progressing");
  // Under Recreate, the last rollout's deadline stays on show until the old pods are gone.
  const mayBeLeftOver = spec?.strategy?.type === "Recreate" && updated === 0 &&
    !conditionIf(deployment, "ReplicaFailure");
  if (progress?.reason === "ProgressDeadlineExceeded" && !mayBeLeftOver) {
    return failed(`${counts}; ${explanationOf(progress)}`);
  }
  // Paused from the start it never gets a pod, but a paused one that is scaled looks the same.
  return unfinishedReplicas(deployment, spec?.paused ? `${counts}; paused` : counts);
}

export function judgeStatefulSet(set: Manifest): Readiness {
  const { spec, status } = set;
  const want = wantedReplicas(set);
  const total = countOf(status.replicas);
  const updated = countOf(status.updatedReplicas);
  const available = countOf(status.availableReplicas);
  const toUpdate = spec?.updateStrategy?.type === "OnDelete"
    ? 0
    : want - countOf(spec?.updateStrategy?.rollingUpdate?.partition);
  const counts = `${available} of ${want} available${surplus(total, want)}`;
  if (updated < toUpdate) return progressing(`${updated} of ${toUpdate} updated, ${counts}`);
  return total === want && available === want ? ready(counts) : progressing(counts);
}

export function judgeDaemonSet({ spec, status }: Manifest): Readiness {
  const want = countOf(status.desiredNumberScheduled);
  const updated = countOf(status.updatedNumberScheduled);
  const available = countOf(status.numberAvailable);
  const counts = `${available} of ${want} available`;
  if (spec?.updateStrategy?.type !== "OnDelete" && updated !== want) {
    return progressing(`${updated} of ${want} updated, ${counts}`);
  }
  if (available !== want) return progressing(counts);
  return ready(want === 0 ? "no node is eligible, so it runs no pod" : counts);
}

export function hasNewTemplate(after?: Manifest, before?: Manifest): boolean {
  return Boolean(after && before) && !jsonEqual(after?.spec?.template, before?.spec?.template);
}

/** The failure of a StatefulSet or DaemonSet that will never replace its old pods by itself. */
export function judgeOnDelete(set: Manifest): Readiness | undefined {
  const { apiVersion, kind, spec, status } = set;
  if (groupOf(apiVersion) !== "apps" || spec?.updateStrategy?.type !== "OnDelete") return undefined;
  if (!status || staleness(set, status)) return undefined;
  const [total, updated] = kind === "DaemonSet"
    ? [countOf(status.currentNumberScheduled), countOf(status.updatedNumberScheduled)]
    : [Math.min(countOf(status.replicas), wantedReplicas(set)), countOf(status.updatedReplicas)];
  if (updated >= total) return undefined;
  return failed(
    `${updated} of ${total} updated; its update strategy is OnDelete, so delete the old pods, ` +
      'or give it the annotation keelson.dev/wait: "false" not to wait for them',
  );
}

export function judgeReplicaSet(set: Manifest): Readiness {
  return judgeReplicas(set, countOf(set.status.availableReplicas), "available");
}

/** For a kind that has one count of good replicas, and no notion of old ones. */
export function judgeReplicas(object: Manifest, good: number, word: string): Readiness {
  const want = wantedReplicas(object);
  const total = countOf(object.status?.replicas);
  const counts = `${good} of ${want} ${word}${surplus(total, want)}`;
  return total === want && good === want ? ready(counts) : unfinishedReplicas(object, counts);
}

export function judgeJob(job: Manifest): Readiness {
  const { spec, status } = job;
  const counts = [
    `${countOf(status?.succeeded)} of ${countOf(spec?.completions, 1)} succeeded`,
    ...["active", "failed"]
      .filter((field) => countOf(status?.[field]) > 0)
      .map((field) => `${countOf(status[field])} ${field}`),
  ].join(", ");
  if (conditionIf(job, "Complete")) return ready(`complete, ${counts}`);
  const failure = ["Failed", "FailureTarget"].find((type) => conditionIf(job, type));
  if (failure) return failed(`${counts}; ${describeCondition(job, failure)}`);
  return progressing(spec?.suspend ? `${counts}; suspended until something resumes it` : counts);
}

function unfinishedReplicas(object: Manifest, counts: string): Readiness {
  const sign = ["ReplicaFailure", "ReplicaPaused"].find((type) => conditionIf(object, type));
  return sign ? stuck(`${counts}; ${describeCondition(object, sign)}`) : progressing(counts);
}

function surplus(total: number, want: number): string {
  return total > want ? `, ${total - want} too many` : "";
}
