import type { Cluster } from "../cluster/cluster.ts";
import type { ReadOptions } from "../cluster/read.ts";
import { Deadline } from "../core/deadline.ts";
import { KeelsonError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { WRITE_TIMEOUT } from "../core/options.ts";
import { reportOf } from "../core/report.ts";
import type { Report, Result } from "../core/result.ts";
import { holdSignals } from "../core/signals.ts";
import type { Gke } from "../gke/connection.ts";
import type { NodePool } from "../gke/types.ts";
import { applyNodePool } from "../gke/write_node_pools.ts";
import { detached } from "../run/cluster_view.ts";
import { uncordon } from "./cordon.ts";
import { finishMove } from "./drain_replacements.ts";
import { noteOn, writeNote } from "./nodes.ts";
import { nodesOf } from "./pool_nodes.ts";

/** Holds `Before` on each old node, so that even a later run can put the pool back as it was. */
const BEFORE = "keelson.dev/before-replacement";

type Before = { unschedulable?: boolean; autoscaling?: NodePool["autoscaling"] };

const beforeOf = (node: KubeObject): Before | undefined => noteOn(node, BEFORE);

export async function notePool(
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
export async function ownAutoscaling(
  cluster: Cluster,
  { name, autoscaling }: NodePool,
  options: ReadOptions,
): Promise<Before["autoscaling"]> {
  if (autoscaling?.enabled) return autoscaling;
  return (await nodesOf(cluster, name, options)).map(beforeOf).find(Boolean)?.autoscaling;
}

/** Puts a pool back in service, if this run or a killed one began to empty it. */
export async function putBack(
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
