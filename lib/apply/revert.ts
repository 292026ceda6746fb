import type { Cluster } from "../cluster/cluster.ts";
import { checkOptions, LISTENER, type OptionRules, SIGNAL, TIMEOUT } from "../core/options.ts";
import type { ApplyReport, Report } from "../core/result.ts";
import { FLAG } from "../core/rules.ts";
import { READINESS_OPTIONS } from "../wait/options.ts";
import { DATA_KIND_LIST } from "./input/data_kinds.ts";
import type { RevertOptions } from "./input/options.ts";
import { journalOf } from "./journal/journal.ts";

const OPTIONS: OptionRules<RevertOptions> = {
  signal: SIGNAL,
  onEvent: LISTENER,
  dryRun: FLAG,
  timeout: TIMEOUT,
  wait: FLAG,
  ...READINESS_OPTIONS,
  allowDataLoss: DATA_KIND_LIST,
};

/**
 * Undoes what one `apply` did. Updated objects get their earlier fields, created ones are deleted,
 * and pruned ones come back. What another writer has changed since stays. It can be repeated.
 *
 * For a `release`, it takes the release's lock, waits by default, and removes the revision.
 *
 * It cannot undo what a Job did, nor bring back the data of a deleted claim, and warns of both.
 *
 * @example Take back a release whose migration fails
 * ```ts ignore
 * import { apply, connect, loadManifests, revert, runJob } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * const report = await apply(cluster, await loadManifests("deploy/"), { atomic: true });
 * try {
 *   await runJob(cluster, "cronjob/migrate");
 * } catch (error) {
 *   await revert(cluster, report, { wait: true });
 *   throw error;
 * }
 * ```
 *
 * @param cluster The connection.
 * @param report The very object that `apply` or `release` returned, or the `report` of its error.
 * @param options Waiting, a dry run and the like.
 * @returns A result for each object that the run wrote to, in the order of its report.
 * @throws {InputError} For a copy of a report, which lacks the earlier states, or another cluster.
 * @throws {ReportError} If anything could not be undone. It lists what is left in which state.
 */
export async function revert(
  cluster: Cluster,
  report: ApplyReport<unknown>,
  options: RevertOptions = {},
): Promise<Report> {
  checkOptions(options, OPTIONS);
  const journal = journalOf(report);
  const { undo } = await import("./undo.ts");
  const { lock } = journal;
  if (!lock || options.dryRun) return await undo(cluster, journal, options);
  const { underLock } = await import("./set/set_lock.ts");
  const waiting = { ...options, wait: options.wait ?? true };
  return await underLock(cluster, lock, options, (held) => undo(held, journal, waiting));
}
