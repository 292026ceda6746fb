import type { Cluster } from "../cluster/cluster.ts";
import { mapConcurrently } from "../core/concurrency.ts";
import { DURATION } from "../core/duration.ts";
import { InputError, KeelsonError } from "../core/errors.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import type { Report } from "../core/result.ts";
import { anyOf, COUNT, FLAG, MAP, orNull, TEXT } from "../core/rules.ts";
import { type LabelSelector, selectorText } from "../core/selector.ts";
import { deleteObject } from "../run/delete.ts";
import { DEFAULT_CONCURRENCY, type Outcome, Run, type Task } from "../run/run.ts";
import { setUnschedulable } from "./cordon.ts";
import { finishMove, movePods } from "./drain_replacements.ts";
import { type DrainRules, type PodCheck, podChecker } from "./drain_rules.ts";
import { evict } from "./evict.ts";
import { type NodeTarget, planNodes, podsOn, type PodTask, tolerates } from "./nodes.ts";
import { OPERATION_OPTIONS, type OperationOptions } from "./operation.ts";

/** Options of {@link drain}. */
export interface DrainOptions extends OperationOptions, DrainRules {
  /**
   * Wait until a node's pods are gone before going on to the next node, and before returning.
   * @default true
   */
  wait?: boolean;
  /**
   * Only the pods whose labels match.
   * @default every pod
   */
  podSelector?: LabelSelector;
  /**
   * How long a pod gets to stop.
   * @default the pod's own
   */
  gracePeriodSeconds?: number;
  /**
   * Delete pods in place of evicting them, which ignores disruption budgets.
   * @default false
   */
  disableEviction?: boolean;
  /**
   * Evict one pod of a workload at a time, and go on only once the workload is ready again.
   * @default false
   */
  waitForReplacements?: boolean;
}

const OPTIONS: OptionRules<DrainOptions> = {
  ...OPERATION_OPTIONS,
  force: FLAG,
  ignoreDaemonSets: FLAG,
  deleteEmptyDirData: FLAG,
  skipOverdueAfter: orNull(DURATION),
  podSelector: anyOf(TEXT, MAP),
  gracePeriodSeconds: COUNT,
  disableEviction: FLAG,
  waitForReplacements: FLAG,
};

type CheckedPod = PodTask & PodCheck;

const CORDON = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };

/**
 * Cordons all the nodes, then evicts their pods, one node at a time. If any pod is refused, as
 * `kubectl drain` would refuse it, the error lists them all and none is evicted. An eviction that a
 * disruption budget holds up is tried again until the time runs out. The nodes stay cordoned.
 *
 * @example Empty a pool
 * ```ts ignore
 * import { connect, drain } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * await drain(cluster, { labelSelector: "pool=old" }, { ignoreDaemonSets: true, timeout: "30m" });
 * ```
 *
 * @param cluster The connection.
 * @param nodes Names such as `"node-1"`, selections or objects.
 * @param options Which pods may go, a dry run and the like. `namespace` does not narrow a drain.
 * @returns A result for each node, then one for each pod: `deleted`, or `skipped` with the reason.
 * @throws {ReportError} If a pod is refused, a step failed or the time ran out.
 */
export async function drain(
  cluster: Cluster,
  nodes: NodeTarget | readonly NodeTarget[],
  options: DrainOptions = {},
): Promise<Report> {
  checkOptions(options, OPTIONS);
  const { podSelector, dryRun, waitForReplacements } = options;
  if (waitForReplacements && options.wait === false) {
    throw new InputError("Cannot wait for replacements without waiting for the pods to go");
  }
  const selector = podSelector === undefined ? undefined : selectorText(podSelector);
  using run = new Run(cluster, "drain", options);
  const check = podChecker(run);
  const findPods = (tasks: Task[], isWanted: (pod: PodTask) => boolean): Promise<CheckedPod[][]> =>
    mapConcurrently(tasks, DEFAULT_CONCURRENCY, async (node) => {
      const pods = (await podsOn(run, node, selector)).filter(isWanted);
      return await Promise.all(pods.map(async (pod) => ({ ...pod, ...await check(pod.object) })));
    });

  const tasks = await planNodes(run, nodes);
  await setUnschedulable(run, tasks, true);
  await run.attempt(async () => {
    if (run.failed) return;
    if (waitForReplacements && !dryRun) {
      for (const { object } of tasks) await finishMove(cluster, object!, run.options);
    }
    const found = await findPods(tasks, () => true);
    const uids = new Set(found.flat().map(({ object }) => object.metadata.uid));
    await evictAll(run, tasks, found);
    if (run.failed || dryRun) return;
    // The scheduler may have placed a pod just before it heard of the cordon. One that tolerates
    // the cordon would only come back again.
    const isLate = ({ object }: PodTask): boolean =>
      !uids.has(object.metadata.uid) && !tolerates(object, CORDON);
    await evictAll(run, tasks, await findPods(tasks, isLate));
  });
  return run.finish();
}

async function evictAll(
  run: Run<DrainOptions>,
  nodes: Task[],
  podsByNode: CheckedPod[][],
): Promise<void> {
  const all = podsByNode.flat();
  if (all.length > 0) run.plan(all);
  await run.handle(all.filter(({ refusals }) => refusals.length > 0), ({ refusals }) => {
    throw new KeelsonError(`Not evicted: ${refusals.join("; ")}`);
  });
  const { waitForReplacements, dryRun, wait = true } = run.options;
  const removePods = async (pods: CheckedPod[]): Promise<boolean> => {
    // All at once, so that pods which wait for a budget do not keep the others waiting.
    await run.handle(pods, (pod) => removePod(run, pod), Infinity);
    if (wait) await run.wait(pods, "deleted");
    return !run.failed;
  };
  for (const [i, pods] of podsByNode.entries()) {
    if (run.failed) return;
    const moving = pods.filter(({ skipped }) => waitForReplacements && !dryRun && !skipped);
    await removePods(pods.filter((pod) => !moving.includes(pod)));
    if (moving.length > 0) {
      await movePods(run.cluster, nodes[i]!.object!, moving, removePods, run.options);
    }
  }
}

async function removePod(
  { cluster, options }: Run<DrainOptions>,
  pod: CheckedPod,
): Promise<Outcome> {
  const { scope, object, skipped, warnings } = pod;
  if (skipped) return { skipped, object };
  const change = options.disableEviction
    ? await deleteObject(cluster, scope, object, options)
    : await evict(cluster, pod, options);
  return { ...change, warnings: [...warnings, ...change.warnings ?? []] };
}
