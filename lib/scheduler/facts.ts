import type { Fields } from "../core/object.ts";
import { checkOptions } from "../core/options.ts";
import type { SchedulerPolicyOptions } from "./defaults.ts";
import { Diagnostics, type Field } from "./field.ts";
import { lookUpPolicy, type PolicyList, REGIONS, type Topology, ZONES } from "./lookup.ts";
import type { SchedulerPolicy, SchedulerPredicate, SchedulerPriority } from "./policy.ts";

/**
 * {@link schedulerPriorities} for the Ansible variables of an OpenShift master.
 *
 * Each value comes from the first of its variables that is present:
 * - the type from `openshift.common.deployment_type` or `openshift_deployment_type`;
 * - the version from `openshift.common.short_version`, `openshift_release` or `openshift_version`;
 * - an override from `openshift_master_scheduler_priorities`,
 *   `openshift.master.scheduler_priorities` or `openshift_master_scheduler_current_priorities`.
 *
 * @example A master of OpenShift Origin 1.4
 * ```ts
 * import { schedulerPrioritiesFromFacts } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const priorities = schedulerPrioritiesFromFacts({
 *   openshift: { master: {}, common: { deployment_type: "origin" } },
 *   openshift_release: "v1.4.1",
 * });
 * assert.deepEqual(priorities[3], { name: "NodePreferAvoidPodsPriority", weight: 10000 });
 * ```
 *
 * @param variables The host's variables, with its facts gathered. `null` counts as missing.
 * @param options Whether to spread over zones.
 * @returns A fresh list, in the release's order.
 * @throws {InputError} If there are no facts, the host is no master, or the release is unknown.
 */
export function schedulerPrioritiesFromFacts(
  variables: Fields,
  options: Pick<SchedulerPolicyOptions, "zonesEnabled"> = {},
): SchedulerPriority[] {
  checkOptions(options, ZONES);
  return fromFacts(variables, ["priorities"], options).priorities;
}

/**
 * {@link schedulerPredicates} for the Ansible variables of an OpenShift master. It reads them as
 * {@link schedulerPrioritiesFromFacts} does, with overrides whose names end in `_predicates`.
 *
 * @param variables The host's variables, with its facts gathered. `null` counts as missing.
 * @param options Whether to keep a Service in one region.
 * @returns A fresh list, in the release's order.
 * @throws {InputError} If there are no facts, the host is no master, or the release is unknown.
 */
export function schedulerPredicatesFromFacts(
  variables: Fields,
  options: Pick<SchedulerPolicyOptions, "regionsEnabled"> = {},
): SchedulerPredicate[] {
  checkOptions(options, REGIONS);
  return fromFacts(variables, ["predicates"], options).predicates;
}

/**
 * The Policy made of {@link schedulerPredicatesFromFacts} and {@link schedulerPrioritiesFromFacts}.
 *
 * @param variables The host's variables, with its facts gathered. `null` counts as missing.
 * @param options Whether to spread over zones, and to keep a Service in one region.
 * @returns The content of the master's `scheduler.json`.
 * @throws {InputError} If there are no facts, the host is no master, or the release is unknown.
 */
export function schedulerPolicyFromFacts(
  variables: Fields,
  options: Pick<SchedulerPolicyOptions, "zonesEnabled" | "regionsEnabled"> = {},
): SchedulerPolicy {
  checkOptions(options, { ...ZONES, ...REGIONS });
  return fromFacts(variables, ["priorities", "predicates"], options);
}

function fromFacts(variables: unknown, lists: PolicyList[], options: Topology): SchedulerPolicy {
  const diagnostics = new Diagnostics();
  const host = diagnostics.field("Host variables", variables);
  const openshift = host.get("openshift");
  const master = openshift.get("master");
  // Releases that take the type from the inventory need no facts for their defaults.
  const inventoryType = host.get("openshift_deployment_type").given;
  if (openshift.given && !master.given) master.fail("is missing: the host is not a master");
  if (!openshift.given && !inventoryType) {
    openshift.fail("is missing: gather the OpenShift facts first");
  }
  diagnostics.throwIfAny();

  const common = openshift.get("common");
  const version = common.get("short_version").given ?? host.get("openshift_release").given ??
    host.get("openshift_version").given ??
    diagnostics.field(
      "The version (openshift.common.short_version, openshift_release or openshift_version)",
      undefined,
    );
  const override = (list: string): Field =>
    host.get(`openshift_master_scheduler_${list}`).given ?? master.get(`scheduler_${list}`).given ??
      host.get(`openshift_master_scheduler_current_${list}`);
  const overrides = Object.fromEntries(lists.map((list) => [list, override(list)]));
  const type = common.get("deployment_type");
  return lookUpPolicy(type.given ?? inventoryType ?? type, version, overrides, options);
}
