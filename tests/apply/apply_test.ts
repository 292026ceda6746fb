import assert from "node:assert/strict";
import {
  appendHash,
  apply,
  CancelledError,
  connect,
  FailedError,
  get,
  InputError,
  list,
  parseManifests,
  TimeoutError,
} from "../../mod.ts";
import {
  actions,
  configMap,
  crd,
  deployment,
  failureOf,
  job,
  namespace,
  secret,
} from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox();

Deno.test("apply creates, updates, then reports no change, and leaves its input alone", async () => {
  const cluster = await sandbox.namespace();
  const input = [deployment("web"), configMap("a", { x: "1", y: "2" })];
  const copy = structuredClone(input);
  assert.deepEqual(actions(await apply(cluster, input)), ["created", "created"]);
  assert.deepEqual(input, copy);

  const edited = [input[0], configMap("a", { x: "3" })];
  const report = await apply(cluster, edited);
  assert.deepEqual(actions(report), ["unchanged", "updated"]);
  assert.deepEqual(report.results[1].diff, {
    before: { data: { x: "1", y: "2" } },
    after: { data: { x: "3" } },
  });
  assert.deepEqual(report.results[1].ref, {
    apiVersion: "v1",
    kind: "ConfigMap",
    name: "a",
    namespace: cluster.namespace,
  });
  assert.equal((await apply(cluster, edited)).changed, false);
});

Deno.test("apply orders a namespace, a CRD and its instance, in a dry run too", async () => {
  const widget = {
    apiVersion: "order.example.com/v1",
    kind: "Widget",
    metadata: { name: "w", namespace: "ordered" },
  };
  const input = [
    widget,
    configMap("c", {}, { namespace: "ordered" }),
    crd("Widget", "order.example.com"),
    namespace("ordered"),
  ];
  const created = ["created", "created", "created", "created"];
  assert.deepEqual(
    actions(await apply(sandbox.cluster, input, { dryRun: true, wait: true })),
    created,
  );
  assert.equal(await get(sandbox.cluster, "ns/ordered"), undefined);
  assert.deepEqual(actions(await apply(sandbox.cluster, input, { wait: true })), created);
  assert.equal((await get(sandbox.cluster, widget)).metadata.name, "w");
});

Deno.test("a dry run still fails for a namespace that nothing would create", async () => {
  const stray = configMap("c", {}, { namespace: "nowhere" });
  const error = await failureOf(
    apply(sandbox.cluster, [namespace("elsewhere"), stray], { dryRun: true }),
  );
  assert.match(error.message, /ConfigMap nowhere\/c: .*namespaces "nowhere" not found/);
});

Deno.test("apply reports every problem in the input with its line, and writes nothing", async () => {
  const cluster = await sandbox.namespace();
  const input = parseManifests(
    [
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: good}}",
      "{apiVersion: v1, kind: ConfigMap, metadata: {}}",
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: good}, data: {a: b}}",
      "{apiVersion: apps/v1, kind: Deploymnet, metadata: {name: x}}",
      "{apiVersion: extensions/v1beta1, kind: Deployment, metadata: {name: x}}",
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: far, namespace: other}}",
      "{apiVersion: batch/v1, kind: Job, metadata: {generateName: x-}}",
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: port}, data: {port: 80}}",
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: ../secrets/x}}",
    ].join("\n---\n"),
    { file: "all.yaml" },
  );
  const error = await apply(cluster, input, { namespace: cluster.namespace }).catch((error) =>
    error
  );
  assert(error instanceof InputError);
  const expected = [
    /all.yaml:3: ConfigMap has no metadata.name/,
    /all.yaml:5: .*given twice, first at all.yaml:1/,
    /all.yaml:7: .*did you mean "Deployment"/,
    /all.yaml:9: .*serves that kind as apps\/v1/,
    /all.yaml:11: .*"other" contradicts/,
    /all.yaml:13: .*generateName/,
    /all.yaml:15: .*data.port must be text/,
    /all.yaml:17: .*as a name/,
  ];
  assert.equal(error.problems.length, expected.length);
  for (const pattern of expected) assert.match(error.message, pattern);
  assert.equal(await get(cluster, "cm/good"), undefined);
});

