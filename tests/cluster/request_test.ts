import assert from "node:assert/strict";
import { findKind } from "../../lib/cluster/discovery.ts";
import { apply, connect, ConnectionError, get, list, patch } from "../../mod.ts";
import { throughProxy, warningsTo } from "../lock/support.ts";
import { fakeClock, shortBackoffs } from "../support/clock.ts";
import { configMap, deployment } from "../support/objects.ts";
import { runDeno, scriptArgs } from "../support/process.ts";
import { NON_ANSWERS, refuseResend, startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox({ controllers: false });
shortBackoffs();

/** A ConfigMap with three finalizers, seen directly and through a proxy. */
async function patchable(intercept) {
  const world = await throughProxy(sandbox, intercept);
  const finalizers = ["example.com/a", "example.com/b", "example.com/c"];
  const { results } = await apply(world.admin, configMap("a", { k: "1" }, { finalizers }));
  const count = async () => (await get(world.admin, "cm/a")).metadata.finalizers.length;
  return { ...world, count, version: results[0].object.metadata.resourceVersion };
}
const REMOVE_FIRST = { op: "remove", path: "/metadata/finalizers/0" };
const testVersion = (value) => ({ op: "test", path: "/metadata/resourceVersion", value });

Deno.test("a JSON patch whose tests could pass again is not resent after a lost reply", async () => {
  for (const tests of [[], [{ op: "test", path: "/metadata/name", value: "a" }]]) {
    await using world = await patchable(refuseResend("pass"));
    const patching = patch(world.cluster, "cm/a", [...tests, REMOVE_FIRST], { type: "json" });
    await assert.rejects(patching, ConnectionError);
    assert.equal(await world.count(), 2);
  }
});

Deno.test("a patch whose resend is refused is judged by a read", async () => {
  await using json = await patchable(refuseResend("pass"));
  const steps = [testVersion(json.version), REMOVE_FIRST];
  assert.equal((await patch(json.cluster, "cm/a", steps, { type: "json" })).action, "updated");
  assert.equal(await json.count(), 2);

  await using merge = await patchable(refuseResend());
  assert.equal((await patch(merge.cluster, "cm/a", { data: { k: "2" } })).action, "updated");
});

Deno.test("a rival's write does not pass for a patch whose reply was lost", async () => {
  let tries = 0;
  await using world = await patchable(async ({ method }) => {
    if (method !== "PATCH" || ++tries > 1) return;
    await patch(world.admin, "cm/a", { data: { k: "rival" } });
    return "reset";
  });
  const steps = [testVersion(world.version), REMOVE_FIRST];
  await assert.rejects(patch(world.cluster, "cm/a", steps, { type: "json" }), /so check it/);
  assert.equal(await world.count(), 3);
});

Deno.test("patch refuses a list of maps with no type, and a status that would be ignored", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, deployment("web"));
  const body = { spec: { template: { spec: { containers: [{ name: "other", image: "b" }] } } } };
  await assert.rejects(patch(cluster, "deploy/web", body), /list spec.template.spec.containers:/);
  const finalizers = ["example.com/a"];
  await assert.rejects(patch(cluster, "deploy/web", { metadata: { finalizers } }), /finalizers:/);
  for (const [type, count] of [["strategic", 2], ["merge", 1]]) {
    const { object } = await patch(cluster, "deploy/web", body, { type });
    assert.equal(object.spec.template.spec.containers.length, count);
  }

  const steps = [{ op: "add", path: "/status/replicas", value: 2 }];
  for (const [body, type] of [[{ status: { replicas: 2 } }, "merge"], [steps, "json"]]) {
    await assert.rejects(patch(cluster, "deploy/web", body, { type }), /ignores status/);
  }
});

Deno.test("a 200 that is no Kubernetes object is a failed attempt, for every verb", async () => {
  await using world = await throughProxy(sandbox);
  const all = `/api/v1/namespaces/${world.cluster.namespace}/configmaps`;
  const requests = [["GET", "/api/v1"], ["GET", "/apis"], ["GET", all], ["POST", all]];
  for (const method of ["GET", "PUT", "PATCH", "DELETE"]) requests.push([method, `${all}/a`]);
  for (const fault of NON_ANSWERS) {
    world.proxy.intercept = () => fault;
    for (const [method, path] of requests) {
      await assert.rejects(
        world.cluster.request(path, { method, retry: "never" }),
        /does not answer as a Kubernetes API server/,
        JSON.stringify([method, path, fault]),
      );
    }
  }
  await apply(world.admin, configMap("a"));
  const faults = [NON_ANSWERS[0]];
  world.proxy.intercept = ({ path }) => path === all ? faults.shift() : "pass";
  assert.equal((await list(world.cluster, "cm")).length, 1);
});

Deno.test("a timeout quotes the last error that was retried", async () => {
  const body = { kind: "Status", message: 'failed calling webhook "policy.example.com"' };
  let tries = 0;
  using time = fakeClock();
  await using world = await throughProxy(sandbox, ({ method }) => {
    if (method !== "POST") return "pass";
    if (++tries === 1) return { status: 500, body };
    time.advance(60_000);
    return "hang";
  });
  const onEvent = ({ type }) => type === "retry" && time.advance(1000);
  await assert.rejects(
    apply(world.cluster, configMap("a"), { timeout: "1m", onEvent }),
    /Timed out after 1m.*policy.example.com/,
  );
});

