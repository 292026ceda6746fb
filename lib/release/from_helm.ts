import { Buffer } from "node:buffer";
import { gunzipSync } from "node:zlib";
import type { ApplyRun } from "../apply/input/options.ts";
import { type ManifestTask, readInput } from "../apply/input/read_input.ts";
import type { SetPlace } from "../apply/input/set_name.ts";
import { memberOf, readSet, type SetMember } from "../apply/set/apply_set.ts";
import { helmOwnership, readHelmRecords } from "../apply/set/helm_release.ts";
import { resourceOf } from "../cluster/definitions.ts";
import { InputError } from "../core/errors.ts";
import { overlay } from "../core/json.ts";
import type { KubeObject, Manifest } from "../core/object.ts";
import { identityOf } from "../core/ref.ts";
import { cleanManifest } from "../merge/clean_manifest.ts";
import { mergeThreeWays } from "../merge/three_way_merge.ts";
import { viewOf } from "../run/cluster_view.ts";
import { taskFor } from "../run/run.ts";
import { parseHelmOutput } from "./helm_output.ts";
import { RELEASE_LABEL } from "./revisions.ts";

export interface Takeover {
  /** What Helm deployed, its delete hooks too. */
  deployed: ManifestTask[];
  members: SetMember[];
  /** The writes that hide Helm's records from it, group by group. */
  handover: ManifestTask[][];
  /** After the handover, whether Helm has acted since its records were read. */
  wasDisturbed(): Promise<boolean>;
}

/** A misspelt name would install a second copy, and forgotten values would reset a password. */
export async function checkTakeover(
  run: ApplyRun,
  place: SetPlace,
  hasValues: boolean,
): Promise<void> {
  const { name, namespace } = place;
  const current = currentOf(await readHelmRecords(run, place));
  if (!current && !(await readSet(run, place)).parent) {
    throw new InputError(`Helm has no release ${name} in the namespace ${namespace}`);
  }
  if (hasValues || !current || !decode(current).hasValues) return;
  throw new InputError(
    `Helm's release ${namespace}/${name} has values, and none were given: pass the output of ` +
      `helm get values ${name} -n ${namespace} -o yaml, or an empty file for the chart's defaults`,
  );
}

/** Reads Helm's release, and gives each of `tasks` what Helm last deployed of it. None if that is done. */
export async function planTakeover(
  run: ApplyRun,
  place: SetPlace,
  tasks: readonly ManifestTask[],
): Promise<Takeover | undefined> {
  const { cluster, options: { signal, onEvent } } = run;
  const records = await readHelmRecords(run, place);
  const current = currentOf(records);
  if (!current) return undefined;
  refuseIfUnderWay(records.at(-1)!);
  const inNamespace = viewOf(cluster, { namespace: place.namespace });
  // Helm may have deployed an API version that the cluster has since dropped.
  const reading = { signal, onEvent, continueOnError: true, occasions: [] };
  // A record cannot be corrected, so what Helm let pass in it must not hold up the takeover.
  const read = async (record: KubeObject): Promise<ManifestTask[]> => {
    const objects = decode(record).texts.flatMap((text) =>
      parseHelmOutput(text, record.metadata.name)
    );
    return (await readInput(inNamespace, objects, reading)).tasks;
  };
  const deployed = await read(current);
  // Upgrades that failed since may have added objects and fields, unless they were unreadable.
  const failed = records.slice(records.indexOf(current) + 1).map((record) =>
    read(record).catch((error) => error instanceof InputError ? [] : Promise.reject(error))
  );
  const sent = [deployed, ...await Promise.all(failed)].flat();
  const versions = Map.groupBy(sent, ({ ref }) => identityOf(ref));
  const metadata = {
    labels: { "app.kubernetes.io/managed-by": "Helm" },
    annotations: helmOwnership(place),
  };
  for (const task of tasks) {
    const [first = {}, ...later] = (versions.get(identityOf(task.ref)) ?? [])
      .map(({ manifest }) => cleanManifest(manifest));
    const all = later.reduce((all, one) => overlay(all, mergeThreeWays({}, one, all)), first);
    task.helmManifest = overlay(all, { metadata });
  }
  // Helm finds its records by this label. The one that a repeat would read is hidden last.
  const hide = ({ kind, metadata: { name } }: KubeObject): ManifestTask => {
    const labels = { owner: "keelson", [RELEASE_LABEL]: place.name };
    const scope = { resource: resourceOf("v1", kind, true), namespace: place.namespace, name };
    const manifest = { apiVersion: "v1", kind, metadata: { name, labels } };
    return { ...taskFor(scope), manifest, strategy: "patch", unlisted: true };
  };
  const handover = [records.filter((record) => record !== current).map(hide), [hide(current)]];
  const members = [...versions.values()].flatMap((all) => all.find(({ hook }) => !hook) ?? []).map(
    memberOf,
  );
  const asRead = new Set(records.map(({ metadata }) => metadata.resourceVersion));
  const wasDisturbed = async (): Promise<boolean> =>
    handover.flat().some(({ previous }) =>
      !previous || !asRead.has(previous.metadata.resourceVersion)
    ) ||
    (await readHelmRecords(run, place)).length > 0;
  return { deployed, members, handover, wasDisturbed };
}

/**
 * This status is Helm's only lock, and nothing tells a killed Helm from a slow one. Helm itself reads
 * it from the record's content, so a new label lets us in and still keeps its upgrades out.
 */
function refuseIfUnderWay({ kind, metadata: { name, namespace, labels } }: KubeObject): void {
  if (!/^(pending-|uninstalling$)/.test(labels?.status ?? "")) return;
  throw new InputError(
    `Helm's release ${namespace}/${labels?.name} is ${labels?.status}: let Helm finish. If it was ` +
      `killed, first run: keelson label ${kind.toLowerCase()}/${name} status=failed -n ${namespace}`,
  );
}

function decode(
  { kind, metadata: { name }, data }: KubeObject,
): { texts: string[]; hasValues: boolean } {
  try {
    const bytes = Buffer.from(kind === "Secret" ? atob(data.release) : data.release, "base64");
    const { manifest = "", hooks, config } = JSON.parse(gunzipSync(bytes).toString());
    const texts = [manifest, ...(hooks ?? []).map((hook: Manifest) => hook.manifest)];
    return { texts, hasValues: Object.keys(config ?? {}).length > 0 };
  } catch {
    throw new InputError(`Cannot read Helm's record ${name}: it is damaged`);
  }
}

function currentOf(records: KubeObject[]): KubeObject | undefined {
  return records.findLast(({ metadata }) => metadata.labels?.status === "deployed") ??
    records.at(-1);
}
