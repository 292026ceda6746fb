import { Buffer } from "node:buffer";
import type { IncomingMessage } from "node:http";
import type { KubeConfig } from "@kubernetes/client-node";
import { Deadline, throwIfAborted } from "../core/deadline.ts";
import { ApiError, ConnectionError, hasStatus, InputError } from "../core/errors.ts";
import { parseJson, stringifyJson } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { retry } from "../core/retry.ts";
import { leavesOf, MASK, secretsOf } from "../core/secrets.ts";
import { isOutcomeUnknown, NetworkError } from "../core/transient.ts";
import { isAnswer, type Question } from "./answer.ts";
import { Attempt } from "./attempt.ts";
import type { Cluster, ClusterResponse, RequestOptions } from "./cluster.ts";
import { toKubeConfig } from "./config/client_node.ts";
import type { Credentials, Endpoint } from "./endpoint.ts";
import { parseWarnings, toApiError } from "./refusal.ts";
import { retryRules, StartupRule } from "./retry_rules.ts";
import { Transport, type Upgrade } from "./transport.ts";

const SECRETS_PATH = /^\/api\/v1\/(namespaces\/[^/]+\/)?secrets\b/;
const MOST_REDIRECTS = 5;

export interface GuardedRequest extends RequestOptions {
  /** Runs as each attempt's bytes are about to go out, and stops the request by throwing. */
  beforeSend?: () => void;
  /** Statuses that the caller deals with itself, and so gets at once. */
  handles?: readonly number[];
  /** Makes a 101 the success. Under a lock, such a request counts as a write. */
  upgrade?: Upgrade;
}

export function isWrite({ method = "GET", upgrade }: GuardedRequest): boolean {
  return method !== "GET" || !!upgrade;
}

/** Gives the check for a write that starts now. `withLock` sets it, so only its users load that. */
export const writeFence: { current?: () => (() => void) | undefined } = {};

/** Gives a transport what every request needs: credentials, time limits, retries, safe errors. */
export class Connection implements Cluster {
  readonly server: string;
  readonly namespace: string;
  readonly signal: AbortSignal;
  readonly #endpoint: Endpoint;
  readonly #transport: Transport;
  readonly #lifetime: Deadline;
  readonly #startup = new StartupRule();
  #everAnswered = false;

  constructor(endpoint: Endpoint, lifetime: Deadline, readonly onEvent?: Cluster["onEvent"]) {
    this.server = endpoint.server.href.replace(/\/+$/, "");
    this.namespace = endpoint.namespace;
    this.signal = lifetime.signal;
    this.#endpoint = endpoint;
    this.#transport = new Transport(endpoint);
    this.#lifetime = lifetime;
  }

