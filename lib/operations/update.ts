import { DATA_KIND_LIST, type DataKind } from "../apply/input/data_kinds.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Target } from "../cluster/target.ts";
import { refuseIgnoredPart } from "../cluster/write.ts";
import { check } from "../core/check.ts";
import { untilAborted } from "../core/deadline.ts";
import { KeelsonError } from "../core/errors.ts";
import { getOwn, isFields, jsonEqual, setOwn } from "../core/json.ts";
import type { Fields, KubeObject, Untyped } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { compareQuantities } from "../core/quantity.ts";
import { formatRef } from "../core/ref.ts";
import type { Report } from "../core/result.ts";
import { FUNCTION } from "../core/rules.ts";
import { withheldError } from "../core/secrets.ts";
import type { DraftOf, ObjectOf } from "../core/typed_target.ts";
import { unsetValues } from "../core/unset_values.ts";
import { Allowance } from "../manifests/limits.ts";
import { toPlainJson } from "../manifests/plain_json.ts";
import { cleanManifest } from "../merge/clean_manifest.ts";
import { diffObjects } from "../merge/diff.ts";
import type { Outcome, Run, Task } from "../run/run.ts";
import { editObject, withWarnings } from "./edit.ts";
import { operate, ROLLOUT_OPTIONS, type RolloutOptions } from "./operation.ts";

/** Options of {@link update}. */
export interface UpdateOptions extends RolloutOptions {
  /**
   * Name `PersistentVolumeClaim` to scale down a StatefulSet that has `whenScaled: Delete`.
   * @default none
   */
  allowDataLoss?: readonly DataKind[];
}

const OPTIONS: OptionRules<UpdateOptions> = { ...ROLLOUT_OPTIONS, allowDataLoss: DATA_KIND_LIST };

type Change = (object: KubeObject) => unknown;

/**
 * The whole object, or whatever an arrow function with no braces assigned.
 * @internal
 */
type Changed<T> =
  | T
  | void
  | null
  | string
  | number
  | boolean
  | { kind?: undefined; then?: undefined; [field: string]: Untyped };

const TAKEN_FOR_OURS = "The reply was lost. The object shows the change, so it was not made again";

/**
 * Reads objects, lets a function change each, and writes back the difference. If another writer gets
 * in between, it reads again and calls the function again, so neither change is lost.
 *
 * @example Count runs
 * ```ts ignore
 * import { connect, update } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * await update(cluster, "configmap/settings", (settings) => {
 *   const runs = Number(settings.data?.runs ?? 0) + 1;
 *   settings.data = { ...settings.data, runs: String(runs) };
 * });
 * ```
 *
 * @param cluster The connection.
 * @param targets Names such as `"deploy/web"`, selections or objects, which are read afresh.
 * @param change Alters the copy that it is given, or returns a new object. A field that is deleted
 * or `null` is removed. A Secret comes with its real values. It may run more than once for an object.
 * @param options Waiting until the objects are ready, a dry run and the like.
 * @returns A result for each object. One that the function left as it was is not written.
 * @throws {ReportError} If any object is missing or failed, or the time ran out.
 */
export async function update<Given extends Target | readonly Target[]>(
  cluster: Cluster,
  targets: Given,
  change: (object: DraftOf<Given>) => Changed<DraftOf<Given>> | Promise<Changed<DraftOf<Given>>>,
  options: UpdateOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, OPTIONS);
  check("change", change ?? null, FUNCTION);
  const step = updateStep(discreet(change as Change));
  return await operate(cluster, { verb: "update", targets }, options, step);
}

function discreet(change: Change): Change {
  return async (object) => {
    // The function may remove the secrets before it throws.
    const given = structuredClone(object);
    try {
      return await change(object);
    } catch (error) {
      const what = `Cannot update ${formatRef(given)}: the function threw an error`;
      throw withheldError(what, given, error) ?? error;
    }
  };
}

