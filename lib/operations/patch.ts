import { DATA_KIND_LIST } from "../apply/input/data_kinds.ts";
import { checkScaleDown } from "../apply/write/harmful_writes.ts";
import { type Cluster, withListener } from "../cluster/cluster.ts";
import { readExisting } from "../cluster/read.ts";
import { type NamedScope, refOfScope } from "../cluster/resource.ts";
import { resolveNamed, type Target, withUidOf } from "../cluster/target.ts";
import {
  BODY_OPTIONS,
  type BodyOptions,
  type PatchRequest,
  type PatchType,
  refuseIgnoredPart,
  resultOf,
  sendPatch,
} from "../cluster/write.ts";
import { Deadline } from "../core/deadline.ts";
import { ApiError, hasStatus, InputError, throwIfProblems } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { checkOptions, type OptionRules, WRITE_TIMEOUT } from "../core/options.ts";
import { groupKindOf } from "../core/ref.ts";
import { markDryRun } from "../core/report.ts";
import type { Diff, Result } from "../core/result.ts";
import { choice } from "../core/rules.ts";
import { countOf } from "../core/status.ts";
import type { PatchOf, TypedTarget } from "../core/typed_target.ts";
import { unsetValues } from "../core/unset_values.ts";
import { diffObjects } from "../merge/diff.ts";
import type { UpdateOptions } from "./update.ts";

/** Options of {@link patch}. */
export interface PatchOptions extends BodyOptions, Pick<UpdateOptions, "allowDataLoss"> {
  /**
   * How the server merges the body. It must be given for a body that holds a list of maps, since
   * `merge` replaces such a list whole where kubectl would merge it.
   * @default "merge"
   */
  type?: PatchType;
  /**
   * A part that the server lets only its own endpoint change. With `scale`, the body and the
   * result's object are a Scale.
   * @default the object itself
   */
  subresource?: "status" | "scale" | "resize" | "ephemeralcontainers";
}

const OPTIONS: OptionRules<PatchOptions> = {
  ...BODY_OPTIONS,
  type: choice("merge", "strategic", "json"),
  subresource: choice("status", "scale", "resize", "ephemeralcontainers"),
  allowDataLoss: DATA_KIND_LIST,
};

/**
 * Patches one object, which must exist.
 *
 * @example Suspend a CronJob
 * ```ts ignore
 * import { connect, patch } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * const { changed } = await patch(cluster, "cronjob/backup", { spec: { suspend: true } });
 * ```
 *
 * @param cluster The connection.
 * @param target One object, by name. A typed one has the body checked.
 * @param body The fields to merge or, for the type `json`, a list of RFC 6902 operations.
 * @param options The type of patch, a dry run and the like.
 * @returns What changed, judged by the server's answer.
 * @throws {InputError} If the body holds a list of maps and no `type` is given.
 * @throws {KeelsonError} If a StatefulSet would lose claims, without `allowDataLoss`.
 * @throws {ApiError} If the object is missing or the server refuses the patch.
 */
