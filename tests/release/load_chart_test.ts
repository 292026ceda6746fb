import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { Deadline } from "../../lib/core/deadline.ts";
import { startRelay } from "../../lib/release/helm_relay.ts";
import { apply, connect, get, loadChart, release, toYaml } from "../../mod.ts";
import { adminOf, kubeconfigOf } from "../cluster/auth_support.ts";
import { startTunnel } from "../cluster/auth_tunnels.ts";
import { crd, secret } from "../support/objects.ts";
import { ROOT, run, runDeno, scriptArgs } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { helm, HOOKS_CHART } from "./chart_life.ts";

const sandbox = useSandbox({ controllers: false });
const ignore = await run("helm", ["version"]).then(() => false, () => true);
const test = (name, body) => Deno.test(name, { ignore }, body);

const chartYaml = (name, more = "") => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${more}`;
const chartOf = (files) => tempFolder({ "Chart.yaml": chartYaml("shop"), ...files });
const object = (kind, metadata, apiVersion = "v1") =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: { ${metadata} }\n`;
/** A ConfigMap with what each expression gives. */
const facts = (expressions) => ({
  "templates/facts.yaml": `${object("ConfigMap", "name: facts")}data:\n` +
    Object.entries(expressions).map(([key, text]) => `  ${key}: {{ ${text} | quote }}\n`).join(""),
});
const factsIn = (objects) => objects.find(({ metadata }) => metadata.name === "facts").data;
const PASSWORD = 'lookup "v1" "Secret" .Release.Namespace "db" | dig "data" "key" "" | b64dec';
const READS_SECRETS = [{ apiGroups: [""], resources: ["secrets", "configmaps"], verbs: ["get"] }];

test("a chart sees the cluster's objects, version and APIs, and whether its set exists", async () => {
  await using proxy = await startProxy(sandbox);
  const admin = await sandbox.namespace();
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: admin.namespace });
  using chart = chartOf(facts({
    password: PASSWORD,
    version: ".Capabilities.KubeVersion.Version",
    widgets: '.Capabilities.APIVersions.Has "example.com/v1/Widget"',
    upgrade: ".Release.IsUpgrade",
  }));
  const version = (await cluster.request("/version")).body.gitVersion;
  const render = async () => factsIn(await loadChart(cluster, "shop", pathToFileURL(chart.path)));
  assert.deepEqual(await render(), { password: "", version, widgets: "false", upgrade: "false" });
  await apply(admin, [secret("db", { key: "hunter2" }), crd("Widget")], {
    prune: "shop",
    wait: true,
  });
  assert.deepEqual(await render(), {
    password: "hunter2",
    version,
    widgets: "true",
    upgrade: "true",
  });
  assert.deepEqual(proxy.requests.filter(({ method }) => method !== "GET"), []);
});

test("a release that Helm deployed makes it an upgrade, in that namespace alone", async () => {
  const cluster = await sandbox.namespace();
  using chart = chartOf(facts({ upgrade: ".Release.IsUpgrade" }));
  assert(await helm(sandbox.kubeconfig).release(cluster, "shop", chart.path, {}));
  const upgrade = async (name) => factsIn(await loadChart(cluster, name, chart.path)).upgrade;
  assert.equal(await upgrade("shop"), "true");
  assert.equal(await upgrade("other"), "false");
  assert.equal(await upgrade("default/shop"), "false");
});

test("lookup has the connection's identity, however it connects", async () => {
  const admin = await sandbox.namespace();
  const { namespace } = admin;
  await apply(admin, secret("db", { key: "hunter2" }));
  const { token } = await sandbox.account(namespace, READS_SECRETS);
  const { cluster: entry, ca } = adminOf(sandbox);
  await using tunnel = await startTunnel("http", entry.server);
  const apiVersion = "client.authentication.k8s.io/v1";
  const grant = JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token } });
  const exec = { apiVersion, command: "echo", args: [grant], interactiveMode: "Never" };
  using files = tempFolder({
    plugin: kubeconfigOf(entry, { exec }),
    proxy: kubeconfigOf({ ...entry, "proxy-url": `http://${tunnel.host}` }, { token }),
  });
  using chart = chartOf(facts({ password: PASSWORD }));
  const user = JSON.parse(atob(token.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"))).sub;
  for (
    const way of [
      { server: entry.server, token, ca },
      { kubeconfig: files.join("plugin") },
      { kubeconfig: files.join("proxy") },
      { kubeconfig: sandbox.kubeconfig, as: user },
    ]
  ) {
    using cluster = await connect({ ...way, namespace });
    assert.equal(factsIn(await loadChart(cluster, "shop", chart.path)).password, "hunter2");
  }
  assert(tunnel.targets.length > 0);

  using other = chartOf(facts({ all: 'lookup "v1" "Secret" "default" ""' }));
  using cluster = await connect({ kubeconfig: sandbox.kubeconfig, as: user, namespace });
  await assert.rejects(
    loadChart(cluster, "shop", other.path),
    /InputError.*facts.yaml[^]*cannot list/,
  );
});

