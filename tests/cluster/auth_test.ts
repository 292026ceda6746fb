import assert from "node:assert/strict";
import { createPrivateKey } from "node:crypto";
import { connect } from "../../lib/cluster/connect.ts";
import type { Fields } from "../../lib/core/object.ts";
import * as keelson from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { configMap, deployment } from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import {
  adminOf,
  assertFails,
  assertLogsIn,
  certify,
  CLIENT,
  kubeconfigOf,
  LOOPBACK,
  probe,
  userInfo,
  whoAmI,
} from "./auth_support.ts";
import { startTunnel } from "./auth_tunnels.ts";

const folder = tempFolder();
const sandbox = useSandbox(async () => {
  await certify(folder, "ca");
  return { controllers: false, apiServerArgs: [`--client-ca-file=${folder.join("ca.crt")}`] };
});
Deno.test.afterAll(() => folder[Symbol.dispose]());

const NO_CA = { "certificate-authority-data": undefined };

function config(user: Fields = { token: adminOf(sandbox).token }, cluster: Fields = {}) {
  const text = kubeconfigOf({ ...adminOf(sandbox).cluster, ...cluster }, user);
  return folder.write(crypto.randomUUID(), text);
}

/** The sandbox under a name that only a proxy can reach. */
function behindProxy(cluster: Fields = {}) {
  const named = { server: "https://cluster.test:6443", "tls-server-name": "kubernetes" };
  return config(undefined, { ...named, ...cluster });
}

Deno.test("connect logs in with a token, and a wrong one is refused", async () => {
  await assertLogsIn(sandbox, config(), "admin");
  await assertFails(whoAmI(config({ token: "hunter2" })), /401|Unauthorized|credentials/);
});

Deno.test("connect logs in with a client certificate, as data or as relative files", async () => {
  for (const algorithm of ["ec", "rsa"] as const) {
    const { cert, key } = await certify(folder, "carol", { ...CLIENT, algorithm });
    const data = { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) };
    await assertLogsIn(sandbox, config(data), "carol");
  }
  folder.write("server.crt", adminOf(sandbox).ca);
  const files = config({ "client-certificate": "carol.crt", "client-key": "./carol.key" }, {
    ...NO_CA,
    "certificate-authority": "server.crt",
  });
  await assertLogsIn(sandbox, files, "carol");
});

Deno.test("connect logs in with a certificate that has no extensions", async () => {
  await certify(folder, "plain", { signer: "ca" });
  const user = { "client-certificate": "plain.crt", "client-key": "plain.key" };
  await assertLogsIn(sandbox, config(user), "plain");
});

Deno.test("connect logs in with a certificate and its key in one file", async () => {
  const { cert, key } = await certify(folder, "kubelet", CLIENT);
  const path = folder.write("both.pem", (cert + key).replaceAll("\n", "\r\n"));
  await assertLogsIn(
    sandbox,
    config({ "client-certificate": path, "client-key": path }),
    "kubelet",
  );
});

Deno.test("connect logs in with a client key whatever its label", async () => {
  const cases = [["ed25519", "ED25519", "pkcs8"], ["ec", "ECDSA", "sec1"], ["rsa", "EC", "pkcs1"]];
  for (const [algorithm, label, type] of cases) {
    const { cert, key } = await certify(folder, "hana", { ...CLIENT, algorithm });
    const pem = createPrivateKey(key).export({ type, format: "pem" })
      .replace(/(BEGIN|END) [A-Z ]*PRIVATE/g, `$1 ${label} PRIVATE`);
    const data = { "client-certificate-data": btoa(cert), "client-key-data": btoa(pem) };
    await assertLogsIn(sandbox, config(data), "hana");
  }
});

Deno.test("connect explains a client key that is damaged or belongs to another", async () => {
  await certify(folder, "dave", CLIENT);
  folder.write("bad.key", "-----BEGIN PRIVATE KEY-----\nhunter2A\n-----END PRIVATE KEY-----\n");
  for (const key of ["ca.key", "bad.key", "dave.crt"]) {
    const user = { "client-certificate": "dave.crt", "client-key": key };
    await assertFails(whoAmI(config(user)), /TLS|key/);
  }
});

