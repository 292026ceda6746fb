import type { Cluster } from "../cluster/cluster.ts";
import { provesAbsence } from "../cluster/read.ts";
import { type NamedScope, objectPath } from "../cluster/resource.ts";
import { type Change, writeRequest } from "../cluster/write.ts";
import { type ApiError, hasStatus } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import type { WriteOptions } from "../core/options.ts";

/** What deleting an object takes. */
export interface DeleteOptions extends WriteOptions {
  /**
   * What happens to the objects that it owns: deleted afterwards, deleted first, or kept.
   * @default "Background"
   */
  propagationPolicy?: "Background" | "Foreground" | "Orphan";
  /**
   * How long a pod gets to stop.
   * @default the object's own
   */
  gracePeriodSeconds?: number;
}

/** Deletes exactly `live`, never a later object of the same name. */
export async function deleteObject(
  cluster: Cluster,
  scope: NamedScope,
  live: KubeObject,
  options: DeleteOptions,
): Promise<Change> {
  const { propagationPolicy = "Background", gracePeriodSeconds, dryRun, signal, onEvent } = options;
  if (live.metadata.deletionTimestamp && gracePeriodSeconds === undefined) {
    return { before: live, after: live, warnings: ["It is already being deleted"] };
  }
  // With a body, the server reads no option from the query.
  const body = {
    propagationPolicy,
    gracePeriodSeconds,
    preconditions: { uid: live.metadata.uid },
    dryRun: dryRun ? ["All"] : undefined,
  };
  try {
    const request = {
      ...writeRequest({ signal, onEvent }, live),
      method: "DELETE",
      query: {},
      body,
    } as const;
    return { before: live, warnings: (await cluster.request(objectPath(scope), request)).warnings };
  } catch (error) {
    if (!isGone(error)) throw error;
    return error.repeated ? { before: live } : {};
  }
}

/** Whether a refused deletion means that the object with the given uid no longer exists. */
export function isGone(error: unknown): error is ApiError {
  return provesAbsence(error) || (hasStatus(error, 409) && /\bUID\b/.test(error.message));
}
