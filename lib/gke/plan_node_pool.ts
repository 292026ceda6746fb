import { check } from "../core/check.ts";
import { InputError } from "../core/errors.ts";
import { stringifyJson } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { COUNT, list, MAP, orNull } from "../core/rules.ts";
import { findDrift } from "./compare.ts";
import { checkLimits } from "./constraints.ts";
import { planCreation } from "./creation.ts";
import { readDesired } from "./desired.ts";
import { overlayPool } from "./overlay.ts";
import type {
  DesiredNodePool,
  NodePool,
  NodePoolChange,
  NodePoolPlan,
  NodePoolStep,
} from "./types.ts";
import { isImmutable, isWithin, UPDATE_GROUPS, updateFor, valueAt } from "./updates.ts";
import { compareVersions, isVersionAlias } from "./version.ts";

/** Options for {@link planNodePool}. */
export interface PlanNodePoolOptions {
  /**
   * The `targetSize` of each of the pool's instance groups, which `nodeCount` is compared with and
   * a re-creation keeps.
   * @default the pool's `initialNodeCount`, with a warning
   */
  targetSizes?: readonly number[];
}

const SIZE_UNREAD = "The size was taken from initialNodeCount; pass targetSizes to be sure";

const OPTIONS: OptionRules<PlanNodePoolOptions> = { targetSizes: list(COUNT) };

/**
 * Works out the calls that take a GKE node pool to the desired state. It makes no request.
 *
 * @example Find what has drifted
 * ```ts
 * import assert from "node:assert/strict";
 * import { planNodePool } from "@keelson/keelson";
 *
 * const live = { name: "web", config: { machineType: "e2-medium", imageType: "COS_CONTAINERD" } };
 * const desired = { name: "web", config: { machineType: "e2-small", imageType: "cos_containerd" } };
 * const { steps } = planNodePool(live, desired);
 * assert.deepEqual(steps.map((step) => step.body), [{ machineType: "e2-small" }]);
 * ```
 *
 * @param live The pool as GKE returned it, or nothing if there is none.
 * @param desired The fields to manage. A pool's own description will do.
 * @param options The pool's real size.
 * @returns The steps in order. A `create` or `recreate` is always the only one.
 * @throws {InputError} Listing every misspelt field and bad value.
 */
export function planNodePool(
  live: NodePool | undefined | null,
  desired: DesiredNodePool,
  options: PlanNodePoolOptions = {},
): NodePoolPlan {
  checkOptions(options, OPTIONS);
  check("live", live, orNull(MAP));
  return planSteps(live ?? undefined, readDesired(desired, live ?? undefined), options.targetSizes);
}

/** As `planNodePool`, for what `readDesired` returned. */
export function planSteps(
  live: NodePool | undefined,
  wanted: DesiredNodePool,
  targetSizes?: readonly number[],
): NodePoolPlan {
  if (!live) return planNewPool(wanted);

  const warnings: string[] = [];
  const target = overlayPool(live, wanted);
  const changeOf = (field: string): NodePoolChange => ({
    field,
    before: structuredClone(valueAt(live, field)),
    after: valueAt(target, field) ?? valueAt(wanted, field),
  });
  const changes: NodePoolChange[] = [];
  for (const { field, isCertain } of findDrift(live, wanted)) {
    const isIgnored = field.endsWith(".podIpv4CidrBlock") && !wanted.networkConfig.createPodRange;
    const what = describeChange(changeOf(field));
    if (isIgnored && target.networkConfig.podRange === live.networkConfig?.podRange) {
      throw new InputError(
        `Cannot change ${what}: the block of an existing range is fixed; leave the block out, or ask for a new range with createPodRange`,
      );
    }
    if (isIgnored) continue;
    if (isCertain) changes.push(changeOf(field));
    else warnings.push(`Not changing ${what}, since both may mean the same to GKE`);
  }
  if (changes.some(({ field }) => isWithin(field, "autoscaling"))) checkLimits(target);
  if (versionDrifts(live, target, warnings)) changes.push(changeOf("version"));
  else if (live.version) target.version = live.version;

  const stranded = changes.filter(({ field }) => isImmutable(field));
  if (stranded.length > 0) {
    const { version } = target;
    const creation = planCreation({ ...wanted, ...version && { version } }, live, targetSizes);
    if (!targetSizes && !fixesSize(wanted, live)) warnings.push(SIZE_UNREAD);
    const step = stepOf("recreate", stranded, creation, true);
    return { steps: [{ ...step, changes }], warnings };
  }
  const steps = stepsInPlace(changes, target);
  const { nodeCount } = wanted;
  if (nodeCount === undefined) return { steps, warnings };
  if (target.autoscaling?.enabled) {
    return { steps, warnings: [...warnings, "The nodeCount is ignored while autoscaling is on"] };
  }
  if (!targetSizes) warnings.push(SIZE_UNREAD);
  const size = planSize(targetSizes ?? [live.initialNodeCount ?? 0], nodeCount);
  return { steps: [...steps, ...size], warnings };
}

