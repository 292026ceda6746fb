import { type Outcome, Run } from "../../run/run.ts";
import { selectTasks } from "../../run/select.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import { readExisting } from "../../cluster/read.ts";
import { refOfScope } from "../../cluster/resource.ts";
import { isObjectTarget, type Target, toSelection, withKind } from "../../cluster/target.ts";
import { InputError, KeelsonError } from "../../core/errors.ts";
import { toArray } from "../../core/json.ts";
import type { Fields, KubeObject } from "../../core/object.ts";
import { type OptionRules, TIMEOUT, WRITE_OPTIONS } from "../../core/options.ts";
import { formatRef, groupOf, refOf } from "../../core/ref.ts";
import type { Diff, Report } from "../../core/result.ts";
import { FLAG } from "../../core/rules.ts";
import type { ObjectOf } from "../../core/typed_target.ts";
import { type Machine, readMachine, stateOf } from "./machine.ts";
import { perform } from "./perform.ts";
import type { Stage, Verb, VmLifecycleOptions, VmTarget, VmTask } from "./verb.ts";

export type VmRun = Run<VmLifecycleOptions>;

/** Handles one VM, whose state has just been read. */
export type Step = (run: VmRun, task: VmTask, verb: Verb) => Promise<Outcome>;

const VM = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachine" };
const VM_KIND = /^(vm|virtualmachine)s?((\.v1)?\.kubevirt\.io)?$/i;

export const LIFECYCLE_OPTIONS: OptionRules<VmLifecycleOptions> = {
  ...WRITE_OPTIONS,
  all: FLAG,
  allNamespaces: FLAG,
  wait: FLAG,
  stuckTimeout: TIMEOUT,
};

/** Carries out a verb for every VM that the targets name or select, and then waits if asked to. */
export async function drive<Given extends VmTarget | readonly VmTarget[]>(
  cluster: Cluster,
  targets: Given,
  verb: Verb,
  options: VmLifecycleOptions,
  step: Step = changeState,
): Promise<Report<ObjectOf<Given>>> {
  const vms = toArray<VmTarget>(targets).map(toVmTarget);
  using run = new Run(cluster, verb.name, options);
  const tasks = await selectTasks(cluster, vms, run.options) as VmTask[];
  run.plan(tasks);
  await run.handle(tasks, async (task) => {
    task.before = await readMachine(run, task.scope);
    return await step(run, task, verb);
  });
  for (const stage of options.wait ? verb.stages : []) {
    if (!run.failed) await waitThrough(run, tasks, stage);
  }
  return run.finish() as Report<ObjectOf<Given>>;
}

async function changeState(run: VmRun, task: VmTask, verb: Verb): Promise<Outcome> {
  const { scope, before } = task;
  const { dryRun } = run.options;
  const answer = await perform({ run, scope, verb, before, dryRun });
  const warnings = [...answer.warnings, ...verb.warnings?.(before) ?? []];
  if (!answer.changed) return { before: before.vm, after: before.vm, warnings };
  const after = dryRun ? before.vm : await readAgain(run, task);
  return { before: before.vm, after, warnings, diff: diffOf(before, verb) };
}

/** The change is made, and must be reported even if this read fails. */
function readAgain({ cluster, options: { signal } }: VmRun, task: VmTask): Promise<KubeObject> {
  return readExisting(cluster, task.scope, { signal, retry: "never" }).catch((error) =>
    error instanceof KeelsonError ? task.before.vm : Promise.reject(error)
  );
}

function diffOf(machine: Machine, verb: Verb): Diff {
  const before: Fields = { state: stateOf(machine) };
  const after: Fields = { state: verb.state };
  const flipped = verb.flips?.[machine.strategy];
  if (flipped) {
    const spec = (runStrategy: string): Fields =>
      machine.vm.spec?.runStrategy ? { runStrategy } : { running: runStrategy === "Always" };
    before.spec = spec(machine.strategy);
    after.spec = spec(flipped);
  }
  const { gracePeriod, gracePeriodSeconds = gracePeriod } = verb.body ?? {};
  if (gracePeriodSeconds !== undefined) after.gracePeriodSeconds = gracePeriodSeconds;
  return { before, after };
}

async function waitThrough(run: VmRun, tasks: readonly VmTask[], stage: Stage): Promise<void> {
  for (const task of tasks) task.awaited = stage.follow(task);
  const followed = tasks.filter(({ awaited }) => awaited);
  const byRef = new Map(followed.map((task) => [formatRef(refOfScope(task.awaited!.scope)), task]));
  const { goal } = stage;
  const judge = goal === "deleted"
    ? goal
    : (object: KubeObject) => goal(object, byRef.get(formatRef(refOf(object)))!);
  await run.wait(followed, judge);
}

/** Names the group too, since other operators also have a kind called VirtualMachine. */
function toVmTarget(target: VmTarget): Target {
  const typed = withKind(VM, target);
  const selection = toSelection(typed);
  const { kind, apiVersion = VM.apiVersion, name } = selection;
  if (VM_KIND.test(kind) && groupOf(apiVersion) === groupOf(VM.apiVersion)) {
    return { ...isObjectTarget(typed) ? typed : selection, ...VM };
  }
  const given = [selection.apiVersion, name ? `${kind}/${name}` : kind].filter(Boolean).join(" ");
  throw new InputError(`Expected a KubeVirt VirtualMachine, as in "web", received ${given}`);
}
