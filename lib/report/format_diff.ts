import type { Result } from "../core/result.ts";

/**
 * Shows what a write changed as a unified diff of YAML, without colour and with Secret values
 * masked.
 *
 * @example Print what an apply would change
 * ```ts ignore
 * import { apply, connect, formatDiff, loadManifests } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * const report = await apply(cluster, await loadManifests("deploy/"), { dryRun: true });
 * for (const result of report.results) console.log(await formatDiff(result));
 * ```
 *
 * @param result The outcome of a write for one object.
 * @returns Lines that each end in a newline; empty if nothing changed.
 */
export async function formatDiff(result: Result<unknown>): Promise<string> {
  return result.diff ? (await import("./unified_diff.ts")).unifiedDiff(result) : "";
}
