// A Job of a release runs once for each version of itself and its settings. The set's record lists
// those that the last completed release ran, since a Job may be gone by the next one.
import { overlay } from "../../core/json.ts";
import type { KubeObject } from "../../core/object.ts";
import { conditionIf } from "../../core/status.ts";
import { cleanManifest } from "../../merge/clean_manifest.ts";
import type { Outcome } from "../../run/run.ts";
import { JOB_VERSION } from "../input/annotations.ts";
import type { ManifestTask } from "../input/read_input.ts";
import { fingerprintOf } from "../set/apply_set.ts";
import { converge, type Surroundings } from "../write/converge.ts";
import type { Execution, Writing } from "./execution.ts";

export async function writeJob(
  { run, input, settings, set }: Execution & Writing,
  job: ManifestTask,
  around: Surroundings,
): Promise<Outcome> {
  const marks = await settings.marksOf(job);
  const version = job.fingerprint = fingerprintOf([cleanManifest(job.manifest), marks]);
  const versionOf = (live?: KubeObject): string | undefined =>
    live?.metadata.annotations?.[JOB_VERSION];
  if (set?.progress.ran?.includes(version)) {
    const live = await around.read();
    return versionOf(live) === version ? { before: live, after: live } : {};
  }
  const writing = { cluster: run.cluster, options: { ...run.options, recreate: true } };
  return await converge(writing, job, input, {
    ...around,
    prepare: (manifest) =>
      overlay(manifest, { metadata: { annotations: { [JOB_VERSION]: version } } }),
    // One that another tool applied stands for this version, unless its settings have changed.
    isSpent: (live) =>
      !!conditionIf(live, "Failed") || (versionOf(live) ?? (marks || version)) !== version,
  });
}
