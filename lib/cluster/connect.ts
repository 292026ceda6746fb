import { Deadline, throwIfAborted } from "../core/deadline.ts";
import { DURATION, type Duration } from "../core/duration.ts";
import { checkOptions, type OptionRules, SIGNAL } from "../core/options.ts";
import { anyOf, FLAG, orNull, text } from "../core/rules.ts";
import { stopOnSignals } from "../core/signals.ts";
import type { ClientNodeConfig, Cluster } from "./cluster.ts";
import { Connection } from "./connection.ts";
import { resolveEndpoint } from "./resolve_endpoint.ts";

/** Options of {@link connect}. */
export interface ConnectOptions {
  /**
   * A path, or client-node's `KubeConfig`.
   * @default the files in `KUBECONFIG`, then `~/.kube/config`, then the in-cluster account
   */
  kubeconfig?: string | ClientNodeConfig;
  /**
   * The context of the kubeconfig to use.
   * @default the kubeconfig's current context
   */
  context?: string;
  /**
   * The namespace for whatever names none.
   * @default the context's, or `default`
   */
  namespace?: string;
  /** Ends every call on this connection with a `CancelledError`. */
  signal?: AbortSignal;
  /**
   * One deadline for the whole script: ends every call on this connection with a `TimeoutError`.
   * @default none
   */
  timeout?: Duration;
  /**
   * Makes SIGINT and SIGTERM cancel every call, so that `finally` blocks run and locks are
   * released. A second signal ends the process as usual.
   * @default false
   */
  handleSignals?: boolean;
}

// An empty name, as from an unset variable, would run the script against the default.
const NAME = orNull(text("text that is not empty (leave the option out for the default)", /./s));

const CONNECT_OPTIONS: OptionRules<ConnectOptions> = {
  kubeconfig: anyOf(NAME, { types: ["a map"], expected: "client-node's KubeConfig" }),
  context: NAME,
  namespace: NAME,
  signal: SIGNAL,
  timeout: DURATION,
  handleSignals: FLAG,
};

/**
 * Finds a cluster by kubectl's rules. It sends no request, and a connection that is never
 * disposed of does not keep the process alive.
 *
 * @example Ask for the server's version
 * ```ts ignore
 * import { connect } from "@keelson/keelson";
 *
 * await using cluster = await connect({ context: "staging", namespace: "shop" });
 * const { body } = await cluster.request("/version");
 * console.log(body.gitVersion);
 * ```
 *
 * @param options Which cluster, and what ends the work on it.
 * @returns The connection, which every other call takes first.
 * @throws {InputError} If there is no configuration, or it is broken.
 */
export async function connect(options: ConnectOptions = {}): Promise<Cluster> {
  checkOptions(options, CONNECT_OPTIONS);
  const { timeout = Infinity } = options;
  const lifetime = new Deadline(timeout, options.signal ?? undefined);
  lifetime.unref();
  try {
    throwIfAborted(lifetime.signal);
    if (options.handleSignals) stopOnSignals(lifetime);
    return new Connection(await resolveEndpoint({ ...options, signal: lifetime.signal }), lifetime);
  } catch (error) {
    lifetime[Symbol.dispose]();
    throw error;
  }
}
