import type { Cluster } from "../cluster/cluster.ts";
import { definedBy } from "../cluster/definitions.ts";
import { rediscover } from "../cluster/discovery.ts";
import type { Resource } from "../cluster/resource.ts";
import { clock } from "../core/clock.ts";
import { sleep } from "../core/deadline.ts";
import { KeelsonError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { groupKindOf } from "../core/ref.ts";
import { conditionIf } from "../core/status.ts";

/** About five seconds in all. An APIService can hide a CRD's group for good. */
const PAUSES_MS = [0, 10, 40, 150, 300, 500, 1000, 1000, 1000, 1000];

/**
 * Discovery shows a CRD a moment after it is established or changed. Until then, the next call would
 * not find its kind, or would use its earlier versions, subresources and short names.
 */
export async function waitForDiscovery(
  cluster: Cluster,
  objects: readonly KubeObject[],
  signal: AbortSignal,
): Promise<void> {
  const crds = objects.filter(isEstablishedCrd);
  try {
    for (const pauseMs of crds.length > 0 ? PAUSES_MS : []) {
      await sleep(pauseMs * clock.backoffScale, signal);
      const served = Map.groupBy(await rediscover(cluster, { signal }), groupKindOf);
      const isShown = (crd: KubeObject): boolean =>
        agrees(crd, served.get(`${crd.spec.names.kind}.${crd.spec.group}`) ?? []);
      if (crds.every(isShown)) return;
    }
  } catch (error) {
    // The wait's goal is met. What is wrong with discovery is for the call that needs it to report.
    if (!(error instanceof KeelsonError)) throw error;
  }
}

function isEstablishedCrd(object: KubeObject): boolean {
  return groupKindOf(object) === "CustomResourceDefinition.apiextensions.k8s.io" &&
    !object.metadata.deletionTimestamp && conditionIf(object, "Established") !== undefined;
}

function agrees(crd: KubeObject, served: readonly Resource[]): boolean {
  const outline = (all: readonly Resource[]): string =>
    all.map(({ apiVersion, subresources }) => `${apiVersion} ${subresources.toSorted()}`).sort()
      .join();
  const shortNames: string[] = crd.spec.names.shortNames ?? [];
  return outline(served) === outline(definedBy(crd)) &&
    served.every(({ aliases }) => shortNames.every((name) => aliases.includes(name)));
}
