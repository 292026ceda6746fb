import { objectsOf } from "../../run/run.ts";
import type { SetMember } from "../set/apply_set.ts";
import type { Leftover } from "../set/leftovers.ts";
import type { Execution } from "./execution.ts";

/** Those of `members` that may still be there, and are not in the input. */
export async function readLeftovers(
  { run, set, input }: Execution,
  members: readonly SetMember[] = [],
): Promise<Leftover[]> {
  if (!set || members.length === 0) return [];
  const { findLeftovers } = await import("../set/leftovers.ts");
  // Some objects are served by two API groups, so an input may be a leftover under another name.
  const uids = new Set(objectsOf(input).map(({ metadata }) => metadata.uid));
  return (await findLeftovers(run, set, members))
    .filter(({ object }) => !object || !uids.has(object.metadata.uid));
}
