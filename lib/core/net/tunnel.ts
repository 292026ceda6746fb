import { once } from "node:events";
import { request } from "node:http";
import type { Socket } from "node:net";
import { unescape } from "node:querystring";
import { bareHost, basicAuth, portOf } from "./route.ts";

/** Has the proxy at the other end of `socket` connect it to the server. */
export async function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<Socket> {
  if (proxy.protocol.startsWith("socks")) return await socksConnect(socket, proxy, server);
  const target = `${server.hostname}:${portOf(server)}`;
  const { userId, password } = loginOf(proxy);
  const login = userId && { "proxy-authorization": basicAuth(userId, password) };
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
  return { userId: unescape(username), password: unescape(password) };
}
