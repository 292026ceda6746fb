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

const REGION = "projects/demo/regions/us-central1";

function expand(reference, parent) {
  return reference.includes("/")
    ? reference.replace(/^https:.*?\/v1\//, "").replace(/^(?!projects)/, "projects/demo/")
    : `${parent}/${reference}`;
}

/** The block counts only for a range that is to be created. */
function network({ createPodRange, podRange, podIpv4CidrBlock, ...given } = {}) {
  const block = createPodRange && podIpv4CidrBlock || "/14";
  return {
    ...given,
    ...given.network && { network: expand(given.network, "projects/demo/global/networks") },
    subnetwork: expand(given.subnetwork || "default", `${REGION}/subnetworks`),
    podRange: podRange || "gke-main-pods-0a1b2c3d",
    podIpv4CidrBlock: block.replace(/^\//, "10.8.0.0/"),
    podIpv4RangeUtilization: 0.001,
  };
}

function imageOf(imageType, given) {
  if (imageType.startsWith("CUSTOM")) return given;
  return { image: `gke-${imageType.toLowerCase()}`, imageProject: "gke-node-images" };
}

/** What GKE changes with every operation. Names that begin with `future` are in no API yet. */
export function stamps() {
  const etag = crypto.randomUUID();
  return { etag, futureStamp: etag, kubeletCertInfo: { tpmBootstrapCertExpireTime: etag } };
}

const RIVALS = [
  ["batchNodeCount", "batchPercentage"],
  ["standardRolloutPolicy", "autoscaledRolloutPolicy"],
  ["swapSizeGib", "swapSizePercent"],
  ["bootDiskProfile", "ephemeralLocalSsdProfile", "dedicatedLocalSsdProfile"],
  ["gcsUri", "gcpSecretManagerSecretUri"],
];

/** Why GKE would refuse this body, if it would. */
export function faultOf(body) {
  if (typeof body !== "object" || !body) return undefined;
  const keys = Object.keys(body).filter((key) => body[key] !== undefined);
  const [both] = RIVALS.filter((names) => names.filter((name) => keys.includes(name)).length > 1);
  if (both) return `Only one of ${both.join(", ")} may be set.`;
  const stray = keys.find((key) => /^(goog-gke|kubeletCertInfo|selfLink)/.test(key));
  if (stray) return `Cannot set "${stray}".`;
  if (body.nodeImageConfig && !/^custom/i.test(body.imageType)) return "An image needs CUSTOM.";
  if (body.strategy === "SURGE" && body.blueGreenSettings) return "SURGE has no such settings.";
  if (body.strategy === "BLUE_GREEN" && body.maxSurge) return "BLUE_GREEN has no surge.";
  return Object.values(body).map(faultOf).find(Boolean);
}

export function withDefaults(given, zones) {
  const { config = {} } = given;
  const imageType = (config.imageType ?? "cos_containerd").toUpperCase();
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
    ...stamps(),
    version: resolveVersion(given.version),
    networkConfig: network(given.networkConfig),
    config: {
      machineType: "e2-medium",
      serviceAccount: "default",
      shieldedInstanceConfig: { enableIntegrityMonitoring: true },
      effectiveCgroupMode: "EFFECTIVE_CGROUP_MODE_V2",
      ...config,
      diskSizeGb,
      diskType,
      bootDisk: { ...config.bootDisk, diskType, sizeGb: `${diskSizeGb}` },
      imageType,
      nodeImageConfig: imageOf(imageType, config.nodeImageConfig),
      futureSetting: { enabled: true },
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
export function update(pool, { etag: _, image, imageProject, ...request }) {
  const { config } = pool;
  for (const [field, value] of Object.entries(request)) {
    if (field === "nodeVersion") pool.version = resolveVersion(value);
    else if (field === "nodeNetworkConfig") Object.assign(pool.networkConfig, value);
    else if (
      /^(locations|upgradeSettings|nodeDrainConfig|queuedProvisioning|maintenancePolicy)$/.test(
        field,
      )
    ) {
      pool[field] = value;
    } else if (field === "labels" || field === "resourceLabels") config[field] = value.labels;
    else if (field === "tags" || field === "taints") config[field] = value[field];
    else if (field === "imageType") {
      config.imageType = value.toUpperCase();
      config.nodeImageConfig = imageOf(config.imageType, { image, imageProject });
    } else if (field === "diskSizeGb") config.bootDisk.sizeGb = value;
    else if (field === "diskType") config.bootDisk.diskType = value;
    else config[field] = value;
  }
  config.diskSizeGb = Number(config.bootDisk.sizeGb);
  config.diskType = config.bootDisk.diskType;
}
