import { check } from "../core/check.ts";
import { InputError } from "../core/errors.ts";
import { stringifyJson } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { COUNT, list, MAP, orNull } from "../core/rules.ts";
import { driftedFields } from "./compare.ts";
import { TOTAL_LIMITS, ZONE_LIMITS } from "./constraints.ts";
import { readDesired } from "./desired.ts";
import { overlayPool } from "./overlay.ts";
import type {
  DesiredNodePool,
  NodePool,
  NodePoolChange,
  NodePoolPlan,
  NodePoolStep,
} from "./types.ts";
import { isWithin, UPDATE_GROUPS, updateFor, valueAt } from "./updates.ts";
import { compareVersions, isVersionAlias } from "./version.ts";

/** Options for {@link planNodePool}. */
export interface PlanNodePoolOptions {
  /**
   * The `targetSize` of each of the pool's instance groups, which `nodeCount` is compared with.
   * @default the pool's `initialNodeCount`, with a warning
   */
  targetSizes?: readonly number[];
}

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
  const wanted = readDesired(desired, live ?? undefined);
  if (!live) {
    checkLimits(wanted);
    const body = creation(wanted, wanted);
    return { steps: [{ ...stepOf("create", [], body), summary: "Create the pool" }], warnings: [] };
  }

  const warnings: string[] = [];
  const target = overlayPool(live, wanted);
  const drifted = driftedFields(live, wanted);
  if (drifted.some((field) => isWithin(field, "autoscaling"))) checkLimits(target);
  if (versionDrifts(live, target, warnings)) drifted.push("version");
  else if (live.version) target.version = live.version;
  const changes = drifted.map((field) => ({
    field,
    before: structuredClone(valueAt(live, field)),
    after: valueAt(target, field) ?? valueAt(wanted, field),
  }));

  const steps = stepsInPlace(changes, target);
  const stranded = changes.filter((change) => !steps.some((step) => step.changes.includes(change)));
  if (stranded.length > 0) {
    const step = stepOf("recreate", stranded, creation(target, wanted), true);
    return { steps: [{ ...step, changes }], warnings };
  }
  const { nodeCount } = wanted;
  if (nodeCount === undefined) return { steps, warnings };
  if (target.autoscaling?.enabled) {
    return { steps, warnings: [...warnings, "The nodeCount is ignored while autoscaling is on"] };
  }
  if (!options.targetSizes) {
    warnings.push("The nodeCount was compared with initialNodeCount; pass targetSizes to be sure");
  }
  const size = planSize(options.targetSizes ?? [live.initialNodeCount ?? 0], nodeCount);
  return { steps: [...steps, ...size.steps], warnings: [...warnings, ...size.warnings] };
}

/** Each zone is compared, since an average would hide an imbalance. */
export function planSize(targetSizes: readonly number[], nodeCount: number): NodePoolPlan {
  if (targetSizes.length === 0) {
    return { steps: [], warnings: ["The pool has no instance group, so its size is unknown"] };
  }
  if (targetSizes.every((size) => size === nodeCount)) return { steps: [], warnings: [] };
  const before = new Set(targetSizes).size === 1 ? targetSizes[0] : [...targetSizes];
  const changes = [{ field: "nodeCount", before, after: nodeCount }];
  return { steps: [stepOf("setSize", changes, { nodeCount })], warnings: [] };
}

/** Limits that are sound alone can clash with live ones, and GKE would say so after a deletion. */
function checkLimits({ autoscaling }: Fields): void {
  if (!autoscaling?.enabled) return;
  for (const [min, max] of [ZONE_LIMITS, TOTAL_LIMITS]) {
    if (!(autoscaling[min] > (autoscaling[max] ?? 0))) continue;
    const fault = `${min} (${autoscaling[min]}) would be more than ${max} (${
      autoscaling[max] ?? 0
    })`;
    throw new InputError(`Cannot use autoscaling: ${fault}; give both`);
  }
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

function creation({ nodeCount: _, ...pool }: Fields, wanted: DesiredNodePool): Fields {
  const { nodeCount, initialNodeCount } = wanted;
  const count = pool.autoscaling?.enabled ? initialNodeCount ?? nodeCount : nodeCount;
  return { nodePool: count === undefined ? pool : { ...pool, initialNodeCount: count } };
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
