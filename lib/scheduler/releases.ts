import { getOwn } from "../core/json.ts";
import { didYouMean } from "../core/suggest.ts";
import type { Field } from "./field.ts";

/** The names in a release's default Policy, in its order. */
type Release = Record<"priorities" | "predicates", readonly string[]>;

const BY_RESOURCES = ["LeastRequestedPriority", "BalancedResourceAllocation"];
const BY_NODE = ["NodePreferAvoidPodsPriority", "NodeAffinityPriority", "TaintTolerationPriority"];
const BY_PODS = ["SelectorSpreadPriority", "InterPodAffinityPriority"];
const PRIORITIES_3_1 = [...BY_RESOURCES, "SelectorSpreadPriority"];
const PRIORITIES_3_2 = [...PRIORITIES_3_1, "NodeAffinityPriority"];
const PRIORITIES_3_3 = [...PRIORITIES_3_2, "TaintTolerationPriority"];
const PRIORITIES_3_4 = [...PRIORITIES_3_1, ...BY_NODE, "InterPodAffinityPriority"];
const PRIORITIES_3_5 = [...BY_PODS, ...BY_RESOURCES, ...BY_NODE];

const POD_FITS = ["PodFitsHostPorts", "PodFitsResources", "NoDiskConflict"];
const COUNTS = ["MaxEBSVolumeCount", "MaxGCEPDVolumeCount"];
const VOLUME_CHECKS = ["NoVolumeZoneConflict", ...COUNTS];
const GENERAL = ["GeneralPredicates", "PodToleratesNodeTaints", "CheckNodeMemoryPressure"];
const PREDICATES_3_1 = [...POD_FITS, "MatchNodeSelector"];
const PREDICATES_3_2 = [...POD_FITS, "NoVolumeZoneConflict", "MatchNodeSelector", ...COUNTS];
const PREDICATES_3_3 = ["NoDiskConflict", ...VOLUME_CHECKS, ...GENERAL];
const PREDICATES_3_4 = [...PREDICATES_3_3, "CheckNodeDiskPressure", "MatchInterPodAffinity"];
const OTHERS = ["MatchInterPodAffinity", "NoDiskConflict", ...GENERAL, "CheckNodeDiskPressure"];
const PREDICATES_3_5 = [...VOLUME_CHECKS, ...OTHERS];
const WITH_AZURE = [...VOLUME_CHECKS, "MaxAzureDiskVolumeCount", ...OTHERS];
const PREDICATES_3_7 = [...WITH_AZURE, "NoVolumeNodeConflict"];
const PREDICATES_3_9 = [...WITH_AZURE, "CheckVolumeBinding"];

const TABLE = [
  // Enterprise, origin, priorities, predicates
  ["3.1", "1.1", PRIORITIES_3_1, PREDICATES_3_1],
  ["3.2", "1.2", PRIORITIES_3_2, PREDICATES_3_2],
  ["3.3", "1.3", PRIORITIES_3_3, PREDICATES_3_3],
  ["3.4", "1.4", PRIORITIES_3_4, PREDICATES_3_4],
  ["3.5", "1.5", PRIORITIES_3_5, PREDICATES_3_5],
  ["3.6", "3.6", PRIORITIES_3_5, PREDICATES_3_5],
  ["3.7", "3.7", PRIORITIES_3_5, PREDICATES_3_7],
  ["3.8", "3.8", PRIORITIES_3_5, PREDICATES_3_7],
  ["3.9", "3.9", PRIORITIES_3_5, PREDICATES_3_9],
  ["3.10", "3.10", PRIORITIES_3_5, PREDICATES_3_9],
  ["3.11", "3.11", PRIORITIES_3_5, PREDICATES_3_9],
] as const;

const COLUMNS = { "origin": 1, "openshift-enterprise": 0 } as const;
const LATEST = "3.11";

export const DEPLOYMENT_TYPES = ["origin", "openshift-enterprise"] as const;

/** The release that two fields name, or `undefined` once it has noted why there is none. */
export function findRelease(type: Field, version: Field): Release | undefined {
  const typed = typeof type.value === "string" ? type.value : "";
  const column: 0 | 1 | undefined = getOwn(COLUMNS, typed);
  if (column === undefined) {
    const expected = DEPLOYMENT_TYPES.join(" or ");
    if (typed) {
      type.fail(`must be ${expected}, not "${typed}"${didYouMean(typed, DEPLOYMENT_TYPES)}`);
    } else type.expected(expected);
  }
  if (typeof version.value === "number") {
    const advice = "put it in quotes, because an unquoted 3.10 arrives as 3.1";
    return version.fail(`is the number ${version.value}; ${advice}`);
  }
  const given = version.text('text such as "3.11"');
  if (given === undefined || column === undefined) return undefined;

  const short = given === "latest" ? LATEST : given.replace(/^v/, "").split(".", 2).join(".");
  const row = TABLE.find((row) => row[column] === short);
  if (row) return { priorities: row[2], predicates: row[3] };
  const known = TABLE.map((row) => row[column]).join(", ");
  const advice = /^4(\.|$)/.test(short)
    ? "; OpenShift 4 has profiles instead: use schedulerProfile, or keelson scheduler convert --profile"
    : "";
  const expected = `expected ${known} or latest${advice}`;
  return version.fail(`"${given}" is not a known release of ${typed}: ${expected}`);
}
