import type { Manifest } from "../core/object.ts";
import {
  conditionIf,
  countOf,
  describeCondition,
  describePhase,
  entriesOf,
  staleness,
  textOf,
} from "../core/status.ts";
import { failed, progressing, type Readiness, ready, stuck } from "./verdict.ts";
import { judgeReplicas } from "./workload_rules.ts";

const STUCK_VM = [
  "ErrorUnschedulable",
  "ErrorPvcNotFound",
  "DataVolumeError",
  "ErrImagePull",
  "ImagePullBackOff",
  "CrashLoopBackOff",
  "Paused",
];

/** The controller ranks the state of a VM's storage above `Stopped`. */
const STOPPED_VM = ["Stopped", "Provisioning", "WaitingForVolumeBinding"];

export function runStrategyOf({ spec }: Manifest): string {
  return textOf(spec?.runStrategy) || (spec?.running ? "Always" : "Halted");
}

/** A VM's `observedGeneration` is what the guest runs, and trails until a restart: never test it. */
export function judgeVm(vm: Manifest): Readiness {
  const { status } = vm;
  const strategy = runStrategyOf(vm);
  const shown = textOf(status?.printableStatus);
  const isStopped = STOPPED_VM.includes(shown) && !status.created;
  const isRunning = status?.ready === true;
  // RerunOnFailure starts a VM once, and the status records the strategy when it has done so.
  const staysStopped = strategy === "Manual" ||
    strategy === "RerunOnFailure" && status?.runStrategy === strategy;
  const isSettled = strategy === "Halted" ? isStopped : isRunning || (staysStopped && isStopped);
  const pending = pendingChange(vm);
  if (isSettled && !pending) {
    const note = conditionIf(vm, "RestartRequired") ? "; a change awaits a restart" : "";
    const stopped = shown === "Stopped" ? "stopped" : `stopped, with status ${shown}`;
    return ready(`${isRunning ? "running" : stopped}${note}`);
  }
  const reason = pending ?? `${shown ? `status ${shown}` : "no status yet"}, strategy ${strategy}`;
  if (strategy === "Once" && shown === "CrashLoopBackOff") {
    return failed("it crashed, and strategy Once does not start it again");
  }
  if (conditionIf(vm, "Failure")) return stuck(`${reason}; ${describeCondition(vm, "Failure")}`);
  if (!STUCK_VM.includes(shown)) return progressing(reason);
  return stuck(pending ? `${pending}; status ${shown}` : reason);
}

function pendingChange(vm: Manifest): string | undefined {
  const { status } = vm;
  const [request] = entriesOf(status?.stateChangeRequests);
  if (request) return `a ${textOf(request.action) || "state change"} request is pending`;
  if (status?.created) return staleness(vm, { observedGeneration: status.desiredGeneration });
}

export function judgeVmInstance(instance: Manifest): Readiness {
  const phase = instance.status?.phase;
  if (phase === "Succeeded") return ready("completed");
  if (phase === "Failed") return failed(describePhase(instance));
  if (phase !== "Running") return progressing(describePhase(instance));
  if (conditionIf(instance, "Ready")) return ready("running, though the guest may be booting");
  return progressing(`running, but ${describeCondition(instance, "Ready")}`);
}

export function judgeVmGroup(group: Manifest): Readiness {
  return judgeReplicas(group, countOf(group.status?.readyReplicas), "ready");
}

export function judgeDataVolume(volume: Manifest): Readiness {
  const phase = volume.status?.phase;
  const described = describePhase(volume);
  if (phase === "Succeeded") return ready(described);
  if (phase === "WaitForFirstConsumer" || phase === "PendingPopulation") {
    return ready(`${described}: it is filled when something uses it`);
  }
  if (phase === "Failed") return failed(described);
  if (["Error", "ImagePullFailed"].includes(conditionIf(volume, "Running", "False")?.reason)) {
    return stuck(`${described}; ${describeCondition(volume, "Running")}`);
  }
  const progress = textOf(volume.status?.progress);
  return progressing(progress.endsWith("%") ? `${described}, ${progress}` : described);
}
