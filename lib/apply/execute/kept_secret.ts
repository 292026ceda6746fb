import { overlay } from "../../core/json.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { podSpecOf } from "../../core/pod_needs.ts";
import { Passwords } from "../guards/passwords.ts";
import { KEPT_FOR } from "../input/annotations.ts";
import type { Execution, Writing } from "./execution.ts";

/**
 * What to write to a Secret that was kept for a claim. Its values cannot change in an install, or in
 * the run that brings its workload back. A workload that runs may have its password rotated.
 */
export async function guardKeptSecret(
  { run, input, set, lists }: Execution & Writing,
  manifest: Manifest,
  live: KubeObject,
  preview: (manifest: Manifest) => Promise<KubeObject | undefined>,
): Promise<Manifest> {
  const workloads = input.filter((task) => podSpecOf(task.manifest));
  const found = await lists.peekAll(workloads);
  const passwords = new Passwords(
    run,
    workloads.flatMap((task, i) => found[i] ? [] : [task.manifest]),
  );
  if (set?.progress.pending === "install" || passwords.isRead(live)) {
    await passwords.refuseNewValues(live, await preview(manifest) ?? live);
  }
  if (run.options.strategy !== "replace") return manifest;
  const annotations = { [KEPT_FOR]: live.metadata.annotations?.[KEPT_FOR] };
  return overlay(manifest, { metadata: { annotations } });
}
