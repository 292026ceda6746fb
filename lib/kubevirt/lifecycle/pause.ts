import type { Cluster } from "../../cluster/cluster.ts";
import type { KubeObject } from "../../core/object.ts";
import { checkOptions } from "../../core/options.ts";
import type { Report } from "../../core/result.ts";
import { judgeVm } from "../../wait/kubevirt_rules.ts";
import { describePhase } from "../../core/status.ts";
import type { ObjectOf } from "../../core/typed_target.ts";
import { failed, progressing, type Readiness, ready } from "../../wait/verdict.ts";
import { drive, LIFECYCLE_OPTIONS } from "./drive.ts";
import { hasFinished, isPaused, isRunning, type Machine } from "./machine.ts";
import { sameInstance, theVm } from "./stages.ts";
import { unlessRunning, type VmLifecycleOptions, type VmTarget } from "./verb.ts";

/**
 * Freezes running virtual machines, which keep their memory and their node. One that is paused is
 * unchanged. It takes, returns and throws the same as {@link startVm}.
 *
 * @example Pause a VM
 * ```ts ignore
 * import { connect, pauseVm } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "lab" });
 * await pauseVm(cluster, "web", { wait: true });
 * ```
 */
export async function pauseVm<Given extends VmTarget | readonly VmTarget[]>(
  cluster: Cluster,
  targets: Given,
  options: VmLifecycleOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, LIFECYCLE_OPTIONS);
  return await drive(cluster, targets, {
    name: "pause",
    state: "paused",
    isMet: ({ instance }) => isRunning(instance) && isPaused(instance),
    obstacle: (machine) => unlessRunning(machine) ?? unlessPausable(machine),
    stages: [sameInstance, theVm].map((follow) => ({
      follow,
      goal: (object) => judgePause(object, true),
    })),
  }, options);
}

/**
 * Lets paused virtual machines run on. One that is running is unchanged. It takes, returns and
 * throws the same as {@link startVm}.
 *
 * @example Resume a VM and wait until it is ready
 * ```ts ignore
 * import { connect, unpauseVm } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "lab" });
 * await unpauseVm(cluster, "web", { wait: true });
 * ```
 */
export async function unpauseVm<Given extends VmTarget | readonly VmTarget[]>(
  cluster: Cluster,
  targets: Given,
  options: VmLifecycleOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, LIFECYCLE_OPTIONS);
  return await drive(cluster, targets, {
    name: "unpause",
    state: "running",
    isMet: ({ instance }) => isRunning(instance) && !isPaused(instance),
    obstacle: (machine) => unlessRunning(machine) ?? unlessSnapshotDone(machine),
    stages: [
      { follow: sameInstance, goal: (instance) => judgePause(instance, false) },
      { follow: theVm, goal: (vm) => isPaused(vm) ? progressing("still paused") : judgeVm(vm) },
    ],
  }, options);
}

function unlessPausable({ instance }: Machine): string | undefined {
  const probe = instance?.spec?.livenessProbe;
  if (!probe || probe.guestAgentPing) return undefined;
  return "its liveness probe would kill a paused guest; " +
    "remove the probe or use guestAgentPing, and restart the VM";
}

function unlessSnapshotDone({ vm }: Machine): string | undefined {
  return vm.status?.snapshotInProgress && "a snapshot is being taken; wait until it is done";
}

function judgePause(object: KubeObject, wanted: boolean): Readiness {
  if (hasFinished(object)) return failed(`it has ended: ${describePhase(object)}`);
  const state = isPaused(object) ? "paused" : "not paused";
  return isPaused(object) === wanted ? ready(state) : progressing(state);
}
