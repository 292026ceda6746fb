import { getOwn, setOwn } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import type { Adjustment, Sides } from "./shape.ts";

function names(fields: Fields, name: string): boolean {
  return (getOwn(fields, name) ?? null) !== null;
}

/** Removes every member that is not desired, whoever set it. */
export function keepOnlyDesired(patch: Fields, { desired, live }: Sides): void {
  for (const name of Object.keys(live)) {
    if (!names(desired, name)) setOwn(patch, name, null);
  }
}

/** For members that exclude each other: desiring one removes the others, whoever set them. */
export function oneOf(...members: string[]): Adjustment {
  return (patch, { desired, live }) => {
    if (!members.some((name) => names(desired, name))) return;
    for (const name of members) {
      if (names(live, name) && !names(desired, name)) patch[name] = null;
    }
  };
}

/** For a strategy of a type that forbids the settings which the server filled in for another. */
export function bareWhenType(type: string): Adjustment {
  return (patch, sides) => {
    if (sides.desired.type === type) keepOnlyDesired(patch, sides);
  };
}

/** The server restores `serviceAccountName` from its old alias and the reverse, so both must go. */
export function syncAccountAlias(patch: Fields, { last, desired, live }: Sides): void {
  const clearsName = patch.serviceAccountName === null || patch.serviceAccountName === "";
  // Admission gives a Pod the account "default", and a Pod's account cannot change.
  const isAssigned = live.serviceAccountName === "default" && !last.serviceAccountName;
  if (clearsName && !isAssigned && !desired.serviceAccount) patch.serviceAccount = null;
  const movesAlias = patch.serviceAccount !== undefined &&
    (last.serviceAccount || desired.serviceAccount);
  if (movesAlias && !desired.serviceAccountName) patch.serviceAccountName = null;
}

/**
 * A controller fills the rules of an aggregated ClusterRole, and would undo any change to them.
 * It does not clear those from before the role was aggregated, if no other role matches.
 */
export function leaveAggregatedRules(patch: Fields, { desired, live }: Sides): void {
  if (desired.aggregationRule && live.aggregationRule) delete patch.rules;
}
