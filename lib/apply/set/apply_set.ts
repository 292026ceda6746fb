import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import type { Cluster } from "../../cluster/cluster.ts";
import { resourceOf } from "../../cluster/definitions.ts";
import { readList, readObject } from "../../cluster/read.ts";
import { collectionPath, type NamedScope } from "../../cluster/resource.ts";
import { sendPatch, writeRequest } from "../../cluster/write.ts";
import { ApiError, InputError } from "../../core/errors.ts";
import { sortedJson } from "../../core/json.ts";
import type { Fields, KubeObject } from "../../core/object.ts";
import type { WriteOptions } from "../../core/options.ts";
import { formatRef, groupKindOf, refOf } from "../../core/ref.ts";
import { withoutNulls } from "../../merge/nulls.ts";
import { rewrite } from "../../run/conflicts.ts";
import { deleteObject } from "../../run/delete.ts";
import type { Outcome, Task } from "../../run/run.ts";
import { isShared } from "../input/annotations.ts";
import type { SetPlace } from "../input/set_name.ts";
import { type Caller, helmReleaseOf } from "./helm_release.ts";
import { setOf } from "./membership.ts";

/** An object that some run of a set applied, whatever its API version. */
export interface SetMember {
  groupKind: string;
  /** Empty for a cluster-scoped kind. */
  namespace: string;
  name: string;
}

/** What a run does to the record of its set. */
export interface SetChange {
  place: SetPlace;
  /** The record's, if it was there before. */
  uid?: string;
  /** Tells this run from any other. */
  runId: string;
  /** The members that the input has. */
  wanted: readonly SetMember[];
  added: readonly SetMember[];
  /** Fixed at the start: what an overlapping run adds later is not this one's to judge. */
  dropped: readonly SetMember[];
  /** As it was before. */
  progress?: Progress;
}

/** What the live objects cannot tell of the runs so far. Only releases and hooks need it. */
export interface Progress {
  /** Begun and not completed, so its hooks are still due. */
  pending?: "install" | "upgrade";
  /** The `runId` of the run that began it last. */
  by?: string;
  /** Fingerprints of the Jobs, hooks and list of members of the last completed run. */
  ran?: string[];
}

const KEY = "applyset.kubernetes.io/";
/** Names the tool and, by its version, the format of the parent. */
const TOOLING = "keelson/v1";
const PREFIX = "keelson-set-";
const LARGEST_CONFIG_MAP = 1024 * 1024;
const CONFIG_MAPS = resourceOf("v1", "ConfigMap", true);

export function memberOf({ ref }: Pick<Task, "ref">): SetMember {
  return { groupKind: groupKindOf(ref), namespace: ref.namespace ?? "", name: ref.name };
}

export function memberKey({ groupKind, namespace, name }: SetMember): string {
  return `${groupKind}/${namespace}/${name}`;
}

export function fingerprintOf(value: unknown): string {
  return createHash("sha256").update(sortedJson(value)).digest("base64url").slice(0, 22);
}

export function except(members: readonly SetMember[], others: readonly SetMember[]): SetMember[] {
  const keys = new Set(others.map(memberKey));
  return members.filter((member) => !keys.has(memberKey(member)));
}

/**
 * The parent of an ApplySet. Beside the standard keys it lists its members by name, so pruning
 * needs no permission to list, and cannot mistake an object that only inherited the label.
 */
export class ApplySet {
  readonly id: string;
  readonly place: SetPlace;
  readonly scope: NamedScope;
  members: readonly SetMember[] = [];
  progress: Progress = {};
  /** The objects of the Helm release of its name count as members. */
  takesOver = false;
  readonly #cluster: Cluster;
  readonly #options: WriteOptions;
  #parent?: KubeObject;

  constructor(
    cluster: Cluster,
    { namespace, name }: SetPlace,
    { signal, onEvent, dryRun }: WriteOptions,
  ) {
    this.place = { namespace, name };
    this.scope = { resource: CONFIG_MAPS, namespace, name: recordName(name) };
    const identity = `${this.scope.name}.${namespace}.ConfigMap.`;
    this.id = `applyset-${createHash("sha256").update(identity).digest("base64url")}-v1`;
    this.#cluster = cluster;
    this.#options = { signal, onEvent, dryRun };
  }

  /** The record as it was last read or written. */
  get parent(): KubeObject | undefined {
    return this.#parent;
  }

  /** Whether `live` has not left this set. */
  holds(live: KubeObject | undefined): boolean {
    const { namespace, name } = this.place;
    const id = setOf(live);
    if (isShared(live)) return false;
    return id ? id === this.id : this.takesOver && helmReleaseOf(live) === `${namespace}/${name}`;
  }

