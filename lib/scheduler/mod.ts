/**
 * OpenShift's default scheduler policies, and their conversion to the configuration of today's
 * kube-scheduler. All are pure functions, and need no permission.
 *
 * @example Convert a release's Policy
 * ```ts
 * import { convertSchedulerPolicy, schedulerPolicy } from "@keelson/keelson/scheduler";
 * import assert from "node:assert/strict";
 *
 * const policy = schedulerPolicy({ deploymentType: "origin", version: "3.11" });
 * const { config } = convertSchedulerPolicy(policy, { drop: ["Region"] });
 * assert.equal(config.kind, "KubeSchedulerConfiguration");
 * ```
 *
 * @module
 */

export * from "../core/mod.ts";
export type { KubeSchedulerConfiguration, SchedulerProfileOptions } from "./configuration.ts";
export {
  convertSchedulerPolicy,
  type ConvertSchedulerPolicyOptions,
  type SchedulerConversion,
} from "./convert.ts";
export {
  type OpenShiftRelease,
  schedulerPolicy,
  type SchedulerPolicyOptions,
  schedulerPredicates,
  type SchedulerPredicatesOptions,
  schedulerPriorities,
  type SchedulerPrioritiesOptions,
} from "./defaults.ts";
export {
  schedulerPolicyFromFacts,
  schedulerPredicatesFromFacts,
  schedulerPrioritiesFromFacts,
} from "./facts.ts";
export type { SchedulerPolicy, SchedulerPredicate, SchedulerPriority } from "./policy.ts";
export { schedulerProfile, type SchedulerProfileName } from "./profile.ts";
