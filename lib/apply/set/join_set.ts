import { InputError } from "../../core/errors.ts";
import { originOf } from "../../core/origin.ts";
import { formatRef, groupKindOf } from "../../core/ref.ts";
import { shallowFoldersOf } from "../../manifests/blank_files.ts";
import type { ReadAhead } from "../../run/read_ahead.ts";
import { taskFor } from "../../run/run.ts";
import { isShared } from "../input/annotations.ts";
import type { ApplyRun } from "../input/options.ts";
import type { ManifestTask } from "../input/read_input.ts";
import { type ApplySet, except, memberOf, type SetChange, type SetMember } from "./apply_set.ts";
import { hasHelmRelease, refuseHelmObjects } from "./helm_release.ts";
import { locateSet } from "./locate_set.ts";
import { asMember } from "./membership.ts";

/**
 * Finds the set, labels the input as its members, and works out what that adds and drops. With
 * `helmMembers`, it takes over the Helm release of its name.
 */
export async function joinSet(
  run: ApplyRun,
  name: string,
  tasks: readonly ManifestTask[],
  lists: ReadAhead,
  helmMembers?: readonly SetMember[],
): Promise<{ set: ApplySet; change: SetChange }> {
  const due = tasks.filter((task) => !task.skipped);
  if (due.length === 0) {
    throw new InputError("Cannot prune with an empty input: it would delete the whole set");
  }
  const joining = due.filter(({ hook, manifest }) => !hook && !isShared(manifest));
  const live = lists.peekAll(joining);
  const [set, objects] = await Promise.all([locateSet(run, name, due, () => live), live]);
  const { place, parent, members } = set;
  // What a revert leaves of a first run, such as a claim, must not pass for an install.
  const progress = parent ? set.progress : { pending: "install" as const };
  set.takesOver = helmMembers !== undefined;
  await refuseHelmObjects(run, objects, helmMembers && place);
  // A takeover that was killed may have removed every trace of Helm but its records.
  if (!helmMembers && progress.pending === "upgrade" && !progress.ran) {
    if (await hasHelmRelease(run, place)) {
      throw new InputError(
        `Helm still has the release ${name}: run again with fromHelm (--from-helm)`,
      );
    }
  }
  const wanted = joining.filter((task) => !task.unknownKind).map(memberOf);
  if (except([memberOf(taskFor(set.scope))], due.map(memberOf)).length === 0) {
    throw new InputError(
      `The input holds ConfigMap ${set.scope.name}, which is the set's own record`,
    );
  }
  for (const task of joining) task.manifest = asMember(task.manifest, set.id);
  // What is in the input is never pruned, even if it has become a hook or is shared now.
  const dropped = except(
    [...members, ...except(helmMembers ?? [], members)],
    tasks.filter((task) => !task.unknownKind).map(memberOf),
  );
  await refuseOverlooked(tasks, dropped);
  // Helm's objects that it drops were never members, so a revert must not leave them on record.
  const added = except([...wanted, ...dropped], members);
  const [uid, runId] = [parent?.metadata.uid, crypto.randomUUID()];
  return { set, change: { place, uid, runId, wanted, added, dropped, progress } };
}

/** A forgotten `recursive` would prune whatever the subfolders hold. */
async function refuseOverlooked(
  tasks: readonly ManifestTask[],
  dropped: readonly SetMember[],
): Promise<void> {
  const folders = dropped.length > 0 ? shallowFoldersOf(tasks.map(({ origin }) => origin)) : [];
  if (folders.length === 0) return;
  const { gatherManifests } = await import("../../manifests/load_manifests.ts");
  const names = new Set(dropped.map(({ groupKind, name }) => `${groupKind} ${name}`));
  const overlooked = (await gatherManifests(folders, { recursive: true })).manifests
    .find((one) => names.has(`${groupKindOf(one)} ${one.metadata?.name}`));
  if (!overlooked) return;
  const message = `${formatRef(overlooked)} would be pruned, since subfolders were not read: ` +
    "set recursive (-R) to read them, or to false (--recursive=false) to prune it";
  throw new InputError([{ ...originOf(overlooked), message }]);
}
