import type { Fields } from "../core/object.ts";
import type { OptionRules } from "../core/options.ts";
import { orNull, WORD } from "../core/rules.ts";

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
