// Where GKE answers with something else than it was sent. Paths have `[]` for any item.

import { jsonEqual } from "../core/json.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { sameScopes } from "./scopes.ts";
import { withoutOwned } from "./server_owned.ts";

/** Whether two values mean the same; `undefined` if they may. */
export type Sameness = boolean | undefined;

/**
 * To GKE a blank here means "choose for me", so a blank is not managed. It fills these in wherever
 * they apply, so one that a live pool lacks is no proof of a difference.
 */
export const CHOSEN_IF_BLANK: readonly string[] = [
  "version",
  "locations",
  "config.machineType",
  "config.diskType",
  "config.diskSizeGb",
  "config.bootDisk.diskType",
  "config.bootDisk.sizeGb",
  "config.imageType",
  "config.oauthScopes",
  "maxPodsConstraint.maxPodsPerNode",
  "networkConfig.network",
  "networkConfig.subnetwork",
  "networkConfig.podRange",
  "networkConfig.podIpv4CidrBlock",
];

/** A zero here can mean none, or what the machine type comes with. */
export const ZERO_MAY_BE_DEFAULT: readonly string[] = [
  "config.advancedMachineFeatures.threadsPerCore",
  "config.ephemeralStorageLocalSsdConfig.localSsdCount",
  "config.localNvmeSsdBlockConfig.localSsdCount",
  "networkConfig.additionalNodeNetworkConfigs",
  "networkConfig.additionalPodNetworkConfigs[].maxPodsPerNode.maxPodsPerNode",
];

/** What it means that a live pool lacks the field, where that is not false, zero or empty. */
export const DEFAULTS: Fields = {
  "config.kubeletConfig.cpuCfsQuota": true,
  "config.localSsdEncryptionMode": "STANDARD_ENCRYPTION",
  "config.loggingConfig.variantConfig.variant": "DEFAULT",
  "config.reservationAffinity.consumeReservationType": "ANY_RESERVATION",
};

/** Each names another Google resource, by name, by path or by URL. */
const REFERENCES = [
  "config.accelerators[].acceleratorType",
  "config.bootDiskKmsKey",
  "config.nodeGroup",
  "config.reservationAffinity.values[]",
  "config.secondaryBootDisks[].diskImage",
  "config.storagePools[]",
  "networkConfig.additionalNodeNetworkConfigs[].network",
  "networkConfig.additionalNodeNetworkConfigs[].subnetwork",
  "networkConfig.additionalPodNetworkConfigs[].networkAttachment",
  "networkConfig.additionalPodNetworkConfigs[].subnetwork",
  "networkConfig.network",
  "networkConfig.subnetwork",
  "placementPolicy.policyName",
];

/** Lists whose order means nothing. */
export const UNORDERED: readonly string[] = [
  "config.accelerators",
  "config.reservationAffinity.values",
  "config.soleTenantConfig.nodeAffinities",
  "config.soleTenantConfig.nodeAffinities[].values",
  "config.storagePools",
];

/** The fields that have several spellings, and how to compare each. */
export const SPELLINGS: Record<string, (live: Untyped, desired: Untyped) => Sameness> = {
  ...Object.fromEntries(REFERENCES.map((path) => [path, sameReference])),
  "locations": sameSet,
  "config.tags": sameSet,
  "config.labels": (live, desired) => jsonEqual(withoutOwned("labels", live, desired), desired),
  "config.resourceLabels": (live, desired) =>
    jsonEqual(withoutOwned("resourceLabels", live, desired), desired),
  "config.taints": (live, desired) =>
    sameSet(withoutOwned("taints", live, desired).map(taintText), desired.map(taintText)),
  "config.oauthScopes": (live = [], desired) => sameScopes(live, desired),
  "config.imageType": sameInAnyCase,
  "config.diskType": sameInAnyCase,
  "config.bootDisk.diskType": sameInAnyCase,
  "config.minCpuPlatform": (live, desired) =>
    sameInAnyCase(live || "automatic", desired || "automatic"),
  "config.serviceAccount": sameAccount,
  "networkConfig.podIpv4CidrBlock": (live = "", desired) =>
    desired.startsWith("/") ? live.endsWith(desired) : live === desired,
};

function sameSet(live: readonly string[] = [], desired: readonly string[]): boolean {
  return new Set(live).symmetricDifference(new Set(desired)).size === 0;
}

function sameInAnyCase(live = "", desired: string): boolean {
  return live.toLowerCase() === desired.toLowerCase();
}

/** The shorter spelling must agree with the longer one in all that it says. */
function sameReference(live = "", desired: string): Sameness {
  const [actual, wanted] = [partsOf(live), partsOf(desired)];
  const clashes = Object.keys(wanted).filter((part) =>
    part in actual && actual[part] !== wanted[part]
  );
  // A project has an id and a number, and a family stands for its newest image.
  const mayBeOneProject = /^\d+$/.test(actual.projects) !== /^\d+$/.test(wanted.projects);
  const isDoubtful = (part: string): boolean =>
    part === "projects"
      ? mayBeOneProject
      : part === "name" && live !== "" && desired.includes("/family/");
  if (clashes.length === 0) return true;
  return clashes.every(isDoubtful) ? undefined : false;
}

function partsOf(reference: string): Fields {
  const scopes = reference.matchAll(
    /(?<![^/])(projects|regions|zones|locations|keyRings)\/([^/]+)/g,
  );
  const named = Object.fromEntries([...scopes].map(([, scope, name]) => [scope, name]));
  return { ...named, name: reference.split("/").at(-1) };
}

function sameAccount(live = "", desired: string): Sameness {
  const both = [live, desired].map((account) => account.split("/").at(-1) || "default");
  if (sameInAnyCase(both[0], both[1]!)) return true;
  // The default account has an address too, and every account has a number.
  const isDefault = (account: string): boolean => /^default$|-compute@developer\./.test(account);
  const mayBeOne = (both.includes("default") && both.every(isDefault)) || /^\d+$/.test(desired);
  return mayBeOne ? undefined : false;
}

function taintText({ key, value, effect }: Fields): string {
  return `${key}=${value ?? ""}:${effect}`;
}
