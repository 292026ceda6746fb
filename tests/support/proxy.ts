import type { Buffer } from "node:buffer";
import { once } from "node:events";
import type http from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { sleep } from "../../lib/core/deadline.ts";
import { parseJson, stringifyJson } from "../../lib/core/json.ts";
import type { Untyped } from "../../lib/core/object.ts";
import { tempFolder } from "./temp.ts";

export interface ProxiedRequest {
  method: string;
  /** Without the prefix and the query. */
  path: string;
  query: Record<string, string>;
  headers: http.IncomingHttpHeaders;
  /** Parsed if it is JSON, otherwise text, and `undefined` if empty. */
  body: Untyped;
  /** The status of the reply, once there is one. */
  status?: number;
  /** From now on, pass on nothing of the reply but keep the connection open. */
  freeze(): void;
  /** Cut the connection now. */
  reset(): void;
}

/**
 * - `undefined` or `"pass"`: forward.
 * - `"reset"`: cut the connection; the server never hears of the request.
 * - `"drop-reply"`: let the server carry it out, then cut the connection.
 * - `"freeze"`: forward, send the reply's headers, then stay silent.
 * - `"hang"`: neither forward nor answer.
 * - `{ status }`: answer with it. A body that is not a string is sent as JSON. With `carriedOut`,
 *   the server gets the request first.
 * - `{ edit }`: forward, and answer with what `edit` makes of the reply's JSON.
 */
export type Verdict =
  | void
  | "pass"
  | "reset"
  | "drop-reply"
  | "freeze"
  | "hang"
  | Answer
  | { edit(body: Untyped): unknown };

export interface Answer {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
  carriedOut?: boolean;
}

export type Intercept = (request: ProxiedRequest) => Verdict | Promise<Verdict>;

/** What gateways and login pages answer with a 200. None is an answer to any request. */
export const NON_ANSWERS: readonly Answer[] = [
  { status: 200, body: "<html>Please log in</html>", headers: { "content-type": "text/html" } },
  { status: 200, body: "<html>Back soon</html>" },
  { status: 200, body: "" },
  { status: 200, body: {} },
  { status: 200, body: [] },
  { status: 200, body: "null", headers: { "content-type": "application/json" } },
  { status: 200, body: { ok: true, items: [] } },
  { status: 200, body: { kind: "Status", apiVersion: "v1", status: "Failure", code: 503 } },
];

/** A server that has just started, and does not know of a custom group yet. */
export function incompleteDiscovery(group: string): Intercept {
  const edit = ({ items, groups, ...rest }: Untyped) => ({
    ...rest,
    items: items?.filter(({ metadata }: Untyped) => metadata.name !== group),
    groups: groups?.filter(({ name }: Untyped) => name !== group),
  });
  return ({ path }) => {
    if (path === "/apis") return { edit };
    if (`${path}/`.startsWith(`/apis/${group}/`)) {
      return { status: 404, body: "404 page not found" };
    }
  };
}

const FORBIDDEN: Answer = {
  status: 403,
  body: { kind: "Status", status: "Failure", reason: "Forbidden", message: "quota exceeded" },
};

/** Carries out the first write and loses its reply, then refuses the resend. The rest pass. */
export function refuseResend(refusal: Verdict = FORBIDDEN): Intercept {
  let first: ProxiedRequest | undefined;
  let refused = false;
  return (request) => {
    if (request.method === "GET" || refused) return "pass";
    first ??= request;
    if (first === request) return "drop-reply";
    refused = isDeepStrictEqual([request.path, request.body], [first.path, first.body]);
    return refused ? refusal : "pass";
  };
}

export interface ProxyOptions {
  intercept?: Intercept;
  /** Added to every request, as a distant cluster would. */
  delayMs?: number;
  /** Such as `/k8s/clusters/c-1`. A request outside it gets a 404. */
  pathPrefix?: string;
}

export interface Proxy extends AsyncDisposable {
  /** The kubeconfig that was given, with this proxy as its server. */
  readonly kubeconfig: string;
  readonly server: string;
  /** In order of arrival. Set `length = 0` to start counting afresh. */
  readonly requests: ProxiedRequest[];
  intercept?: Intercept;
}

/**
 * A loopback front for a sandbox's API server, to count requests and inject faults. It serves that
 * server's own certificate, because clients send credentials only over TLS. `kubeconfig` is the
 * sandbox's or an account's.
 */
