import type { Cluster } from "../../cluster/cluster.ts";
import { collectionPath, type NamedScope, objectPath } from "../../cluster/resource.ts";
import { type PatchRequest, sendPatch, writeRequest, type Written } from "../../cluster/write.ts";
import { hasStatus } from "../../core/errors.ts";
import { jsonEqual, without } from "../../core/json.ts";
import { type Fields, type KubeObject, LAST_APPLIED, type Manifest } from "../../core/object.ts";
import { withAssigned } from "../../merge/assigned.ts";
import { cleanManifest } from "../../merge/clean_manifest.ts";
import { computePatch } from "../../merge/compute_apply_patch.ts";
import { withLiveValues } from "../../merge/field_path.ts";
import { shapeOf } from "../../merge/kinds.ts";
import {
  exceedsAnnotationLimit,
  isTooLongToRecord,
  readLastApplied,
} from "../../merge/last_applied.ts";
import { alreadyMatches } from "../../merge/matches.ts";
import { withoutNulls, withoutRefusedNulls, withStorableNulls } from "../../merge/nulls.ts";
import { takenOver } from "../../merge/taken_over.ts";
import { mergeThreeWays } from "../../merge/three_way_merge.ts";
import { conflictsOnlyWith } from "../../run/conflicts.ts";
import { needsSchema, shapeFor } from "./custom_shapes.ts";
import type { ApplyOptions, Strategy } from "../input/options.ts";
import { appliedBy, leftToOtherManager, ownsExactly, upgradeManagedFields } from "./ownership.ts";
import { setOf } from "../set/membership.ts";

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
  "server-side": serverSide,
  patch: twoWay,
  replace: (write) => sendingNulls(write, (whole) => replace(write, whole)),
};

const FIRST_APPLY = "It had no last-applied annotation, so no field was removed this time";

async function threeWay(write: Write): Promise<Answer> {
  const { live, manifest, options } = write;
  const isRecorded = live?.metadata.annotations?.[LAST_APPLIED] !== undefined;
  // A three-way patch overwrites other writers' values, so its stand-in must too.
  const applyInstead = (): Promise<Answer> => applyWhole(write, wholeObject(manifest), true);
  if (!isRecorded && isTooLongToRecord(cleanManifest(manifest))) return await applyInstead();
  const body = await threeWayPatch(write);
  if (live && Object.keys(body).length === 0) return unchanged(live);
  const annotations = { ...live?.metadata.annotations, ...body.metadata?.annotations };
  if (exceedsAnnotationLimit(annotations)) return await applyInstead();
  if (!live) return await create(write, body);
  if (isRecorded) return await patchWith(write, { type: "merge", body });
  if (!appliedBy(live, options.fieldManager)) {
    const adopted = await patchWith(write, { type: "merge", body });
    return { ...adopted, warnings: [...adopted.warnings, FIRST_APPLY] };
  }
  // Only the server knows what we applied last, so it removes what was dropped since.
  const applied = await applyInstead();
  if (options.dryRun) return applied;
  const next = { ...write, live: applied.body };
  return await patchWith(next, { type: "merge", body: await threeWayPatch(next) });
}

async function threeWayPatch(write: Write): Promise<Fields> {
  const { live, manifest } = write;
  const shape = await shapeFor(write, () => needsSchema(write, live && readLastApplied(live)));
  return computePatch(live, manifest, shape);
}

async function serverSide(write: Write): Promise<Answer> {
  const { manifest, options: { fieldManager, forceConflicts = false } } = write;
  const { body, warnings } = await sendingNulls(
    write,
    (whole) => applyWhole(write, whole, forceConflicts),
  );
  const left = leftToOtherManager(body, cleanManifest(manifest), fieldManager);
  return { body, warnings: [...warnings, ...left] };
}

/** Sends nulls as kubectl does, and takes those that the server refuses to mean absent. */
async function sendingNulls(
  write: Write,
  send: (whole: Manifest) => Promise<Answer>,
  whole = withStorableNulls(ownPart(write.manifest)),
): Promise<Answer> {
  try {
    return await send(whole);
  } catch (error) {
    const isInvalid = hasStatus(error, 400, 422) ||
      (hasStatus(error, 500) && error.message.includes("typed patch object"));
    if (!isInvalid) throw error;
    const fewer = [withoutRefusedNulls(whole, error.message), withoutNulls(whole)]
      .find((candidate) => !jsonEqual(candidate, whole));
    if (!fewer) throw error;
    return await sendingNulls(write, send, fewer);
  }
}

