import { type Cluster, withListener } from "../cluster/cluster.ts";
import type { ReadOptions } from "../cluster/read.ts";
import { Deadline } from "../core/deadline.ts";
import { type Duration, toMilliseconds } from "../core/duration.ts";
import { FailedError, InputError, KeelsonError, throwIfProblems } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { checkOptions, type OptionRules, TIMEOUT, WRITE_TIMEOUT } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import { reportOf } from "../core/report.ts";
import { type Report, ReportError, type Result } from "../core/result.ts";
import { FLAG } from "../core/rules.ts";
import { holdSignals } from "../core/signals.ts";
import type { Gke } from "../gke/connection.ts";
import { evidentProblems } from "../gke/desired.ts";
import {
  type NodePoolWriteOptions,
  POOL_TIMEOUT,
  POOL_WRITE_OPTIONS,
  PoolWrite,
} from "../gke/pool_write.ts";
import { noSuchPool } from "../gke/session.ts";
import type { DesiredNodePool, NodePool } from "../gke/types.ts";
import { applyNodePool, applyPoolLike, removeNodePool } from "../gke/write_node_pools.ts";
import { LockedCluster } from "../lock/locked_cluster.ts";
import { detached } from "../run/cluster_view.ts";
import { uncordon } from "./cordon.ts";
import { drain, type DrainOptions } from "./drain.ts";
import { finishMove } from "./drain_replacements.ts";
import type { DrainRules } from "./drain_rules.ts";
import { noteOn, writeNote } from "./nodes.ts";
import {
  awaitPoolNodes,
  checkNothingIsTied,
  inPool,
  nodesOf,
  proveSameCluster,
} from "./pool_nodes.ts";

/** Options of {@link replaceNodePool}. */
export interface ReplaceNodePoolOptions
  extends NodePoolWriteOptions, Omit<DrainRules, "ignoreDaemonSets"> {
  /**
   * Give up once a pod cannot be placed, cannot start or cannot be evicted for this long.
   * @default "10m"
   */
  stuckTimeout?: Duration;
}

const OPTIONS: OptionRules<ReplaceNodePoolOptions> = {
  ...POOL_WRITE_OPTIONS,
  force: FLAG,
  deleteEmptyDirData: FLAG,
  skipOverdueAfter: TIMEOUT,
  stuckTimeout: TIMEOUT,
};

/** Holds `Before` on each old node, so that even a later run can put the pool back as it was. */
const BEFORE = "keelson.dev/before-replacement";

type Before = { unschedulable?: boolean; autoscaling?: NodePool["autoscaling"] };

const beforeOf = (node: KubeObject): Before | undefined => noteOn(node, BEFORE);

/**
 * Moves the pods of a GKE node pool to a new pool, and deletes the old one once their workloads are
 * ready again. If they cannot move, nothing is deleted and the old pool is put back in service.
 * A killed run is finished by the next.
 *
 * @example Move to Spot VMs
 * ```ts ignore
 * import { connect, connectGke, replaceNodePool } from "@keelson/keelson";
 *
 * const gke = connectGke({ project: "shop", location: "us-central1", cluster: "main" });
 * await using cluster = await connect();
 * await replaceNodePool(gke, cluster, "web", { name: "web-spot", config: { spot: true } });
 * ```
 *
 * @param gke What `connectGke` returned.
 * @param cluster A connection to the same cluster.
 * @param old The name of the pool to replace.
 * @param desired The new pool's name and what is to differ. The rest, size included, is the old one's.
 * @param options Which pods may go, a dry run and the like.
 * @returns Results for the new pool, the old nodes, their pods and the old pool.
 * @throws {InputError} For bad input or two different clusters, with nothing written.
 * @throws {ReportError} If a pod is refused or a step failed. `reverted` has what was put back.
 */