test("objects get the release's namespace unless they name one or have none", async () => {
  using chart = chartOf({
    "templates/all.yaml": [
      object("ConfigMap", "name: own"),
      object("ConfigMap", "name: other, namespace: kube-system"),
      object("ClusterRole", "name: wide", "rbac.authorization.k8s.io/v1"),
    ].join("---\n"),
  });
  const places = async (name, options?) =>
    Object.fromEntries((await loadChart(sandbox.cluster, name, chart.path, options))
      .map(({ metadata }) => [metadata.name, metadata.namespace]));
  const others = { other: "kube-system", wide: undefined };
  assert.deepEqual(await places("shop"), { own: "default", ...others });
  assert.deepEqual(await places("new/shop"), { own: "new", ...others });
  assert.deepEqual(await places("shop", { namespace: "new" }), { own: "new", ...others });
  await assert.rejects(places("a/shop", { namespace: "b" }), /InputError.*contradicts/);
});

test("a chart can use the kinds of its crds/ before they exist, and those are shared", async () => {
  const has = (kind) => `.Capabilities.APIVersions.Has "own.example.com/v1/${kind}"`;
  const definition = (kind) => toYaml(crd(kind, "own.example.com"));
  const dependencies = "dependencies: [{ name: spare, version: 1.0.0, condition: spare.enabled }]";
  using chart = chartOf({
    "Chart.yaml": chartYaml("shop", dependencies),
    "values.yaml": "spare: { enabled: false }",
    "crds/gear.yaml": definition("Gear"),
    "crds/lever.yaml": `---\n# Source: upstream/templates/crds.yaml\n${definition("Lever")}`,
    "crds/pin.yaml": definition("Pin"),
    "charts/spare/Chart.yaml": chartYaml("spare"),
    "charts/spare/crds/spare.yaml": definition("Spare"),
    "charts/used/Chart.yaml": chartYaml("used"),
    "charts/used/crds/pin.yaml": toYaml(crd("Pin", "own.example.com", { deprecated: true })),
    "templates/crds/wheel.yaml": definition("Wheel"),
    "templates/gear.yaml": object("Gear", "name: first", "own.example.com/v1"),
    ...facts({
      gear: has("Gear"),
      spare: has("Spare"),
      live: 'lookup "own.example.com/v1" "Pin" "" "" | len',
    }),
  });
  const cluster = await sandbox.namespace();
  const shared = (objects) =>
    objects.filter(({ metadata }) => metadata.annotations?.["keelson.dev/shared"] === "true")
      .map(({ spec }) => spec.names.kind).sort();
  const objects = await loadChart(cluster, "shop", chart.path);
  assert.deepEqual(factsIn(objects), { gear: "true", spare: "false", live: "0" });
  assert.deepEqual(shared(objects), ["Gear", "Lever", "Pin"]);
  await apply(cluster, objects);
  assert(await get(cluster, "gear/first"));

  const load = (...args) => loadChart(cluster, "shop", chart.path, { args });
  const withSpare = await load("--set", "spare.enabled=true");
  assert.deepEqual(shared(withSpare), ["Gear", "Lever", "Pin", "Spare"]);
  assert.equal(factsIn(withSpare).spare, "true");
  assert.deepEqual(shared(await load("--skip-crds")), []);
});

test("hooks stay in the result, except those that are only tests", async () => {
  const hook = (name, events) =>
    object("ConfigMap", `name: ${name}, annotations: { helm.sh/hook: "${events}" }`);
  const hooks = { a: "test", b: "Test-Success", c: "post-install, test", d: "pre-delete" };
  using chart = chartOf({
    "templates/hooks.yaml": Object.entries(hooks).map((one) => hook(...one)).join("---\n"),
  });
  const objects = await loadChart(sandbox.cluster, "shop", chart.path);
  assert.deepEqual(objects.map(({ metadata }) => metadata.name), ["c", "d"]);
});

