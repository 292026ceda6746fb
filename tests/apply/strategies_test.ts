import assert from "node:assert/strict";
import { apply, connect, get, patch } from "../../mod.ts";
import {
  actions,
  configMap,
  crd,
  deployment,
  failureOf,
  service,
  smallObjects,
} from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox({ controllers: false });
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const serverSide = { strategy: "server-side" };

async function watched() {
  const { namespace } = await sandbox.namespace();
  const proxy = await startProxy(sandbox);
  const cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace });
  return {
    cluster,
    proxy,
    /** The requests of one apply. */
    async requestsOf(objects, options) {
      proxy.requests.length = 0;
      const report = await apply(cluster, objects, options);
      const all = [...proxy.requests];
      return { report, all, writes: all.filter(({ method }) => method !== "GET") };
    },
    [Symbol.asyncDispose]: () => proxy[Symbol.asyncDispose](),
  };
}

const dataOf = async (cluster, name) => (await get(cluster, `cm/${name}`)).data;

for (const strategy of ["three-way", "server-side", "patch"]) {
  Deno.test(`repeating a ${strategy} apply of 1,000 objects sends no write and under 30 requests`, async () => {
    await using test = await watched();
    const objects = smallObjects(1000);
    await apply(sandbox.cluster, objects, { strategy, namespace: test.cluster.namespace });
    const { report, all, writes } = await test.requestsOf(objects, { strategy });
    assert.deepEqual(actions(report), objects.map(() => "unchanged"));
    assert.deepEqual(writes, []);
    assert(all.length < 30, `${all.length} requests`);
  });
}

Deno.test("objects spread over many namespaces are read in one list", async () => {
  await using test = await watched();
  const spread = [];
  for (let i = 0; i < 12; i++) {
    const { namespace } = await sandbox.namespace();
    spread.push({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "a", namespace } });
  }
  await apply(test.cluster, spread);
  const { report, all } = await test.requestsOf(spread);
  assert.equal(report.changed, false);
  assert.deepEqual(all.map(({ path }) => path), ["/api/v1/serviceaccounts"]);
});

Deno.test("a few objects among many strangers are read singly", async () => {
  await using test = await watched();
  const many = (prefix, length) => Array.from({ length }, (_, i) => configMap(`${prefix}-${i}`));
  await apply(test.cluster, [...many("a-stranger", 200), ...many("ours", 10)]);
  const { report, all } = await test.requestsOf(many("ours", 10));
  assert.equal(report.changed, false);
  assert.equal(all.filter(({ query }) => query.limit).length, 1);
  assert.equal(all.length, 11);
});

Deno.test("server-side removes dropped fields, and reports conflicts unless forced", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, configMap("a", { x: "1", y: "2" }), serverSide);
  assert.deepEqual(actions(await apply(cluster, configMap("a", { x: "1" }), serverSide)), [
    "updated",
  ]);
  await patch(cluster, "cm/a", { data: { x: "theirs" } }, { fieldManager: "rival" });
  assert.match(
    (await failureOf(apply(cluster, configMap("a", { x: "1" }), serverSide))).message,
    /conflict with "rival"/,
  );
  await apply(cluster, configMap("a", { x: "1" }), { ...serverSide, forceConflicts: true });
  assert.deepEqual(await dataOf(cluster, "a"), { x: "1" });
});

Deno.test("server-side notices a key dropped from a map that is owned whole", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, service("s", { selector: { a: "1", b: "2" } }), serverSide);
  await apply(cluster, service("s", { selector: { a: "1" } }), serverSide);
  assert.deepEqual((await get(cluster, "svc/s")).spec.selector, { a: "1" });
});

