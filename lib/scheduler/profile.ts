import { check } from "../core/check.ts";
import { checkOptions } from "../core/options.ts";
import { choice } from "../core/rules.ts";
import {
  buildConfiguration,
  type KubeSchedulerConfiguration,
  type PluginSettings,
  PROFILE_OPTIONS,
  type SchedulerProfileOptions,
} from "./configuration.ts";

/** A value of `spec.profile` in OpenShift 4's cluster `Scheduler`. The first is its default. */
export type SchedulerProfileName = "LowNodeUtilization" | "HighNodeUtilization" | "NoScoring";

export const PROFILE_NAMES = ["LowNodeUtilization", "HighNodeUtilization", "NoScoring"] as const;

const SETTINGS: Record<SchedulerProfileName, PluginSettings> = {
  LowNodeUtilization: { plugins: {}, pluginConfig: [] },
  HighNodeUtilization: {
    plugins: {
      score: {
        disabled: [{ name: "NodeResourcesBalancedAllocation" }],
        enabled: [{ name: "NodeResourcesFit", weight: 5 }],
      },
    },
    pluginConfig: [
      { name: "NodeResourcesFit", args: { scoringStrategy: { type: "MostAllocated" } } },
    ],
  },
  NoScoring: {
    plugins: { preScore: { disabled: [{ name: "*" }] }, score: { disabled: [{ name: "*" }] } },
    pluginConfig: [],
  },
};

/**
 * The configuration that gives any kube-scheduler one of OpenShift 4's profiles.
 *
 * @example Pack pods onto few nodes
 * ```ts
 * import { schedulerProfile } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const config = schedulerProfile("HighNodeUtilization", { schedulerName: "packer" });
 * assert.equal(config.profiles[0]?.pluginConfig[0]?.args.scoringStrategy.type, "MostAllocated");
 * ```
 *
 * @param name The profile.
 * @param options The scheduler's name and kubeconfig.
 * @returns A fresh configuration.
 * @throws {InputError} If the profile is unknown, or an option is wrong.
 */
export function schedulerProfile(
  name: SchedulerProfileName,
  options: SchedulerProfileOptions = {},
): KubeSchedulerConfiguration {
  checkOptions(options, PROFILE_OPTIONS);
  check("profile", name ?? null, choice(...PROFILE_NAMES));
  return buildConfiguration(structuredClone(SETTINGS[name]), options);
}
