import { checkInput } from "../apply/apply_input.ts";
import { hookOf } from "../apply/input/annotations.ts";
import { startRun } from "../apply/input/options.ts";
import type { ManifestTask } from "../apply/input/read_input.ts";
import { placeOfSet, SET_NAME, type SetPlace } from "../apply/input/set_name.ts";
import { readSet } from "../apply/set/apply_set.ts";
import type { Caller } from "../apply/set/helm_release.ts";
import { refuseIfElsewhere } from "../apply/set/locate_set.ts";
import { hookSettingDiffers } from "../apply/write/settings.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { readObject } from "../cluster/read.ts";
import { check } from "../core/check.ts";
import type { Duration } from "../core/duration.ts";
import { InputError } from "../core/errors.ts";
import { without } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { type CallOptions, checkOptions, type OptionRules, READ_OPTIONS } from "../core/options.ts";
import { compareQuantities } from "../core/quantity.ts";
import { type ObjectRef, refOf } from "../core/ref.ts";
import type { ApplyReport } from "../core/result.ts";
import { integer } from "../core/rules.ts";
import { checkAsAtomic, RELEASE_OPTIONS, type ReleaseOptions } from "./options.ts";
import { contentOf, readRevisions, type StoredRevision, whyUnreadable } from "./revisions.ts";
import { releaseUnderLock } from "./run_release.ts";

/** A completed release. */
export interface Revision {
  /** Counted from 1. */
  revision: number;
  /** When it was completed, as Kubernetes writes a time. */
  releasedAt: string;
  /** What it consisted of. */
  objects: ObjectRef[];
  /** Why its content cannot be read, if so. It then lists no objects, and cannot be released again. */
  unreadable?: string;
}

/** Options of {@link releaseHistory}. */
export interface ReleaseHistoryOptions extends CallOptions {
  /**
   * Bounds the whole call.
   * @default "5m"
   */
  timeout?: Duration;
}

/** Options of {@link rollbackRelease}. */
export interface RollbackReleaseOptions
  extends Omit<ReleaseOptions, "fromHelm" | "defaults" | "appendHash"> {
  /**
   * The revision to release again.
   * @default the one before the last or, after a run that was killed, the last
   */
  toRevision?: number;
}

const ROLLBACK_OPTIONS = {
  ...without(RELEASE_OPTIONS, ["fromHelm", "defaults", "appendHash"]),
  toRevision: integer(1),
} as OptionRules<RollbackReleaseOptions>;

/**
 * Lists the last ten completed revisions of a release.
 *
 * @param cluster The connection.
 * @param name The release, as `NAME` or `NAMESPACE/NAME`.
 * @param options The namespace and the time limit.
 * @returns The revisions, oldest first. None for a release that does not exist.
 */
export async function releaseHistory(
  cluster: Cluster,
  name: string,
  options: ReleaseHistoryOptions = {},
): Promise<Revision[]> {
  checkOptions(options, READ_OPTIONS);
  using run = startRun(cluster, "read", options);
  return (await readCompleted(run, name)).revisions.map((stored) => {
    const content = contentOf(stored);
    return {
      revision: stored.number,
      releasedAt: stored.head?.metadata.creationTimestamp ?? "",
      objects: content?.objects.filter((object) => !hookOf(object)).map(refOf) ?? [],
      ...!content && { unreadable: whyUnreadable(stored) },
    };
  });
}

/**
 * Releases an earlier revision again, as the next one. Of its hooks, only settings are written.
 *
 * @example Go back the next morning
 * ```ts ignore
 * import { connect, rollbackRelease } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * await rollbackRelease(cluster, "shop");
 * ```
 *
 * @param cluster The connection.
 * @param name The release, as `NAME` or `NAMESPACE/NAME`.
 * @param options The revision, a dry run and the like.
 * @returns A report as from `release`.
 * @throws {InputError} If the history has no such revision, or it cannot be read.
 * @throws {ReportError} If the rollback failed. It is then reverted, as a release is.
 */
export async function rollbackRelease(
  cluster: Cluster,
  name: string,
  options: RollbackReleaseOptions = {},
): Promise<ApplyReport> {
  checkOptions(options, ROLLBACK_OPTIONS, { check: checkAsAtomic });
  const { toRevision, namespace: _, ...rest } = options;
  using reading = startRun(cluster, "read", options);
  // Before the lock, which would create a namespace for a misspelt name.
  const { place, revisions } = await readCompleted(reading, name);
  const title = `${place.namespace}/${place.name}`;
  if (revisions.length === 0) throw new InputError(`The release ${title} has no history`);
  return await releaseUnderLock(cluster, place, rest, async (run, history) => {
    const set = await readSet(run, place);
    const completed = history.filter(({ head }) => head);
    const chosen = toRevision === undefined
      ? completed.at(set.progress.pending ? -1 : -2)
      : completed.find(({ number }) => number === toRevision);
    if (!chosen) {
      const known = completed.map(({ number }) => number).join(", ");
      const wanted = toRevision === undefined ? "earlier revision" : `revision ${toRevision}`;
      throw new InputError(
        `The release ${title} has no ${wanted}: its revisions are numbered ${known}`,
      );
    }
    const content = contentOf(chosen);
    if (!content) {
      const others = completed.filter(contentOf).map(({ number }) => number).join(", ") || "none";
      throw new InputError(
        `${whyUnreadable(chosen)}. With toRevision (--to-revision), choose from: ${others}`,
      );
    }
    const input = await checkInput(run, content.objects);
    for (const task of input.tasks) await keepClaimSizes(run, task);
    // Its hooks go on to the new revision, and only settings that differ are written now.
    for (const task of input.tasks.filter(({ hook }) => hook)) {
      const isDue = await hookSettingDiffers(run, task, input.tasks);
      if (!isDue) task.skipped ??= "It is a Helm hook, which a rollback does not run";
    }
    return { input, options: content.options };
  });
}

/** A claim cannot shrink, so one that has grown since the revision keeps its size. */
async function keepClaimSizes(
  { cluster, options }: Caller,
  { ref, scope, manifest }: ManifestTask,
): Promise<void> {
  const claimsIn = (object?: Manifest): Manifest[] =>
    ref.kind === "PersistentVolumeClaim"
      ? [object ?? {}]
      : object?.spec?.volumeClaimTemplates ?? [];
  if (claimsIn(manifest).length === 0) return;
  const present = claimsIn(await readObject(cluster, scope, options));
  for (const { metadata, spec } of claimsIn(manifest)) {
    const size = present.find((one) => one.metadata?.name === metadata?.name)?.spec.resources
      ?.requests?.storage;
    if (compareQuantities(size, spec.resources?.requests?.storage) === 1) {
      spec.resources.requests.storage = size;
    }
  }
}

async function readCompleted(
  run: Caller,
  name: string,
): Promise<{ place: SetPlace; revisions: StoredRevision[] }> {
  check("name", name ?? null, SET_NAME);
  const place = placeOfSet(name, run.options.namespace ?? run.cluster.namespace);
  const revisions = (await readRevisions(run, place)).filter(({ head }) => head);
  if (revisions.length === 0) await refuseIfElsewhere(run, name);
  return { place, revisions };
}
