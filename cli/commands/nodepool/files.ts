import { InputError } from "../../../lib/core/errors.ts";
import { applyNodePools } from "../../../lib/gke/apply_node_pools.ts";
import type { Gke } from "../../../lib/gke/connection.ts";
import { loadNodePools } from "../../../lib/gke/load_node_pools.ts";
import type { DesiredNodePool, NodePoolReport } from "../../../lib/gke/types.ts";
import type { ApplyNodePoolOptions } from "../../../lib/gke/write_node_pools.ts";
import type { Flags } from "../../command.ts";

export const POOL_FILE_FLAGS = {
  filename: {
    short: "f",
    value: "PATH",
    multiple: true,
    help: "Node pools as YAML or JSON: a file, a URL, or - for standard input",
  },
} as const satisfies Flags;

export async function applyFiles(
  gke: Gke,
  files: readonly string[] | undefined,
  options: ApplyNodePoolOptions,
): Promise<NodePoolReport> {
  return await applyNodePools(gke, await loadFiles(gke, files), options);
}

export function loadFiles(
  gke: Gke,
  files: readonly string[] | undefined,
): Promise<DesiredNodePool[]> {
  if (!files) throw new InputError("Give the node pools with -f: a file, a URL or -");
  return loadNodePools(files, { signal: gke.signal });
}
