import type { Agent } from "node:http";
import { Deadline } from "../core/deadline.ts";
import { bunAgent, isBun } from "../core/net/bun.ts";
import type { Credentials, Endpoint } from "./endpoint.ts";
import { NetworkError } from "../core/transient.ts";

/**
 * A pool of kept-alive connections to the endpoint, which present the client certificate. A request
 * gets its `socket` event only once the connection is open and the server's certificate has passed.
 */
export async function createAgent(endpoint: Endpoint, { cert, key }: Credentials): Promise<Agent> {
  const [{ Agent }, { dial, DialError }] = await Promise.all([
    endpoint.server.protocol === "http:" ? import("node:http") : import("node:https"),
    import("../core/net/dial.ts"),
  ]);
  if (isBun) return bunAgent(Agent, { ...endpoint, cert, key });
  const agent = new Agent({ keepAlive: true });
  const label = `the cluster at ${endpoint.server.origin}`;
  // Destroying an agent ends its connections, unfinished ones too, but it can open more.
  let lifetime = new Deadline(Infinity);
  const destroy = agent.destroy.bind(agent);
  agent.destroy = (): void => {
    lifetime[Symbol.dispose]();
    lifetime = new Deadline(Infinity);
    destroy();
  };
  agent.createConnection = (_, done): undefined => {
    dial({ ...endpoint, label, cert, key }, lifetime.signal).then(
      (socket) => done?.(null, socket),
      (error) => {
        const failure = error instanceof DialError ? new NetworkError(error.message, false) : error;
        done?.(failure, undefined as never);
      },
    );
  };
  return agent;
}
