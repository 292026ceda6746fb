import type { Cluster } from "../cluster/cluster.ts";
import type { KubeObject } from "../core/object.ts";
import { checkOptions } from "../core/options.ts";
import type { Report } from "../core/result.ts";
import type { ObjectOf } from "../core/typed_target.ts";
import { Run, type Task } from "../run/run.ts";
import { type Edit, editObject } from "./edit.ts";
import { type NodeTarget, planNodes } from "./nodes.ts";
import { OPERATION_OPTIONS, type OperationOptions } from "./operation.ts";

/**
 * Keeps new pods off nodes. It takes effect with the write, so `wait` adds nothing.
 *
 * @example Close a pool
 * ```ts ignore
 * import { connect, cordon } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * await cordon(cluster, { labelSelector: "pool=old" });
 * ```
 *
 * @param cluster The connection.
 * @param nodes Names such as `"node-1"`, selections or objects.
 * @param options A dry run and the like.
 * @returns A result for each node.
 * @throws {ReportError} If any node failed. It carries the report.
 */
export async function cordon<Given extends NodeTarget | readonly NodeTarget[]>(
  cluster: Cluster,
  nodes: Given,
  options: OperationOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, OPERATION_OPTIONS);
  using run = new Run(cluster, "cordon", options);
  await setUnschedulable(run, await planNodes(run, nodes), true);
  return run.finish();
}

/**
 * Lets nodes take new pods again. With `wait`, it waits until they are Ready.
 *
 * @example Bring a node back after a reboot
 * ```ts ignore
 * import { connect, uncordon } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * await uncordon(cluster, "node-1", { wait: true });
 * ```
 *
 * @param cluster The connection.
 * @param nodes Names such as `"node-1"`, selections or objects.
 * @param options Waiting, a dry run and the like.
 * @returns A result for each node.
 * @throws {ReportError} If any node failed or the time ran out. It carries the report.
 */
export async function uncordon<Given extends NodeTarget | readonly NodeTarget[]>(
  cluster: Cluster,
  nodes: Given,
  options: OperationOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, OPERATION_OPTIONS);
  using run = new Run(cluster, "uncordon", options);
  const tasks = await planNodes(run, nodes);
  await setUnschedulable(run, tasks, false);
  if (options.wait) await run.wait(tasks, "ready");
  return run.finish();
}

export function setUnschedulable(run: Run, nodes: readonly Task[], wanted: boolean): Promise<void> {
  const decide = ({ spec }: KubeObject): Edit | undefined =>
    Boolean(spec?.unschedulable) === wanted
      ? undefined
      : { body: { spec: { unschedulable: wanted || null } } };
  return run.handle(nodes, (node) => editObject(run, node, decide));
}