Deno.test("connect trims a token file, and reads it again after a 401", async () => {
  folder.write("token", "stale\n");
  const kubeconfig = config({ tokenFile: "token" });
  await using cluster = await connect({ kubeconfig });
  await assert.rejects(userInfo(cluster), { status: 401 });
  await assert.rejects(userInfo(cluster), { status: 401 });
  folder.write("token", `${adminOf(sandbox).token}\r\n`);
  assert.equal((await userInfo(cluster)).username, "admin");
  await assertLogsIn(sandbox, kubeconfig, "admin");
  await assertLogsIn(sandbox, config({ tokenFile: "token", token: "stale" }), "admin");
});

Deno.test("connect sends a user name and password as kubectl does", async () => {
  await using proxy = await startProxy(sandbox.running, {
    intercept: () => ({ status: 200, body: {} }),
  });
  const kubeconfig = config({ username: "zoë", password: "a:b ü" }, { server: proxy.server });
  await using cluster = await connect({ kubeconfig });
  await cluster.request("/version");
  await sandbox.kubectl(["--kubeconfig", kubeconfig, "get", "--raw", "/version"], { check: true });
  const sent = new Set(proxy.requests.map(({ headers }) => headers.authorization));
  assert.deepEqual([...sent], ["Basic em/DqzphOmIgw7w="]);
});

Deno.test("connect impersonates a user with a uid, groups and extras", async () => {
  const extra = { "example.com/team": ["a", "b"] };
  const kubeconfig = config({
    token: adminOf(sandbox).token,
    as: "Zoe Li",
    "as-uid": "42",
    "as-groups": ["dev", "a, b"],
    "as-user-extra": extra,
  });
  assert.deepEqual(await assertLogsIn(sandbox, kubeconfig, "Zoe Li"), {
    username: "Zoe Li",
    uid: "42",
    groups: ["dev", "a, b", "system:authenticated"],
    extra,
  });
});

Deno.test("connect impersonates a name outside ASCII", async () => {
  const kubeconfig = config({ token: adminOf(sandbox).token, as: "Zoë 李" });
  await using cluster = await connect({ kubeconfig });
  await assertFails(cluster.request("/api/v1/nodes"), /User "Zoë 李" cannot list/);
});

Deno.test("connect checks the server against the authority and tls-server-name", async () => {
  await assertLogsIn(sandbox, config(undefined, { "tls-server-name": "kubernetes" }), "admin");
  await assertLogsIn(sandbox, config(undefined, { "tls-server-name": "10.96.0.1" }), "admin");
  const untrusted = [
    { "tls-server-name": "other.test" },
    { "tls-server-name": "10.96.0.2" },
    NO_CA,
    { ...NO_CA, "certificate-authority": "ca.crt" },
  ];
  for (const cluster of untrusted) await assertFails(whoAmI(config(undefined, cluster)), /TLS/);
});

Deno.test("insecure-skip-tls-verify accepts any server, and still presents a certificate", async () => {
  const insecure = { ...NO_CA, "insecure-skip-tls-verify": true };
  await assertLogsIn(sandbox, config(undefined, insecure), "admin");
  await certify(folder, "erin", CLIENT);
  const user = { "client-certificate": "erin.crt", "client-key": "erin.key" };
  await assertLogsIn(sandbox, config(user, insecure), "erin");
});

Deno.test("connect takes a server with a path prefix, or with no scheme", async () => {
  await using proxy = await startProxy(sandbox.running, { pathPrefix: "/k8s/c-1" });
  assert.equal((await whoAmI(config(undefined, { server: `${proxy.server}/` }))).username, "admin");
  const server = new URL(sandbox.running.server).host;
  assert.equal((await whoAmI(config(undefined, { server }))).username, "admin");
});

