import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { Deadline, throwIfAborted, untilAborted } from "../../core/deadline.ts";
import { ConnectionError, messageOf } from "../../core/errors.ts";
import { NetworkError } from "../../core/transient.ts";
import { bareHost, portOf, type Route } from "./route.ts";
import { startTls, UntrustedError } from "./tls.ts";

const DIAL_TIMEOUT = "30s";
const LASTING =
  /Requires \w+ access|HTTP 4\d\d|authentication|NotAllowed|certificate|CERT|ERR_(TLS|SSL|OSSL)|EPROTO|unsupported protocol/i;

/**
 * Opens a connection, through the proxy if there is one, and resolves once it is safe to write to.
 * Every TLS connection that carries a credential is opened here.
 */
export async function dial(route: Route, ...signals: (AbortSignal | undefined)[]): Promise<Socket> {
  const { server, proxy } = route;
  using deadline = new Deadline(DIAL_TIMEOUT, ...signals);
  const opened: Socket[] = [];
  const open = async (url: URL): Promise<Socket> => {
    throwIfAborted(deadline.signal);
    const socket = connect({ host: bareHost(url), port: portOf(url), noDelay: true });
    opened.push(socket);
    await once(socket, "connect");
    // Whoever uses the socket hears its errors; this covers the time in between.
    return socket.on("error", () => {});
  };
  const reach = async (): Promise<Socket> => {
    const socket = await (proxy ? throughProxy(proxy, route, open) : open(server));
    return server.protocol === "https:" ? await startTls(socket, route) : socket;
  };
  try {
    return await untilAborted(reach(), deadline.signal);
  } catch (error) {
    for (const socket of opened) socket.destroy();
    signals.forEach(throwIfAborted);
    if (error instanceof UntrustedError) throw error;
    // The original is left off as a cause: it can hold the proxy's password.
    const { code = "" } = error as { code?: string };
    const detail = messageOf(error) || code;
    const through = proxy ? ` through the proxy ${proxy.host}` : "";
    const message = `Cannot reach ${route.label ?? server.origin}${through}: ${detail}`;
    if (!LASTING.test(`${code} ${detail}`)) throw new NetworkError(message, false);
    const isTls = route.key && !/access|HTTP|auth/i.test(detail);
    throw new ConnectionError(message + (isTls ? "; check that the TLS client key matches" : ""));
  }
}

async function throughProxy(
  proxy: URL,
  { server, ca, skipTlsVerify }: Route,
  open: (url: URL) => Promise<Socket>,
): Promise<Socket> {
  const { openTunnel } = await import("./tunnel.ts");
  if (proxy.protocol !== "https:") return await openTunnel(await open(proxy), proxy, server);
  const secure = async (ca?: string): Promise<Socket> =>
    await startTls(await open(proxy), { server: proxy, ca, skipTlsVerify });
  // kubectl checks a proxy against the server's authority, but most have a public certificate.
  const socket = await secure(ca).catch((error) => {
    if (ca === undefined || !(error instanceof UntrustedError)) throw error;
    return secure().catch(() => Promise.reject(error));
  });
  return await openTunnel(socket, proxy, server);
}
