import type { Cluster } from "../../cluster/cluster.ts";
import { resourceOf } from "../../cluster/definitions.ts";
import { readList, readObject, type ReadOptions } from "../../cluster/read.ts";
import { mapConcurrently } from "../../core/concurrency.ts";
import { hasStatus, unlessForbidden } from "../../core/errors.ts";
import type { KubeObject } from "../../core/object.ts";
import { podSelectorOf } from "../../core/pods.ts";
import { formatRef, identityOf, refOf } from "../../core/ref.ts";
import { DEFAULT_CONCURRENCY, objectsOf, type Task } from "../../run/run.ts";
import { isBuiltIn } from "../../wait/readiness.ts";
import { isKeptByPolicy } from "../input/annotations.ts";
import { dataAtRisk } from "../input/data_kinds.ts";
import { memberKey, memberOf, type SetMember } from "../set/apply_set.ts";
import { canBeNeeded, mayHaveOldPods, requiredBy } from "./in_use.ts";
import { OwnedData } from "./owners.ts";
import { byOwner, reasonToSpare } from "./rules.ts";

type Options = ReadOptions & { allowDataLoss?: readonly string[]; dryRun?: boolean };

const PODS = resourceOf("v1", "Pod", true);

/** Judges every deletion that Keelson decides on, against what the run leaves in place. */
export class Guards {
  readonly #cluster: Cluster;
  readonly #options: Options;
  readonly #ownedData: OwnedData;
  readonly #candidates: Map<string, KubeObject>;
  readonly #staying: SetMember[] = [];
  readonly #dependents: Map<string | undefined, KubeObject>;
  /** By member key, what is needed and by whom. */
  readonly #needed = new Map<string, { need: SetMember; user: string }>();
  readonly #rolling: KubeObject[] = [];
  /** By namespace, why its old pods could not be read. */
  readonly #podReads = new Map<string | undefined, Promise<string | undefined>>();
  #neededRead?: Promise<void>;

  constructor(
    { cluster, options }: { cluster: Cluster; options: Options },
    staying: readonly Task[],
    candidates: readonly KubeObject[],
  ) {
    this.#cluster = cluster;
    this.#options = options;
    this.#ownedData = new OwnedData(cluster, options);
    this.#candidates = new Map(candidates.map((object) => [keyOf(object), object]));
    const guarded = candidates.filter((one) =>
      dataAtRisk(one, options.allowDataLoss) || isKeptByPolicy(one)
    );
    this.#dependents = byOwner([...objectsOf(staying), ...guarded], candidates);
    for (const task of staying) this.keep(task);
  }

  /** Notes that an object stays, and with it whatever it needs. */
  keep(task: Task): void {
    const { object, result } = task;
    this.#staying.push(memberOf(task));
    if (!object) return;
    this.#noteNeeds(object);
    // A preview shows the deletions that follow once its own changes have rolled out.
    const isPreview = this.#options.dryRun && result?.changed;
    if (mayHaveOldPods(object) && !isPreview) this.#rolling.push(object);
  }

  async reasonToSpare(live: KubeObject): Promise<string | undefined> {
    if (!isBuiltIn(live)) await (this.#neededRead ??= this.#readNeeded());
    const { allowDataLoss } = this.#options;
    const context = { staying: this.#staying, dependents: this.#dependents, allowDataLoss };
    return reasonToSpare(live, context) ?? await this.#stillNeeded(live) ??
      await this.#ownedData.reasonToSpare(live);
  }

  #noteNeeds(object: KubeObject, user = formatRef(refOf(object))): void {
    const { namespace = "" } = object.metadata;
    for (const { kind: groupKind, name } of requiredBy(object)) {
      const need = { groupKind, namespace, name };
      if (this.#needed.has(memberKey(need))) continue;
      this.#needed.set(memberKey(need), { need, user });
      const candidate = this.#candidates.get(memberKey(need));
      if (!candidate) continue;
      this.#noteNeeds(candidate, user);
      this.#noteOwners(candidate);
    }
  }

  #noteOwners(object: KubeObject): void {
    for (const { uid } of object.metadata.ownerReferences ?? []) this.#dependents.set(uid, object);
  }

  async #stillNeeded(live: KubeObject): Promise<string | undefined> {
    if (!canBeNeeded(live)) return undefined;
    const { namespace } = live.metadata;
    const reason = (): string | undefined => {
      const { user } = this.#needed.get(keyOf(live)) ?? {};
      return user && `${user} still needs it`;
    };
    if (reason()) return reason();
    if (!this.#podReads.has(namespace)) this.#podReads.set(namespace, this.#readOldPods(namespace));
    return await this.#podReads.get(namespace) ?? reason();
  }

  async #readOldPods(namespace: string | undefined): Promise<string | undefined> {
    for (const workload of this.#rolling.filter((one) => one.metadata.namespace === namespace)) {
      const user = `A pod of ${formatRef(refOf(workload))}`;
      const scope = { resource: PODS, namespace, labelSelector: podSelectorOf(workload) };
      try {
        for (const pod of (await readList(this.#cluster, scope, this.#options)).items) {
          if (!pod.metadata.deletionTimestamp) this.#noteNeeds(pod, user);
        }
      } catch (error) {
        if (!hasStatus(error, 403)) throw error;
        return `${user} may still need it: wait for the rollout, or grant permission to list pods`;
      }
    }
  }

  /** An operator may have made what a workload needs, as a child of one of its custom resources. */
  async #readNeeded(): Promise<void> {
    const known = new Set(this.#staying.map(memberKey));
    const unknown = [...this.#needed].filter(([key]) => !known.has(key));
    await mapConcurrently(unknown, DEFAULT_CONCURRENCY, async ([, { need }]) => {
      const scope = { ...need, resource: resourceOf("v1", need.groupKind, true) };
      const object = await readObject(this.#cluster, scope, this.#options).catch(unlessForbidden);
      if (object) this.#noteOwners(object);
    });
  }
}

function keyOf(object: KubeObject): string {
  return identityOf(refOf(object));
}
