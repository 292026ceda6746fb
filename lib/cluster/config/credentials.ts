import { ConnectionError, messageOf } from "../../core/errors.ts";
import { basicAuth, type Route } from "../net/route.ts";
import type { Credentials, CredentialSource } from "../endpoint.ts";
import { readClientKey } from "./client_key.ts";
import type { Entry } from "./entry.ts";
import { impersonationHeaders } from "./impersonation.ts";
import type { ResolvedContext } from "./kubeconfig.ts";
import { bearer, type Issuer, renewing } from "./renewing.ts";
import { readConfigText } from "./system.ts";

const TOKEN_FILE_MS = 60_000;

const REPLACEMENTS = new Map([
  ["gcp", "install gke-gcloud-auth-plugin and run gcloud container clusters get-credentials"],
  ["azure", "install kubelogin and run kubelogin convert-kubeconfig"],
]);

/** Checks how the user logs in, in kubectl's order of precedence. No plugin runs yet. */
export async function resolveCredentials(
  { cluster, user, ownIssuer }: ResolvedContext,
  route: Route,
  signal?: AbortSignal,
): Promise<CredentialSource> {
  const headers = impersonationHeaders(user);
  // Like kubectl, never give a secret to a server that cannot prove who it is.
  if (route.server.protocol === "http:") return unchanging({ headers });

  user.refuseBoth("token", "username");
  user.refuseBoth("exec", "auth-provider");
  const fixed = { headers, ...await clientCertificate(user) };
  if (user.has("tokenFile")) return renewing(fixed, await tokenFileIssuer(user));
  const login = fixedLogin(user);
  if (login) return unchanging({ ...fixed, headers: { ...headers, ...login } });
  if (user.has("exec") && !fixed.cert) {
    const { execIssuer } = await import("./exec_plugin.ts");
    return renewing(fixed, await execIssuer(user.section("exec")!, { cluster, route, signal }));
  }
  const provider = user.section("auth-provider")?.requiredText("name");
  if (provider === "oidc") {
    const { oidcIssuer } = await import("./oidc.ts");
    return renewing(fixed, oidcIssuer(user));
  }
  const replacement = provider && REPLACEMENTS.get(provider);
  if (replacement) {
    throw user.error(`Kubernetes has removed the ${provider} auth-provider; ${replacement}`);
  }
  if (ownIssuer) return renewing(fixed, ownIssuer);
  if (provider) throw user.error("the only auth-provider is oidc; use an exec plugin instead");
  return unchanging(fixed);
}

function unchanging(credentials: Credentials): CredentialSource {
  return { current: () => Promise.resolve(credentials), renew: () => false };
}

async function clientCertificate(user: Entry): Promise<Pick<Credentials, "cert" | "key">> {
  const cert = await user.pem("client-certificate");
  if (!cert) return {};
  const pem = await user.pem("client-key");
  if (!pem) throw user.error("it has a client certificate but no client-key or client-key-data");
  return { cert, key: readClientKey(pem, (fault) => user.error(`its client key ${fault}`)) };
}

function fixedLogin(user: Entry): Credentials["headers"] | undefined {
  const token = user.text("token");
  if (token) return bearer(token, (fault) => user.error(`its token ${fault}`));
  const username = user.text("username");
  return username ? { authorization: basicAuth(username, user.text("password")) } : undefined;
}

/** While the file is unreadable or empty, as it can be during rotation, the last token serves. */
async function tokenFileIssuer(user: Entry): Promise<Issuer> {
  const path = (await user.path("tokenFile"))!;
  const read = async (): Promise<Credentials["headers"]> => {
    const token = await readConfigText(path, `the token of ${user.label}`, user.text("tokenFile"));
    return bearer(token, (fault) => user.error(`the token in ${path} ${fault}`));
  };
  let headers = user.has("token") ? fixedLogin(user)! : await read();
  return async (refused) => {
    try {
      headers = await read();
    } catch (cause) {
      if (refused) throw new ConnectionError(`The server refused the token: ${messageOf(cause)}`);
    }
    return { headers, renewAt: Date.now() + TOKEN_FILE_MS };
  };
}
