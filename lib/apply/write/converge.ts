import { isUnserved, readObject } from "../../cluster/read.ts";
import { hasStatus } from "../../core/errors.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { groupKindOf, groupOf } from "../../core/ref.ts";
import type { RetryRule } from "../../core/retry.ts";
import { readAndWrite } from "../../run/conflicts.ts";
import type { Outcome } from "../../run/run.ts";
import { CRD, isProject } from "../input/kinds.ts";
import { withNamespaceAdvice } from "../input/namespaces.ts";
import type { ApplyRun } from "../input/options.ts";
import type { ManifestTask } from "../input/read_input.ts";
import { isWritten } from "../journal/journal.ts";
import { Recorder } from "../journal/recorder.ts";
import { respectingSet } from "../set/membership.ts";
import { refuseLosingClaims, refuseStale } from "./harmful_writes.ts";
import { refuseLeavingHeadless } from "./headless.ts";
import { asIfApplied } from "./ownership.ts";
import { projectAccess } from "./projects.ts";
import { STRATEGIES, wholeObject } from "./strategies.ts";

/** What writing one object needs from the rest of its run. */
export interface Surroundings {
  read(): Promise<KubeObject | undefined>;
  /** Adds the run's own marks. `preview` gives nothing for a write that the server refuses. */
  prepare?(
    manifest: Manifest,
    live: KubeObject | undefined,
    preview: (manifest: Manifest) => Promise<KubeObject | undefined>,
  ): Manifest | Promise<Manifest>;
  /** Whether `live` has to make way for a new object, although it could be updated. */
  isSpent?(live: KubeObject): boolean;
  /** Called once, before a CRD is changed. */
  beforeRedefining?(crd: KubeObject): Promise<void>;
  /** The state that a revert should put back. */
  asItWas?(live: KubeObject): KubeObject;
}

/** A kind can answer 404 for a moment after its CRD is established. */
const NOT_SERVED_YET: RetryRule = {
  matches: isUnserved,
  attempts: 40,
  delayMs: () => 250,
};

/** Brings one object into line, starting over whenever another writer gets in between. */
export async function converge(
  run: Pick<ApplyRun, "cluster" | "options">,
  task: ManifestTask,
  all: ManifestTask[],
  around: Surroundings,
): Promise<Outcome> {
  const { cluster, options } = run;
  const { scope, manifest } = task;
  const strategy = isProject(task.ref) ? "patch" : task.strategy ?? options.strategy ?? "three-way";
  const dryRun = options.dryRun ? await import("./dry_run.ts") : undefined;
  if (dryRun && task.crd === "unserved") return await dryRun.previewUnserved(run, task, all);
  const { read, send } = isProject(task.ref)
    ? projectAccess({ cluster, scope, manifest, options })
    : { read: around.read, send: STRATEGIES[strategy] };
  const recorder = new Recorder(task, options);
  const { entry } = recorder;

  const step = async (found?: KubeObject): Promise<Outcome> => {
    if (found?.metadata.deletionTimestamp && !isWritten(entry)) {
      if (options.dryRun) return { after: wholeObject(manifest) as KubeObject };
      await (await import("./recreate.ts")).outwait({
        cluster,
        scope,
        manifest,
        live: found,
        options,
      }, send);
      found = await readObject(cluster, scope, options);
    }
    recorder.observe(found && (around.asItWas?.(found) ?? found));
    if (found && task.createOnly && !entry.after) return { before: found, after: found };
    if (!found && options.create === false) return { skipped: "It does not exist" };
    const live = found && task.helmManifest ? asIfApplied(found, task.helmManifest) : found;
    const beforeFirstWrite = found && groupKindOf(found) === CRD
      ? around.beforeRedefining?.bind(around, found)
      : undefined;
    const write = {
      cluster: recorder.recording(cluster, beforeFirstWrite),
      scope,
      manifest: respectingSet(manifest, live),
      live,
      options,
    };
    const preview = async (manifest = write.manifest): Promise<KubeObject> =>
      (await send({ ...write, manifest, cluster, options: { ...options, dryRun: true } })).body;
    try {
      write.manifest = await around.prepare?.(write.manifest, live, (manifest) =>
        preview(manifest).catch((error) =>
          hasStatus(error, 400, 403, 422) ? undefined : Promise.reject(error)
        )) ?? write.manifest;
      if (live && !entry.after && around.isSpent?.(live)) {
        return await (await import("./recreate.ts")).recreate({ ...write, live }, task);
      }
      refuseLeavingHeadless(write);
      await refuseStale(write, task.wasRead ?? false, preview);
      await refuseLosingClaims(write, preview);
      const { body: after, warnings } = await send(write);
      if (task.isNew) {
        return { after };
      }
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
  const written = readAndWrite({
    name: scope.name,
    read,
    write: step,
    rules,
    signal: options.signal,
  });
  return await (dryRun?.completePreview(written, run, task, all) ?? written);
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
