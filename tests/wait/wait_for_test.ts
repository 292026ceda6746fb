// With no controller running, each test writes the statuses itself and so decides every step.
import assert from "node:assert/strict";
import { resolveTarget } from "../../lib/cluster/target.ts";
import { mapConcurrently } from "../../lib/core/concurrency.ts";
import {
  CancelledError,
  FailedError,
  InputError,
  KeelsonError,
  TimeoutError,
} from "../../lib/core/errors.ts";
import type { KubeObject } from "../../lib/core/object.ts";
import { refOf } from "../../lib/core/ref.ts";
import { waitAll } from "../../lib/wait/wait_all.ts";
import { waitFor } from "../../lib/wait/wait_for.ts";
import { useSandbox } from "../support/sandbox.ts";
import {
  change,
  configMap,
  create,
  define,
  deployment,
  destroy,
  podTemplate,
  progress,
  rejection,
  rollOut,
  through,
} from "./fixtures.ts";

const sandbox = useSandbox({ controllers: false });
const held = { finalizers: ["example.com/hold"] };
const release = { metadata: { finalizers: null } };

Deno.test("waitFor waits for a name to appear, and reports only changes of state", async () => {
  const cluster = await sandbox.namespace();
  const { onEvent, reasons, until } = progress();
  const waiting = waitFor(cluster, "deploy/web", { onEvent });
  await until(/not found/);
  await create(cluster, deployment("web"));
  await change(cluster, "deploy/web", { metadata: { labels: { noise: "1" } } });
  await rollOut(cluster, "web");
  const web: KubeObject = await waiting;
  assert.equal(web.status.availableReplicas, 1);
  assert.deepEqual(reasons, ["not found", "generation 1, controller saw none", "1 of 1 available"]);
});

Deno.test("waitFor gives a list for a selector or several targets", async () => {
  const cluster = await sandbox.namespace();
  const target = { kind: "cm", labelSelector: "app=a" };
  const error = await rejection(waitFor(cluster, target, { timeout: 0 }), TimeoutError);
  assert.match(error.message, /nothing matches/);
  assert.equal(await waitFor(cluster, target, { for: "deleted", timeout: 0 }), undefined);
  await create(cluster, configMap("a", { labels: { app: "a" } }));
  await create(cluster, configMap("b"));
  const names = (objects: KubeObject[]) => objects.map(({ metadata }) => metadata.name);
  assert.deepEqual(names(await waitFor(cluster, target)), ["a"]);
  assert.deepEqual(names(await waitFor(cluster, ["cm/b", target, "cm/b"])), ["b", "a", "b"]);
  assert.deepEqual(await waitFor(cluster, []), []);
});

Deno.test("waitFor follows many objects of a kind with one list and one watch", async () => {
  const admin = await sandbox.namespace();
  const names = Array.from({ length: 40 }, (_, i) => `web-${i}`);
  await mapConcurrently(names, 8, (name) => create(admin, deployment(name)));
  await using front = await through(sandbox.kubeconfig, admin.namespace);
  const waiting = waitFor(front.cluster, names.map((name) => `deploy/${name}`));
  await front.openWatch();
  await mapConcurrently(names, 8, (name) => rollOut(admin, name));
  assert.deepEqual((await waiting).map(({ metadata }) => metadata.name), names);
  const reads = front.proxy.requests.filter(({ path }) => path.includes("/deployments"));
  assert.deepEqual(reads.map(({ query }) => query.watch), [undefined, "true"]);
});

Deno.test("waitFor with a timeout of 0 looks once", async () => {
  const admin = await sandbox.namespace();
  await create(admin, configMap("a"));
  await using front = await through(sandbox.kubeconfig, admin.namespace);
  assert.equal((await waitFor(front.cluster, "cm/a", { timeout: 0 })).metadata.name, "a");
  assert.equal(front.proxy.requests.filter(({ path }) => path.includes("/configmaps")).length, 1);
});

Deno.test("waitFor fails when the object that it was given is deleted or replaced", async () => {
  const cluster = await sandbox.namespace();
  const first = await create(cluster, deployment("web"));
  const { onEvent, until } = progress();
  const failure = rejection(waitFor(cluster, first, { onEvent }), FailedError);
  await until(/controller saw none/);
  await destroy(cluster, "deploy/web");
  assert.match((await failure).message, /Deployment test-\d+\/web to be ready: it was deleted$/);
  assert.equal((await failure).object?.metadata.uid, first.metadata.uid);

  await create(cluster, deployment("web"));
  await rollOut(cluster, "web");
  await assert.rejects(waitFor(cluster, first), /replaced by another/);
  await waitFor(cluster, first, { for: "deleted", timeout: 0 });
});

Deno.test("waitFor does not trust the status of the object that it was given", async () => {
  const cluster = await sandbox.namespace();
  await create(cluster, deployment("web"));
  const wasReady = await rollOut(cluster, "web");
  await change(cluster, "deploy/web", { spec: { replicas: 2 } });
  await assert.rejects(
    waitFor(cluster, wasReady, { timeout: 0 }),
    /generation 2, controller saw 1/,
  );
});

