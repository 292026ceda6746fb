import { ANNOTATIONS, CPU, LABELS, MEMORY, NODE_TERM, POD_TERM, SIZE } from "./common_rules.ts";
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
import {
  choice,
  closed,
  complete,
  FLAG,
  integer,
  list,
  MAP,
  type MapRule,
  type Rule,
  type Scalar,
  TEXT,
} from "./rules.ts";
import { COUNT, CPU_FEATURE, MATCHER, SECONDS, TOLERATION, VM, WEIGHT } from "./vm_rules.ts";

export const BOOTLOADERS = ["bios", "efi", "efi-secure"] as const;
export const BOOTLOADER = choice(...BOOTLOADERS);

// A bare number here would be bytes, which nobody means.
const MEMORY_TEXT: Scalar = { ...MEMORY, types: ["string"] };
const SIZE_TEXT: Scalar = { ...SIZE, types: ["string"] };
const CPUS: Scalar = { ...CPU, types: ["string", "number"] };
const NAME: Scalar = { ...TEXT, expected: "a name" };

function affinity(rule: Record<string, Rule>): MapRule {
  const rules = list(closed({ ...rule, weight: WEIGHT }));
  return closed({ hard: rules, soft: rules });
}

const FIELDS: Record<keyof BuildVmOptions, Rule> = {
  name: TEXT,
  namespace: TEXT,
  labels: LABELS,
  annotations: ANNOTATIONS,
  runStrategy: TEXT,
  running: FLAG,
  memory: MEMORY_TEXT,
  memoryLimit: MEMORY_TEXT,
  guestMemory: MEMORY_TEXT,
  hugepageSize: SIZE_TEXT,
  cpuShares: CPUS,
  cpuLimit: CPUS,
  cpuCores: COUNT,
  cpuSockets: COUNT,
  cpuThreads: COUNT,
  cpuModel: TEXT,
  cpuFeatures: list({ ...CPU_FEATURE, shorthand: NAME }),
  machineType: TEXT,
  smbiosUuid: TEXT,
  bootloader: BOOTLOADER,
  headless: FLAG,
  tablets: list(INPUT),
  hostname: TEXT,
  subdomain: TEXT,
  architecture: TEXT,
  nodeSelector: LABELS,
  tolerations: list(TOLERATION),
  evictionStrategy: TEXT,
  terminationGracePeriodSeconds: SECONDS,
  affinity: affinity({ term: POD_TERM, topologyKey: TEXT }),
  antiAffinity: affinity({ term: POD_TERM, topologyKey: TEXT }),
  nodeAffinity: affinity({ term: NODE_TERM }),
  instancetype: { ...MATCHER, shorthand: NAME },
  preference: { ...MATCHER, shorthand: NAME },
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
    ports: list({ ...PORT, shorthand: integer(1, 65_535) }),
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
