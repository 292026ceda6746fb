import type { Cluster } from "../cluster/cluster.ts";
import { readList } from "../cluster/read.ts";
import { resolveTarget, type Target, toSelection, withUidOf } from "../cluster/target.ts";
import { InputError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { identityOf } from "../core/ref.ts";
import { type Run, type Task, taskFor } from "./run.ts";

/** What a write that takes targets needs in order to touch a whole kind. */
export interface SelectOptions extends CallOptions {
  /**
   * Lets a target with neither a name nor a selector mean every object of its kind in the
   * namespace. Without it such a target is refused, since it is usually a name that went missing.
   * @default false
   */
  all?: boolean;
  /**
   * Select in every namespace. A whole kind still needs `all`, and a name is refused.
   * @default false
   */
  allNamespaces?: boolean;
}

/** A task for each object that the targets name or select. Selected ones come with their state. */
export async function selectTasks(
  cluster: Cluster,
  targets: readonly Target[],
  options: SelectOptions,
): Promise<Task[]> {
  if (options.allNamespaces && options.namespace) {
    throw new InputError("Ask for either one namespace or all namespaces, not both");
  }
  const select = async (target: Target): Promise<Task[]> => {
    const { kind, name, labelSelector, fieldSelector } = toSelection(target);
    if (!name && labelSelector === undefined && !fieldSelector && !options.all) {
      throw new InputError(
        `The target "${kind}" needs a name or a selector, as in deploy/web; for every object of the kind, use all (--all)`,
      );
    }
    const scope = await resolveTarget(cluster, target, options);
    const { resource, namespace } = scope;
    if (name && resource.namespaced && !namespace) {
      throw new InputError(
        `Cannot look for ${kind}/${name} in all namespaces: give its namespace, ` +
          `or select it with the field selector metadata.name=${name}`,
      );
    }
    if (name) return [taskFor(withUidOf(target, { resource, namespace, name }))];
    const { items } = await readList(cluster, scope, options);
    const selectors = scope.labelSelector || fieldSelector
      ? { labelSelector: scope.labelSelector, fieldSelector }
      : undefined;
    return items.map((object) => {
      const { namespace, name } = object.metadata;
      return { ...taskFor({ resource, namespace, name }, object), selectors };
    });
  };
  return distinct((await Promise.all(targets.map(select))).flat());
}

/** Says so if a selected object has since changed in a way that its selectors no longer match. */
export async function leftSelection(
  { cluster, options }: Run,
  { scope, selectors, object }: Task,
  live: KubeObject,
): Promise<string | undefined> {
  if (!selectors || live.metadata.resourceVersion === object?.metadata.resourceVersion) return;
  const { items } = await readList(cluster, { ...scope, ...selectors }, options);
  return items.length === 0 ? "It no longer matches the selector" : undefined;
}

export function distinct<T extends Task>(tasks: readonly T[]): T[] {
  return [...new Map(tasks.map((task) => [identityOf(task.ref), task])).values()];
}
