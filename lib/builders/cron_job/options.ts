import type { Duration } from "../../core/duration.ts";

/** Options of {@link buildCronJob}. */
export interface BuildCronJobOptions {
  /** The name of the CronJob and of what comes with it, in up to 52 characters. */
  name: string;
  /** When to run, such as `"30 2 * * *"` or `"@hourly"`. */
  schedule: string;
  /**
   * The script's file. It is bundled with what it imports.
   * @default none, which needs an `image` whose own entry point does the work
   */
  script?: string | URL;
  /**
   * What the script's account may do, each as `VERBS:KINDS`: `"get,list:pods,deploy"`,
   * `"patch:deploy/scale"`, `"get:certificates.cert-manager.io"`.
   * @default nothing
   */
  allow?: string | readonly string[];
  /**
   * The objects' namespace. Allowing a cluster-scoped kind needs it.
   * @default none, so that `apply` chooses it
   */
  namespace?: string;
  /**
   * The time zone of the schedule, and of the script's dates.
   * @default the cluster's for the schedule, which is usually UTC
   */
  timeZone?: string;
  /**
   * How long a run may take before its pod is stopped.
   * @default "1h"
   */
  deadline?: Duration;
  /**
   * Secrets whose keys become environment variables.
   * @default none
   */
  secrets?: string | readonly string[];
  /**
   * Files to put beside the script, given as for {@link buildSecret}.
   * @default none
   */
  files?: string | URL | readonly (string | URL)[];
  /**
   * Plain environment variables. They win over those of `secrets`.
   * @default none
   */
  env?: Record<string, string>;
  /**
   * PersistentVolumeClaims to mount, each as `CLAIM:/PATH`, or `CLAIM:/PATH:ro` to only read it.
   * @default none
   */
  claims?: string | readonly string[];
  /**
   * What the pod asks for and may use, such as `{ limits: { memory: "2Gi" } }`.
   * @default requests of 100m of CPU and 128Mi of memory, and a limit of 512Mi
   */
  resources?: { requests?: Record<string, string>; limits?: Record<string, string> };
  /**
   * The id of the pod's user and group, or `"cluster"` where the cluster assigns one, as OpenShift
   * does.
   * @default 1993, the user `deno` of the default image
   */
  runAs?: number | "cluster";
  /**
   * An image that has `deno` on its path.
   * @default "denoland/deno:2.9.6"
   */
  image?: string;
  /** Ends the call with a `CancelledError`. */
  signal?: AbortSignal;
}
