import { checkKeys } from "../core/options.ts";
import { type Field, Findings } from "./field.ts";
import { Lookup } from "./lookup.ts";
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
  return fromOptions(
    options,
    ["zonesEnabled"],
    (lookup, given) => lookup.priorities(given.get("overrides"), given.get("zonesEnabled")),
  );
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
  return fromOptions(
    options,
    ["regionsEnabled"],
    (lookup, given) => lookup.predicates(given.get("overrides"), given.get("regionsEnabled")),
  );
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
  return fromOptions(options, ["zonesEnabled", "regionsEnabled"], (lookup, given) => {
    const overrides = given.get("overrides");
    checkKeys("override", overrides.given?.map() ?? {}, ["priorities", "predicates"]);
    const priorities = overrides.get("priorities");
    return lookup.policy({ priorities, predicates: overrides.get("predicates") }, given);
  });
}

function fromOptions<T>(
  options: unknown,
  switches: readonly string[],
  find: (lookup: Lookup, options: Field) => T,
): T {
  const findings = new Findings();
  const given = findings.options(options, ["deploymentType", "version", "overrides", ...switches]);
  const type = given.get("deploymentType").as("The deployment type");
  const found = find(new Lookup(type, given.get("version").as("The version")), given);
  findings.throwIfProblems();
  return found;
}
