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
export {
  type KubeSchedulerConfiguration,
  schedulerProfile,
  type SchedulerProfileName,
  type SchedulerProfileOptions,
} from "./configuration.ts";
export * from "./convert.ts";
export * from "./defaults.ts";
export * from "./facts.ts";
export type * from "./policy.ts";