Deno.test("connect sends no secret over plain http", async () => {
  const seen: (string | null)[][] = [];
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    seen.push(["authorization", "impersonate-user"].map((name) => request.headers.get(name)));
    return Response.json({});
  });
  const plain = { ...NO_CA, server: `127.0.0.1:${server.addr.port}` };
  const kubeconfig = config({ token: "hunter2", as: "bob" }, plain);
  await using cluster = await connect({ kubeconfig });
  await cluster.request("/version");
  await sandbox.kubectl(["--kubeconfig", kubeconfig, "get", "--raw", "/version"], { check: true });
  assert.deepEqual(seen, [[null, "bob"], [null, "bob"]]);
});

for (const scheme of ["http", "https", "socks5"] as const) {
  Deno.test(`connect goes through a proxy-url of scheme ${scheme}, with its password`, async () => {
    const identity = await certify(folder, "proxy", LOOPBACK);
    await using tunnel = await startTunnel(scheme, sandbox.running.server, {
      ...identity,
      login: "me:p@ss",
    });
    const authorities = adminOf(sandbox).ca + Deno.readTextFileSync(folder.join("ca.crt"));
    const via = (password: string) => ({
      "proxy-url": `${scheme}://me:${password}@${tunnel.host}`,
      "certificate-authority-data": btoa(authorities),
    });
    await using cluster = await connect({ kubeconfig: behindProxy(via("p%40ss")) });
    for (let i = 0; i < 3; i++) assert.equal((await userInfo(cluster)).username, "admin");
    assert.deepEqual(tunnel.targets, ["cluster.test:6443"]);

    await assertLogsIn(sandbox, config(undefined, via("p%40ss")), "admin");
    await certify(folder, "fay", CLIENT);
    const user = { "client-certificate": "fay.crt", "client-key": "fay.key" };
    assert.equal((await whoAmI(config(user, via("p%40ss")))).username, "fay");
    await assertFails(whoAmI(behindProxy(via("hunter2"))), /through the proxy 127/);
    const misnamed = behindProxy({ ...via("p%40ss"), "tls-server-name": undefined });
    await assertFails(whoAmI(misnamed), /TLS/);
  });
}

Deno.test("connect names a proxy that is down, and stops waiting for a silent one when disposed of", async () => {
  const tunnel = await startTunnel("silent", sandbox.running.server);
  const kubeconfig = behindProxy({ "proxy-url": `http://${tunnel.host}` });
  try {
    const cluster = await connect({ kubeconfig });
    const failed = assertFails(userInfo(cluster), /disposed of/);
    await eventually(() => assert.equal(tunnel.targets.length, 1));
    cluster[Symbol.dispose]();
    await failed;
  } finally {
    await tunnel[Symbol.asyncDispose]();
  }
  await assertFails(whoAmI(kubeconfig), /through the proxy .*ECONNREFUSED/);
});

Deno.test("connect follows HTTPS_PROXY, except to loopback", async () => {
  await using tunnel = await startTunnel("http", sandbox.running.server);
  const env = { HTTPS_PROXY: `http://${tunnel.host}` };
  for (const kubeconfig of [behindProxy(), config()]) {
    assert.equal((await probe({ kubeconfig, login: true }, { env })).username, "admin");
  }
  assert.deepEqual(tunnel.targets, ["cluster.test:6443"]);
});

