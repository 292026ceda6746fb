import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createPublicKey, sign } from "node:crypto";
import { connect } from "../../lib/cluster/connect.ts";
import type { Fields } from "../../lib/core/object.ts";
import { toYaml } from "../../lib/manifests/yaml.ts";
import { eventually } from "../support/eventually.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import {
  adminOf,
  assertFails,
  assertLogsIn,
  certify,
  kubeconfigOf,
  LOOPBACK,
  probe,
  userInfo,
  whoAmI,
} from "./auth_support.ts";

const folder = tempFolder();
let issuer: Deno.HttpServer<Deno.NetAddr>;
let signingKey: string;
const issuerUrl = () => `https://127.0.0.1:${issuer.addr.port}`;

/** What the issuer does for each refresh token that is still good. */
const logins = new Map<string, { rotates?: boolean; secretIn?: "header" | "form"; uses: number }>();

const sandbox = useSandbox(async () => {
  await certify(folder, "ca");
  signingKey = (await certify(folder, "signing", { algorithm: "rsa" })).key;
  const identity = await certify(folder, "issuer", LOOPBACK);
  issuer = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, ...identity }, answer);
  const apiServerArgs = [
    `--oidc-issuer-url=${issuerUrl()}`,
    `--oidc-ca-file=${folder.join("ca.crt")}`,
    "--oidc-client-id=app",
    "--oidc-username-prefix=oidc:",
  ];
  return { controllers: false, apiServerArgs };
});
// The API server fetches the issuer's keys in the background.
Deno.test.beforeAll(async () => {
  await eventually(() => whoAmI(config({ token: idToken(3600) })));
});
Deno.test.afterAll(async () => {
  await issuer.shutdown();
  folder[Symbol.dispose]();
});

function idToken(seconds: number, aud = "app") {
  const exp = Math.floor(Date.now() / 1000) + seconds;
  const parts = [{ alg: "RS256" }, { iss: issuerUrl(), sub: "olga", aud, exp }];
  const text = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(
    ".",
  );
  return `${text}.${sign("sha256", Buffer.from(text), signingKey).toString("base64url")}`;
}

async function answer(request: Request) {
  const url = issuerUrl();
  if (request.url.endsWith("/openid-configuration")) {
    return Response.json({ issuer: url, jwks_uri: `${url}/keys`, token_endpoint: `${url}/token` });
  }
  if (request.url.endsWith("/keys")) {
    return Response.json({ keys: [createPublicKey(signingKey).export({ format: "jwk" })] });
  }
  const form = new URLSearchParams(await request.text());
  const token = form.get("refresh_token")!;
  const login = logins.get(token);
  const refuse = (error: string) =>
    Response.json({ error, error_description: token }, { status: 400 });
  if (!login || form.get("grant_type") !== "refresh_token") return refuse("invalid_grant");
  const hasSecret = {
    header: request.headers.get("authorization") === `Basic ${btoa("app:s%2Fcret")}`,
    form: form.get("client_secret") === "s/cret",
  };
  if (login.secretIn && !hasSecret[login.secretIn]) return refuse("invalid_client");
  login.uses++;
  const refresh_token = login.rotates ? `${crypto.randomUUID()}$&` : token;
  logins.delete(token);
  logins.set(refresh_token, login);
  return Response.json({ access_token: "unused", id_token: idToken(3600), refresh_token });
}

function config(user: Fields) {
  const yaml = toYaml(JSON.parse(kubeconfigOf(adminOf(sandbox).cluster, user)));
  return folder.write(crypto.randomUUID(), `# Keep this comment\n${yaml}`, { mode: 0o600 });
}

