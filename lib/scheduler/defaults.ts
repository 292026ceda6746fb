import type { OptionRules } from "../core/options.ts";
import { ANY, closed, orNull } from "../core/rules.ts";
import { Diagnostics } from "./field.ts";
import { lookUpPolicy, type PolicyList, REGIONS, type Topology, ZONES } from "./lookup.ts";
import type { SchedulerPolicy, SchedulerPredicate, SchedulerPriority } from "./policy.ts";

/** Names a release of OpenShift 3. Both fields are required, unless overrides take its place. */
export interface OpenShiftRelease {
  /** `origin` has 1.1 to 1.5 and 3.6 to 3.11; `openshift-enterprise` has 3.1 to 3.11. */
  deploymentType?: "origin" | "openshift-enterprise";
  /** Such as `"3.11"`, `"v3.6.173.0.5"` or `"latest"`. Only the first two numbers count. */
  version?: string;
}

/** Options of {@link schedulerPriorities}. */
export interface SchedulerPrioritiesOptions extends OpenShiftRelease {
  /**
   * Add the priority `Zone`, which spreads a Service's pods over the node label `zone`.
   * @default true
   */
  zonesEnabled?: boolean;
  /**
   * The list to return as it is, even if empty, in place of the release's.
   * @default none
   */
  overrides?: readonly SchedulerPriority[] | null;
}

/** Options of {@link schedulerPredicates}. */
export interface SchedulerPredicatesOptions extends OpenShiftRelease {
  /**
   * Add the predicate `Region`, which keeps a Service's pods in one value of the label `region`.
   * @default true
   */
  regionsEnabled?: boolean;
  /**
   * The list to return as it is, even if empty, in place of the release's.
   * @default none
   */
  overrides?: readonly SchedulerPredicate[] | null;
}

/** Options of {@link schedulerPolicy}. */
export interface SchedulerPolicyOptions
  extends
    Omit<SchedulerPrioritiesOptions, "overrides">,
    Omit<SchedulerPredicatesOptions, "overrides"> {
  /**
   * Lists to use as they are, in place of the release's.
   * @default none
   */
  overrides?: {
    priorities?: readonly SchedulerPriority[] | null;
    predicates?: readonly SchedulerPredicate[] | null;
  } | null;
}

// Overrides make the release needless, so both are judged where they are looked up.
const RELEASE = { deploymentType: ANY, version: ANY, overrides: ANY };
const PRIORITIES: OptionRules<SchedulerPrioritiesOptions> = { ...RELEASE, ...ZONES };
const PREDICATES: OptionRules<SchedulerPredicatesOptions> = { ...RELEASE, ...REGIONS };
const POLICY: OptionRules<SchedulerPolicyOptions> = {
  ...PRIORITIES,
  ...PREDICATES,
  overrides: orNull(closed({ priorities: ANY, predicates: ANY })),
};

/**
 * The default scheduler priorities of an OpenShift release.
 *
 * @example The first release
 * ```ts
 * import { schedulerPriorities } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const priorities = schedulerPriorities({ deploymentType: "origin", version: "1.1" });
 * assert.deepEqual(priorities.map(({ name }) => name), [
 *   "LeastRequestedPriority",
 *   "BalancedResourceAllocation",
 *   "SelectorSpreadPriority",
 *   "Zone",
 * ]);
 * ```
 *
 * @param options The release, and whether to spread over zones.
 * @returns A fresh list, in the release's order.
 * @throws {InputError} If the release is unknown, or its version is given as a number.
 */
export function schedulerPriorities(options: SchedulerPrioritiesOptions): SchedulerPriority[] {
  return fromOptions(options, PRIORITIES, "priorities").priorities;
}

/**
 * The default scheduler predicates of an OpenShift release.
 *
 * @example Without regions
 * ```ts
 * import { schedulerPredicates } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const predicates = schedulerPredicates({
 *   deploymentType: "openshift-enterprise",
 *   version: "v3.11.170",
 *   regionsEnabled: false,
 * });
 * assert.deepEqual(predicates.at(-1), { name: "CheckVolumeBinding" });
 * ```
 *
 * @param options The release, and whether to keep a Service in one region.
 * @returns A fresh list, in the release's order.
 * @throws {InputError} If the release is unknown, or its version is given as a number.
 */
export function schedulerPredicates(options: SchedulerPredicatesOptions): SchedulerPredicate[] {
  return fromOptions(options, PREDICATES, "predicates").predicates;
}

/**
 * The whole default Policy of an OpenShift release: its predicates and its priorities.
 *
 * @example A release's predicates with priorities of your own
 * ```ts
 * import { schedulerPolicy } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const priorities = [{ name: "MostRequestedPriority", weight: 1 }];
 * const policy = schedulerPolicy({
 *   deploymentType: "origin",
 *   version: "3.11",
 *   overrides: { priorities },
 * });
 * assert.deepEqual(policy.priorities, priorities);
 * assert.equal(policy.predicates.at(-1)?.name, "Region");
 * ```
 *
 * @param options The release, zones and regions, and overrides for either list.
 * @returns The content of `scheduler.json`, which {@link convertSchedulerPolicy} takes.
 * @throws {InputError} If the release is unknown, or its version is given as a number.
 */
export function schedulerPolicy(options: SchedulerPolicyOptions): SchedulerPolicy {
  return fromOptions(options, POLICY);
}

function fromOptions<T extends Topology>(
  options: T,
  rules: OptionRules<T>,
  only?: PolicyList,
): SchedulerPolicy {
  const diagnostics = new Diagnostics();
  const given = diagnostics.field("Options", diagnostics.options(options, rules));
  const type = given.get("deploymentType").as("The deployment type");
  const lists = given.get("overrides");
  const overrides = only
    ? { [only]: lists }
    : { priorities: lists.get("priorities"), predicates: lists.get("predicates") };
  return lookUpPolicy(type, given.get("version").as("The version"), overrides, options);
}
