import assert from "node:assert/strict";
import { checkSandboxOptions } from "../../lib/sandbox/options.ts";

Deno.test("every bad option of a sandbox is reported at once", () => {
  const options = { nodes: [{ name: "a" }, { name: "a" }, { name: "B" }, {}], schedulerConfig: [] };
  for (const message of [/both have the name "a"/, /name "B"/, /nodes\[3\]/, /schedulerConfig/]) {
    assert.throws(() => checkSandboxOptions(options), { name: "InputError", message });
  }
});

Deno.test("nodes, a scheduler and load balancers need the controllers", () => {
  for (const option of [{ nodes: [] }, { schedulerConfig: {} }, { loadBalancers: true }]) {
    checkSandboxOptions(option);
    assert.throws(() => checkSandboxOptions({ ...option, controllers: false }), /which are off/);
  }
});