Deno.test("connect uses the in-cluster account when there is no kubeconfig", async () => {
  const { token } = await sandbox.account("default", []);
  using account = tempFolder({ token, "ca.crt": adminOf(sandbox).ca, namespace: "shop\n" });
  const { hostname, port } = new URL(sandbox.running.server);
  const env = { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  const permissions = [
    `--allow-env=KUBECONFIG,HOME,${Object.keys(env)}`,
    `--allow-read=${account.path}`,
    `--allow-net=${hostname}:${port}`,
  ];
  const found = await probe({ accountFolder: account.path, login: true }, {
    env: { ...env, HOME: account.path },
    permissions,
  });
  assert.match(found.username ?? found.error, /^system:serviceaccount:default:account-/);
  assert.equal(found.namespace, "shop");
});

Deno.test("connect needs only to read the kubeconfig and reach its host", async () => {
  await using http = await startTunnel("http", sandbox.running.server);
  await using socks = await startTunnel("socks5", sandbox.running.server);
  const cases = [
    [config(), new URL(sandbox.running.server).host],
    [behindProxy({ "proxy-url": `http://${http.host}` }), http.host],
    [behindProxy({ "proxy-url": `socks5://${socks.host}` }), socks.host],
  ];
  for (const [kubeconfig, host] of cases) {
    const permissions = [`--allow-read=${kubeconfig}`, `--allow-net=${host}`];
    const found = await probe({ kubeconfig, login: true }, { permissions });
    assert.equal(found.username ?? found.error, "admin");
  }
});

Deno.test("kubeConfig gives client-node a working login, which connect takes back", async () => {
  const { AuthenticationV1Api } = await import("@kubernetes/client-node");
  await certify(folder, "gail", CLIENT);
  folder.write("admin-token", `${adminOf(sandbox).token}\n`);
  const users = {
    admin: { tokenFile: "admin-token" },
    gail: { "client-certificate": "gail.crt", "client-key": "gail.key" },
    bob: { token: adminOf(sandbox).token, as: "bob" },
  };
  for (const [name, user] of Object.entries(users)) {
    await using cluster = await connect({ kubeconfig: config(user), namespace: "shop" });
    const kubeConfig = await cluster.kubeConfig();
    const api = kubeConfig.makeApiClient(AuthenticationV1Api);
    const review = await api.createSelfSubjectReview({ body: {} });
    assert.equal(review.status?.userInfo?.username, name);
    assert.equal(kubeConfig.getContextObject(kubeConfig.currentContext)?.namespace, "shop");
    assert.equal((await whoAmI(kubeConfig)).username, name);
  }
});

Deno.test("connect takes client-node's KubeConfig, and leaves its context alone", async () => {
  const { KubeConfig } = await import("@kubernetes/client-node");
  const kubeconfig = new KubeConfig();
  kubeconfig.loadFromFile(config({ token: "stale" }));
  const tokenFile = folder.write("mounted", `${adminOf(sandbox).token}\n`);
  kubeconfig.addUser({ name: "pod", authProvider: { name: "tokenFile", config: { tokenFile } } });
  kubeconfig.addContext({ name: "pod", cluster: "main", user: "pod", namespace: "shop" });
  await using cluster = await connect({ kubeconfig, context: "pod" });
  assert.equal((await userInfo(cluster)).username, "admin");
  assert.deepEqual([cluster.namespace, kubeconfig.currentContext], ["shop", "main"]);
});

Deno.test("resolveEndpoint merges the files of KUBECONFIG as kubectl does", async () => {
  using folder = tempFolder({
    "empty": "",
    "a/config": `
      clusters: [{name: one, cluster: {server: "https://127.0.0.1:1/a"}}]
      users: [{name: ann, user: {token: from-a}}]
      contexts: [{name: mixed, context: {cluster: two, user: bob}}]`,
    "b/config": `
      current-context: main
      clusters:
        - {name: one, cluster: {server: "https://127.0.0.1:1/b"}}
        - {name: two, cluster: {server: "https://127.0.0.1:2/b"}}
      users: [{name: ann, user: {tokenFile: token}}, {name: bob, user: {tokenFile: token}}]
      contexts:
        - {name: main, context: {cluster: one, user: ann, namespace: shop}}
        - {name: mixed, context: {cluster: one, user: ann, namespace: loses}}`,
    "b/token": "beside-b",
    "c": "current-context: mixed",
  });
  const cases = [
    ["missing:empty::a/config:b/config:c:a/config", "", "1/a shop from-a"],
    ["a/config:b/config", "mixed", "2/b default beside-b"],
    ["c:b/config:a/config", "", "1/b loses beside-b"],
  ] as const;
  for (const [KUBECONFIG, context, expected] of cases) {
    const options = { env: { KUBECONFIG }, cwd: folder.path };
    const view = ["config", "view", "--minify", "--raw", "-o=json", `--context=${context}`];
    const { clusters, users: [{ user }], contexts } = JSON.parse(
      (await sandbox.kubectl(view, { ...options, check: true })).stdout,
    );
    const [address, namespace, token] = expected.split(" ");
    const wanted = {
      server: `https://127.0.0.1:${address}`,
      namespace,
      authorization: `Bearer ${token}`,
    };
    assert.deepEqual(await probe({ context }, options), wanted);
    assert.deepEqual({
      server: clusters[0].cluster.server,
      namespace: contexts[0].context.namespace ?? "default",
      authorization: `Bearer ${user.tokenFile ? "beside-b" : user.token}`,
    }, wanted);
  }
});

Deno.test("connect logs in with no kubeconfig, and acts as another user", async () => {
  const { cluster: { server }, token, ca } = adminOf(sandbox);
  const as = { user: "jane", groups: ["dev", "ops"], uid: "7" };
  await using cluster = await connect({ server, token, ca, as });
  const groups = ["dev", "ops", "system:authenticated"];
  assert.deepEqual(await userInfo(cluster), { username: "jane", uid: "7", groups });

  const permissions = [`--allow-net=${new URL(server).host}`];
  const found = await probe({ server, token, ca, login: true }, { permissions });
  assert.equal(found.username ?? found.error, "admin");
  await using untrusting = await connect({ server, token });
  await assertFails(userInfo(untrusting), /authority is unknown/);
});

Deno.test("connect's listener hears what a call's own would, and only if it has none", async () => {
  const web = "deploy/web";
  const calls = {
    apply: (cluster, options) =>
      keelson.apply(cluster, [deployment("web"), configMap("a")], { ...options, prune: "set" }),
    patch: (cluster, options) => keelson.patch(cluster, "cm/a", { data: { b: "c" } }, options),
    label: (cluster, options) => keelson.label(cluster, web, { a: "b" }, options),
    scale: (cluster, options) => keelson.scale(cluster, web, 2, { ...options, wait: false }),
    restart: (cluster, options) => keelson.restart(cluster, web, { ...options, wait: false }),
    waitFor: (cluster, options) => keelson.waitFor(cluster, "cm/a", options),
    readLogs: (cluster, options) => keelson.readLogs(cluster, { labelSelector: "a=b" }, options),
    withLock: (cluster, options) =>
      keelson.withLock(cluster, "a", ({ cluster }) => keelson.remove(cluster, "cm/a", options)),
    revert: async (cluster, options) =>
      keelson.revert(cluster, await keelson.apply(cluster, configMap("b"), options), options),
    removeSet: (cluster, options) => keelson.removeSet(cluster, "set", options),
  };
  const hear = async (hasOwn) => {
    const heard = { connection: new Set(), own: new Set() };
    let current;
    const { namespace } = await sandbox.namespace();
    const noteIn = (set) => ({ type }) => set.add(`${current} ${type}`);
    const { kubeconfig } = sandbox;
    using cluster = await connect({ kubeconfig, namespace, onEvent: noteIn(heard.connection) });
    for (current in calls) {
      await calls[current](cluster, hasOwn ? { onEvent: noteIn(heard.own) } : {});
    }
    return heard;
  };
  const [withOwn, without] = [await hear(true), await hear(false)];
  const callsIn = (heard) => [...new Set([...heard].map((event) => event.split(" ")[0]))];
  assert.deepEqual(callsIn(withOwn.own), Object.keys(calls));
  assert.deepEqual(withOwn.connection, new Set());
  // Whether a wait has to say anything depends on how quick the server is.
  const certain = (heard) => [...heard].filter((event) => !/(?<!waitFor) wait$/.test(event));
  assert.deepEqual(certain(without.connection), certain(withOwn.own));
});
