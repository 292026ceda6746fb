import { InputError } from "../../core/errors.ts";
import { taskFor } from "../../run/run.ts";
import type { ManifestTask } from "../input/read_input.ts";
import { type ApplySet, except, memberOf, type SetChange } from "./apply_set.ts";
import { asMember } from "./membership.ts";

/** Labels the input as the members of `set`, and works out what that adds and drops. */
export function joinSet(set: ApplySet, input: ManifestTask[]): SetChange {
  if (input.length === 0) {
    throw new InputError("Cannot prune with an empty input: it would delete the whole set");
  }
  const wanted = input.filter((task) => !task.unknownKind).map(memberOf);
  if (except([memberOf(taskFor(set.scope))], wanted).length === 0) {
    throw new InputError(
      `The input holds ConfigMap ${set.scope.name}, which is the set's own record`,
    );
  }
  for (const task of input) task.manifest = asMember(task.manifest, set.id);
  const { place, parent, members } = set;
  const [added, dropped] = [except(wanted, members), except(members, wanted)];
  return { place, uid: parent?.metadata.uid, isNew: !parent, wanted, added, dropped };
}
