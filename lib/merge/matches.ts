import type { Manifest } from "../core/object.ts";
import { cleanManifest } from "./clean_manifest.ts";
import { effectivePatch } from "./effective_patch.ts";
import { shapeOf } from "./kinds.ts";
import { mergeFields } from "./merge_fields.ts";
import type { Shape } from "./shape.ts";

/**
 * True only if every field that `desired` names surely has that value in `live`. It says nothing
 * of what `desired` leaves out, which includes other items of a list that merges by key.
 */
export function alreadyMatches(
  live: Manifest,
  desired: Manifest,
  merging: Shape = shapeOf(desired, live),
  storing: Shape = merging,
): boolean {
  const patch = mergeFields({ last: {}, desired: cleanManifest(desired), live }, merging);
  return effectivePatch(patch, live, storing) === undefined;
}
