import type { Cluster } from "../cluster/cluster.ts";
import { check } from "../core/check.ts";
import {
  checkOptions,
  type OptionRules,
  TIMEOUT,
  WRITE_OPTIONS,
  type WriteOptions,
} from "../core/options.ts";
import type { Report } from "../core/result.ts";
import { DNS_LABEL, FLAG, orNull } from "../core/rules.ts";
import type { StuckOptions } from "../wait/options.ts";
import { DATA_KIND_LIST, type DataKind } from "../apply/input/data_kinds.ts";
import { SET_NAME } from "../apply/input/set_name.ts";
import { uninstallRelease } from "./uninstall_release.ts";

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
  return await uninstallRelease(cluster, name, options);
}