test("a generated password is kept by the next render", async () => {
  const cluster = await sandbox.namespace();
  const render = async () =>
    (await loadChart(cluster, "shop", HOOKS_CHART)).find(({ metadata }) =>
      metadata.name === "password"
    );
  const first = await render();
  await apply(cluster, first);
  assert.deepEqual(await render(), first);
});

test("Helm's discovery is not repeated for each object", async () => {
  await using proxy = await startProxy(sandbox);
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  assert((await loadChart(cluster, "shop", HOOKS_CHART)).length > 20);
  assert(proxy.requests.filter(({ path }) => path === "/apis").length <= 2);
});

test("a chart learns of every API without a request for each", async () => {
  await using proxy = await startProxy(sandbox);
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  using chart = chartOf(facts({ jobs: '.Capabilities.APIVersions.Has "batch/v1/Job"' }));
  assert.deepEqual(factsIn(await loadChart(cluster, "shop", chart.path)), { jobs: "true" });
  assert.deepEqual(proxy.requests.filter(({ path }) => path.startsWith("/apis/")), []);
});

test("values are merged as Helm merges the same files and flags", async () => {
  using chart = chartOf({
    "values.yaml": "gone: 1\nstays: 1\ndb: { port: 1, host: a }",
    "a.yaml":
      "\uFEFFdb: { port: 2, user: yes }\r\nlist: [1, 2]\r\nbig: 12345678901\r\nmode: 0755\r\n",
    "b.yaml": '{ "gone": null, "list": [3], "text": "no", "day": "2026-01-01", "n": "1e3" }',
    "c.yaml": "db: { port: 3, name: c }",
    "empty.yaml": "# nothing\n",
    ...facts({ all: "toJson .Values" }),
  });
  const [a, b, c, empty] = ["a", "b", "c", "empty"].map((name) => chart.join(`${name}.yaml`));
  const args = ["--set", "db.name=set", "-f", `${c},${empty}`];
  const values = [a, JSON.parse(Deno.readTextFileSync(b))];
  const { all } = factsIn(await loadChart(sandbox.cluster, "shop", chart.path, { values, args }));
  const line = ["template", "shop", chart.path, "-f", a, "-f", b, ...args];
  const { stdout } = await run("helm", line, { check: true });
  assert.equal(all, JSON.parse(/all: (.*)/.exec(stdout)[1]));
  assert.deepEqual(JSON.parse(all).db, { host: "a", name: "set", port: 3, user: true });
});

test("a broken chart's error names the template, and quotes no value", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, secret("db", { key: "from-cluster" }));
  using chart = chartOf({
    "mine.yaml": "file: from-file",
    ...facts({ a: `fail (print "bad " (toJson .Values) (b64enc .Values.map) " " (${PASSWORD}))` }),
  });
  const args = ["-f", chart.join("mine.yaml"), "--set", "a=from-flag,b={from-list}"];
  const values = { map: "from-map", name: "shop" };
  await assert.rejects(loadChart(cluster, "shop", chart.path, { values, args }), (error) => {
    assert.match(String(error), /^InputError: Helm cannot .*shop\/templates\/facts.yaml:5.*bad /);
    assert.doesNotMatch(inspect(error), /from-|ZnJvbS/);
    return true;
  });
  await assert.rejects(
    loadChart(cluster, "shop", chart.join("absent")),
    /InputError.*absent.* not found/,
  );
});

test("a lookup that the API server did not answer fails the render", async () => {
  using chart = chartOf(facts({ password: PASSWORD }));
  for (const status of [404, 401]) {
    const intercept = ({ path }) => path.endsWith("/db") ? { status, body: "gateway" } : "pass";
    await using proxy = await startProxy(sandbox, { intercept });
    using cluster = await connect({ kubeconfig: proxy.kubeconfig });
    await assert.rejects(loadChart(cluster, "shop", chart.path), { name: "ApiError", status });
  }
});

test("a signal ends a render that is waiting for the cluster", async () => {
  using chart = chartOf(facts({ password: PASSWORD }));
  const stop = new AbortController();
  const intercept = ({ path }) => path.endsWith("/db") ? (stop.abort(), "hang") : "pass";
  await using proxy = await startProxy(sandbox, { intercept });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  await assert.rejects(loadChart(cluster, "shop", chart.path, { signal: stop.signal }), {
    name: "CancelledError",
  });
});

