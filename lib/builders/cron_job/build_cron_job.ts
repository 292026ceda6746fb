import { checked } from "../../core/check.ts";
import { DURATION, toMilliseconds } from "../../core/duration.ts";
import { toArray } from "../../core/json.ts";
import type { Fields, KubeObject } from "../../core/object.ts";
import { type OptionRules, SIGNAL } from "../../core/options.ts";
import { Problems } from "../../core/problems.ts";
import { anyOf, closed, DNS_LABEL, dnsName, list, TEXT } from "../../core/rules.ts";
import { buildSecret } from "../build.ts";
import { PATH, PATHS } from "../options.ts";
import { bundle } from "./bundle.ts";
import { type BuildCronJobOptions, SCHEDULE, TIME_ZONE } from "./options.ts";
import { checkPodOptions, MAIN, POD_OPTIONS, podSpec } from "./pod.ts";
import { type Grants, parseGrants, type PolicyRule } from "./rules.ts";

const RBAC = "rbac.authorization.k8s.io";
const SCHEDULING_SECONDS = 600;

const OPTIONS: OptionRules<BuildCronJobOptions> = {
  // The controller adds 11 characters to name a Job, and that name must fit a label.
  name: dnsName(52),
  schedule: SCHEDULE,
  script: PATH,
  allow: anyOf(TEXT, list(TEXT)),
  namespace: DNS_LABEL,
  timeZone: TIME_ZONE,
  deadline: {
    ...DURATION,
    expected: "a duration of 1s or more, such as 90s or 5m",
    valid: (value) => !!DURATION.valid?.(value) && isDeadline(toMilliseconds(value)),
  },
  files: PATHS,
  ...POD_OPTIONS,
  signal: SIGNAL,
};

/**
 * Builds the objects that run a script in the cluster on a schedule: an account with just the rules
 * asked for, the bundled script in a Secret, and a locked-down CronJob that downloads nothing.
 * It runs `deno bundle`, and needs no cluster.
 *
 * @example Scale down every evening
 * ```ts ignore
 * import { apply, buildCronJob, connect } from "@keelson/keelson";
 *
 * const objects = await buildCronJob({
 *   name: "night",
 *   script: "night.ts",
 *   schedule: "0 20 * * *",
 *   timeZone: "Europe/Paris",
 *   allow: ["get,list:deploy", "get,patch:deploy/scale"],
 * });
 * await using cluster = await connect({ namespace: "shop" });
 * await apply(cluster, objects);
 * ```
 *
 * @param options The name, the script, the schedule and the rules.
 * @returns Manifests for `apply`.
 * @throws {InputError} With every bad option, or if the script cannot be bundled or passes 1 MiB.
 */
export async function buildCronJob(options: BuildCronJobOptions): Promise<KubeObject[]> {
  const grants = readOptions(options);
  const { name, namespace, script, files, signal } = options;
  const literals = script === undefined ? undefined : { [MAIN]: await bundle(script, signal) };
  const hasFiles = literals !== undefined || toArray(files ?? []).length > 0;
  // These files replace no live value, so an empty one does no harm.
  const contents = { namespace, literals, files, signal, strict: false };
  const subject = { kind: "ServiceAccount", name, ...namespace && { namespace } };
  const metadata = (): KubeObject["metadata"] => ({ name, ...namespace && { namespace } });
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: metadata() },
    ...boundRole("Role", metadata(), grants.namespaced, subject),
    // Its name is shared by all namespaces.
    ...boundRole("ClusterRole", { name: `${namespace}:${name}` }, grants.clusterWide, subject),
    ...hasFiles ? [await buildSecret({ name: scriptSecret(name), ...contents })] : [],
    {
      apiVersion: "batch/v1",
      kind: "CronJob",
      metadata: metadata(),
      spec: spec(options, hasFiles ? scriptSecret(name) : undefined),
    },
  ];
}

/** Not the CronJob's own name, which users tend to give to the Secret with its passwords. */
function scriptSecret(name: string): string {
  return `${name}-keelson-script`;
}

function isDeadline(ms: number): boolean {
  return ms >= 1000 && Number.isFinite(ms);
}

/** Throws with every problem at once. */
function readOptions(options: BuildCronJobOptions): Grants {
  const problems = new Problems();
  const rule = closed(OPTIONS, { required: ["name", "schedule"] });
  const usable = checked(options ?? {}, rule, [], problems) ?? {};
  const grants = parseGrants(toArray(usable.allow ?? []), problems);
  checkPodOptions(usable, problems);
  if (options?.script === undefined && options?.image === undefined) {
    problems.add("Give the script to run, or an image that holds it");
  }
  const [clusterWide] = grants.clusterWide;
  if (clusterWide && options.namespace === undefined) {
    problems.add(
      `Cannot allow ${clusterWide.resources} with no namespace: the kind is cluster-scoped, and a ClusterRoleBinding must say where its account is`,
    );
  }
  problems.throwIfAny();
  return grants;
}

function boundRole(
  kind: "Role" | "ClusterRole",
  metadata: KubeObject["metadata"],
  rules: PolicyRule[],
  subject: Fields,
): KubeObject[] {
  const apiVersion = `${RBAC}/v1`;
  // An empty Role takes away what an earlier build allowed.
  return kind === "ClusterRole" && rules.length === 0 ? [] : [
    { apiVersion, kind, metadata, rules },
    {
      apiVersion,
      kind: `${kind}Binding`,
      metadata: { ...metadata },
      roleRef: { apiGroup: RBAC, kind, name: metadata.name },
      subjects: [{ ...subject }],
    },
  ];
}

function spec(options: BuildCronJobOptions, filesSecret: string | undefined): Fields {
  const { schedule, timeZone, deadline = "1h" } = options;
  const seconds = Math.ceil(toMilliseconds(deadline) / 1000);
  return {
    schedule: schedule.trim(),
    ...timeZone && { timeZone },
    concurrencyPolicy: "Forbid",
    jobTemplate: {
      spec: {
        // The next run is the retry.
        backoffLimit: 0,
        // A Job's deadline deletes the pod and its log, so it is only for a pod that finds no node.
        activeDeadlineSeconds: seconds + SCHEDULING_SECONDS,
        template: { spec: { ...podSpec(options, filesSecret), activeDeadlineSeconds: seconds } },
      },
    },
  };
}
