import assert from "node:assert/strict";
import { computeApplyPatch } from "../../lib/merge/compute_apply_patch.ts";
import { threeWayMerge } from "../../lib/merge/three_way_merge.ts";
import { conformanceTest, readData } from "../support/conformance.ts";

const readCases = async () => JSON.parse(await readData("three-way/cases.json"));

conformanceTest("threeWayMerge() gives the patch of each kubernetes.core case", async () => {
  const { merge } = await readCases();
  assert.equal(merge.length, 14);
  for (const { name, lastApplied, desired, actual, expected } of merge) {
    assert.deepEqual({ [name]: threeWayMerge(lastApplied, desired, actual) }, { [name]: expected });
  }
});

conformanceTest("computeApplyPatch() gives the patch of the kubernetes.core case", async () => {
  const { applyPatch: [{ actual, desired, expected }] } = await readCases();
  assert.deepEqual(computeApplyPatch(actual, desired), expected);
});
