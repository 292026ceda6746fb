import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { WebSocketServer } from "ws";
import { connect } from "../../mod.ts";

export const SUCCESS = { status: "Success" };

export function readyPod(name, metadata = {}, ready = "True") {
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace: "shop", creationTimestamp: "2030-01-01T00:00:00Z", ...metadata },
    spec: { containers: [{ name: "main" }] },
    status: { phase: "Running", conditions: [{ type: "Ready", status: ready }] },
  };
}

const KINDS = {
  "/api/v1": { pods: "Pod", services: "Service" },
  "/apis/apps/v1": { deployments: "Deployment", statefulsets: "StatefulSet" },
};

/**
 * A stand-in for an API server and its kubelet, for what real ones will not do on demand. It ignores
 * selectors. `onSocket` gets each WebSocket, a function that sends on a channel, and the URL.
 */
export async function fakeNode(onSocket, objects = [readyPod("a")], socketOptions = {}) {
  const answer = (path) => {
    if (KINDS[path]) {
      const resources = Object.entries(KINDS[path])
        .map(([name, kind]) => ({ name, kind, namespaced: true, verbs: ["get", "list"] }));
      return { kind: "APIResourceList", groupVersion: path.replace(/^\/apis?\//, ""), resources };
    }
    const [, group, plural, name] = /^(.*)\/namespaces\/shop\/(\w+)(?:\/(.*))?$/.exec(path) ?? [];
    const kind = KINDS[group]?.[plural];
    const items = objects.filter((object) => object.kind === kind);
    if (name) return items.find(({ metadata }) => metadata.name === name);
    return kind && { apiVersion: "v1", kind: `${kind}List`, metadata: {}, items };
  };
  const http = createServer((request, response) => {
    const body = answer(request.url.replace(/\?.*/, ""));
    response.writeHead(body ? 200 : 404, { "content-type": "application/json" })
      .end(JSON.stringify(body ?? { kind: "Status", details: { name: "it" } }));
  });
  const urls = [];
  const sockets = new WebSocketServer({ server: http, ...socketOptions }).on(
    "connection",
    (socket, { url }) => {
      urls.push(new URL(url, "http://127.0.0.1"));
      const send = (channel, data) => {
        const bytes = data.constructor === Object ? JSON.stringify(data) : data;
        socket.send(Buffer.concat([Uint8Array.of(channel), Buffer.from(bytes)]));
      };
      onSocket(socket.on("error", () => {}), send, urls.at(-1));
    },
  );
  await once(http.listen(0, "127.0.0.1"), "listening");
  const server = `http://127.0.0.1:${http.address().port}`;
  const cluster = await connect({ server, namespace: "shop" });
  return {
    cluster,
    urls,
    async [Symbol.asyncDispose]() {
      cluster[Symbol.dispose]();
      for (const socket of sockets.clients) socket.terminate();
      http.closeAllConnections();
      await once(http.close(), "close");
    },
  };
}

/** Sends these messages, and then hangs up. */
export function replying(...messages) {
  return (socket, send) => {
    for (const [channel, data] of messages) send(channel, data);
    socket.close();
  };
}

export function exitWith(code) {
  return { status: "Failure", details: { causes: [{ reason: "ExitCode", message: `${code}` }] } };
}

/**
 * A kubelet that runs each command on this machine. Once a connection has carried `cut.after` bytes
 * it drops it, and over v5 the API server then reports a success of its own.
 */
export function runningLocally(cut = { after: Infinity }) {
  return (socket, send, { searchParams }) => {
    const [program, ...args] = searchParams.getAll("command");
    const child = spawn(program, args);
    child.stdin.on("error", () => {});
    const hasInput = searchParams.has("stdin");
    if (!hasInput) child.stdin.end();
    let [carried, isCut] = [0, false];
    const pass = (data, deliver) => {
      if (isCut) return;
      if (carried < cut.after) deliver(data.subarray(0, cut.after - carried));
      isCut = (carried += data.length) > cut.after;
      if (isCut) child.stdin.end();
    };
    socket.on("message", (message) => {
      if (message[0] === 255) child.stdin.end();
      else pass(message.subarray(1), (data) => child.stdin.write(data));
    });
    socket.on("close", () => child.stdin.end());
    child.stdout.on("data", (data) => pass(data, (data) => send(1, data)));
    child.stderr.on("data", (data) => pass(data, (data) => send(2, data)));
    child.on("close", (code) => {
      if (!isCut || hasInput) send(3, code === 0 || isCut ? SUCCESS : exitWith(code));
      socket.close();
    });
  };
}

/** A container with no shell, in which anything else does as `onSocket` says. */
export function withoutShell(onSocket) {
  const missing = replying([3, { status: "Failure", message: "executable file not found" }]);
  return (socket, send, url) =>
    (/\bsh$/.test(url.searchParams.get("command")) ? missing : onSocket)(socket, send, url);
}
