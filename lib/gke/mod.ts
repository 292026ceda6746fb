/**
 * GKE node pools: plan, apply, resize and remove them through Google's API. No kubeconfig is needed,
 * and `planNodePool` is pure.
 *
 * @example Print the pools of a cluster
 * ```ts ignore
 * import { connectGke, listNodePools } from "@keelson/keelson/gke";
 *
 * const gke = connectGke({ project: "shop", location: "us-central1", cluster: "main" });
 * for (const pool of await listNodePools(gke)) console.log(pool.name, pool.status);
 * ```
 *
 * @module
 */

export * from "../core/mod.ts";
export { connectGke, type ConnectGkeOptions, type GkeEndpoints } from "./connect_gke.ts";
export type { Gke } from "./connection.ts";
export type { GkeCredentials } from "./credentials.ts";
export { planNodePool, type PlanNodePoolOptions } from "./plan_node_pool.ts";
export type * from "./types.ts";

// @ts-types="./calls.ts"
export * from "./deferred_calls.ts";
