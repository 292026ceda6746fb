// The server hides the fields that a CRD no longer defines, so a revert could not learn them later.
import { readObject } from "../../cluster/read.ts";
import { mapConcurrently } from "../../core/concurrency.ts";
import { ApiError } from "../../core/errors.ts";
import type { KubeObject } from "../../core/object.ts";
import { groupKindOf } from "../../core/ref.ts";
import { DEFAULT_CONCURRENCY, objectsOf } from "../../run/run.ts";
import type { Execution } from "./execution.ts";
import { readLeftovers } from "./leftovers.ts";

/** Reads the objects of a CRD that the run may go on to change or prune. */
export async function rememberInstances(execution: Execution, { spec }: KubeObject): Promise<void> {
  const { run: { cluster, options }, input, dropped } = execution;
  const groupKind = `${spec.names.kind}.${spec.group}`;
  const inputs = input.filter(({ ref, crd }) => crd === "served" && groupKindOf(ref) === groupKind);
  // A refusal, as from a conversion webhook that the run is about to mend, must not stop the run.
  const orNone = (error: unknown): [] | Promise<never> =>
    error instanceof ApiError ? [] : Promise.reject(error);
  const found = await mapConcurrently(
    inputs,
    DEFAULT_CONCURRENCY,
    ({ scope }) => readObject(cluster, scope, options).then((live) => live ?? [], orNone),
  );
  const members = dropped?.filter((member) => member.groupKind === groupKind);
  const leftovers = await readLeftovers(execution, members).catch(orNone);
  for (const object of [...found.flat(), ...objectsOf(leftovers)]) {
    (execution.instances ??= new Map()).set(object.metadata.uid, object);
  }
}

/** `live` with the fields that the run's own change to its CRD has hidden. */
export function underEarlierSchema({ instances }: Execution, live: KubeObject): KubeObject {
  const { apiVersion, metadata } = live;
  const earlier = instances?.get(metadata.uid);
  const isSame = earlier?.apiVersion === apiVersion &&
    earlier.metadata.generation === metadata.generation;
  return isSame ? { ...earlier, metadata } : live;
}
