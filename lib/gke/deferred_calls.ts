// The functions of calls.ts, each loaded on its first call.

import { deferred } from "../core/deferred.ts";

export const applyNodePools = /* @__PURE__ */ deferred(
  () => import("./apply_node_pools.ts"),
  "applyNodePools",
);
export const loadNodePools = /* @__PURE__ */ deferred(
  () => import("./load_node_pools.ts"),
  "loadNodePools",
);
export const getNodePool = /* @__PURE__ */ deferred(
  () => import("./read_node_pools.ts"),
  "getNodePool",
);
export const listNodePools = /* @__PURE__ */ deferred(
  () => import("./read_node_pools.ts"),
  "listNodePools",
);
export const applyNodePool = /* @__PURE__ */ deferred(
  () => import("./write_node_pools.ts"),
  "applyNodePool",
);
export const removeNodePool = /* @__PURE__ */ deferred(
  () => import("./write_node_pools.ts"),
  "removeNodePool",
);
export const resizeNodePool = /* @__PURE__ */ deferred(
  () => import("./write_node_pools.ts"),
  "resizeNodePool",
);
