import type { KubeConfig } from "@kubernetes/client-node";
import type { Duration } from "../core/duration.ts";
import type { Untyped } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";

/**
 * client-node's `KubeConfig`, which that package documents.
 * @ignore
 */
export type ClientNodeConfig = KubeConfig;

/** A connection to one cluster, from `connect`. Every function that talks to one takes it first. */
export interface Cluster extends Disposable, AsyncDisposable {
  /** The URL of the API server. */
  readonly server: string;
  /** The namespace for whatever names none. */
  readonly namespace: string;
  /** Fires when the connection is stopped, times out or is disposed of. Every call ends with it. */
  readonly signal: AbortSignal;
  /** The listener given to `connect`, which hears every call that has none of its own. */
  readonly onEvent?: CallOptions["onEvent"];
  /**
   * Sends a request to any path, such as `/version`, with the connection's credentials and retry
   * rules. Any status outside 2xx throws an `ApiError`. Under `/api` and `/apis`, a 2xx that is not
   * the Kubernetes object asked for counts as a lost reply.
   */
  request<T = Untyped>(path: string, options?: RequestOptions): Promise<ClusterResponse<T>>;
  /** Like `request`, for a reply that keeps coming: yields its text in pieces as it arrives. */
  stream(path: string, options?: RequestOptions): AsyncIterable<string>;
  /** The same connection as client-node's `KubeConfig`, for its exec and port-forward. */
  kubeConfig(): Promise<ClientNodeConfig>;
}

/** Options of {@link Cluster.request}. */
export interface RequestOptions extends Omit<CallOptions, "namespace"> {
  /**
   * The HTTP method.
   * @default "GET"
   */
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Query parameters. Those that are `undefined` are left out. */
  query?: Record<string, string | number | boolean | undefined>;
  /** Sent as JSON. */
  body?: unknown;
  /**
   * The type of `body`.
   * @default "application/json"
   */
  contentType?: string;
  /**
   * The type of reply wanted.
   * @default "application/json"
   */
  accept?: string;
  /**
   * Bounds each attempt; for a stream, until the reply starts.
   * @default 30 s to connect, and then 70 s of silence
   */
  timeout?: Duration;
  /**
   * When to send again. `repeatable` also covers a failure whose outcome is unknown, so the
   * request must be idempotent. `refused` covers only what the server did not carry out.
   * @default "repeatable" for GET, otherwise "refused"
   */
  retry?: "repeatable" | "refused" | "never";
  /**
   * Send although the connection's own signal has fired, to clean up or to explain a timeout.
   * @default false
   */
  detached?: boolean;
  /**
   * How a stream is decoded. `latin1` gives one character for each byte.
   * @default "utf8"
   */
  encoding?: "utf8" | "latin1";
  /** Values to hide if the server quotes them. Credentials and a Secret in `body` always are. */
  redact?: readonly string[];
}

/** A successful reply. */
export interface ClusterResponse<T> {
  /** The HTTP status. */
  status: number;
  /** Parsed if it is JSON, and otherwise text. */
  body: T;
  /** The server's `Warning` headers. */
  warnings: string[];
  /** An earlier try lost its reply, so this one may have found its work already done. */
  repeated?: boolean;
}

/** The options of a call, with the connection's `onEvent` unless the call has its own. */
export function withListener<T extends Pick<CallOptions, "onEvent">>(
  { onEvent }: Pick<Cluster, "onEvent">,
  options: T,
): T {
  return options.onEvent || !onEvent ? options : { ...options, onEvent };
}