Deno.test("loadChart refuses input that would render something else than was meant", async () => {
  using files = tempFolder({ "list.yaml": "\n- a" });
  const load = (options, name = "shop") => loadChart(sandbox.cluster, name, HOOKS_CHART, options);
  for (const flag of ["-n", "--kube-context", "--kubeconfig", "--show-only", "-s", "--dry-run"]) {
    await assert.rejects(load({ args: [`${flag}=x`] }), RegExp(`InputError: Cannot pass ${flag} `));
  }
  await assert.rejects(load({ values: { db: { key: undefined } } }), /values.db.key is undefined/);
  await assert.rejects(
    load({ values: files.join("list.yaml") }),
    /list.yaml:2: Values must be a map/,
  );
  await assert.rejects(load({ args: ["-f", files.join("absent")] }), /absent: Cannot read it/);
  await assert.rejects(load({ values: "/dev/null" }), /No values came from \/dev\/null/);
  await assert.rejects(load({}, "Shop"), /InputError.*NAMESPACE\/NAME/);
});

const SCRIPT = `
  import { connect, loadChart } from "${pathToFileURL(ROOT)}mod.ts";
  const values = { key: "from-map" };
  console.log((await loadChart(await connect(), "shop", Deno.args[0], { values })).length);`;

test("helm gets no credentials, leaves no file, and ignores its own cluster settings", async () => {
  const real = (await run("sh", ["-c", "command -v helm"])).stdout.trim();
  using folder = tempFolder({ "script.ts": SCRIPT, "home/.keep": "" });
  const spy = `#!/bin/sh\n{ echo "$@"; env; } >${folder.join("seen")}\nexec ${real} "$@"`;
  folder.write("bin/helm", spy, { mode: 0o755 });
  using chart = chartOf(facts({ password: PASSWORD }));
  const env = {
    PATH: `${folder.join("bin")}:${Deno.env.get("PATH")}`,
    HOME: folder.join("home"),
    TMPDIR: folder.join("home"),
    KUBECONFIG: sandbox.kubeconfig,
    HELM_KUBECONTEXT: "absent",
  };
  const permissions = [
    `--allow-read=${sandbox.kubeconfig},${env.TMPDIR}`,
    `--allow-write=${env.TMPDIR}`,
    "--allow-env",
    "--allow-run=helm",
    "--allow-net=127.0.0.1",
  ];
  const args = scriptArgs(folder.join("script.ts")).flatMap((arg) =>
    arg === "-A" ? permissions : arg
  );
  assert.equal((await runDeno([...args, chart.path], { env, check: true })).stdout, "1\n");
  const seen = Deno.readTextFileSync(folder.join("seen"));
  assert.match(seen, /^template /);
  for (const hidden of [adminOf(sandbox).token, "from-map"]) assert(!seen.includes(hidden));
  assert.deepEqual(readdirSync(folder.join("home")), [".keep"]);
});

Deno.test("without helm, the error says what to install", async () => {
  using folder = tempFolder({ "script.ts": SCRIPT });
  const env = { PATH: folder.path, KUBECONFIG: sandbox.kubeconfig };
  const { stderr } = await runDeno([...scriptArgs(folder.join("script.ts")), HOOKS_CHART], { env });
  assert.match(stderr, /KeelsonError: Cannot run helm: install Helm 3.17 or later/);
});

