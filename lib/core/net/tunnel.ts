import { Buffer } from "node:buffer";
import { once } from "node:events";
import { request } from "node:http";
import type { Socket } from "node:net";
import { bareHost, portOf } from "./route.ts";

/** Has the proxy at the other end of `socket` connect it to the server. */
export function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<Socket> {
  return (proxy.protocol.startsWith("socks") ? socksConnect : httpConnect)(socket, proxy, server);
}

async function httpConnect(socket: Socket, proxy: URL, server: URL): Promise<Socket> {
  const target = `${server.hostname}:${portOf(server)}`;
  const { userId, password } = loginOf(proxy);
  const login = userId && {
    "proxy-authorization": `Basic ${Buffer.from(`${userId}:${password}`).toString("base64")}`,
  };
  const asking = request({
    createConnection: () => socket,
    method: "CONNECT",
    path: target,
    headers: { host: target, connection: "keep-alive", ...login },
  });
  const [{ statusCode }, tunnel] = await once(asking.end(), "connect");
  if (statusCode !== 200) throw new Error(`it answered HTTP ${statusCode}`);
  return tunnel;
}

async function socksConnect(socket: Socket, proxy: URL, server: URL): Promise<Socket> {
  const { SocksClient } = await import("socks");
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