Deno.test("apply refuses a misspelt option, so a dry run never turns real", async () => {
  const cluster = await sandbox.namespace();
  await assert.rejects(apply(cluster, configMap("a"), { dryrun: true }), /did you mean "dryRun"/);
  await assert.rejects(apply(cluster, configMap("a"), { strategy: "merge" }), InputError);
  await assert.rejects(apply(cluster, configMap("a"), { wait: "redy" }), InputError);
  assert.equal(await get(cluster, "cm/a"), undefined);
});

Deno.test("defaults fill gaps only, and a type takes the cluster's spelling", async () => {
  const cluster = await sandbox.namespace();
  const defaults = { kind: "configmap", name: "filled", namespace: cluster.namespace };
  const input = [{ data: { a: "1" } }, secret("own"), namespace("unscoped")];
  const { results } = await apply(sandbox.cluster, input, { defaults });
  assert.deepEqual(results.map(({ ref }) => ref), [
    { apiVersion: "v1", kind: "ConfigMap", name: "filled", namespace: cluster.namespace },
    { apiVersion: "v1", kind: "Secret", name: "own", namespace: cluster.namespace },
    { apiVersion: "v1", kind: "Namespace", name: "unscoped" },
  ]);
});

Deno.test("appendHash, labelSelector and create choose what is written", async () => {
  const cluster = await sandbox.namespace();
  const labelled = configMap("a", { x: "1" }, { labels: { tier: "web" } });
  const hashed = await apply(cluster, [labelled, configMap("b")], {
    appendHash: true,
    labelSelector: "tier=web",
  });
  assert.deepEqual(hashed.results.map(({ ref }) => ref.name), [appendHash(labelled).metadata.name]);
  assert.deepEqual(actions(await apply(cluster, configMap("b"), { create: false })), ["skipped"]);
  assert.equal(await get(cluster, "cm/b"), undefined);
});

Deno.test("a failure lets its stage finish and skips the later ones, unless told to go on", async () => {
  const cluster = await sandbox.namespace();
  const input = [deployment("later"), configMap("bad", { "no spaces": "x" }), configMap("good")];
  const { report, cause } = await failureOf(apply(cluster, input));
  assert.deepEqual(actions(report), ["skipped", "failed", "created"]);
  assert.equal(cause.status, 422);
  assert.equal(await get(cluster, "deploy/later"), undefined);
  const second = await failureOf(apply(cluster, input, { continueOnError: true }));
  assert.deepEqual(actions(second.report), ["created", "failed", "unchanged"]);
});

Deno.test("a manifest that the server finds invalid is named by file and line", async () => {
  const text = [configMap("good"), configMap("Not Good")].map((one) => JSON.stringify(one));
  const input = parseManifests(text.join("\n"), { file: "app.json" });
  const { message } = await failureOf(apply(await sandbox.namespace(), input));
  assert.match(message, /^app\.json:2: ConfigMap \S+\/Not Good: Invalid \(422\)/);
});

Deno.test("validation is strict unless asked to warn or ignore", async () => {
  const cluster = await sandbox.namespace();
  const misspelt = (name) => ({ ...configMap(name), imutable: true });
  assert.match(
    (await failureOf(apply(cluster, misspelt("a")))).message,
    /unknown field "imutable"/,
  );
  const warned = await apply(cluster, misspelt("b"), { validate: "warn" });
  assert.deepEqual(warned.results[0].warnings, ['unknown field "imutable"']);
  const ignored = await apply(cluster, misspelt("c"), { validate: "ignore" });
  assert.deepEqual([ignored.results[0].action, ignored.results[0].warnings], ["created", []]);
});

