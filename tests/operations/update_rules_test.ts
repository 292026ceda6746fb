// What update and the calls built on it decide with no server.
import * as fc from "fast-check";
import assert from "node:assert/strict";
import { readChanges } from "../../cli/commands/operations/read_changes.ts";
import { InputError } from "../../lib/core/errors.ts";
import { isFields } from "../../lib/core/json.ts";
import { agreeOn, mergePatch, showsPatch } from "../../lib/operations/update.ts";
import { annotate, label, setImage } from "../../lib/operations/mod.ts";

/** RFC 7386. */
function patched(target, patch) {
  if (!isFields(patch)) return patch;
  const result = new Map(Object.entries(isFields(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) result.delete(key);
    else result.set(key, patched(result.get(key), value));
  }
  return Object.fromEntries(result);
}

const { fields } = fc.letrec((tie) => ({
  fields: fc.dictionary(fc.constantFrom("a", "b", "constructor", "__proto__"), tie("value"), {
    noNullPrototype: true,
  }),
  value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(0, 1, "", "x", false, [], [1]), tie("fields")),
}));

Deno.test("a merge patch leads from any map to any other, which then shows it", async () => {
  await fc.assert(
    fc.property(fields, fields, (before, after) => {
      const patch = mergePatch(before, after);
      assert.deepEqual(patched(before, patch ?? {}), after);
      assert(showsPatch(after, patch ?? {}));
      assert.equal(mergePatch(after, structuredClone(after)), undefined);
    }),
    { seed: 18, numRuns: 300 },
  );
});

Deno.test("a stored object shows a patch through defaults and canonical forms, but no other", () => {
  const patch = { cpu: "1000m", paused: false, gone: null, ports: [{ port: 80 }] };
  const stored = { cpu: "1", ports: [{ port: 80, protocol: "TCP" }], other: 1 };
  assert(showsPatch(stored, patch));
  for (const change of [{ cpu: "2" }, { paused: true }, { gone: "x" }, { ports: [] }]) {
    assert(!showsPatch({ ...stored, ...change }, patch), JSON.stringify(change));
    assert(!agreeOn(patch, stored, { ...stored, ...change }));
  }
  assert(agreeOn(patch, stored, { ...stored, other: 2 }));
});

Deno.test("label, annotate and setImage refuse what they cannot write, before any request", async () => {
  const slips = [
    [label, { "a b": "c" }, /labels\["a b"\]/],
    [label, { a: "two words" }, /labels.a "two words"/],
    [label, { a: undefined }, /labels.a: expected/],
    [label, "a=b", /as a map/],
    [annotate, { replicas: 3 }, /in quotes/],
    [annotate, {}, /at least one key/],
    [setImage, { main: "app:" }, /expected an image/],
    [setImage, { main: "app:1\n" }, /expected an image/],
    [setImage, { main: undefined }, /images.main/],
    [setImage, "app:1", /expected a map/],
    [setImage, {}, /Give the image/],
  ];
  for (const [call, changes, message] of slips) {
    await assert.rejects(call(null, "deploy/web", changes), { name: "InputError", message });
  }
});

Deno.test("the words of a command split into names and changes, as with kubectl", () => {
  assert.deepEqual(readChanges(["cm", "a", "b=c=d", "e=", "f-", "g=h-"], ""), {
    names: ["cm", "a"],
    changes: { b: "c=d", e: "", f: null, g: "h-" },
  });
  for (const words of [["cm/a"], ["b=c", "cm/a"], ["cm/a", "b=c", "b-"], ["cm/a", "=c"]]) {
    assert.throws(() => readChanges(words, ""), InputError);
  }
});
