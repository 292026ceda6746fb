import type { Cluster } from "../cluster/cluster.ts";
import type { Manifest } from "../core/object.ts";
import { checkOptions } from "../core/options.ts";
import type { ApplyReport } from "../core/result.ts";
import type { ObjectOf, TypedTarget } from "../core/typed_target.ts";
import { applyInput, checkInput } from "./apply_input.ts";
import { APPLY_OPTIONS, type ApplyOptions, checkCombinations, startRun } from "./input/options.ts";

/**
 * Makes the cluster hold these objects. It checks the whole input first, writes in stages so that
 * namespaces and CRDs precede their users, and sends nothing for an object that already matches.
 *
 * @example Deploy a folder and wait until it works
 * ```ts ignore
 * import { apply, connect, loadManifests } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * const report = await apply(cluster, await loadManifests("deploy/"), { wait: true });
 * console.log(report.changed ? "deployed" : "already up to date");
 * ```
 *
 * @param cluster The connection.
 * @param objects One object or many. Lists are flattened, and nothing is altered.
 * @param options The strategy, waiting, pruning, a dry run and the like.
 * @returns A result for each namespace that `createNamespace` made, for each object in input order,
 * and for each that was pruned. `revert` takes it.
 * @throws {InputError} With every problem in the input, before any write.
 * @throws {ReportError} If any object failed or the time ran out. It carries the report.
 */
export function apply<Given extends TypedTarget & Manifest | readonly (TypedTarget & Manifest)[]>(
  cluster: Cluster,
  objects: Given,
  options?: ApplyOptions & { prune?: undefined; createNamespace?: false },
): Promise<ApplyReport<ObjectOf<Given>>>;
/** The same with loose results: for plain manifests, and where other objects can join the report. */
export function apply(
  cluster: Cluster,
  objects: Manifest | readonly Manifest[],
  options?: ApplyOptions,
): Promise<ApplyReport>;
export async function apply(
  cluster: Cluster,
  objects: Manifest | readonly Manifest[],
  options: ApplyOptions = {},
): Promise<ApplyReport> {
  checkOptions(options, APPLY_OPTIONS, { check: checkCombinations });
  const { atomic, wait = atomic, dryRun } = options;
  await using stop = atomic && !dryRun
    ? (await import("../core/catch_signals.ts")).catchSignals(options.signal)
    : undefined;
  using run = startRun(cluster, "apply", {
    ...options,
    wait,
    signal: stop?.signal ?? options.signal,
  });
  return await applyInput(run, await checkInput(run, objects));
}
