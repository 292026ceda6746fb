import type { Cluster } from "../../lib/cluster/cluster.ts";
import { resolveKind } from "../../lib/cluster/discovery.ts";
import { apiPath } from "../../lib/cluster/resource.ts";
import { hasStatus } from "../../lib/core/errors.ts";
import type { Manifest } from "../../lib/core/object.ts";

/** Why a dry run refuses to create the object, or `undefined` if it accepts it. */
export async function serverRefusal(cluster: Cluster, body: Manifest, fieldValidation = "Strict") {
  const { apiVersion, plural, namespaced } = await resolveKind(cluster, body, {});
  const scope = namespaced ? `/namespaces/${cluster.namespace}` : "";
  try {
    const query = { dryRun: "All", fieldValidation };
    const path = `${apiPath(apiVersion)}${scope}/${plural}`;
    await cluster.request(path, { method: "POST", body, query, retry: "never" });
  } catch (error) {
    if (hasStatus(error, 400, 422)) return error.message;
    throw error;
  }
}

/** The path of every key and list item, apart from the type that picks the endpoint. */
export function pathsIn(value, path = []) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value)
    .filter((key) => path.length > 0 || !["apiVersion", "kind"].includes(key))
    .flatMap((key) => {
      const inner = [...path, Array.isArray(value) ? Number(key) : key];
      return [inner, ...pathsIn(value[key], inner)];
    });
}

/** A copy of the object, after `edit(parent, key)` at the path. */
export function edited(object, path, edit) {
  const copy = structuredClone(object);
  edit(path.slice(0, -1).reduce((parent, key) => parent[key], copy), path.at(-1));
  return copy;
}
