// The fields of a node pool in GKE's v1 API, as of its revision of 1 September 2026.

import { getOwn, isFields } from "../core/json.ts";

/** `map` holds text by key. `output` is GKE's to set, and is neither compared nor sent. */
type ScalarType = "text" | "flag" | "int32" | "int64" | "float" | "seconds" | "map" | "output";

/** A scalar, a choice of words, a list of one type, or a message. */
export type FieldType = ScalarType | ReadonlySet<string> | readonly [FieldType] | MessageType;

export interface MessageType {
  readonly [field: string]: FieldType;
}

export function isMessage(type: FieldType | undefined): type is MessageType {
  return isFields(type) && !(type instanceof Set);
}

export function itemType(type: FieldType | undefined): FieldType | undefined {
  return Array.isArray(type) ? type[0] : undefined;
}

export function fieldType(type: FieldType | undefined, field: string): FieldType | undefined {
  return isMessage(type) ? getOwn(type, field) : undefined;
}

function enumOf(words: string, prefix = ""): ReadonlySet<string> {
  return new Set(words.split(" ").map((word) => prefix + word));
}

function all(type: FieldType, fields: string): MessageType {
  return Object.fromEntries(fields.split(" ").map((field) => [field, type]));
}

const SWITCH: FieldType = { enabled: "flag" };
const MAX_PODS: FieldType = { maxPodsPerNode: "int64" };
const SECRET: MessageType = { gcpSecretManagerSecretUri: "text" };
const SWAP_SIZE: FieldType = { swapSizeGib: "int64", swapSizePercent: "int32" };
const EVICTION: FieldType = {
  ...all("text", "imagefsAvailable imagefsInodesFree nodefsAvailable nodefsInodesFree"),
  ...all("text", "memoryAvailable pidAvailable"),
};

const KUBELET: FieldType = {
  ...all("flag", "cpuCfsQuota insecureKubeletReadonlyPortEnabled singleProcessOomKill"),
  ...all("text", "containerLogMaxSize cpuCfsQuotaPeriod cpuManagerPolicy"),
  ...all("text", "imageMaximumGcAge imageMinimumGcAge"),
  ...all("int32", "containerLogMaxFiles evictionMaxPodGracePeriodSeconds maxParallelImagePulls"),
  ...all("int32", "imageGcHighThresholdPercent imageGcLowThresholdPercent"),
  ...all("int32", "shutdownGracePeriodCriticalPodsSeconds shutdownGracePeriodSeconds"),
  ...all(EVICTION, "evictionMinimumReclaim evictionSoft evictionSoftGracePeriod"),
  allowedUnsafeSysctls: ["text"],
  crashLoopBackOff: { maxContainerRestartPeriod: "text" },
  memoryManager: { policy: "text" },
  podPidsLimit: "int64",
  topologyManager: all("text", "policy scope"),
};

const LINUX: FieldType = {
  accurateTimeConfig: { enablePtpKvmTimeSync: "flag" },
  customNodeInit: {
    initScript: { ...SECRET, args: ["text"], gcsGeneration: "int64", gcsUri: "text" },
  },
  diskIoScheduler: all("text", "nodeAttachedDiskIoScheduler nodeSystemIoScheduler"),
  nodeVfioConfig: { dmaEntryLimit: "int32" },
  cgroupMode: enumOf("UNSPECIFIED V1 V2", "CGROUP_MODE_"),
  hugepages: all("int32", "hugepageSize1g hugepageSize2m"),
  nodeKernelModuleLoading: {
    policy: enumOf("POLICY_UNSPECIFIED ENFORCE_SIGNED_MODULES DO_NOT_ENFORCE_SIGNED_MODULES"),
  },
  swapConfig: {
    ...all(SWAP_SIZE, "bootDiskProfile ephemeralLocalSsdProfile"),
    dedicatedLocalSsdProfile: { diskCount: "int64" },
    enabled: "flag",
    encryptionConfig: { disabled: "flag" },
  },
  sysctls: "map",
  transparentHugepageDefrag: enumOf(
    "UNSPECIFIED ALWAYS DEFER DEFER_WITH_MADVISE MADVISE NEVER",
    "TRANSPARENT_HUGEPAGE_DEFRAG_",
  ),
  transparentHugepageEnabled: enumOf(
    "UNSPECIFIED ALWAYS MADVISE NEVER",
    "TRANSPARENT_HUGEPAGE_ENABLED_",
  ),
};

