import type { Cluster } from "../../cluster/cluster.ts";
import { checkOptions, type OptionRules } from "../../core/options.ts";
import type { Report } from "../../core/result.ts";
import { FLAG } from "../../core/rules.ts";
import type { ObjectOf } from "../../core/typed_target.ts";
import { drive, LIFECYCLE_OPTIONS } from "./drive.ts";
import { hasNewInstance, type Machine, stateOf } from "./machine.ts";
import { untilUp } from "./stages.ts";
import type { VmLifecycleOptions, VmTarget } from "./verb.ts";

/** Options of {@link restartVm}. */
export interface RestartVmOptions extends VmLifecycleOptions {
  /**
   * Give the guest no time to shut down. It may lose what it has not written to disk.
   * @default false
   */
  force?: boolean;
}

const OPTIONS: OptionRules<RestartVmOptions> = { ...LIFECYCLE_OPTIONS, force: FLAG };

/**
 * Restarts virtual machines, each in a new instance that takes up any change to its spec. A request
 * whose reply is lost is never sent again. Targets, report and errors are as for {@link startVm}.
 *
 * @example Restart a VM and wait until its new instance is ready
 * ```ts ignore
 * import { connect, restartVm } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "lab" });
 * await restartVm(cluster, "web", { wait: true });
 * ```
 */
export async function restartVm<Given extends VmTarget | readonly VmTarget[]>(
  cluster: Cluster,
  targets: Given,
  options: RestartVmOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, OPTIONS);
  return await drive(cluster, targets, {
    name: "restart",
    body: { gracePeriodSeconds: options.force === true ? 0 : undefined },
    state: "restarting",
    hasBegun: (before, now) => now.queue.includes("Start") || hasNewInstance(before, now),
    obstacle,
    stages: untilUp({ isNew: () => true }),
  }, options);
}

function obstacle(machine: Machine): string | undefined {
  const { instance, strategy, queue } = machine;
  if (strategy === "Once") {
    return "the run strategy Once allows no restart; use Manual or RerunOnFailure";
  }
  if (queue.length > 0) return `it is ${stateOf(machine)} already; wait until that is over`;
  if (strategy === "Always" && !instance) return "it has no instance yet; wait until it runs";
  if (strategy === "Halted" || !instance) return `it is ${stateOf(machine)}; start it instead`;
  return undefined;
}
