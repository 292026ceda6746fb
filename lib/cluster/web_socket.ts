import type { ClientRequest } from "node:http";
// @ts-types="npm:@types/ws@8.18.2"
import type { WebSocket } from "ws";
import { isBun } from "../core/environment.ts";
import { ConnectionError, messageOf } from "../core/errors.ts";
import type { CallOptions } from "../core/options.ts";
import type { Cluster } from "./cluster.ts";
import type { GuardedRequest } from "./connection.ts";

/** Bun puts its own in place of ws, which would not hold the server to the cluster's authority. */
export function requireWebSockets(): void {
  if (!isBun) return;
  throw new ConnectionError(
    "Cannot reach into a container under Bun: run the script with Deno or Node",
  );
}

/**
 * Opens a WebSocket as any request is sent: with the connection's credentials, certificate check,
 * proxy and lock. Opening one may run a command, so it is never repeated after a lost reply.
 *
 * The socket comes open and paused. Its owner resumes it, and terminates it when the work stops.
 */
export async function openWebSocket(
  cluster: Cluster,
  path: string,
  protocols: string[],
  { signal, onEvent }: CallOptions,
): Promise<WebSocket> {
  requireWebSockets();
  // @ts-types="npm:@types/ws@8.18.2"
  const { WebSocket } = await import("ws");
  let latest: WebSocket | undefined;
  let failure: unknown = "the reply was no upgrade";
  const upgrade: GuardedRequest["upgrade"] = (options) => {
    let request!: ClientRequest;
    const socket = latest = new WebSocket(
      new URL(cluster.server).origin + options.path,
      protocols,
      {
        ...options,
        perMessageDeflate: false,
        // Masks keep a cache from misreading the frames. None sees inside TLS, and zeros cost nothing.
        generateMask: options.protocol === "https:" ? (mask) => mask.fill(0) : undefined,
        finishRequest: (unsent) => request = unsent,
      },
    );
    socket.on("open", () => socket.pause()).on("error", (error) => failure = error);
    // With a listener, ws leaves a refusal for the connection to read.
    socket.on("unexpected-response", () => {});
    return request;
  };
  const request: GuardedRequest = { signal, onEvent, accept: "*/*", retry: "refused", upgrade };
  await cluster.request(path, request);
  if (latest?.readyState === WebSocket.OPEN) return latest;
  const advice = "check that every proxy on the way allows them";
  throw new ConnectionError(
    `Cannot open a WebSocket to ${cluster.server}: ${messageOf(failure)}; ${advice}`,
  );
}
