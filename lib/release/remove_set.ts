import { execute } from "../apply/execute/execute.ts";
import { hookOf, runsOn } from "../apply/input/annotations.ts";
import { DATA_KIND_LIST, type DataKind } from "../apply/input/data_kinds.ts";
import { type ApplyRun, startRun } from "../apply/input/options.ts";
import { type ManifestTask, readInput } from "../apply/input/read_input.ts";
import { placeOfSet, SET_NAME, type SetPlace } from "../apply/input/set_name.ts";
import { planUninstall } from "../apply/plan/plan_deletion.ts";
import { objectsIn } from "../apply/plan/steps.ts";
import { readSet, recordName } from "../apply/set/apply_set.ts";
import { readRecords } from "../apply/set/helm_release.ts";
import { findLeftovers } from "../apply/set/leftovers.ts";
import { refuseIfElsewhere } from "../apply/set/locate_set.ts";
import { underLock } from "../apply/set/set_lock.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { resourceOf } from "../cluster/definitions.ts";
import { readObject } from "../cluster/read.ts";
import { check } from "../core/check.ts";
import { InputError, unlessForbidden } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import {
  checkOptions,
  type OptionRules,
  TIMEOUT,
  WRITE_OPTIONS,
  type WriteOptions,
} from "../core/options.ts";
import type { Report } from "../core/result.ts";
import { DNS_LABEL, FLAG, orNull } from "../core/rules.ts";
import { LockLostError } from "../lock/errors.ts";
import { deleteObject } from "../run/delete.ts";
import { type Task, taskFor } from "../run/run.ts";
import type { StuckOptions } from "../wait/options.ts";
import { contentOf, readRevisions, RELEASE_LABEL, whyUnreadable } from "./revisions.ts";

/** Options of {@link removeSet}. */
export interface RemoveSetOptions extends WriteOptions, StuckOptions {
  /**
   * Where the set's record is, unless its name says so.
   * @default the connection's namespace
   */
  namespace?: string;
  /**
   * Wait until every member and its pods are gone, and delete the record only then.
   * @default true for a release, and otherwise false
   */
  wait?: boolean;
  /**
   * The kinds that may be deleted although data goes with them.
   * @default []
   */
  allowDataLoss?: readonly DataKind[];
}

const OPTIONS: OptionRules<RemoveSetOptions> = {
  ...WRITE_OPTIONS,
  namespace: orNull(DNS_LABEL),
  wait: FLAG,
  stuckTimeout: TIMEOUT,
  allowDataLoss: DATA_KIND_LIST,
};

const LEASES = resourceOf("coordination.k8s.io/v1", "Lease", true);

/**
 * Uninstalls a release, or a set that `apply` keeps with `prune`: its members, with pruning's guards,
 * then its history and its record. A release's delete hooks run. While a guard spares a member, the record stays and lists just what is left.
 *
 * @example Uninstall, claims included
 * ```ts ignore
 * import { connect, removeSet } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * await removeSet(cluster, "shop/web", { wait: true, allowDataLoss: ["PersistentVolumeClaim"] });
 * ```
 *
 * @param cluster The connection.
 * @param name The set, as `NAME` or `NAMESPACE/NAME`.
 * @param options Waiting, consent to lose data, a dry run and the like.
 * @returns A result for each member that was still there, and last for the record. For a set that
 * does not exist, that is `unchanged`, with a warning.
 * @throws {ReportError} If any member failed or the time ran out. It carries the report.
 */
export async function removeSet(
  cluster: Cluster,
  name: string,
  options: RemoveSetOptions = {},
): Promise<Report> {
  checkOptions(options, OPTIONS);
  check("name", name ?? null, SET_NAME);
  using run = startRun(cluster, "delete", options);
  const place = placeOfSet(name, options.namespace ?? cluster.namespace);
  const lease = { resource: LEASES, namespace: place.namespace, name: recordName(place.name) };
  const readLease = (): Promise<KubeObject | undefined> =>
    readObject(cluster, lease, run.options).catch(unlessForbidden);
  const isRelease = await readLease() || (await readStored(run, place)).length > 0;
  if (!isRelease) return await uninstall(cluster, name, options, false);

  let report: Report | undefined;
  await underLock(cluster, place, options, async (held) => {
    report = await uninstall(held, name, { ...options, wait: options.wait ?? true }, true);
  }).catch((error) => {
    // The Lease goes with its namespace, if that was a member.
    if (!(error instanceof LockLostError) || !report) throw error;
  });
  const free = !options.dryRun && await readLease();
  const spare = ({ spec }: KubeObject): string | undefined => spec?.holderIdentity || undefined;
  if (free) await deleteObject(cluster, lease, free, run.options, spare).catch(unlessForbidden);
  return report as Report;
}

async function uninstall(
  cluster: Cluster,
  name: string,
  options: RemoveSetOptions,
  isRelease: boolean,
): Promise<Report> {
  using run = startRun(cluster, "delete", options);
  const set = await readSet(run, placeOfSet(name, options.namespace ?? cluster.namespace));
  const isUninstalled = !set.parent || set.progress.pending === "install";
  const history = isRelease ? await readStored(run, set.place) : [];
  const hooks = isRelease ? await readDeleteHooks(run, set.place, isUninstalled) : [];
  if (!set.parent && history.length === 0) await refuseIfElsewhere(run, name);
  const members = await findLeftovers(run, set, set.members);
  const record = taskFor(set.scope);
  const steps = planUninstall({ members, record, isUninstalled, hooks, history }, options);
  run.plan([...hooks, ...objectsIn(steps), record]);
  await execute({ run, input: [], hooks, set, dropped: set.members, leftovers: members }, steps);
  return run.finish();
}

/** The revisions, and the records that were taken over from Helm. */
async function readStored(run: ApplyRun, { namespace, name }: SetPlace): Promise<Task[]> {
  const found = await readRecords(run, namespace, `${RELEASE_LABEL}=${name}`).catch(
    unlessForbidden,
  );
  return (found ?? []).map((one) => {
    const scope = {
      resource: resourceOf("v1", one.kind, true),
      namespace,
      name: one.metadata.name,
    };
    return { ...taskFor(scope, one), unlisted: true };
  });
}

async function readDeleteHooks(
  run: ApplyRun,
  place: SetPlace,
  isUninstalled: boolean,
): Promise<ManifestTask[]> {
  const last = (await readRevisions(run, place)).findLast(({ head }) => head);
  const content = last && contentOf(last);
  // A hook may be what saves the data, unless an uninstall is past that already.
  if (last?.head && !content && !isUninstalled) {
    throw new InputError(
      `${whyUnreadable(last)}, so its delete hooks are unknown. Release again first or, to use ` +
        `those of the revision before, run: keelson delete secret/${last.head.metadata.name} -n ${place.namespace}`,
    );
  }
  const { signal, onEvent } = run.options;
  const reading = { signal, onEvent, continueOnError: true, occasions: ["delete" as const] };
  const objects = content?.objects.filter((object) => runsOn(hookOf(object), "delete")) ?? [];
  const hooks = await readInput(run.cluster, objects, reading);
  const [problem] = isUninstalled ? [] : hooks.problems;
  if (!problem) return hooks.tasks;
  throw new InputError(
    `Cannot run a delete hook: ${problem.message}. Correct it and release again`,
  );
}