Deno.test("waitFor waits past a name that is being deleted, for its replacement", async () => {
  const cluster = await sandbox.namespace();
  await create(cluster, configMap("a", held, { on: "yes" }));
  await destroy(cluster, "cm/a");
  const { onEvent, until } = progress();
  const waiting = waitFor(cluster, "cm/a", { for: ({ data }) => data.on === "yes", onEvent });
  await until(/being deleted/);
  await change(cluster, "cm/a", release);
  const second = await create(cluster, configMap("a", {}, { on: "yes" }));
  assert.equal((await waiting).metadata.uid, second.metadata.uid);
});

Deno.test("waitFor names the finalizers that hold up a deletion", async () => {
  const cluster = await sandbox.namespace();
  await create(cluster, configMap("a", held));
  await destroy(cluster, "cm/a");
  const error = await rejection(
    waitFor(cluster, "cm/a", { for: "deleted", timeout: 0 }),
    TimeoutError,
  );
  assert.match(
    error.message,
    /to be deleted: being deleted, held by 1 finalizer\n[^]*example.com\/hold/,
  );
  const { onEvent, until } = progress();
  const waiting = waitFor(cluster, "cm/a", { for: "deleted", onEvent });
  await until(/being deleted/);
  await change(cluster, "cm/a", release);
  assert.equal(await waiting, undefined);
});

Deno.test("waitFor does not take leaving a selector for deletion", async () => {
  const cluster = await sandbox.namespace();
  for (const name of ["a", "b"]) await create(cluster, configMap(name, { labels: { app: "x" } }));
  await create(cluster, configMap("bystander"));
  const { onEvent, until } = progress();
  const waiting = waitFor(cluster, { kind: "cm", labelSelector: "app=x" }, {
    for: "deleted",
    onEvent,
  });
  await until(/^2 left/);
  await change(cluster, "cm/a", { metadata: { labels: null } });
  await destroy(cluster, "cm/b");
  await until(/^1 left; a: it exists/);
  await destroy(cluster, "cm/a");
  await waiting;
});

Deno.test("waitFor does not take a mistyped kind for deleted, and lists every bad target", async () => {
  const waiting = waitFor(sandbox.cluster, ["deploymnet/web", "cm/"], { for: "deleted" });
  const { problems, message } = await rejection(waiting, InputError);
  assert.equal(problems.length, 2);
  assert.match(message, /no kind "deploymnet"/);
});

Deno.test("waitFor refuses an unknown option, which would leave it waiting for ready", async () => {
  const options = { timeout: 0, condition: "Synced" };
  const { message } = await rejection(waitFor(sandbox.cluster, "ns/default", options), InputError);
  assert.match(message, /Unknown option "condition"/);
});

Deno.test("waitAll takes an unserved kind for deleted only if the object once existed", async () => {
  const cluster = await sandbox.namespace();
  await define(cluster, "gone.example.com", "Relic");
  const written = await create(cluster, {
    apiVersion: "gone.example.com/v1",
    kind: "Relic",
    metadata: { name: "a" },
  });
  const scope = await resolveTarget(cluster, written);
  await destroy(cluster, "crd/relics.gone.example.com");
  await waitFor(cluster, "crd/relics.gone.example.com", { for: "deleted" });
  const options = { for: "deleted", signal: cluster.signal } as const;
  assert.deepEqual(await waitAll(cluster, [{ scope, written }], options), [{ objects: [] }]);
  // Discovery may lag, so the kind of a manifest can have gone after it was looked up.
  const earlier = { ...written, metadata: { name: "a" } };
  assert.deepEqual(await waitAll(cluster, [{ scope, earlier }], options), [{ objects: [] }]);
  const [unknown] = await waitAll(cluster, [{ scope }], options);
  assert.match(String(unknown?.error), /404/);
});

Deno.test("waitFor returns a Secret's real values, and masks them in errors", async () => {
  const cluster = await sandbox.namespace();
  await create(cluster, {
    kind: "Secret",
    metadata: { name: "s" },
    stringData: { key: "hunter2" },
  });
  const secret = await waitFor(cluster, "secret/s", {
    for: ({ data }) => atob(data.key) === "hunter2",
  });
  assert.equal(atob(secret.data.key), "hunter2");
  const late = await rejection(
    waitFor(cluster, "secret/s", { for: () => false, timeout: 0 }),
    TimeoutError,
  );
  assert.deepEqual(late.object?.data, { key: "***" });
  const thrown = await rejection(
    waitFor(cluster, "secret/s", { for: ({ data }) => JSON.parse(atob(data.key)) }),
    KeelsonError,
  );
  assert.match(thrown.message, /predicate threw/);
  assert.doesNotMatch(Deno.inspect(thrown), /hunter2/);
});

Deno.test("waitFor refuses an async predicate, whose promise would always count as true", async () => {
  const goal = (() => Promise.resolve(false)) as never;
  await assert.rejects(waitFor(sandbox.cluster, "ns/default", { for: goal }), /must not be async/);
});

