import { resolveKind } from "../cluster/discovery.ts";
import { readObject } from "../cluster/read.ts";
import { type Duration, formatDuration, toMilliseconds } from "../core/duration.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import type { WriteOptions } from "../core/options.ts";
import { groupKindOf } from "../core/ref.ts";
import type { Run } from "../run/run.ts";

/** Which pods a drain may evict or leave behind. */
export interface DrainRules {
  /**
   * Evict pods that no controller will replace.
   * @default false
   */
  force?: boolean;
  /**
   * Leave the pods of DaemonSets running. Without it they are refused.
   * @default false
   */
  ignoreDaemonSets?: boolean;
  /**
   * Evict pods with `emptyDir` volumes, whose data is lost.
   * @default false
   */
  deleteEmptyDirData?: boolean;
  /**
   * Leave pods whose deletion has been overdue for this long, as on a node that is down.
   * @default wait for them
   */
  skipOverdueAfter?: Duration;
}

/** Why a pod stays, or else what stands against its eviction and what was overruled. */
export interface PodCheck {
  skipped?: string;
  refusals: string[];
  warnings: string[];
}

/** Applies kubectl's rules, in its order. It reads each DaemonSet once. */
export function podChecker(
  run: Run<WriteOptions & DrainRules>,
): (pod: KubeObject) => Promise<PodCheck> {
  const { cluster, options } = run;
  const overdueMs = toMilliseconds(options.skipOverdueAfter ?? Infinity, "skipOverdueAfter");
  const daemonSets = new Map<string, Promise<KubeObject | undefined>>();
  const readDaemonSet = (namespace = "", name: string): Promise<KubeObject | undefined> => {
    const key = `${namespace}/${name}`;
    const reading = daemonSets.get(key) ??
      resolveKind(cluster, { apiVersion: "apps/v1", kind: "DaemonSet" }, options)
        .then((resource) => readObject(cluster, { resource, namespace, name }, options));
    daemonSets.set(key, reading);
    return reading;
  };

  return async ({ metadata, spec, status }) => {
    const check: PodCheck = { refusals: [], warnings: [] };
    const skip = (skipped: string): PodCheck => ({ ...check, skipped });
    const guard = (fact: string, option: keyof DrainRules, flag: string): void => {
      if (options[option]) check.warnings.push(`It ${fact}`);
      else check.refusals.push(`it ${fact}, which needs ${option} (--${flag})`);
    };
    if (Date.now() - Date.parse(metadata.deletionTimestamp ?? "") > overdueMs) {
      return skip(`Its deletion is over ${formatDuration(overdueMs)} late`);
    }
    if (metadata.annotations?.["kubernetes.io/config.mirror"] !== undefined) {
      return skip("It mirrors a static pod, which only the node itself can stop");
    }
    if (["Succeeded", "Failed"].includes(status?.phase)) return check;

    const owner = metadata.ownerReferences?.find(({ controller }) => controller);
    if (!owner) guard("has no controller to replace it", "force", "force");
    else if (groupKindOf(owner) === "DaemonSet.apps") {
      if (await readDaemonSet(metadata.namespace, owner.name)) {
        if (options.ignoreDaemonSets) return skip(`It belongs to DaemonSet ${owner.name}`);
        guard("belongs to a DaemonSet", "ignoreDaemonSets", "ignore-daemonsets");
        return check;
      }
      guard("belongs to a DaemonSet that is gone", "force", "force");
    }
    if (spec.volumes?.some((volume: Fields) => volume.emptyDir)) {
      guard("loses the data in its emptyDir", "deleteEmptyDirData", "delete-emptydir-data");
    }
    return check;
  };
}
