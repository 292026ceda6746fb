// What a dry run must work out for itself, because the server cannot be shown it.
import { readObject } from "../../cluster/read.ts";
import { ApiError, hasStatus, KeelsonError, listLines } from "../../core/errors.ts";
import { overlay } from "../../core/json.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { groupKindOf, groupOf } from "../../core/ref.ts";
import { computeApplyPatch } from "../../merge/compute_apply_patch.ts";
import { withoutNulls } from "../../merge/nulls.ts";
import type { Outcome } from "../../run/run.ts";
import { CRD } from "../input/kinds.ts";
import type { ApplyRun } from "../input/options.ts";
import type { ManifestTask } from "../input/read_input.ts";
import { isAdmissionRefusal } from "./admission.ts";
import { create, wholeObject } from "./strategies.ts";

type Caller = Pick<ApplyRun, "cluster" | "options">;

/** For an object whose API version the same run would add. It may exist under an older one. */
export async function previewUnserved(
  { cluster, options }: Caller,
  task: ManifestTask,
  all: ManifestTask[],
): Promise<Outcome> {
  const { scope, manifest, servedAs } = task;
  const live = servedAs && await readObject(cluster, { ...scope, resource: servedAs }, options);
  if (!live && options.create === false) return { skipped: "It does not exist" };
  const warnings = [
    "It was checked against its CRD only, since this run would add its API version",
    ...await checkAgainstCrd(task, all, options),
  ];
  if (!live) return { after: wholeObject(manifest) as KubeObject, warnings };
  const before = { ...live, apiVersion: scope.resource.apiVersion };
  return { before, after: predict(before, manifest), warnings };
}

/** The server judges by what is there now, and not by what the run would have written by then. */
export async function completePreview(
  answer: Promise<Outcome>,
  caller: Caller,
  task: ManifestTask,
  all: ManifestTask[],
): Promise<Outcome> {
  const { cluster, options } = caller;
  const isRedefined = definitionOf(task, all)?.result?.diff?.after?.spec !== undefined;
  const outcome = await answer.catch(async (error): Promise<Outcome> => {
    if (!isRedefined || !hasStatus(error, 400, 422)) {
      return await forgiveMissing(error, caller, task, all);
    }
    const before = await readObject(cluster, task.scope, options);
    const after = before
      ? predict(before, task.manifest)
      : wholeObject(task.manifest) as KubeObject;
    const warnings = ["It was checked against its new CRD only, since the present one refuses it"];
    return { before, after, warnings };
  });
  if (!isRedefined || outcome.skipped !== undefined) return outcome;
  const warnings = [...outcome.warnings ?? [], ...await checkAgainstCrd(task, all, options)];
  return { ...outcome, warnings };
}

/** `live` after a three-way apply, without the server's defaults. */
export function predict(live: KubeObject, manifest: Manifest): KubeObject {
  return withoutNulls(overlay(live, computeApplyPatch(live, manifest))) as KubeObject;
}

async function forgiveMissing(
  error: unknown,
  { cluster, options }: Caller,
  { ref, scope, manifest }: ManifestTask,
  all: ManifestTask[],
): Promise<Outcome> {
  const missing = hasStatus(error, 403, 404) &&
    /(namespaces )?"([^"]+)" not found|with name (\S+) was found/.exec(error.message);
  if (!missing) throw error;
  const name = missing[2] ?? missing[3];
  const kinds = missing[1] ? /^(Namespace|Project)$/ : /^ServiceAccount$|Role$|Class$/;
  const isDue = all.some((other) =>
    other.ref.name === name && kinds.test(other.ref.kind) && other.result?.action === "created" &&
    (other.ref.namespace === undefined || other.ref.namespace === ref.namespace)
  );
  if (!isDue) throw error;
  const after = wholeObject(manifest) as KubeObject;
  const why = `The server has not checked it, since it needs ${name}, which this run would create`;
  const unchecked = { after, warnings: [why] };
  if (!missing[1]) return unchecked;
  // An object is valid or not in any namespace, so the server is asked about one that exists.
  const namespace = cluster.namespace === name ? "default" : cluster.namespace;
  const write = { cluster, scope: { ...scope, namespace }, manifest, live: undefined, options };
  return await create(write, overlay(after, { metadata: { namespace } })).then(
    () => ({ after }),
    (refusal) => {
      if (hasStatus(refusal, 400, 422) && !isAdmissionRefusal(refusal)) throw refusal;
      if (!(refusal instanceof ApiError)) throw refusal;
      return refusal.reason === "AlreadyExists" ? { after } : unchecked;
    },
  );
}

function definitionOf(
  { scope: { resource }, crd }: ManifestTask,
  all: ManifestTask[],
): ManifestTask | undefined {
  const name = `${resource.plural}.${groupOf(resource.apiVersion)}`;
  return crd && all.find(({ ref }) => ref.name === name && groupKindOf(ref) === CRD);
}

/** Throws what the CRD of the input refuses. Gives the rules that could not be checked. */
async function checkAgainstCrd(
  task: ManifestTask,
  all: ManifestTask[],
  { validate = "strict", strategy }: Caller["options"],
): Promise<string[]> {
  const crd = definitionOf(task, all);
  // A patch need not be a whole object.
  if (!crd || (strategy === "patch" && task.crd === "served")) return [];
  // Not validateManifests, which would put the CEL libraries in the bundle of every script that applies.
  const { validateInput } = await import("../../validation/validate_input.ts");
  const manifests = [crd.manifest, wholeObject(task.manifest)];
  const options = { allowMissingSchemas: true, strict: validate === "strict" };
  const findings = validateInput({ manifests, problems: [] }, options).findings
    .filter(({ ref }) => ref?.kind === task.ref.kind);
  const errors = findings.filter(({ severity }) => severity === "error");
  const textOf = ({ path, message }: (typeof findings)[number]): string =>
    path ? `${path}: ${message}` : message;
  if (errors.length > 0) {
    throw new KeelsonError(listLines("Its CRD would refuse it", errors.map(textOf)));
  }
  return findings.map(textOf);
}
