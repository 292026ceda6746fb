import { mapConcurrently } from "../core/concurrency.ts";
import { startRead } from "../core/deadline.ts";
import { hasStatus, KeelsonError } from "../core/errors.ts";
import { getOwn, setOwn } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import {
  type CallOptions,
  LISTENER,
  type OptionRules,
  READ_LIMITS,
  type ReadLimits,
} from "../core/options.ts";
import { groupOf } from "../core/ref.ts";
import { FLAG } from "../core/rules.ts";
import { type Schema, toSchema } from "../validation/schema.ts";
import { FORMAT, FORMAT_VERSION, type SavedKind, type Schemas } from "../validation/schema_file.ts";
import { fetchCatalog } from "./catalog.ts";
import { type Cluster, withListener } from "./cluster.ts";
import { customDefinitionName, readOpenApi } from "./kind_schema.ts";
import type { Resource } from "./resource.ts";

/** Options of {@link pullSchemas}. */
export interface PullSchemasOptions extends Omit<CallOptions, "namespace">, ReadLimits {
  /**
   * Keep the descriptions of kinds and fields, which {@link generateKinds} writes as doc comments.
   * @default false
   */
  descriptions?: boolean;
}

const OPTIONS: OptionRules<PullSchemasOptions> = {
  ...READ_LIMITS,
  onEvent: LISTENER,
  descriptions: FLAG,
};
const DOCUMENTS_AT_ONCE = 8;

/**
 * Reads the OpenAPI v3 schemas of every kind that a cluster serves, custom ones included. Any
 * authenticated user may do so. An API that gives no schemas, such as a broken metrics server, is
 * a `warning` event and is listed in `unavailable`.
 *
 * @example Keep a cluster's schemas for CI
 * ```ts ignore
 * import { connect, pullSchemas, saveSchemas } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * await saveSchemas("schemas.json", await pullSchemas(cluster));
 * ```
 *
 * @param cluster The connection.
 * @param options A signal, and a listener for warnings.
 * @returns The schemas, for {@link saveSchemas} or {@link validateManifests}.
 * @throws {KeelsonError} If the cluster cannot be reached or publishes no OpenAPI v3.
 */
export async function pullSchemas(
  cluster: Cluster,
  options: PullSchemasOptions = {},
): Promise<Schemas> {
  using read = startRead(options, OPTIONS);
  const { descriptions, ...call } = withListener(cluster, read);
  const [catalog, { body: version }] = await Promise.all([
    fetchCatalog(cluster, call),
    cluster.request("/version", call),
  ]);
  const schemas: Schemas = {
    format: FORMAT,
    formatVersion: FORMAT_VERSION,
    kubernetesVersion: String(version.gitVersion),
    unavailable: [],
    kinds: {},
    definitions: {},
  };
  const leaveOut = (apiVersion: string, cause: string): void => {
    schemas.unavailable.push(apiVersion);
    call.onEvent?.({ type: "warning", message: `Left out schemas of ${apiVersion}: ${cause}` });
  };
  for (const apiVersion of catalog.unavailable) leaveOut(apiVersion, "the API is unavailable");

  // In the catalog's order, built-in groups first: an extension's older copy of a type never wins.
  const served = [...Map.groupBy(catalog.resources, ({ apiVersion }) => apiVersion)]
    .filter(([apiVersion]) => !catalog.unavailable.includes(apiVersion));
  const documents = await mapConcurrently(
    served,
    DOCUMENTS_AT_ONCE,
    ([apiVersion]) => fetchDefinitions(cluster, apiVersion, call),
  );
  served.forEach(([apiVersion, resources], index) => {
    const published = documents[index]!;
    if (typeof published === "string") return leaveOut(apiVersion, published);
    const lacking = resources.filter((resource) =>
      !addKind(schemas, resource, published, descriptions)
    );
    if (lacking.length === 0) return;
    leaveOut(apiVersion, `none is published for ${lacking.map(({ kind }) => kind).join(", ")}`);
  });
  schemas.unavailable.sort();
  return schemas;
}

/** The definitions of one API version, or why there are none. */
async function fetchDefinitions(
  cluster: Cluster,
  apiVersion: string,
  options: PullSchemasOptions,
): Promise<Fields | string> {
  try {
    const definitions = await readOpenApi(cluster, apiVersion, options);
    if (definitions) return definitions;
    if (apiVersion !== "v1") return "its reply is not an OpenAPI document";
  } catch (error) {
    if (apiVersion !== "v1" && hasStatus(error, 403, 404, 406, 500, 502, 503, 504)) {
      return `the server answered ${error.status}`;
    }
    if (!hasStatus(error, 404)) throw error;
  }
  throw new KeelsonError(
    `Cannot pull schemas: ${cluster.server} publishes no OpenAPI v3, which needs Kubernetes 1.24`,
  );
}

/** Adds a kind with all that it refers to, and tells whether it has a schema. */
function addKind(
  schemas: Schemas,
  resource: Resource,
  published: Fields,
  descriptions?: boolean,
): boolean {
  const { apiVersion, kind, subresources } = resource;
  const group = groupOf(apiVersion);
  const version = apiVersion.replace(/.*\//, "");
  const definition = Object.keys(published).find((name) =>
    [published[name]?.["x-kubernetes-group-version-kind"]].flat().some((type) =>
      type?.kind === kind && (type.group ?? "") === group && type.version === version
    )
  );
  if (definition === undefined) return false;

  const wanted = new Set([definition]);
  for (const name of wanted) {
    if (Object.hasOwn(schemas.definitions, name)) continue;
    const onReference = (target: string): void => void wanted.add(target);
    setOwn(
      schemas.definitions,
      name,
      toSchema(getOwn(published, name) ?? {}, { descriptions, onReference }),
    );
  }

  const saved: SavedKind = { definition };
  if (resource.namespaced) saved.namespaced = true;
  // Listing the CRDs instead would need a permission that few users have.
  if (definition === customDefinitionName(resource)) {
    saved.custom = true;
    // Even an empty list tells this file from one of a release that dropped the rules.
    (schemas.definitions[definition] as Schema)["x-kubernetes-validations"] ??= [];
    if (subresources.includes("status")) saved.status = true;
  }
  setOwn(schemas.kinds[apiVersion] ??= {}, kind, saved);
  return true;
}
