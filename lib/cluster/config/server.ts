import { parseProxy, proxyFromEnvironment } from "../net/proxy.ts";
import type { Route } from "../net/route.ts";
import type { Entry } from "./entry.ts";
import type { ResolvedContext } from "./kubeconfig.ts";

export async function resolveRoute({ cluster, user }: ResolvedContext): Promise<Route> {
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
    proxy: proxyUrl(cluster) ?? await proxyFromEnvironment(server),
  };
}

function proxyUrl(cluster: Entry): URL | undefined {
  const text = cluster.text("proxy-url");
  return text ? parseProxy(text, (fault) => cluster.error(`proxy-url ${fault}`)) : undefined;
}

function serverUrl(cluster: Entry, defaultScheme: string): URL {
  const text = cluster.requiredText("server");
  const url = URL.parse(text.includes("://") ? text : `${defaultScheme}://${text}`);
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    throw cluster.error("server must be a URL such as https://host:6443");
  }
  return new URL(url.origin + url.pathname);
}
