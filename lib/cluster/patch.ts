import { Deadline } from "../core/deadline.ts";
import { hasStatus, InputError } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { checkChoice, checkWriteOptions, WRITE_TIMEOUT } from "../core/options.ts";
import type { Result } from "../core/result.ts";
import type { Cluster } from "./cluster.ts";
import { readExisting } from "./read.ts";
import { refOfScope } from "./resource.ts";
import { resolveNamed, type Target } from "./target.ts";
import {
  type BodyOptions,
  checkBodyOptions,
  type PatchType,
  resultOf,
  sendPatch,
} from "./write.ts";

/** Options of {@link patch}. */
export interface PatchOptions extends BodyOptions {
  /**
   * How the server merges the body. A merge patch replaces lists whole.
   * @default "merge"
   */
  type?: PatchType;
}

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
 * @param target One object, by name.
 * @param body The fields to merge or, for the type `json`, a list of RFC 6902 operations.
 * @param options The type of patch, a dry run and the like.
 * @returns What changed, judged by the server's answer.
 * @throws {ApiError} If the object is missing or the server refuses the patch.
 */
export async function patch(
  cluster: Cluster,
  target: Target,
  body: Fields | readonly Fields[],
  options: PatchOptions = {},
): Promise<Result> {
  const { type = "merge", timeout = WRITE_TIMEOUT } = options;
  checkWriteOptions(options, ["type", "validate", "fieldManager"]);
  checkChoice("patch type", type, ["merge", "strategic", "json"]);
  checkBodyOptions(options);
  if (type === "json" ? !Array.isArray(body) : !isFields(body)) {
    throw new InputError(
      "A patch of type json is a list of operations, and any other is an object",
    );
  }
  using deadline = new Deadline(timeout, options.signal, cluster.signal);
  const bounded = { ...options, signal: deadline.signal };
  const scope = await resolveNamed(cluster, target, bounded);
  const before = await readExisting(cluster, scope, bounded);
  const { body: after, warnings } = await sendPatch(
    cluster,
    scope,
    { type, body, live: before },
    bounded,
  ).catch((error) => {
    if (!hasStatus(error, 415) || type !== "strategic") throw error;
    const message = `${before.kind} takes no strategic patch: use the type merge or json`;
    throw new InputError(message, { cause: error });
  });
  const result = resultOf(refOfScope(scope), { before, after, warnings });
  options.onEvent?.({ type: "result", result });
  return result;
}
