// The types and docs of the calls that reach GKE or read files. Scripts run deferred_calls.ts.

export { applyNodePools } from "./apply_node_pools.ts";
export { loadNodePools } from "./load_node_pools.ts";
export type { NodePoolWriteOptions } from "./pool_write.ts";
export { getNodePool, listNodePools } from "./read_node_pools.ts";
export type { NodePoolReadOptions } from "./session.ts";
export {
  applyNodePool,
  type ApplyNodePoolOptions,
  removeNodePool,
  resizeNodePool,
  type ResizeNodePoolOptions,
} from "./write_node_pools.ts";
