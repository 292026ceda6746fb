import { mapConcurrently } from "../core/concurrency.ts";
import { startRead } from "../core/deadline.ts";
import { toArray } from "../core/json.ts";
import type { KubeObject } from "../core/object.ts";
import {
  type CallOptions,
  type OptionRules,
  READ_OPTIONS,
  type ReadLimits,
} from "../core/options.ts";
import { noteRead } from "../core/origin.ts";
import { identityOf, refOf } from "../core/ref.ts";
import { FLAG } from "../core/rules.ts";
import type { ObjectOf, Served } from "../core/typed_target.ts";
import type { Cluster } from "./cluster.ts";
import { expandCategory } from "./discovery.ts";
import { readList } from "./read.ts";
import { resolveTarget, type Selection, type Target, toSelection } from "./target.ts";

/** Options of {@link list}. */
export interface ListOptions extends CallOptions, ReadLimits {
  /**
   * Look in every namespace.
   * @default false
   */
  allNamespaces?: boolean;
}

const LISTS_AT_ONCE = 8;
const OPTIONS: OptionRules<ListOptions> = { ...READ_OPTIONS, allNamespaces: FLAG };

/**
 * Reads every object that the targets select. Each kind is read page by page, as one consistent
 * snapshot.
 *
 * @example Find failed pods
 * ```ts ignore
 * import { connect, list } from "@keelson/keelson";
 * import { Pod } from "@keelson/keelson/kinds";
 *
 * await using cluster = await connect();
 * const failed = await list(cluster, Pod.where({ fieldSelector: "status.phase=Failed" }));
 * console.log(failed.map((pod) => pod.metadata.name));
 * ```
 *
 * @typeParam T The shape of the objects, for a target that has no type of its own.
 * @param cluster The connection.
 * @param targets A kind, several as in `"deploy,sts"`, or a category such as `"all"`, alone or
 * with selectors; or a list of targets.
 * @param options Where to look, and a signal.
 * @returns The objects, each once, in the order of the targets. Secrets have their real values.
 * @throws {InputError} If the cluster has no such kind.
 */
export async function list<
  T = KubeObject,
  Given extends Target | readonly Target[] = Target | readonly Target[],
>(
  cluster: Cluster,
  targets: Given,
  options: ListOptions = {},
): Promise<ObjectOf<Given, Served<NoInfer<T>>>[]> {
  using call = startRead(options, OPTIONS);
  const named = toArray<Target>(targets).flatMap(oneForEachKind);
  const kinds = await Promise.all(named.map((one) => expandCategory(cluster, one, call)));
  const scopes = await Promise.all(kinds.flat().map((one) => resolveTarget(cluster, one, call)));
  const lists = await mapConcurrently(
    scopes,
    LISTS_AT_ONCE,
    (scope) => readList(cluster, scope, call),
  );
  const objects = lists.flatMap(({ items }) => items);
  const distinct = lists.length === 1
    ? objects
    : [...new Map(objects.map((object) => [identityOf(refOf(object)), object])).values()];
  noteRead(cluster.server, distinct);
  return distinct as ObjectOf<Given, Served<T>>[];
}

function oneForEachKind(target: Target): Selection[] {
  const selection = toSelection(target);
  return selection.kind.split(",").map((kind) => ({ ...selection, kind: kind.trim() }));
}
