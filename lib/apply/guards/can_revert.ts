import { canI } from "../../cluster/can_i.ts";
import type { Selection } from "../../cluster/target.ts";
import { mapConcurrently } from "../../core/concurrency.ts";
import { ApiError, InputError, KeelsonError, listLines } from "../../core/errors.ts";
import { DEFAULT_CONCURRENCY } from "../../run/run.ts";
import type { ApplyRun } from "../input/options.ts";
import type { SetMember } from "../set/apply_set.ts";

/** Something that a revert may have to do. */
export interface Undertaking extends SetMember {
  verb: "create" | "patch" | "delete";
}

/** Refuses a run that the account could write, but not take back. */
export async function refuseIfIrreversible(
  { cluster, options: { signal, onEvent } }: ApplyRun,
  undertakings: readonly Undertaking[],
): Promise<void> {
  // A kind that is not served yet, or a server that will not say, is no reason to refuse.
  const isAllowed = (verb: string, target: Selection): Promise<boolean> =>
    canI(cluster, verb, target, { signal, onEvent }).catch((error) =>
      error instanceof InputError || error instanceof ApiError || Promise.reject(error)
    );
  const groups = Map.groupBy(
    undertakings,
    ({ verb, groupKind, namespace }) => `${verb} ${groupKind}${namespace && ` in ${namespace}`}`,
  );
  const lacking = await mapConcurrently([...groups], DEFAULT_CONCURRENCY, async ([text, group]) => {
    const { verb, groupKind: kind, namespace } = group[0] as Undertaking;
    const target = { kind, namespace: namespace || undefined };
    if (await isAllowed(verb, target)) return [];
    // A role may list names.
    for (const { name } of group) if (!await isAllowed(verb, { ...target, name })) return [text];
    return [];
  });
  const lines = lacking.flat().map((text) => `This account may not ${text}`);
  if (lines.length === 0) return;
  const refusal = "Nothing was written, since a failure could not be reverted";
  throw new KeelsonError(`${refusal}. ${listLines("Permissions are missing", lines)}`);
}