/** The creation of a pool, which takes what `wanted` leaves out from `model`. */
export function planNewPool(
  wanted: DesiredNodePool,
  model?: NodePool,
  targetSizes?: readonly number[],
): NodePoolPlan {
  const step = stepOf("create", [], planCreation(wanted, model, targetSizes));
  return { steps: [{ ...step, summary: "Create the pool" }], warnings: [] };
}

/** Whether `nodeCount` decides the pool's size, which it does not beside an autoscaler. */
export function fixesSize({ nodeCount, autoscaling }: DesiredNodePool, live: NodePool): boolean {
  return nodeCount !== undefined && !(autoscaling?.enabled ?? live.autoscaling?.enabled);
}

/** Each zone is compared, since an average would hide an imbalance. */
export function planSize(targetSizes: readonly number[], nodeCount: number): NodePoolStep[] {
  // A pool with no instance group has no nodes.
  const before = new Set(targetSizes).size > 1 ? [...targetSizes] : targetSizes[0] ?? 0;
  if (before === nodeCount) return [];
  return [stepOf("setSize", [{ field: "nodeCount", before, after: nodeCount }], { nodeCount })];
}

function versionDrifts(live: NodePool, target: Fields, warnings: string[]): boolean {
  if (!target.version || isVersionAlias(target.version)) return false;
  const order = compareVersions(live.version, target.version);
  if (order <= 0 || !target.management?.autoUpgrade) return order !== 0;
  warnings.push(
    `The version stays at ${live.version}: auto-upgrade would undo a downgrade to ${target.version}`,
  );
  return false;
}

function stepsInPlace(changes: readonly NodePoolChange[], target: Fields): NodePoolStep[] {
  const under = (field: string): NodePoolChange[] =>
    changes.filter((change) => isWithin(change.field, field));
  const management = { autoRepair: false, autoUpgrade: false, ...target.management };
  return [
    stepOf("setManagement", under("management"), { management }),
    stepOf("setAutoscaling", under("autoscaling"), { autoscaling: target.autoscaling }),
    ...UPDATE_GROUPS.map(({ fields, replacesNodes }) => {
      const drifted = fields.filter((field) => under(field).length > 0);
      const body = Object.assign({}, ...drifted.map((field) => updateFor(field, target)));
      return stepOf("update", drifted.flatMap(under), body, replacesNodes);
    }),
  ].filter((step) => step.changes.length > 0);
}

function stepOf(
  call: NodePoolStep["call"],
  changes: NodePoolChange[],
  body: Fields,
  replacesNodes = false,
): NodePoolStep {
  const what = changes.map(describeChange).join(", ");
  const summary = call === "recreate"
    ? `Delete the pool and create it again, to change ${what}`
    : `Change ${what}${replacesNodes ? ", which replaces the nodes" : ""}`;
  return { call, summary, changes, replacesNodes, body };
}

function describeChange({ field, before, after }: NodePoolChange): string {
  const from = before === undefined ? "" : ` from ${stringifyJson(before)}`;
  return `${field}${from} to ${stringifyJson(after)}`;
}
