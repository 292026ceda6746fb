import { hasStatus } from "../core/errors.ts";
import type { Fields, KubeObject, Manifest } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import type { Cluster } from "./cluster.ts";
import { findKind } from "./discovery.ts";
import { readList } from "./read.ts";
import type { Resource } from "./resource.ts";

/** Where a kind is served, proof that it has no objects, or why neither is known. */
export interface KindTrace {
  resource?: Resource;
  gone?: true;
  doubt?: string;
}

const CRDS = resourceOf("apiextensions.k8s.io/v1", "CustomResourceDefinition", false);
const API_SERVICES = resourceOf("apiregistration.k8s.io/v1", "APIService", false);
/** The server registers the groups of CRDs with `true`, and its own with `onstart`. */
const NOT_FOR_CRDS = "kube-aggregator.kubernetes.io/automanaged!=true";

/** A resource that discovery was not asked about. Its plural is right for regular nouns. */
export function resourceOf(apiVersion: string, kind: string, namespaced: boolean): Resource {
  const plural = `${kind.toLowerCase()}s`;
  return { apiVersion, kind, plural, namespaced, aliases: [], verbs: [], subresources: [] };
}

/** The versions that a CRD serves. */
export function definedBy({ spec }: Manifest): Resource[] {
  const versions: Fields[] = Array.isArray(spec?.versions) ? spec.versions : [];
  return versions.filter((version) => version?.served).map((version) => ({
    ...resourceOf(`${spec.group}/${version.name}`, `${spec.names?.kind}`, true),
    plural: spec.names?.plural,
    namespaced: spec.scope === "Namespaced",
    subresources: Object.keys(version.subresources ?? {}),
  }));
}

/**
 * Follows up a kind that discovery does not list. That alone proves nothing: discovery lags while a
 * server starts, and a CRD keeps its objects while it serves no version.
 */
export async function traceKind(
  cluster: Cluster,
  groupKind: string,
  options: Pick<CallOptions, "signal" | "onEvent">,
): Promise<KindTrace> {
  const [kind = "", ...rest] = groupKind.split(".");
  const group = rest.join(".");
  const ofGroup = async (resource: Resource, labelSelector?: string): Promise<KubeObject[]> =>
    (await readList(cluster, { resource, labelSelector }, options)).items
      .filter(({ spec }) => (spec.group ?? "") === group);
  try {
    const services = await ofGroup(API_SERVICES, NOT_FOR_CRDS);
    for (const { spec: { version } } of services) {
      const apiVersion = group ? `${group}/${version}` : version;
      const resource = await findKind(cluster, { apiVersion, kind }, options);
      if (resource) return { resource };
    }
    if (services.length > 0 || !group.includes(".")) {
      return { doubt: "its API may still store objects of that kind" };
    }
    const crd = (await ofGroup(CRDS)).find(({ spec }) =>
      spec.names.kind.toLowerCase() === kind.toLowerCase()
    );
    if (!crd) return { gone: true };
    const [resource] = definedBy(crd);
    return resource ? { resource } : { doubt: `the CRD ${crd.metadata.name} serves no version` };
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    return { doubt: "only an account that may list CRDs and APIServices can tell that it is gone" };
  }
}
