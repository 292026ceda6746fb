import type { Cluster } from "../cluster/cluster.ts";
import { throwIfProblems } from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { checkOptions } from "../core/options.ts";
import { type ApplyReport, ReportError } from "../core/result.ts";
import type { ObjectOf, TypedTarget } from "../core/typed_target.ts";
import { blankFileProblems } from "../manifests/blank_files.ts";
import { ReadAhead } from "../run/read_ahead.ts";
import { Overrides } from "../wait/overrides.ts";
import { execute } from "./execute/execute.ts";
import type { Execution } from "./execute/execution.ts";
import { reasonToSkipHook } from "./input/helm.ts";
import { missingNamespaces } from "./input/namespaces.ts";
import { APPLY_OPTIONS, type ApplyOptions, checkCombinations, startRun } from "./input/options.ts";
import { readInput } from "./input/read_input.ts";
import { attachJournal, isWritten, type Journal } from "./journal/journal.ts";
import type { RecordedTask } from "./journal/recorder.ts";
import { planApply } from "./plan/plan_apply.ts";
import type { SetChange } from "./set/apply_set.ts";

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
  const { atomic, wait = atomic, prune } = options;
  using run = startRun(cluster, "apply", { ...options, wait });
  const given = toArray(objects);
  const read = await readInput(cluster, given, { ...run.options, skips: reasonToSkipHook });
  const tasks = read.tasks.filter((task) => !task.skipped);
  const overrides = wait && wait !== "deleted" ? new Overrides(options.readyWhen) : undefined;
  throwIfProblems([
    ...prune === undefined ? [] : blankFileProblems(given),
    ...read.problems,
    ...await overrides?.check(tasks) ?? [],
  ]);
  const served = tasks.filter((task) => task.crd !== "unserved" && !task.unknownKind);
  const lists = await ReadAhead.start(cluster, served, run.options);
  const set = prune === undefined ? undefined : await (await import("./set/locate_set.ts"))
    .locateSet(run, prune, tasks, () => lists.peekAll(served));
  const change = set && (await import("./set/join_set.ts")).joinSet(set, tasks);
  const namespaces = options.createNamespace
    ? await missingNamespaces(run, tasks, set?.place.namespace)
    : [];
  run.plan([...namespaces, ...read.tasks]);
  const hooks = read.tasks.filter((task) => task.skipped);
  await run.handle(hooks, ({ skipped }) => Promise.resolve({ skipped }));

  const input = [...namespaces, ...tasks];
  const execution = { run, input, lists, overrides, set, dropped: change?.dropped };
  let journal: Journal | undefined;
  const readJournal = (): Journal => journal ??= journalFrom(execution, change);
  const carryOut = async (): Promise<ApplyReport> => {
    await execute(execution, planApply(input, change, run.options));
    try {
      return attachJournal(run.finish(), readJournal());
    } catch (error) {
      if (error instanceof ReportError) attachJournal(error.report, readJournal());
      throw error;
    }
  };
  if (!atomic || options.dryRun) return await carryOut();
  const { atomically } = await import("./atomic.ts");
  return await atomically(cluster, run.options, carryOut, readJournal);
}

function journalFrom({ run, input, leftovers = [] }: Execution, set?: SetChange): Journal {
  const hasEntry = ({ entry }: RecordedTask): boolean => entry !== undefined && isWritten(entry);
  const tasks: RecordedTask[] = [...input, ...leftovers];
  return {
    server: run.cluster.server,
    manager: run.options.fieldManager,
    entries: tasks.filter(hasEntry).flatMap(({ entry }) => entry ?? []),
    untouched: input.filter((task) => task.object && !hasEntry(task))
      .map(({ scope, ref, object }) => ({ scope, ref, object })),
    set: run.options.dryRun ? undefined : set,
  };
}
