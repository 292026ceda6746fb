import { readObject } from "../../cluster/read.ts";
import { Deadline } from "../../core/deadline.ts";
import { KeelsonError } from "../../core/errors.ts";
import type { KubeObject } from "../../core/object.ts";
import { formatRef, groupKindOf, identityOf, type ObjectRef } from "../../core/ref.ts";
import { isSecret } from "../../core/secrets.ts";
import { isSecretOrConfigMap } from "../../core/unset_values.ts";
import { cleanManifest } from "../../merge/clean_manifest.ts";
import { detached } from "../../run/cluster_view.ts";
import type { Outcome } from "../../run/run.ts";
import { isFinished, readiness } from "../../wait/readiness.ts";
import { progressing, type Readiness } from "../../wait/verdict.ts";
import { dataLostWith } from "../guards/owners.ts";
import { Passwords } from "../guards/passwords.ts";
import { isHookSetting, runsOn } from "../input/annotations.ts";
import { CRD, runsToEnd } from "../input/kinds.ts";
import type { ManifestTask } from "../input/read_input.ts";
import type { RecordedTask } from "../journal/recorder.ts";
import { enforcementSteps } from "../plan/steps.ts";
import { OtherSetError, setOf } from "../set/membership.ts";
import { converge } from "../write/converge.ts";
import { deleteAndWait } from "../write/recreate.ts";
import { reads } from "../write/settings.ts";
import { wholeObject } from "../write/strategies.ts";
import type { Execution } from "./execution.ts";
import { explainRefusal } from "./explain.ts";
import { waitForObjects } from "./wait.ts";

/** How long deleting a hook may take once the run has been stopped. */
const CLEAN_UP_MS = 10_000;

/** Runs the hooks of one event, one at a time, and then applies their delete policies. */
export async function runHooks(execution: Execution, hooks: ManifestTask[]): Promise<void> {
  const { run, lists } = execution;
  const started: ManifestTask[] = [];
  for (const hook of hooks) {
    await run.handle([hook], () => startHook(execution, hook));
    // As in Helm, a refused hook leaves the earlier ones to be looked at.
    if (run.failed) return;
    started.push(hook);
    for (const step of enforcementSteps([hook])) await waitForObjects(execution, step);
    if (runsToEnd(hook.ref)) {
      const goal = hook.ref.kind === "Pod" ? untilEnded : "ready";
      await waitForObjects(execution, { type: "wait", objects: [hook], until: "ready" }, goal);
    }
    if (run.failed) break;
  }
  // Hooks take time and change things, so what was read before them proves nothing.
  lists?.forget();
  if (run.options.dryRun) return;
  // Only now, and in Helm's order, so that a hook's account outlives its Job.
  for (const hook of run.failed ? [...started.splice(-1), ...started] : started.reverse()) {
    const policy = hook.result?.action === "failed" ? "hook-failed" : "hook-succeeded";
    if (hook.hook?.deletePolicies.includes(policy)) await cleanUp(execution, hook);
  }
}

async function startHook(execution: Execution, hook: ManifestTask): Promise<Outcome> {
  const { run, input, hooks = [], set, settings } = execution;
  const { cluster, options } = run;
  if (hook.unknownKind) throw hook.unknownKind;
  const read = (): Promise<KubeObject | undefined> => readObject(cluster, hook.scope, options);
  const live = await read();
  const owner = setOf(live);
  if (owner && set && owner !== set.id) {
    await explainRefusal(execution, new OtherSetError(owner), hook);
  }
  const isLasting = isLastingSetting(hook, input);
  const isForInstall = !isLasting && !runsOn(hook.hook, "upgrade");
  if (live && isForInstall && isSecret(live)) {
    const passwords = new Passwords(run, input.map(({ manifest }) => manifest));
    await passwords.refuseNewValues(live, cleanManifest(hook.manifest));
  }
  // A Job that a killed run left must not pass for this one's. A Secret is updated in place, since
  // a kill between deleting and creating it would lose a generated password.
  const isReplaced = live && (runsToEnd(hook.ref) ||
    (hook.hook?.deletePolicies.includes("before-hook-creation") && live.kind !== "Secret" &&
      !isLasting && !await dataLostWith(live, run)));
  if (isReplaced && options.dryRun) return { after: wholeObject(hook.manifest) as KubeObject };
  if (isReplaced) await deleteAndWait(run, hook.scope, live);
  const writing = { cluster, options: { ...options, recreate: true, create: true } };
  const all: (ManifestTask & RecordedTask)[] = [...input, ...hooks];
  if (!isLasting) return await converge(writing, { ...hook }, all, { read });

  // The last-applied annotation tells a later run what the hook held, whatever a Job adds.
  const task: ManifestTask & RecordedTask = { ...hook, strategy: "three-way" };
  // The earlier pods need their earlier settings back, so these alone go into the journal.
  if (live) task.entry = namesakeOf(hook.ref, all)!.entry ??= { scope: hook.scope, ref: hook.ref };
  return await converge(writing, task, all, {
    read,
    prepare: settings?.marked.bind(settings, task),
  });
}

/** Whether the release goes on needing this ConfigMap or Secret, so that it is updated in place. */
function isLastingSetting(hook: ManifestTask, input: readonly ManifestTask[]): boolean {
  if (!isSecretOrConfigMap(hook.ref)) return false;
  if (namesakeOf(hook.ref, input)) return true;
  return isHookSetting(hook.manifest) &&
    (hook.ref.kind === "Secret" || input.some((one) => reads(one, hook)));
}

function namesakeOf<T extends ManifestTask>(ref: ObjectRef, tasks: readonly T[]): T | undefined {
  return tasks.find((task) => identityOf(task.ref) === identityOf(ref));
}

async function cleanUp(
  { run, input }: Execution,
  { scope, ref, previous, written }: ManifestTask,
): Promise<void> {
  // It is an ordinary object too, which the running pods may need.
  if (previous && namesakeOf(ref, input)) return;
  using grace = run.stopped ? new Deadline(CLEAN_UP_MS) : undefined;
  const caller = grace
    ? { cluster: detached(run.cluster), options: { ...run.options, signal: grace.signal } }
    : run;
  try {
    // What this run did not create may hold data, and Helm never deletes a CRD.
    if (
      !written || groupKindOf(ref) === CRD || (previous && await dataLostWith(previous, caller))
    ) return;
    await deleteAndWait(caller, scope, written);
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    const message = `Could not delete the hook ${formatRef(ref)}: ${error.message}`;
    await run.attempt(() => Promise.reject(new KeelsonError(message, { cause: error })));
  }
}

function untilEnded(pod: KubeObject): Readiness {
  const verdict = readiness(pod);
  return verdict.state === "ready" && !isFinished(pod) ? progressing("it is running") : verdict;
}
