// Bun's node:http ignores the connections of `dial`, and opens and checks its own.
import type { Agent } from "node:http";
import type { AgentOptions } from "node:https";
import { ConnectionError } from "../errors.ts";
import type { Route } from "./route.ts";

export const isBun = "Bun" in globalThis;

/** An agent that holds Bun to a route. It throws if none can. */
export function bunAgent(Kind: new (options: AgentOptions) => Agent, route: Route): Agent {
  const { server, ca, cert, key, tlsServerName, skipTlsVerify, proxy } = route;
  if (proxy && proxy.protocol !== "http:") {
    throw notOnBun(`reach ${server.origin} through the ${proxy.protocol.slice(0, -1)} proxy`);
  }
  const agent = new Kind({
    ca,
    cert,
    key,
    servername: tlsServerName,
    rejectUnauthorized: !skipTlsVerify,
    // Bun sends any request again, a POST too, when a connection that it has reused breaks.
    keepAlive: false,
  });
  return Object.assign(agent, { proxy: proxy?.href });
}

export function notOnBun(action: string): ConnectionError {
  return new ConnectionError(`Cannot ${action} under Bun: run the script with Deno or Node`);
}
