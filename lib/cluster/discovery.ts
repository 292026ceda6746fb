import { untilAborted } from "../core/deadline.ts";
import { ConnectionError, InputError, UnfinishedError } from "../core/errors.ts";
import type { CallOptions } from "../core/options.ts";
import { groupKindOf, groupOf } from "../core/ref.ts";
import { didYouMean } from "../core/suggest.ts";
import { type Catalog, fetchCatalog, fetchVersion } from "./catalog.ts";
import type { Cluster } from "./cluster.ts";
import type { Resource } from "./resource.ts";

export interface KindName {
  /** A kind, plural or short name in any case; without `apiVersion`, also `deployments.apps`. */
  kind: string;
  apiVersion?: string;
}

interface Options extends Pick<CallOptions, "signal" | "onEvent"> {
  /**
   * A kind may have been installed since we last asked, so a miss is believed only of a catalog that
   * was asked for after this reading of `performance.now()`. Many lookups can share one.
   * @default the start of this lookup
   */
  since?: number;
}

interface Download {
  catalog: Promise<Catalog>;
  startedAt: number;
}

const EVERYTHING = "";
const cachesByCluster = new WeakMap<Cluster, Map<string, Download>>();

/** Finds what serves a kind, or explains why nothing does. */
export async function resolveKind(
  cluster: Cluster,
  name: KindName,
  { signal, onEvent, since = performance.now() }: Options = {},
): Promise<Resource> {
  const resource = await findKind(cluster, name, { signal, onEvent, since });
  if (resource) return resource;
  const catalog = await load(cluster, EVERYTHING, { signal, onEvent, since });
  // The kind may have been installed between the two requests.
  const inVersion = catalog.resources.filter(({ apiVersion }) => apiVersion === name.apiVersion);
  const installed = pick(inVersion, name.kind);
  if (!installed) throw explainUnknown(name, catalog);
  return installed;
}

/** With an `apiVersion`, asks for that version alone. */
export async function findKind(
  cluster: Cluster,
  { kind, apiVersion }: KindName,
  { signal, onEvent, since = performance.now() }: Options = {},
): Promise<Resource | undefined> {
  const key = apiVersion || EVERYTHING;
  return pick((await load(cluster, key, { signal, onEvent })).resources, kind) ??
    pick((await load(cluster, key, { signal, onEvent, since })).resources, kind);
}

/** One for each kind of a category such as `all`. Any other name stands for itself. */
export async function expandCategory<Name extends KindName>(
  cluster: Cluster,
  name: Name,
  { signal, onEvent }: Options = {},
): Promise<Name[]> {
  if (name.apiVersion) return [name];
  const { resources } = await load(cluster, EVERYTHING, { signal, onEvent });
  const members = pick(resources, name.kind) ? [] : inCategory(resources, name.kind);
  if (members.length === 0) return [name];
  return members.map((resource) => ({ ...name, kind: groupKindOf(resource) }));
}

function inCategory(resources: readonly Resource[], category: string): Resource[] {
  const members = resources.filter(({ categories }) => categories?.includes(category));
  return [...Map.groupBy(members, groupKindOf).values()].map(([preferred]) => preferred!);
}

export function forgetDiscovery(cluster: Cluster): void {
  cachesByCluster.delete(cluster);
}

/** Forgets what was known, and asks for everything that is served. */
export async function rediscover(cluster: Cluster, options: Options): Promise<Resource[]> {
  forgetDiscovery(cluster);
  return (await load(cluster, EVERYTHING, options)).resources;
}

function load(cluster: Cluster, key: string, options: Options): Promise<Catalog> {
  const { signal, onEvent, since = -Infinity } = options;
  const cache = cachesByCluster.get(cluster) ?? new Map<string, Download>();
  cachesByCluster.set(cluster, cache);
  const pending = cache.get(key);
  if (pending && pending.startedAt >= since) {
    // Another caller's signal may end the request that we share; then we ask for ourselves.
    return untilAborted(pending.catalog, signal).catch((error) =>
      error instanceof UnfinishedError && !signal?.aborted && !cluster.signal.aborted
        ? load(cluster, key, options)
        : Promise.reject(error)
    );
  }
  const catalog = key === EVERYTHING
    ? fetchCatalog(cluster, { signal, onEvent })
    : fetchVersion(cluster, key, { signal, onEvent });
  cache.set(key, { catalog, startedAt: performance.now() });
  catalog.catch(() => cache.delete(key));
  return catalog;
}

/** A kind or plural beats a short name, and an earlier group or version beats a later one. */
function pick(resources: readonly Resource[], typed: string): Resource | undefined {
  const [name = "", ...rest] = typed.toLowerCase().split(".");
  const qualifier = rest.join(".");
  const within = resources.filter(({ apiVersion }) =>
    !qualifier || qualifier === groupOf(apiVersion) ||
    qualifier === apiVersion.split("/").reverse().join(".")
  );
  const named = within.filter(({ kind, plural }) => kind.toLowerCase() === name || plural === name);
  // OpenShift serves Template as `templates`, and as the create-only `processedtemplates`.
  return named.find(({ verbs }) => verbs.includes("get")) ?? named[0] ??
    within.find(({ aliases }) => aliases.includes(name));
}

function explainUnknown({ kind, apiVersion }: KindName, catalog: Catalog): Error {
  const { resources, unavailable } = catalog;
  const subject = `The cluster has no kind "${kind}"${apiVersion ? ` in ${apiVersion}` : ""}`;
  const group = apiVersion ? groupOf(apiVersion) : kind.split(".").slice(1).join(".");
  const inGroup = (version: string): boolean => groupOf(version) === group;
  const ofGroup = resources.filter((resource) => inGroup(resource.apiVersion));
  const groupMissing = group !== "" && ofGroup.length === 0;
  const elsewhere = (pick(ofGroup, kind) ?? pick(resources, kind))?.apiVersion;
  // Istio's Gateway is no stand-in for the Gateway API's.
  if (elsewhere && !(groupMissing && group.includes("."))) {
    return new InputError(`${subject}: it serves that kind as ${elsewhere}`);
  }
  const members = inCategory(resources, kind).map(({ plural }) => plural);
  if (members.length > 0) {
    return new InputError(`Cannot use the category "${kind}" here: name kinds from ${members}`);
  }

  if (unavailable.some(inGroup)) {
    return new ConnectionError(`Cannot look up "${kind}": the API ${group} is unavailable`);
  }
  if (
    groupMissing ? /(^|\.)kubevirt\.io$/.test(group) : /^(vm|vmi|virtualmachine)s?$/i.test(kind)
  ) {
    return new InputError(`${subject}: KubeVirt is not installed`);
  }
  if (groupMissing) {
    const hint = elsewhere ? ` (${elsewhere} has a kind of that name)` : "";
    return new InputError(`${subject}: nothing serves ${group}; install its CRDs first${hint}`);
  }
  const names = resources.flatMap((
    resource,
  ) => [resource.kind, resource.plural, ...resource.aliases]);
  const unasked = unavailable.length > 0 ? ` (could not ask ${unavailable.join(", ")})` : "";
  return new InputError(`${subject}${unasked}${didYouMean(kind, names)}`);
}