const CONTAINERD: FieldType = {
  privateRegistryAccessConfig: {
    certificateAuthorityDomainConfig: [{
      fqdns: ["text"],
      gcpSecretManagerCertificateConfig: { secretUri: "text" },
    }],
    enabled: "flag",
  },
  registryHosts: [{
    server: "text",
    hosts: [{
      ca: [SECRET],
      capabilities: [enumOf("UNSPECIFIED PULL RESOLVE PUSH", "HOST_CAPABILITY_")],
      client: [all(SECRET, "cert key")],
      dialTimeout: "seconds",
      header: [{ key: "text", value: ["text"] }],
      host: "text",
      overridePath: "flag",
    }],
  }],
  writableCgroups: SWITCH,
};

const ACCELERATOR: FieldType = {
  ...all("text", "acceleratorType gpuPartitionSize"),
  acceleratorCount: "int64",
  gpuDriverInstallationConfig: {
    gpuDriverVersion: enumOf("GPU_DRIVER_VERSION_UNSPECIFIED INSTALLATION_DISABLED DEFAULT LATEST"),
  },
  gpuSharingConfig: {
    gpuSharingStrategy: enumOf("GPU_SHARING_STRATEGY_UNSPECIFIED TIME_SHARING MPS"),
    maxSharedClientsPerGpu: "int64",
  },
};

const CONFIG: FieldType = {
  ...all("text", "machineType diskType imageType minCpuPlatform nodeGroup"),
  ...all("text", "serviceAccount bootDiskKmsKey"),
  ...all("int32", "diskSizeGb localSsdCount"),
  ...all("flag", "preemptible spot flexStart enableConfidentialStorage"),
  ...all("map", "labels resourceLabels metadata"),
  ...all("seconds", "consolidationDelay maxRunDuration"),
  ...all(["text"], "oauthScopes storagePools tags"),
  ...all(SWITCH, "fastSocket gcfsConfig gvnic"),
  accelerators: [ACCELERATOR],
  advancedMachineFeatures: {
    enableNestedVirtualization: "flag",
    performanceMonitoringUnit: enumOf(
      "PERFORMANCE_MONITORING_UNIT_UNSPECIFIED ARCHITECTURAL STANDARD ENHANCED",
    ),
    threadsPerCore: "int64",
  },
  bootDisk: { diskType: "text", ...all("int64", "provisionedIops provisionedThroughput sizeGb") },
  confidentialNodes: {
    confidentialInstanceType: enumOf("CONFIDENTIAL_INSTANCE_TYPE_UNSPECIFIED SEV SEV_SNP TDX"),
    enabled: "flag",
  },
  containerdConfig: CONTAINERD,
  effectiveCgroupMode: "output",
  ephemeralStorageLocalSsdConfig: all("int32", "dataCacheCount localSsdCount"),
  gpuDirectConfig: { gpuDirectStrategy: enumOf("GPU_DIRECT_STRATEGY_UNSPECIFIED RDMA") },
  kubeletConfig: KUBELET,
  linuxNodeConfig: LINUX,
  localNvmeSsdBlockConfig: { localSsdCount: "int32" },
  localSsdEncryptionMode: enumOf(
    "LOCAL_SSD_ENCRYPTION_MODE_UNSPECIFIED STANDARD_ENCRYPTION EPHEMERAL_KEY_ENCRYPTION",
  ),
  loggingConfig: {
    variantConfig: { variant: enumOf("VARIANT_UNSPECIFIED DEFAULT MAX_THROUGHPUT") },
  },
  nodeImageConfig: all("text", "image imageProject"),
  reservationAffinity: {
    consumeReservationType: enumOf(
      "UNSPECIFIED NO_RESERVATION ANY_RESERVATION SPECIFIC_RESERVATION",
    ),
    key: "text",
    values: ["text"],
  },
  resourceManagerTags: { tags: "map" },
  sandboxConfig: { type: enumOf("UNSPECIFIED GVISOR") },
  secondaryBootDisks: [{
    diskImage: "text",
    mode: enumOf("MODE_UNSPECIFIED CONTAINER_IMAGE_CACHE"),
  }],
  secondaryBootDiskUpdateStrategy: {},
  shieldedInstanceConfig: all("flag", "enableIntegrityMonitoring enableSecureBoot"),
  soleTenantConfig: {
    minNodeCpus: "int32",
    nodeAffinities: [{
      key: "text",
      operator: enumOf("OPERATOR_UNSPECIFIED IN NOT_IN"),
      values: ["text"],
    }],
  },
  taintConfig: {
    architectureTaintBehavior: enumOf("ARCHITECTURE_TAINT_BEHAVIOR_UNSPECIFIED NONE ARM"),
  },
  taints: [{
    ...all("text", "key value"),
    effect: enumOf("EFFECT_UNSPECIFIED NO_SCHEDULE PREFER_NO_SCHEDULE NO_EXECUTE"),
  }],
  windowsNodeConfig: { osVersion: enumOf("UNSPECIFIED LTSC2019 LTSC2022", "OS_VERSION_") },
  workloadMetadataConfig: { mode: enumOf("MODE_UNSPECIFIED GCE_METADATA GKE_METADATA") },
};

