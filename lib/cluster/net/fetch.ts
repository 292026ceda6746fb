import { Buffer } from "node:buffer";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { untilAborted } from "../../core/deadline.ts";
import { isBun } from "../../core/environment.ts";
import { dial } from "./dial.ts";
import { proxyFromEnvironment } from "./proxy.ts";

/**
 * `fetch` for a request that carries a secret. It has a connection of its own from `dial`, is never
 * sent twice, and follows no redirect. `ca` is PEM, and replaces the runtime's authorities.
 */
export async function fetchOnce(
  url: string | URL,
  { ca, signal: given, ...init }: RequestInit & { ca?: string } = {},
): Promise<Response> {
  const signal = given ?? undefined;
  const server = new URL(url);
  const wanted = new Request(server, init);
  const body = wanted.body && Buffer.from(await wanted.arrayBuffer());
  const socket = await dial({ server, ca, proxy: await proxyFromEnvironment(server) }, signal);
  const exchange = async (): Promise<Response> => {
    const via = isBun
      ? await (await import("./bun_relay.ts")).relayInto(socket)
      : { createConnection: () => socket };
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      (server.protocol === "https:" ? https : http).request(server, {
        ...via,
        method: wanted.method,
        headers: {
          ...Object.fromEntries(wanted.headers),
          ...body && { "content-length": body.length },
          "accept-encoding": "identity",
          host: server.host,
        },
      }, resolve).on("error", reject).end(body ?? undefined);
    });
    const bytes = new Uint8Array(await buffer(reply));
    const headers = Object.entries(reply.headers)
      .map(([name, value]): [string, string] => [name, `${value}`]);
    return new Response(bytes.length > 0 ? bytes : null, { status: reply.statusCode, headers });
  };
  return await untilAborted(exchange(), signal).finally(() => socket.destroy());
}
