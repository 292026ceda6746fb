import { throwIfAborted } from "../core/deadline.ts";
import { hasStatus } from "../core/errors.ts";
import { isFields, parseJson } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { groupOf } from "../core/ref.ts";
import { retry } from "../core/retry.ts";
import { isTransient } from "../core/transient.ts";
import type { Cluster, RequestOptions } from "./cluster.ts";
import { apiPath, type Resource } from "./resource.ts";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** The schemas that the server publishes for one API version, by name. */
export async function readOpenApi(
  cluster: Cluster,
  apiVersion: string,
  options: RequestOptions,
): Promise<Fields | undefined> {
  const { body } = await cluster.request(`/openapi/v3${apiPath(apiVersion)}`, options);
  // Kubernetes 1.25 labels the document as plain text.
  const document = typeof body === "string" && body.startsWith("{") ? parseJson(body) : body;
  const definitions = document?.components?.schemas;
  return isFields(definitions) ? definitions : undefined;
}

/** A CRD's definition is named after its group, and any other after its Go package. */
export function customDefinitionName({ apiVersion, kind }: Resource): string {
  const version = apiVersion.replace(/.*\//, "");
  return [...groupOf(apiVersion).split(".").reverse(), version, kind].join(".");
}

/**
 * The schema of a custom kind, or `undefined` if there is none to be had soon. The CRD is small and
 * always current. The OpenAPI document lags behind it, but every user may read that.
 */
export async function readCustomSchema(
  cluster: Cluster,
  resource: Resource,
  signal: AbortSignal | undefined,
): Promise<Fields | undefined> {
  const [group, version] = resource.apiVersion.split("/");
  const once = { signal, retry: "never", timeout: "10s" } as const;
  const fromCrd = async (): Promise<Fields | undefined> => {
    const { body } = await cluster.request(`${CRDS}/${resource.plural}.${group}`, once);
    return body.spec.versions.find(({ name }: Fields) => name === version).schema.openAPIV3Schema;
  };
  const fromOpenApi = async (): Promise<Fields | undefined> =>
    (await readOpenApi(cluster, resource.apiVersion, once))?.[customDefinitionName(resource)];
  for (const read of [fromCrd, fromOpenApi]) {
    try {
      return await retry(read, [{ matches: isTransient, attempts: 2 }], { signal });
    } catch (error) {
      throwIfAborted(signal);
      if (hasStatus(error, 404)) return undefined;
    }
  }
}