/** The step of a run that updates one object. An idempotent change is safe to make twice. */
export function updateStep(
  change: Change,
  { idempotent = false } = {},
): (run: Run, task: Task) => Promise<Outcome> {
  return async (run, task) => {
    let sent: Fields | undefined;
    const warnings: string[] = [];
    const outcome = await editObject(run, task, async (live, beforeLostReply) => {
      // After a lost reply, any other change is made again only if it has surely not been made.
      const isInDoubt = !idempotent && beforeLostReply && !agreeOn(sent, beforeLostReply, live);
      if (isInDoubt && showsPatch(live, sent)) return void warnings.push(TAKEN_FOR_OURS);
      const body = mergePatch(live, await untilAborted(changed(live, change), run.options.signal));
      if (!body) return undefined;
      if (body.status) refuseIgnoredPart(task.scope, body);
      if (!isInDoubt) return { body: sent = body };
      throw new KeelsonError(
        `Cannot tell whether ${formatRef(task.ref)} was updated: the reply was lost and another ` +
          "writer has changed the same fields, so check it",
      );
    });
    return withWarnings(sent?.status === undefined ? outcome : withStatus(outcome), warnings);
  };
}

async function changed(live: KubeObject, change: Change): Promise<Fields> {
  const subject = (): string => `Cannot update ${formatRef(live)}`;
  const draft = structuredClone(live);
  const returned = await change(draft);
  // An arrow function with no braces returns whatever it assigned.
  const isWhole = isFields(returned) && returned.kind === live.kind && isFields(returned.metadata);
  if (!isWhole && isFields(returned) && !contains(draft, returned) && jsonEqual(draft, live)) {
    throw new KeelsonError(
      `${subject()}: the function must alter the object or return all of it; ` +
        "to send only some fields, use patch",
    );
  }
  const version = (isWhole ? returned : draft).metadata?.resourceVersion;
  if (version && version !== live.metadata.resourceVersion) {
    throw new KeelsonError(
      `${subject()}: the function gave a copy from another read, which would undo later changes; ` +
        "change the object that it is given",
    );
  }
  const wanted = toPlainJson(isWhole ? returned : draft, subject, {}, new Allowance());
  const [unset] = unsetValues({ ...wanted, apiVersion: live.apiVersion, kind: live.kind });
  if (unset) throw new KeelsonError(`${subject()}: ${unset}`);
  const { data, stringData } = cleanManifest(wanted);
  return { ...wanted, data, stringData };
}

function contains(whole: unknown, part: object): boolean {
  if (whole === part) return true;
  return typeof whole === "object" && Object.values(whole ?? {}).some((one) => contains(one, part));
}

/** A diff leaves out `status`, which most kinds do not let a patch of the object change. */
function withStatus(outcome: Outcome): Outcome {
  if ("skipped" in outcome) return outcome;
  const [before, after] = [outcome.before, outcome.after].map((side) => ({ status: side?.status }));
  if (jsonEqual(before, after)) return outcome;
  const diff = diffObjects(outcome.before, outcome.after);
  return {
    ...outcome,
    diff: { before: { ...diff?.before, ...before }, after: { ...diff?.after, ...after } },
  };
}

/** The JSON merge patch that turns one map into the other, or nothing if they are the same. */
export function mergePatch(before: Fields, after: Fields): Fields | undefined {
  let patch: Fields | undefined;
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const [old, wanted] = [getOwn(before, key) ?? null, getOwn(after, key) ?? null];
    const change = isFields(old) && isFields(wanted) ? mergePatch(old, wanted) : wanted;
    if (change !== undefined && !jsonEqual(old, wanted)) setOwn(patch ??= {}, key, change);
  }
  return patch;
}

/** Whether two objects agree in every field that a merge patch sets. */
export function agreeOn(patch: unknown, a: unknown, b: unknown): boolean {
  if (!isFields(patch)) return jsonEqual(a ?? null, b ?? null);
  const at = (side: unknown, key: string): unknown => isFields(side) ? getOwn(side, key) : null;
  return Object.entries(patch).every(([key, part]) => agreeOn(part, at(a, key), at(b, key)));
}

/** Whether a stored value shows a merge patch, allowing for defaults and canonical quantities. */
export function showsPatch(stored: unknown, patch: unknown): boolean {
  if (Array.isArray(patch)) {
    const items = stored ?? [];
    return Array.isArray(items) && items.length === patch.length &&
      patch.every((item, i) => showsPatch(items[i], item));
  }
  if (isFields(patch)) {
    const fields = isFields(stored) ? stored : {};
    return Object.entries(patch).every(([key, part]) => showsPatch(getOwn(fields, key), part));
  }
  // Built-in kinds do not store false, 0 or "".
  if (stored === undefined || stored === null) return !patch;
  return stored === patch || compareQuantities(stored, patch) === 0;
}
