import assert from "node:assert/strict";
import { apply, connect, get, parseManifests, patch, toYaml } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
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

Deno.test("a few objects among many unrelated ones are read singly", async () => {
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

const kubectl = (cluster, args, ...manifests) =>
  sandbox.kubectl([...args, "-n", cluster.namespace, "-f", "-"], {
    stdin: manifests.map((manifest) => JSON.stringify(manifest)).join("\n"),
    check: true,
  });

const agent = (spec) => ({
  apiVersion: "nulls.example.com/v1",
  kind: "Agent",
  metadata: { name: "a" },
  spec,
});
const AGENT_CRD = crd("Agent", "nulls.example.com", {
  schema: {
    openAPIV3Schema: {
      type: "object",
      properties: {
        spec: {
          type: "object",
          properties: {
            note: { type: "string" },
            config: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
          },
        },
      },
    },
  },
});

for (
  const [strategy, create, update] of [
    ["server-side", ["apply", "--server-side"], ["apply", "--server-side"]],
    ["replace", ["create"], ["replace"]],
  ]
) {
  Deno.test(`${strategy} stores for a null whatever kubectl stores`, async () => {
    const [ours, theirs] = [await sandbox.namespace(), await sandbox.namespace()];
    await apply(ours, AGENT_CRD);
    for (const [version, verb] of [["1", create], ["2", update]]) {
      const config = { version, inputs: { syslog: null }, steps: [null, { limit: null }] };
      const web = deployment("web", { image: `app:${version}` });
      Object.assign(web.spec.template.spec.containers[0], {
        env: null,
        resources: { requests: { cpu: null } },
      });
      const items = [agent({ config }), configMap("a", { version, blank: null }), web];
      const { results } = await apply(ours, items, { strategy });
      await kubectl(theirs, verb, ...items);
      assert.deepEqual(results[0].object.spec, { config });
      for (const { ref: { kind, name }, object: { spec, data } } of results) {
        const stored = await get(theirs, `${kind}/${name}`);
        assert.deepEqual([spec, data], [stored.spec, stored.data]);
      }
      assert.equal((await apply(ours, items, { strategy })).changed, false);
    }
  });

  Deno.test(`${strategy} leaves out just the nulls that the schema refuses`, async () => {
    const cluster = await sandbox.namespace();
    const config = { syslog: null };
    const input = [AGENT_CRD, agent({ config, note: null, unknown: null })];
    assert.deepEqual((await apply(cluster, input, { strategy })).results[1].object.spec, {
      config,
    });
  });
}

for (const strategy of ["three-way", "server-side", "patch", "replace"]) {
  Deno.test(`${strategy} keeps a count that an autoscaler wrote, once the manifest drops its own`, async () => {
    const cluster = await sandbox.namespace();
    const web = deployment("web", { replicas: 2 });
    await apply(cluster, web, { strategy });
    await sandbox.kubectl(["scale", "deploy/web", "--replicas=7", "-n", cluster.namespace]);
    for (const replicas of [undefined, null]) {
      await apply(cluster, { ...web, spec: { ...web.spec, replicas } }, { strategy });
      assert.equal((await get(cluster, "deploy/web")).spec.replicas, 7);
    }
  });

  Deno.test(`${strategy} keeps an injected caBundle, and removes our own`, async () => {
    const { cluster } = sandbox;
    const hooks = (caBundle) => ({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: strategy },
      webhooks: [{
        name: "hook.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        clientConfig: { url: "https://127.0.0.1:1/", caBundle },
      }],
    });
    const stored = async (caBundle) =>
      (await apply(cluster, hooks(caBundle), { strategy })).results[0].object.webhooks[0]
        .clientConfig.caBundle;
    await stored(btoa("ours"));
    assert.equal(await stored(""), undefined);
    const inject = { op: "add", path: "/webhooks/0/clientConfig/caBundle", value: btoa("CA") };
    await patch(cluster, hooks(), [inject], { type: "json", fieldManager: "injector" });
    for (const blank of ["", "", null, "Cg==", undefined]) {
      assert.equal(await stored(blank), btoa("CA"));
    }
  });

  Deno.test(`${strategy} repairs a Service port whose number or protocol is another's`, async () => {
    const cluster = await sandbox.namespace();
    const options = { strategy, ...strategy === "server-side" && { forceConflicts: true } };
    const web = (port) => service("web", { ports: [{ name: "http", port }] });
    const stored = async () =>
      (await apply(cluster, web(8080), options)).results[0].object.spec.ports
        .map(({ port, protocol }) => `${port}/${protocol}`);
    await kubectl(cluster, ["create"], web(80));
    assert.deepEqual(await stored(), ["8080/TCP"]);
    if (strategy === "patch") return;
    const edit = { op: "replace", path: "/spec/ports/0/protocol", value: "UDP" };
    await patch(cluster, "svc/web", [edit], { type: "json" });
    assert.deepEqual(await stored(), ["8080/TCP"]);
  });

  Deno.test(`a ${strategy} preview does not show a controller's write as its own`, async () => {
    await using test = await watched();
    await apply(test.cluster, deployment("web"), { strategy });
    test.proxy.intercept = async ({ method }) => {
      if (method === "GET") return;
      test.proxy.intercept = undefined;
      const metadata = { annotations: { "deployment.kubernetes.io/revision": "1" } };
      await patch(test.cluster, "deploy/web", { metadata });
    };
    const { report } = await test.requestsOf(deployment("web", { replicas: 2 }), {
      strategy,
      dryRun: true,
    });
    assert.deepEqual(report.results[0].diff.after, { spec: { replicas: 2 } });
  });
}

Deno.test("server-side says how to remove a key that kubectl's server-side apply still owns", async () => {
  const cluster = await sandbox.namespace();
  await kubectl(cluster, ["apply", "--server-side"], configMap("a", { x: "1", y: "2" }));
  const warnings = async (data, options = {}) =>
    (await apply(cluster, configMap("a", data), { ...serverSide, ...options })).results[0].warnings;
  assert.deepEqual(await warnings({ x: "1", y: "2" }), []);
  assert.match((await warnings({ x: "1" })).join(), /data\.y\. .*--field-manager kubectl$/);
  assert.deepEqual(await warnings({ x: "1" }, { fieldManager: "kubectl" }), []);
  assert.deepEqual(await dataOf(cluster, "a"), { x: "1" });
  assert.deepEqual(await warnings({ x: "1" }), []);
});

const listOf = (properties, more = {}) => ({
  type: "array",
  items: { type: "object", properties, required: ["name"] },
  ...more,
});
const routeCrd = (weight) =>
  crd("Route", "defaults.example.com", {
    schema: {
      openAPIV3Schema: {
        type: "object",
        properties: {
          spec: {
            type: "object",
            properties: {
              host: { type: "string" },
              retry: { type: "object", properties: { tries: { type: "integer", default: 3 } } },
              parent: {
                type: "object",
                "x-kubernetes-map-type": "atomic",
                properties: { name: { type: "string" }, kind: { type: "string", default: "Gate" } },
              },
              backends: listOf({
                name: { type: "string" },
                weight: { type: "integer", default: weight },
              }),
              listeners: listOf({
                name: { type: "string" },
                scheme: { type: "string", default: "http" },
              }, {
                "x-kubernetes-list-type": "map",
                "x-kubernetes-list-map-keys": ["name", "scheme"],
              }),
            },
          },
        },
      },
    },
  });
const route = (name, spec = { backends: [{ name: "web" }], listeners: [{ name: "ours" }] }) => ({
  apiVersion: "defaults.example.com/v1",
  kind: "Route",
  metadata: { name },
  spec,
});
const isSchemaRead = ({ path }) => /^\/openapi|\/customresourcedefinitions\//.test(path);

/** The methods of an apply's writes, and how many schemas it asked for. */
async function trafficOf(test, input, options) {
  const { all, writes } = await test.requestsOf(input, options);
  return { writes: writes.map(({ method }) => method), schemas: all.filter(isSchemaRead).length };
}

for (const strategy of ["three-way", "server-side", "patch"]) {
  Deno.test(`${strategy} repeats custom resources with defaults in lists for one read of the schema`, async () => {
    await apply(sandbox.cluster, routeCrd(1));
    await using test = await watched();
    const routes = [route("a"), route("b")];
    assert.equal((await trafficOf(test, routes, { strategy })).schemas, 0);
    assert.deepEqual(await trafficOf(test, routes, { strategy }), { writes: [], schemas: 1 });

    const edit = { op: "replace", path: "/spec/backends/0/weight", value: 5 };
    await patch(test.cluster, route("a"), [edit], { type: "json", fieldManager: "keelson" });
    assert.deepEqual(
      (await apply(test.cluster, routes, { strategy })).results[0].object.spec.backends,
      [{ name: "web", weight: 1 }],
    );

    const maps = [route("d", { retry: {} }), route("e", { parent: { name: "edge" } })];
    await apply(test.cluster, maps, { strategy });
    assert.deepEqual((await trafficOf(test, maps, { strategy })).writes, []);

    const exact = (host) => route("c", { host, backends: [{ name: "web", weight: 2 }] });
    await apply(test.cluster, exact("a"), { strategy });
    assert.equal((await trafficOf(test, exact("b"), { strategy })).schemas, 0);
  });
}

Deno.test("a keyed list keeps another writer's item, by the CRD or else by the OpenAPI document", async () => {
  await apply(sandbox.cluster, routeCrd(1));
  await using test = await watched();
  const listeners = async () =>
    (await get(test.cluster, route("a"))).spec.listeners.map(({ name }) => name);
  await apply(test.cluster, route("a"));
  const add = { op: "add", path: "/spec/listeners/-", value: { name: "theirs" } };
  await patch(test.cluster, route("a"), [add], { type: "json" });
  await test.requestsOf(route("a", { listeners: [{ name: "renamed" }] }));
  assert.deepEqual(await listeners(), ["renamed", "theirs"]);

  await eventually(() => sandbox.cluster.request("/openapi/v3/apis/defaults.example.com/v1"));
  test.proxy.intercept = ({ path }) =>
    path.includes("/customresourcedefinitions/") ? { status: 403 } : "pass";
  await test.requestsOf(route("a"));
  assert.deepEqual(await listeners(), ["ours", "theirs"]);
  assert.deepEqual(await trafficOf(test, route("a")), { writes: [], schemas: 2 });

  for (const refusal of [{ status: 403 }, { status: 503 }, { status: 200, body: "<html>" }]) {
    test.proxy.intercept = (request) => isSchemaRead(request) ? refusal : "pass";
    assert.deepEqual((await trafficOf(test, route("a"))).writes, ["PATCH"]);
    assert.deepEqual(await listeners(), ["ours"]);
  }
});

Deno.test("a connection sees a default that has changed since its last run", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [routeCrd(1), route("a")]);
  await apply(cluster, route("a"));
  await apply(cluster, routeCrd(3));
  await eventually(async () => {
    assert.equal((await apply(cluster, route("a"))).results[0].object.spec.backends[0].weight, 3);
  });
});

