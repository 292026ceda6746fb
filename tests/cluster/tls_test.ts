import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { connect } from "../../lib/cluster/connect.ts";
import { fetchOnce } from "../../lib/cluster/net/fetch.ts";
import { certificateFault } from "../../lib/cluster/net/verify.ts";
import { runDeno } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { assertFails, kubeconfigOf } from "./auth_support.ts";
import {
  ACCEPTED,
  AUTHORITY,
  below,
  ca,
  leaf,
  limited,
  middle,
  namesake,
  REFUSED,
} from "./tls_chains.ts";
import { authority, der, dns, extension, ip, issue, names, serveTls } from "./tls_support.ts";

async function askVersion(cluster, user = { token: "hunter2" }) {
  using folder = tempFolder({ config: kubeconfigOf(cluster, user) });
  await using connection = await connect({ kubeconfig: folder.join("config") });
  await connection.request("/version");
}

// Each gives the server at `url` a secret in another role. Only the first two end in success.
const ROLES = {
  server: (url, ca) => askVersion({ server: url, "certificate-authority-data": btoa(ca) }),
  fetchOnce: (url, ca) => fetchOnce(url, { ca, method: "POST", body: "hunter2" }),
  proxy: (url, ca) =>
    askVersion({
      server: "https://127.0.0.1:1",
      "proxy-url": url.replace("//", "//me:hunter2@"),
      "certificate-authority-data": btoa(ca),
    }),
  issuer: (url, ca) => {
    const config = {
      "idp-issuer-url": url,
      "idp-certificate-authority-data": btoa(ca),
      "client-id": "app",
      "refresh-token": "hunter2",
    };
    return askVersion({ server: url }, { "auth-provider": { name: "oidc", config } });
  },
};

for (const [what, [chain, root, cause]] of Object.entries(REFUSED)) {
  Deno.test(`no request reaches a server with a certificate ${what}`, async () => {
    await using server = await serveTls(chain);
    for (const ask of Object.values(ROLES)) {
      await assertFails(ask(server.url, root.cert), cause, "ConnectionError");
    }
    assert.deepEqual(server.requests, []);
  });
}

for (const [what, [chain, root]] of Object.entries(ACCEPTED)) {
  Deno.test(`a request reaches a server with a certificate ${what}`, async () => {
    await using server = await serveTls(chain, { major: "1" });
    const bundle = `# Two authorities\r\n${namesake.cert}${root.cert}`.replaceAll("\n", "\r\n");
    await ROLES.server(server.url, bundle);
    await ROLES.fetchOnce(server.url, bundle);
    await assertFails(ROLES.proxy(server.url, bundle), /HTTP 403/);
    await assertFails(ROLES.issuer(server.url, bundle), /names no token endpoint/);
    assert.deepEqual(server.requests, [
      "GET /version",
      "POST /",
      "CONNECT 127.0.0.1:1",
      "GET /.well-known/openid-configuration",
    ]);
  });
}

Deno.test("an authority is read whatever its line ends, and a damaged one is passed over or named", async () => {
  await using server = await serveTls([leaf(ca)], { major: "1" });
  const damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
  for (const end of ["\r", " ", "\n  "]) {
    await ROLES.server(server.url, ca.cert.replaceAll("\n", end));
  }
  await ROLES.server(server.url, damaged + ca.cert);
  for (const pem of [damaged, ca.cert.replaceAll("\n", "\\n")]) {
    await assertFails(ROLES.server(server.url, pem), /authority given for it is not valid PEM/);
  }
  assert.equal(server.requests.length, 4);
});

Deno.test("with no authority named, the runtime's decide, and a refusal says how to use the system's", async () => {
  await using good = await serveTls([leaf(ca)]);
  await assertFails(askVersion({ server: good.url }), /DENO_TLS_CA_STORE=system/);
  assert.deepEqual(good.requests, []);

  await using oldLeaf = await serveTls([issue("localhost", { by: namesake })]);
  await using oldIssuer = await serveTls(below(issue("middle", { by: namesake })));
  await using misnamed = await serveTls([leaf(ca, { extensions: [names(dns("other"))] })]);
  const servers = [good, oldLeaf, oldIssuer, misnamed];
  using folder = tempFolder({ ca: ca.cert });
  const script = `import { fetchOnce } from "./lib/cluster/net/fetch.ts";
    for (const url of Deno.args) await fetchOnce(url).catch(() => {});`;
  for (const variable of ["DENO_CERT", "NODE_EXTRA_CA_CERTS"]) {
    const env = { [variable]: folder.join("ca") };
    await runDeno(["eval", script, ...servers.map(({ url }) => url)], { env, check: true });
  }
  assert.deepEqual(servers.map(({ requests }) => requests.length), [2, 0, 0, 0]);
});

const faultOf = (chain, name = "localhost", root = ca) =>
  certificateFault(chain.map(({ der }) => der), name, root.cert) ?? "none";

Deno.test("certificateFault refuses any other spelling of a good certificate", () => {
  const good = leaf(ca).der;
  const content = good.subarray(4);
  const spellings = [
    Buffer.concat([good, Buffer.from("0500", "hex")]),
    der(0x30, content, "0500"),
    Buffer.concat([Buffer.from("308300", "hex"), good.subarray(2)]),
    good.subarray(0, -1),
    Buffer.alloc(0),
  ];
  assert.equal(faultOf([{ der: good }]), "none");
  for (const der of spellings) assert.match(faultOf([{ der }]), /badly encoded/);
  for (let i = 0; i < good.length; i++) {
    const der = Buffer.from(good);
    der[i] ^= 1;
    let fault = "thrown";
    try {
      fault = faultOf([{ der }]);
    } catch { /* startTls refuses a certificate that the runtime cannot read. */ }
    assert.notEqual(fault, "none", `byte ${i}`);
  }
});

Deno.test("certificateFault matches names, one level of wildcard and addresses", () => {
  const all = names(dns("*.Corp.test"), dns("api"), ip("0a000001"), ip(`${"00".repeat(15)}01`));
  const chain = [leaf(ca, { extensions: [all] })];
  for (const name of ["a.corp.test", "API", "api.", "10.0.0.1", "::1"]) {
    assert.equal(faultOf(chain, name), "none", name);
  }
  for (const name of ["corp.test", "a.b.corp.test", "localhost", "10.0.0.2", "::2"]) {
    assert.match(faultOf(chain, name), /is for /, name);
  }
});

Deno.test("certificateFault holds an issuer to its limits", () => {
  const under = (...extensions) => faultOf(below(middle(ca, authority(), ...extensions)));
  assert.equal(under(limited(0xa0, dns("localhost"), ip("7f000000ff000000"))), "none");
  assert.match(under(limited(0xa0, dns("host"))), /does not permit/);
  assert.match(under(limited(0xa0, ip("0a000000ff000000"))), /does not permit/);
  assert.match(under(limited(0xa1, dns("localhost"))), /does not permit/);
  assert.match(under(extension("551d0f", der(0x03, "0780"))), /may not sign/);
  assert.match(under(extension("2a0304", der(0x30))), /unknown critical/);
  const last = middle(ca, authority("00"));
  const extra = issue("extra", { by: last, ...AUTHORITY });
  assert.match(faultOf([...below(extra), last]), /may not sign/);
  assert.equal(faultOf([leaf(last), namesake, extra, last]), "none");
});
