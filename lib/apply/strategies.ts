import type { Cluster } from "../cluster/cluster.ts";
import { collectionPath, type NamedScope, objectPath } from "../cluster/resource.ts";
import { type PatchRequest, sendPatch, writeRequest, type Written } from "../cluster/write.ts";
import { hasStatus } from "../core/errors.ts";
import { type Fields, type KubeObject, LAST_APPLIED, type Manifest } from "../core/object.ts";
import { withAssigned } from "../merge/assigned.ts";
import { cleanManifest, withoutNulls } from "../merge/clean_manifest.ts";
import { computeApplyPatch } from "../merge/compute_apply_patch.ts";
import { without } from "../merge/copy.ts";
import { exceedsAnnotationLimit } from "../merge/last_applied.ts";
import { alreadyMatches } from "../merge/matches.ts";
import { conflictsOnlyWith } from "./conflicts.ts";
import type { ApplyOptions, Strategy } from "./options.ts";
import { appliedBy, handOver, ownsExactly } from "./ownership.ts";

/** One object to bring into line, and what is there now. */
export interface Write {
  cluster: Cluster;
  scope: NamedScope;
  manifest: Manifest;
  live: KubeObject | undefined;
  options: ApplyOptions & { fieldManager: string; signal: AbortSignal };
}

export type Answer = Pick<Written, "body" | "warnings">;

export const STRATEGIES: Record<Strategy, (write: Write) => Promise<Answer>> = {
  "three-way": threeWay,
  "server-side": (write) => serverSide(write, write.options.forceConflicts ?? false),
  patch: overlay,
  replace,
};

const FIRST_APPLY = "It had no last-applied annotation, so no field was removed this time";

async function threeWay(write: Write): Promise<Answer> {
  const { live, manifest, options } = write;
  const body: Fields = computeApplyPatch(live, manifest);
  if (live && Object.keys(body).length === 0) return unchanged(live);
  const annotations = { ...live?.metadata.annotations, ...body.metadata?.annotations };
  // A three-way patch overwrites other writers' values, so its stand-in must too.
  if (exceedsAnnotationLimit(annotations)) return await serverSide(write, true);
  if (!live) return await create(write, body);
  if (live.metadata.annotations?.[LAST_APPLIED] !== undefined) {
    return await patchWith(write, { type: "merge", body });
  }
  if (!appliedBy(live, options.fieldManager)) {
    const adopted = await patchWith(write, { type: "merge", body });
    return { ...adopted, warnings: [...adopted.warnings, FIRST_APPLY] };
  }
  // Only the server knows what we applied last, so it removes what was dropped since.
  const applied = await serverSide(write, true);
  if (options.dryRun) return applied;
  return await patchWith(write, { type: "merge", body: computeApplyPatch(applied.body, manifest) });
}

async function serverSide(write: Write, force: boolean): Promise<Answer> {
  const { live, manifest, options: { fieldManager, dryRun } } = write;
  const whole = wholeObject(manifest);
  const desired = live ? withAssigned(whole, live, "blanked") : whole;
  const managedFields = live && handOver(live, fieldManager);
  if (live && managedFields) {
    if (dryRun) return await previewHandOver(write);
    const metadata = { managedFields, resourceVersion: live.metadata.resourceVersion };
    await patchWith(write, { type: "merge", body: { metadata } });
  } else if (live && ownsExactly(live, desired, fieldManager) && alreadyMatches(live, desired)) {
    return unchanged(live);
  }
  try {
    return await patchWith(write, { type: "apply", body: desired, force });
  } catch (error) {
    if (!live || !conflictsOnlyWith(error, fieldManager)) throw error;
    // The server counts what we wrote by another strategy as another manager's.
    return await patchWith(write, { type: "apply", body: guarded(desired, live), force: true });
  }
}

/** A dry run cannot hand fields over first, but the three-way patch ends in the same state. */
function previewHandOver(write: Write): Promise<Answer> {
  const patch: Fields = computeApplyPatch(write.live, write.manifest);
  const annotations = { ...patch.metadata?.annotations, [LAST_APPLIED]: null };
  const body = { ...patch, metadata: { ...patch.metadata, annotations } };
  return patchWith(write, { type: "merge", body });
}

async function overlay(write: Write): Promise<Answer> {
  const { live, manifest, options: { patchTypes } } = write;
  if (!live) return await create(write, wholeObject(manifest));
  const body = withAssigned(cleanManifest(manifest), live, "blanked");
  // A merge patch would also drop other writers' list items, which matching does not mind.
  if (patchTypes?.[0] !== "merge" && alreadyMatches(live, body)) return unchanged(live);
  let refusal: unknown;
  for (const type of patchTypes ?? ["strategic", "merge"] as const) {
    try {
      return await patchWith(write, { type, body });
    } catch (error) {
      // A merge patch overwrites lists, so it is no answer to any other refusal.
      if (!hasStatus(error, 415)) throw error;
      refusal = error;
    }
  }
  throw refusal;
}

function replace(write: Write): Promise<Answer> {
  const { cluster, scope, live, manifest, options } = write;
  if (!live) return create(write, wholeObject(manifest));
  const desired = withAssigned(wholeObject(manifest), live, "all");
  // Dropping a controller's finalizer would let the object be deleted without its clean-up.
  const metadata = { finalizers: live.metadata.finalizers, ...desired.metadata };
  const body = guarded({ ...desired, metadata }, live);
  return cluster.request(objectPath(scope), {
    ...writeRequest(options, live),
    method: "PUT",
    body,
  });
}

export function create({ cluster, scope, options }: Write, body: Fields): Promise<Answer> {
  return cluster.request(collectionPath(scope), { ...writeRequest(options), method: "POST", body });
}

export function wholeObject(manifest: Manifest): Manifest {
  const whole = withoutNulls(cleanManifest(manifest));
  // A controller owns the rules of an aggregated role.
  const isAggregated = whole.kind === "ClusterRole" && whole.aggregationRule;
  return isAggregated ? without(whole, ["rules"]) : whole;
}

/** The server refuses this body if anyone has written since `live` was read. */
function guarded(body: Manifest, { metadata: { resourceVersion } }: KubeObject): Manifest {
  return { ...body, metadata: { ...body.metadata, resourceVersion } };
}

function patchWith({ cluster, scope, live, options }: Write, patch: PatchRequest): Promise<Answer> {
  return sendPatch(cluster, scope, { ...patch, live }, options);
}

function unchanged(live: KubeObject): Answer {
  return { body: live, warnings: [] };
}
