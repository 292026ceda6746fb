import type { KubeObject } from "../core/object.ts";
import { CALL_OPTIONS, type CallOptions, checkOptions, type OptionRules } from "../core/options.ts";
import { FLAG } from "../core/rules.ts";
import type { Cluster } from "./cluster.ts";
import { readList } from "./read.ts";
import type { Served } from "../core/served.ts";
import { resolveTarget, type Target } from "./target.ts";

/** Options of {@link list}. */
export interface ListOptions extends CallOptions {
  /**
   * Look in every namespace.
   * @default false
   */
  allNamespaces?: boolean;
}

const OPTIONS: OptionRules<ListOptions> = { ...CALL_OPTIONS, allNamespaces: FLAG };

/**
 * Reads every object that a target selects, page by page, as one consistent snapshot.
 *
 * @example Find failed pods
 * ```ts ignore
 * import { connect, list } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * const failed = await list(cluster, { kind: "pods", fieldSelector: "status.phase=Failed" });
 * console.log(failed.map((pod) => pod.metadata.name));
 * ```
 *
 * @param cluster The connection.
 * @param target A kind, alone or with selectors.
 * @param options Where to look, and a signal.
 * @returns The objects, which may be none. Secrets come with their real values.
 * @throws {InputError} If the cluster has no such kind.
 */
export async function list<T = KubeObject>(
  cluster: Cluster,
  target: Target,
  options: ListOptions = {},
): Promise<Served<NoInfer<T>>[]> {
  checkOptions(options, OPTIONS);
  const scope = await resolveTarget(cluster, target, options);
  return (await readList(cluster, scope, options)).items as Served<T>[];
}
