import { EXPECTED_PROXY, parseProxy, proxyFromEnvironment } from "../../core/net/proxy.ts";
import type { Route } from "../../core/net/route.ts";
import type { Entry } from "./entry.ts";
import type { Selection } from "./kubeconfig.ts";

export async function resolveRoute({ cluster, user }: Selection): Promise<Route> {
  const skipTlsVerify = cluster.flag("insecure-skip-tls-verify");
  const hasAuthority = cluster.hasPem("certificate-authority");
  if (skipTlsVerify && hasAuthority) {
    throw cluster.error(
      "it has both a certificate authority and insecure-skip-tls-verify; remove one",
    );
  }
  const usesTls = skipTlsVerify || hasAuthority || user.hasPem("client-certificate");
  const server = serverUrl(cluster, usesTls ? "https" : "http");
  return {
    server,
    ca: await cluster.pem("certificate-authority"),
    tlsServerName: cluster.text("tls-server-name"),
    skipTlsVerify,
    proxy: await findProxy(cluster, server),
  };
}

/** The cluster's `proxy-url`, or else what the environment asks for. */
export async function findProxy(
  cluster: Entry,
  server: URL,
  variable?: (name: string) => string | undefined,
): Promise<URL | undefined> {
  const configured = cluster.text("proxy-url");
  if (!configured) return await proxyFromEnvironment(server, variable);
  const proxy = parseProxy(configured);
  if (!proxy) throw cluster.error(`proxy-url ${EXPECTED_PROXY}`);
  return proxy;
}

function serverUrl(cluster: Entry, defaultScheme: string): URL {
  const text = cluster.requiredText("server");
  const url = URL.parse(text.includes("://") ? text : `${defaultScheme}://${text}`);
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    throw cluster.error("server must be a URL such as https://host:6443");
  }
  return new URL(url.origin + url.pathname);
}
