import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { connect } from "../../mod.ts";
import { tempFolder } from "../support/temp.ts";

export const reset: RequestListener = (request) => void request.socket.destroy();

export function reply(status: number, body: unknown = "", headers = {}): RequestListener {
  const isText = typeof body === "string";
  const type = { "content-type": isText ? "text/plain" : "application/json" };
  return (_request, response) =>
    void response.writeHead(status, { ...type, ...headers })
      .end(isText ? body : JSON.stringify(body));
}

/** A server on loopback that answers by a script, whose last step repeats. */
export async function scriptedServer() {
  let script: RequestListener[] = [];
  const http = createServer((request, response) => {
    script[Math.min(server.requests++, script.length - 1)]?.(request, response);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const folder = tempFolder({
    config: JSON.stringify({
      "current-context": "test",
      contexts: [{ name: "test", context: { cluster: "test" } }],
      clusters: [{ name: "test", cluster: { server: url } }],
    }),
  });
  const server = {
    http,
    requests: 0,
    /** Starts a script, with a connection that remembers nothing. */
    connect(steps: RequestListener[]) {
      [script, server.requests] = [steps, 0];
      return connect({ kubeconfig: folder.join("config") });
    },
    async [Symbol.asyncDispose]() {
      folder[Symbol.dispose]();
      http.closeAllConnections();
      await once(http.close(), "close");
    },
  };
  return server;
}