async function applyWhole(write: Write, whole: Manifest, force: boolean): Promise<Answer> {
  const { live, options: { fieldManager, dryRun } } = write;
  if (!live) return await patchWith(write, { type: "apply", body: whole, force });
  const desired = keepingOthers(write, whole, live, "blanked");
  const managedFields = upgradeManagedFields(live, fieldManager, !!setOf(whole));
  if (managedFields) {
    if (dryRun) return await previewUpgrade(write);
    const { body } = await patchWith(write, {
      type: "merge",
      body: { metadata: { managedFields } },
    });
    write = { ...write, live: body };
  } else if (appliedBy(live, fieldManager)) {
    // A map that is empty or atomic is owned whole, and so its defaults look like a change.
    const mayHoldDefaults = (): boolean =>
      alreadyMatches(live, desired) && !ownsExactly(live, desired, fieldManager);
    const shape = await shapeFor(write, () => needsSchema(write) || mayHoldDefaults());
    const isSettled = ownsExactly(live, desired, fieldManager, shape) &&
      alreadyMatches(live, desired, shape);
    if (isSettled) return unchanged(live);
  }
  try {
    return await patchWith(write, { type: "apply", body: desired, force });
  } catch (error) {
    const forced = { type: "apply", body: desired, force: true } as const;
    // The server counts what we wrote by another strategy as another manager's.
    if (conflictsOnlyWith(error, fieldManager)) return await patchWith(write, forced);
    if (!force || !isItemClash(error)) throw error;
    const repaired = await displaceItems(write, desired);
    return dryRun ? repaired : await patchWith({ ...write, live: repaired.body }, forced);
  }
}

/** A dry run cannot hand fields over first, but the three-way patch ends in the same state. */
async function previewUpgrade(write: Write): Promise<Answer> {
  const patch = await threeWayPatch(write);
  const annotations = { ...patch.metadata?.annotations, [LAST_APPLIED]: null };
  const body = { ...patch, metadata: { ...patch.metadata, annotations } };
  return await patchWith(write, { type: "merge", body });
}

async function twoWay(write: Write): Promise<Answer> {
  const { live, manifest, options: { patchTypes } } = write;
  if (!live) return await create(write, wholeObject(manifest));
  const body = keepingOthers(write, cleanManifest(manifest), live, "blanked");
  // A merge patch would also drop other writers' list items, which matching does not mind.
  // A custom kind takes no other, so only its defaults count here, and not its list keys.
  const isSettled = patchTypes?.[0] !== "merge" &&
    alreadyMatches(live, body, shapeOf(body), await shapeFor(write, () => needsSchema(write)));
  if (isSettled) return unchanged(live);
  let refusal: unknown;
  for (const type of patchTypes ?? ["strategic", "merge"] as const) {
    try {
      return await patchWith(write, { type, body });
    } catch (error) {
      if (!patchTypes && isItemClash(error)) return await displaceItems(write, body);
      // A merge patch overwrites lists, so it is no answer to any other refusal.
      if (!hasStatus(error, 415)) throw error;
      refusal = error;
    }
  }
  throw refusal;
}

/** The server's own merge put one of our items beside another of its name, as it does with ports. */
function isItemClash(error: unknown): boolean {
  return hasStatus(error, 422) &&
    error.causes.some(({ reason, field = "" }) =>
      reason === "FieldValueDuplicate" || /\bports\[\d+\]\.name$/.test(field)
    );
}

function displaceItems(write: Write, desired: Manifest): Promise<Answer> {
  return patchWith(write, { type: "merge", body: mergeThreeWays({}, desired, write.live ?? {}) });
}

function replace(write: Write, whole: Manifest): Promise<Answer> {
  const { cluster, scope, live, options } = write;
  if (!live) return create(write, whole);
  const desired = keepingOthers(write, whole, live, "all");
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

/** The object to create for a manifest in which null means absent. */
export function wholeObject(manifest: Manifest): Manifest {
  return withoutNulls(ownPart(manifest));
}

function ownPart(manifest: Manifest): Manifest {
  const clean = cleanManifest(manifest);
  // A controller owns the rules of an aggregated role.
  return clean.kind === "ClusterRole" && clean.aggregationRule ? without(clean, ["rules"]) : clean;
}

/** `desired` with what the cluster has assigned to `live`, and what controllers have taken over. */
function keepingOthers(
  { options: { fieldManager: manager } }: Write,
  desired: Manifest,
  live: KubeObject,
  where: "all" | "blanked",
): Manifest {
  const foreign = takenOver(desired, live, where, { manager });
  return withLiveValues(withAssigned(desired, live, where), live, foreign);
}

/** The server refuses this body if anyone has written since `live` was read. */
function guarded(body: Manifest, { metadata: { resourceVersion } }: KubeObject): Manifest {
  return { ...body, metadata: { ...body.metadata, resourceVersion } };
}

/** Guarded, or a controller's write since our read would be reported as our change. */
function patchWith(
  { cluster, scope, live, options }: Write,
  patch: PatchRequest & { body: Manifest },
): Promise<Answer> {
  const body = live ? guarded(patch.body, live) : patch.body;
  return sendPatch(cluster, scope, { ...patch, body, live }, options);
}

function unchanged(live: KubeObject): Answer {
  return { body: live, warnings: [] };
}
