import { jsonEqual, overlay } from "../../core/json.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { cleanManifest } from "../../merge/clean_manifest.ts";
import { alreadyMatches } from "../../merge/matches.ts";
import { withoutNulls } from "../../merge/nulls.ts";
import { threeWayMerge } from "../../merge/three_way_merge.ts";
import { undoChange } from "./inverse.ts";
import { managedFieldsOf } from "./owners.ts";

/** Whether a write of `manifest` over `before` arrived, to judge by `live`, which is newer. */
export function showsWrite(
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
  const patch = threeWayMerge({}, cleanManifest(manifest), before);
  const after = withoutNulls(overlay(before, patch)) as KubeObject;
  return !jsonEqual(undoChange({ before, after, live }).object, live);
}
