import type { Cluster } from "../cluster/cluster.ts";
import { observe } from "../cluster/observe.ts";
import { objectPath, type Scope } from "../cluster/resource.ts";
import { resolveTarget } from "../cluster/target.ts";
import { Deadline } from "../core/deadline.ts";
import { hasStatus, messageOf } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { backoffMs, retry, type RetryRule } from "../core/retry.ts";
import { isTransient } from "../core/transient.ts";
import { nextNodeStatus } from "./node.ts";
import { nextPodStatus } from "./pod_status.ts";

/** The status to report next, or `undefined` if there is nothing to add. */
type NextStatus = (object: KubeObject) => Fields | undefined;

const MAX_IN_FLIGHT = 16;
const FOREVER = { attempts: Infinity, delayMs: (failures: number) => backoffMs(failures, 1000) };
const ANY_FAILURE: RetryRule = { ...FOREVER, matches: () => true };
const TRANSIENT_FAILURE: RetryRule = { ...FOREVER, matches: isTransient };

/** Stands in for the kubelets of all nodes. It keeps no state but the last address handed out. */
export class Kubelet implements AsyncDisposable {
  readonly #cluster: Cluster;
  readonly #onError?: (message: string) => void;
  #running?: { lifetime: Deadline; ended: Promise<unknown> };
  #addresses = 0;

  constructor(cluster: Cluster, onError?: (message: string) => void) {
    this.#cluster = cluster;
    this.#onError = onError;
  }

  start(): void {
    const lifetime = new Deadline(Infinity, this.#cluster.signal);
    const { signal } = lifetime;
    const ended = Promise.allSettled([
      this.#serve("Node", nextNodeStatus, signal),
      this.#serve("Pod", (pod) => nextPodStatus(pod, () => this.#newAddress()), signal),
    ]);
    this.#running = { lifetime, ended };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#running?.lifetime[Symbol.dispose]();
    await this.#running?.ended;
  }

  async #serve(kind: string, next: NextStatus, signal: AbortSignal): Promise<void> {
    const inFlight = new Set<Promise<void>>();
    const begin = (scope: Scope, object: KubeObject): void => {
      const sync = (): Promise<void> => this.#sync(scope, object, next, signal);
      const work: Promise<void> = retry(sync, [TRANSIENT_FAILURE], { signal })
        .catch((error) => {
          // After a 404 or a 409 the object has changed, and a newer event is on its way.
          if (signal.aborted || hasStatus(error, 404, 409)) return;
          this.#onError?.(`Cannot simulate ${kind} ${object.metadata.name}: ${messageOf(error)}`);
        })
        .finally(() => inFlight.delete(work));
      inFlight.add(work);
    };
    const follow = async (): Promise<void> => {
      const options = { allNamespaces: true, signal };
      const scope = await resolveTarget(this.#cluster, { apiVersion: "v1", kind }, options);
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
    const status = next(object);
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
