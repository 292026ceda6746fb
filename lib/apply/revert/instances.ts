// The server hides the fields that a CRD no longer defines, so a revert could not learn them later.
import { readObject } from "../../cluster/read.ts";
import { mapConcurrently } from "../../core/concurrency.ts";
import { ApiError } from "../../core/errors.ts";
import type { KubeObject } from "../../core/object.ts";
import { groupKindOf } from "../../core/ref.ts";
import { DEFAULT_CONCURRENCY, type Run } from "../../run/run.ts";
import type { ManifestTask } from "../plan.ts";
import type { Pruner } from "../prune/pruner.ts";

/** The objects of a CRD that the run may go on to change or prune. */
export async function readInstances(
  { cluster, options }: Run,
  { spec }: KubeObject,
  tasks: readonly ManifestTask[],
  pruner?: Pruner,
): Promise<KubeObject[]> {
  const groupKind = `${spec.names.kind}.${spec.group}`;
  const inputs = tasks.filter(({ ref, crd }) => crd === "served" && groupKindOf(ref) === groupKind);
  // A refusal, as from a conversion webhook that the run is about to mend, must not stop the run.
  const orNone = (error: unknown): [] | Promise<never> =>
    error instanceof ApiError ? [] : Promise.reject(error);
  const found = await mapConcurrently(
    inputs,
    DEFAULT_CONCURRENCY,
    ({ scope }) => readObject(cluster, scope, options).then((live) => live ?? [], orNone),
  );
  return [...found.flat(), ...await pruner?.readDropped(groupKind).catch(orNone) ?? []];
}
