import { type DeleteOptions, isGone } from "../apply/delete.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { readObject } from "../cluster/read.ts";
import { objectPath } from "../cluster/resource.ts";
import { isBlockedByBudget } from "../cluster/transient.ts";
import type { Change } from "../cluster/write.ts";
import { ApiError, TimeoutError } from "../core/errors.ts";
import { formatRef } from "../core/ref.ts";
import { backoffMs, retry, type RetryRule } from "../core/retry.ts";
import { textOf } from "../wait/status.ts";
import type { PodTask } from "./nodes.ts";

const UNTIL_BUDGET_ALLOWS: RetryRule = {
  matches: isBlockedByBudget,
  attempts: Infinity,
  delayMs: (failures) => backoffMs(failures, 5000),
};

/** Evicts exactly this pod, never a later one of its name, as soon as its budget allows. */
export async function evict(
  cluster: Cluster,
  pod: PodTask,
  options: DeleteOptions,
): Promise<Change> {
  const { scope, ref, object } = pod;
  const { dryRun, signal, onEvent } = options;
  const leaving = { before: object, after: object, warnings: ["It is already being deleted"] };
  if (object.metadata.deletionTimestamp) return leaving;

  let obstacle: string | undefined;
  const attempt = async (): Promise<Change> => {
    // The server consults the budget before the uid, so a namesake could hold us up for good.
    if (obstacle) {
      const live = await readObject(cluster, scope, options);
      if (live?.metadata.uid !== object.metadata.uid) return {};
    }
    try {
      return { before: object, warnings: await requestEviction(cluster, pod, options) };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (isGone(error)) return error.repeated ? { before: object } : {};
      if (causeOf(error, "NamespaceTerminating")) return leaving;
      if (!isBlockedByBudget(error)) throw error;
      const reason = causeOf(error, "DisruptionBudget");
      if (dryRun) return { before: object, warnings: [`Its eviction would wait: ${reason}`] };
      if (reason !== obstacle) onEvent?.({ type: "wait", ref, done: false, reason, stuck: true });
      obstacle = reason;
      throw error;
    }
  };
  try {
    const change = await retry(attempt, [UNTIL_BUDGET_ALLOWS], { signal });
    if (obstacle) onEvent?.({ type: "wait", ref, done: true, reason: "evicted", stuck: false });
    return change;
  } catch (error) {
    if (!obstacle || !(error instanceof TimeoutError)) throw error;
    const message = `${error.message} waiting to evict ${formatRef(ref)}: ${obstacle}`;
    throw new TimeoutError(message, { object });
  }
}

async function requestEviction(
  cluster: Cluster,
  { scope, object: { metadata: { name, namespace, uid } } }: PodTask,
  { gracePeriodSeconds, dryRun, signal, onEvent }: DeleteOptions,
): Promise<string[]> {
  const { warnings } = await cluster.request(objectPath(scope, "eviction"), {
    method: "POST",
    query: { dryRun: dryRun ? "All" : undefined },
    body: {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name, namespace },
      deleteOptions: { gracePeriodSeconds, preconditions: { uid } },
    },
    retry: "repeatable",
    signal,
    onEvent,
  });
  return warnings;
}

function causeOf({ causes }: ApiError, reason: string): string {
  return textOf(causes.find((cause) => cause.reason === reason)?.message);
}
