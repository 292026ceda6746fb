import { readExisting, readObject } from "../../cluster/read.ts";
import type { NamedScope } from "../../cluster/resource.ts";
import type { KubeObject } from "../../core/object.ts";
import type { Run } from "../../run/run.ts";
import { runStrategyOf } from "../../wait/kubevirt_rules.ts";
import { conditionIf, entriesOf, textOf } from "../../core/status.ts";

/** A VM and the instance that runs it, if there is one. */
export interface Machine {
  vm: KubeObject;
  instance?: KubeObject;
  strategy: string;
  /** The `Start` and `Stop` requests that KubeVirt's controller has yet to finish, oldest first. */
  queue: string[];
}

export async function readMachine({ cluster, options }: Run, scope: NamedScope): Promise<Machine> {
  // In this order, a request that has left the queue shows its effect in the instance.
  const vm = await readExisting(cluster, scope, options);
  const instance = await readObject(cluster, instanceScope(scope), options);
  return { vm, instance, strategy: runStrategyOf(vm), queue: queueOf(vm) };
}

export function queueOf({ status }: KubeObject): string[] {
  return entriesOf(status?.stateChangeRequests).map(({ action }) => textOf(action));
}

/** The object of that name and another kind, in the VM's namespace and API version. */
export function siblingScope(vm: NamedScope, kind: string, name: string): NamedScope {
  const resource = { ...vm.resource, kind, plural: `${kind.toLowerCase()}s` };
  return { resource, namespace: vm.namespace, name };
}

export function instanceScope(vm: NamedScope): NamedScope {
  return siblingScope(vm, "VirtualMachineInstance", vm.name);
}

export function hasFinished(instance: KubeObject | undefined): boolean {
  return ["Succeeded", "Failed"].includes(instance?.status?.phase);
}

/** It is running or on its way there. */
export function isActive(instance: KubeObject | undefined): boolean {
  return instance !== undefined && !hasFinished(instance) && !instance.metadata.deletionTimestamp;
}

export function isRunning(instance: KubeObject | undefined): boolean {
  return isActive(instance) && instance?.status?.phase === "Running";
}

export function hasNewInstance(before: Machine, { instance }: Machine): boolean {
  return instance !== undefined && instance.metadata.uid !== before.instance?.metadata.uid;
}

export function isPaused(object: KubeObject | undefined): boolean {
  return object !== undefined && conditionIf(object, "Paused") !== undefined;
}

/** One word for diffs and messages. */
export function stateOf({ instance, strategy, queue }: Machine): string {
  if (queue.includes("Start")) return queue.includes("Stop") ? "restarting" : "starting";
  if (!instance || hasFinished(instance)) return "stopped";
  if (strategy === "Halted" || queue.includes("Stop") || !isActive(instance)) return "stopping";
  return !isRunning(instance) ? "starting" : isPaused(instance) ? "paused" : "running";
}
