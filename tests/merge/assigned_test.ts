import assert from "node:assert/strict";
import { withAssigned } from "../../lib/merge/assigned.ts";
import { object } from "./fixtures.ts";

Deno.test("claimRef: null frees a volume only once its claim has gone", () => {
  const volume = (claimRef, phase?) =>
    object("v1", "PersistentVolume", { spec: { claimRef }, status: { phase } });
  const claimRef = { namespace: "shop", name: "data", uid: "1" };
  for (const [phase, kept] of [["Bound", claimRef], ["Released", null], ["Failed", null]]) {
    const desired = withAssigned(volume(null), volume(claimRef, phase), "blanked");
    assert.deepEqual(desired.spec.claimRef, kept, String(phase));
  }
});
