// Fields that rule each other out. A request that holds two is refused, so a live value must not
// ride along with a desired one that contradicts it.

import { isFields } from "../core/json.ts";
import type { Fields } from "../core/object.ts";

export const ZONE_LIMITS = ["minNodeCount", "maxNodeCount"] as const;
export const TOTAL_LIMITS = ["totalMinNodeCount", "totalMaxNodeCount"] as const;

type Alternative = readonly string[];

const SWAP = "config.linuxNodeConfig.swapConfig";
const SWAP_SIZES = [["swapSizeGib"], ["swapSizePercent"]];
const BLUE_GREEN = "upgradeSettings.blueGreenSettings";

/** By the path of their parent: every `oneof` of the protos, and what the API treats as one. */
export const ONE_OF: Record<string, readonly Alternative[]> = {
  "autoscaling": [ZONE_LIMITS, TOTAL_LIMITS],
  "config": [["spot"], ["preemptible"]],
  "config.linuxNodeConfig.customNodeInit.initScript": [
    ["gcsUri", "gcsGeneration"],
    ["gcpSecretManagerSecretUri"],
  ],
  [SWAP]: [["bootDiskProfile"], ["ephemeralLocalSsdProfile"], ["dedicatedLocalSsdProfile"]],
  [`${SWAP}.bootDiskProfile`]: SWAP_SIZES,
  [`${SWAP}.ephemeralLocalSsdProfile`]: SWAP_SIZES,
  [BLUE_GREEN]: [["standardRolloutPolicy"], ["autoscaledRolloutPolicy"]],
  [`${BLUE_GREEN}.standardRolloutPolicy`]: [["batchNodeCount"], ["batchPercentage"]],
};

/** By the path of their parent: a field that picks a mode, and the settings that each mode owns. */
const MODES: Record<string, [field: string, settings: Record<string, readonly string[]>]> = {
  "upgradeSettings": ["strategy", {
    SURGE: ["maxSurge", "maxUnavailable"],
    BLUE_GREEN: ["blueGreenSettings"],
  }],
  "config.bootDisk": ["diskType", {
    "hyperdisk-balanced": ["provisionedIops", "provisionedThroughput"],
  }],
  "config.confidentialNodes": ["enabled", { true: ["confidentialInstanceType"] }],
  "config.reservationAffinity": ["consumeReservationType", {
    SPECIFIC_RESERVATION: ["key", "values"],
  }],
};

/** False, zero or empty, which GKE cannot tell from absent. A map with no field is still there. */
export function isBlank(value: unknown): boolean {
  return !value || value === "0" || (Array.isArray(value) && value.length === 0);
}

/** The alternatives at `path` for which `fields` has a value. */
export function chosenAlternatives(path: string, fields: Fields): Alternative[] {
  return (ONE_OF[path] ?? []).filter((names) => names.some((name) => !isBlank(fields[name])));
}

/** Whether the field says something by being there, even with nothing in it. */
export function isChoice(path: string, name: string, value: unknown): boolean {
  return isFields(value) && !!ONE_OF[path]?.flat().includes(name);
}

/** The fields at `path` that have no place beside what `desired` gives. */
export function ruledOut(path: string, live: Fields, desired: Fields): string[] {
  const alternatives = ONE_OF[path] ?? [];
  // A limit of zero is a choice too, but `spot: false` is not.
  const chosen = chosenAlternatives(path, desired)[0] ??
    alternatives.find((names) => path === "autoscaling" && names.some((name) => name in desired));
  const rivals = chosen ? alternatives.filter((names) => names !== chosen).flat() : [];
  const [field = "", settings = {}] = MODES[path] ?? [];
  if (desired[field] === undefined || desired[field] === live[field]) return rivals;
  const stale = Object.entries(settings).filter(([mode]) => mode !== `${desired[field]}`);
  return [...rivals, ...stale.flatMap(([, names]) => names).filter((name) => !(name in desired))];
}