  /** Deletes the record, unless an overlapping run has changed its members. */
  async delete(): Promise<Outcome> {
    const parent = this.#parent;
    if (!parent) return {};
    const spare = ({ data }: KubeObject): string | undefined =>
      data?.members === parent.data.members ? undefined : "Another run has changed the set";
    return await deleteObject(this.#cluster, this.scope, parent, this.#options, spare);
  }

  /** Adds and drops members, keeping whatever an overlapping run has added meanwhile. */
  async update(
    added: readonly SetMember[],
    dropped: readonly SetMember[] = [],
    progress?: Progress,
  ): Promise<void> {
    await rewrite(this.#cluster, this.scope, this.#options, (parent) => {
      this.#load(parent);
      const members = new Map([...this.members, ...added].map((one) => [memberKey(one), one]));
      for (const member of dropped) members.delete(memberKey(member));
      return this.#write([...members.values()], progress ?? this.progress);
    }, [this.#parent]);
  }

  async read(): Promise<void> {
    this.#load(await readObject(this.#cluster, this.scope, this.#options));
  }

  #load(parent: KubeObject | undefined): void {
    if (parent !== this.#parent) {
      [this.members, this.progress] = parent ? this.#decode(parent) : [[], {}];
    }
    this.#parent = parent;
  }

  #decode({ metadata, data }: KubeObject): [SetMember[], Progress] {
    const refuse = (why: string): InputError =>
      new InputError(`Cannot prune with ConfigMap ${metadata.namespace}/${metadata.name}: ${why}`);
    const tooling = metadata.annotations?.[`${KEY}tooling`] ?? "no tool";
    if (tooling !== TOOLING) {
      const isNewer = tooling.startsWith("keelson/");
      throw refuse(
        isNewer ? "a newer Keelson wrote it" : `it belongs to ${tooling}; use another name`,
      );
    }
    if (metadata.labels?.[`${KEY}id`] !== this.id) throw refuse("it has the id of another set");
    try {
      const byKind: Record<string, Record<string, string[]>> = JSON.parse(data.members);
      const members = Object.entries(byKind).flatMap(([groupKind, byNamespace]) =>
        Object.entries(byNamespace).flatMap(([namespace, names]) =>
          names.map((name) => ({ groupKind, namespace, name }))
        )
      );
      return [members, { ...JSON.parse(data.progress ?? "{}") }];
    } catch {
      throw refuse("its list of members is damaged; delete it to start the set afresh");
    }
  }

  async #write(members: SetMember[], progress: Progress): Promise<void> {
    // Sorted, so that the same members always give the same text.
    const byKind: Fields = {};
    for (const { groupKind, namespace, name } of members.toSorted(byIdentity)) {
      const ofKind = byKind[groupKind] ??= Object.create(null);
      (ofKind[namespace] ??= []).push(name);
    }
    const noted = sortedJson(progress);
    const data = { members: JSON.stringify(byKind), progress: noted === "{}" ? null : noted };
    if (Buffer.byteLength(data.members) > LARGEST_CONFIG_MAP) {
      throw new InputError(
        "The names in this set exceed the limit of 1 MiB: split it into two sets",
      );
    }
    const stored = { members: "{}", progress: null, ...this.#parent?.data };
    if (
      this.#options.dryRun || (data.members === stored.members && data.progress === stored.progress)
    ) return;

    const { name, namespace } = this.scope;
    const elsewhere = new Set(members.map((member) => member.namespace));
    const metadata = {
      name,
      resourceVersion: this.#parent?.metadata.resourceVersion,
      labels: { [`${KEY}id`]: this.id },
      annotations: {
        [`${KEY}tooling`]: TOOLING,
        [`${KEY}contains-group-kinds`]: Object.keys(byKind).join(","),
        [`${KEY}additional-namespaces`]: [...elsewhere]
          .filter((other) => other !== "" && other !== namespace).sort().join(","),
      },
    };
    const body = { apiVersion: "v1", kind: "ConfigMap", metadata, data };
    const creation = {
      ...writeRequest(this.#options),
      method: "POST",
      body: withoutNulls(body),
    } as const;
    const answer = this.#parent
      ? await sendPatch(this.#cluster, this.scope, { type: "merge", body }, this.#options)
      : await this.#cluster.request(collectionPath(this.scope), creation);
    this.#parent = answer.body;
    [this.members, this.progress] = [members, progress];
  }
}

export async function readSet({ cluster, options }: Caller, place: SetPlace): Promise<ApplySet> {
  const set = new ApplySet(cluster, place, options);
  await set.read();
  return set;
}

/**
 * Finds the parent of the set with this id, which is a hash: anywhere or, for an account that may
 * not look there, in the `likely` namespaces. kubectl's parents are Secrets by default.
 */
export async function findRecord(
  cluster: Cluster,
  id: string,
  likely: readonly (string | undefined)[],
  options: WriteOptions,
): Promise<KubeObject | undefined> {
  const labelSelector = `${KEY}id=${id}`;
  for (const resource of [CONFIG_MAPS, resourceOf("v1", "Secret", true)]) {
    for (const namespace of new Set([undefined, ...likely])) {
      const found = await readList(cluster, { resource, namespace, labelSelector }, options)
        .catch((error) => error instanceof ApiError ? undefined : Promise.reject(error));
      const [parent] = found?.items ?? [];
      if (parent) return parent;
      if (found && !namespace) break;
    }
  }
}

export function recordName(set: string): string {
  return PREFIX + set;
}

/** Nothing for the parent of another tool's set. */
export function placeOfRecord({ metadata }: KubeObject): SetPlace | undefined {
  const { name, namespace = "", annotations } = metadata;
  const isOurs = annotations?.[`${KEY}tooling`]?.startsWith("keelson/") && name.startsWith(PREFIX);
  return isOurs ? { namespace, name: name.slice(PREFIX.length) } : undefined;
}

export function describeRecord(parent: KubeObject): string {
  const place = placeOfRecord(parent);
  const tooling = parent.metadata.annotations?.[`${KEY}tooling`] ?? "another tool";
  const set = place ? `${place.namespace}/${place.name}` : `one of ${tooling}`;
  return `${set}, whose record is ${formatRef(refOf(parent))}`;
}

function byIdentity(a: SetMember, b: SetMember): number {
  const key = (["groupKind", "namespace"] as const).find((key) => a[key] !== b[key]) ?? "name";
  return a[key] < b[key] ? -1 : 1;
}
