import type { Cluster } from "../cluster/cluster.ts";
import type { GuardedRequest } from "../cluster/connection.ts";
import { readObject } from "../cluster/read.ts";
import { objectPath } from "../cluster/resource.ts";
import type { Change } from "../cluster/write.ts";
import { abortError, Deadline } from "../core/deadline.ts";
import { type Duration, formatDuration, toMilliseconds } from "../core/duration.ts";
import { ApiError, hasStatus, TimeoutError } from "../core/errors.ts";
import { formatRef } from "../core/ref.ts";
import { backoffMs, retry, type RetryRule } from "../core/retry.ts";
import { textOf } from "../core/status.ts";
import { type DeleteOptions, isGone } from "../run/delete.ts";
import type { PodTask } from "./nodes.ts";

// A disruption budget answers 429, and so does a webhook such as KubeVirt's while a VM migrates.
const UNTIL_ALLOWED: RetryRule = {
  matches: (error) => hasStatus(error, 429),
  attempts: Infinity,
  delayMs: (failures) => backoffMs(failures, 5000),
};

/** Evicts exactly this pod, never a later one of its name, as soon as the cluster allows. */
export async function evict(
  cluster: Cluster,
  pod: PodTask,
  options: DeleteOptions & { signal: AbortSignal; stuckTimeout?: Duration },
): Promise<Change> {
  const { scope, ref, object } = pod;
  const { dryRun, onEvent } = options;
  const leaving = { before: object, after: object, warnings: ["It is already being deleted"] };
  if (object.metadata.deletionTimestamp) return leaving;

  using patience = new Deadline(Infinity, options.signal);
  const { signal } = patience;
  const stuckMs = toMilliseconds(options.stuckTimeout ?? Infinity);
  const giveUp = (): TimeoutError => new TimeoutError(`Stuck for ${formatDuration(stuckMs)}`);
  let obstacle: string | undefined;
  let lostReply = false;
  const attempt = async (): Promise<Change> => {
    try {
      return { before: object, warnings: await requestEviction(cluster, pod, options) };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      lostReply ||= error.repeated && !dryRun;
      const gone: boolean = isGone(error);
      // Only the pod shows what became of a try whose reply was lost. And the server consults the
      // budget before the uid, so a namesake could hold us up for good.
      const mustLook = !gone && (lostReply || obstacle !== undefined);
      const live = mustLook ? await readObject(cluster, scope, options) : object;
      if (gone || live?.metadata.uid !== object.metadata.uid) {
        return lostReply ? { before: object } : {};
      }
      if (live?.metadata.deletionTimestamp) return lostReply ? { before: object } : leaving;
      if (causeOf(error, "NamespaceTerminating")) return leaving;
      if (error.status !== 429) throw error;
      const reason = causeOf(error, "DisruptionBudget") || error.message;
      if (dryRun) return { before: object, warnings: [`Its eviction would wait: ${reason}`] };
      if (reason !== obstacle) onEvent?.({ type: "wait", ref, done: false, reason, stuck: true });
      if (obstacle === undefined) patience.abortAfter(stuckMs, giveUp);
      obstacle = reason;
      throw error;
    }
  };
  try {
    const change = await retry(attempt, [UNTIL_ALLOWED], { signal });
    if (obstacle) onEvent?.({ type: "wait", ref, done: true, reason: "evicted", stuck: false });
    return change;
  } catch (error) {
    if (!obstacle || !(error instanceof TimeoutError)) throw error;
    const message = `${abortError(signal).message} waiting to evict ${formatRef(ref)}: ${obstacle}`;
    throw new TimeoutError(message, { object });
  }
}

async function requestEviction(
  cluster: Cluster,
  { scope, object: { metadata: { name, namespace, uid } } }: PodTask,
  { gracePeriodSeconds, dryRun, signal, onEvent }: DeleteOptions,
): Promise<string[]> {
  const request: GuardedRequest = {
    method: "POST",
    query: { dryRun: dryRun ? "All" : undefined },
    body: {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name, namespace },
      deleteOptions: { gracePeriodSeconds, preconditions: { uid } },
    },
    retry: "repeatable",
    handles: [429],
    signal,
    onEvent,
  };
  return (await cluster.request(objectPath(scope, "eviction"), request)).warnings;
}

function causeOf({ causes }: ApiError, reason: string): string {
  return textOf(causes.find((cause) => cause.reason === reason)?.message);
}
