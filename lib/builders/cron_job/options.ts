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
   * An image that has `deno` on its path.
   * @default "denoland/deno:2.9.6"
   */
  image?: string;
  /** Ends the call with a `CancelledError`. */
  signal?: AbortSignal;
}
