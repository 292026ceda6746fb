import { check } from "../core/check.ts";
import type { Fields } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { choice, orNull, WORD } from "../core/rules.ts";

/** What `kube-scheduler --config` reads. */
export interface KubeSchedulerConfiguration {
  /** The version that Kubernetes has read since 1.25. */
  apiVersion: "kubescheduler.config.k8s.io/v1";
  /** Always `KubeSchedulerConfiguration`. */
  kind: "KubeSchedulerConfiguration";
  /** Present if the option `kubeconfig` was given. */
  clientConnection?: { kubeconfig: string };
  /** Keelson writes one profile. */
  profiles: {
    schedulerName: string;
    plugins: {
      [point in "preScore" | "score"]?: {
        disabled: { name: string }[];
        enabled?: { name: string; weight: number }[];
      };
    };
    pluginConfig: { name: string; args: Fields }[];
  }[];
  /** Present if the Policy had any. */
  extenders?: Fields[];
}

/** Options of {@link schedulerProfile}, which {@link convertSchedulerPolicy} takes too. */
export interface SchedulerProfileOptions {
  /**
   * What pods put in `spec.schedulerName` to be placed by this scheduler.
   * @default "default-scheduler"
   */
  schedulerName?: string;
  /**
   * The path of the scheduler's kubeconfig. Given `--config`, it ignores its flag `--kubeconfig`.
   * @default none, which suits a scheduler that uses its pod's service account
   */
  kubeconfig?: string;
}

export const PROFILE_OPTIONS: OptionRules<SchedulerProfileOptions> = {
  schedulerName: orNull(WORD),
  kubeconfig: orNull(WORD),
};

export type PluginSettings = Omit<KubeSchedulerConfiguration["profiles"][number], "schedulerName">;

export function buildConfiguration(
  settings: PluginSettings,
  { schedulerName, kubeconfig }: SchedulerProfileOptions,
): KubeSchedulerConfiguration {
  return {
    apiVersion: "kubescheduler.config.k8s.io/v1",
    kind: "KubeSchedulerConfiguration",
    ...kubeconfig && { clientConnection: { kubeconfig } },
    profiles: [{ schedulerName: schedulerName ?? "default-scheduler", ...settings }],
  };
}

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
