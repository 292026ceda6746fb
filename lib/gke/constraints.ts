// What a well-typed pool can still get wrong.

import { isDnsLabel, isLabel } from "../core/names.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { text } from "../core/rules.ts";
import { scopeFault } from "./scopes.ts";
import { isVersionAlias, versionParts } from "./version.ts";

export const ZONE_LIMITS = ["minNodeCount", "maxNodeCount"] as const;
export const TOTAL_LIMITS = ["totalMinNodeCount", "totalMaxNodeCount"] as const;

/** Fields of `config`, each with the field of `config.bootDisk` that says the same. */
export const DISK_TWINS = [["diskSizeGb", "sizeGb"], ["diskType", "diskType"]] as const;

/** For the name of a pool or of a cluster. */
export const GKE_NAME = text(
  'up to 40 lower-case letters, digits and "-", from a letter to a letter or digit',
  /^[a-z]([-a-z\d]{0,38}[a-z\d])?$/,
);

type Constraint = (value: Untyped) => string | false | undefined;

/** By path, with `[]` for any item. Each says what is wrong with the value, if anything. */
export const CONSTRAINTS: Record<string, Constraint> = {
  "name": (name) => !GKE_NAME.valid?.(name) && `expected ${GKE_NAME.expected}, received "${name}"`,
  "version": (version) =>
    version !== "" && !isVersionAlias(version) && versionParts(version).length === 0 &&
    `expected 1.33, 1.33.5, 1.33.5-gke.1200000, latest or -, received "${version}"`,
  "locations[]": (zone) =>
    !/^[a-z]+-[a-z\d]+-[a-z\d]+$/.test(zone) &&
    `expected a zone such as us-central1-a, received "${zone}"`,
  "autoscaling": autoscalingFault,
  "config": diskFault,
  "config.oauthScopes[]": scopeFault,
  "config.tags[]": (tag) =>
    !isDnsLabel(tag) && `expected lower-case letters, digits and "-", received "${tag}"`,
  "config.labels": (labels: Record<string, string>) => {
    const bad = Object.entries(labels).filter(([key, value]) => !isLabel(key, value));
    const shown = bad.map(([key, value]) => `"${key}=${value}"`).join(", ");
    return bad.length > 0 && `Kubernetes allows no label such as ${shown}`;
  },
  "config.taints[]": ({ key, value = "", effect }) => {
    if (!key || !effect) return "a taint needs a key and an effect";
    return !isLabel(key, value) && `Kubernetes allows no taint such as "${key}=${value}"`;
  },
  "config.accelerators[]": ({ acceleratorType }) =>
    !acceleratorType && "an accelerator needs an acceleratorType",
};

function autoscalingFault(autoscaling: Fields): string | undefined {
  if (autoscaling.enabled === false) return undefined;
  const kinds = [ZONE_LIMITS, TOTAL_LIMITS].filter((pair) => pair.some((at) => autoscaling[at]));
  if (kinds.length > 1) return "give the limits either per zone or in total, not both";
  const [min, max] = kinds[0] ?? ZONE_LIMITS;
  if (!(autoscaling[min] > autoscaling[max])) return undefined;
  return `${min} (${autoscaling[min]}) is more than ${max} (${autoscaling[max]})`;
}

/** Twins that disagree would undo each other, and replace the nodes on every run. */
function diskFault(config: Fields): string | undefined {
  const clash = DISK_TWINS.find(([flat, nested]) =>
    config[flat] && config.bootDisk?.[nested] && `${config[flat]}` !== config.bootDisk[nested]
  );
  return clash && `${clash[0]} and bootDisk.${clash[1]} disagree; make them equal or drop one`;
}
