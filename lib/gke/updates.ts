import type { Fields, Untyped } from "../core/object.ts";

/** Fields that travel in one update. */
export interface UpdateGroup {
  /** Their paths in a pool. Each covers everything below it. */
  fields: readonly string[];
  replacesNodes: boolean;
}

function each(replacesNodes: boolean, ...fields: string[]): UpdateGroup[] {
  return fields.map((field) => ({ fields: [field], replacesNodes }));
}

function inConfig(names: string): string[] {
  return names.split(" ").map((name) => `config.${name}`);
}

/** In order: the settings that govern a roll of the nodes go ahead of what causes one. */
export const UPDATE_GROUPS: readonly UpdateGroup[] = [
  ...each(false, "upgradeSettings", "nodeDrainConfig", "maintenancePolicy", "locations"),
  ...each(false, ...inConfig("labels tags taints taintConfig")),
  // Google does not promise that the nodes outlive a change of resource labels.
  ...each(true, "config.resourceLabels", "version"),
  // Together, so that the nodes roll once.
  { fields: inConfig("imageType nodeImageConfig"), replacesNodes: true },
  {
    fields: inConfig("machineType diskType diskSizeGb bootDisk storagePools"),
    replacesNodes: true,
  },
  ...each(
    true,
    ...inConfig("workloadMetadataConfig kubeletConfig linuxNodeConfig windowsNodeConfig"),
    ...inConfig("containerdConfig gcfsConfig gvnic fastSocket confidentialNodes loggingConfig"),
    ...inConfig("resourceManagerTags consolidationDelay accelerators flexStart maxRunDuration"),
    "queuedProvisioning",
    "networkConfig.enablePrivateNodes",
    "networkConfig.networkPerformanceConfig",
  ),
];

const IN_PLACE = ["management", "autoscaling", ...UPDATE_GROUPS.flatMap(({ fields }) => fields)];

/** Whether only a new pool can have another value at this path. */
export function isImmutable(path: string): boolean {
  return !IN_PLACE.some((field) => isWithin(path.replaceAll("[]", ""), field));
}

export function isWithin(path: string, field: string): boolean {
  return path === field || path.startsWith(`${field}.`);
}

export function pathTo(parent: string, name: string): string {
  return parent ? `${parent}.${name}` : name;
}

export function valueAt(pool: Fields, path: string): Untyped {
  return path.split(".").reduce((value, name) => value?.[name], pool);
}

/** The part of an update request that gives `field` the value it has in `target`. */
export function updateFor(field: string, target: Fields): Fields {
  if (isWithin(field, "networkConfig")) {
    const { createPodRange: _, ...nodeNetworkConfig } = target.networkConfig;
    return { nodeNetworkConfig };
  }
  const value = valueAt(target, field);
  const name = field.replace("config.", "");
  switch (name) {
    case "version":
      return { nodeVersion: value };
    case "nodeImageConfig":
      return { imageType: target.config.imageType, ...value };
    case "diskSizeGb":
      return { diskSizeGb: `${value}` };
    case "labels":
    case "resourceLabels":
      return { [name]: { labels: value } };
    case "tags":
    case "taints":
      return { [name]: { [name]: value } };
    default:
      return { [name]: value };
  }
}
