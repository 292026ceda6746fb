// The garbage collector deletes what an object owns, and what that owns in turn.
import type { Cluster } from "../../cluster/cluster.ts";
import { findKind } from "../../cluster/discovery.ts";
import { readList, readObject, type ReadOptions } from "../../cluster/read.ts";
import { mapConcurrently } from "../../core/concurrency.ts";
import { hasStatus } from "../../core/errors.ts";
import type { KubeObject } from "../../core/object.ts";
import { formatRef, refOf } from "../../core/ref.ts";
import { DEFAULT_CONCURRENCY } from "../../run/run.ts";
import { isBuiltIn } from "../../wait/readiness.ts";
import { dataAtRisk, lossWith } from "../input/data_kinds.ts";

const CLAIM = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
/** VMs, DataVolumes and StatefulSets hold their data in claims, and are found as their owners. */
const HOLDERS = [
  CLAIM,
  { apiVersion: "snapshot.storage.k8s.io/v1", kind: "VolumeSnapshot" },
  { apiVersion: "v1", kind: "PersistentVolume" },
  { apiVersion: "v1", kind: "Namespace" },
];

type Options = ReadOptions & { allowDataLoss?: readonly string[] };

/** Why `live` must not be deleted, even to be created again. */
export async function dataLostWith(
  live: KubeObject,
  { cluster, options }: { cluster: Cluster; options: Options },
): Promise<string | undefined> {
  return dataAtRisk(live, options.allowDataLoss) ??
    await new OwnedData(cluster, options).reasonToSpare(live);
}

/** Finds the data that would go with an object. It reads each thing once, and only when asked. */
export class OwnedData {
  readonly #cluster: Cluster;
  readonly #options: ReadOptions;
  readonly #allowed: readonly string[];
  /** By the uid of an owner, direct or not, an object of its that holds data. */
  readonly #held = new Map<string | undefined, KubeObject>();
  /** By namespace, the permission that was lacking, if any. */
  readonly #searches = new Map<string | undefined, Promise<string | undefined>>();

  constructor(cluster: Cluster, options: Options) {
    this.#cluster = cluster;
    this.#options = options;
    this.#allowed = options.allowDataLoss ?? [];
  }

  async reasonToSpare(live: KubeObject): Promise<string | undefined> {
    const { namespace, uid } = live.metadata;
    // Operators give data to their own kinds, so only those are worth a wide search or a doubt.
    const isCustom = !isBuiltIn(live);
    if (this.#isGivenUp(live) || (!namespace && !isCustom)) return undefined;
    if (!this.#searches.has(namespace)) this.#searches.set(namespace, this.#search(namespace));
    const lacking = await this.#searches.get(namespace);
    const held = this.#held.get(uid);
    if (held) {
      return `It owns ${formatRef(refOf(held))}, so deleting it would lose ${lossWith(held)}: ` +
        `to accept that, allow data loss for ${held.kind}`;
    }
    if (!lacking || !isCustom) return undefined;
    return `It may own data, and checking needs permission to ${lacking}: grant that, ` +
      `or allow data loss for ${CLAIM.kind}`;
  }

  #isGivenUp(object: KubeObject): boolean {
    return lossWith(object) !== undefined && this.#allowed.includes(object.kind);
  }

  async #search(namespace: string | undefined): Promise<string | undefined> {
    let lacking: string | undefined;
    for (const type of HOLDERS.filter(({ kind }) => !this.#allowed.includes(kind))) {
      const resource = await findKind(this.#cluster, type, { ...this.#options, since: 0 });
      if (!resource || (namespace && !resource.namespaced)) continue;
      try {
        const { items } = await readList(this.#cluster, { resource, namespace }, this.#options);
        const holders = items.filter(({ metadata }) => !metadata.deletionTimestamp);
        const unread = await mapConcurrently(
          holders,
          DEFAULT_CONCURRENCY,
          (one) => this.#climb(one),
        );
        lacking ??= unread.find(Boolean);
      } catch (error) {
        if (!hasStatus(error, 403)) throw error;
        if (type === CLAIM) lacking = `list ${resource.plural}`;
      }
    }
    return lacking;
  }

  /** Marks the owners of `object`. Gives the permission that was lacking to read one. */
  async #climb(holder: KubeObject, object = holder): Promise<string | undefined> {
    let lacking: string | undefined;
    for (const { uid, name, ...type } of object.metadata.ownerReferences ?? []) {
      // A pod's own claim is an ephemeral volume, or one that its StatefulSet is giving up.
      if (this.#held.has(uid) || type.kind === "Pod") continue;
      this.#held.set(uid, holder);
      const resource = await findKind(this.#cluster, type, { ...this.#options, since: 0 });
      if (!resource) continue;
      try {
        const scope = { resource, namespace: object.metadata.namespace, name, uid };
        const owner = await readObject(this.#cluster, scope, this.#options);
        if (owner && !this.#isGivenUp(owner)) lacking = await this.#climb(holder, owner) ?? lacking;
      } catch (error) {
        if (!hasStatus(error, 403)) throw error;
        lacking = `get ${resource.plural}`;
      }
    }
    return lacking;
  }
}
