import assert from "node:assert/strict";
import { observe } from "../../lib/cluster/observe.ts";
import { resolveTarget } from "../../lib/cluster/target.ts";
import { watch, type WatchEvent } from "../../lib/cluster/watch.ts";
import { ApiError, CancelledError, TimeoutError } from "../../lib/core/errors.ts";
import { useSandbox } from "../support/sandbox.ts";
import {
  change,
  configMap,
  create,
  define,
  destroy,
  isWatch,
  rejection,
  through,
} from "../wait/fixtures.ts";

const sandbox = useSandbox({ controllers: false });

async function take(events: AsyncIterator<WatchEvent, void>, count: number) {
  const taken: string[] = [];
  while (taken.length < count) {
    const { value } = await events.next();
    taken.push(`${value?.type} ${value?.object.metadata.name}`);
  }
  return taken;
}

Deno.test("watch yields what exists, then each change that the selector sees", async () => {
  const cluster = await sandbox.namespace();
  const labels = { app: "x" };
  await create(cluster, configMap("a", { labels }));
  await using events = watch(cluster, { kind: "cm", labelSelector: labels });
  assert.deepEqual(await take(events, 1), ["added a"]);
  await create(cluster, configMap("unselected"));
  await change(cluster, "cm/a", { data: { n: "1" } });
  await change(cluster, "cm/a", { metadata: { labels: null } });
  assert.deepEqual(await take(events, 2), ["modified a", "deleted a"]);
});

Deno.test("watch joins an event that comes in many pieces", async () => {
  const cluster = await sandbox.namespace();
  await create(cluster, configMap("a"));
  await using events = watch(cluster, "cm/a");
  await events.next();
  const text = "é🙂\n".repeat(100_000);
  await change(cluster, "cm/a", { data: { text } });
  assert.equal((await events.next()).value?.object.data.text, text);
});

Deno.test("watch resumes after a broken connection, and misses nothing", async () => {
  const admin = await sandbox.namespace();
  await using front = await through(sandbox.kubeconfig, admin.namespace);
  await using events = watch(front.cluster, "configmaps");
  const taking = take(events, 2);
  const first = await front.openWatch();
  first.freeze();
  await create(admin, configMap("brief"));
  await destroy(admin, "cm/brief");
  first.reset();
  assert.deepEqual(await taking, ["added brief", "deleted brief"]);
});

const EXPIRED = {
  kind: "Status",
  code: 410,
  reason: "Expired",
  message: "too old resource version",
};
for (
  const [what, reply] of [
    ["a 410", { status: 410, body: EXPIRED }],
    ["an expiry inside the stream", {
      status: 200,
      body: `${JSON.stringify({ type: "ERROR", object: EXPIRED })}\n`,
    }],
    ["a reply that is not events", { status: 200, body: "<html>\n" }],
  ] as const
) {
  Deno.test(`watch lists again after ${what}, and yields the difference`, async () => {
    const admin = await sandbox.namespace();
    for (const name of ["edited", "kept", "renewed"]) await create(admin, configMap(name));
    await using front = await through(
      sandbox.kubeconfig,
      admin.namespace,
      (request) => isWatch(request) ? reply : "pass",
    );
    await using events = watch(front.cluster, "configmaps");
    await take(events, 3);
    await change(admin, "cm/edited", { data: { n: "1" } });
    await destroy(admin, "cm/renewed");
    await create(admin, configMap("renewed"));
    assert.deepEqual(await take(events, 3), [
      "deleted renewed",
      "modified edited",
      "added renewed",
    ]);
  });
}

Deno.test("observe gives up on a frozen stream and lists again", async () => {
  const admin = await sandbox.namespace();
  await using front = await through(
    sandbox.kubeconfig,
    admin.namespace,
    (request) => isWatch(request) ? "freeze" : "pass",
  );
  const scope = await resolveTarget(admin, "cm/a");
  await using seen = observe(front.cluster, scope, { pace: { seconds: 1, graceMs: 100 } });
  assert.deepEqual((await seen.next()).value, { type: "listed", objects: [] });
  const created = await create(admin, configMap("a"));
  assert.deepEqual((await seen.next()).value, { type: "listed", objects: [created] });
  assert.equal(front.watches()[0]?.query.fieldSelector, "metadata.name=a");
});

Deno.test("watch ends with its signal or its timeout", async () => {
  const controller = new AbortController();
  const events = watch(sandbox.cluster, "namespaces", { signal: controller.signal });
  await events.next();
  controller.abort();
  await assert.rejects(events.next(), CancelledError);
  await assert.rejects(watch(sandbox.cluster, "cm/none", { timeout: 100 }).next(), TimeoutError);
});

Deno.test("watch throws once its kind is no longer served", async () => {
  const cluster = await sandbox.namespace();
  await define(cluster, "example.com", "Widget");
  await using front = await through(sandbox.kubeconfig, cluster.namespace);
  const ending = rejection(watch(front.cluster, "widgets").next(), ApiError);
  await front.openWatch();
  await destroy(cluster, "crd/widgets.example.com");
  assert.equal((await ending).status, 404);
});

Deno.test("watch outlasts a restart, after which the server has forgotten its version", async () => {
  const admin = await sandbox.namespace();
  await create(admin, configMap("a"));
  await using events = watch(admin, "configmaps");
  await take(events, 1);
  await destroy(admin, "cm/a");
  await sandbox.running.restartApiServer();
  await create(admin, configMap("b"));
  assert.deepEqual(await take(events, 2), ["deleted a", "added b"]);
});
