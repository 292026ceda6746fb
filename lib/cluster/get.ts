import type { KubeObject } from "../core/object.ts";
import { CALL_OPTIONS, type CallOptions, checkOptions } from "../core/options.ts";
import type { Cluster } from "./cluster.ts";
import { readObject } from "./read.ts";
import type { Served } from "../core/served.ts";
import { resolveNamed, type Target } from "./target.ts";

/**
 * Reads one object. A Secret comes with its real values.
 *
 * @example Read a Deployment, typed by client-node's model
 * ```ts ignore
 * import type { V1Deployment } from "npm:@kubernetes/client-node";
 * import { connect, get } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * const web = await get<V1Deployment>(cluster, "deploy/web");
 * console.log(web?.status?.readyReplicas);
 * ```
 *
 * @param cluster The connection.
 * @param target One object, by name.
 * @param options The namespace and a signal.
 * @returns The object, or `undefined` if there is none.
 * @throws {InputError} If the cluster has no such kind.
 */
export async function get<T = KubeObject>(
  cluster: Cluster,
  target: Target,
  options: CallOptions = {},
): Promise<Served<NoInfer<T>> | undefined> {
  checkOptions(options, CALL_OPTIONS);
  const scope = await resolveNamed(cluster, target, options);
  return await readObject(cluster, scope, options) as Served<T> | undefined;
}
