import type { Cluster } from "../cluster/cluster.ts";
import type { Resource } from "../cluster/resource.ts";
import type { Target } from "../cluster/target.ts";
import { KeelsonError, throwIfProblems } from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import type { KubeObject } from "../core/object.ts";
import { type OptionRules, TIMEOUT, WRITE_OPTIONS, type WriteOptions } from "../core/options.ts";
import { formatRef, groupKindOf } from "../core/ref.ts";
import type { Report } from "../core/result.ts";
import { FLAG } from "../core/rules.ts";
import { type Outcome, Run, type Task } from "../run/run.ts";
import { type SelectOptions, selectTasks } from "../run/select.ts";
import type { StuckOptions } from "../wait/options.ts";
import { Overrides } from "../wait/overrides.ts";
import { withWarnings } from "./edit.ts";

/** What every operation on workloads or nodes takes. */
export interface OperationOptions extends WriteOptions, SelectOptions, StuckOptions {
  /**
   * Wait until the change has taken effect, for unchanged objects too.
   * @default false
   */
  wait?: boolean;
}

/** What an operation takes whose `wait` may be for pods to start. */
export interface RolloutOptions extends OperationOptions {
  /**
   * If the wait fails, quote the end of a failing container's log, with Secret values masked.
   * @default true
   */
  quoteLogs?: boolean;
}

/** The kinds that an operation works on. */
export interface Kinds {
  accepts(resource: Resource): boolean;
  /** Completes "expected …". */
  expected: string;
}

interface Operation {
  verb: string;
  targets: Target | readonly Target[];
  kinds?: Kinds;
  /** It sets the pod template, so even a repeat that changes nothing waits for pods of that. */
  needsNewPods?: boolean;
}

export const OPERATION_OPTIONS: OptionRules<OperationOptions> = {
  ...WRITE_OPTIONS,
  all: FLAG,
  allNamespaces: FLAG,
  wait: FLAG,
  stuckTimeout: TIMEOUT,
};

export const ROLLOUT_OPTIONS: OptionRules<RolloutOptions> = {
  ...OPERATION_OPTIONS,
  quoteLogs: FLAG,
};

/** The kinds that replace their pods when their template changes. */
export const ROLLING: Kinds = {
  accepts: (resource) => /^(Deployment|DaemonSet|StatefulSet)\.apps$/.test(groupKindOf(resource)),
  expected: "a Deployment, DaemonSet or StatefulSet",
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
export async function operate<T, Options extends RolloutOptions>(
  cluster: Cluster,
  { verb, targets, kinds, needsNewPods }: Operation,
  options: Options,
  step: (run: Run<Options>, task: Task) => Promise<Outcome>,
): Promise<Report<T>> {
  using run = new Run(cluster, verb, options);
  const tasks = await planTargets(run, targets, kinds);
  await run.handle(tasks, async (task) => {
    const outcome = await step(run, task);
    return needsNewPods ? withStrategyWarning(outcome) : outcome;
  });
  const { wait, quoteLogs = true } = options;
  const waiting = { overrides: new Overrides(), quoteLogs, needsNewPods };
  if (wait) await run.wait(tasks, "ready", waiting);
  return run.finish();
}

export function refuseIfPaused(verb: string, workload: KubeObject): void {
  if (!workload.spec.paused) return;
  throw new KeelsonError(
    `Cannot ${verb} ${formatRef(workload)}: it is paused, so resume its rollout first`,
  );
}

/** Warns when the new template will not reach every pod. */
function withStrategyWarning(change: Outcome): Outcome {
  if ("skipped" in change) return change;
  const { type, rollingUpdate } = change.after?.spec?.updateStrategy ?? {};
  const note = type === "OnDelete"
    ? "Its update strategy is OnDelete, so a pod is replaced only when it is deleted"
    : rollingUpdate?.partition > 0 &&
      `Its partition keeps the first ${rollingUpdate.partition} pods as they are`;
  return note ? withWarnings(change, [note]) : change;
}
