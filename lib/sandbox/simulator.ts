import type { Cluster } from "../cluster/cluster.ts";
import { observe } from "../cluster/observe.ts";
import { objectPath, type Scope } from "../cluster/resource.ts";
import { resolveTarget, type Selection } from "../cluster/target.ts";
import { Deadline } from "../core/deadline.ts";
import { hasStatus, messageOf } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { backoffMs, retry, type RetryRule } from "../core/retry.ts";
import { isTransient } from "../core/transient.ts";
import { nextNodeStatus } from "./node.ts";
import type { SandboxOptions } from "./options.ts";
import { nextPodStatus } from "./pod_status.ts";
import { provision, reclaim } from "./storage.ts";

/** The status to report next, or `undefined` if there is nothing to add. */
type NextStatus = (
  object: KubeObject,
  signal: AbortSignal,
) => Fields | undefined | Promise<Fields | undefined>;

const MAX_IN_FLIGHT = 16;
const FOREVER = { attempts: Infinity, delayMs: (failures: number) => backoffMs(failures, 1000) };
const ANY_FAILURE: RetryRule = { ...FOREVER, matches: () => true };
const TRANSIENT_FAILURE: RetryRule = { ...FOREVER, matches: isTransient };

/**
 * Stands in for the kubelets of all nodes, a storage driver and, on request, a load balancer. It
 * keeps no state but the last addresses handed out.
 */
export class Simulator implements AsyncDisposable {
  readonly #cluster: Cluster;
  readonly #onError?: (message: string) => void;
  #running?: { lifetime: Deadline; ended: Promise<unknown> };
  #addresses = 0;
  readonly #kinds: [Selection, NextStatus][] = [
    [{ apiVersion: "v1", kind: "Node" }, nextNodeStatus],
    [{ apiVersion: "v1", kind: "Pod" }, (pod) => nextPodStatus(pod, () => this.#newAddress())],
    [{ kind: "PersistentVolumeClaim" }, (claim, signal) => provision(this.#cluster, claim, signal)],
    [{ kind: "PersistentVolume" }, (volume, signal) => reclaim(this.#cluster, volume, signal)],
  ];

  constructor(cluster: Cluster, { loadBalancers, onProgress }: SandboxOptions) {
    this.#cluster = cluster;
    this.#onError = onProgress;
    if (!loadBalancers) return;
    const nextStatus = loadBalancer();
    this.#kinds.push(
      [{ apiVersion: "v1", kind: "Service" }, nextStatus],
      [{ apiVersion: "networking.k8s.io/v1", kind: "Ingress" }, nextStatus],
    );
  }

  start(): void {
    const lifetime = new Deadline(Infinity, this.#cluster.signal);
    const { signal } = lifetime;
    const ended = Promise.allSettled(
      this.#kinds.map(([kind, next]) => this.#serve(kind, next, signal)),
    );
    this.#running = { lifetime, ended };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#running?.lifetime[Symbol.dispose]();
    await this.#running?.ended;
  }

  async #serve(selection: Selection, next: NextStatus, signal: AbortSignal): Promise<void> {
    const inFlight = new Set<Promise<void>>();
    const begin = (scope: Scope, object: KubeObject): void => {
      const sync = (): Promise<void> => this.#sync(scope, object, next, signal);
      const work: Promise<void> = retry(sync, [TRANSIENT_FAILURE], { signal })
        .catch((error) => {
          // After a 404 or a 409 the object has changed, and a newer event is on its way.
          if (signal.aborted || hasStatus(error, 404, 409)) return;
          const { kind, metadata } = object;
          this.#onError?.(`Cannot simulate ${kind} ${metadata.name}: ${messageOf(error)}`);
        })
        .finally(() => inFlight.delete(work));
      inFlight.add(work);
    };
    const follow = async (): Promise<void> => {
      const options = { allNamespaces: true, signal };
      const scope = await resolveTarget(this.#cluster, selection, options);
      for await (const seen of observe(this.#cluster, scope, options)) {
        if (seen.type === "deleted") continue;
        for (const object of seen.type === "listed" ? seen.objects : [seen.object]) {
          begin(scope, object);
          if (inFlight.size >= MAX_IN_FLIGHT) await Promise.race(inFlight);
        }
      }
    };
    await retry(follow, [ANY_FAILURE], { signal }).finally(() => Promise.all(inFlight));
  }

  async #sync(
    scope: Scope,
    object: KubeObject,
    next: NextStatus,
    signal: AbortSignal,
  ): Promise<void> {
    const { name, namespace, uid, resourceVersion, deletionGracePeriodSeconds } = object.metadata;
    const path = objectPath({ ...scope, namespace, name });
    if (object.kind === "Pod" && deletionGracePeriodSeconds) {
      const body = { gracePeriodSeconds: 0, preconditions: { uid } };
      await this.#cluster.request(path, { method: "DELETE", body, retry: "never", signal });
      return;
    }
    const status = await next(object, signal);
    if (!status) return;
    await this.#cluster.request(`${path}/status`, {
      method: "PATCH",
      contentType: "application/merge-patch+json",
      body: { metadata: { resourceVersion }, status },
      query: { fieldManager: "kubelet" },
      retry: "never",
      signal,
    });
  }

  #newAddress(): string {
    const count = this.#addresses++;
    return `10.244.${Math.floor(count / 254) % 256}.${count % 254 + 1}`;
  }
}

/** Hands out addresses from a range that is reserved for documentation, and so leads nowhere. */
function loadBalancer(): NextStatus {
  let count = 0;
  return ({ kind, spec, status }) => {
    if (kind === "Service" && spec.type !== "LoadBalancer") return undefined;
    if (status?.loadBalancer?.ingress?.length) return undefined;
    return { loadBalancer: { ingress: [{ ip: `198.51.100.${count++ % 254 + 1}` }] } };
  };
}