test("in a pod, lookup reads as the pod's account", async () => {
  const admin = await sandbox.namespace();
  const { namespace } = admin;
  await apply(admin, secret("db", { key: "hunter2" }));
  const { token } = await sandbox.account(namespace, READS_SECRETS);
  const script = `
    import { Connection } from "${pathToFileURL(ROOT)}lib/cluster/connection.ts";
    import { resolveEndpoint } from "${pathToFileURL(ROOT)}lib/cluster/connect.ts";
    import { Deadline } from "${pathToFileURL(ROOT)}lib/core/deadline.ts";
    import { loadChart } from "${pathToFileURL(ROOT)}mod.ts";
    const endpoint = await resolveEndpoint({ accountFolder: import.meta.dirname });
    const cluster = new Connection(endpoint, new Deadline(Infinity));
    console.log((await loadChart(cluster, "shop", Deno.args[0]))[0].data.password);`;
  using pod = tempFolder({ token, namespace, "ca.crt": adminOf(sandbox).ca, "script.ts": script });
  using chart = chartOf(facts({ password: PASSWORD }));
  const { hostname, port } = new URL(sandbox.running.server);
  const env = { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  const args = [...scriptArgs(pod.join("script.ts")), chart.path];
  assert.equal((await runDeno(args, { env, check: true })).stdout, "hunter2\n");
});

Deno.test("the relay serves only reads, and only behind its path", async () => {
  using call = new Deadline(Infinity);
  const { url } = await startRelay(sandbox.cluster, call, { signal: call.signal });
  const statusOf = async (target, method = "GET") => {
    const reply = await fetch(target, { method, headers: { connection: "close" } });
    await reply.text();
    return reply.status;
  };
  const path = "/api/v1/namespaces/default";
  assert.equal(await statusOf(url + path), 200);
  assert.equal(await statusOf(url + path, "DELETE"), 403);
  assert.equal(await statusOf(new URL(path, url)), 403);
});

/** An install, a repeat and a takeover each leave what Helm stores, which this gives. */
async function assertStoredAsByHelm(chart, stored) {
  const released = async (cluster, options) =>
    await release(cluster, "shop", await loadChart(cluster, "shop", chart.path), options);
  const [ours, helms] = [await sandbox.namespace(), await sandbox.namespace()];
  assert(await helm(sandbox.kubeconfig).release(helms, "shop", chart.path, {}));
  const expected = await stored(helms);

  await released(ours);
  assert.deepEqual(await stored(ours), expected);
  assert.equal((await released(ours)).changed, false);
  await released(helms, { fromHelm: true });
  assert.deepEqual(await stored(helms), expected);
  return expected;
}

test("a key that a template leaves without a value is stored as Helm stores it", async () => {
  const blanks = (kind, field) =>
    `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: blank\n  labels:\n    tier: {{ .Values.unset }}\n` +
    `${field}:\n  key: {{ .Values.unset }}\n`;
  using chart = chartOf({
    "templates/secret.yaml": blanks("Secret", "stringData"),
    "templates/settings.yaml": blanks("ConfigMap", "data"),
  });
  const stored = async (cluster) =>
    (await Promise.all(["secret/blank", "cm/blank"].map((name) => get(cluster, name))))
      .map(({ data, metadata }) => ({ data, tier: metadata.labels.tier }));
  const expected = await assertStoredAsByHelm(chart, stored);
  assert.deepEqual(expected, Array(2).fill({ data: { key: "" }, tier: "" }));
});

test("a list item that a template leaves without a value is stored as Helm stores it", async () => {
  using chart = chartOf({
    "templates/role.yaml": `apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: blank }
rules:
  - apiGroups:
      - {{ .Values.unset }}
    resources: [secrets]
    verbs: [get]
    resourceNames:
      - {{ .Values.unset }}`,
    "templates/policy.yaml": `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: blank }
spec:
  podSelector: {}
  ingress:
    - {{ .Values.unset }}`,
  });
  const stored = async (cluster) => [
    (await get(cluster, "role/blank")).rules,
    (await get(cluster, "networkpolicy/blank")).spec.ingress,
  ];
  const expected = await assertStoredAsByHelm(chart, stored);
  assert.deepEqual([expected[0][0].resourceNames, expected[1]], [[""], [{}]]);
});

test("a takeover needs the values that Helm had, and drops what a hook's settings have lost", async () => {
  using chart = chartOf({
    "templates/settings.yaml": `apiVersion: v1
kind: Secret
metadata:
  name: settings
  annotations: { helm.sh/hook: "pre-install,pre-upgrade" }
stringData: { {{ .Values.key | default "standard" }}: "", value: "{{ .Values.key }}" }`,
    "templates/account.yaml": "apiVersion: v1\nkind: ServiceAccount\nmetadata: { name: shop }",
  });
  const cluster = await sandbox.namespace();
  const takeOver = async (options?) =>
    await release(cluster, "shop", await loadChart(cluster, "shop", chart.path, options), {
      fromHelm: true,
      strategy: "server-side",
    });
  const keys = async () => Object.keys((await get(cluster, "secret/settings")).data);
  assert(await helm(sandbox.kubeconfig).release(cluster, "shop", chart.path, { key: "own" }));
  await assert.rejects(takeOver(), {
    name: "InputError",
    message: /none were given.*helm get values/,
  });
  assert.deepEqual(await keys(), ["own", "value"]);
  await takeOver({ values: {} });
  assert.deepEqual(await keys(), ["standard", "value"]);
  assert.equal((await takeOver()).changed, false);
});
