// Who else may delete an object: the Helm release that its annotations name, while Helm can find it.
import type { Cluster } from "../../cluster/cluster.ts";
import { resourceOf } from "../../cluster/definitions.ts";
import { readList, type ReadOptions } from "../../cluster/read.ts";
import { hasStatus, InputError } from "../../core/errors.ts";
import { isDnsLabel } from "../../core/names.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { formatRef, refOf } from "../../core/ref.ts";
import type { SetPlace } from "../input/set_name.ts";

export interface Caller {
  cluster: Cluster;
  options: ReadOptions;
}

export function helmOwnership({ namespace, name }: SetPlace): Record<string, string> {
  return { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace };
}

/** As `NAMESPACE/NAME`. */
export function helmReleaseOf(live: Manifest | undefined): string | undefined {
  const { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace } =
    live?.metadata?.annotations ?? {};
  return name && namespace && `${namespace}/${name}`;
}

/** Helm keeps its records in Secrets or, if told to, in ConfigMaps. */
export async function readRecords(
  { cluster, options }: Caller,
  namespace: string,
  labelSelector: string,
): Promise<KubeObject[]> {
  const lists = ["Secret", "ConfigMap"].map((kind) =>
    readList(cluster, { resource: resourceOf("v1", kind, true), namespace, labelSelector }, options)
      .catch((error) =>
        kind !== "Secret" && hasStatus(error, 403) ? { items: [] } : Promise.reject(error)
      )
  );
  return (await Promise.all(lists)).flatMap(({ items }) => items);
}

/** The records of a release that Helm can still upgrade or uninstall, oldest first. */
export async function readHelmRecords(caller: Caller, place: SetPlace): Promise<KubeObject[]> {
  const versionOf = ({ metadata }: KubeObject): number => Number(metadata.labels?.version);
  const records = (await readRecords(caller, place.namespace, `owner=helm,name=${place.name}`))
    .sort((a, b) => versionOf(a) - versionOf(b));
  return records.at(-1)?.metadata.labels?.status === "uninstalled" ? [] : records;
}

/** An account that may not list Secrets can neither use Helm nor take over from it. */
export function hasHelmRelease(caller: Caller, place: SetPlace): Promise<boolean> {
  return readHelmRecords(caller, place).then(
    (records) => records.length > 0,
    (error) => !hasStatus(error, 403) && Promise.reject(error),
  );
}

/** Helm's next upgrade would undo a set's work, and its uninstall would delete the members. */
export async function refuseHelmObjects(
  caller: Caller,
  objects: readonly (KubeObject | undefined)[],
  takenOver?: SetPlace,
): Promise<void> {
  for (const [release, [first]] of Map.groupBy(objects, helmReleaseOf)) {
    const [namespace = "", name = ""] = release?.split("/") ?? [];
    if (!first || !isDnsLabel(namespace) || !/^[\w.-]+$/.test(name)) continue;
    if (takenOver?.namespace === namespace && takenOver.name === name) continue;
    const isLive = await readHelmRecords(caller, { namespace, name })
      .then(
        (records) => records.length > 0,
        (error) => hasStatus(error, 403) || Promise.reject(error),
      );
    if (!isLive) continue;
    throw new InputError(
      `${formatRef(refOf(first))} belongs to the Helm release ${release}: to take that over, ` +
        `release ${release} with fromHelm (--from-helm)`,
    );
  }
}
