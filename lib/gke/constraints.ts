// What a well-typed pool can still get wrong.

import { InputError } from "../core/errors.ts";
import { isDnsLabel, isLabel } from "../core/names.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { text } from "../core/rules.ts";
import { chosenAlternatives, ONE_OF, TOTAL_LIMITS, ZONE_LIMITS } from "./alternatives.ts";
import { scopeFault } from "./scopes.ts";
import { isVersionAlias, versionParts } from "./version.ts";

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
  ...Object.fromEntries(
    Object.keys(ONE_OF).map((path) => [path, (fields: Fields) => oneOfFault(path, fields)]),
  ),
  "name": (name) => !GKE_NAME.valid?.(name) && `expected ${GKE_NAME.expected}, received "${name}"`,
  "version": (version) =>
    version !== "" && !isVersionAlias(version) && versionParts(version).length === 0 &&
    `expected 1.33, 1.33.5, 1.33.5-gke.1200000, latest or -, received "${version}"`,
  "locations[]": (zone) =>
    !/^[a-z]+-[a-z\d]+-[a-z\d]+$/.test(zone) &&
    `expected a zone such as us-central1-a, received "${zone}"`,
  "autoscaling": autoscalingFault,
  "config": (config) => oneOfFault("config", config) ?? diskFault(config),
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
  "networkConfig.podIpv4CidrBlock": (block) =>
    !/^(((\d{1,3}\.){3}\d{1,3})?\/([12]?\d|3[0-2]))?$/.test(block) &&
    `expected a range such as 10.8.0.0/20, or its size as /20, received "${block}"`,
  "config.accelerators[]": ({ acceleratorType }) =>
    !acceleratorType && "an accelerator needs an acceleratorType",
};

function oneOfFault(path: string, fields: Fields): string | undefined {
  const [first, second] = chosenAlternatives(path, fields);
  return second && `give either ${first![0]} or ${second[0]}, not both`;
}

function autoscalingFault(autoscaling: Fields): string | undefined {
  if (autoscaling.enabled === false) return undefined;
  const kinds = chosenAlternatives("autoscaling", autoscaling);
  if (kinds.length > 1) return "give the limits either per zone or in total, not both";
  const [min, max] = kinds[0] === TOTAL_LIMITS ? TOTAL_LIMITS : ZONE_LIMITS;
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

/** Limits that are sound alone can clash with live ones. */
export function checkLimits({ autoscaling }: Fields): void {
  if (!autoscaling?.enabled) return;
  for (const [min, max] of [ZONE_LIMITS, TOTAL_LIMITS]) {
    const most = autoscaling[max] ?? 0;
    if (!(autoscaling[min] > most)) continue;
    const fault = `${min} (${autoscaling[min]}) would be more than ${max} (${most})`;
    throw new InputError(`Cannot use autoscaling: ${fault}; give both`);
  }
}
