import { ConnectionError, hasStatus } from "../core/errors.ts";
import type { Fields } from "../core/object.ts";
import { compareVersions } from "./api_versions.ts";
import type { Cluster, RequestOptions } from "./cluster.ts";
import { apiPath, type Resource } from "./resource.ts";

/** What a cluster serves, most preferred first. */
export interface Catalog {
  resources: Resource[];
  /** API versions that exist but cannot be asked, such as a broken metrics server. */
  unavailable: string[];
}

const AGGREGATED =
  "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

/** One API version, in one request. It is empty if the cluster does not serve that version. */
export async function fetchVersion(
  cluster: Cluster,
  apiVersion: string,
  options: RequestOptions,
): Promise<Catalog> {
  const entries: Fields[] = await cluster.request(apiPath(apiVersion), options).then(
    ({ body }) => expectDiscovery(cluster, body).resources ?? [],
    (error) => hasStatus(error, 404) ? [] : Promise.reject(error),
  );
  const resources = entries.filter(({ name }) => !name.includes("/")).map((entry) => ({
    apiVersion,
    kind: entry.kind,
    plural: entry.name,
    namespaced: entry.namespaced,
    aliases: [entry.singularName, ...entry.shortNames ?? []].filter(Boolean),
    verbs: entry.verbs ?? [],
    subresources: entries
      .filter(({ name }) => name.startsWith(`${entry.name}/`))
      .map(({ name }) => name.slice(entry.name.length + 1)),
  }));
  return { resources, unavailable: [] };
}

/** Everything, in two requests. */
export async function fetchCatalog(cluster: Cluster, options: RequestOptions): Promise<Catalog> {
  const [core, { body }] = await Promise.all([
    fetchVersion(cluster, "v1", options),
    cluster.request("/apis", { ...options, accept: AGGREGATED }),
  ]);
  const { items = [], groups = [] } = expectDiscovery(cluster, body);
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
  return {
    resources: resources.filter((entry: Fields) => entry.responseKind?.kind).map((
      entry: Fields,
    ) => ({
      apiVersion,
      kind: entry.responseKind.kind,
      plural: entry.resource,
      namespaced: entry.scope === "Namespaced",
      aliases: [entry.singularResource, ...entry.shortNames ?? []].filter(Boolean),
      verbs: entry.verbs ?? [],
      subresources: (entry.subresources ?? []).map(({ subresource }: Fields) => subresource),
    })),
    unavailable: freshness === "Stale" ? [apiVersion] : [],
  };
}

function expectDiscovery(cluster: Cluster, body: Fields): Fields {
  if (String(body?.kind).startsWith("API")) return body;
  throw new ConnectionError(
    `${cluster.server} does not answer as a Kubernetes API server: check the kubeconfig's server`,
  );
}
