// A Job or Pod can finish and be removed between its write and the wait's first read.
import type { Cluster } from "../cluster/cluster.ts";
import { readList } from "../cluster/read.ts";
import { watchOnce } from "../cluster/watch_stream.ts";
import { Deadline } from "../core/deadline.ts";
import { KeelsonError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { groupKindOf } from "../core/ref.ts";
import { EVENTS } from "./related_objects.ts";
import { ranToCompletion, type Tracker } from "./tracker.ts";
import { ready } from "./verdict.ts";

const REPLAY_SECONDS = 10;

export function mayEndUnseen(object: KubeObject): boolean {
  return ["Job.batch", "Pod"].includes(groupKindOf(object));
}

/** Tells the tracker how an object that has gone ended, if the cluster still knows. */
export async function recoverEnding(
  cluster: Cluster,
  tracker: Tracker,
  known: KubeObject,
  stop: AbortSignal | undefined,
): Promise<void> {
  using deadline = new Deadline(2 * REPLAY_SECONDS * 1000, stop);
  const { signal } = deadline;
  const { uid, namespace, resourceVersion: from } = known.metadata;
  try {
    if (!from) return;
    const replay = watchOnce(cluster, tracker.scope, { from, seconds: REPLAY_SECONDS, signal });
    for await (const { change } of replay) {
      if (!change || change.object.metadata.uid !== uid) continue;
      if (ranToCompletion(change.object)) return tracker.update(change.object);
      if (change.type === "deleted") return;
    }
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
  }

  // The server keeps a few minutes of changes at most, but events for an hour.
  const [tracked] = tracker.unmet;
  if (known.kind !== "Job" || tracked?.goal !== "ready") return;
  const fieldSelector = `involvedObject.uid=${uid},reason=Completed`;
  const scope = { resource: EVENTS, namespace, fieldSelector };
  const events = await readList(cluster, scope, { signal, retry: "never" }).catch((error) => {
    if (!(error instanceof KeelsonError)) throw error;
  });
  if (events?.items.length) tracker.amend(tracked, ready("complete, and removed since"));
}
