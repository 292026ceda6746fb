import type { AddressInfo, Server, Socket } from "node:net";
import { type Cluster, withListener } from "../cluster/cluster.ts";
import { readObject } from "../cluster/read.ts";
import { objectPath } from "../cluster/resource.ts";
import { openWebSocket, requireWebSockets } from "../cluster/web_socket.ts";
import { check } from "../core/check.ts";
import { Deadline, throwIfAborted } from "../core/deadline.ts";
import type { Duration } from "../core/duration.ts";
import { hasStatus, InputError, KeelsonError, messageOf } from "../core/errors.ts";
import { escapeLine } from "../core/escape.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { type CallOptions, checkOptions, type OptionRules, READ_OPTIONS } from "../core/options.ts";
import { alternatives } from "../core/problems.ts";
import { formatRef, groupKindOf } from "../core/ref.ts";
import { retry } from "../core/retry.ts";
import { anyOf, FLAG, integer, text } from "../core/rules.ts";
import type { FoundPod } from "../run/pods.ts";
import { Channels } from "./channels.ts";
import {
  type ContainerOptions,
  isServing,
  NoReadyPodError,
  pickPod,
  type PodTarget,
} from "./pick_pod.ts";
import { relay } from "./relay.ts";

/** Options of {@link portForward}. Its `signal` ends the forward. */
export interface PortForwardOptions extends CallOptions, Pick<ContainerOptions, "allNamespaces"> {
  /**
   * The port to listen on, at 127.0.0.1.
   * @default a free one
   */
  localPort?: number;
  /**
   * Bounds the search for the first pod, and not the life of the forward.
   * @default "5m"
   */
  timeout?: Duration;
}

/** A local port that leads to a pod. It keeps the process alive until it is disposed of. */
export interface PortForward extends Disposable, AsyncDisposable {
  /** The port at 127.0.0.1. */
  readonly port: number;
  /** `http://127.0.0.1:PORT`. */
  readonly url: string;
}

const HOST = "127.0.0.1";
const LAST_PORT = 65535;
const OPTIONS: OptionRules<PortForwardOptions> = {
  ...READ_OPTIONS,
  localPort: integer(0, LAST_PORT),
  allNamespaces: FLAG,
};
const PORT = anyOf(
  integer(1, LAST_PORT),
  text("a port's name or number", (port) => /[a-z]/.test(port) || +port >= 1 && +port <= LAST_PORT),
);
/** A new connection waits about a minute for a pod to be replaced. */
const AWAIT_POD = {
  matches: (error: unknown) => error instanceof NoReadyPodError || hasStatus(error, 404),
  attempts: 60,
  delayMs: () => 1000,
};

/**
 * Forwards a loopback port to a pod. When that pod goes, new connections get another.
 *
 * @example Ask a Service that is not exposed
 * ```ts ignore
 * import { connect, portForward } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * await using web = await portForward(cluster, "svc/web", 80);
 * console.log(await (await fetch(`${web.url}/healthz`)).text());
 * ```
 *
 * @param cluster The connection.
 * @param target A pod, or a workload or Service, of which a ready pod is picked.
 * @param port A number or a name. For a Service it is the Service's, and is mapped to the pod's.
 * @param options The local port, and what ends the forward. `onEvent` hears why a connection failed.
 * @returns The forward, which is already listening.
 * @throws {FailedError} If there is no ready pod.
 */
export async function portForward(
  cluster: Cluster,
  target: PodTarget,
  port: number | string,
  options: PortForwardOptions = {},
): Promise<PortForward> {
  checkOptions(options, OPTIONS);
  check("port", port ?? null, PORT);
  requireWebSockets();
  const lifetime = new Deadline(Infinity, options.signal, cluster.signal);
  const { signal } = lifetime;
  const call = { ...withListener(cluster, options), signal };
  try {
    using search = new Deadline(options.timeout ?? "5m", signal);
    const first = await pickPod(cluster, target, { ...call, signal: search.signal });
    podPort(first, port);
    await checkAccess(cluster, first, search);
    const currentPod = followPod(cluster, target, first, call);
    const serve = async (client: Socket): Promise<void> => {
      const picked = await currentPod();
      const path = `${objectPath(picked.scope)}/portforward?ports=${podPort(picked, port)}`;
      const socket = await openWebSocket(cluster, path, ["v4.channel.k8s.io"], call);
      using channels = new Channels(socket, signal);
      await relay(client, channels, signal);
    };
    const server = await listen(options.localPort ?? 0, serve, call);
    const closed = new Promise<void>((resolve) => server.once("close", resolve));
    const local = (server.address() as AddressInfo).port;
    return {
      port: local,
      url: `http://${HOST}:${local}`,
      [Symbol.dispose]: () => lifetime[Symbol.dispose](),
      [Symbol.asyncDispose]: () => {
        lifetime[Symbol.dispose]();
        return closed;
      },
    };
  } catch (error) {
    lifetime[Symbol.dispose]();
    throw error;
  }
}

