import type { Cluster } from "../../cluster/cluster.ts";
import { resourceOf } from "../../cluster/definitions.ts";
import { readObject, type ReadOptions } from "../../cluster/read.ts";
import { mapConcurrently } from "../../core/concurrency.ts";
import { ApiError, hasStatus } from "../../core/errors.ts";
import { DEFAULT_CONCURRENCY, taskFor } from "../../run/run.ts";
import type { ManifestTask } from "./read_input.ts";
import { isNamespace } from "./kinds.ts";

const NAMESPACES = resourceOf("v1", "Namespace", false);

/** A task for each namespace that `tasks` or the set need, and that neither they nor the cluster have. */
export async function missingNamespaces(
  { cluster, options }: { cluster: Cluster; options: ReadOptions },
  tasks: readonly ManifestTask[],
  homeOfSet?: string,
): Promise<ManifestTask[]> {
  const refs = tasks.filter((task) => !task.unknownKind).map(({ ref }) => ref);
  const needed = new Set(
    [...refs.map((ref) => ref.namespace), homeOfSet].flatMap((one) => one ?? []),
  );
  for (const ref of refs) {
    if (isNamespace(ref)) needed.delete(ref.name);
  }
  const missing = await mapConcurrently([...needed], DEFAULT_CONCURRENCY, async (name) => {
    const scope = { resource: NAMESPACES, name };
    // An account that is confined to a namespace may not read it, and could not create it either.
    const exists = await readObject(cluster, scope, options)
      .catch((error) => hasStatus(error, 403) || Promise.reject(error));
    const manifest = { apiVersion: "v1", kind: "Namespace", metadata: { name } };
    return exists ? [] : [{ ...taskFor(scope), manifest, createOnly: true }];
  });
  return missing.flat();
}

/** `error` from a creation, with the next step if it says that `namespace` is missing. */
export function withNamespaceAdvice(error: unknown, namespace?: string, lead = ""): unknown {
  if (!namespace || !hasStatus(error, 404) || error.objectName !== namespace) return error;
  const message = `${lead}${error.message}: create it, or use the option createNamespace`;
  return new ApiError(message, error, { cause: error });
}
