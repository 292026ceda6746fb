import { jsonEqual, overlay } from "../../core/json.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { cleanManifest } from "../../merge/clean_manifest.ts";
import { alreadyMatches } from "../../merge/matches.ts";
import { withoutNulls } from "../../merge/nulls.ts";
import { mergeThreeWays } from "../../merge/three_way_merge.ts";
import { undoChange } from "./inverse.ts";
import type { JournalEntry } from "./journal.ts";
import { managedFieldsOf, wasBroughtBack } from "./owners.ts";

/** Works out from a later state what became of a write that had no answer. */
export function settle(entry: JournalEntry, live: KubeObject | undefined, manager: string): void {
  const { unanswered, before } = entry;
  if (!unanswered || live?.metadata.resourceVersion === unanswered.resourceVersion) return;
  entry.unanswered = undefined;
  if (!live || !unanswered.manifest || live.metadata.deletionTimestamp) return;
  if (!showsWrite(live, before, unanswered.manifest, manager)) return;
  entry.after = live;
  entry.mixed = true;
}

/** A later run may have deleted what this one wrote, and its revert brought that back. */
export function followRevival(entry: JournalEntry, live: KubeObject | undefined): void {
  const { before, after, revival } = entry;
  if (!live || !after || revival || !wasBroughtBack(live)) return;
  const renew = (state: KubeObject): KubeObject =>
    state.metadata.uid === after.metadata.uid
      ? { ...state, metadata: { ...state.metadata, uid: live.metadata.uid } }
      : state;
  [entry.before, entry.after] = [before && renew(before), renew(after)];
}

/** Whether a write of `manifest` over `before` arrived, to judge by `live`, which is newer. */
function showsWrite(
  live: KubeObject,
  before: KubeObject | undefined,
  manifest: Manifest,
  manager: string,
): boolean {
  if (live.metadata.uid !== before?.metadata.uid) {
    // An object with nothing but a name has no field to own.
    const owners = managedFieldsOf(live);
    return owners.length === 0 || owners.some((owner) => owner.manager === manager);
  }
  if (!before || alreadyMatches(live, withoutNulls(manifest))) return true;
  // Another writer may have changed some of our fields since, so any one of them will do.
  const patch = mergeThreeWays({}, cleanManifest(manifest), before);
  const after = withoutNulls(overlay(before, patch)) as KubeObject;
  return !jsonEqual(undoChange({ before, after, live }).object, live);
}
