// What 0.1.0 left in a cluster, read back from one that it ran against.
import assert from "node:assert/strict";
import { apply, connect, get, waitFor, withLock } from "../../mod.ts";
import { actions, configMap, crd, namespace } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import stored from "./0.1.0/stored.json" with { type: "json" };
import f2a1f85 from "./f2a1f85.json" with { type: "json" };
import f915068 from "./f915068.json" with { type: "json" };

const ELSEWHERE = { f2a1f85, f915068 };
const sandbox = useSandbox({ controllers: false });

/** Creates the objects exactly as they were, with nothing of today's added. */
async function restore(objects) {
  await apply(sandbox.cluster, [namespace("shop"), namespace("other"), crd("Widget")]);
  await waitFor(sandbox.cluster, "crd/widgets.example.com");
  const stdin = objects.map((object) => JSON.stringify(object)).join("\n");
  await sandbox.kubectl(["create", "-f", "-"], { stdin, check: true });
  return await connect({ kubeconfig: sandbox.kubeconfig, namespace: "shop" });
}

Deno.test("a set that 0.1.0 applied repeats as unchanged, loses dropped fields, and is pruned", async () => {
  await using cluster = await restore(stored.objects);
  const inputs = structuredClone(stored.inputs);
  const options = { prune: "shop" };
  assert.deepEqual(actions(await apply(cluster, inputs, options)), inputs.map(() => "unchanged"));

  for (const { data, stringData, spec } of inputs) {
    delete (data ?? stringData ?? spec ?? {}).dropped;
  }
  await apply(cluster, inputs, options);
  assert.deepEqual((await get(cluster, "cm/settings")).data, inputs[0].data);
  assert.deepEqual((await get(cluster, "secret/db")).data, { user: btoa("shop") });
  assert.deepEqual((await get(cluster, "widget/gear")).spec, { teeth: 12 });

  const report = await apply(cluster, configMap("new"), options);
  assert.deepEqual(actions(report), ["created", ...inputs.map(() => "deleted")]);
  for (const input of inputs) assert.equal(await get(cluster, input), undefined);
});

Deno.test("a Lease that 0.1.0 released is free, and one that it renews is respected", async () => {
  const { released, held } = stored.leases;
  await using cluster = await restore([released]);
  const attempt = (onEvent?) =>
    withLock(cluster, "nightly", () => Promise.resolve("ran"), { onEvent });
  assert.equal((await attempt(assert.fail)).value, "ran");

  const path = "/apis/coordination.k8s.io/v1/namespaces/shop/leases/nightly";
  const renew = (changes) =>
    cluster.request(path, {
      method: "PATCH",
      contentType: "application/merge-patch+json",
      body: { spec: { ...held.spec, ...changes } },
    });
  // Long enough that a slow machine cannot make the holder seem silent.
  await renew({ leaseDurationSeconds: 600 });
  let outcome;
  const rival = attempt().then((result) => outcome = result);
  while (!outcome) {
    const renewTime = new Date().toISOString().replace("Z", "000Z");
    await Promise.race([rival, new Promise((resolve) => setTimeout(resolve, 50))]);
    await renew({ leaseDurationSeconds: 600, renewTime });
  }
  assert.deepEqual([outcome.acquired, outcome.holder], [false, held.spec.holderIdentity]);

  await renew({});
  assert.equal((await attempt()).value, "ran");
});

Deno.test("the JSON report keeps every field that 0.1.0 printed", async () => {
  await apply(sandbox.cluster, configMap("report", { mode: "fast" }));
  const { stdout } = await sandbox.keelson(["apply", "-f", "-", "-o", "json"], {
    stdin: JSON.stringify(configMap("report", { mode: "slow" })),
    check: true,
  });
  const { changed, durationMs, results: [{ object, ...result }] } = JSON.parse(stdout);
  assert.deepEqual([changed, typeof durationMs, object.data], [true, "number", { mode: "slow" }]);
  assert.deepEqual(result, {
    ...result,
    ref: { apiVersion: "v1", kind: "ConfigMap", name: "report", namespace: "default" },
    action: "updated",
    changed: true,
    diff: { before: { data: { mode: "fast" } }, after: { data: { mode: "slow" } } },
    warnings: [],
  });
});

for (const [commit, { namespace: home, prune, inputs, objects }] of Object.entries(ELSEWHERE)) {
  Deno.test(`a set that ${commit} recorded away from its members prunes exactly those`, async () => {
    await apply(sandbox.cluster, namespace(home));
    const stdin = objects.map((object) => JSON.stringify(object)).join("\n");
    await sandbox.kubectl(["create", "-f", "-"], { stdin, check: true });
    const options = { namespace: home, prune };
    assert.equal((await apply(sandbox.cluster, inputs, options)).changed, false);

    await using cluster = await connect({ kubeconfig: sandbox.kubeconfig, namespace: home });
    const { results } = await apply(cluster, inputs[0], { prune });
    assert.deepEqual(results.map(({ action, ref }) => `${action} ${ref.name}`), [
      "unchanged kept",
      "deleted dropped",
      "deleted login",
    ]);
    assert(await get(cluster, "cm/bystander"));
    assert.equal((await withLock(cluster, "nightly", () => "ran")).value, "ran");
  });
}
