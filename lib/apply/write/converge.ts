import { isUnserved } from "../../cluster/read.ts";
import { hasStatus } from "../../core/errors.ts";
import type { KubeObject } from "../../core/object.ts";
import { groupKindOf, groupOf } from "../../core/ref.ts";
import type { RetryRule } from "../../core/retry.ts";
import { readAndWrite } from "../../run/conflicts.ts";
import type { Outcome } from "../../run/run.ts";
import { CRD, isProject } from "../input/kinds.ts";
import { withNamespaceAdvice } from "../input/namespaces.ts";
import type { ApplyRun } from "../input/options.ts";
import type { ManifestTask } from "../input/read_input.ts";
import { Recorder } from "../journal/recorder.ts";
import { respectingSet } from "../set/membership.ts";
import { forgiveMissing, previewUnserved } from "./dry_run.ts";
import { refuseLosingClaims, refuseStale } from "./harmful_writes.ts";
import { refuseLeavingHeadless } from "./headless.ts";
import { projectAccess } from "./projects.ts";
import { STRATEGIES } from "./strategies.ts";

/** What writing one object needs from the rest of its run. */
export interface Surroundings {
  read(): Promise<KubeObject | undefined>;
  /** Called once, before a CRD is changed. */
  beforeRedefining(crd: KubeObject): Promise<void>;
  /** The state that a revert should put back. */
  asItWas(live: KubeObject): KubeObject;
}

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
  all: ManifestTask[],
  around: Surroundings,
): Promise<Outcome> {
  const { cluster, options } = run;
  const { scope, manifest } = task;
  const strategy = isProject(task.ref) ? "patch" : options.strategy ?? "three-way";
  if (task.crd === "unserved" && options.dryRun) return await previewUnserved(run, task);
  const { read, send } = isProject(task.ref)
    ? projectAccess({ cluster, scope, manifest, options })
    : { read: around.read, send: STRATEGIES[strategy] };

  const recorder = new Recorder(task, options);
  const { entry } = recorder;

  const step = async (live?: KubeObject): Promise<Outcome> => {
    recorder.observe(live && around.asItWas(live));
    if (live && task.createOnly && !entry.after) return { before: live, after: live };
    if (!live && options.create === false) return { skipped: "It does not exist" };
    const wanted = respectingSet(manifest, live);
    const isRedefining = live && groupKindOf(live) === CRD;
    const recording = recorder.recording(
      cluster,
      isRedefining ? () => around.beforeRedefining(live) : undefined,
    );
    const write = { cluster: recording, scope, manifest: wanted, live, options };
    try {
      refuseLeavingHeadless(write);
      const preview = async (): Promise<KubeObject> =>
        (await send({ ...write, cluster, options: { ...options, dryRun: true } })).body;
      await refuseStale(write, task.wasRead ?? false, preview);
      await refuseLosingClaims(write, preview);
      const { body: after, warnings } = await send(write);
      if (after.metadata.deletionTimestamp) warnings.push(TERMINATING);
      // What we read may be our own write, which is still a change to report.
      const { before } = entry;
      return { before, after, warnings, action: strategy === "replace" ? "replaced" : "updated" };
    } catch (error) {
      if (!live) throw withNamespaceAdvice(error, scope.namespace);
      if (!hasStatus(error, 422) || isProject(live)) throw error;
      const { recreateIfImmutable } = await import("./recreate.ts");
      return await recreateIfImmutable(error, { ...write, live }, task, all);
    }
  };
  const rules = task.crd ? [NOT_SERVED_YET] : [];
  if (task.crd && !options.dryRun) rules.push(oldSchemaRule(task, all));
  return await readAndWrite({ name: scope.name, read, write: step, rules, signal: options.signal })
    .catch((error) => options.dryRun ? forgiveMissing(error, task, all) : Promise.reject(error));
}

/** For a moment after a CRD is updated, the server still checks instances against the old schema. */
function oldSchemaRule({ scope: { resource } }: ManifestTask, all: ManifestTask[]): RetryRule {
  const name = `${resource.plural}.${groupOf(resource.apiVersion)}`;
  const wasRedefined = ({ ref, result }: ManifestTask): boolean =>
    ref.name === name && groupKindOf(ref) === CRD && result?.diff?.before?.spec !== undefined;
  return {
    matches: (error) => hasStatus(error, 400, 422) && all.some(wasRedefined),
    attempts: 8,
    delayMs: () => 250,
  };
}
