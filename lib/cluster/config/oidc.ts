import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { Deadline } from "../../core/deadline.ts";
import { deno } from "../../core/environment.ts";
import { ConnectionError, messageOf } from "../../core/errors.ts";
import { isFields } from "../../core/json.ts";
import { fetchOnce } from "../net/fetch.ts";
import { basicAuth, isLoopback } from "../net/route.ts";
import type { Fields } from "../../core/object.ts";
import { readText } from "../../manifests/read_text.ts";
import { Entry } from "./entry.ts";
import { readKubeconfig } from "./kubeconfig.ts";
import { bearer, EXPIRY_MARGIN_MS, type Issuer } from "./renewing.ts";

const ISSUER_TIMEOUT = "20s";

type Tokens = Record<"id-token" | "refresh-token", string>;

/** The `oidc` auth-provider: the ID token while it lasts, then one bought with the refresh token. */
export function oidcIssuer(user: Entry): Issuer {
  let config = providerConfig(user);
  let token = config.text("id-token") ?? "";
  return async (refused) => {
    if (refused || renewalTime(token) <= Date.now()) {
      // kubectl or another run may have spent the refresh token since the file was read.
      config = await reread(config);
      const saved = config.text("id-token") ?? "";
      const usable = saved !== token && renewalTime(saved) > Date.now();
      token = usable ? saved : await refresh(config, refused);
    }
    const headers = bearer(token, (fault) => failure(config, `its id-token ${fault}`));
    return { headers, renewAt: renewalTime(token) };
  };
}

function providerConfig(user: Entry): Entry {
  return user.section("auth-provider")?.section("config") ?? new Entry(user.label, {}, user.file);
}

async function reread(config: Entry): Promise<Entry> {
  const latest = config.file && await readKubeconfig([config.file]).catch(() => undefined);
  const user = latest && [...latest.user.values()].find(({ label }) => label === config.label);
  const now = user && providerConfig(user);
  return now && now.text("idp-issuer-url") === config.text("idp-issuer-url") ? now : config;
}

/** A token whose expiry cannot be read is due at once. */
function renewalTime(token: string): number {
  try {
    const claims = Buffer.from(token.split(".")[1]!, "base64url").toString();
    return JSON.parse(claims).exp * 1000 - EXPIRY_MARGIN_MS || 0;
  } catch {
    return 0;
  }
}

/** No signal ends this: a reply that is dropped may hold the only copy of a new refresh token. */
async function refresh(config: Entry, refused: boolean): Promise<string> {
  const refreshToken = config.text("refresh-token");
  if (!refreshToken) {
    const fault = refused ? "the server refused its id-token" : "it has no current id-token";
    throw failure(config, `${fault}, and there is no refresh-token; log in again`);
  }
  const { file } = config;
  if (
    file && deno && deno.permissions.requestSync({ name: "write", path: file }).state !== "granted"
  ) {
    throw failure(
      config,
      `the issuer may replace the refresh-token; run with --allow-write=${file}`,
    );
  }
  const tokens = await redeem(config, refreshToken);
  if (tokens["refresh-token"] !== refreshToken) await save(config, tokens);
  if (!tokens["id-token"]) throw failure(config, "the issuer sent no id_token");
  return tokens["id-token"];
}

async function redeem(config: Entry, refreshToken: string): Promise<Tokens> {
  const issuer = config.requiredText("idp-issuer-url").replace(/\/$/, "");
  const id = config.requiredText("client-id");
  const secret = config.text("client-secret");
  const ca = await config.pem("idp-certificate-authority");
  using deadline = new Deadline(ISSUER_TIMEOUT);

  async function ask(address: string, init?: RequestInit): Promise<[number, Fields]> {
    const url = URL.parse(address);
    if (!url || (url.protocol !== "https:" && !(url.protocol === "http:" && isLoopback(url)))) {
      throw failure(config, "the issuer and its token endpoint must have https URLs");
    }
    try {
      const reply = await fetchOnce(url, { ...init, ca, signal: deadline.signal });
      const moved = !init && reply.status < 400 && reply.headers.get("location");
      if (moved) return await ask(new URL(moved, url).href);
      const body = await reply.json().catch(() => undefined);
      return [reply.status, isFields(body) ? body : {}];
    } catch (error) {
      throw failure(config, `cannot reach ${url.host}: ${messageOf(error)}`);
    }
  }

  const [found, { token_endpoint }] = await ask(`${issuer}/.well-known/openid-configuration`);
  if (!token_endpoint) throw failure(config, `the issuer names no token endpoint (HTTP ${found})`);
  const post = (fields: Fields, headers?: Fields): Promise<[number, Fields]> => {
    const form = { grant_type: "refresh_token", refresh_token: refreshToken, ...fields };
    const body = new URLSearchParams(form);
    return ask(token_endpoint, { method: "POST", headers, body });
  };
  // Issuers take a client's secret in a header or in the form; kubectl tries them in this order.
  let [status, reply] = secret
    ? await post({}, {
      authorization: basicAuth(encodeURIComponent(id), encodeURIComponent(secret)),
    })
    : await post({ client_id: id });
  if (secret && (status === 400 || status === 401) && reply.error !== "invalid_grant") {
    [status, reply] = await post({ client_id: id, client_secret: secret });
  }
  if (status !== 200) {
    // Only the standard code is shown, as a description may quote the token.
    const code = /^[a-z]+(_[a-z]+)+$/.test(reply.error) ? reply.error : `HTTP ${status}`;
    const advice = status < 500 ? "log in again" : "try again later";
    throw failure(config, `the issuer answered ${code}; ${advice}`);
  }
  return {
    "id-token": String(reply.id_token ?? ""),
    "refresh-token": String(reply.refresh_token || refreshToken),
  };
}

/** The old refresh token is spent, so the next run needs the new one. Only the tokens change. */
async function save(config: Entry, tokens: Tokens): Promise<void> {
  const { file, fields } = config;
  const spent = { ...fields };
  Object.assign(fields, tokens);
  if (!file) return;
  try {
    let text = await readText(file);
    for (const [key, token] of Object.entries(tokens)) {
      if (!spent[key]) continue;
      const old = spent[key].replace(/\W/g, "\\$&");
      const field = new RegExp(`(${key}["']?\\s*:\\s*)(["']?)${old}\\2(?=[\\s,}]|$)`, "g");
      if (key === "refresh-token" && !field.test(text)) {
        throw new Error("the old one is no longer there, or is not on one line");
      }
      text = text.replace(field, (_: string, start: string) => start + JSON.stringify(token));
    }
    // In place, as kubectl does, which keeps links, owner and mode.
    writeFileSync(file, text);
  } catch (error) {
    throw failure(config, `cannot save the new refresh-token in ${file}: ${messageOf(error)}`);
  }
}

function failure(config: Entry, cause: string): ConnectionError {
  return new ConnectionError(`Cannot renew the OIDC login of ${config.label}: ${cause}`);
}
