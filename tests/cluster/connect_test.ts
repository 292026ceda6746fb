import assert from "node:assert/strict";
import { renewing } from "../../lib/cluster/config/renewing.ts";
import { connect, resolveEndpoint } from "../../lib/cluster/connect.ts";
import { proxyFromEnvironment } from "../../lib/cluster/net/proxy.ts";
import { tempFolder } from "../support/temp.ts";
import { assertFails } from "./auth_support.ts";

const server = "https://127.0.0.1:1";

function kubeconfigIn(folder, cluster = {}, user = {}) {
  const config = {
    "current-context": "main",
    clusters: [{ name: "main", cluster: { server, ...cluster } }],
    users: [{ name: "me", user }],
    contexts: [{ name: "main", context: { cluster: "main", user: "me", namespace: "shop" } }],
  };
  return folder.write("config", JSON.stringify(config));
}

Deno.test("connect refuses wrong options, all at once", async () => {
  using folder = tempFolder();
  const kubeconfig = kubeconfigIn(folder);
  const cases = [
    [{ signal: new AbortController() }, /signal: expected an AbortSignal, received an AbortC/],
    [{ handleSignals: "false" }, /handleSignals: expected true or false/],
    [{ timeout: "5" }, /timeout "5": expected a duration/],
    [{ namespace: "" }, /namespace "": expected text that is not empty/],
    [{ namespace: "Shop" }, /namespace "Shop": expected up to 63/],
    [{ context: 1, contxt: "a" }, /2 problems.*context: expected text.*did you mean "context"/s],
    [{ kubeconfig: [kubeconfig] }, /kubeconfig: expected .*KubeConfig, received a list/],
  ];
  for (const [options, message] of cases) {
    await assert.rejects(connect({ kubeconfig, ...options }), { name: "InputError", message });
  }
  await assert.rejects(connect({ kubeconfig, signal: AbortSignal.abort() }), /CancelledError/);
  using cluster = await connect({ kubeconfig, context: null, namespace: null, signal: null });
  assert.equal(cluster.namespace, "shop");
});

Deno.test("a kubeconfig's names and passwords are sent as UTF-8, and its proxy serves loopback", async () => {
  using folder = tempFolder();
  const user = { username: "zoë", password: "ü", as: "é", "as-groups": ["a", "b"] };
  const kubeconfig = kubeconfigIn(folder, { "proxy-url": "socks5://own.test" }, user);
  const { credentials, proxy } = await resolveEndpoint({ kubeconfig });
  assert.equal(proxy.href, "socks5://own.test");
  assert.deepEqual((await credentials.current()).headers, {
    authorization: "Basic em/DqzrDvA==",
    "impersonate-user": "\xc3\xa9",
    "impersonate-group": ["a", "b"],
  });
});

Deno.test("proxyFromEnvironment reads the proxy variables by Go's rules", async () => {
  const proxyFor = async (url: string, env) =>
    (await proxyFromEnvironment(new URL(url), (name) => env[name]))?.href;
  const cases = [
    ["api.corp.test", "", true],
    ["api.corp.test", "*", false],
    ["api.corp.test", "other, CORP.test", false],
    ["api.corp.test", "orp.test", true],
    ["api.corp.test", "*.corp.test", false],
    ["corp.test", ".corp.test", true],
    ["corp.test", "corp.test:443", false],
    ["corp.test:6443", "corp.test:443", true],
    ["10.1.2.3", "10.0.0.0/8", false],
    ["10.1.2.3", "10.0.0.0/16,2.3,10.0.0.0/99,fd00::/8", true],
    ["10.1.2.3:6443", "10.1.2.3:6443", false],
    ["[fd00::1]", "fd00::/8", false],
    ["[fd00::1]", "fd00:0::1", false],
    ["[fd00::1]", "[fd00::1]:80", true],
    ["localhost", "", false],
  ] as const;
  for (const [host, no_proxy, proxied] of cases) {
    const found = await proxyFor(`https://${host}`, { HTTPS_PROXY: "proxy.test:3128", no_proxy });
    assert.equal(found, proxied ? "http://proxy.test:3128/" : undefined, `${host} ${no_proxy}`);
  }
  for (const HTTPS_PROXY of ["ftp://a.test", "http://me:5%@a.test", "http://"]) {
    await assert.rejects(proxyFor("https://corp.test", { HTTPS_PROXY }), /HTTPS_PROXY must be/);
  }
  assert.equal(await proxyFor("https://corp.test", { HTTP_PROXY: "proxy.test" }), undefined);
  assert.equal(await proxyFor("http://corp.test", { http_proxy: "a.test" }), "http://a.test/");
});

Deno.test("a server on plain http is given no secret", async () => {
  using folder = tempFolder();
  const kubeconfig = kubeconfigIn(folder, { server: "http://127.0.0.1:1" }, { token: "hunter2" });
  const { credentials } = await resolveEndpoint({ kubeconfig });
  assert.deepEqual(await credentials.current(), { headers: {} });
});

