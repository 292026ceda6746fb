import type { Task } from "../../run/run.ts";
import type { SelectOptions } from "../../run/select.ts";
import type { Selection } from "../../cluster/target.ts";
import type { Fields, KubeObject, Manifest } from "../../core/object.ts";
import type { WriteOptions } from "../../core/options.ts";
import type { StuckOptions } from "../../wait/options.ts";
import type { WaitItem } from "../../wait/tracker.ts";
import type { Readiness } from "../../wait/verdict.ts";
import { isRunning, type Machine, stateOf } from "./machine.ts";

/**
 * Some VirtualMachines: `"web"`, `"vm/web"`, a selection, which needs no kind, an object, or a
 * typed target such as `VirtualMachine.named("web")`.
 */
export type VmTarget = string | Partial<Selection> | Manifest;

/** What every lifecycle call of a VM takes. */
export interface VmLifecycleOptions extends WriteOptions, SelectOptions, StuckOptions {
  /**
   * Wait until every VM is in the state that was asked for, changed or not.
   * @default false
   */
  wait?: boolean;
}

/** One VM that KubeVirt has been asked about. */
export interface VmTask extends Task {
  /** What was there just before. */
  before: Machine;
  migration?: KubeObject;
}

/** One thing to wait for. A VM's status trails its instance, so most verbs look at both. */
export interface Stage {
  /** Nothing, if this VM can skip the stage. */
  follow(task: VmTask): WaitItem | undefined;
  goal: "deleted" | ((object: KubeObject, task: VmTask) => Readiness);
}

/** One of KubeVirt's lifecycle subresources, with the options of a call. */
export interface Verb {
  name: "start" | "stop" | "restart" | "pause" | "unpause" | "migrate";
  body?: Fields;
  /** What the diff calls the state that the request brings about. */
  state: string;
  /** The run strategies that the request replaces with another. */
  flips?: Record<string, string>;
  /** Whether the VM is in, or heading for, the wanted state. Only an idempotent verb has one. */
  isMet?(machine: Machine): boolean;
  /** Whether a request whose reply was lost took effect, even if that effect is over. */
  hasBegun?(before: Machine, now: Machine): boolean;
  /** Why KubeVirt refuses the request in this state, and what to do. */
  obstacle(machine: Machine): string | undefined;
  /** The same, for a refusal whose cause shows in neither the VM nor its instance. */
  explain?(error: unknown): string | undefined;
  warnings?(machine: Machine): string[];
  stages: readonly Stage[];
}

/** The obstacle to a verb that needs a running guest. */
export function unlessRunning(machine: Machine): string | undefined {
  if (isRunning(machine.instance)) return undefined;
  const state = stateOf(machine);
  const advice = state.endsWith("starting") ? "wait until it runs" : "start it first";
  return `it is ${state}; ${advice}`;
}
