/**
 * The three-way patch that `apply` sends, diffs, and manifests made from live objects. All are pure
 * functions of plain JSON, and need no permission.
 *
 * @example Drop a key that the manifest no longer has
 * ```ts
 * import { computeApplyPatch } from "@keelson/keelson/patch";
 * import assert from "node:assert/strict";
 *
 * const settings = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" } };
 * const live = computeApplyPatch(undefined, { ...settings, data: { mode: "fast", debug: "on" } });
 * const patch = computeApplyPatch(live, { ...settings, data: { mode: "fast" } });
 * assert.deepEqual(patch.data, { debug: null });
 * ```
 *
 * @module
 */

export * from "./core/mod.ts";
export { computeApplyPatch } from "./merge/compute_apply_patch.ts";
export { exportable, type ExportableOptions } from "./merge/exportable.ts";
export { formatDiff } from "./report/format_diff.ts";
export { threeWayMerge } from "./merge/three_way_merge.ts";
