import { checkOptions } from "../core/options.ts";
import type { Gke } from "./connection.ts";
import { checkPoolName, type NodePoolReadOptions, READ_OPTIONS, Session } from "./session.ts";
import type { NodePool } from "./types.ts";

/**
 * Reads one node pool.
 *
 * @param gke What `connectGke` returned.
 * @param name The pool's name.
 * @param options A signal, a timeout and progress.
 * @returns The pool, or `undefined` if the cluster has none of that name.
 * @throws {ApiError} If the cluster does not exist, or GKE refuses.
 */
export async function getNodePool(
  gke: Gke,
  name: string,
  options: NodePoolReadOptions = {},
): Promise<NodePool | undefined> {
  checkPoolName(name);
  return await read(gke, options, `NodePool ${name}`, async (session) => {
    const pool = await session.getPool(name);
    if (!pool) await session.checkCluster();
    return pool;
  });
}

/**
 * Reads every node pool of the cluster.
 *
 * @example Show each pool's machines
 * ```ts ignore
 * import { connectGke, listNodePools } from "@keelson/keelson";
 *
 * const gke = connectGke({ project: "shop", location: "us-central1", cluster: "main" });
 * for (const { name, config } of await listNodePools(gke)) console.log(name, config?.machineType);
 * ```
 *
 * @param gke What `connectGke` returned.
 * @param options A signal, a timeout and progress.
 * @returns The pools, in GKE's order.
 * @throws {ApiError} If the cluster does not exist, or GKE refuses.
 */
export function listNodePools(gke: Gke, options: NodePoolReadOptions = {}): Promise<NodePool[]> {
  return read(gke, options, "the list of node pools", (session) => session.listPools());
}

async function read<T>(
  gke: Gke,
  options: NodePoolReadOptions,
  subject: string,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  checkOptions(options, READ_OPTIONS);
  using session = new Session(gke, options);
  try {
    return await work(session);
  } catch (error) {
    throw session.explain(error, subject);
  }
}
