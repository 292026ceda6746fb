import { Deadline } from "../core/deadline.ts";
import { ApiError, hasStatus, InputError } from "../core/errors.ts";
import { getOwn, isFields } from "../core/json.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { checkOptions, type OptionRules, WRITE_TIMEOUT } from "../core/options.ts";
import type { Diff, Result } from "../core/result.ts";
import { choice } from "../core/rules.ts";
import type { PatchOf, TypedTarget } from "../core/typed_target.ts";
import { diffObjects } from "../merge/diff.ts";
import type { Cluster } from "./cluster.ts";
import { withListener } from "./listener.ts";
import { objectPath, refOfScope } from "./resource.ts";
import { resolveNamed, type Target } from "./target.ts";
import { BODY_OPTIONS, type BodyOptions, type PatchType, resultOf, sendPatch } from "./write.ts";

/** Options of {@link patch}. */
export interface PatchOptions extends BodyOptions {
  /**
   * How the server merges the body. A merge patch replaces lists whole, which gets a warning unless
   * this option asks for it.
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
  using deadline = new Deadline(timeout, options.signal, cluster.signal);
  const bounded = { ...options, signal: deadline.signal };
  const scope = await resolveNamed(cluster, target, bounded);
  const { kind, subresources } = scope.resource;
  if (subresource && !subresources.includes(subresource)) {
    throw new InputError(`The kind ${kind} has no subresource ${subresource}: patch it without`);
  }
  const read = async (): Promise<KubeObject> => {
    const { signal, onEvent } = bounded;
    return (await cluster.request(objectPath(scope, subresource), { signal, onEvent })).body;
  };
  const before = await read();
  const request = { type, body, subresource, live: before };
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
  const surprises = [
    ...options.type
      ? []
      : replacedLists(body, before).map((path) =>
        `The patch replaces the list ${path} whole: use the type strategic to merge it as kubectl does, or merge if that is meant`
      ),
    ...subresource !== "status" && touches(body, "status") && subresources.includes("status")
      ? ["The server ignores status in this patch: use the subresource status"]
      : [],
    ...subresource === "status" && touches(body, "spec")
      ? ["The server ignores spec in a patch of the status"]
      : [],
  ];
  for (const message of surprises) options.onEvent?.({ type: "warning", message });
  const diff = subresource === "status" ? diffStatus(before, after) : undefined;
  const change = { before, after, diff, warnings: [...warnings, ...surprises] };
  const result = resultOf(refOfScope(scope), change);
  options.onEvent?.({ type: "result", result });
  return result as Result<Read>;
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

/** The paths of the lists of maps in a merge patch. With `live`, only those that replace items. */
export function replacedLists(body: unknown, live?: Fields): string[] {
  if (!isFields(body)) return [];
  return Object.entries(body).flatMap(([key, value]) => {
    const current = live && (getOwn(live, key) ?? {});
    if (!Array.isArray(value)) return replacedLists(value, current).map((path) => `${key}.${path}`);
    return value.some(isFields) && (!live || current.length > 0) ? [key] : [];
  });
}

function touches(body: Fields, field: string): boolean {
  if (!Array.isArray(body)) return body[field] !== undefined;
  return body.some((step) => step?.op !== "test" && `${step?.path}/`.startsWith(`/${field}/`));
}

/** A diff leaves out an object's own status, so this one is compared a level down. */
function diffStatus(before: KubeObject, after: KubeObject): Diff | undefined {
  const diff = diffObjects({ of: { status: before.status } }, { of: { status: after.status } });
  return diff && { before: diff.before?.of, after: diff.after?.of };
}
