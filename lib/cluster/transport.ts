import { Buffer } from "node:buffer";
import type { Agent, IncomingMessage } from "node:http";
import { request } from "node:https";
import { abortError, throwIfAborted } from "../core/deadline.ts";
import { ConnectionError, KeelsonError, messageOf } from "../core/errors.ts";
import { createAgent } from "./agent.ts";
import type { Credentials, Endpoint } from "./endpoint.ts";
import { NetworkError } from "./transient.ts";

export interface WireRequest {
  method: string;
  /** With its query, and without the server's prefix. */
  path: string;
  headers: Record<string, string>;
  /** Bytes, because node:http would encode the headers along with a string. */
  body?: Uint8Array;
  credentials: Credentials;
  /** Ends the request, or the reading of its reply. */
  signal: AbortSignal;
}

const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_\w+|EHOSTUNREACH|ENETUNREACH)$/;
const UNTRUSTED = /CERT|SIGNATURE|^ERR_(TLS|SSL|OSSL)|^EPROTO$|certificate|unsupported protocol/i;

/** Moves bytes to and from one server over kept-alive connections. It never sends twice. */
export class Transport implements Disposable {
  readonly #endpoint: Endpoint;
  // A connection is bound to the client certificate that opened it.
  readonly #agentsByCertificate = new Map<string | undefined, Promise<Agent>>();

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  /** Resolves once the reply's headers are in. */
  async send(wire: WireRequest): Promise<IncomingMessage> {
    const { method, path, headers, body, credentials, signal } = wire;
    const { protocol, hostname, port, pathname } = this.#endpoint.server;
    const agent = await this.#agentFor(credentials);
    throwIfAborted(signal);
    try {
      return await new Promise((resolve, reject) => {
        const outgoing = request({
          agent,
          protocol,
          hostname: hostname.replace(/^\[|\]$/g, ""),
          port,
          method,
          path: pathname.replace(/\/+$/, "") + path,
          headers: { ...headers, ...credentials.headers },
        }, resolve);
        // Deno resends any request, a POST too, when a connection that it sees as reused breaks.
        outgoing.on("socket", () => outgoing.reusedSocket = false);
        let reply: IncomingMessage | undefined;
        const abort = (): void => {
          if (!reply?.readableEnded) (reply ?? outgoing).destroy(abortError(signal));
          // A request that has no socket yet does not hear that it was destroyed.
          reject(abortError(signal));
        };
        signal.addEventListener("abort", abort, { once: true });
        // Whoever reads the reply hears its errors; this listener covers the time before that.
        outgoing.on("response", (incoming) => reply = incoming.on("error", reject));
        outgoing.on("error", reject).end(body);
      });
    } catch (error) {
      throw this.#explain(error);
    }
  }

  async readAll(reply: IncomingMessage): Promise<string> {
    try {
      const bytes = await new Promise<Buffer>((resolve, reject) => {
        const chunks: Buffer[] = [];
        reply.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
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

  async *readPieces(reply: IncomingMessage): AsyncGenerator<string> {
    try {
      yield* reply.setEncoding("utf8");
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
  #explain(error: unknown): KeelsonError {
    if (error instanceof KeelsonError) return error;
    const { origin, host } = this.#endpoint.server;
    const code = String((error as { code?: unknown }).code ?? "");
    const detail = messageOf(error) || code;
    if (/Requires \w+ access/.test(detail)) {
      return new ConnectionError(`Cannot reach ${host}: ${detail}`);
    }
    if (NEVER_CONNECTED.test(code)) {
      return new NetworkError(`Cannot reach the cluster at ${origin}: ${detail}`, false);
    }
    if (UNTRUSTED.test(code) || UNTRUSTED.test(detail)) {
      return new ConnectionError(
        `Cannot set up TLS with ${origin}: ${detail}; check the kubeconfig's server, its certificates and that the client key matches`,
      );
    }
    return new NetworkError(`Lost the connection to ${origin}: ${detail}`, true);
  }
}