Deno.test("a 307 is followed within the server, and the credentials go nowhere else", async () => {
  await using other = await startProxy(sandbox);
  await using world = await throughProxy(sandbox, ({ method, path, query }) => {
    if (method === "POST" && !query.moved) {
      return { status: 307, headers: { location: `${path}?moved=1` } };
    }
    if (path === "/version") return { status: 307, headers: { location: other.server + path } };
    if (path === "/loop") return { status: 308, headers: { location: path } };
  });
  await apply(world.cluster, configMap("a", { k: "v" }));
  assert.deepEqual((await get(world.admin, "cm/a")).data, { k: "v" });
  await assert.rejects(world.cluster.request("/version"), /a redirect to https:/);
  await assert.rejects(world.cluster.request("/loop"), { status: 308 });
  assert.deepEqual(other.requests, []);
});

Deno.test("a server's warning keeps its letters", async () => {
  const cluster = await sandbox.namespace();
  const { results } = await apply(cluster, { ...configMap("a"), größe: 1 }, { validate: "warn" });
  assert.deepEqual(results[0].warnings, ['unknown field "größe"']);
});

Deno.test("a kind is served by the resource that can be read", async () => {
  const edit = (body) => ({
    ...body,
    resources: [{ name: "processedmaps", kind: "ConfigMap", verbs: ["create"] }, ...body.resources],
  });
  await using world = await throughProxy(
    sandbox,
    ({ path }) => path === "/api/v1" ? { edit } : "pass",
  );
  assert((await apply(world.cluster, configMap("a"))).changed);
  assert(await get(world.cluster, "ConfigMap/a"));
});

Deno.test("lookups that miss share one download, and a later one asks again", async () => {
  await using world = await throughProxy(sandbox);
  const downloads = () => world.proxy.requests.filter(({ path }) => path === "/apis").length;
  await findKind(world.cluster, { kind: "Pod" });
  const since = performance.now();
  for (let i = 0; i < 30; i++) await findKind(world.cluster, { kind: `Kind${i}` }, { since });
  assert.equal(downloads(), 2);
  await Promise.all(["A", "B", "C"].map((kind) => findKind(world.cluster, { kind })));
  assert.equal(downloads(), 3);
});

Deno.test("discovery warns once of a server that is too old, at no cost", async () => {
  const edit = (body) => ({
    ...body,
    resources: body.resources.filter(({ name }) => name !== "pods/ephemeralcontainers"),
  });
  for (const [verdict, expected] of [[{ edit }, 1], ["pass", 0]]) {
    await using world = await throughProxy(
      sandbox,
      ({ path }) => path === "/api/v1" ? verdict : "pass",
    );
    const heard = [];
    const options = { onEvent: warningsTo(heard) };
    await apply(world.cluster, configMap("a"), options);
    await get(world.cluster, "cm/a", options);
    assert.equal(heard.filter((text) => /older than Kubernetes 1.25/.test(text)).length, expected);
    assert(!world.proxy.requests.some(({ path }) => path === "/version"));
  }
});

Deno.test("a 404 for a kind that is no longer served does not pass for a missing object", async () => {
  await using proxy = await startProxy(sandbox, {
    intercept: ({ path }) =>
      path.endsWith("/configmaps/a") ? { status: 404, body: "404 page not found" } : "pass",
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  await assert.rejects(get(cluster, "cm/a"), /404 page not found/);
});

Deno.test("a server that is not Kubernetes is named as such", async () => {
  await using proxy = await startProxy(sandbox, {
    intercept: () => ({ status: 200, body: "<html>" }),
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  await assert.rejects(get(cluster, "cm/a"), /does not answer as a Kubernetes API server/);
});

Deno.test("a script that never disposes of its connection still exits", async () => {
  using folder = tempFolder({
    "script.ts": `import { connect, get } from "@keelson/keelson";
      const cluster = await connect({ timeout: "1h", handleSignals: true });
      console.log((await get(cluster, "ns/default")).status.phase);`,
  });
  const { stdout } = await runDeno(scriptArgs(folder.join("script.ts")), {
    env: { KUBECONFIG: sandbox.kubeconfig },
    check: true,
  });
  assert.equal(stdout, "Active\n");
});

Deno.test("patch reaches a subresource, and reports a change of status", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [deployment("web"), configMap("a")]);
  const [body, options] = [{ status: { replicas: 7 } }, { subresource: "status" }];
  assert((await patch(cluster, "deploy/web", body, { ...options, dryRun: true })).changed);
  const { diff, warnings } = await patch(cluster, "deploy/web", body, options);
  assert.deepEqual([diff, warnings], [{ before: { status: {} }, after: body }, []]);
  const both = { ...body, spec: { paused: true } };
  await assert.rejects(patch(cluster, "deploy/web", both, options), /ignores spec/);

  const args = ["patch", "deploy/web", "-n", cluster.namespace, "--subresource=scale", "-p"];
  const { stdout } = await sandbox.keelson([...args, '{"spec":{"replicas":4}}'], { check: true });
  assert.match(stdout, /^updated +Deployment/);
  const { spec, status } = await get(cluster, "deploy/web");
  assert.deepEqual([spec.replicas, status.replicas], [4, 7]);
  await assert.rejects(
    patch(cluster, "cm/a", body, options),
    /ConfigMap has no subresource status/,
  );
});
