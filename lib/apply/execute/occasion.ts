// What an install or upgrade learns from dry runs, before it writes anything.
import { mapConcurrently } from "../../core/concurrency.ts";
import { hasStatus, KeelsonError } from "../../core/errors.ts";
import { without } from "../../core/json.ts";
import { diffObjects } from "../../merge/diff.ts";
import { DEFAULT_CONCURRENCY, type Outcome } from "../../run/run.ts";
import { isBuiltIn } from "../../wait/readiness.ts";
import { isShared, runsOn } from "../input/annotations.ts";
import type { ApplyRun } from "../input/options.ts";
import type { ManifestTask } from "../input/read_input.ts";
import type { CheckStep } from "../plan/steps.ts";
import { except, fingerprintOf, memberKey, memberOf, type SetChange } from "../set/apply_set.ts";
import { isAdmissionRefusal } from "../write/admission.ts";
import { hookSettingDiffers } from "../write/settings.ts";
import type { Execution, Writing } from "./execution.ts";
import { writeObject } from "./write.ts";

/** Whether the run is an install or an upgrade. Neither if it would change nothing. */
export async function occasionOf(
  execution: Execution & Writing,
  change: SetChange | undefined,
  hasNewHookSettings?: boolean,
): Promise<"install" | "upgrade" | undefined> {
  const { input, lists, hooks = [], set } = execution;
  const changesAnything = async (): Promise<boolean> =>
    hasNewHookSettings || await hookSettingsDiffer(execution) || await wouldWrite(execution);
  if (!set || !change) {
    const ordinary = input.filter(({ createOnly, manifest }) => !createOnly && !isShared(manifest));
    if (!(await lists.peekAll(ordinary)).some(Boolean)) return "install";
    return await changesAnything() ? "upgrade" : undefined;
  }
  if (set.takesOver) return "upgrade";
  if (!change.uid) return "install";
  const { pending, ran } = set.progress;
  if (pending) return pending;
  // With no list of what ran, the hooks that an earlier Keelson applied as members are not new.
  const isDifferent = ran
    ? fingerprintsOf(execution, change).some((one) => !ran.includes(one))
    : change.dropped.length > 0 ||
      except(hooks.filter(isUpgradeHook).map(memberOf), set.members).length > 0;
  return isDifferent || await changesAnything() ? "upgrade" : undefined;
}

/** What tells this run's input from another's, beyond what the live objects show. */
export function fingerprintsOf(
  { input, hooks = [] }: Execution,
  { wanted }: Pick<SetChange, "wanted">,
): string[] {
  return [
    fingerprintOf(wanted.map(memberKey).sort()),
    // Charts give hooks random names, and nothing in the record may derive from a Secret's values.
    ...hooks.filter((hook) => isUpgradeHook(hook) && hook.ref.kind !== "Secret")
      .map(({ manifest }) => fingerprintOf(without(manifest, ["metadata"]))),
    ...input.flatMap(({ fingerprint }) => fingerprint ?? []),
  ];
}

function isUpgradeHook({ hook }: ManifestTask): boolean {
  return runsOn(hook, "upgrade");
}

async function hookSettingsDiffer({ run, input, hooks = [] }: Execution): Promise<boolean> {
  for (const hook of hooks) {
    if (await hookSettingDiffers(run, hook, input)) return true;
  }
  return false;
}

/** Gives a dry run of one object's write, which sends nothing if the object already matches. */
function previewerOf(execution: Execution & Writing): (task: ManifestTask) => Promise<Outcome> {
  const { run: { cluster, options }, lists } = execution;
  const run = { cluster, options: { ...options, dryRun: true, onEvent(): void {} } };
  const previewing = { ...execution, run: run as unknown as ApplyRun };
  return (task) => writeObject(previewing, task, () => lists.peek(task));
}

async function wouldWrite(execution: Execution & Writing): Promise<boolean> {
  const preview = previewerOf(execution);
  await execution.lists.peekAll(execution.input);
  for (const task of execution.input) {
    try {
      const { before, after } = await preview(task);
      (execution.previewed ??= new Set()).add(task);
      if (diffObjects(before, after)) return true;
    } catch (error) {
      // A refusal is for the run itself to meet: a hook may be what lifts it.
      if (!(error instanceof KeelsonError)) throw error;
      return true;
    }
  }
  return false;
}

/**
 * Fails each object that the server finds invalid, so that a typo in a late wave is not met after a
 * migration has run. Earlier steps may yet change a CRD or a webhook, so those refusals are left.
 */
export async function checkObjects(
  execution: Execution & Writing,
  { objects, hasHooks }: CheckStep,
): Promise<void> {
  const preview = previewerOf(execution);
  await mapConcurrently(
    objects.filter((task) => isBuiltIn(task.ref) && !execution.previewed?.has(task)),
    DEFAULT_CONCURRENCY,
    (task) =>
      preview(task).catch((error) => {
        if (!(error instanceof KeelsonError)) throw error;
        const { message } = error;
        if (!hasStatus(error, 400, 422) || isAdmissionRefusal(error)) return;
        // A chart's hook may delete what cannot be changed in place.
        if (hasHooks && /^Cannot change|already allocated/.test(message)) return;
        return execution.run.handle([task], () => Promise.reject(error));
      }),
  );
}
