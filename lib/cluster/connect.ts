import { Deadline, throwIfAborted } from "../core/deadline.ts";
import type { Duration } from "../core/duration.ts";
import { InputError } from "../core/errors.ts";
import { checkOptions } from "../core/options.ts";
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
  const { kubeconfig, context, namespace, timeout = Infinity } = options;
  checkConnectOptions(options);
  const lifetime = new Deadline(timeout, options.signal);
  lifetime.unref();
  try {
    throwIfAborted(lifetime.signal);
    if (options.handleSignals) stopOnSignals(lifetime);
    const { signal } = lifetime;
    const endpoint = await resolveEndpoint({ kubeconfig, context, namespace, signal });
    return new Connection(endpoint, lifetime);
  } catch (error) {
    lifetime[Symbol.dispose]();
    throw error;
  }
}

/** A slip here would run the script against the default cluster or namespace. */
function checkConnectOptions(options: ConnectOptions): void {
  const places = ["kubeconfig", "context", "namespace"] as const;
  checkOptions(options, [...places, "signal", "timeout"], ["handleSignals"]);
  const empty = places.find((name) => options[name] === "");
  if (empty) throw new InputError(`The option ${empty} is empty: leave it out to use the default`);
}