Deno.test("a lost creation race ends as an update", async () => {
  const direct = await sandbox.namespace();
  await using proxy = await startProxy(sandbox, {
    async intercept({ method }) {
      if (method === "POST") await apply(direct, configMap("raced", { rival: "1" }));
    },
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: direct.namespace });
  assert.deepEqual(actions(await apply(cluster, configMap("raced", { ours: "1" }))), ["updated"]);
  assert.deepEqual((await get(direct, "cm/raced")).data, { ours: "1" });
});

Deno.test("a write whose reply is lost is still reported as the change that it was", async () => {
  const { namespace } = await sandbox.namespace();
  await using proxy = await startProxy(sandbox);
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace });
  for (const [value, action] of [["1", "created"], ["2", "updated"]]) {
    let writes = 0;
    proxy.intercept = ({ method }) => method !== "GET" && writes++ === 0 ? "drop-reply" : "pass";
    assert.deepEqual(actions(await apply(cluster, configMap("a", { value }))), [action]);
  }
});

Deno.test("wait covers unchanged objects, and a timeout carries the report", async () => {
  const cluster = await sandbox.namespace();
  const input = [deployment("fine"), deployment("broken", { simulate: "image-pull-error" })];
  await apply(cluster, input[0], { wait: true });
  await apply(cluster, input[1]);
  const error = await failureOf(apply(cluster, input, { wait: true, timeout: "3s" }));
  assert(error.cause instanceof TimeoutError);
  assert.deepEqual(actions(error.report), ["unchanged", "failed"]);
  assert.match(error.message, /Deployment \S+broken.*0 of 1 available/s);
});

Deno.test("a failed wait keeps the fact that the object was written", async () => {
  const cluster = await sandbox.namespace();
  const { report, cause } = await failureOf(
    apply(cluster, job("doomed", { simulate: "fail" }), { wait: true }),
  );
  assert(cause instanceof FailedError);
  assert.deepEqual([report.changed, report.results[0].action], [true, "failed"]);
});

Deno.test("a signal stops apply between objects, with a report of what was done", async () => {
  const cluster = await sandbox.namespace();
  const stop = new AbortController();
  const onEvent = (event) => event.type === "result" && stop.abort();
  const input = [configMap("first"), deployment("second")];
  const { report, cause } = await failureOf(
    apply(cluster, input, { signal: stop.signal, onEvent }),
  );
  assert(cause instanceof CancelledError);
  assert.deepEqual(actions(report), ["created", "skipped"]);
  assert.deepEqual(await list(cluster, "deploy"), []);
});

Deno.test("a user who may not read projects gets one through a ProjectRequest", async () => {
  const [project, request] = [
    crd("Project", "project.openshift.io"),
    crd("ProjectRequest", "project.openshift.io"),
  ];
  project.spec.scope = request.spec.scope = "Cluster";
  await apply(sandbox.cluster, [project, request]);
  // OpenShift cannot run here: the proxy plays its two answers.
  await using proxy = await startProxy(sandbox, {
    intercept({ method, path, body }) {
      if (path.includes("/projects/")) {
        return { status: 403, body: { kind: "Status", message: "no" } };
      }
      if (method === "POST") return { status: 201, body: { ...body, kind: "Project" } };
    },
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  const annotations = { "openshift.io/display-name": "Shop" };
  const wanted = {
    apiVersion: "project.openshift.io/v1",
    kind: "Project",
    metadata: { name: "shop", annotations },
  };
  assert.deepEqual(actions(await apply(cluster, wanted)), ["created"]);
  const { path, body } = proxy.requests.at(-1);
  assert.equal(path, "/apis/project.openshift.io/v1/projectrequests");
  assert.deepEqual([body.kind, body.displayName], ["ProjectRequest", "Shop"]);

  assert.deepEqual(actions(await apply(sandbox.cluster, wanted)), ["created"]);
  assert.deepEqual(actions(await apply(sandbox.cluster, { ...wanted, kind: "ProjectRequest" })), [
    "unchanged",
  ]);
});
