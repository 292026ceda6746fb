import type { KubeObject } from "../../core/object.ts";
import { judgeVm, judgeVmInstance, runStrategyOf } from "../../wait/kubevirt_rules.ts";
import { describePhase, textOf } from "../../core/status.ts";
import type { WaitItem } from "../../wait/tracker.ts";
import { failed, progressing, type Readiness, ready, stuck } from "../../wait/verdict.ts";
import { instanceScope, isPaused, queueOf } from "./machine.ts";
import type { Stage, VmTask } from "./verb.ts";

/** Always read afresh: the state that the task holds may be from before the request. */
export function theVm({ scope, object }: VmTask): WaitItem {
  return { scope, earlier: object };
}

/** Exactly the instance that was there, so that its deletion fails the wait. */
export function sameInstance({ scope, before }: VmTask): WaitItem {
  return { scope: instanceScope(scope), earlier: before.instance };
}

export function describeStatus({ status }: KubeObject): string {
  const shown = textOf(status?.printableStatus);
  return shown ? `status ${shown}` : "no status yet";
}

/** Whether the VM's instance has run to its end and is kept, as with `Once` and `Manual`. */
export function showsFinished(vm: KubeObject): boolean {
  return vm.status?.printableStatus === "Stopped" && vm.status.created === true &&
    ["Once", "Manual"].includes(runStrategyOf(vm));
}

/** What a guest that comes up must show. */
export interface Boot {
  /** Whether the instance that was there before has to make way. */
  isNew(task: VmTask): boolean;
  /** Whether the request asked for a paused guest. */
  paused?: boolean;
}

/** The VM says best what holds it up, but only the instance proves that `ready` is not stale. */
export function untilUp(boot: Boot): Stage[] {
  const judgePaused = ({ before }: VmTask): Readiness =>
    boot.paused || before.vm.spec?.template?.spec?.startStrategy === "Paused"
      ? ready("paused")
      : failed("it is paused; unpause it");

  const onVm = (vm: KubeObject): Readiness => {
    const isIdle = queueOf(vm).length === 0;
    if (isIdle && runStrategyOf(vm) === "Halted") return failed("it was stopped in the meantime");
    // The instance has the last word on both.
    if (isIdle && (isPaused(vm) || showsFinished(vm))) return ready(describeStatus(vm));
    const verdict = judgeVm(vm);
    const isStopped = verdict.state === "ready" && vm.status?.ready !== true;
    return isStopped ? progressing(describeStatus(vm)) : verdict;
  };

  const onInstance = (instance: KubeObject, task: VmTask): Readiness => {
    const { instance: old, strategy } = task.before;
    const isOld = boot.isNew(task) && instance.metadata.uid === old?.metadata.uid;
    if (isOld || instance.metadata.deletionTimestamp) {
      return progressing("the old instance is still there");
    }
    if (isPaused(instance)) return judgePaused(task);
    const phase = instance.status?.phase;
    const isRerun = phase === "Failed" && !["Once", "Manual"].includes(strategy) ||
      phase === "Succeeded" && ["Always", "Halted"].includes(strategy);
    return isRerun ? stuck(describePhase(instance)) : judgeVmInstance(instance);
  };

  return [
    { follow: theVm, goal: onVm },
    { follow: ({ scope }) => ({ scope: instanceScope(scope) }), goal: onInstance },
  ];
}
