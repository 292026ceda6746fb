import type { Cluster } from "../cluster/cluster.ts";
import type { Target } from "../cluster/target.ts";
import type { KubeObject } from "../core/object.ts";
import { checkOptions } from "../core/options.ts";
import type { Report } from "../core/result.ts";
import type { ObjectOf } from "../core/typed_target.ts";
import { type Decide, editObject } from "./edit.ts";
import {
  operate,
  refuseIfPaused,
  ROLLING,
  ROLLOUT_OPTIONS,
  type RolloutOptions,
} from "./operation.ts";

const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";

/**
 * Replaces the pods of Deployments, DaemonSets or StatefulSets by a rollout, as
 * `kubectl rollout restart` does. Every call is a new restart.
 *
 * @example Pick up new settings
 * ```ts ignore
 * import { apply, connect, loadManifests, restart } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * const { changed } = await apply(cluster, await loadManifests("settings.yaml"));
 * if (changed) await restart(cluster, "deploy/web", { wait: true });
 * ```
 *
 * @param cluster The connection.
 * @param targets Names such as `"deploy/web"`, selections or objects.
 * @param options Waiting for the rollout, a dry run and the like.
 * @returns A result for each object.
 * @throws {InputError} If a target is of another kind, before any write.
 * @throws {ReportError} If any object is paused or failed, or the time ran out.
 */
export async function restart<Given extends Target | readonly Target[]>(
  cluster: Cluster,
  targets: Given,
  options: RolloutOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, ROLLOUT_OPTIONS);
  const now = new Date().toISOString();
  const stamp: Decide = (live, beforeLostReply) => {
    // If the new stamp is a rival's, the pods are being replaced all the same.
    if (beforeLostReply && stampOf(live) !== stampOf(beforeLostReply)) return undefined;
    refuseIfPaused("restart", live);
    return { body: { spec: { template: { metadata: { annotations: { [RESTARTED_AT]: now } } } } } };
  };
  const what = { verb: "restart", targets, kinds: ROLLING, needsNewPods: true };
  return await operate(cluster, what, options, (run, task) => editObject(run, task, stamp));
}

function stampOf({ spec }: KubeObject): string | undefined {
  return spec.template.metadata?.annotations?.[RESTARTED_AT];
}
