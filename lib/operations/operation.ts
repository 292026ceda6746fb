import type { Cluster } from "../cluster/cluster.ts";
import type { Resource } from "../cluster/resource.ts";
import type { Target } from "../cluster/target.ts";
import { throwIfProblems } from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import { type OptionRules, WRITE_OPTIONS, type WriteOptions } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import type { Report } from "../core/result.ts";
import { FLAG } from "../core/rules.ts";
import { type Outcome, Run, type Task } from "../run/run.ts";
import { type SelectOptions, selectTasks } from "../run/select.ts";

/** What every operation on workloads or nodes takes. */
export interface OperationOptions extends WriteOptions, SelectOptions {
  /**
   * Wait until the change has taken effect, for unchanged objects too.
   * @default false
   */
  wait?: boolean;
  /**
   * Select in every namespace. A whole kind still needs `all`, and a name is refused.
   * @default false
   */
  allNamespaces?: boolean;
}

/** The kinds that an operation works on. */
export interface Kinds {
  accepts(resource: Resource): boolean;
  /** Completes "expected …". */
  expected: string;
}

export const OPERATION_OPTIONS: OptionRules<OperationOptions> = {
  ...WRITE_OPTIONS,
  all: FLAG,
  allNamespaces: FLAG,
  wait: FLAG,
};

/** Adds the targets' objects to the run, unless any is of the wrong kind. */
export async function planTargets(
  run: Run<OperationOptions>,
  targets: Target | readonly Target[],
  kinds?: Kinds,
): Promise<Task[]> {
  const tasks = await selectTasks(run.cluster, toArray(targets), run.options);
  throwIfProblems(
    tasks.filter(({ scope }) => kinds?.accepts(scope.resource) === false).map(({ ref }) => ({
      message: `Cannot use ${formatRef(ref)}: expected ${kinds?.expected}`,
    })),
  );
  run.plan(tasks);
  return tasks;
}

/** The whole of an operation that handles each object by itself, and may wait until it is ready. */
export async function operate<T, Options extends OperationOptions>(
  cluster: Cluster,
  { verb, targets, kinds }: { verb: string; targets: Target | readonly Target[]; kinds?: Kinds },
  options: Options,
  step: (run: Run<Options>, task: Task) => Promise<Outcome>,
): Promise<Report<T>> {
  using run = new Run(cluster, verb, options);
  const tasks = await planTargets(run, targets, kinds);
  await run.handle(tasks, (task) => step(run, task));
  if (options.wait) await run.wait(tasks, "ready");
  return run.finish() as Report<T>;
}
