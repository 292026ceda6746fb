import { Buffer } from "node:buffer";
import type { Agent, ClientRequest, IncomingMessage, RequestOptions } from "node:http";
import type { Socket } from "node:net";
import { abortError, Deadline, throwIfAborted } from "../core/deadline.ts";
import { isBun } from "../core/environment.ts";
import { ConnectionError, KeelsonError, messageOf } from "../core/errors.ts";
import { ensureBackPressure } from "./net/back_pressure.ts";
import { NetworkError } from "../core/transient.ts";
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
  #dialling = new Deadline(Infinity);

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  /** Resolves once the reply's headers are in. `signal` also ends the reading of the reply. */
  async send(wire: WireRequest, signal: AbortSignal): Promise<IncomingMessage> {
    const { method, path, headers, body, credentials } = wire;
    const { protocol, host, hostname, port } = this.#endpoint.server;
    const via = isBun
      ? await this.#relay(credentials, signal)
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
        outgoing.on("socket", () => {
          // Deno resends any request, a POST too, when a connection that it sees as reused breaks.
          outgoing.reusedSocket = false;
          try {
            throwIfAborted(signal);
            wire.beforeSend();
            sent = true;
            outgoing.end(body);
          } catch (error) {
            reject(error);
            outgoing.destroy();
          }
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

  /** Ends the connections, unfinished ones too. A request that cleans up can still open more. */
  [Symbol.dispose](): void {
    this.#dialling[Symbol.dispose]();
    this.#dialling = new Deadline(Infinity);
    for (const agent of this.#agentsByCertificate.values()) {
      agent.then((agent) => agent.destroy(), () => {});
    }
  }

  #agentFor(credentials: Credentials): Promise<Agent> {
    const agent = this.#agentsByCertificate.get(credentials.cert) ??
      this.#createAgent(credentials);
    this.#agentsByCertificate.set(credentials.cert, agent);
    return agent;
  }

  /** A request gets its `socket` only once that is open and the server's certificate has passed. */
  async #createAgent(credentials: Credentials): Promise<Agent> {
    const [{ Agent }] = await Promise.all([
      this.#endpoint.server.protocol === "http:" ? import("node:http") : import("node:https"),
      import("./net/dial.ts"),
    ]);
    const agent = new Agent({ keepAlive: true });
    agent.createConnection = (_, done): undefined => {
      this.#dial(credentials, this.#dialling.signal).then(
        (socket) => done?.(null, socket),
        (error) => done?.(error, undefined as never),
      );
    };
    return agent;
  }

  /** What stands in for an agent under Bun: one connection, for one request, until `signal` fires. */
  async #relay(credentials: Credentials, signal: AbortSignal): Promise<RequestOptions> {
    const { relayInto } = await import("./net/bun_relay.ts");
    return await relayInto(await this.#dial(credentials, signal), signal);
  }

  async #dial({ cert, key }: Credentials, signal: AbortSignal): Promise<Socket> {
    const { dial } = await import("./net/dial.ts");
    const label = `the cluster at ${this.#endpoint.server.origin}`;
    return await dial({ ...this.#endpoint, label, cert, key }, signal);
  }

  // The original is left off as a cause: it can hold the request, and so the token.
  #explain(error: unknown, sent = true): KeelsonError {
    if (error instanceof KeelsonError) return error;
    const { origin } = this.#endpoint.server;
    const code = String((error as { code?: unknown }).code ?? "");
    const detail = messageOf(error) || code;
    if (UNTRUSTED.test(code) || UNTRUSTED.test(detail)) {
      return new ConnectionError(
        `Cannot set up TLS with ${origin}: ${detail}; check the kubeconfig's server, its certificates and that the client key matches`,
      );
    }
    const what = sent ? "Lost the connection to" : "Cannot reach the cluster at";
    return new NetworkError(`${what} ${origin}: ${detail}`, sent);
  }
}
