import type { Endpoint } from "../endpoint.ts";
import type { Entry } from "./entry.ts";
import type { Selection } from "./kubeconfig.ts";
import { findProxy } from "./proxy.ts";

/** How to reach a server and know that it is the right one. */
export type Route = Pick<Endpoint, "server" | "ca" | "tlsServerName" | "skipTlsVerify" | "proxy">;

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

function serverUrl(cluster: Entry, defaultScheme: string): URL {
  const text = cluster.requiredText("server");
  const url = URL.parse(text.includes("://") ? text : `${defaultScheme}://${text}`);
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    throw cluster.error("server must be a URL such as https://host:6443");
  }
  return new URL(url.origin + url.pathname);
}