Deno.test("large objects go last and few at a time, and are never listed in one page", async () => {
  await using test = await watched();
  const large = (letter) =>
    [..."abcdef"].map((name) => configMap(name, { same: name, text: letter.repeat(900_000) }));
  let [atOnce, most] = [0, 0];
  test.proxy.intercept = async ({ method }) => {
    if (method !== "PATCH") return "pass";
    most = Math.max(most, ++atOnce);
    await new Promise((resolve) => setTimeout(resolve, 100));
    atOnce--;
    return "pass";
  };
  const { writes } = await test.requestsOf([...large("x"), configMap("small")]);
  assert.deepEqual(writes.map(({ method }) => method), ["POST", ...Array(6).fill("PATCH")]);
  assert(most <= 2, `${most} at once`);

  const repeat = await test.requestsOf(large("x"));
  assert.deepEqual(repeat.writes, []);
  assert.deepEqual(repeat.all.filter(({ path }) => path.endsWith("/configmaps")), []);

  const { results: [{ diff, object }] } = await apply(test.cluster, large("y")[0]);
  assert.deepEqual([diff.before.data.text[0], diff.after.data.text[0]], ["x", "y"]);
  assert(object.data.same === "a" && object.data.text === "y".repeat(900_000));
});

for (const strategy of ["three-way", "server-side", "patch"]) {
  Deno.test(`under ${strategy}, a bare data: keeps the keys that a controller has filled in`, async () => {
    const cluster = await sandbox.namespace();
    for (const kind of ["Secret", "ConfigMap"]) {
      const bare = parseManifests(`apiVersion: v1\nkind: ${kind}\nmetadata: {name: keys}\ndata:\n`);
      await apply(cluster, bare, { strategy });
      await patch(cluster, `${kind}/keys`, { data: { signing: "a2V5" } }, { fieldManager: "app" });
      assert.deepEqual(actions(await apply(cluster, bare, { strategy })), ["unchanged"]);
      assert.deepEqual((await get(cluster, `${kind}/keys`)).data, { signing: "a2V5" });
    }
  });
}

Deno.test("a bare labels: or annotations: loses our entries alone, and null by name loses all", async () => {
  const cluster = await sandbox.namespace();
  const manifest = (value) =>
    parseManifests(
      toYaml(deployment("web")).replace(/^( *)metadata:\n/gm, `$&$1  annotations: ${value}\n`)
        .replace("metadata:\n", `$&  labels: ${value}\n`),
      { defaults: { namespace: cluster.namespace } },
    )[0];
  const held = async () => {
    const { metadata, spec } = await get(cluster, "deploy/web");
    return [metadata.labels, spec.template.metadata.annotations];
  };
  await apply(cluster, manifest("{ours: a}"));
  await patch(cluster, "deploy/web", {
    metadata: { labels: { theirs: "b" } },
    spec: { template: { metadata: { annotations: { theirs: "b" } } } },
  });
  await apply(cluster, manifest(""));
  assert.deepEqual(await held(), [{ theirs: "b" }, { theirs: "b" }]);
  assert.deepEqual(actions(await apply(cluster, manifest(""))), ["unchanged"]);
  await apply(cluster, manifest("null"));
  assert.deepEqual(await held(), [undefined, undefined]);
});
