import type { KubeObject } from "../../core/object.ts";
import type { BuildCronJobOptions } from "./options.ts";

/**
 * Builds the objects that run a script in the cluster on a schedule: an account with just the rules
 * asked for, the bundled script in a Secret, and a locked-down CronJob that downloads nothing.
 * It runs `deno bundle`, and needs no cluster.
 *
 * @example Scale down every evening
 * ```ts ignore
 * import { apply, buildCronJob, connect } from "@keelson/keelson";
 *
 * const objects = await buildCronJob({
 *   name: "night",
 *   script: "night.ts",
 *   schedule: "0 20 * * *",
 *   timeZone: "Europe/Paris",
 *   allow: ["get,list:deploy", "get,patch:deploy/scale"],
 * });
 * await using cluster = await connect({ namespace: "shop" });
 * await apply(cluster, objects);
 * ```
 *
 * @param options The name, the script, the schedule and the rules.
 * @returns Manifests for `apply`.
 * @throws {InputError} With every bad option, or if the script cannot be bundled or passes 1 MiB.
 */
export async function buildCronJob(options: BuildCronJobOptions): Promise<KubeObject[]> {
  const { cronJobObjects } = await import("./objects.ts");
  return await cronJobObjects(options);
}
