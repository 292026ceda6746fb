import type { Cluster } from "../../cluster/cluster.ts";
import { checkOptions, type OptionRules } from "../../core/options.ts";
import type { Report } from "../../core/result.ts";
import { FLAG } from "../../core/rules.ts";
import { conditionIf, explained } from "../../core/status.ts";
import type { ObjectOf } from "../../core/typed_target.ts";
import { drive, LIFECYCLE_OPTIONS } from "./drive.ts";
import {
  hasFinished,
  hasNewInstance,
  isActive,
  isPaused,
  isRunning,
  type Machine,
} from "./machine.ts";
import { untilUp } from "./stages.ts";
import type { VmLifecycleOptions, VmTarget } from "./verb.ts";

/** Options of {@link startVm}. */
export interface StartVmOptions extends VmLifecycleOptions {
  /**
   * Hold the guest before its first instruction, until {@link unpauseVm}.
   * @default false
   */
  paused?: boolean;
}

const OPTIONS: OptionRules<StartVmOptions> = { ...LIFECYCLE_OPTIONS, paused: FLAG };

/**
 * Starts virtual machines. One that is running, or about to, is unchanged. The run strategy
 * `Halted` becomes `Always`.
 *
 * @example Start a VM and wait until it is ready
 * ```ts ignore
 * import { connect, startVm } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "lab" });
 * const { changed } = await startVm(cluster, "web", { wait: true });
 * ```
 *
 * @param cluster The connection.
 * @param targets Names such as `"web"`, selections or VirtualMachines.
 * @param options Waiting, a paused start, a dry run and the like.
 * @returns A result for each VM, in input order.
 * @throws {InputError} If a target or an option is wrong, or KubeVirt is not installed.
 * @throws {ReportError} If KubeVirt refused for any VM, or a wait fell short. It has the report.
 */
export async function startVm<Given extends VmTarget | readonly VmTarget[]>(
  cluster: Cluster,
  targets: Given,
  options: StartVmOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, OPTIONS);
  const { paused } = options;
  return await drive(cluster, targets, {
    name: "start",
    body: { paused },
    state: "starting",
    flips: { Halted: "Always" },
    isMet,
    hasBegun: hasNewInstance,
    obstacle,
    warnings: (machine) => warningsAbout(machine, paused),
    stages: untilUp({ paused, isNew: ({ before }) => !isActive(before.instance) }),
  }, options);
}

function isMet({ instance, strategy, queue }: Machine): boolean {
  if (strategy === "Always" || queue.at(-1) === "Start") return true;
  if (strategy === "Halted" || queue.length > 0) return false;
  if (strategy === "Once" && !hasFinished(instance)) return true;
  return isActive(instance) ||
    (strategy === "RerunOnFailure" && instance?.status?.phase === "Failed");
}

function obstacle({ instance, strategy, queue }: Machine): string | undefined {
  if (strategy === "Once") {
    return "it has run, and the run strategy Once does not start it again; " +
      "delete its VirtualMachineInstance to repeat the run, or use the strategy Manual";
  }
  const isStopping = queue.length > 0 || (instance && !hasFinished(instance));
  return isStopping ? "it is still stopping; wait until it has stopped, then start it" : undefined;
}

function warningsAbout(machine: Machine, paused = false): string[] {
  const { vm, instance } = machine;
  if (!isMet(machine)) return [];
  const outdated = conditionIf(vm, "RestartRequired");
  return [
    outdated && explained("A change awaits a restart", outdated),
    instance?.status?.phase === "Failed" && "Its instance failed, and KubeVirt will start another",
    isPaused(instance) && !paused && "It is paused, and stays so until it is unpaused",
    isRunning(instance) && !isPaused(instance) && paused &&
    "It is already running, so it was not paused",
  ].filter((warning) => typeof warning === "string");
}
