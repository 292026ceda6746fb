// Bun's node:http ignores the connections of `dial`. On its own it trusts the public authorities
// beside the one that is named, and sends a POST again when a reused connection breaks.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { Agent, type RequestOptions } from "node:http";
import { createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The options that lead one request into `socket`, by a Unix socket that only this user can open. */
export async function relayInto(socket: Socket, signal?: AbortSignal): Promise<RequestOptions> {
  const end = (): void => void socket.destroy();
  signal?.addEventListener("abort", end);
  if (signal?.aborted) end();
  const folder = mkdtempSync(join(tmpdir(), "keelson-"));
  const socketPath = join(folder, "socket");
  const close = (): void => {
    relay.close();
    rmSync(folder, { recursive: true, force: true });
  };
  const relay = createServer((client) => {
    close();
    client.on("error", () => {}).on("close", end).pipe(socket);
    socket.on("error", () => client.destroy()).on("close", () => client.end()).pipe(client);
  });
  await once(relay.listen(socketPath), "listening");
  if (socket.destroyed) close();
  else socket.once("close", close);
  // No address answers to this name, so the plain text has nowhere else to go.
  const nowhere = { protocol: "http:", hostname: "relay.invalid" };
  return { ...nowhere, socketPath, agent: new Agent({ keepAlive: false }) };
}
