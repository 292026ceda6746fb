import { Buffer } from "node:buffer";
import type { Agent, ClientRequest, IncomingMessage, RequestOptions } from "node:http";
import type { Socket } from "node:net";
import { abortError, throwIfAborted } from "../core/deadline.ts";
import { ConnectionError, KeelsonError, messageOf } from "../core/errors.ts";
import { ensureBackPressure } from "./net/back_pressure.ts";
import { isBun } from "./net/bun.ts";
import { NetworkError } from "../core/transient.ts";
import { createAgent, relayForBun } from "./agent.ts";
import type { Credentials, Endpoint } from "./endpoint.ts";

/** Makes the request that asks for another protocol, and takes over the connection if it is granted. */
export type Upgrade = (options: RequestOptions) => ClientRequest;

export interface WireRequest {
  method: string;
  /** With the server's prefix and the query. */
  path: string;
  headers: Record<string, string>;
  /** Bytes, because node:http would encode the headers along with a string. */
  body?: Uint8Array;
  credentials: Credentials;
  /** Runs once a connection is ready, with nothing written to it yet. Throwing stops the request. */
  beforeSend(): void;
  upgrade?: Upgrade;
}

const UNTRUSTED = /CERT|SIGNATURE|^ERR_(TLS|SSL|OSSL)|^EPROTO$|certificate|unsupported protocol/i;

let https: Promise<typeof import("node:https")> | undefined;

/** Moves bytes to and from one server over kept-alive connections. It never sends twice. */
export class Transport implements Disposable {
  readonly #endpoint: Endpoint;
  // A connection is bound to the client certificate that opened it.
  readonly #agentsByCertificate = new Map<string | undefined, Promise<Agent>>();

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  /** Resolves once the reply's headers are in. `signal` also ends the reading of the reply. */
  async send(wire: WireRequest, signal: AbortSignal): Promise<IncomingMessage> {
    const { method, path, headers, body, credentials } = wire;
    const { protocol, host, hostname, port } = this.#endpoint.server;
    const via = isBun
      ? await relayForBun(this.#endpoint, credentials, signal)
      : { agent: await this.#agentFor(credentials) };
    const { request } = await (https ??= import("node:https"));
    throwIfAborted(signal);
    let sent = false;
    try {
      return await new Promise((resolve, reject) => {
        const outgoing = (wire.upgrade ?? request)({
          protocol,
          hostname: hostname.replace(/^\[|\]$/g, ""),
          port,
          method,
          path,
          ...via,
          headers: { ...isBun && { host }, ...headers, ...credentials.headers },
        });
        const write = (): void => {
          try {
            throwIfAborted(signal);
            wire.beforeSend();
            sent = true;
            outgoing.end(body);
          } catch (error) {
            reject(error);
            outgoing.destroy();
          }
        };
        outgoing.on("socket", (socket) => {
          // Deno resends any request, a POST too, when a connection that it sees as reused breaks.
          outgoing.reusedSocket = false;
          const { connecting, secureConnecting } = socket as Socket & { secureConnecting?: true };
          if (secureConnecting) socket.once("secureConnect", write);
          else if (connecting) socket.once("connect", write);
          else write();
        });
        let reply: IncomingMessage | undefined;
        const abort = (): void => {
          if (!reply?.readableEnded) (reply ?? outgoing).destroy(abortError(signal));
          // A request that has no socket yet does not hear that it was destroyed.
          reject(abortError(signal));
        };
        signal.addEventListener("abort", abort, { once: true });
        // Whoever reads the reply hears its errors; this listener covers the time before that.
        outgoing.on("response", (incoming) => resolve(reply = incoming.on("error", reject)));
        if (wire.upgrade) {
          outgoing.on("upgrade", (incoming, socket) => {
            // Deno leaves the socket corked, and nothing written to it would leave.
            socket.uncork();
            ensureBackPressure(socket);
            signal.removeEventListener("abort", abort);
            resolve(incoming);
          });
        }
        outgoing.on("error", reject);
      });
    } catch (error) {
      throw this.#explain(error, sent);
    }
  }

  async readAll(reply: IncomingMessage, onData: () => void): Promise<string> {
    try {
      const bytes = await new Promise<Buffer>((resolve, reject) => {
        const chunks: Buffer[] = [];
        reply.on("data", (chunk) => chunks.push(chunk)).on("data", onData).on("error", reject);
        reply.on("end", () => resolve(Buffer.concat(chunks)));
        if (reply.errored) reject(reply.errored);
      });
      if (reply.headers["content-encoding"] !== "gzip") return bytes.toString();
      const { gunzipSync } = await import("node:zlib");
      return gunzipSync(bytes).toString();
    } catch (error) {
      throw this.#explain(error);
    }
  }

  async *readPieces(reply: IncomingMessage, encoding?: "utf8" | "latin1"): AsyncGenerator<string> {
    ensureBackPressure(reply.socket);
    try {
      yield* reply.setEncoding(encoding ?? "utf8");
    } catch (error) {
      throw this.#explain(error);
    }
  }

  [Symbol.dispose](): void {
    for (const agent of this.#agentsByCertificate.values()) {
      agent.then((agent) => agent.destroy(), () => {});
    }
  }

  #agentFor(credentials: Credentials): Promise<Agent> {
    const agent = this.#agentsByCertificate.get(credentials.cert) ??
      createAgent(this.#endpoint, credentials);
    this.#agentsByCertificate.set(credentials.cert, agent);
    return agent;
  }

  // The original is left off as a cause: it can hold the request, and so the token.
  #explain(error: unknown, sent = true): KeelsonError {
    if (error instanceof KeelsonError) return error;
    const { origin, host } = this.#endpoint.server;
    const code = String((error as { code?: unknown }).code ?? "");
    const detail = messageOf(error) || code;
    if (/Requires \w+ access/.test(detail)) {
      return new ConnectionError(`Cannot reach ${host}: ${detail}`);
    }
    if (UNTRUSTED.test(code) || UNTRUSTED.test(detail)) {
      return new ConnectionError(
        `Cannot set up TLS with ${origin}: ${detail}; check the kubeconfig's server, its certificates and that the client key matches`,
      );
    }
    const what = sent ? "Lost the connection to" : "Cannot reach the cluster at";
    return new NetworkError(`${what} ${origin}: ${detail}`, sent);
  }
}