Deno.test("renewing asks once for many callers, and ignores a late refusal of an old grant", async () => {
  let grants = 0;
  const source = renewing({ headers: {} }, () => {
    return Promise.resolve({ headers: { authorization: `${++grants}` }, renewAt: Infinity });
  });
  const [first] = await Promise.all([source.current(), source.current()]);
  assert.equal(grants, 1);
  for (const _ of [1, 2]) {
    source.renew(first);
    assert.equal((await source.current()).headers.authorization, "2");
  }
});

const PEM = "-----BEGIN CERTIFICATE-----\r\nAAAA\r\n-----END CERTIFICATE-----";

Deno.test("connect takes a server, a token and an authority in any form", async () => {
  using folder = tempFolder({ "ca.crt": PEM });
  for (
    const ca of [`\uFEFF${PEM}\n`, `${btoa(PEM).replace(/.{20}/g, "$&\n")}`, folder.join("ca.crt")]
  ) {
    const endpoint = await resolveEndpoint({ server: "127.0.0.1:1\n", token: "abc\n", ca });
    assert.deepEqual([endpoint.server.origin, endpoint.ca], [server, PEM]);
    assert.deepEqual((await endpoint.credentials.current()).headers, {
      authorization: "Bearer abc",
    });
  }
});

Deno.test("connect refuses a login that is incomplete or ambiguous, and quotes no token", async () => {
  using folder = tempFolder();
  const kubeconfig = kubeconfigIn(folder);
  const cases = [
    [{ kubeconfig, token: "hunter2" }, /token: it needs the option server/],
    [{ kubeconfig, ca: PEM }, /ca: it needs the option server/],
    [{ server: "", token: "hunter2" }, /^Cannot use server: expected text that is not empty/],
    [{ server, token: " " }, /token: expected text that is not empty/],
    [{ server, token: "hunter2\nx" }, /token holds a line break/],
    [{ server, kubeconfig }, /server with kubeconfig/],
    [{ server, context: "main" }, /server with context/],
    [{ server: "http://127.0.0.1:1", token: "hunter2" }, /never sent over plain http/],
    [{ server, ca: folder.join("absent") }, /absent does not exist/],
    [{ server, as: " " }, /as " ": expected text that is not empty/],
    [{ server, as: { groups: ["dev"] } }, /as: it needs the field user/],
    [{ server, as: "a\nb" }, /line break/],
  ];
  for (const [options, message] of cases) {
    await assertFails(connect(options), message, "InputError");
  }
});

Deno.test("as replaces the impersonation of a kubeconfig and of a KubeConfig's authenticator", async () => {
  using folder = tempFolder();
  const user = { token: "abc", as: "root", "as-groups": ["system:masters"], "as-uid": "0" };
  const path = kubeconfigIn(folder, {}, user);
  const config = await (await connect({ kubeconfig: path })).kubeConfig();
  for (const kubeconfig of [path, config]) {
    const { credentials } = await resolveEndpoint({ kubeconfig, as: "jane" });
    const { headers } = await credentials.current();
    assert.deepEqual(headers, { authorization: "Bearer abc", "impersonate-user": "jane" });
  }
});

Deno.test("connect never prints a token that was given in the wrong place", async () => {
  using folder = tempFolder();
  const known = ["sha256~Hunter2_abcDEF-ghi", "eyJhbGciOiJ9.Hunter2.c2ln", "ya29.Hunter2"];
  const cert = { "client-certificate-data": btoa("-----BEGIN CERTIFICATE-----") };
  const refuses = (options) =>
    assert.rejects(connect(options), (error: Error) => {
      assert.equal(error.name, "InputError");
      assert.doesNotMatch(Deno.inspect(error), /hunter2/i);
      return true;
    });
  for (const token of [...known, "Hunter2", "abcdef.0123hunter2abcde", "a/Hunter2+b/c="]) {
    await refuses({ server, ca: token });
    await refuses({ kubeconfig: token });
    await refuses({ kubeconfig: kubeconfigIn(folder, { "certificate-authority": token }) });
    await refuses({ kubeconfig: kubeconfigIn(folder, {}, { tokenFile: token }) });
    await refuses({ kubeconfig: kubeconfigIn(folder, {}, { ...cert, "client-key": token }) });
  }
  for (const token of known) {
    await refuses({ server: token });
    for (const name of ["context", "namespace", "as"]) {
      await refuses({ kubeconfig: kubeconfigIn(folder), [name]: token });
    }
  }
  for (const ca of ["ca.crt", "/no/such/ca2", "certs/ca"]) {
    await assert.rejects(connect({ server, ca }), new RegExp(`: ${ca} does not exist`));
  }
});
