import assert from "node:assert/strict";
import { applyNodePools } from "../../lib/gke/mod.ts";
import { refusal, startGke } from "./stand_in.ts";

const outcomes = ({ results }) => results.map(({ ref, action }) => `${action} ${ref.name}`);
const WEB = { name: "web", config: { tags: ["http"] } };

Deno.test("applyNodePools takes pools in order, and a repeat writes nothing", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "web", initialNodeCount: 1 });
  const apply = (options?) => applyNodePools(standIn.connect(), [WEB, { name: "api" }], options);
  assert.deepEqual(outcomes(await apply({ dryRun: true })), ["updated web", "created api"]);
  assert.deepEqual(standIn.writes, []);
  assert.deepEqual((await apply()).results.map(({ steps }) => steps[0].call), ["update", "create"]);
  assert.deepEqual([(await apply()).changed, standIn.writes], [false, ["update", "create"]]);
});

Deno.test("applyNodePools writes nothing if any pool is bad", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "web", initialNodeCount: 1 });
  for (
    const [pools, message] of [
      [{ name: "api" }, /Cannot use pools: expected a list/],
      [[{ name: "api" }, null], /null/],
      [[{ name: "api" }, { name: "db", nodeCount: -1 }], /nodeCount/],
      [[{ name: "api" }, { name: "api" }], /"api" is given twice/],
      [[{ name: "api" }, { name: "web", config: { spot: true } }], /option recreate/],
    ]
  ) await assert.rejects(applyNodePools(standIn.connect(), pools), { name: "InputError", message });
  assert.deepEqual(standIn.writes, []);
});

Deno.test("applyNodePools stops at a failure or its timeout, and reports what was done", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "web", initialNodeCount: 1 });
  standIn.inject("update", refusal(403, "PERMISSION_DENIED", "No."));
  const pools = [{ name: "api" }, WEB, { name: "db" }];
  const failed = await applyNodePools(standIn.connect(), pools).catch((error) => error);
  assert.deepEqual(outcomes(failed.report), ["created api", "failed web"]);

  standIn.held = true;
  const late = await applyNodePools(standIn.connect(), [WEB], { timeout: 300 }).catch((e) => e);
  assert.deepEqual([late.cause.name, outcomes(late.report)], ["TimeoutError", ["failed web"]]);
});