function oidcLogin(fields: Fields = {}, behaviour: Fields = {}) {
  const refreshToken = crypto.randomUUID();
  const login = { uses: 0, ...behaviour };
  logins.set(refreshToken, login);
  const provider = {
    "idp-issuer-url": issuerUrl(),
    "idp-certificate-authority": folder.join("ca.crt"),
    "client-id": "app",
    "id-token": idToken(-60),
    "refresh-token": refreshToken,
    ...fields,
  };
  return { login, kubeconfig: config({ "auth-provider": { name: "oidc", config: provider } }) };
}

Deno.test("OIDC uses a current ID token without asking the issuer", async () => {
  const { kubeconfig, login } = oidcLogin({ "id-token": idToken(3600) });
  await assertLogsIn(sandbox, kubeconfig, "oidc:olga");
  assert.equal(login.uses, 0);
});

Deno.test("OIDC renews an expired, absent or refused ID token once, and writes nothing", async () => {
  for (const token of [idToken(-60), "", idToken(3600, "another-app")]) {
    const { kubeconfig, login } = oidcLogin({ "id-token": token });
    const before = Deno.readTextFileSync(kubeconfig);
    await using cluster = await connect({ kubeconfig });
    const users = await Promise.all(Array.from({ length: 10 }, () => userInfo(cluster)));
    assert(users.every(({ username }) => username === "oidc:olga"));
    assert.equal(login.uses, 1);
    assert.equal(Deno.readTextFileSync(kubeconfig), before);
  }
});

Deno.test("OIDC gives the client secret in the header or in the form", async () => {
  for (const secretIn of ["header", "form"]) {
    const { kubeconfig } = oidcLogin({ "client-secret": "s/cret" }, { secretIn });
    await assertLogsIn(sandbox, kubeconfig, "oidc:olga");
  }
});

Deno.test("OIDC saves a rotated refresh token for kubectl and for other connections", async () => {
  const { kubeconfig, login } = oidcLogin({}, { rotates: true });
  const otherLines = () =>
    Deno.readTextFileSync(kubeconfig).replace(/(id|refresh)-token: .*/g, "$1");
  const before = otherLines();
  await using earlier = await connect({ kubeconfig });
  await assertLogsIn(sandbox, kubeconfig, "oidc:olga");
  assert.equal((await userInfo(earlier)).username, "oidc:olga");
  assert.equal(login.uses, 1);
  assert.equal(otherLines(), before);
  assert.equal(Deno.statSync(kubeconfig).mode! & 0o777, 0o600);

  const expired = Deno.readTextFileSync(kubeconfig).replace(
    /id-token: .*/,
    `id-token: ${idToken(-1)}`,
  );
  Deno.writeTextFileSync(kubeconfig, expired);
  await sandbox.kubectl(["--kubeconfig", kubeconfig, "get", "--raw", "/version"], { check: true });
  assert.equal(login.uses, 2);
});

Deno.test("OIDC spends no refresh token without permission to save the next one", async () => {
  const { kubeconfig, login } = oidcLogin({}, { rotates: true });
  const permissions = [`--allow-read=${folder.path}`, "--allow-net=127.0.0.1"];
  assert.match((await probe({ kubeconfig }, { permissions })).error, /--allow-write=/);
  assert.equal(login.uses, 0);
  permissions.push(`--allow-write=${kubeconfig}`);
  const found = await probe({ kubeconfig, login: true }, { permissions });
  assert.equal(found.username ?? found.error, "oidc:olga");
});

Deno.test("OIDC explains a login that cannot be renewed", async () => {
  const cases: [Fields, RegExp][] = [
    [{ "refresh-token": "hunter2" }, /answered invalid_grant; log in again/],
    [{ "refresh-token": "" }, /no refresh-token; log in again/],
    [{ "idp-certificate-authority": "" }, /cannot reach 127.*certificate/],
    [{ "idp-issuer-url": "ftp://127.0.0.1" }, /must have https URLs/],
  ];
  for (const [fields, message] of cases) {
    await assertFails(whoAmI(oidcLogin(fields).kubeconfig), message, "ConnectionError");
  }
});
