// The certificate check, logins and proxies, under whichever runtime runs the script.
import assert from "node:assert/strict";
import { kubeconfigOf } from "../cluster/auth_support.ts";
import { startTunnel } from "../cluster/auth_tunnels.ts";
import { ACCEPTED, ca, leaf, namesake, REFUSED } from "../cluster/tls_chains.ts";
import { dns, issue, LOCAL, names, serveTls } from "../cluster/tls_support.ts";
import type { Output, RunOptions } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";

// One process asks every server, and keeps its connections, so that a wrong reuse would show.
const SCRIPT = `import process from "node:process";
import { connect } from "@keelson/keelson";
for (const kubeconfig of process.argv.slice(2)) {
  const asked = connect({ kubeconfig }).then((it) => it.request("/version", { retry: "never" }));
  console.log(JSON.stringify(await asked.then(() => "ok", String)));
}`;
const UNTRUSTED = /^ConnectionError: Cannot set up TLS/;
const EXEC = "client.authentication.k8s.io/v1";

const trusting = ({ url }, { cert } = ca, more = {}) => ({
  server: url,
  "certificate-authority-data": btoa(cert),
  ...more,
});
const misnamedLeaf = () => leaf(ca, { extensions: [names(dns("other"))] });

/** `runScript` runs a module's text where it can import the package. */
export function testConnections(
  runtime: string,
  runScript: (text: string, args: string[], env: RunOptions["env"]) => Promise<Output>,
): void {
  /** What comes of one request for each cluster and user. */
  async function ask(entries, env = {}): Promise<string[]> {
    using folder = tempFolder();
    const files = entries.map(([cluster, user = { token: "hunter2" }], i) =>
      folder.write(`${i}`, kubeconfigOf(cluster, user))
    );
    const { stdout } = await runScript(SCRIPT, files, env);
    return stdout.trim().split("\n").map((line) => JSON.parse(line));
  }

  Deno.test(`${runtime}: a request reaches only a server that the authority vouches for`, async () => {
    await using servers = new AsyncDisposableStack();
    const cases = [];
    for (const [what, [chain, root]] of Object.entries({ ...REFUSED, ...ACCEPTED })) {
      cases.push({ what, root, server: servers.use(await serveTls(chain)) });
    }
    const outcomes = await ask(cases.map(({ server, root }) => [trusting(server, root)]));
    for (const [i, { what, server }] of cases.entries()) {
      // Bun shows no more of a chain than the server's own certificate.
      const passes = what in ACCEPTED && !(runtime === "Bun" && what === "below an intermediate");
      assert.match(outcomes[i], passes ? /^ok$/ : UNTRUSTED, what);
      assert.equal(server.requests.length, Number(passes), what);
    }
  });

  Deno.test(`${runtime}: no other connection or variable widens whom a connection trusts`, async () => {
    await using other = await serveTls([leaf(namesake)]);
    await using misnamed = await serveTls([misnamedLeaf()]);
    using folder = tempFolder({ extra: namesake.cert });
    const outcomes = await ask([
      [{ server: other.url, "insecure-skip-tls-verify": true }],
      [trusting(other, namesake)],
      [{ server: other.url }],
      [trusting(misnamed, ca, { "tls-server-name": "other" })],
      [trusting(other)],
      [trusting(other, { cert: "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n" })],
      [trusting(misnamed)],
      [{ server: misnamed.url, "tls-server-name": "other" }],
    ], { NODE_EXTRA_CA_CERTS: folder.join("extra"), NODE_TLS_REJECT_UNAUTHORIZED: "0" });
    assert.deepEqual(
      outcomes.map((outcome) => outcome === "ok"),
      [1, 1, 1, 1, 0, 0, 0, 0].map(Boolean),
      `${outcomes}`,
    );
    assert.deepEqual([other.requests.length, misnamed.requests.length], [3, 1]);
  });

  Deno.test(`${runtime}: certificates, plugins and OIDC log in, each as its own user`, async () => {
    await using server = await serveTls([leaf(ca)], {}, ca);
    await using endpoint = await serveTls([leaf(ca)], { id_token: "renewed" });
    await using forged = await serveTls([leaf(namesake)], { id_token: "forged" });
    await using issuer = await serveTls([leaf(ca)], { token_endpoint: endpoint.url });
    await using misled = await serveTls([leaf(ca)], { token_endpoint: forged.url });
    const certificate = (name, type) => {
      const { cert, key } = issue(name, { by: ca, extensions: [LOCAL], type });
      return { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) };
    };
    const reply = JSON.stringify({
      kind: "ExecCredential",
      apiVersion: EXEC,
      status: { token: "%s" },
    });
    const plugin = (command, ...args) => ({
      exec: { apiVersion: EXEC, command, args, env: [{ name: "OWN", value: "own" }] },
    });
    const oidc = ({ url }) => {
      const config = {
        "idp-issuer-url": url,
        "idp-certificate-authority-data": btoa(ca.cert),
        "client-id": "app",
        "refresh-token": "hunter2",
      };
      return { "auth-provider": { name: "oidc", config } };
    };
    await using proxy = await startTunnel("http", forged.url);
    // Loopback is exempt, but Bun has its own reading of these.
    const env = {
      INHERITED: "too",
      HTTP_PROXY: `http://${proxy.host}`,
      HTTPS_PROXY: `http://${proxy.host}`,
    };
    const users = [
      certificate("alice", "P-256"),
      certificate("bob", "rsa"),
      plugin("sh", "-c", `printf '${reply}' "$OWN-$INHERITED"`),
      oidc(issuer),
      plugin("sh", "-c", "echo no login >&2; exit 3"),
      plugin("keelson-absent"),
      oidc(misled),
    ];
    const outcomes = await ask(users.map((user) => [trusting(server), user]), env);
    assert.deepEqual(server.logins, [
      ["alice", undefined],
      ["bob", undefined],
      [undefined, "Bearer own-too"],
      [undefined, "Bearer renewed"],
    ], `${outcomes}`);
    assert.match(outcomes[4], /exited with code 3: no login$/);
    assert.match(outcomes[5], /not installed/);
    assert.match(outcomes[6], /Cannot renew the OIDC login/);
    assert.deepEqual([forged.requests, proxy.targets], [[], []]);
  });

  Deno.test(`${runtime}: a proxy is used, and changes nothing in the check`, async () => {
    await using stack = new AsyncDisposableStack();
    const cases = [];
    for (const scheme of ["http", "https", "socks5"] as const) {
      for (const [i, presented] of [leaf(ca), leaf(namesake), misnamedLeaf()].entries()) {
        const server = stack.use(await serveTls([presented]));
        const { cert, key } = leaf(ca);
        const proxy = stack.use(
          await startTunnel(scheme, server.url, { login: "me:pw", cert, key }),
        );
        const cluster = trusting(server, ca, { "proxy-url": `${scheme}://me:pw@${proxy.host}` });
        cases.push({
          server,
          proxy,
          cluster,
          isGood: i === 0,
        });
      }
    }
    const outcomes = await ask(cases.map(({ cluster }) => [cluster]));
    for (const [i, { server, proxy, isGood }] of cases.entries()) {
      assert.match(outcomes[i], isGood ? /^ok$/ : UNTRUSTED);
      assert.equal(proxy.targets.length, 1);
      assert.equal(server.requests.length, Number(isGood));
    }
  });
}