  async request<T>(path: string, options: RequestOptions = {}): Promise<ClusterResponse<T>> {
    if ("dryRun" in options) {
      throw new InputError('A raw request has no option dryRun: use query: { dryRun: "All" }');
    }
    // The server would take a mask for a VM's user data.
    if (!SECRETS_PATH.test(path) && secretsOf(options.body).includes(MASK)) {
      throw new InputError(
        `Cannot write ${MASK} as a secret: reports are masked, so read the real object with get`,
      );
    }
    const question = questionOf(path, options);
    using call = this.#startCall(options);
    return await this.#persist(options, call.signal, async (attempt, credentials, repeated) => {
      const reply = await this.#send(question, options, credentials, attempt, "gzip");
      if (reply.statusCode === 101) return { status: 101, body: undefined as T, warnings: [] };
      const body = await this.#readBody(reply, attempt);
      this.#expectAnswer(question, reply, body);
      const { warning } = reply.headers;
      return {
        status: reply.statusCode ?? 0,
        body: body as T,
        warnings: warning ? parseWarnings(warning, secretsIn(path, options, credentials)) : [],
        ...repeated && { repeated },
      };
    });
  }

  async *stream(path: string, options: RequestOptions = {}): AsyncGenerator<string> {
    const question = questionOf(path, options);
    using call = this.#startCall(options);
    const reply = await this.#persist(options, call.signal, async (attempt, credentials) => {
      const reply = await this.#send(question, options, credentials, attempt, "identity");
      this.#expectAnswer(question, reply);
      attempt.allow(Infinity);
      return reply;
    });
    yield* this.#transport.readPieces(reply, options.encoding);
  }

  kubeConfig(): Promise<KubeConfig> {
    return toKubeConfig(this.#endpoint);
  }

  [Symbol.dispose](): void {
    this.#lifetime.abort(new ConnectionError(`The connection to ${this.server} was disposed of`));
    this.#transport[Symbol.dispose]();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Promise.resolve(this[Symbol.dispose]());
  }

  #startCall({ signal, detached }: RequestOptions): Deadline {
    return new Deadline(Infinity, signal, detached ? undefined : this.signal);
  }

  /** Tries until the retry rules give up, and once more with fresh credentials after a 401. */
  #persist<T>(
    options: GuardedRequest,
    signal: AbortSignal,
    exchange: (attempt: Attempt, credentials: Credentials, repeated: boolean) => Promise<T>,
  ): Promise<T> {
    const source = this.#endpoint.credentials;
    const policy = options.retry ??
      ((options.method ?? "GET") === "GET" ? "repeatable" : "refused");
    let credentials: Credentials;
    let mayHaveActed = false;
    const renewal = {
      matches: (error: unknown) =>
        error instanceof ApiError && error.status === 401 && source.renew(credentials),
      attempts: 2,
      delayMs: () => 0,
    };
    return retry(
      async () => {
        credentials = await source.current(signal);
        // One that succeeds ends with the call, since its reply may still be streaming.
        const attempt = new Attempt(this.server, options.timeout, signal);
        try {
          return await exchange(attempt, credentials, mayHaveActed);
        } catch (error) {
          attempt[Symbol.dispose]();
          throwIfAborted(signal);
          if (error instanceof NetworkError || hasStatus(error, 502, 503, 504)) {
            this.#startup.doubt(403);
          }
          if (error instanceof ApiError) error.repeated = mayHaveActed;
          if (error instanceof NetworkError) error.sent ||= mayHaveActed;
          mayHaveActed ||= isOutcomeUnknown(error);
          throw error;
        }
      },
      [
        { matches: (error) => hasStatus(error, ...options.handles ?? []), attempts: 1 },
        renewal,
        ...policy === "never"
          ? []
          : [this.#startup, ...retryRules(policy === "repeatable", this.#everAnswered)],
      ],
      { signal, onEvent: options.onEvent ?? this.onEvent },
    );
  }

  /** Resolves with a reply that is a success, and throws any other. */
  async #send(
    { method, path, accept }: Question,
    options: GuardedRequest,
    credentials: Credentials,
    attempt: Attempt,
    encoding: string,
  ): Promise<IncomingMessage> {
    const { contentType = "application/json", upgrade } = options;
    const body = options.body === undefined ? undefined : Buffer.from(stringifyJson(options.body));
    const headers = {
      "user-agent": "keelson",
      accept,
      "accept-encoding": encoding,
      // Without a length, node:http would send the body of a DELETE unframed.
      ...(body && { "content-type": contentType, "content-length": `${body.length}` }),
    };
    const fence = isWrite(options) ? writeFence.current?.() : undefined;
    const beforeSend = (): void => {
      fence?.();
      options.beforeSend?.();
      attempt.noteProgress();
    };
    const { origin, pathname } = this.#endpoint.server;
    let target = pathname.replace(/\/+$/, "") + path;
    for (let redirects = 0;; redirects++) {
      const wire = { method, path: target, headers, body, credentials, beforeSend, upgrade };
      const reply = await this.#transport.send(wire, attempt.signal);
      attempt.noteProgress();
      const status = reply.statusCode ?? 0;
      if (status < 300) return reply;
      this.#everAnswered = true;
      const refusal = await this.#readBody(reply, attempt);
      const { location } = reply.headers;
      const next = location ? URL.parse(location, origin + target) : null;
      // The credentials are for this server alone.
      const mayFollow = (status === 307 || status === 308) && next?.origin === origin;
      if (mayFollow && redirects < MOST_REDIRECTS) {
        target = next.pathname + next.search;
        continue;
      }
      throw toApiError(status, refusal, {
        request: `${method} ${this.server}${withoutQuery(path)}`,
        retryAfter: reply.headers["retry-after"],
        redirect: next && status < 400 ? next.origin + next.pathname : undefined,
        secrets: secretsIn(path, options, credentials),
        dryRun: /[?&]dryRun=/.test(path),
        aboutSecret: SECRETS_PATH.test(path),
      });
    }
  }

  async #readBody(reply: IncomingMessage, attempt: Attempt): Promise<unknown> {
    const text = await this.#transport.readAll(reply, () => attempt.noteProgress());
    if (!text || !reply.headers["content-type"]?.includes("json")) return text;
    try {
      return parseJson(text);
    } catch {
      if ((reply.statusCode ?? 0) >= 300) return text;
      throw new NetworkError(`The reply from ${this.server} was cut short or is not JSON`, true);
    }
  }

  /** Whatever answered in the server's place may have passed the request on, so it counts as sent. */
  #expectAnswer(question: Question, reply: IncomingMessage, body?: unknown): void {
    const contentType = reply.headers["content-type"];
    if (isAnswer(question, { contentType, body })) return void (this.#everAnswered = true);
    throw new NetworkError(
      `${this.server} does not answer as a Kubernetes API server: its reply to ` +
        `${question.method} ${withoutQuery(question.path)} (${reply.statusCode}, ` +
        `${contentType ?? "no type"}) is not what was asked for; ` +
        "check the kubeconfig's server and any proxy in front of it",
      true,
    );
  }
}

function questionOf(path: string, options: RequestOptions): Question {
  const { method = "GET", accept = "application/json" } = options;
  return { method, path: withQuery(path, options), accept };
}

function withoutQuery(path: string): string {
  return path.replace(/\?.*/, "");
}

function withQuery(path: string, { query = {} }: RequestOptions): string {
  if (!/^\/[!-~]*$/.test(path)) {
    throw new InputError(
      `Cannot request "${path}": expected a percent-encoded path such as /version`,
    );
  }
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  if (given.length === 0) return path;
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return `${path}${path.includes("?") ? "&" : "?"}${search}`;
}

function secretsIn(path: string, options: RequestOptions, { headers }: Credentials): string[] {
  const token = String(headers.authorization ?? "").replace(/^\w+ /, "");
  const body = options.body as Fields | undefined;
  // A patch does not say that it is for a Secret.
  const data = Array.isArray(body)
    ? body.map((step) => step?.value)
    : [body?.data, body?.stringData];
  const sent = SECRETS_PATH.test(path) ? leavesOf(data) : secretsOf(body);
  return [token, ...sent, ...options.redact ?? []];
}