Deno.test("server-side takes over from three-way and from kubectl with no force", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, configMap("ours", { x: "1", y: "2" }));
  const stdin = JSON.stringify(configMap("theirs", { x: "1", y: "2" }));
  await sandbox.kubectl(["apply", "-n", cluster.namespace, "-f", "-"], { stdin, check: true });
  for (const name of ["ours", "theirs"]) {
    await patch(cluster, `cm/${name}`, { data: { foreign: "kept" } });
    const preview = await apply(cluster, configMap(name, { x: "3" }), {
      ...serverSide,
      dryRun: true,
    });
    const real = await apply(cluster, configMap(name, { x: "3" }), serverSide);
    assert.deepEqual(preview.results[0].diff, real.results[0].diff);
    assert.deepEqual(await dataOf(cluster, name), { x: "3", foreign: "kept" });
  }
});

Deno.test("an object that outgrows the annotation, and shrinks again, loses its dropped fields", async () => {
  await using test = await watched();
  const { cluster } = test;
  const big = "x".repeat(300_000);
  for (
    const data of [{ a: "1" }, { big, b: "1" }, { big, c: "1" }, { d: "1" }, { e: "1" }, { big }]
  ) {
    await apply(cluster, configMap("grows", data));
    const live = await get(cluster, "cm/grows");
    assert.deepEqual(Object.keys(live.data).sort(), Object.keys(data).sort());
    assert.equal(LAST_APPLIED in (live.metadata.annotations ?? {}), !data.big);
    assert.deepEqual((await test.requestsOf(configMap("grows", data))).writes, []);
  }
});

Deno.test("patch keeps omitted fields, and falls back to a merge patch on 415 alone", async () => {
  await using test = await watched();
  const { cluster } = test;
  const gadget = (spec) => ({
    apiVersion: "example.com/v1",
    kind: "Gadget",
    metadata: { name: "g" },
    spec,
  });
  await apply(cluster, [crd("Gadget"), gadget({ a: 1 }), deployment("web")]);
  const { writes } = await test.requestsOf(gadget({ b: 2 }), { strategy: "patch" });
  assert.deepEqual(writes.map(({ status }) => status), [415, 200]);
  assert.deepEqual((await get(cluster, "gadget/g")).spec, { a: 1, b: 2 });

  test.proxy.requests.length = 0;
  await failureOf(apply(cluster, deployment("web", { replicas: -1 }), { strategy: "patch" }));
  assert.deepEqual(
    test.proxy.requests.filter(({ method }) => method === "PATCH").map(({ status }) => status),
    [422],
  );
  await failureOf(
    apply(cluster, gadget({ c: 3 }), { strategy: "patch", patchTypes: ["strategic"] }),
  );
});

Deno.test("replace makes an object exactly the manifest, custom kinds too", async () => {
  const cluster = await sandbox.namespace();
  const gizmo = (spec) => ({
    apiVersion: "example.com/v1",
    kind: "Gizmo",
    metadata: { name: "g" },
    spec,
  });
  const replace = { strategy: "replace" };
  await apply(cluster, [crd("Gizmo"), gizmo({ a: 1 })], replace);
  assert.deepEqual(actions(await apply(cluster, gizmo({ b: 2 }), replace)), ["replaced"]);
  assert.deepEqual((await get(cluster, "gizmo/g")).spec, { b: 2 });
  assert.deepEqual(actions(await apply(cluster, gizmo({ b: 2 }), replace)), ["unchanged"]);
});

Deno.test("no strategy writes in a dry run", async () => {
  const cluster = await sandbox.namespace();
  const { object } = (await apply(cluster, configMap("a", { x: "1" }))).results[0];
  for (const strategy of ["three-way", "server-side", "patch", "replace"]) {
    const report = await apply(cluster, [configMap("a", { x: "2" }), configMap("b")], {
      strategy,
      dryRun: true,
    });
    assert.deepEqual(report.results.map(({ changed }) => changed), [true, true]);
    assert.deepEqual(await get(cluster, "cm/a"), object);
    assert.equal(await get(cluster, "cm/b"), undefined);
  }
});
