import type { Fields } from "../core/object.ts";
import type { Field } from "./field.ts";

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

export const PROFILE_OPTIONS = ["schedulerName", "kubeconfig"];

export type PluginSettings = Omit<KubeSchedulerConfiguration["profiles"][number], "schedulerName">;

export function buildConfiguration(
  settings: PluginSettings,
  options: Field,
): KubeSchedulerConfiguration {
  const schedulerName = options.get("schedulerName").given?.text() ?? "default-scheduler";
  const kubeconfig = options.get("kubeconfig").given?.text("a path");
  return {
    apiVersion: "kubescheduler.config.k8s.io/v1",
    kind: "KubeSchedulerConfiguration",
    ...kubeconfig && { clientConnection: { kubeconfig } },
    profiles: [{ schedulerName, ...settings }],
  };
}
