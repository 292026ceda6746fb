import type { Cluster } from "../cluster/cluster.ts";
import { type KindTrace, traceKind } from "../cluster/definitions.ts";
import { isObjectTarget, type Target } from "../cluster/target.ts";
import { InputError, throwIfProblems } from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import type { Report } from "../core/result.ts";
import { FLAG } from "../core/rules.ts";
import type { ObjectOf } from "../core/typed_target.ts";
import { DELETE_OPTIONS, type DeleteOptions } from "../run/delete.ts";
import { ReadAhead } from "../run/read_ahead.ts";
import type { Task } from "../run/run.ts";
import { distinct, type SelectOptions, selectTasks } from "../run/select.ts";
import { execute } from "./execute/execute.ts";
import { INPUT_OPTIONS, type InputOptions, startRun } from "./input/options.ts";
import { type ManifestTask, readInput } from "./input/read_input.ts";
import { planRemoval } from "./plan/plan_deletion.ts";

/** Options of {@link remove}. */
export interface RemoveOptions extends DeleteOptions, InputOptions, SelectOptions {
  /**
   * Wait until every object is gone. Finalizers are never stripped.
   * @default false
   */
  wait?: boolean;
  /**
   * Go on to the later stages after a failure. The call still throws at the end.
   * @default false
   */
  continueOnError?: boolean;
}

const OPTIONS: OptionRules<RemoveOptions> = {
  ...DELETE_OPTIONS,
  ...INPUT_OPTIONS,
  all: FLAG,
  allNamespaces: FLAG,
  wait: FLAG,
  continueOnError: FLAG,
};

type Removal = Task & Partial<ManifestTask>;

/**
 * Deletes objects, in the reverse of `apply`'s order. One that is already gone is unchanged.
 *
 * @example Clear away finished pods
 * ```ts ignore
 * import { connect, remove } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "batch" });
 * await remove(cluster, { kind: "Pod", fieldSelector: "status.phase=Succeeded" }, { wait: true });
 * ```
 *
 * @param cluster The connection.
 * @param targets Manifests, names such as `"deploy/web"`, or selections.
 * @param options Waiting, what happens to owned objects, a dry run and the like.
 * @returns A result for each object, in input order.
 * @throws {InputError} With every problem in the input, before any write.
 * @throws {ReportError} If any object failed or the time ran out. It carries the report.
 */
export async function remove<Given extends Target | readonly Target[]>(
  cluster: Cluster,
  targets: Given,
  options: RemoveOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, OPTIONS);
  using run = startRun(cluster, "delete", options);
  const traces = new Map<string, Promise<KindTrace>>();
  const isKindGone = async (kind: string): Promise<boolean> => {
    if (!traces.has(kind)) traces.set(kind, traceKind(cluster, kind, run.options));
    return (await traces.get(kind))?.gone ?? false;
  };
  const tasks = await readTargets(cluster, toArray<Target>(targets), run.options, isKindGone);
  run.plan(tasks);

  const unread = tasks.filter((task) => !task.object && !task.unknownKind);
  const lists = await ReadAhead.start(cluster, unread, run.options);
  await execute({ run, input: [], lists, isKindGone }, planRemoval(tasks, options));
  return run.finish();
}

function isManifest(target: Target | undefined): boolean {
  return isObjectTarget(target as Target) || Array.isArray((target as Manifest)?.items);
}

async function readTargets(
  cluster: Cluster,
  targets: readonly Target[],
  options: Omit<RemoveOptions, "wait">,
  excuses: (groupKind: string) => Promise<boolean>,
): Promise<Removal[]> {
  if (options.allNamespaces && targets.some(isManifest)) {
    throw new InputError("Cannot use allNamespaces (-A) with a manifest: it names one object");
  }
  if (options.labelSelector !== undefined && !targets.every(isManifest)) {
    throw new InputError(
      "The option labelSelector filters manifests: put it in the target instead",
    );
  }
  // Neighbours of one sort are planned together, which keeps the input's order.
  const groups: Target[][] = [];
  for (const target of targets) {
    const last = groups.at(-1);
    if (last && isManifest(last[0]) === isManifest(target)) last.push(target);
    else groups.push([target]);
  }
  const plans = await Promise.all(
    groups.map(async (group) =>
      isManifest(group[0])
        ? await readInput(cluster, group, { ...options, excuses })
        : { tasks: await selectTasks(cluster, group, options), problems: [] }
    ),
  );
  throwIfProblems(plans.flatMap((plan) => plan.problems));
  return distinct(plans.flatMap((plan): Removal[] => plan.tasks));
}
