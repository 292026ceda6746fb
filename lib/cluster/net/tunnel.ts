import type { Socket } from "node:net";
import { unescape } from "node:querystring";
import { bareHost, basicAuth, portOf } from "./route.ts";

const LONGEST_HEAD = 1 << 16;

/** Has the proxy at the other end of `socket` connect it to the server. */
export async function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<Socket> {
  if (proxy.protocol.startsWith("socks")) return await socksConnect(socket, proxy, server);
  const target = `${server.hostname}:${portOf(server)}`;
  const { userId, password } = loginOf(proxy);
  const login = userId ? `proxy-authorization: ${basicAuth(userId, password)}\r\n` : "";
  // Bun's node:http cannot ask this on a given socket.
  socket.write(`CONNECT ${target} HTTP/1.1\r\nhost: ${target}\r\n${login}\r\n`);
  const status = /^HTTP\/1\.\d (\d{3})/.exec(await readHead(socket))?.[1];
  if (status !== "200") {
    throw new Error(`it answered ${status ? `HTTP ${status}` : "in another protocol"}`);
  }
  return socket;
}

/** Nothing follows the head of a success, since the server waits to be spoken to. */
function readHead(socket: Socket): Promise<string> {
  return new Promise((resolve, reject) => {
    let head = "";
    const read = (): void => {
      for (let piece; (piece = socket.read());) head += piece.toString("latin1");
      if (!/\n\r?\n/.test(head) && head.length < LONGEST_HEAD) return;
      socket.off("readable", read);
      resolve(head);
    };
    socket.on("readable", read).once("error", reject);
    socket.once("close", () => reject(new Error("it closed the connection")));
  });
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
