import { once } from "node:events";
import http, { type Agent } from "node:http";
import https from "node:https";
import net, { type Socket } from "node:net";
import tls, { type ConnectionOptions } from "node:tls";
import { Deadline, untilAborted } from "../../core/deadline.ts";
import { ConnectionError, messageOf } from "../../core/errors.ts";
import { NetworkError } from "../transient.ts";
import { utf8Bytes } from "./impersonation.ts";
import { bareHost, portOf } from "./proxy.ts";
import type { Route } from "./server.ts";

const TUNNEL_TIMEOUT = "20s";

/** Makes `agent` open each of its connections through the proxy. TLS stays end to end. */
export function routeThrough(agent: Agent, proxy: URL, route: Route): void {
  // Destroying an agent ends its connections, unfinished ones too, but it can open more.
  let lifetime = new Deadline(Infinity);
  const destroy = agent.destroy.bind(agent);
  agent.destroy = (): void => {
    lifetime[Symbol.dispose]();
    lifetime = new Deadline(Infinity);
    destroy();
  };
  agent.createConnection = (options, done): undefined => {
    const secure = (socket: Socket): Socket =>
      route.server.protocol === "http:"
        ? socket
        : tls.connect({ ...options as ConnectionOptions, socket });
    openTunnel(proxy, route, lifetime.signal).then(secure).then(
      (socket) => done?.(null, socket),
      (error) => done?.(error, undefined as never),
    );
  };
}

async function openTunnel(proxy: URL, route: Route, signal: AbortSignal): Promise<Socket> {
  using deadline = new Deadline(TUNNEL_TIMEOUT, signal);
  let socket: Socket | undefined;
  try {
    socket = dial(proxy, route);
    const handshake = proxy.protocol.startsWith("socks") ? socksConnect : httpConnect;
    return await untilAborted(handshake(socket, proxy, route.server), deadline.signal);
  } catch (error) {
    socket?.destroy();
    // The original is left off as a cause: it can hold the proxy's password.
    const message = `Cannot reach ${route.server.host} through the proxy ${proxy.host}: ${
      messageOf(error)
    }`;
    const lasting = /HTTP 4\d\d|access|certificate|authentication|NotAllowed/i.test(
      messageOf(error),
    );
    throw lasting ? new ConnectionError(message) : new NetworkError(message, false);
  }
}

function dial(proxy: URL, { ca, skipTlsVerify }: Route): Socket {
  const address = { host: bareHost(proxy), port: portOf(proxy) };
  if (proxy.protocol !== "https:") return net.connect(address);
  return tls.connect({
    ...address,
    servername: net.isIP(address.host) ? undefined : address.host,
    // kubectl checks a proxy against the cluster's authority, but most have a public certificate.
    ca: ca && [ca, ...tls.getCACertificates()],
    rejectUnauthorized: !skipTlsVerify,
  });
}

async function httpConnect(socket: Socket, proxy: URL, server: URL): Promise<Socket> {
  const target = `${server.hostname}:${portOf(server)}`;
  const { userId, password } = loginOf(proxy);
  const login = userId && {
    "proxy-authorization": `Basic ${btoa(utf8Bytes(`${userId}:${password}`))}`,
  };
  const request = (proxy.protocol === "https:" ? https : http).request({
    createConnection: () => socket,
    method: "CONNECT",
    path: target,
    headers: { host: target, connection: "keep-alive", ...login },
  });
  const [{ statusCode }, tunnel] = await once(request.end(), "connect");
  if (statusCode !== 200) throw new Error(`it answered HTTP ${statusCode}`);
  return tunnel;
}

async function socksConnect(socket: Socket, proxy: URL, server: URL): Promise<Socket> {
  const [{ SocksClient }] = await Promise.all([import("socks"), once(socket, "connect")]);
  const tunnel = await SocksClient.createConnection({
    command: "connect",
    existing_socket: socket,
    proxy: { type: 5, host: bareHost(proxy), port: portOf(proxy), ...loginOf(proxy) },
    // As with kubectl, the proxy looks the name up.
    destination: { host: bareHost(server), port: portOf(server) },
  });
  return tunnel.socket;
}

function loginOf({ username, password }: URL): { userId: string; password: string } {
  return { userId: decodeURIComponent(username), password: decodeURIComponent(password) };
}
