import type { Cluster } from "../cluster/cluster.ts";
import { Deadline } from "../core/deadline.ts";
import type { KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import type { InternalGoal } from "./goal.ts";
import type { WaitItem } from "./tracker.ts";
import { waitAll } from "./wait_all.ts";

/** A controller that runs at all has usually seen a write within milliseconds. */
const CONTROLLER_LAG_MS = 5000;

/** Gives a controller time to act, for a caller that goes on either way. Returns the last states. */
export async function waitBriefly(
  cluster: Cluster,
  items: readonly WaitItem[],
  goal: InternalGoal,
  { signal, onEvent }: Pick<CallOptions, "signal" | "onEvent">,
  patienceMs = CONTROLLER_LAG_MS,
): Promise<KubeObject[]> {
  using patience = new Deadline(patienceMs, signal);
  const results = await waitAll(cluster, items, { for: goal, signal: patience.signal, onEvent });
  return results.flatMap(({ objects }) => objects);
}

export function isObserved({ metadata, status }: KubeObject): boolean {
  return status?.observedGeneration >= (metadata.generation ?? 0);
}
