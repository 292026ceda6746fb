import { startRead } from "../core/deadline.ts";
import type { KubeObject } from "../core/object.ts";
import { type CallOptions, READ_OPTIONS, type ReadLimits } from "../core/options.ts";
import { noteRead } from "../core/origin.ts";
import type { ObjectOf, Served } from "../core/typed_target.ts";
import type { Cluster } from "./cluster.ts";
import { readObject } from "./read.ts";
import { resolveNamed, type Target } from "./target.ts";

/**
 * Reads one object. A Secret comes with its real values.
 *
 * @example Read a Deployment, with its type
 * ```ts ignore
 * import { connect, get } from "@keelson/keelson";
 * import { Deployment } from "@keelson/keelson/kinds";
 *
 * await using cluster = await connect();
 * const web = await get(cluster, Deployment.named("web"));
 * console.log(web?.status.readyReplicas);
 * ```
 *
 * @typeParam T The shape of the object, for a target that has no type of its own.
 * @param cluster The connection.
 * @param target One object, by name.
 * @param options The namespace, a timeout and a signal.
 * @returns The object, or `undefined` if there is none.
 * @throws {InputError} If the cluster has no such kind.
 */
export async function get<T = KubeObject, Given extends Target = Target>(
  cluster: Cluster,
  target: Given,
  options: CallOptions & ReadLimits = {},
): Promise<ObjectOf<Given, Served<NoInfer<T>>> | undefined> {
  using call = startRead(options, READ_OPTIONS);
  const scope = await resolveNamed(cluster, target, call);
  const object = await readObject(cluster, scope, call);
  noteRead(cluster.server, [object]);
  return object as ObjectOf<Given, Served<T>> | undefined;
}
