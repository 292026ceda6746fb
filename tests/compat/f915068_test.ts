// What f915068 left in a cluster, read back from one that it ran against.
import assert from "node:assert/strict";
import { apply, get, withLock } from "../../mod.ts";
import { actions } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import stored from "./f915068/stored.json" with { type: "json" };

const sandbox = useSandbox({ controllers: false });

async function restore(verb, objects) {
  const stdin = objects.map((object) => JSON.stringify(object)).join("\n");
  await sandbox.kubectl([verb, "-f", "-"], { stdin, check: true });
  return sandbox.cluster;
}

Deno.test("objects that f915068 applied repeat as unchanged, and lose dropped fields", async () => {
  const cluster = await restore("create", stored.objects);
  const inputs = structuredClone(stored.inputs);
  assert.deepEqual(actions(await apply(cluster, inputs)), ["unchanged", "unchanged"]);

  for (const { data, stringData } of inputs) delete (data ?? stringData).dropped;
  await apply(cluster, inputs);
  assert.deepEqual((await get(cluster, "cm/settings")).data, inputs[0].data);
  assert.deepEqual((await get(cluster, "secret/db")).data, { user: btoa("shop") });
});

Deno.test("a Lease that f915068 released is free, and one that it renews is respected", async () => {
  const { released, held } = stored.leases;
  const cluster = await restore("create", [released]);
  const attempt = (onEvent?) =>
    withLock(cluster, "nightly", () => Promise.resolve("ran"), { onEvent });
  assert.equal((await attempt(assert.fail)).value, "ran");

  // Long enough that a slow machine cannot make the holder seem silent.
  const renew = () => {
    const renewTime = new Date().toISOString().replace("Z", "000Z");
    const spec = { ...held.spec, leaseDurationSeconds: 600, renewTime };
    return restore("replace", [{ ...held, spec }]);
  };
  await renew();
  let outcome;
  attempt().then((result) => outcome = result);
  while (!outcome) await renew();
  assert.deepEqual([outcome.acquired, outcome.holder], [false, held.spec.holderIdentity]);
});
