import type { Agent } from "node:http";
import type { Credentials, Endpoint } from "./endpoint.ts";

/** A pool of kept-alive connections to the endpoint, which present the client certificate. */
export async function createAgent(endpoint: Endpoint, { cert, key }: Credentials): Promise<Agent> {
  const { server, ca, tlsServerName, skipTlsVerify } = endpoint;
  if (server.protocol === "http:") {
    return new (await import("node:http")).Agent({ keepAlive: true });
  }
  const { Agent } = await import("node:https");
  const named = tlsServerName ? { servername: tlsServerName } : {};
  return new Agent({
    keepAlive: true,
    ca,
    cert,
    key,
    rejectUnauthorized: !skipTlsVerify,
    ...named,
  });
}
