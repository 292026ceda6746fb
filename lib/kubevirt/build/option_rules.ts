import {
  ANNOTATIONS,
  anyOf,
  choice,
  closed,
  complete,
  FLAG,
  integer,
  list,
  MAP,
  type MapRule,
  type Rule,
  type ScalarRule,
  TEXT,
} from "../../core/rules.ts";
import { CPU, MEMORY, NODE_TERM, POD_TERM, SIZE, VM_LABELS } from "./common_rules.ts";
import {
  CLAIM,
  CLAIM_FIELDS,
  CLOUD_INIT_SOURCE,
  DATA_SOURCE,
  DISK,
  INPUT,
  INTERFACE,
  NETWORK,
  PORT,
  SOURCE_REFERENCE,
  VOLUME,
} from "./device_rules.ts";
import type { BuildVmOptions } from "./options.ts";
import { CPU_COUNT, CPU_FEATURE, MATCHER, SECONDS, TOLERATION, VM, WEIGHT } from "./vm_rules.ts";

export const BOOTLOADERS = ["bios", "efi", "efi-secure"] as const;
export const BOOTLOADER = choice(...BOOTLOADERS);

// A bare number here would be bytes, which nobody means.
const MEMORY_TEXT: ScalarRule = { ...MEMORY, types: ["string"] };
const SIZE_TEXT: ScalarRule = { ...SIZE, types: ["string"] };
const CPUS: ScalarRule = { ...CPU, types: ["string", "number"] };
const NAME: ScalarRule = { ...TEXT, expected: "a name" };

function affinity(rule: Record<string, Rule>): MapRule {
  const rules = list(closed({ ...rule, weight: WEIGHT }));
  return closed({ hard: rules, soft: rules });
}

const FIELDS: Record<keyof BuildVmOptions, Rule> = {
  name: TEXT,
  namespace: TEXT,
  labels: VM_LABELS,
  annotations: ANNOTATIONS,
  runStrategy: TEXT,
  running: FLAG,
  memory: MEMORY_TEXT,
  memoryLimit: MEMORY_TEXT,
  guestMemory: MEMORY_TEXT,
  hugepageSize: SIZE_TEXT,
  cpuShares: CPUS,
  cpuLimit: CPUS,
  cpuCores: CPU_COUNT,
  cpuSockets: CPU_COUNT,
  cpuThreads: CPU_COUNT,
  cpuModel: TEXT,
  cpuFeatures: list(anyOf(CPU_FEATURE, NAME)),
  machineType: TEXT,
  smbiosUuid: TEXT,
  bootloader: BOOTLOADER,
  headless: FLAG,
  tablets: list(INPUT),
  hostname: TEXT,
  subdomain: TEXT,
  architecture: TEXT,
  nodeSelector: VM_LABELS,
  tolerations: list(TOLERATION),
  evictionStrategy: TEXT,
  terminationGracePeriodSeconds: SECONDS,
  affinity: affinity({ term: POD_TERM, topologyKey: TEXT }),
  antiAffinity: affinity({ term: POD_TERM, topologyKey: TEXT }),
  nodeAffinity: affinity({ term: NODE_TERM }),
  instancetype: anyOf(MATCHER, NAME),
  preference: anyOf(MATCHER, NAME),
  image: TEXT,
  disks: list(complete({ ...DISK.fields, volume: VOLUME, image: TEXT, pvc: TEXT }, {
    hints: {
      bus: "put it under disk, cdrom or lun",
      pciAddress: "put it under disk",
      size: "a disk that has a size belongs in dataVolumes",
    },
  })),
  dataVolumes: list(complete({
    ...DISK.fields,
    source: DATA_SOURCE,
    sourceRef: SOURCE_REFERENCE,
    http: TEXT,
    registry: TEXT,
    blank: FLAG,
    clone: TEXT,
    snapshot: TEXT,
    dataSource: TEXT,
    pvc: complete({ ...CLAIM.fields, storage: SIZE_TEXT }),
    size: SIZE_TEXT,
    ...CLAIM_FIELDS,
  }, {
    hints: {
      bus: "put it under disk, cdrom or lun",
      image: 'did you mean "registry"?',
      storage: 'did you mean "size"?',
    },
  })),
  interfaces: list(complete({
    ...INTERFACE.fields,
    ports: list(anyOf(PORT, integer(1, 65_535))),
    network: NETWORK,
    multus: TEXT,
  })),
  cloudInitNoCloud: CLOUD_INIT_SOURCE,
  cloudInit: closed({
    user: TEXT,
    password: TEXT,
    sshKeys: list(TEXT),
    config: MAP,
    userData: TEXT,
    secret: TEXT,
    networkData: TEXT,
    networkSecret: TEXT,
    configDrive: FLAG,
  }),
  accessCredentials: list(closed({ sshSecret: TEXT, passwordSecret: TEXT, users: list(TEXT) })),
  definition: VM,
  defaults: closed({
    disks: list(DISK),
    volumes: list(VOLUME),
    interfaces: list(INTERFACE),
    networks: list(NETWORK),
  }),
};

const IN_DEFINITION = "put the fields of a manifest under definition";
const ELSEWHERE = "it is an option of apply";

/** The types of the options. Their values are checked where they land in the VM. */
export const OPTIONS = closed(FIELDS, {
  hints: {
    apiVersion: IN_DEFINITION,
    kind: IN_DEFINITION,
    metadata: IN_DEFINITION,
    spec: IN_DEFINITION,
    inline: 'did you mean "definition"?',
    resource_definition: 'did you mean "definition"?',
    state: 'did you mean "runStrategy"?',
    cpu: 'did you mean "cpuCores"?',
    cpus: 'did you mean "cpuCores"?',
    ephemeral: "convert the VM with vmToInstance",
    template: "pass the VM from processTemplate as definition",
    wait: ELSEWHERE,
    dryRun: ELSEWHERE,
  },
});
