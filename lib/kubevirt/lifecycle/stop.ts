import type { Cluster } from "../../cluster/cluster.ts";
import type { KubeObject } from "../../core/object.ts";
import { checkOptions, type OptionRules } from "../../core/options.ts";
import type { Report } from "../../core/result.ts";
import { COUNT } from "../../core/rules.ts";
import type { ObjectOf } from "../../core/typed_target.ts";
import { runStrategyOf } from "../../wait/kubevirt_rules.ts";
import { failed, progressing, type Readiness, ready } from "../../wait/verdict.ts";
import { drive, LIFECYCLE_OPTIONS } from "./drive.ts";
import { hasFinished, isActive, type Machine, queueOf } from "./machine.ts";
import { describeStatus, sameInstance, showsFinished, theVm } from "./stages.ts";
import type { Stage, VmLifecycleOptions, VmTarget, VmTask } from "./verb.ts";

/** Options of {@link stopVm}. */
export interface StopVmOptions extends VmLifecycleOptions {
  /**
   * How long the guest gets to shut down; 0 cuts its power. It can shorten a stop under way.
   * @default the VM's own
   */
  gracePeriodSeconds?: number;
}

const OPTIONS: OptionRules<StopVmOptions> = { ...LIFECYCLE_OPTIONS, gracePeriodSeconds: COUNT };

const FLIPS = { Always: "Halted", Once: "Halted" };

/**
 * Stops virtual machines. One that is stopped, or stopping, is unchanged. The run strategies
 * `Always` and `Once` become `Halted`. Targets, report and errors are as for {@link startVm}.
 *
 * @example Stop a fleet for the night
 * ```ts ignore
 * import { connect, stopVm } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "lab" });
 * await stopVm(cluster, { labelSelector: "hours=office" }, { wait: true });
 * ```
 */
export async function stopVm<Given extends VmTarget | readonly VmTarget[]>(
  cluster: Cluster,
  targets: Given,
  options: StopVmOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, OPTIONS);
  const { gracePeriodSeconds: gracePeriod } = options;
  return await drive(cluster, targets, {
    name: "stop",
    body: { gracePeriod },
    state: "stopping",
    flips: FLIPS,
    isMet: (machine) => isHeadingDown(machine) && !shortens(gracePeriod, machine.instance),
    obstacle,
    stages: STAGES,
  }, options);
}

function isHeadingDown(machine: Machine): boolean {
  const { instance, strategy, queue } = machine;
  if (strategy in FLIPS || strategy === "WaitAsReceiver" || queue.includes("Start")) return false;
  if (strategy === "Halted" || queue.includes("Stop")) return true;
  return !isActive(instance) && !willRerun(machine);
}

/** `RerunOnFailure` starts by itself after a failure, and when it is new to the VM. */
function willRerun({ vm: { status }, instance, strategy }: Machine): boolean {
  if (strategy !== "RerunOnFailure") return false;
  if (instance) return instance.status?.phase === "Failed";
  // Older releases do not record the strategy that they last acted on.
  return status?.runStrategy
    ? status.runStrategy !== strategy
    : status?.printableStatus !== "Stopped";
}

function shortens(seconds: number | undefined, instance: KubeObject | undefined): boolean {
  if (seconds === undefined || !instance || hasFinished(instance)) return false;
  return seconds < (instance.spec?.terminationGracePeriodSeconds ?? Infinity);
}

function obstacle({ instance, strategy }: Machine): string | undefined {
  if (strategy in FLIPS || (instance && !hasFinished(instance))) return undefined;
  return "it is about to start, and has no instance to stop yet; " +
    "stop it once it has started, or set its run strategy to Halted";
}

const STAGES: Stage[] = [
  {
    // Just after a start, the VM's status still says that it is stopped.
    follow: (task) => hasFinished(task.before.instance) ? undefined : sameInstance(task),
    goal: "deleted",
  },
  { follow: theVm, goal: judgeStopped },
];

// Any other status says nothing of the guest: trouble with storage, for one, outranks `Stopped`.
const IN_MOTION = ["Starting", "Running", "Paused", "Migrating", "Stopping"];

function judgeStopped(vm: KubeObject, { before }: VmTask): Readiness {
  if (queueOf(vm).length > 0) return progressing("a request is pending");
  if (runStrategyOf(vm) in FLIPS) return failed("it was started again in the meantime");
  const { printableStatus: shown, created } = vm.status ?? {};
  const keepsFinished = runStrategyOf(vm) === "Manual" && hasFinished(before.instance);
  const isDown = shown && !IN_MOTION.includes(shown) && (!created || keepsFinished);
  return isDown || showsFinished(vm) ? ready("stopped") : progressing(describeStatus(vm));
}
