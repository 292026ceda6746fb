import type { Cluster } from "../cluster/cluster.ts";
import { throwIfProblems } from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { checkOptions } from "../core/options.ts";
import { type Report, ReportError } from "../core/result.ts";
import { blankFileProblems } from "../manifests/blank_files.ts";
import type { ApplyRun } from "./converge.ts";
import { APPLY_OPTIONS, type ApplyOptions, checkCombinations } from "./options.ts";
import { reasonToSkipHook } from "./helm.ts";
import { missingNamespaces } from "./namespaces.ts";
import { type ManifestTask, planManifests } from "./plan.ts";
import type { Pruner } from "./prune/pruner.ts";
import { ReadAhead } from "./read_ahead.ts";
import { readInstances } from "./revert/instances.ts";
import { Journal } from "./revert/journal.ts";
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
 * @returns A result for each namespace that `createNamespace` made, for each object in input order,
 * and for each that was pruned. `revert` takes it.
 * @throws {InputError} With every problem in the input, before any write.
 * @throws {ReportError} If any object failed or the time ran out. It carries the report.
 */
export async function apply(
  cluster: Cluster,
  objects: Manifest | readonly Manifest[],
  options: ApplyOptions = {},
): Promise<Report> {
  checkOptions(options, APPLY_OPTIONS, { check: checkCombinations });
  const { fieldManager = "keelson", atomic, wait = atomic, prune } = options;
  using run: ApplyRun = new Run(cluster, "apply", { ...options, fieldManager, wait });
  const journal = new Journal(cluster, run.options);
  const input = toArray(objects);
  const plan = await planManifests(cluster, input, { ...run.options, skips: reasonToSkipHook });
  const tasks = plan.tasks.filter((task) => !task.skipped);
  const overrides = wait && wait !== "deleted" ? new Overrides(options.readyWhen) : undefined;
  throwIfProblems([
    ...prune === undefined ? [] : blankFileProblems(input),
    ...plan.problems,
    ...await overrides?.check(tasks) ?? [],
  ]);
  const served = tasks.filter((task) => task.crd !== "unserved" && !task.unknownKind);
  const lists = await ReadAhead.start(cluster, served, run.options);
  const set = prune === undefined ? undefined : await (await import("./prune/locate_set.ts"))
    .locateSet(run, prune, tasks, () => lists.peekAll(served));
  const namespaces = options.createNamespace
    ? await missingNamespaces(run, tasks, set?.place.namespace)
    : [];
  const pruner = set && (await import("./prune/pruner.ts")).Pruner.open(run, set, tasks, journal);
  journal.readInstances = (crd) => readInstances(run, crd, tasks, pruner);
  journal.inputs = tasks;
  run.plan([...namespaces, ...plan.tasks]);
  const hooks = plan.tasks.filter((task) => task.skipped);
  await run.handle(hooks, ({ skipped }) => Promise.resolve({ skipped }));

  const release = (): Promise<Report> =>
    carryOut(run, [...namespaces, ...tasks], { journal, pruner, overrides, lists });
  if (!atomic || options.dryRun) return await release();
  const { atomically } = await import("./revert/atomic.ts");
  return await atomically(cluster, journal, run.options, release);
}

async function carryOut(
  run: ApplyRun,
  tasks: ManifestTask[],
  { journal, pruner, overrides, lists }: {
    lists: ReadAhead;
    journal: Journal;
    pruner?: Pruner;
    overrides?: Overrides;
  },
): Promise<Report> {
  const { wait, stuckTimeout, continueOnError, quoteLogs = true } = run.options;
  await run.attempt(() => writeInStages(run, tasks, lists, journal, pruner));
  if (pruner && !run.stopped) await run.attempt(() => pruner.confirmRecord());
  if (wait && (continueOnError || !run.failed)) {
    await run.wait(tasks, wait === true ? "ready" : wait, stuckTimeout, { overrides, quoteLogs });
  }
  if (pruner && !run.failed) await run.attempt(() => pruner.prune());
  try {
    return journal.close(run.finish());
  } catch (error) {
    if (error instanceof ReportError) journal.close(error.report);
    throw error;
  }
}
