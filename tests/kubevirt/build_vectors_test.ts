import assert from "node:assert/strict";
import { buildVm } from "../../lib/kubevirt/mod.ts";
import { messagesOf, VECTORS } from "./build_support.ts";

function assertSubset(actual, expected, pointer = "") {
  if (typeof expected !== "object") return assert.equal(actual, expected, pointer);
  assert.equal(typeof actual, "object", pointer);
  if (Array.isArray(expected)) assert.equal(actual.length, expected.length, pointer);
  for (const key in expected) assertSubset(actual[key], expected[key], `${pointer}/${key}`);
}

for (const { name, options, expected, absent = [], error } of VECTORS) {
  Deno.test(`buildVm ${error ? "refuses" : "builds"}: ${name}`, () => {
    if (error) {
      const messages = messagesOf(() => buildVm(options));
      assert.equal(messages.length, 1, messages.join("\n"));
      return assert(messages[0].includes(error), messages[0]);
    }
    const vm = buildVm(options);
    assertSubset(vm, expected);
    for (const pointer of absent) {
      const value = pointer.split("/").slice(1).reduce((node, key) => node?.[key], vm);
      assert.equal(value, undefined, pointer);
    }
  });
}