/**
 * A client would see a refusal only as a reset. The server authorizes a request before it misses
 * the upgrade, so this finds one and troubles no pod.
 */
async function checkAccess(
  cluster: Cluster,
  { scope }: FoundPod,
  { signal }: CallOptions,
): Promise<void> {
  await cluster.request(`${objectPath(scope)}/portforward`, { signal, retry: "never" })
    .catch((error) => hasStatus(error, 401, 403) && Promise.reject(error));
}

/** Gives the same pod while it serves. Connections that come together share one look. */
function followPod(
  cluster: Cluster,
  target: PodTarget,
  picked: FoundPod,
  options: CallOptions,
): () => Promise<FoundPod> {
  let looking: Promise<FoundPod> | undefined;
  const look = async (): Promise<FoundPod> => {
    const pod = await readObject(cluster, picked.scope, options);
    if (pod && isServing(pod)) return { ...picked, pod };
    const { signal } = options;
    return picked = await retry(() => pickPod(cluster, target, options), [AWAIT_POD], { signal });
  };
  return () => looking ??= look().finally(() => looking = undefined);
}

async function listen(
  port: number,
  serve: (client: Socket) => Promise<void>,
  { signal, onEvent }: CallOptions & { signal: AbortSignal },
): Promise<Server> {
  const { createServer } = await import("node:net");
  const clients = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    clients.add(client.on("error", () => {}).on("close", () => clients.delete(client)));
    serve(client).then(() => client.destroySoon(), (error) => {
      // A plain close would pass for the end of a reply.
      client.resetAndDestroy();
      const message = escapeLine(`Cannot forward a connection: ${messageOf(error)}`);
      if (!signal.aborted) onEvent?.({ type: "warning", message });
    });
  });
  try {
    await new Promise<void>((resolve, reject) =>
      server.on("error", reject).listen(port, HOST, resolve)
    );
  } catch (cause) {
    throw new KeelsonError(`Cannot listen on ${HOST}:${port}: ${messageOf(cause)}`, { cause });
  }
  const stop = (): void => {
    server.close();
    for (const client of clients) client.resetAndDestroy();
  };
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  throwIfAborted(signal);
  return server;
}

/** The pod's port for a number or a name, which for a Service is one of the Service's own. */
export function podPort({ pod, through }: FoundPod, wanted: number | string): number {
  let port = typeof wanted === "string" && /^\d+$/.test(wanted) ? Number(wanted) : wanted;
  if (groupKindOf(through) === "Service") {
    const found = findPort(through, through.spec.ports ?? [], "port", port);
    port = found.targetPort ?? found.port;
  }
  if (typeof port === "number") return port;
  const containers: Fields[] = [...pod.spec.containers, ...pod.spec.initContainers ?? []];
  const declared = containers.flatMap(({ ports }) => ports ?? []);
  return findPort(pod, declared, "containerPort", port).containerPort;
}

function findPort(
  owner: KubeObject,
  ports: Fields[],
  numberField: string,
  wanted: number | string,
): Fields {
  const tcp = ports.filter(({ protocol = "TCP" }) => protocol === "TCP");
  const found = tcp.find((port) => port.name === wanted || port[numberField] === wanted);
  if (found) return found;
  const known = tcp.map((port) => `${port[numberField]}${port.name ? ` (${port.name})` : ""}`);
  const advice = known.length > 0 ? `: expected ${alternatives(known)}` : "";
  throw new InputError(`${formatRef(owner)} has no TCP port ${wanted}${advice}`);
}