Deno.test("waitFor ends with the caller's signal, and keeps the last object", async () => {
  const cluster = await sandbox.namespace();
  await create(cluster, deployment("web"));
  const controller = new AbortController();
  const options = { signal: controller.signal, onEvent: () => controller.abort("enough") };
  const error = await rejection(waitFor(cluster, "deploy/web", options), CancelledError);
  assert.equal(error.cause, "enough");
  assert.equal(error.object?.metadata.name, "web");
});

Deno.test("waitAll sends nothing for what was written ready, and stops at a failure", async () => {
  const admin = await sandbox.namespace();
  const written = await create(admin, configMap("a"));
  await using front = await through(sandbox.kubeconfig, admin.namespace);
  const { signal } = admin;
  const item = { scope: await resolveTarget(admin, written), written };
  assert.deepEqual(await waitAll(front.cluster, [item], { signal }), [{ objects: [written] }]);
  assert.deepEqual(front.proxy.requests, []);

  const absent = { scope: await resolveTarget(admin, "cm/absent") };
  const goal = () => ({ state: "failed", reason: "3 of 2 wanted" } as const);
  const [first, second] = await waitAll(admin, [item, absent], { for: goal, signal });
  assert.match(String(first?.error), /^FailedError.*: 3 of 2 wanted$/);
  assert.deepEqual(second, { objects: [], pending: true });
});

Deno.test("waitFor does not take a server's pod that was shut down for completed", async () => {
  const cluster = await sandbox.namespace();
  await create(cluster, {
    kind: "Pod",
    metadata: { name: "db-0", ...held },
    spec: podTemplate("db").spec,
  });
  await destroy(cluster, "pod/db-0");
  await change(cluster, "pod/db-0", { status: { phase: "Succeeded" } }, "status");
  await assert.rejects(waitFor(cluster, "pod/db-0", { timeout: 0 }), /no replacement/);
});

Deno.test("waitFor judges the last state of an object, which only its deletion shows", async () => {
  const cluster = await sandbox.namespace();
  await create(cluster, configMap("a"));
  const { onEvent, until } = progress();
  const first = await change(cluster, "cm/a", { data: { n: "1" } });
  const isLater = ({ metadata }: KubeObject) =>
    metadata.resourceVersion !== first.metadata.resourceVersion;
  const waiting = waitFor(cluster, "cm/a", { for: isLater, onEvent });
  await until(/false/);
  await destroy(cluster, "cm/a");
  assert.equal((await waiting).metadata.uid, first.metadata.uid);
});

Deno.test("waitFor returns the shape that its type promises, for each form of target", async () => {
  const cluster = await sandbox.namespace();
  const manifest = configMap("a");
  const object = await create(cluster, manifest);
  const singles: { metadata: { name: string } }[] = [
    await waitFor(cluster, "cm/a"),
    await waitFor(cluster, { kind: "cm", name: "a" }, { for: "exists" }),
    await waitFor(cluster, { kind: "ConfigMap", metadata: { name: "a" } }),
    await waitFor(cluster, object),
    await waitFor(cluster, refOf(object)),
  ];
  const lists: { metadata: { name: string } }[][] = [
    await waitFor(cluster, { kind: "cm" }),
    await waitFor(cluster, { kind: "cm", fieldSelector: "metadata.name=a" }),
    await waitFor(cluster, [manifest]),
  ];
  for (const single of singles) assert.deepEqual(single, object);
  for (const list of lists) assert.deepEqual(list, [object]);
});

Deno.test("keelson wait takes --all, -A and a filter, and a timeout gives the value", async () => {
  const [here, there] = await Promise.all([sandbox.namespace(), sandbox.namespace()]);
  const wait = (line: string) =>
    sandbox.keelson(["wait", "-n", here.namespace, "--timeout=0", ...line.split(" ")]);
  const labels = { team: here.namespace };
  await create(here, configMap("a", { labels }, { on: "yes" }));
  await create(there, configMap("b", { labels }, { on: "no" }));
  await create(here, deployment("web"));
  const [all, everywhere, filtered, mixed] = await Promise.all([
    wait("cm --all --for jsonpath={.data.on}=yes --no-logs"),
    waitFor(here, { kind: "cm", labelSelector: labels }, { allNamespaces: true }),
    wait(
      'deploy/web --for jsonpath={.spec.template.spec.containers[?(@.name=="app")].image}=app:2',
    ),
    wait("cm/a --all"),
  ]);
  assert.deepEqual([all.code, all.stdout], [0, `met  ConfigMap ${here.namespace}/a\n`]);
  assert.deepEqual(everywhere.map(({ metadata }) => metadata.name).sort(), ["a", "b"]);
  assert.equal(filtered.code, 4);
  assert.match(filtered.stderr, /Timed out .*\.image} is "app:1", not "app:2"/);
  assert.deepEqual([mixed.code, /either names or --all/.test(mixed.stderr)], [2, true]);
  await assert.rejects(waitFor(here, "cm/a", { allNamespaces: true }), InputError);
});
