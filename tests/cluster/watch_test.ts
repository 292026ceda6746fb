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
const KEPT = { name: "kept", resourceVersion: "1" };
const deletionOf = (object: object) => ({
  status: 200,
  body: `${JSON.stringify({ type: "DELETED", object })}\n`,
});
for (
  const [what, reply] of [
    ["a 410", { status: 410, body: EXPIRED }],
    ["an expiry inside the stream", {
      status: 200,
      body: `${JSON.stringify({ type: "ERROR", object: EXPIRED })}\n`,
    }],
    ["a page", { status: 200, body: "<html>\n" }],
    ["a page of one line", { status: 200, body: "<html></html>" }],
    ["empty replies", { status: 200, body: "" }],
    ["an event about no object", deletionOf({ kind: "Status", metadata: {} })],
    ["an event about another kind", deletionOf({ kind: "Pod", metadata: KEPT })],
  ] as const
) {
  Deno.test(`watch lists again after ${what}, yields the difference and warns`, async () => {
    const admin = await sandbox.namespace();
    for (const name of ["edited", "kept", "renewed"]) await create(admin, configMap(name));
    await using front = await through(
      sandbox.kubeconfig,
      admin.namespace,
      (request) => isWatch(request) ? reply : "pass",
    );
    const warnings: string[] = [];
    await using events = watch(front.cluster, "configmaps", {
      onEvent: (event) => event.type === "warning" && warnings.push(event.message),
    });
    await take(events, 3);
    await change(admin, "cm/edited", { data: { n: "1" } });
    await destroy(admin, "cm/renewed");
    await create(admin, configMap("renewed"));
    assert.deepEqual(await take(events, 3), [
      "deleted renewed",
      "modified edited",
      "added renewed",
    ]);
    assert.match(
      warnings.join("\n"),
      /^The watch of ConfigMap .* may miss states: .*listed again$/,
    );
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
  const again = { type: "listed", objects: [created], gap: "interrupted" };
  assert.deepEqual((await seen.next()).value, again);
  assert.equal(front.watches()[0]?.query.fieldSelector, "metadata.name=a");
});

Deno.test("observe keeps every change for a consumer that is slower than its watches", async () => {
  const admin = await sandbox.namespace();
  await create(admin, configMap("a"));
  await using front = await through(sandbox.kubeconfig, admin.namespace);
  const scope = await resolveTarget(admin, "cm/a");
  await using seen = observe(front.cluster, scope, { pace: { seconds: 3, graceMs: 5000 } });
  await seen.next();
  const first = seen.next();
  const numbers = Array.from({ length: 400 }, (_, n) => `${n}`);
  for (const n of numbers) await change(admin, "cm/a", { data: { n } });
  await front.openWatch(front.watches().length + 1);
  // What was not read by now is lost, as when the server's history has moved on.
  front.proxy.intercept = (request) => isWatch(request) ? { status: 410, body: EXPIRED } : "pass";
  front.watches().at(-1)?.reset();
  const changes = await Promise.all([first, ...numbers.slice(1).map(() => seen.next())]);
  assert.deepEqual(changes.map(({ value }) => "object" in value && value.object.data.n), numbers);
});

Deno.test("watch resumes after a proxy's 503, and misses nothing", async () => {
  const admin = await sandbox.namespace();
  const answers = [{ status: 503 }];
  await using front = await through(sandbox.kubeconfig, admin.namespace, async (request) => {
    if (!isWatch(request) || answers.length === 0) return "pass";
    await create(admin, configMap("brief"));
    await destroy(admin, "cm/brief");
    return answers.shift();
  });
  await using events = watch(front.cluster, "configmaps");
  assert.deepEqual(await take(events, 2), ["added brief", "deleted brief"]);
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
