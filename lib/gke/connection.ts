import { Deadline, throwIfAborted, untilAborted } from "../core/deadline.ts";
import { ConnectionError, hasStatus, InputError, messageOf } from "../core/errors.ts";
import type { Fields } from "../core/object.ts";
import { NoReplyError, parseObject, refusalOf } from "./failures.ts";
import type { Tokens } from "./tokens.ts";

const REPLY_TIMEOUT = "1m";

/** One GKE cluster and the means to reach it, as `connectGke` returns it. */
export interface Gke {
  /** The Google Cloud project. */
  readonly project: string;
  /** The cluster's zone or region. */
  readonly location: string;
  /** The cluster's name. */
  readonly cluster: string;
  /** Ends every call made with this handle. */
  readonly signal?: AbortSignal;
}

export interface GkeRequest {
  /** Completes "Cannot …". */
  doing: string;
  /** Below the API's version. It is never a URL, so no reply can send the token elsewhere. */
  path: string;
  api?: "container" | "compute";
  method?: "GET" | "POST" | "PUT" | "DELETE";
  body?: Fields;
}

export interface Wire {
  tokens: Tokens;
  bases: Record<"container" | "compute", string>;
  userAgent: string;
}

export class GkeConnection implements Gke {
  readonly project: string;
  readonly location: string;
  readonly cluster: string;
  readonly signal?: AbortSignal;
  readonly #wire: Wire;

  constructor(gke: Gke, wire: Wire) {
    this.project = gke.project;
    this.location = gke.location;
    this.cluster = gke.cluster;
    this.signal = gke.signal;
    this.#wire = wire;
  }

  static of(gke: Gke): GkeConnection {
    if (gke instanceof GkeConnection) return gke;
    throw new InputError("Expected what connectGke returns as the first argument");
  }

  get operationsPath(): string {
    return `projects/${this.project}/locations/${this.location}/operations`;
  }

  get poolsPath(): string {
    return `projects/${this.project}/locations/${this.location}/clusters/${this.cluster}/nodePools`;
  }

  /** Sends once, or twice if the token is refused, which leaves nothing done. */
  async send(request: GkeRequest, signal: AbortSignal): Promise<Fields> {
    try {
      return await this.#exchange(request, signal);
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
      this.#wire.tokens.forget();
      return await this.#exchange(request, signal);
    }
  }

  async #exchange(request: GkeRequest, signal: AbortSignal): Promise<Fields> {
    const { doing, path, api = "container", method = "GET", body } = request;
    const { tokens, bases, userAgent } = this.#wire;
    const url = new URL(`${bases[api]}/${path}`);
    const headers = new Headers(await untilAborted(tokens.headers(), signal));
    headers.set("user-agent", userAgent);
    if (body) headers.set("content-type", "application/json");

    using deadline = new Deadline(REPLY_TIMEOUT, signal);
    // Deno resends any request when a reused connection breaks, so a write gets one of its own.
    using client = method === "GET" ? undefined : Deno.createHttpClient({});
    let response: Response, text: string;
    try {
      response = await fetch(url, {
        method,
        headers,
        body: JSON.stringify(body),
        redirect: "manual",
        signal: deadline.signal,
        client,
      });
      text = await response.text();
    } catch (error) {
      throwIfAborted(signal);
      const detail = messageOf((error as Error).cause ?? error);
      const isLasting = error instanceof Deno.errors.NotCapable || /certificate/.test(detail);
      throw new (isLasting ? ConnectionError : NoReplyError)(
        `Cannot ${doing}: no reply from ${url.host}: ${detail}`,
      );
    }
    if (!response.ok) {
      const token = headers.get("authorization")?.replace("Bearer ", "") ?? "";
      throw refusalOf(doing, response, token.length > 8 ? text.replaceAll(token, "***") : text);
    }
    const reply = parseObject(text);
    if (reply) return reply;
    throw new NoReplyError(`Cannot ${doing}: the reply from ${url.host} is not a JSON object`);
  }
}
