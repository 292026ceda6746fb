import { Deadline, throwIfAborted, untilAborted } from "../core/deadline.ts";
import { deno } from "../core/environment.ts";
import { hasStatus, InputError } from "../core/errors.ts";
import type { Fields } from "../core/object.ts";
import { NetworkError } from "../core/transient.ts";
import { fetchFailure, parseObject, refusalOf } from "./failures.ts";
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
  /** Whether a reply is what was asked for, and not a proxy's or another service's. */
  isAnswer(reply: Fields): boolean;
}

export function isNamed(name: string): GkeRequest["isAnswer"] {
  return (reply) => reply.name === name;
}

/** GKE leaves out a list that is empty. */
export function isListOf(field: string): GkeRequest["isAnswer"] {
  return (reply) =>
    Array.isArray(reply[field])
      ? reply[field].every((item: Fields) => typeof item?.name === "string")
      : Object.keys(reply).every((key) => key === "missingZones");
}

export function isOperation({ name, status }: Fields): boolean {
  return /^\w[-\w.]*$/.test(name ?? "") && typeof status === "string";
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

  /** A handle that still works once this one's signal has fired, to clean up with. */
  detached(): Gke {
    return new GkeConnection({ ...this, signal: undefined }, this.#wire);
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
    // Deno and Bun resend a request when a reused connection breaks, so a write gets its own.
    const isWrite = method !== "GET";
    using client = isWrite ? deno?.createHttpClient({}) : undefined;
    let response: Response, text: string;
    try {
      response = await fetch(url, {
        method,
        headers,
        body: JSON.stringify(body),
        redirect: "manual",
        signal: deadline.signal,
        ...isWrite && { client, keepalive: false },
      });
      text = await response.text();
    } catch (error) {
      throwIfAborted(signal);
      throw fetchFailure(`Cannot ${doing}: no reply from ${url.host}`, error as Error);
    }
    const reply = parseObject(text);
    if (response.ok && reply && request.isAnswer(reply)) return reply;
    // Only Google's own 404 says that something is absent.
    if (response.ok || (response.status === 404 && reply?.error?.code !== 404)) {
      throw new NetworkError(
        `Cannot ${doing}: the reply from ${url.host} (${response.status}) is not the API's answer`,
      );
    }
    const token = headers.get("authorization")?.replace("Bearer ", "") ?? "";
    throw refusalOf(doing, response, token.length > 8 ? text.replaceAll(token, "***") : text);
  }
}
