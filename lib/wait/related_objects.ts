import type { Cluster, RequestOptions } from "../cluster/cluster.ts";
import { resourceOf } from "../cluster/definitions.ts";
import { readList, readObject } from "../cluster/read.ts";
import type { RequestPool } from "../cluster/request_pool.ts";
import { objectPath, type Scope } from "../cluster/resource.ts";
import { KeelsonError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { podSelectorOf } from "../core/pods.ts";
import { groupKindOf } from "../core/ref.ts";
import { type LogMasker, logMasker, type MaskerOptions } from "./log_masker.ts";

export interface OwnedPods {
  /** Newest revision first, without those that are being deleted. */
  all: KubeObject[];
  /** Those that the rollout depends on. */
  current: KubeObject[];
  /** The newest ReplicaSet of a Deployment. */
  replicaSet?: KubeObject;
}

export type ReadRelated = (subjects: KubeObject[], options: MaskerOptions) => RelatedObjects;

// Spelt out, so that no discovery is needed once the time is up.
const PODS = resourceOf("v1", "Pod", true);
export const EVENTS = resourceOf("v1", "Event", true);
const REPLICA_SETS = resourceOf("apps/v1", "ReplicaSet", true);
const STORAGE_CLASSES = resourceOf("storage.k8s.io/v1", "StorageClass", false);
const WORKLOADS = /^((Deployment|ReplicaSet|StatefulSet|DaemonSet)\.apps|Job\.batch)$/;
// From this many objects in a namespace, one read of all its pods beats one for each.
const MANY_OBJECTS = 5;

/**
 * One round of reads of the pods, events and the like that relate to some objects. Each is sent
 * once, and one that fails gives nothing: these facts help a wait, and must never end it.
 */
export class RelatedObjects {
  readonly #cluster: Cluster;
  readonly #pool: RequestPool;
  readonly #options: MaskerOptions;
  readonly #readWhole = new Set<string | undefined>();
  readonly #reads = new Map<string, Promise<unknown>>();

  constructor(
    cluster: Cluster,
    pool: RequestPool,
    subjects: readonly KubeObject[],
    options: MaskerOptions,
  ) {
    this.#cluster = cluster;
    this.#pool = pool;
    this.#options = { ...options, retry: "never" };
    for (const [namespace, some] of Map.groupBy(subjects, ({ metadata }) => metadata.namespace)) {
      if (namespace && some.length >= MANY_OBJECTS) this.#readWhole.add(namespace);
    }
  }

  storageClass(name: string): Promise<KubeObject | undefined> {
    return this.#get({ resource: { ...STORAGE_CLASSES, plural: "storageclasses" }, name });
  }

  instanceOf({ apiVersion, metadata }: KubeObject): Promise<KubeObject | undefined> {
    const resource = resourceOf(apiVersion, "VirtualMachineInstance", true);
    return this.#get({ resource, namespace: metadata.namespace, name: metadata.name });
  }

  async maskerOf(pod: KubeObject): Promise<LogMasker> {
    const read = (): Promise<LogMasker> => logMasker(this.#cluster, pod, this.#options);
    return await this.#once({ maskerOf: pod.metadata.uid }, read) ??
      { withheld: "its Secrets cannot be read" };
  }

  logOf({ metadata }: KubeObject, query: RequestOptions["query"]): Promise<string | undefined> {
    const path = objectPath({ resource: PODS, ...metadata }, "log");
    return this.#once({ path, query }, async () => {
      const chunks = this.#cluster.stream(path, { ...this.#options, query });
      return (await Array.fromAsync(chunks)).join("");
    });
  }

  async warningsAbout({ metadata: { namespace, uid } }: KubeObject): Promise<KubeObject[]> {
    const narrowed = this.#readWhole.has(namespace) ? "" : `involvedObject.uid=${uid},`;
    const fieldSelector = `${narrowed}type=Warning`;
    // Events about a cluster-scoped object are kept in `default`.
    const scope = { resource: EVENTS, namespace: namespace ?? "default", fieldSelector };
    return (await this.#index(scope, (event) => event.involvedObject?.uid))?.get(uid) ?? [];
  }

  async podsOf(owner: KubeObject): Promise<OwnedPods> {
    const kind = groupKindOf(owner);
    if (kind === "Pod") return { all: [owner], current: [owner] };
    const labelSelector = selectorOf(owner);
    if (labelSelector === undefined) return { all: [], current: [] };
    const { namespace, uid } = owner.metadata;
    const within = this.#readWhole.has(namespace) ? { namespace } : { namespace, labelSelector };
    const [byOwner, setsByOwner] = await Promise.all([
      this.#index({ resource: PODS, ...within }, controllerOf),
      kind === "Deployment.apps"
        ? this.#index({ resource: REPLICA_SETS, ...within }, controllerOf)
        : undefined,
    ]);
    const podsOf = ({ metadata }: KubeObject): KubeObject[] =>
      (byOwner?.get(metadata.uid) ?? []).filter((pod) => !pod.metadata.deletionTimestamp);

    if (kind !== "Deployment.apps") {
      const pods = podsOf(owner).sort(newestFirst);
      const current = pods.filter((pod) => isCurrent(pod, owner));
      return { all: [...new Set([...current, ...pods])], current };
    }
    if (!setsByOwner) {
      // ReplicaSets cannot be read, but a pod's name still tells its Deployment.
      const all = [...byOwner?.values() ?? []].flat().filter(({ metadata }) =>
        !metadata.deletionTimestamp &&
        metadata.generateName ===
          `${owner.metadata.name}-${metadata.labels?.["pod-template-hash"]}-`
      );
      return { all: all.sort(newestFirst), current: [] };
    }
    const sets = (setsByOwner.get(uid) ?? []).toSorted((a, b) => revisionOf(b) - revisionOf(a));
    const [replicaSet] = sets;
    return { all: sets.flatMap(podsOf), current: replicaSet ? podsOf(replicaSet) : [], replicaSet };
  }

  #get(scope: Scope & { name: string }): Promise<KubeObject | undefined> {
    return this.#once(scope, () => readObject(this.#cluster, scope, this.#options));
  }

  #index(
    scope: Scope,
    keyOf: (object: KubeObject) => string | undefined,
  ): Promise<Map<string | undefined, KubeObject[]> | undefined> {
    return this.#once(scope, async () => {
      const { items } = await readList(this.#cluster, scope, this.#options);
      return Map.groupBy(items, keyOf);
    });
  }

  #once<T>(request: object, read: () => Promise<T>): Promise<T | undefined> {
    const key = JSON.stringify(request);
    const reading = this.#reads.get(key) ?? this.#pool.read(read).catch((error) => {
      if (!(error instanceof KeelsonError)) throw error;
    });
    this.#reads.set(key, reading);
    return reading as Promise<T | undefined>;
  }
}

