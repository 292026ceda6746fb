import { hasStatus } from "../core/errors.ts";
import type { Fields } from "../core/object.ts";
import { compareVersions } from "../core/api_versions.ts";
import type { Cluster, RequestOptions } from "./cluster.ts";
import { apiPath, type Resource } from "./resource.ts";

/** What a cluster serves, most preferred first. */
export interface Catalog {
  resources: Resource[];
  /** API versions that exist but cannot be asked, such as a broken metrics server. */
  unavailable: string[];
}

export const AGGREGATED =
  "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

const REMOVED_IN_1_25 = "batch/v1beta1";
const warned = new WeakSet<Cluster>();

/** One API version, in one request. It is empty if the cluster does not serve that version. */
export async function fetchVersion(
  cluster: Cluster,
  apiVersion: string,
  options: RequestOptions,
): Promise<Catalog> {
  const entries: Fields[] = await cluster.request(apiPath(apiVersion), options).then(
    ({ body }) => body.resources ?? [],
    (error) => hasStatus(error, 404) ? [] : Promise.reject(error),
  );
  const resources = entries.filter(({ name }) => !name.includes("/")).map((entry) => {
    const below = entries.filter(({ name }) => name.startsWith(`${entry.name}/`));
    return toResource(apiVersion, entry, below.map(({ name }) => name.split("/")[1]));
  });
  const pods = apiVersion === "v1" && resources.find(({ plural }) => plural === "pods");
  const predates1_23 = pods && !pods.subresources.includes("ephemeralcontainers");
  if (predates1_23 || (apiVersion === REMOVED_IN_1_25 && resources.length > 0)) {
    warnOfOldServer(cluster, options);
  }
  return { resources, unavailable: [] };
}

/** Everything, in two requests. */
export async function fetchCatalog(cluster: Cluster, options: RequestOptions): Promise<Catalog> {
  const [core, { body }] = await Promise.all([
    fetchVersion(cluster, "v1", options),
    cluster.request("/apis", { ...options, accept: AGGREGATED }),
  ]);
  const { items = [], groups = [] } = body;
  const aggregated = items.flatMap(({ metadata, versions }: Fields) =>
    inOrder(versions).map((entry) => fromAggregated(`${metadata.name}/${entry.version}`, entry))
  );
  // A server before 1.30 names only its versions, and each must be asked in turn.
  const asked = groups.flatMap(({ versions }: Fields) => inOrder(versions)).map((
    { groupVersion }: Fields,
  ) =>
    fetchVersion(cluster, groupVersion, { ...options, retry: "refused" }).catch((error) =>
      hasStatus(error, 403, 500, 502, 503, 504)
        ? { resources: [], unavailable: [groupVersion] }
        : Promise.reject(error)
    )
  );
  const parts: Catalog[] = [core, ...aggregated, ...await Promise.all(asked)];
  return {
    resources: parts.flatMap((part) => part.resources),
    unavailable: parts.flatMap((part) => part.unavailable),
  };
}

function inOrder(versions: Fields[] = []): Fields[] {
  return versions.toSorted((a, b) => compareVersions(a.version, b.version));
}

function fromAggregated(apiVersion: string, { resources = [], freshness }: Fields): Catalog {
  const served: Fields[] = resources.filter((entry: Fields) => entry.responseKind?.kind);
  return {
    resources: served.map((entry) =>
      toResource(apiVersion, entry, entry.subresources?.map((each: Fields) => each.subresource))
    ),
    unavailable: freshness === "Stale" ? [apiVersion] : [],
  };
}

/** Aggregated discovery has other names for the same fields. */
function toResource(apiVersion: string, entry: Fields, subresources: string[] = []): Resource {
  return {
    apiVersion,
    kind: entry.kind ?? entry.responseKind.kind,
    plural: entry.name ?? entry.resource,
    namespaced: entry.namespaced ?? entry.scope === "Namespaced",
    aliases: [entry.singularName, entry.singularResource, entry.shortNames].flat().filter(Boolean),
    categories: entry.categories,
    verbs: entry.verbs ?? [],
    subresources,
  };
}

/** Discovery shows a server's age well enough, so its version costs no request. */
function warnOfOldServer(cluster: Cluster, { onEvent = cluster.onEvent }: RequestOptions): void {
  if (!onEvent || warned.has(cluster)) return;
  warned.add(cluster);
  const message = `${cluster.server} seems older than Kubernetes 1.25, the oldest supported`;
  onEvent({ type: "warning", message });
}