export async function startProxy(
  target: { kubeconfig: string },
  { intercept, delayMs = 0, pathPrefix = "" }: ProxyOptions = {},
): Promise<Proxy> {
  const config = JSON.parse(await Deno.readTextFile(target.kubeconfig));
  const upstream: string = config.clusters[0].cluster.server;
  const certificate = join(dirname(target.kubeconfig), "certificates", "apiserver");
  const cert = await Deno.readTextFile(`${certificate}.crt`);
  const key = await Deno.readTextFile(`${certificate}.key`);
  const agent = new https.Agent({ keepAlive: true, ca: cert });
  const closing = new AbortController();
  const faults: unknown[] = [];

  async function serve(incoming: http.IncomingMessage, reply: http.ServerResponse): Promise<void> {
    const { method = "GET", url = "/", headers } = incoming;
    if (!url.startsWith(`${pathPrefix}/`)) return void reply.writeHead(404).end("No such route");
    const destination = new URL(upstream + url.slice(pathPrefix.length));
    const bytes = await buffer(incoming).catch(() => undefined);
    if (!bytes) return;
    let frozen = false;
    const request: ProxiedRequest = {
      method,
      path: destination.pathname,
      query: Object.fromEntries(destination.searchParams),
      headers,
      body: parseBody(bytes),
      freeze: () => void (frozen = true),
      reset: () => void incoming.socket.destroy(),
    };
    proxy.requests.push(request);
    if (delayMs > 0) await sleep(delayMs, closing.signal);

    const verdict = await proxy.intercept?.(request);
    if (verdict === "hang" || closing.signal.aborted) return;
    if (verdict === "reset") return request.reset();
    if (verdict === "freeze") request.freeze();
    const answer = ({ status, body = "", headers }: Answer): void => {
      const type = typeof body === "string" ? "text/plain" : "application/json";
      reply.setHeader("content-type", type).writeHead(request.status = status, headers);
      reply.end(typeof body === "string" ? body : stringifyJson(body));
    };
    const replaced = typeof verdict === "object" ? verdict : undefined;
    if (replaced && "status" in replaced && !replaced.carriedOut) return answer(replaced);

    const plain = replaced && { "accept-encoding": "identity" };
    const forwarded = { method, agent, headers: { ...headers, ...plain, host: destination.host } };
    const outgoing = https.request(destination, forwarded, (response) => {
      const status = request.status = response.statusCode ?? 502;
      response.on("error", () => frozen || request.reset());
      if (verdict === "drop-reply") return request.reset();
      if (replaced) {
        return void buffer(response).then((real) =>
          answer("edit" in replaced ? { status, body: replaced.edit(parseBody(real)) } : replaced)
        ).catch(() => request.reset());
      }
      // Deno may never finish a reply whose `end` has nothing left to write, which stalls the next.
      delete response.headers["content-length"];
      reply.writeHead(status, response.headers).flushHeaders();
      response.on("data", (chunk) => frozen || reply.write(chunk));
      response.on("end", () => frozen || reply.end());
    });
    outgoing.on("error", () => frozen || request.reset());
    reply.on("close", () => reply.writableEnded || outgoing.destroy());
    outgoing.end(bytes);
  }

  const server = https.createServer({ cert, key }, (incoming, reply) => {
    serve(incoming, reply).catch((error) => {
      if (!closing.signal.aborted) faults.push(error);
      incoming.socket.destroy();
    });
  });
  // An idle connection that closes under a client would be a fault that no test asked for.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");

  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}${pathPrefix}`;
  config.clusters[0].cluster.server = url;
  const folder = tempFolder();
  const proxy: Proxy = {
    kubeconfig: folder.write("kubeconfig", JSON.stringify(config)),
    server: url,
    requests: [],
    intercept,
    async [Symbol.asyncDispose]() {
      closing.abort();
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      agent.destroy();
      await closed;
      folder[Symbol.dispose]();
      // An assertion that failed inside `intercept` must fail the test.
      if (faults.length > 0) throw faults[0];
    },
  };
  return proxy;
}

function parseBody(bytes: Buffer): Untyped {
  const text = bytes.toString();
  try {
    return parseJson(text);
  } catch {
    return text || undefined;
  }
}
