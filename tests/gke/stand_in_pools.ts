// What GKE does to a pool, written apart from the planner so that the two can disagree.

import { isFields } from "../../lib/core/json.ts";

const SCOPE = "https://www.googleapis.com/auth/";
const VERSIONS = ["1.34.1-gke.1000000", "1.33.5-gke.1200000", "1.32.9-gke.1010000"];
const MAPS = ["labels", "resourceLabels", "metadata", "sysctls"];

/** As protocol buffers become JSON: without what is false, zero or empty. */
export function onTheWire(value) {
  if (Array.isArray(value)) return value.map(onTheWire);
  if (!isFields(value)) return value;
  const isKept = ([key, member]) =>
    key === "cpuCfsQuota" ||
    (member && member.length !== 0 && !(typeof member === "string" && /UNSPECIFIED$/.test(member)));
  return Object.fromEntries(
    Object.entries(value).filter(isKept)
      .map(([key, member]) => [key, MAPS.includes(key) ? member : onTheWire(member)]),
  );
}

function resolveVersion(version = "-") {
  if (version === "latest") return VERSIONS[0];
  if (version === "-") return VERSIONS[1];
  return VERSIONS.find((known) => known.startsWith(version)) ?? version;
}

export function withDefaults(given, zones) {
  const { config = {} } = given;
  const scopes = config.oauthScopes ?? [`${SCOPE}devstorage.read_only`];
  const gpuTaint = { key: "nvidia.com/gpu", value: "present", effect: "NO_SCHEDULE" };
  const addsTaint = config.accelerators && !config.taints?.some(({ key }) => key === gpuTaint.key);
  const diskSizeGb = config.diskSizeGb ?? Number(config.bootDisk?.sizeGb ?? 100);
  const diskType = config.diskType ?? config.bootDisk?.diskType ?? "pd-balanced";
  return {
    locations: zones,
    management: { autoRepair: true, autoUpgrade: true },
    maxPodsConstraint: { maxPodsPerNode: "110" },
    upgradeSettings: { maxSurge: 1, strategy: "SURGE" },
    podIpv4CidrSize: 24,
    ...given,
    version: resolveVersion(given.version),
    networkConfig: { podRange: "pods", ...given.networkConfig, createPodRange: false },
    config: {
      machineType: "e2-medium",
      serviceAccount: "default",
      shieldedInstanceConfig: { enableIntegrityMonitoring: true },
      effectiveCgroupMode: "EFFECTIVE_CGROUP_MODE_V2",
      ...config,
      diskSizeGb,
      diskType,
      bootDisk: { ...config.bootDisk, diskType, sizeGb: `${diskSizeGb}` },
      imageType: (config.imageType ?? "cos_containerd").toUpperCase(),
      metadata: { "disable-legacy-endpoints": "true", ...config.metadata },
      oauthScopes: [...new Set([...scopes, `${SCOPE}logging.write`, `${SCOPE}monitoring`])].sort(),
      resourceLabels: {
        "goog-gke-node-pool-provisioning-model": "on-demand",
        ...config.resourceLabels,
      },
      taints: [...addsTaint ? [gpuTaint] : [], ...config.taints ?? []],
    },
  };
}

/** Nested objects are replaced, never merged. */
export function update(pool, { etag: _, ...request }) {
  const { config } = pool;
  for (const [field, value] of Object.entries(request)) {
    if (field === "nodeVersion") pool.version = resolveVersion(value);
    else if (field === "nodeNetworkConfig") pool.networkConfig = value;
    else if (/^(locations|upgradeSettings|nodeDrainConfig|queuedProvisioning)$/.test(field)) {
      pool[field] = value;
    } else if (field === "labels" || field === "resourceLabels") config[field] = value.labels;
    else if (field === "tags" || field === "taints") config[field] = value[field];
    else if (field === "imageType") config.imageType = value.toUpperCase();
    else if (field === "diskSizeGb") config.bootDisk.sizeGb = value;
    else if (field === "diskType") config.bootDisk.diskType = value;
    else config[field] = value;
  }
  config.diskSizeGb = Number(config.bootDisk.sizeGb);
  config.diskType = config.bootDisk.diskType;
}
