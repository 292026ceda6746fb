import type { Cluster } from "../cluster/cluster.ts";
import { definedBy } from "../cluster/definitions.ts";
import { findKind, forgetDiscovery } from "../cluster/discovery.ts";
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
 * not find its kind, its new version or its new subresource.
 */
export async function waitForDiscovery(
  cluster: Cluster,
  objects: readonly KubeObject[],
  signal: AbortSignal,
): Promise<void> {
  let missing = objects.filter(isEstablishedCrd).flatMap(definedBy);
  try {
    for (const pauseMs of PAUSES_MS) {
      if (missing.length === 0) return;
      if (pauseMs > 0) await sleep(pauseMs * clock.backoffScale, signal);
      forgetDiscovery(cluster);
      const asking = { signal, since: performance.now() };
      const found = await Promise.all(missing.map((kind) => findKind(cluster, kind, asking)));
      missing = missing.filter((kind, i) => subresourcesOf(kind) !== subresourcesOf(found[i]));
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

function subresourcesOf(resource?: Resource): string | undefined {
  return resource?.subresources.toSorted().join();
}
