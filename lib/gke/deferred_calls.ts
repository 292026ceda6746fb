// The functions of calls.ts, each loaded on its first call.

import { deferred } from "../core/deferred.ts";

export const applyNodePools = deferred(() => import("./apply_node_pools.ts"), "applyNodePools");
export const loadNodePools = deferred(() => import("./load_node_pools.ts"), "loadNodePools");
export const getNodePool = deferred(() => import("./read_node_pools.ts"), "getNodePool");
export const listNodePools = deferred(() => import("./read_node_pools.ts"), "listNodePools");
export const applyNodePool = deferred(() => import("./write_node_pools.ts"), "applyNodePool");
export const removeNodePool = deferred(() => import("./write_node_pools.ts"), "removeNodePool");
export const resizeNodePool = deferred(() => import("./write_node_pools.ts"), "resizeNodePool");
