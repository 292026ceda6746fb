// Who else may delete an object: the Helm release that its annotations name, while Helm can find it.
import type { Cluster } from "../../cluster/cluster.ts";
import { resourceOf } from "../../cluster/definitions.ts";
import { readList } from "../../cluster/read.ts";
import { InputError, unlessForbidden } from "../../core/errors.ts";
import { isDnsLabel } from "../../core/names.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import type { WriteOptions } from "../../core/options.ts";
import { formatRef, refOf } from "../../core/ref.ts";
import type { SetPlace } from "../input/set_name.ts";

export interface Caller {
  cluster: Cluster;
  options: WriteOptions;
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
      .catch((error) => kind === "Secret" ? Promise.reject(error) : unlessForbidden(error))
  );
  return (await Promise.all(lists)).flatMap((list) => list?.items ?? []);
}

/** The records of a release that Helm can still upgrade or uninstall, oldest first. */
export async function readHelmRecords(caller: Caller, place: SetPlace): Promise<KubeObject[]> {
  const versionOf = ({ metadata }: KubeObject): number => Number(metadata.labels?.version);
  const records = (await readRecords(caller, place.namespace, `owner=helm,name=${place.name}`))
    .sort((a, b) => versionOf(a) - versionOf(b));
  return records.at(-1)?.metadata.labels?.status === "uninstalled" ? [] : records;
}

/** An account that may not list Secrets can neither use Helm nor take over from it. */
export async function hasHelmRelease(caller: Caller, place: SetPlace): Promise<boolean> {
  return !!(await readHelmRecords(caller, place).catch(unlessForbidden))?.length;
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
    const records = await readHelmRecords(caller, { namespace, name }).catch(unlessForbidden);
    if (records?.length === 0) continue;
    throw new InputError(
      `${formatRef(refOf(first))} belongs to the Helm release ${release}: to take that over, ` +
        `release ${release} with fromHelm (--from-helm)`,
    );
  }
}
