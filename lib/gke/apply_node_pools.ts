import { check } from "../core/check.ts";
import { Deadline } from "../core/deadline.ts";
import { InputError, KeelsonError, throwIfProblems } from "../core/errors.ts";
import { checkOptions } from "../core/options.ts";
import { reportOf } from "../core/report.ts";
import { type KeelsonEvent, type Report, ReportError, type Result } from "../core/result.ts";
import { ANY, list } from "../core/rules.ts";
import type { Gke } from "./connection.ts";
import { evidentProblems, repeatedNames } from "./desired.ts";
import { POOL_TIMEOUT } from "./pool_write.ts";
import type { DesiredNodePool, NodePoolReport } from "./types.ts";
import { APPLY_OPTIONS, applyNodePool, type ApplyNodePoolOptions } from "./write_node_pools.ts";

/**
 * Applies GKE node pools one after another, as a cluster takes them, until one fails. All are
 * checked before the first write.
 *
 * @example Apply a file of pools
 * ```ts ignore
 * import { applyNodePools, connectGke, loadNodePools } from "@keelson/keelson/gke";
 *
 * const gke = connectGke({ project: "shop", location: "us-central1", cluster: "main" });
 * const { changed } = await applyNodePools(gke, await loadNodePools("pools.yaml"));
 * ```
 *
 * @param gke What `connectGke` returned.
 * @param pools The fields to manage of each pool. Pools that are not given are left alone.
 * @param options As for one pool. The timeout bounds the whole call.
 * @returns A result for each pool, in the order given.
 * @throws {InputError} For bad input or a re-creation without consent, with nothing written.
 * @throws {ReportError} If a pool failed. Its report ends with that pool.
 */
export async function applyNodePools(
  gke: Gke,
  pools: readonly DesiredNodePool[],
  options: ApplyNodePoolOptions = {},
): Promise<NodePoolReport> {
  checkOptions(options, APPLY_OPTIONS);
  check("pools", pools ?? null, list(ANY));
  throwIfProblems([...pools.flatMap(evidentProblems), ...repeatedNames(pools)]);
  using deadline = new Deadline(options.timeout ?? POOL_TIMEOUT, options.signal);
  const shared = { ...options, timeout: Infinity, signal: deadline.signal };
  if (!options.dryRun) await checkAgainstLive(gke, pools.slice(1), shared);

  // The event carries a result for a failure too.
  const results: Result[] = [];
  const onEvent = (event: KeelsonEvent): void => {
    if (event.type === "result") results.push(event.result as Result);
    options.onEvent?.(event);
  };
  const report = (): Report => reportOf(results, deadline.elapsedMs, options.dryRun);
  try {
    for (const pool of pools) await applyNodePool(gke, pool, { ...shared, onEvent });
  } catch (error) {
    const isUnwritten = options.dryRun || !report().changed;
    if (!(error instanceof KeelsonError) || (error instanceof InputError && isUnwritten)) {
      throw error;
    }
    throw new ReportError(error.message, report(), { cause: error });
  }
  return report() as unknown as NodePoolReport;
}

/** What only a live pool can show to be bad input must stop the run before its first write. */
async function checkAgainstLive(
  gke: Gke,
  pools: readonly DesiredNodePool[],
  options: ApplyNodePoolOptions,
): Promise<void> {
  const onEvent = (event: KeelsonEvent): unknown =>
    event.type === "wait" && options.onEvent?.(event);
  for (const pool of pools) {
    await applyNodePool(gke, pool, { ...options, dryRun: true, onEvent }).catch((error) => {
      if (error instanceof InputError) throw error;
    });
  }
}
