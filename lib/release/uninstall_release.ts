import { hookOf } from "../apply/input/annotations.ts";
import { type ApplyRun, startRun } from "../apply/input/options.ts";
import { type ManifestTask, readInput } from "../apply/input/read_input.ts";
import { placeOfSet, type SetPlace } from "../apply/input/set_name.ts";
import { ApplySet, recordName } from "../apply/set/apply_set.ts";
import { readRecords } from "../apply/set/helm_release.ts";
import { underLock } from "../apply/set/set_lock.ts";
import { uninstall } from "../apply/uninstall.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { resourceOf } from "../cluster/definitions.ts";
import { readObject } from "../cluster/read.ts";
import { InputError, unlessForbidden } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import type { Report } from "../core/result.ts";
import { LockLostError } from "../lock/errors.ts";
import { deleteObject } from "../run/delete.ts";
import { taskFor } from "../run/run.ts";
import { contentOf, readRevisions, RELEASE_LABEL, whyUnreadable } from "./revisions.ts";

const LEASES = resourceOf("coordination.k8s.io/v1", "Lease", true);

type Options = Parameters<typeof uninstall>[2];

/** An uninstall, with what a release adds: its lock, its delete hooks and its history. */
export async function uninstallRelease(
  cluster: Cluster,
  name: string,
  options: Options,
): Promise<Report> {
  using run = startRun(cluster, "delete", options);
  const place = placeOfSet(name, options.namespace ?? cluster.namespace);
  const lease = { resource: LEASES, namespace: place.namespace, name: recordName(place.name) };
  const readLease = (): Promise<KubeObject | undefined> =>
    readObject(cluster, lease, run.options).catch(unlessForbidden);
  const readStored = async (): Promise<KubeObject[]> =>
    await readRecords(run, place.namespace, `${RELEASE_LABEL}=${place.name}`).catch(
      unlessForbidden,
    ) ?? [];
  const isRelease = await readLease() || (await readStored()).length > 0;
  if (!isRelease) return await uninstall(cluster, name, options);

  let report: Report | undefined;
  await underLock(cluster, place, options, async (held) => {
    const history = (await readStored()).map((object) => {
      const scope = {
        ...lease,
        resource: resourceOf("v1", object.kind, true),
        name: object.metadata.name,
      };
      return { ...taskFor(scope, object), unlisted: true };
    });
    const parts = { hooks: await readDeleteHooks(run, place), history };
    report = await uninstall(held, name, { ...options, wait: options.wait ?? true }, parts);
  }).catch((error) => {
    // The Lease goes with its namespace, if that was a member.
    if (!(error instanceof LockLostError) || !report) throw error;
  });
  const free = !options.dryRun && await readLease();
  const spare = ({ spec }: KubeObject): string | undefined => spec?.holderIdentity || undefined;
  if (free) await deleteObject(cluster, lease, free, run.options, spare).catch(unlessForbidden);
  return report as Report;
}

async function readDeleteHooks(run: ApplyRun, place: SetPlace): Promise<ManifestTask[]> {
  const last = (await readRevisions(run, place)).findLast(({ head }) => head);
  const content = last && contentOf(last);
  if (last?.head && !content) {
    const set = new ApplySet(run.cluster, place, run.options);
    await set.read();
    // A hook may be what saves the data, unless an uninstall is past that already.
    if (set.parent && set.progress.pending !== "install") {
      throw new InputError(
        `${whyUnreadable(last)}, so its delete hooks are unknown. Release again first or, to use ` +
          `those of the revision before, run: keelson delete secret/${last.head.metadata.name} -n ${place.namespace}`,
      );
    }
  }
  const objects = content?.objects.filter(hookOf) ?? [];
  const { signal, onEvent } = run.options;
  const reading = { signal, onEvent, continueOnError: true, occasions: ["delete" as const] };
  return (await readInput(run.cluster, objects, reading)).tasks;
}
