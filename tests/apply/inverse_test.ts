import assert from "node:assert/strict";
import { undoChange } from "../../lib/apply/journal/inverse.ts";
import { revivalOf } from "../../lib/apply/journal/revival.ts";
import { configMap, deployment } from "../support/objects.ts";
import { seeded } from "../support/seeded.ts";
import { drawRelease } from "./revert_support.ts";

const containersOf = (object) => object.spec.template.spec.containers;

/** The two states of each object that two drawn releases share, as the server would store them. */
function* drawChanges() {
  for (let seed = 1; seed <= 300; seed++) {
    const random = seeded(seed * 7919);
    const [first, second] = JSON.parse(JSON.stringify([drawRelease(random), drawRelease(random)]));
    for (const before of first.filter(({ kind }) => kind !== "Secret")) {
      const after = second.find(({ kind, metadata }) =>
        kind === before.kind && metadata.name === before.metadata.name
      );
      if (after) yield { before, after };
    }
  }
}

Deno.test("undoChange gives the earlier state, is idempotent, and alters no input", () => {
  for (const { before, after } of drawChanges()) {
    const copy = structuredClone({ before, after });
    for (const live of [after, before]) {
      assert.deepEqual(undoChange({ before, after, live }), { object: before, collisions: [] });
    }
    assert.deepEqual({ before, after }, copy);
  }
});

Deno.test("undoChange commutes with a rival's additions to maps and lists", () => {
  const withRival = (original) => {
    const object = structuredClone(original);
    object.metadata.labels = { ...object.metadata.labels, rival: "yes" };
    if (object.kind === "Service") object.spec.ports.push({ name: "rival", port: 99 });
    if (object.kind === "Deployment") containersOf(object).push({ name: "rival", image: "r" });
    return object;
  };
  for (const { before, after } of drawChanges()) {
    const undone = undoChange({ before, after, live: withRival(after) });
    assert.deepEqual(undone, { object: withRival(before), collisions: [] });
  }
});

Deno.test("undoChange keeps and names a field that a rival has changed again", () => {
  const [before, after, live] = [["1", 1], ["2", 2], ["3", 2]]
    .map(([image, replicas]) => deployment("web", { image, replicas }));
  assert.deepEqual(undoChange({ before, after, live }), {
    object: deployment("web", { image: "3", replicas: 1 }),
    collisions: ["spec.template.spec.containers[main].image"],
  });
});

Deno.test("undoChange keeps a change between the two states that another manager owns", () => {
  const [before, after] = [configMap("a", { ours: "1" }), configMap("a", { ours: "2", its: "1" })];
  const { object } = undoChange({ before, after, live: after }, [{ "f:data": { "f:its": {} } }]);
  assert.deepEqual(object.data, { ours: "1", its: "1" });
});

Deno.test("a revived object follows an owner that came back, and drops one that did not", () => {
  const ownerReferences = ["back", "gone", "untouched"].map((uid) => ({ uid }));
  const newUids = new Map([["back", "new"], ["gone", undefined]]);
  const { metadata } = revivalOf(configMap("a", {}, { uid: "old", ownerReferences }), newUids);
  assert.deepEqual(metadata, {
    name: "a",
    ownerReferences: [{ uid: "new" }, { uid: "untouched" }],
  });
});
