import type { Cluster } from "../cluster/cluster.ts";
import { throwIfProblems } from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { checkOptions } from "../core/options.ts";
import type { Report } from "../core/result.ts";
import { blankFileProblems } from "../manifests/blank_files.ts";
import type { ApplyRun } from "./converge.ts";
import { APPLY_OPTIONS, type ApplyOptions, checkCombinations } from "./options.ts";
import { planManifests } from "./plan.ts";
import { Run } from "../run/run.ts";
import { Overrides } from "../wait/overrides.ts";
import { writeInStages } from "./write_stages.ts";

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
 * @returns A result for each object, in input order, and then one for each that was pruned.
 * @throws {InputError} With every problem in the input, before any write.
 * @throws {ReportError} If any object failed or the time ran out. It carries the report.
 */
export async function apply(
  cluster: Cluster,
  objects: Manifest | readonly Manifest[],
  options: ApplyOptions = {},
): Promise<Report> {
  checkOptions(options, APPLY_OPTIONS, { check: checkCombinations });
  const { fieldManager = "keelson", wait, stuckTimeout, continueOnError, prune } = options;
  using run: ApplyRun = new Run(cluster, "apply", { ...options, fieldManager });
  const input = toArray(objects);
  const { tasks, problems } = await planManifests(cluster, input, run.options);
  const overrides = wait && wait !== "deleted" ? new Overrides(options.readyWhen) : undefined;
  problems.push(...await overrides?.check(tasks) ?? []);
  throwIfProblems([...prune === undefined ? [] : blankFileProblems(input), ...problems]);
  const pruner = prune === undefined
    ? undefined
    : await (await import("./prune/pruner.ts")).Pruner.open(run, prune, tasks);
  run.plan(tasks);

  await run.attempt(() => writeInStages(run, tasks, pruner));
  if (pruner && !run.stopped) await run.attempt(() => pruner.confirmRecord());
  if (wait && (continueOnError || !run.failed)) {
    const { quoteLogs = true } = options;
    await run.wait(tasks, wait === true ? "ready" : wait, stuckTimeout, { overrides, quoteLogs });
  }
  if (pruner && !run.failed) await run.attempt(() => pruner.prune());
  return run.finish();
}
