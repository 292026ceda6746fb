import type { Run, Task } from "../run/run.ts";
import { type SelectOptions, selectTasks } from "../run/select.ts";
import type { Resource } from "../cluster/resource.ts";
import { isObjectTarget, type Selection, type Target } from "../cluster/target.ts";
import { throwIfProblems } from "../core/errors.ts";
import { isFields, toArray } from "../core/json.ts";
import { checkWriteOptions, type WriteOptions } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";

/** What every operation on workloads or nodes takes. */
export interface OperationOptions extends WriteOptions, SelectOptions {
  /**
   * Wait until the change has taken effect, for unchanged objects too.
   * @default false
   */
  wait?: boolean;
}

/** The kinds that an operation works on. */
export interface Kinds {
  accepts(resource: Resource): boolean;
  /** Completes "expected …". */
  expected: string;
}

export function checkOperationOptions(
  options: OperationOptions,
  own: string[] = [],
  ownSwitches: string[] = [],
): void {
  checkWriteOptions(options, own, ["all", "wait", ...ownSwitches]);
}

/** Adds the targets' objects to the run, unless any is of the wrong kind. */
export async function planTargets(
  run: Run<OperationOptions>,
  targets: Target | readonly Target[],
  { accepts, expected }: Kinds,
): Promise<Task[]> {
  const tasks = await selectTasks(run.cluster, toArray(targets), run.options);
  throwIfProblems(
    tasks.filter(({ scope }) => !accepts(scope.resource)).map(({ ref }) => ({
      message: `Cannot use ${formatRef(ref)}: expected ${expected}`,
    })),
  );
  run.plan(tasks);
  return tasks;
}

/** Takes a bare name, or a selection with no kind, to be of `kind`. */
export function withKind(kind: string, target: Target | Partial<Selection>): Target {
  const type = { apiVersion: "v1", kind };
  if (typeof target === "string") return target.includes("/") ? target : { ...type, name: target };
  const lacksKind = isFields(target) && !isObjectTarget(target as Target) && !target.kind;
  return lacksKind ? { ...target, ...type } : target as Target;
}
