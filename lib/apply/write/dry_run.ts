// What a dry run must work out for itself, because the server cannot be shown it.
import { readObject } from "../../cluster/read.ts";
import { hasStatus } from "../../core/errors.ts";
import { overlay } from "../../core/json.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { computeApplyPatch } from "../../merge/compute_apply_patch.ts";
import { withoutNulls } from "../../merge/nulls.ts";
import type { ApplyOptions } from "../input/options.ts";
import type { ManifestTask } from "../input/read_input.ts";
import type { Outcome, Run } from "../../run/run.ts";
import { wholeObject } from "./strategies.ts";

const UNCHECKED = "The server has not checked it, since this run would add its API version";

/** For an object whose API version the same run would add. It may exist under an older one. */
export async function previewUnserved(
  { cluster, options }: Run<ApplyOptions>,
  task: ManifestTask,
): Promise<Outcome> {
  const { scope, manifest, servedAs } = task;
  const live = servedAs && await readObject(cluster, { ...scope, resource: servedAs }, options);
  if (!live && options.create === false) return { skipped: "It does not exist" };
  if (!live) return { after: wholeObject(manifest) as KubeObject };
  const before = { ...live, apiVersion: scope.resource.apiVersion };
  return { before, after: predict(before, manifest), warnings: [UNCHECKED] };
}

/** The server refuses an object that needs what the same run would have created by then. */
export function forgiveMissing(error: unknown, task: ManifestTask, all: ManifestTask[]): Outcome {
  const missing = hasStatus(error, 403, 404) &&
    /(namespaces )?"([^"]+)" not found|with name (\S+) was found/.exec(error.message);
  if (!missing) throw error;
  const name = missing[2] ?? missing[3];
  const kinds = missing[1] ? /^(Namespace|Project)$/ : /^ServiceAccount$|Role$|Class$/;
  const isDue = all.some(({ ref, result }) =>
    ref.name === name && kinds.test(ref.kind) && result?.action === "created" &&
    (ref.namespace === undefined || ref.namespace === task.ref.namespace)
  );
  if (!isDue) throw error;
  return { after: wholeObject(task.manifest) as KubeObject };
}

/** `live` after a three-way apply, without the server's defaults. */
export function predict(live: KubeObject, manifest: Manifest): KubeObject {
  return withoutNulls(overlay(live, computeApplyPatch(live, manifest))) as KubeObject;
}