export async function replaceNodePool(
  gke: Gke,
  cluster: Cluster,
  old: string,
  desired: DesiredNodePool,
  options: ReplaceNodePoolOptions = {},
): Promise<Report> {
  checkOptions(options, OPTIONS);
  throwIfProblems(evidentProblems(desired));
  if (desired.name === old) throw new InputError(`The new pool needs another name than "${old}"`);
  const { timeout = POOL_TIMEOUT, stuckTimeout = "10m", dryRun, onEvent } = withListener(
    cluster,
    options,
  );
  using deadline = new Deadline(timeout, options.signal, gke.signal, cluster.signal);
  const writing = { dryRun, onEvent, signal: deadline.signal, timeout: Infinity };
  const draining = {
    ...options,
    ...writing,
    stuckTimeout,
    ignoreDaemonSets: true,
    waitForReplacements: true,
  };
  using session = new PoolWrite(gke, old, writing);
  if (cluster instanceof LockedCluster) cluster.allowCleanUp(toMilliseconds(WRITE_TIMEOUT));

  const live = await session.settledPool();
  const others = (await session.listPools()).filter(({ name }) => name !== old);
  if (!live && !others.some(({ name }) => name === desired.name)) throw noSuchPool(gke, old);
  await proveSameCluster(session, cluster, live ? [live, ...others] : others);
  const model = live && { ...live, autoscaling: await ownAutoscaling(cluster, live, writing) };
  const results: Result[] = [];
  let [hasBegun, isDeleting] = [false, false];
  try {
    // Find what cannot move before a machine is paid for.
    const foreseen = await drain(cluster, inPool(old), { ...draining, dryRun: true, onEvent() {} });
    await checkNothingIsTied(cluster, old, evicted(foreseen.results), writing);
    const created = await applyPoolLike(gke, desired, model, writing);
    results.push(created as Result);
    if (model && !dryRun) {
      await awaitPoolNodes(session, cluster, created, writing);
      hasBegun = true;
      await notePool(cluster, model, writing);
    }
    // An autoscaler would answer the evictions with more nodes in this very pool.
    const stopped = { name: old, autoscaling: { enabled: false } };
    if (live?.autoscaling?.enabled) {
      results.push(await applyNodePool(gke, stopped, writing) as Result);
    }
    if (dryRun) results.push(...foreseen.results);
    else if (live) await empty(cluster, old, draining, results);
    isDeleting = true;
    results.push(await removeNodePool(gke, old, writing) as Result);
    return reportOf(results, deadline.elapsedMs);
  } catch (error) {
    if (!(error instanceof KeelsonError) || dryRun) throw error;
    const undone = model && !isDeleting
      ? await putBack(session.gke.detached(), cluster, model, { hasBegun, onEvent })
      : undefined;
    const report = reportOf(results, deadline.elapsedMs);
    if (!undone && !report.changed) throw error;
    const cause = error instanceof ReportError ? error.cause : error;
    const message = [error.message, ...undone?.lines ?? []].join("\n  ");
    throw new ReportError(message, report, { cause, reverted: undone?.report });
  }
}

/** Only a drain that evicts nothing shows that no node has joined and no pod has come back. */
async function empty(
  cluster: Cluster,
  pool: string,
  options: DrainOptions,
  into: Result[],
): Promise<void> {
  let pods: Result[] = [];
  for (let drains = 0; drains < 3; drains++) {
    const { results } = await drain(cluster, inPool(pool), options).catch((error) => {
      if (error instanceof ReportError) into.push(...error.report.results);
      throw error;
    });
    into.push(...results.filter(({ changed }) => drains === 0 || changed));
    pods = evicted(results);
    if (pods.length === 0) return;
  }
  if (options.force) return;
  const names = pods.map(({ ref }) => formatRef(ref)).join(", ");
  throw new FailedError(
    `Pods that tolerate a cordon keep coming back to ${pool}; narrow their tolerations, or let force (--force) delete them with it: ${names}`,
  );
}

function evicted(results: readonly Result[]): Result[] {
  return results.filter(({ ref, action }) => ref.kind === "Pod" && action === "deleted");
}

async function notePool(
  cluster: Cluster,
  { name, autoscaling }: NodePool,
  options: ReadOptions,
): Promise<void> {
  for (const node of await nodesOf(cluster, name, options)) {
    const before = { unschedulable: node.spec?.unschedulable, autoscaling };
    if (!beforeOf(node)) await writeNote(cluster, node, BEFORE, before, options);
  }
}

/** A killed run may have turned it off. */
async function ownAutoscaling(
  cluster: Cluster,
  { name, autoscaling }: NodePool,
  options: ReadOptions,
): Promise<Before["autoscaling"]> {
  if (autoscaling?.enabled) return autoscaling;
  return (await nodesOf(cluster, name, options)).map(beforeOf).find(Boolean)?.autoscaling;
}

/** Puts a pool back in service, if this run or a killed one began to empty it. */
async function putBack(
  gke: Gke,
  stopped: Cluster,
  { name, autoscaling }: NodePool,
  { hasBegun, onEvent }: ReadOptions & { hasBegun: boolean },
): Promise<{ report: Report; lines: string[] } | undefined> {
  using _signals = holdSignals();
  using deadline = new Deadline(WRITE_TIMEOUT);
  const [cluster, options] = [detached(stopped), { signal: deadline.signal, onEvent }];
  const results: Result[] = [];
  const lines = ["Nothing was deleted"];
  try {
    const nodes = await nodesOf(cluster, name, options);
    if (!hasBegun && !nodes.some(beforeOf)) return undefined;
    const closed = nodes.filter((node) => !beforeOf(node)?.unschedulable);
    results.push(
      ...(await uncordon(cluster, closed.map(({ metadata }) => metadata.name), options)).results,
    );
    lines.push(`The nodes of ${name} are schedulable again`);
    if (autoscaling?.enabled) {
      results.push(await applyNodePool(gke, { name, autoscaling }, options) as Result);
    }
    for (const node of nodes) await writeNote(cluster, node, BEFORE, undefined, options);
    using limit = new Deadline("1m", deadline.signal);
    for (const node of nodes) await finishMove(cluster, node, { onEvent, signal: limit.signal });
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    lines.push(`Putting ${name} back fell short: ${error.message}`);
  }
  return { report: reportOf(results, deadline.elapsedMs), lines };
}
