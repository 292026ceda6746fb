import { Buffer } from "node:buffer";
import type { IncomingMessage } from "node:http";
import type { KubeConfig } from "@kubernetes/client-node";
import { Deadline, LONGEST_TIMER_MS, throwIfAborted, untilAborted } from "../core/deadline.ts";
import { formatDuration, toMilliseconds } from "../core/duration.ts";
import { ApiError, ConnectionError, InputError } from "../core/errors.ts";
import { parseJson, stringifyJson } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { retry } from "../core/retry.ts";
import { secretValues } from "../core/secrets.ts";
import type { Cluster, ClusterResponse, RequestOptions } from "./cluster.ts";
import type { Credentials, Endpoint } from "./endpoint.ts";
import { parseWarnings, toApiError } from "./refusal.ts";
import { isOutcomeUnknown, NetworkError, retryRules, StartingRule } from "./transient.ts";
import { Transport } from "./transport.ts";

const SECRETS_PATH = /^\/api\/v1\/(namespaces\/[^/]+\/)?secrets\b/;

export interface GuardedRequest extends RequestOptions {
  /** Runs just before each attempt, and stops the request by throwing. */
  beforeSend?: () => void;
}

/** Gives a transport what every request needs: credentials, time limits, retries, safe errors. */
export class Connection implements Cluster {
  readonly server: string;
  readonly namespace: string;
  readonly signal: AbortSignal;
  readonly #endpoint: Endpoint;
  readonly #transport: Transport;
  readonly #lifetime: Deadline;
  readonly #starting = new StartingRule();
  #everAnswered = false;

  constructor(endpoint: Endpoint, lifetime: Deadline) {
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
    using call = this.#startCall(options);
    return await this.#persist(options, call.signal, async (credentials) => {
      using attempt = new Attempt(this.server, options, call.signal);
      const reply = await this.#send(path, options, credentials, attempt.signal, "gzip");
      const { warning } = reply.headers;
      return {
        status: reply.statusCode ?? 0,
        body: await this.#readBody(reply) as T,
        warnings: warning ? parseWarnings(warning, secretsIn(path, options, credentials)) : [],
      };
    });
  }

  async *stream(path: string, options: RequestOptions = {}): AsyncGenerator<string> {
    using call = this.#startCall(options);
    const reply = await this.#persist(options, call.signal, async (credentials) => {
      const attempt = new Attempt(this.server, options, call.signal);
      try {
        return await this.#send(path, options, credentials, attempt.signal, "identity");
      } finally {
        attempt.stopClock();
      }
    });
    yield* this.#transport.readPieces(reply);
  }

  kubeConfig(): Promise<KubeConfig> {
    return this.#endpoint.kubeConfig();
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
    options: RequestOptions,
    signal: AbortSignal,
    attempt: (credentials: Credentials) => Promise<T>,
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
        credentials = await untilAborted(source.current(), signal);
        try {
          return await attempt(credentials);
        } catch (error) {
          throwIfAborted(signal);
          this.#starting.note(error);
          if (error instanceof ApiError) error.repeated = mayHaveActed;
          mayHaveActed ||= isOutcomeUnknown(error);
          throw error;
        }
      },
      [
        renewal,
        ...policy === "never" ? [] : [this.#starting, ...retryRules(policy, this.#everAnswered)],
      ],
      { signal, onEvent: options.onEvent },
    );
  }

  /** Resolves with a reply that is a success, and throws any other. */
  async #send(
    path: string,
    options: GuardedRequest,
    credentials: Credentials,
    signal: AbortSignal,
    encoding: string,
  ): Promise<IncomingMessage> {
    const { method = "GET", accept = "application/json", contentType = "application/json" } =
      options;
    const body = options.body === undefined ? undefined : Buffer.from(stringifyJson(options.body));
    const headers = {
      "user-agent": "keelson",
      accept,
      "accept-encoding": encoding,
      // Without a length, node:http would send the body of a DELETE unframed.
      ...(body && { "content-type": contentType, "content-length": `${body.length}` }),
    };
    const wire = { method, path: withQuery(path, options), headers, body, credentials, signal };
    options.beforeSend?.();
    const reply = await this.#transport.send(wire);
    this.#everAnswered = true;
    const status = reply.statusCode ?? 0;
    if (status >= 200 && status < 300) return reply;
    throw toApiError(status, await this.#readBody(reply), {
      request: `${method} ${this.server}${path}`,
      retryAfter: reply.headers["retry-after"],
      secrets: secretsIn(path, options, credentials),
      aboutSecret: SECRETS_PATH.test(path),
    });
  }

  async #readBody(reply: IncomingMessage): Promise<unknown> {
    const text = await this.#transport.readAll(reply);
    if (!text || !reply.headers["content-type"]?.includes("json")) return text;
    try {
      return parseJson(text);
    } catch {
      if ((reply.statusCode ?? 0) >= 300) return text;
      throw new NetworkError(`The reply from ${this.server} was cut short or is not JSON`, true);
    }
  }
}

/** One try at a request. Running out of time is a network failure, not the caller's timeout. */
class Attempt extends Deadline {
  readonly #clock: ReturnType<typeof setTimeout>;

  constructor(server: string, { timeout = "30s" }: RequestOptions, call: AbortSignal) {
    const ms = Math.min(toMilliseconds(timeout), LONGEST_TIMER_MS);
    super(Infinity, call);
    this.#clock = setTimeout(() => {
      this.abort(new NetworkError(`No reply from ${server} within ${formatDuration(ms)}`, true));
    }, ms);
  }

  stopClock(): void {
    clearTimeout(this.#clock);
  }

  override [Symbol.dispose](): void {
    this.stopClock();
    super[Symbol.dispose]();
  }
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
  const sent = SECRETS_PATH.test(path) ? secretValues(options.body as Fields) : [];
  return [token, ...sent, ...options.redact ?? []];
}
