import type { RequestOptions } from "node:https";
import type { Cluster, KubeConfig, User } from "@kubernetes/client-node";
import { ConnectionError, InputError, KeelsonError, messageOf } from "../../core/errors.ts";
import type { Fields } from "../../core/object.ts";
import type { Endpoint } from "../endpoint.ts";
import { Entry } from "./entry.ts";
import { type ResolvedContext, selectContext } from "./kubeconfig.ts";
import type { Grant } from "./renewing.ts";

const NAME = "keelson";

/** Reads a context of client-node's `KubeConfig`, leaving its current context as it is. */
export function selectFromKubeConfig(config: KubeConfig, context?: string): ResolvedContext {
  if (![config.clusters, config.users, config.contexts].every(Array.isArray)) {
    throw new InputError("Cannot use kubeconfig: expected a path or client-node's KubeConfig");
  }
  const byName = <T extends { name: string }>(
    kind: string,
    items: T[],
    toFields: (item: T) => Fields,
  ): Map<string, Entry> =>
    new Map(
      items.toReversed().map((item) => [
        item.name,
        new Entry(`${kind} ${JSON.stringify(item.name)}`, toFields(item)),
      ]),
    );
  const currentContext = context || config.currentContext;
  const chosen = selectContext({
    source: "the KubeConfig",
    currentContext,
    cluster: byName("cluster", config.clusters, clusterFields),
    user: byName("user", config.users, userFields),
    context: byName("context", config.contexts, (fields) => fields),
  });
  if (typeof config.applyToHTTPSOptions !== "function") return chosen;
  const view = Object.assign(Object.create(config), { currentContext });
  return { ...chosen, ownIssuer: () => askAuthenticators(view) };
}

/** A `KubeConfig` that logs in through the endpoint, so the two share plugin runs and renewals. */
export async function toKubeConfig(endpoint: Endpoint): Promise<KubeConfig> {
  const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js").catch((cause) => {
    throw new KeelsonError(`Cannot load client-node: ${messageOf(cause)}`, { cause });
  });
  const { server, namespace, ca, tlsServerName, skipTlsVerify, proxy, credentials } = endpoint;
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: [{
      name: NAME,
      server: server.href.replace(/\/$/, ""),
      caData: ca && Buffer.from(ca).toString("base64"),
      tlsServerName,
      // client-node refuses plain http without this.
      skipTLSVerify: skipTlsVerify || server.protocol === "http:",
      proxyUrl: proxy?.href,
    }],
    users: [{ name: NAME }],
    contexts: [{ name: NAME, cluster: NAME, user: NAME, namespace }],
    currentContext: NAME,
  });
  config.addAuthenticator({
    isAuthProvider: (user: User) => user.name === NAME,
    async applyAuthentication(_user: User, options: RequestOptions): Promise<void> {
      const { headers, cert, key } = await credentials.current();
      Object.assign(options, { cert, key, headers: { ...options.headers, ...headers } });
    },
  });
  return config;
}

/** Whatever was registered with `addAuthenticator` does its own caching, so ask every time. */
async function askAuthenticators(config: KubeConfig): Promise<Grant> {
  const options: RequestOptions = {};
  try {
    await config.applyToHTTPSOptions(options);
  } catch (cause) {
    throw new ConnectionError(`Cannot log in with the KubeConfig: ${messageOf(cause)}`, { cause });
  }
  const headers = Object.fromEntries(
    Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
  ) as Grant["headers"];
  return { headers, cert: options.cert?.toString(), key: options.key?.toString(), renewAt: 0 };
}

function clusterFields(cluster: Cluster): Fields {
  return {
    server: cluster.server,
    ...cluster.skipTLSVerify
      ? { "insecure-skip-tls-verify": true }
      : pemFields("certificate-authority", cluster.caFile, cluster.caData),
    "tls-server-name": cluster.tlsServerName,
    "proxy-url": cluster.proxyUrl,
  };
}

function userFields(user: User): Fields {
  // client-node keeps a token file, and may keep a plugin, in the form of an auth-provider.
  const { tokenFile, exec = user.exec } = user.authProvider?.config ?? {};
  return {
    ...pemFields("client-certificate", user.certFile, user.certData),
    ...pemFields("client-key", user.keyFile, user.keyData),
    token: user.token,
    tokenFile,
    username: user.username,
    password: user.password,
    as: user.impersonateUser,
    exec,
    "auth-provider": tokenFile || exec ? undefined : user.authProvider,
  };
}

/** Given both, client-node takes the file. */
function pemFields(field: string, file?: string, data?: string): Fields {
  return file ? { [field]: file } : { [`${field}-data`]: data };
}
