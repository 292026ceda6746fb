import assert from "node:assert/strict";
import {
  apply,
  connect,
  get,
  InputError,
  list,
  patch,
  remove,
  TimeoutError,
  watch,
} from "../../mod.ts";
import {
  actions,
  configMap,
  crd,
  deployment,
  failureOf,
  job,
  namespace,
} from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox();

Deno.test("remove takes manifests, names and selectors, and a repeat changes nothing", async () => {
  const cluster = await sandbox.namespace();
  const labelled = configMap("c", {}, { labels: { old: "yes" } });
  await apply(cluster, [configMap("a"), configMap("b"), labelled, configMap("kept")]);
  const targets = ["cm/b", configMap("a"), { kind: "cm", labelSelector: { old: "yes" } }];
  assert.deepEqual(actions(await remove(cluster, targets, { dryRun: true })), [
    "deleted",
    "deleted",
    "deleted",
  ]);
  const report = await remove(cluster, targets, { wait: true });
  assert.deepEqual(report.results.map(({ ref, action }) => `${action} ${ref.name}`), [
    "deleted b",
    "deleted a",
    "deleted c",
  ]);
  assert.deepEqual(actions(await remove(cluster, targets)), ["unchanged", "unchanged"]);
  assert(await get(cluster, "cm/kept"));
});

Deno.test("a name or selector that went missing never means every object", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, deployment("kept"));
  const slips = [
    "deploy",
    "deploy/",
    { kind: "deploy", name: undefined },
    { kind: "deploy", nmae: "x" },
    { kind: "deploy", labelSelector: "" },
    { kind: "deploy", labelSelector: {} },
    { kind: "deploy", fieldSelector: " " },
    { kind: "deploy", labelSelector: { app: "x,app!=x" } },
    { kind: "Deployment", metadata: {} },
    "deplyoment/kept",
  ];
  for (const slip of slips) {
    await assert.rejects(remove(cluster, slip), InputError, JSON.stringify(slip));
  }
  assert.deepEqual(actions(await remove(cluster, "deploy", { all: true })), ["deleted"]);
});

Deno.test("remove deletes instances before their CRD, and can be repeated once the CRD is gone", async () => {
  const thing = {
    apiVersion: "example.com/v1",
    kind: "Thing",
    metadata: { name: "t", namespace: "things" },
  };
  const input = [namespace("things"), crd("Thing"), thing];
  await apply(sandbox.cluster, input);
  assert.deepEqual(actions(await remove(sandbox.cluster, input.slice(1), { wait: true })), [
    "deleted",
    "deleted",
  ]);
  assert.equal((await remove(sandbox.cluster, input.slice(1))).changed, false);
});

Deno.test("the propagation policy decides whether a Job's pods go with it", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [job("orphaned"), job("cascaded")], { wait: true });
  await remove(cluster, "job/orphaned", { propagationPolicy: "Orphan", wait: true });
  await remove(cluster, "job/cascaded", { propagationPolicy: "Foreground", wait: true });
  assert.deepEqual((await list(cluster, "pods")).map((pod) => pod.metadata.labels.app), [
    "orphaned",
  ]);
});

Deno.test("the grace period reaches the server", async () => {
  const cluster = await sandbox.namespace();
  // A pod that has no node is deleted at once.
  const spec = { nodeName: "absent", containers: [{ name: "main", image: "app" }] };
  await apply(cluster, { apiVersion: "v1", kind: "Pod", metadata: { name: "p" }, spec });
  // The simulated node ends the grace period at once, so only a watch is sure to see it.
  for await (const { type, object } of watch(cluster, "pod/p")) {
    if (type === "added") await remove(cluster, "pod/p", { gracePeriodSeconds: 77 });
    const { deletionTimestamp, deletionGracePeriodSeconds } = object.metadata;
    if (deletionTimestamp) return assert.equal(deletionGracePeriodSeconds, 77);
  }
});

Deno.test("a wait for a held object names its finalizer and leaves it on", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, configMap("held", {}, { finalizers: ["example.com/hold"] }));
  const error = await failureOf(remove(cluster, "cm/held", { wait: true, timeout: "2s" }));
  assert(error.cause instanceof TimeoutError);
  assert.match(error.message, /example.com\/hold/);
  assert.deepEqual(actions(await remove(cluster, "cm/held")), ["unchanged"]);
  await patch(cluster, "cm/held", { metadata: { finalizers: null } });
  assert.equal(await get(cluster, "cm/held"), undefined);
});

Deno.test("a repeated DELETE spares a new object of the same name", async () => {
  const direct = await sandbox.namespace();
  await apply(direct, configMap("a", { generation: "old" }));
  let deletes = 0;
  await using proxy = await startProxy(sandbox, {
    async intercept({ method }) {
      if (method !== "DELETE") return;
      if (deletes++ === 0) return "drop-reply";
      await apply(direct, configMap("a", { generation: "new" }));
    },
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: direct.namespace });
  assert.deepEqual(actions(await remove(cluster, "cm/a")), ["deleted"]);
  assert.deepEqual((await get(direct, "cm/a")).data, { generation: "new" });
});

Deno.test("remove and delete -A take a selection across namespaces, and no name or manifest", async () => {
  const clusters = [await sandbox.namespace(), await sandbox.namespace()];
  const doomed = (wave) => configMap(wave, {}, { labels: { wave } });
  for (const cluster of clusters) await apply(cluster, ["one", "two", "kept"].map(doomed));
  const target = { kind: "ConfigMap", labelSelector: { wave: "one" } };
  const options = { allNamespaces: true };
  const report = await remove(sandbox.cluster, target, options);
  assert.deepEqual(
    report.results.map(({ action, ref }) => [action, ref.namespace]).sort(),
    clusters.map(({ namespace }) => ["deleted", namespace]).sort(),
  );
  assert(report.changed && !(await remove(sandbox.cluster, target, options)).changed);
  for (const one of ["cm/kept", doomed("kept")]) {
    await assert.rejects(remove(clusters[0], one, options), InputError);
  }
  await sandbox.keelson(["delete", "cm", "-A", "-l", "wave=two", "--ignore-not-found"], {
    check: true,
  });
  const left = await list(sandbox.cluster, { kind: "cm", labelSelector: "wave" }, options);
  assert.deepEqual(left.map(({ metadata }) => metadata.name), ["kept", "kept"]);
});