export async function patch<Read = KubeObject, Written extends Fields = Fields>(
  cluster: Cluster,
  target: Target | TypedTarget<Read, Written>,
  body: NoInfer<PatchOf<Written>> | readonly Fields[],
  options: PatchOptions = {},
): Promise<Result<NoInfer<Read>>> {
  checkOptions(options, OPTIONS);
  options = withListener(cluster, options);
  const { type = "merge", timeout = WRITE_TIMEOUT, subresource } = options;
  if (type === "json" ? !Array.isArray(body) : !isFields(body)) {
    throw new InputError(
      "A patch of type json is a list of operations, and any other is an object",
    );
  }
  const [list] = options.type ? [] : mergeableLists(body);
  if (list) {
    throw new InputError(
      `The patch holds the list ${list}: give the type strategic (--type strategic) to merge it ` +
        "as kubectl does, or merge to replace it whole",
    );
  }
  using deadline = new Deadline(timeout, options.signal, cluster.signal);
  const bounded = { ...options, signal: deadline.signal };
  const scope = withUidOf(target, await resolveNamed(cluster, target, bounded));
  const { apiVersion, kind, subresources } = scope.resource;
  if (subresource && !subresources.includes(subresource)) {
    throw new InputError(`The kind ${kind} has no subresource ${subresource}: leave it out`);
  }
  refuseIgnoredPart(scope, body, subresource);
  const unset = Array.isArray(body)
    ? body.flatMap((step) => unsetInStep({ apiVersion, kind }, step))
    : unsetValues({ ...body as Fields, apiVersion, kind });
  throwIfProblems(
    unset.map((fault) => ({ message: `Cannot patch ${kind} ${scope.name}: ${fault}` })),
  );
  const read = (): Promise<KubeObject> =>
    readExisting(cluster, scope, { signal: bounded.signal, onEvent: bounded.onEvent }, subresource);
  const before = await read();
  const request = { type, body: onlyForUid(body, scope.uid), subresource, live: before };
  await refuseLosingClaims(cluster, scope, request, bounded);
  const { body: after, warnings } = await sendPatch(cluster, scope, request, bounded).catch(
    async (error) => {
      if (hasStatus(error, 415) && type === "strategic") {
        const message = `${kind} takes no strategic patch: use the type merge or json`;
        throw new InputError(message, { cause: error });
      }
      if (!(error instanceof ApiError && error.repeated) || options.dryRun) throw error;
      const now = await read();
      if (now.metadata.resourceVersion === before.metadata.resourceVersion) throw error;
      // The comparison is blind to status.
      if (subresource !== "status" && await isPatched(now, before, body)) {
        return { body: now, warnings: [] };
      }
      const doubt = "an earlier try lost its reply and the object has changed, so check it";
      throw new ApiError(`${error.message}; ${doubt}`, error, { cause: error });
    },
  );
  const diff = subresource === "status" ? diffStatus(before, after) : undefined;
  const change = { before, after, diff, warnings };
  const result = markDryRun(resultOf(refOfScope(scope), change), options.dryRun);
  options.onEvent?.({ type: "result", result });
  return result as Result<Read>;
}

/** Only the server can tell what a patch leaves, so a StatefulSet with claims costs a dry run. */
async function refuseLosingClaims(
  cluster: Cluster,
  scope: NamedScope,
  request: PatchRequest & { live: KubeObject },
  options: PatchOptions,
): Promise<void> {
  if (groupKindOf(scope.resource) !== "StatefulSet.apps") return;
  let { live, subresource } = request;
  if (subresource !== "scale" && !live.spec.volumeClaimTemplates) return;
  let { body: next } = await sendPatch(cluster, scope, request, { ...options, dryRun: true });
  if (subresource === "scale") {
    const replicas = countOf(next.spec?.replicas);
    if (replicas >= countOf(live.spec?.replicas)) return;
    live = await readExisting(cluster, scope, options);
    next = { ...live, spec: { ...live.spec, replicas } };
  }
  await checkScaleDown(live, next, options.allowDataLoss);
}

/** Whether `now` shows the patch, which tells a refused resend from a refused patch. */
async function isPatched(now: KubeObject, before: KubeObject, body: Fields): Promise<boolean> {
  if (!Array.isArray(body)) {
    const { alreadyMatches } = await import("../merge/matches.ts");
    return alreadyMatches(now, { apiVersion: now.apiVersion, kind: now.kind, ...body });
  }
  const { default: jsonPatch } = await import("fast-json-patch");
  try {
    return !diffObjects(jsonPatch.applyPatch(structuredClone(before), body).newDocument, now);
  } catch {
    return false;
  }
}

/** The paths of the lists in a patch that kubectl would merge item by item. */
function mergeableLists(body: unknown): string[] {
  if (!isFields(body)) return [];
  return Object.entries(body).flatMap(([key, value]) => {
    if (!Array.isArray(value)) return mergeableLists(value).map((path) => `${key}.${path}`);
    return value.some((item) => isFields(item) || key === "finalizers") ? [key] : [];
  });
}

/** The server takes a missing value for `null`, which empties the key of a Secret. */
function unsetInStep(type: Fields, step: Fields | undefined): string[] {
  if (step?.op !== "add" && step?.op !== "replace") return [];
  if (step.value === undefined) return [`the value for ${step.path} is undefined`];
  return unsetValues({ [String(step.path).slice(1)]: step.value, ...type });
}

/** Makes the server refuse the patch if the object has been replaced since it was read. */
function onlyForUid(body: Fields, uid?: string): Fields {
  if (!uid) return body;
  if (Array.isArray(body)) return [{ op: "test", path: "/metadata/uid", value: uid }, ...body];
  return { ...body, metadata: { uid, ...body.metadata } };
}

/** A diff leaves out an object's own status, so this one is compared a level down. */
function diffStatus(before: KubeObject, after: KubeObject): Diff | undefined {
  const diff = diffObjects({ of: { status: before.status } }, { of: { status: after.status } });
  return diff && { before: diff.before?.of, after: diff.after?.of };
}
