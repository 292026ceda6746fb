import type { Cluster, RequestOptions } from "../cluster/cluster.ts";
import { observe } from "../cluster/observe.ts";
import { pathSegment } from "../cluster/resource.ts";
import { resolveTarget } from "../cluster/target.ts";
import { isTransient } from "../cluster/transient.ts";
import { Deadline } from "../core/deadline.ts";
import { hasStatus, messageOf } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { backoffMs, retry, type RetryRule } from "../core/retry.ts";
import { readyNodeStatus } from "./node.ts";
import { nextPodStatus } from "./pod_status.ts";

const MOST_UNDER_WAY = 16;
const FOREVER = { attempts: Infinity, delayMs: (failures: number) => backoffMs(failures, 1000) };
const ANY_FAILURE: RetryRule = { ...FOREVER, matches: () => true };
const PASSING_FAILURE: RetryRule = { ...FOREVER, matches: isTransient };

/** Stands in for the kubelets of all nodes. It keeps no state but the last address handed out. */
export class Kubelet implements AsyncDisposable {
  readonly #cluster: Cluster;
  readonly #onTrouble?: (message: string) => void;
  #running?: { lifetime: Deadline; ended: Promise<unknown> };
  #addresses = 0;

  constructor(cluster: Cluster, onTrouble?: (message: string) => void) {
    this.#cluster = cluster;
    this.#onTrouble = onTrouble;
  }

  start(): void {
    const lifetime = new Deadline(Infinity, this.#cluster.signal);
    const { signal } = lifetime;
    const ended = Promise.allSettled([
      this.#serve("Node", (node) => this.#syncNode(node, signal), signal),
      this.#serve("Pod", (pod) => this.#syncPod(pod, signal), signal),
    ]);
    this.#running = { lifetime, ended };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#running?.lifetime[Symbol.dispose]();
    await this.#running?.ended;
  }

  async #serve(
    kind: string,
    sync: (object: KubeObject) => Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    const underWay = new Set<Promise<void>>();
    const begin = (object: KubeObject): void => {
      const work: Promise<void> = retry(() => sync(object), [PASSING_FAILURE], { signal })
        .catch((error) => {
          // After a 404 or a 409 the object has changed, and a newer event is on its way.
          if (signal.aborted || hasStatus(error, 404, 409)) return;
          this.#onTrouble?.(`Cannot simulate ${kind} ${object.metadata.name}: ${messageOf(error)}`);
        })
        .finally(() => underWay.delete(work));
      underWay.add(work);
    };
    const follow = async (): Promise<void> => {
      const options = { allNamespaces: true, signal };
      const scope = await resolveTarget(this.#cluster, { apiVersion: "v1", kind }, options);
      for await (const seen of observe(this.#cluster, scope, options)) {
        if (seen.type === "deleted") continue;
        for (const object of seen.type === "listed" ? seen.objects : [seen.object]) {
          begin(object);
          if (underWay.size >= MOST_UNDER_WAY) await Promise.race(underWay);
        }
      }
    };
    await retry(follow, [ANY_FAILURE], { signal }).finally(() => Promise.all(underWay));
  }

  /** A node that has a Ready condition is left alone, so that a test can set it to False. */
  async #syncNode(node: KubeObject, signal: AbortSignal): Promise<void> {
    const { allocatable, conditions = [] } = node.status ?? {};
    if (conditions.some(({ type }: Fields) => type === "Ready")) return;
    const status = readyNodeStatus(allocatable);
    status.conditions.push(...conditions);
    const path = `/api/v1/nodes/${pathSegment(node.metadata.name)}/status`;
    await this.#cluster.request(path, statusPatch(node, status, signal));
  }

  async #syncPod(pod: KubeObject, signal: AbortSignal): Promise<void> {
    if (!pod.spec.nodeName) return;
    const { name, namespace = "", uid, finalizers, deletionGracePeriodSeconds } = pod.metadata;
    const path = `/api/v1/namespaces/${pathSegment(namespace)}/pods/${pathSegment(name)}`;
    if (deletionGracePeriodSeconds) {
      const body = { gracePeriodSeconds: 0, preconditions: { uid } };
      await this.#cluster.request(path, { method: "DELETE", body, retry: "never", signal });
      return;
    }
    // A deleted pod is worth a last status only if a finalizer keeps it.
    if (pod.metadata.deletionTimestamp && !finalizers?.length) return;
    const status = nextPodStatus(pod, () => this.#newAddress());
    if (status) await this.#cluster.request(`${path}/status`, statusPatch(pod, status, signal));
  }

  #newAddress(): string {
    const count = this.#addresses++;
    return `10.244.${Math.floor(count / 254) % 256}.${count % 254 + 1}`;
  }
}

function statusPatch(object: KubeObject, status: Fields, signal: AbortSignal): RequestOptions {
  const { resourceVersion } = object.metadata;
  return {
    method: "PATCH",
    contentType: "application/merge-patch+json",
    body: { metadata: { resourceVersion }, status },
    query: { fieldManager: "kubelet" },
    retry: "never",
    signal,
  };
}
