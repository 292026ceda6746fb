import { isUnserved } from "../cluster/read.ts";
import { ApiError, hasStatus } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { retry, type RetryRule } from "../core/retry.ts";
import { raceRule } from "./conflicts.ts";
import { type LiveState, takeLive } from "./live_state.ts";
import type { ApplyOptions } from "./options.ts";
import type { ManifestTask } from "./plan.ts";
import { convergeProject, isProject } from "./projects.ts";
import { respectingSet } from "./prune/membership.ts";
import type { Outcome, Run } from "./run.ts";
import { STRATEGIES, wholeObject } from "./strategies.ts";

export type ApplyRun = Run<ApplyOptions & { fieldManager: string }>;

/** A kind can answer 404 for a moment after its CRD is established. */
const NOT_SERVED_YET: RetryRule = {
  matches: isUnserved,
  attempts: 40,
  delayMs: () => 250,
};

const TERMINATING = "It is being deleted, so it will go despite this apply";

/** Brings one object into line, starting over whenever another writer gets in between. */
export async function converge(
  run: ApplyRun,
  task: ManifestTask,
  known: LiveState,
): Promise<Outcome> {
  const { cluster, options } = run;
  const { scope, manifest } = task;
  const { strategy = "three-way" } = options;
  if (isProject(task.ref)) return await convergeProject({ cluster, scope, manifest, options });
  if (task.crd === "unserved" && options.dryRun) return wouldCreate(task);

  let before: KubeObject | undefined;
  let mayHaveWritten = false;
  const attempt = async (): Promise<Outcome> => {
    const live = await takeLive(cluster, task, known, options);
    // After a lost reply, what we read may be our own write, which is still a change to report.
    if (!mayHaveWritten) before = live;
    if (!live && options.create === false) return { skipped: "It does not exist" };
    const write = { cluster, scope, manifest: respectingSet(manifest, live), live, options };
    try {
      const { body: after, warnings } = await STRATEGIES[strategy](write);
      if (after.metadata.deletionTimestamp) warnings.push(TERMINATING);
      return { before, after, warnings, action: strategy === "replace" ? "replaced" : "updated" };
    } catch (error) {
      mayHaveWritten ||= error instanceof ApiError && error.repeated;
      if (!live || !hasStatus(error, 422)) throw error;
      const { recreateIfImmutable } = await import("./recreate.ts");
      return await recreateIfImmutable(error, { ...write, live }, task);
    }
  };
  const rules = [raceRule(scope.name), ...task.crd ? [NOT_SERVED_YET] : []];
  return await retry(attempt, rules, { signal: options.signal });
}

/**
 * In a dry run, the server refuses an object that needs a namespace, account, role or class which
 * the same run would have created by then.
 */
export function forgiveMissing(error: unknown, task: ManifestTask, all: ManifestTask[]): Outcome {
  const missing = hasStatus(error, 403, 404) &&
    /"([^"]+)" not found|with name (\S+) was found/.exec(error.message);
  const name = missing ? missing[1] ?? missing[2] : undefined;
  if (all.some(({ ref, result }) => ref.name === name && result?.action === "created")) {
    return wouldCreate(task);
  }
  throw error;
}

function wouldCreate({ manifest }: ManifestTask): Outcome {
  return { after: wholeObject(manifest) as KubeObject };
}
