// Manifests name addresses that the control plane then dials, and on a user's network those can
// be real. Two dead ends keep every such connection on this machine.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer as createHttpsServer, type Server } from "node:https";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { KUBELET } from "./node.ts";

/** The API server's errors quote it, which explains them. */
const REFUSAL = "the-sandbox-reaches-no-service-pod-or-kubelet";

export interface EgressProxy extends Disposable {
  /** The `EgressSelectorConfiguration` that leads to it. */
  config: object;
}

/**
 * A proxy for the API server's connections into the cluster: Services, pods and kubelets. It dials
 * nothing, and answers for the simulated kubelets itself. A Unix socket would need a permission of
 * its own, and over TCP the API server insists on TLS, so both ends borrow its `certificate`.
 */
export async function startEgressProxy(certificate: string): Promise<EgressProxy> {
  const [crt, key] = [`${certificate}.crt`, `${certificate}.key`];
  const sockets = new Set<Socket>();
  let server: Server | undefined;
  const listener = createServer((socket) => {
    sockets.add(socket);
    socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket));
    try {
      (server ??= proxyServer(crt, key)).emit("connection", socket);
    } catch {
      // The API server has yet to write its certificate, so this is someone else.
      socket.destroy();
    }
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const tcp = {
    url: `https://127.0.0.1:${(listener.address() as AddressInfo).port}`,
    tlsConfig: { caBundle: crt, clientCert: crt, clientKey: key },
  };
  const connection = { proxyProtocol: "HTTPConnect", transport: { tcp } };
  return {
    config: {
      apiVersion: "apiserver.k8s.io/v1beta1",
      kind: "EgressSelectorConfiguration",
      egressSelections: [{ name: "cluster", connection }],
    },
    [Symbol.dispose](): void {
      listener.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function proxyServer(crt: string, key: string): Server {
  const identity = { cert: readFileSync(crt), key: readFileSync(key) };
  const kubelet = createHttpsServer(identity, answerAsKubelet);
  return createHttpsServer(identity).on("connect", ({ url }, socket) => {
    socket.on("error", () => socket.destroy());
    if (url !== `${KUBELET.address}:${KUBELET.port}`) {
      return void socket.end(`HTTP/1.1 502 ${REFUSAL}\r\n\r\n`);
    }
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    kubelet.emit("connection", socket);
  });
}

const NO_CONTAINER = "No container runs in the sandbox";

/**
 * Answers what the API server asks of the simulated kubelets: every log is one line that says why
 * there is no more, and exec and the like are refused.
 */
function answerAsKubelet({ url = "" }: IncomingMessage, response: ServerResponse): void {
  const { pathname, searchParams } = new URL(url, "https://kubelet");
  const isLog = pathname.startsWith("/containerLogs/");
  const time = searchParams.get("timestamps") === "true" ? `${new Date().toISOString()} ` : "";
  response.writeHead(isLog ? 200 : 400, { "content-type": "text/plain", connection: "close" });
  response.end(isLog ? `${time}${NO_CONTAINER}, so there is no log\n` : NO_CONTAINER);
}

// Nothing can listen on port 0.
const DEAD_PROXY = "http://127.0.0.1:0";

/**
 * For URLs, such as a webhook's or a scheduler extender's. Go dials `localhost` and loopback
 * addresses directly, and hands every other host to the proxy without looking it up.
 */
export const EGRESS_ENV = { HTTP_PROXY: DEAD_PROXY, HTTPS_PROXY: DEAD_PROXY };
