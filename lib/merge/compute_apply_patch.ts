import { type Fields, LAST_APPLIED, type Manifest } from "../core/object.ts";
import { withAssigned } from "./assigned.ts";
import { checkManifests, cleanManifest } from "./clean_manifest.ts";
import { effectivePatch } from "./effective_patch.ts";
import { withLiveValues } from "./field_path.ts";
import { shapeOf } from "./kinds.ts";
import { encodeLastApplied, isSameManifest, readLastApplied } from "./last_applied.ts";
import { mergeFields } from "./merge_fields.ts";
import { copyValue, withoutBareCollections, withoutNulls } from "./nulls.ts";
import { FREE_FORM, type Shape } from "./shape.ts";
import { takenOver } from "./taken_over.ts";

/**
 * Computes what to send so that a live object becomes the desired one, reading and updating the
 * last-applied annotation that kubectl also uses.
 *
 * @example Create, then find nothing to do
 * ```ts
 * import { computeApplyPatch } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const desired = {
 *   apiVersion: "v1",
 *   kind: "ResourceQuota",
 *   metadata: { name: "team" },
 *   spec: { hard: { cpu: 0.5 } },
 * };
 * const created = computeApplyPatch(undefined, desired);
 * const live = { ...created, spec: { hard: { cpu: "500m" } } };
 * assert.deepEqual(computeApplyPatch(live, desired), {});
 * ```
 *
 * @param live The object as the server holds it, or `undefined` if there is none.
 * @param desired The manifest to apply.
 * @returns With no live object, the object to create. Otherwise `{}` if surely nothing would
 * change, or else a JSON merge patch, guarded by live's `resourceVersion` if it has one. The result
 * shares nothing with the arguments.
 * @throws {InputError} If an argument is not shaped like a manifest.
 * @throws {KeelsonError} If the live object's annotation is corrupt.
 */
export function computeApplyPatch(live: Manifest | undefined | null, desired: Manifest): Fields {
  checkManifests({ live: live ?? {}, desired });
  const shape = shapeOf(desired, live ?? undefined);
  return computePatch(live ?? undefined, withoutBareCollections(desired), shape);
}

/** `computeApplyPatch` by the given rules. */
export function computePatch(live: Manifest | undefined, desired: Manifest, shape: Shape): Fields {
  const manifest = cleanManifest(desired);
  if (!live) return record(withoutNulls(manifest), manifest);

  const recorded = readLastApplied(live);
  const earlier = recorded && cleanManifest(recorded);
  const isRecorded = earlier !== undefined && isSameManifest(earlier, manifest);
  // One object on both sides makes each comparison of the two immediate.
  const last = isRecorded ? manifest : earlier ?? {};
  const foreign = takenOver(manifest, live, "all", { last });
  const kept = withLiveValues(withAssigned(manifest, live, "all"), live, foreign);
  // The cluster's annotations stay as foreign ones, and those that we set must be able to go.
  const wanted = { ...kept, metadata: metadataOf(manifest) };
  const merged = mergeFields({ last, desired: wanted, live }, shape);
  if (isRecorded && !effectivePatch(merged, live, shape)) return {};

  // With a write due anyway, only exact repeats are left out, and the server judges the rest.
  const patch = copyValue(effectivePatch(merged, live, FREE_FORM) ?? {}, shape, "outside lists");
  const resourceVersion = live.metadata?.resourceVersion;
  if (resourceVersion) patch.metadata = { ...patch.metadata, resourceVersion };
  return isRecorded ? patch : record(patch, manifest);
}

/** The annotations hold the record, so they are removed one by one and never as a whole. */
function metadataOf({ metadata }: Manifest): Fields {
  return metadata?.annotations ? metadata : { ...metadata, annotations: {} };
}

function record(body: Fields, manifest: Manifest): Fields {
  const annotations = {
    ...body.metadata?.annotations,
    [LAST_APPLIED]: encodeLastApplied(manifest),
  };
  return { ...body, metadata: { ...body.metadata, annotations } };
}