const NETWORK: FieldType = {
  ...all("flag", "createPodRange enablePrivateNodes"),
  ...all("text", "acceleratorNetworkProfile network podIpv4CidrBlock podRange subnetwork"),
  ...all("output", "networkTierConfig podIpv4RangeUtilization"),
  additionalNodeNetworkConfigs: [all("text", "network subnetwork")],
  additionalPodNetworkConfigs: [{
    ...all("text", "networkAttachment secondaryPodRange subnetwork"),
    maxPodsPerNode: MAX_PODS,
  }],
  networkPerformanceConfig: { totalEgressBandwidthTier: enumOf("TIER_UNSPECIFIED TIER_1") },
  podCidrOverprovisionConfig: { disable: "flag" },
};

export const NODE_POOL: MessageType = {
  ...all("text", "name version"),
  ...all("output", "status statusMessage conditions selfLink etag instanceGroupUrls"),
  ...all("output", "podIpv4CidrSize updateInfo autopilotConfig kubeletCertInfo"),
  autoscaling: {
    ...all("flag", "enabled autoprovisioned"),
    ...all("int32", "minNodeCount maxNodeCount totalMinNodeCount totalMaxNodeCount"),
    locationPolicy: enumOf("LOCATION_POLICY_UNSPECIFIED BALANCED ANY"),
  },
  bestEffortProvisioning: { enabled: "flag", minProvisionNodes: "int32" },
  config: CONFIG,
  initialNodeCount: "int32",
  locations: ["text"],
  maintenancePolicy: {
    exclusionUntilEndOfSupport: { enabled: "flag", ...all("output", "startTime endTime") },
  },
  management: { ...all("flag", "autoRepair autoUpgrade"), upgradeOptions: "output" },
  maxPodsConstraint: MAX_PODS,
  networkConfig: NETWORK,
  nodeDrainConfig: {
    ...all("seconds", "graceTerminationDuration pdbTimeoutDuration"),
    respectPdbDuringNodePoolDeletion: "flag",
  },
  placementPolicy: {
    ...all("text", "policyName tpuTopology"),
    type: enumOf("TYPE_UNSPECIFIED COMPACT"),
  },
  queuedProvisioning: SWITCH,
  upgradeSettings: {
    ...all("int32", "maxSurge maxUnavailable"),
    blueGreenSettings: {
      autoscaledRolloutPolicy: { waitForDrainDuration: "seconds" },
      nodePoolSoakDuration: "seconds",
      standardRolloutPolicy: {
        batchNodeCount: "int32",
        batchPercentage: "float",
        batchSoakDuration: "seconds",
      },
    },
    strategy: enumOf("NODE_POOL_UPDATE_STRATEGY_UNSPECIFIED BLUE_GREEN SURGE SHORT_LIVED"),
  },
};
