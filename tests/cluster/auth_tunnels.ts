import { once } from "node:events";
import net, { type AddressInfo, type Socket } from "node:net";
import tls from "node:tls";

export interface Tunnel extends AsyncDisposable {
  host: string;
  /** The `host:port` that each client asked for. */
  targets: string[];
}

/** A loopback proxy that leads to `server` whatever it is asked for, given the right `login`. */
export async function startTunnel(
  scheme: "http" | "https" | "socks5" | "silent",
  server: string,
  { login, ...identity }: { login?: string; cert?: string; key?: string } = {},
): Promise<Tunnel> {
  const targets: string[] = [];
  const sockets: Socket[] = [];
  const next = async (client: Socket) => (await once(client, "data"))[0];

  async function greetHttp(client: Socket) {
    const head = String(await next(client));
    targets.push(head.split(" ")[1]!);
    if (scheme === "silent") await once(client, "close");
    const allowed = !login || head.includes(`Basic ${btoa(login)}\r\n`);
    client.write(`HTTP/1.1 ${allowed ? "200 OK" : "407 Log In"}\r\n\r\n`);
    return allowed;
  }

  async function greetSocks(client: Socket) {
    await next(client);
    client.write(Uint8Array.of(5, login ? 2 : 0));
    if (login) {
      const given = await next(client);
      const end = 2 + given[1];
      const allowed = `${given.subarray(2, end)}:${given.subarray(end + 1)}` === login;
      client.write(Uint8Array.of(1, allowed ? 0 : 1));
      if (!allowed) return false;
    }
    const ask = await next(client);
    const host = ask[3] === 1 ? ask.subarray(4, 8).join(".") : ask.subarray(5, -2);
    targets.push(`${host}:${ask.readUInt16BE(ask.length - 2)}`);
    client.write(Uint8Array.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    return true;
  }

  async function serve(client: Socket) {
    sockets.push(client.on("error", () => {}));
    const greet = scheme === "socks5" ? greetSocks : greetHttp;
    if (!await greet(client).catch(() => false)) return void client.end();
    const upstream = net.connect(Number(new URL(server).port), "127.0.0.1");
    sockets.push(upstream.on("error", () => {}));
    client.pipe(upstream).pipe(client);
  }

  const listener = scheme === "https" ? tls.createServer(identity, serve) : net.createServer(serve);
  await once(listener.listen(0, "127.0.0.1"), "listening");
  return {
    host: `127.0.0.1:${(listener.address() as AddressInfo).port}`,
    targets,
    async [Symbol.asyncDispose]() {
      for (const socket of sockets) socket.destroy();
      await once(listener.close(), "close");
    },
  };
}
