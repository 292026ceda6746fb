import type { Duration } from "../../core/duration.ts";
import { type ScalarRule, text } from "../../core/rules.ts";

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

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const DAYS = "sun mon tue wed thu fri sat".split(" ");
const FIELDS: [least: number, most: number, names?: string[]][] = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12, MONTHS],
  [0, 6, DAYS],
];
const SHORT_ZONES = "CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET".split(" ");
const MACRO = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every (\d+(\.\d+)?[hms])+)$/;

/** The server would refuse a bad one too, but only after the account and its rules were written. */
export const SCHEDULE: ScalarRule = text(
  'minute, hour, day, month and weekday (0 to 6), as in "30 2 * * mon-fri", or a word such as @daily; a time zone has its own option',
  (schedule) => {
    const fields = schedule.trim().toLowerCase().split(/\s+/);
    return MACRO.test(schedule) || fields.length === FIELDS.length &&
        FIELDS.every((bounds, i) =>
          fields[i]?.split(",").every((item) => isRange(item, ...bounds))
        );
  },
);

export const TIME_ZONE: ScalarRule = text("a time zone such as Europe/Paris or UTC", (timeZone) => {
  try {
    // Unlike the server, Intl takes offsets, names in any case, and Java's PST, IST and the like.
    const known = new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
    return /^[A-Z]/.test(timeZone) && (timeZone.length !== 3 || SHORT_ZONES.includes(timeZone)) &&
      (known === timeZone || known.toLowerCase() !== timeZone.toLowerCase());
  } catch {
    return false;
  }
});

function isRange(item: string, least: number, most: number, names: string[] = []): boolean {
  const [isWellFormed, from, to = from] =
    /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/.exec(item) ?? [];
  if (from === undefined || to === undefined) return !!isWellFormed;
  const valueOf = (word: string): number =>
    /^\d+$/.test(word) ? Number(word) : least + names.indexOf(word);
  return least <= valueOf(from) && valueOf(from) <= valueOf(to) && valueOf(to) <= most;
}
