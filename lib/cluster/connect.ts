import { check } from "../core/check.ts";
import { Deadline, throwIfAborted } from "../core/deadline.ts";
import { DURATION, type Duration } from "../core/duration.ts";
import { checkOptions, LISTENER, type OptionRules, SIGNAL } from "../core/options.ts";
import type { Problems } from "../core/problems.ts";
import type { KeelsonEvent } from "../core/result.ts";
import { anyOf, closed, DNS_LABEL, FLAG, list, orNull, text, WORD } from "../core/rules.ts";
import { TOKEN } from "../core/scrub.ts";
import { leavesOf } from "../core/secrets.ts";
import { stopOnSignals } from "../core/signals.ts";
import type { ClientNodeConfig, Cluster } from "./cluster.ts";
import { selectFromKubeConfig } from "./config/client_node.ts";
import { resolveCredentials } from "./config/credentials.ts";
import { givenContext, impersonate, type Impersonation } from "./config/given.ts";
import type { ResolvedContext } from "./config/kubeconfig.ts";
import { locate, type LocateOptions } from "./config/locate.ts";
import { resolveRoute } from "./config/server.ts";
import { Connection } from "./connection.ts";
import type { Endpoint } from "./endpoint.ts";
import { seedRandomNumbers } from "./seed.ts";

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
  /**
   * The API server's URL, for a job that has no kubeconfig. None is then read.
   * @default the kubeconfig's
   */
  server?: string;
  /** With `server`: the bearer token to log in with. */
  token?: string;
  /**
   * With `server`: the only authorities to trust, as PEM text, its base64, or a file's path.
   * @default the runtime's authorities
   */
  ca?: string;
  /** Acts as this user, as kubectl's `--as` does. It replaces the kubeconfig's impersonation. */
  as?: string | Impersonation;
  /** Receives the progress of every call on this connection that has no `onEvent` of its own. */
  onEvent?: (event: KeelsonEvent) => void;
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
  server: { ...WORD, secret: true },
  token: { ...WORD, secret: true },
  ca: { ...WORD, secret: true },
  as: anyOf(WORD, closed({ user: WORD, groups: list(WORD), uid: WORD }, { required: ["user"] })),
  onEvent: LISTENER,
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
 * @example In a CI job that has no kubeconfig
 * ```ts ignore
 * import { connect } from "@keelson/keelson";
 *
 * const { KUBE_URL: server = "", KUBE_TOKEN: token = "", KUBE_CA: ca } = Deno.env.toObject();
 * await using cluster = await connect({ server, token, ca, namespace: "shop" });
 * ```
 *
 * @param options Which cluster, and what ends the work on it.
 * @returns The connection, which every other call takes first.
 * @throws {InputError} If there is no configuration, or it is broken.
 */
export async function connect(options: ConnectOptions = {}): Promise<Cluster> {
  checkOptions(options, CONNECT_OPTIONS, { check: checkTogether });
  seedRandomNumbers();
  const { timeout = Infinity } = options;
  const lifetime = new Deadline(timeout, options.signal ?? undefined);
  lifetime.unref();
  try {
    throwIfAborted(lifetime.signal);
    if (options.handleSignals) stopOnSignals(lifetime);
    const endpoint = await resolveEndpoint({ ...options, signal: lifetime.signal });
    return new Connection(endpoint, lifetime, options.onEvent ?? undefined);
  } catch (error) {
    lifetime[Symbol.dispose]();
    throw error;
  }
}

/** Finds and checks the configuration. It sends nothing and runs no plugin. */
export async function resolveEndpoint(options: ConnectOptions & LocateOptions): Promise<Endpoint> {
  const { as, signal } = options;
  const found = await findContext(options);
  const chosen = as ? impersonate(found, as) : found;
  const namespace = options.namespace || chosen.namespace || "default";
  check("namespace", namespace, DNS_LABEL);
  const route = await resolveRoute(chosen);
  return { ...route, namespace, credentials: await resolveCredentials(chosen, route, signal) };
}

async function findContext(options: ConnectOptions & LocateOptions): Promise<ResolvedContext> {
  const { kubeconfig, context, server, token, ca } = options;
  if (server) return givenContext(server, token, ca);
  if (kubeconfig && typeof kubeconfig !== "string") {
    return selectFromKubeConfig(kubeconfig, context);
  }
  return await locate(kubeconfig, options);
}

function checkTogether(options: ConnectOptions, problems: Problems): void {
  // Messages quote these, and a server's name goes to DNS.
  for (const name of ["server", "context", "namespace", "as"] as const) {
    if (!leavesOf(options[name]).some((text) => text.trim().search(TOKEN) === 0)) continue;
    problems.refuse([name], "it looks like a token, which belongs in the option token");
  }
  // With the server's variable unset, the script must not run against the default cluster.
  for (const name of ["token", "ca"] as const) {
    if (options[name] === undefined || options.server !== undefined) continue;
    if (!problems.wasDropped(["server"])) problems.refuse([name], "it needs the option server");
  }
  for (const name of ["kubeconfig", "context"] as const) {
    if (options.server === undefined || options[name] === undefined) continue;
    problems.conflict(["server"], [name], "both choose the cluster; give one");
  }
}