export function hasPods(object: KubeObject): boolean {
  return groupKindOf(object) === "Pod" || selectorOf(object) !== undefined;
}

function selectorOf(owner: KubeObject): string | undefined {
  const kind = groupKindOf(owner);
  if (kind === "VirtualMachineInstance.kubevirt.io") {
    return `kubevirt.io/created-by=${owner.metadata.uid}`;
  }
  return WORKLOADS.test(kind) ? podSelectorOf(owner) : undefined;
}

function controllerOf({ metadata }: KubeObject): string | undefined {
  return metadata.ownerReferences?.find((reference) => reference.controller)?.uid;
}

function revisionOf({ metadata }: KubeObject): number {
  return Number(metadata.annotations?.["deployment.kubernetes.io/revision"]) || 0;
}

function newestFirst({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  return Date.parse(b.creationTimestamp ?? "") - Date.parse(a.creationTimestamp ?? "");
}

function isCurrent({ metadata: { labels } }: KubeObject, owner: KubeObject): boolean {
  if (owner.kind === "DaemonSet") {
    const generation = owner.metadata.annotations?.["deprecated.daemonset.template.generation"];
    return labels?.["pod-template-generation"] === generation;
  }
  // An ordered StatefulSet never replaces a broken old pod, so that pod holds up the rollout too.
  if (owner.kind !== "StatefulSet" || owner.spec.podManagementPolicy !== "Parallel") return true;
  return labels?.["controller-revision-hash"] === owner.status?.updateRevision;
}
