import { InputError, KeelsonError } from "../../../lib/core/errors.ts";
import {
  type KeelsonEvent,
  type Report,
  ReportError,
  type Result,
} from "../../../lib/core/result.ts";
import type { Gke } from "../../../lib/gke/connection.ts";
import { loadNodePools } from "../../../lib/gke/load_node_pools.ts";
import { applyNodePool, type ApplyNodePoolOptions } from "../../../lib/gke/write_node_pools.ts";
import type { Flags } from "../../command.ts";

export const POOL_FILE_FLAGS = {
  filename: {
    short: "f",
    value: "PATH",
    multiple: true,
    help: "Node pools as YAML or JSON: a file, a URL, or - for standard input",
  },
} as const satisfies Flags;

/** Applies the pools of `-f` one after another, as a cluster takes them, until one fails. */
export async function applyFiles(
  gke: Gke,
  files: readonly string[] | undefined,
  options: ApplyNodePoolOptions,
): Promise<Report> {
  if (!files) throw new InputError("Give the node pools with -f: a file, a URL or -");
  const started = performance.now();
  const pools = await loadNodePools(files, { signal: gke.signal });
  const results: Result[] = [];
  const summarise = (): Report => ({
    changed: results.some((result) => result.changed),
    results,
    durationMs: Math.round(performance.now() - started),
  });

  // What only a live pool can show to be bad input must stop the run before its first write.
  const onWait = (event: KeelsonEvent): unknown =>
    event.type === "wait" && options.onEvent?.(event);
  for (const pool of options.dryRun ? [] : pools.slice(1)) {
    await applyNodePool(gke, pool, { ...options, dryRun: true, onEvent: onWait }).catch((error) => {
      if (error instanceof InputError) throw error;
    });
  }

  // The event carries a result for a failure too.
  const onEvent = (event: KeelsonEvent): void => {
    if (event.type === "result") results.push(event.result as Result);
    options.onEvent?.(event);
  };
  try {
    for (const pool of pools) await applyNodePool(gke, pool, { ...options, onEvent });
  } catch (error) {
    const isUnwritten = options.dryRun || !summarise().changed;
    if (!(error instanceof KeelsonError) || (error instanceof InputError && isUnwritten)) {
      throw error;
    }
    throw new ReportError(error.message, summarise(), { cause: error });
  }
  return summarise();
}
