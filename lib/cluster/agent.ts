import type { Agent } from "node:http";
import type { ConnectionOptions } from "node:tls";
import type { Credentials, Endpoint } from "./endpoint.ts";

/** A pool of kept-alive connections to the endpoint, which present the client certificate. */
export async function createAgent(endpoint: Endpoint, { cert, key }: Credentials): Promise<Agent> {
  const { server, ca, tlsServerName, skipTlsVerify, proxy } = endpoint;
  const { Agent } =
    await (server.protocol === "http:" ? import("node:http") : import("node:https"));
  const options = {
    keepAlive: true,
    ca,
    cert,
    key,
    rejectUnauthorized: !skipTlsVerify,
    ...tlsServerName && await expectName(tlsServerName),
  };
  const agent = new Agent(options);
  if (proxy) (await import("./config/tunnel.ts")).routeThrough(agent, proxy, endpoint);
  return agent;
}

/** An address is checked against the certificate like a name, but TLS has no way to send it. */
async function expectName(name: string): Promise<ConnectionOptions> {
  const [{ isIP }, tls] = await Promise.all([import("node:net"), import("node:tls")]);
  if (!isIP(name)) return { servername: name };
  return { checkServerIdentity: (_host, peer) => tls.checkServerIdentity(name, peer) };
}
