// Options that mean the same in every call that takes them.
import assert from "node:assert/strict";
import * as keelson from "../../mod.ts";
import { SMALL_CRDS, vm } from "../kubevirt/lifecycle_stand_in.ts";
import { configMap, failureOf, job } from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox({ controllers: false });
const { apply, formatReport, TimeoutError } = keelson;

Deno.test("the report and the results of a dry run say so, and those of a real run do not", async () => {
  const cluster = await sandbox.namespace();
  for (const dryRun of [true, false]) {
    const report = await apply(cluster, configMap("a"), { dryRun });
    await apply(cluster, configMap(`b-${dryRun}`));
    const patched = await keelson.patch(cluster, `cm/b-${dryRun}`, { data: { a: "b" } }, {
      dryRun,
    });
    const started = await keelson.runJob(cluster, job("once"), { dryRun, wait: false });
    assert.equal(report.dryRun, dryRun);
    for (const outcome of [report, report.results[0], patched, started]) {
      for (const line of formatReport(outcome).split("\n")) {
        assert.equal(line.endsWith(" (dry run)"), dryRun, line);
      }
    }
  }
});

Deno.test("timeout ends every read that gets no answer", async () => {
  const silence = Promise.withResolvers<"pass">();
  await using proxy = await startProxy(sandbox, { intercept: () => silence.promise });
  using cluster = await keelson.connect({ kubeconfig: proxy.kubeconfig });
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => silence.promise.then(() => new Response()),
  );
  const url = `http://127.0.0.1:${server.addr.port}`;
  const options = { timeout: 50 };
  try {
    await assert.rejects(keelson.get(cluster, "cm/a", options), TimeoutError);
    await assert.rejects(keelson.list(cluster, "cm", options), TimeoutError);
    await assert.rejects(keelson.canI(cluster, "get", "cm", options), TimeoutError);
    await assert.rejects(keelson.pullSchemas(cluster, options), TimeoutError);
    for (const load of [keelson.loadManifests, keelson.loadSchemas, keelson.loadNodePools]) {
      await assert.rejects(load(url, options), TimeoutError);
    }
  } finally {
    silence.resolve("pass");
  }
});

Deno.test("stuckTimeout ends the wait of an operation, and of a deletion that is held", async () => {
  const cluster = await sandbox.namespace();
  const options = { wait: true, stuckTimeout: 300, timeout: "1m" };
  const spec = { containers: [{ name: "a", image: "a" }] };
  await apply(cluster, [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } },
    { apiVersion: "v1", kind: "Pod", metadata: { name: "a" }, spec },
    configMap("held", {}, { finalizers: ["example.com/held"] }),
  ]);
  const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }];
  const status = { subresource: "status", type: "merge" };
  await keelson.patch(cluster, "pod/a", { status: { conditions } }, status);
  const labelled = await failureOf(keelson.label(cluster, "pod/a", { a: "b" }, options));
  assert.match(labelled.message, /stuck for/);
  const removed = await failureOf(keelson.remove(cluster, "cm/held", options));
  assert.match(removed.message, /stuck for .*finalizer/);
});

Deno.test("allNamespaces selects VMs in every namespace", async () => {
  const clusters = [await sandbox.namespace(), await sandbox.namespace()];
  for (const cluster of clusters) await apply(cluster, [...SMALL_CRDS, vm("web")]);
  // Nothing serves the verb here, so the selection shows in the report of the failure.
  const options = { all: true, allNamespaces: true };
  const { report } = await failureOf(keelson.stopVm(clusters[0], {}, options));
  assert.deepEqual(
    report.results.map(({ ref }) => ref.namespace).sort(),
    clusters.map(({ namespace }) => namespace).sort(),
  );
});
