import type { Fields, Manifest } from "../core/object.ts";
import { checkManifests, cleanManifest } from "./clean_manifest.ts";
import { withLiveValues } from "./field_path.ts";
import { shapeOf } from "./kinds.ts";
import { mergeFields } from "./merge_fields.ts";
import { copyValue } from "./nulls.ts";
import { takenOver } from "./taken_over.ts";

/**
 * Computes the JSON merge patch that gives a live object the desired fields, removes those that
 * were applied before and are now dropped, and keeps what other writers have set.
 *
 * A merge patch replaces lists whole, so every desired list is in the result, changed or not, and
 * a member removed from a list item appears as `null`, which the API server drops. To learn whether
 * anything would change, use {@link computeApplyPatch}.
 *
 * @example Remove a dropped key and keep another writer's
 * ```ts
 * import { threeWayMerge } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const patch = threeWayMerge(
 *   { kind: "ConfigMap", data: { colour: "red", size: "9" } },
 *   { kind: "ConfigMap", data: { colour: "blue" } },
 *   { kind: "ConfigMap", data: { colour: "red", size: "9", owner: "ops" } },
 * );
 * assert.deepEqual(patch, { data: { colour: "blue", size: null } });
 * ```
 *
 * @param lastApplied The manifest that was applied before. Without one, nothing counts as dropped.
 * @param desired The manifest to apply now.
 * @param live The object as the server holds it.
 * @returns The patch, which shares nothing with the arguments.
 * @throws {InputError} If an argument is not shaped like a manifest.
 */
export function threeWayMerge(
  lastApplied: Manifest | undefined | null,
  desired: Manifest,
  live: Manifest,
): Fields {
  const last = lastApplied ?? {};
  checkManifests({ lastApplied: last, desired, live });
  return mergeThreeWays(last, desired, live);
}

/** The same with no checks, for what was checked already or was stored and cannot be corrected. */
export function mergeThreeWays(last: Manifest, desired: Manifest, live: Manifest): Fields {
  const shape = shapeOf(desired, live);
  const kept = takenOver(desired, live, "all", { last });
  const side = (manifest: Manifest): Manifest =>
    withLiveValues(cleanManifest(manifest), live, kept);
  const patch = mergeFields({ last: side(last), desired: side(desired), live }, shape);
  return copyValue(patch, shape, "everywhere");
}
