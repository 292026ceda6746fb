import type { Agent, RequestOptions } from "node:http";
import type { Socket } from "node:net";
import { Deadline } from "../core/deadline.ts";
import { NetworkError } from "../core/transient.ts";
import type { Credentials, Endpoint } from "./endpoint.ts";

/**
 * A pool of kept-alive connections to the endpoint, which present the client certificate. A request
 * gets its `socket` event only once the connection is open and the server's certificate has passed.
 */
export async function createAgent(endpoint: Endpoint, credentials: Credentials): Promise<Agent> {
  const [{ Agent }] = await Promise.all([
    endpoint.server.protocol === "http:" ? import("node:http") : import("node:https"),
    import("./net/dial.ts"),
  ]);
  const agent = new Agent({ keepAlive: true });
  // Destroying an agent ends its connections, unfinished ones too, but it can open more.
  let lifetime = new Deadline(Infinity);
  const destroy = agent.destroy.bind(agent);
  agent.destroy = (): void => {
    lifetime[Symbol.dispose]();
    lifetime = new Deadline(Infinity);
    destroy();
  };
  agent.createConnection = (_, done): undefined => {
    dialCluster(endpoint, credentials, lifetime.signal).then(
      (socket) => done?.(null, socket),
      (error) => done?.(error, undefined as never),
    );
  };
  return agent;
}

/** What stands in for an agent under Bun: one connection, for one request, until `signal` fires. */
export async function relayForBun(
  endpoint: Endpoint,
  credentials: Credentials,
  signal: AbortSignal,
): Promise<RequestOptions> {
  const { relayInto } = await import("./net/bun_relay.ts");
  return await relayInto(await dialCluster(endpoint, credentials, signal), signal);
}

async function dialCluster(
  endpoint: Endpoint,
  { cert, key }: Credentials,
  signal: AbortSignal,
): Promise<Socket> {
  const { dial, DialError } = await import("./net/dial.ts");
  const label = `the cluster at ${endpoint.server.origin}`;
  try {
    return await dial({ ...endpoint, label, cert, key }, signal);
  } catch (error) {
    throw error instanceof DialError ? new NetworkError(error.message, false) : error;
  }
}
