import { isFields, toArray } from "../../core/json.ts";
import type { Untyped } from "../../core/object.ts";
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
import { expandItems } from "./layers.ts";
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

const INSTANCE = "spec.template.spec";
const DOMAIN = `${INSTANCE}.domain`;

export const toStrategy = (running: boolean): string => running ? "Always" : "Halted";
const toMatcher = (matcher: unknown): unknown => isFields(matcher) ? matcher : { name: matcher };
const toFeatures = (features: unknown[]): unknown => expandItems(features, "name");

/** The schema refuses a bare fraction. Like Kubernetes, this rounds up to a thousandth. */
function toCpus(cpus: number | string): string {
  if (typeof cpus === "string" || Number.isInteger(cpus)) return String(cpus);
  return `${Math.ceil(Number((cpus * 1000).toFixed(6)))}m`;
}

type Convert = (value: Untyped) => unknown;
type Plain = Rule & { places: readonly string[]; convert?: Convert };

function sets(places: string | string[], rule: Rule, convert?: Convert): Plain {
  return { ...rule, places: toArray(places), convert };
}

/** The options that only set a field of the VM. */
export const PLAIN = {
  name: sets("metadata.name", TEXT),
  namespace: sets("metadata.namespace", TEXT),
  labels: sets(["metadata.labels", "spec.template.metadata.labels"], VM_LABELS),
  annotations: sets(["metadata.annotations", "spec.template.metadata.annotations"], ANNOTATIONS),
  running: sets("spec.runStrategy", FLAG, toStrategy),
  runStrategy: sets("spec.runStrategy", TEXT),
  instancetype: sets("spec.instancetype", anyOf(MATCHER, NAME), toMatcher),
  preference: sets("spec.preference", anyOf(MATCHER, NAME), toMatcher),
  memory: sets(`${DOMAIN}.resources.requests.memory`, MEMORY_TEXT),
  memoryLimit: sets(`${DOMAIN}.resources.limits.memory`, MEMORY_TEXT),
  guestMemory: sets(`${DOMAIN}.memory.guest`, MEMORY_TEXT),
  hugepageSize: sets(`${DOMAIN}.memory.hugepages.pageSize`, SIZE_TEXT),
  cpuShares: sets(`${DOMAIN}.resources.requests.cpu`, CPUS, toCpus),
  cpuLimit: sets(`${DOMAIN}.resources.limits.cpu`, CPUS, toCpus),
  cpuCores: sets(`${DOMAIN}.cpu.cores`, CPU_COUNT),
  cpuSockets: sets(`${DOMAIN}.cpu.sockets`, CPU_COUNT),
  cpuThreads: sets(`${DOMAIN}.cpu.threads`, CPU_COUNT),
  cpuModel: sets(`${DOMAIN}.cpu.model`, TEXT),
  cpuFeatures: sets(`${DOMAIN}.cpu.features`, list(anyOf(CPU_FEATURE, NAME)), toFeatures),
  machineType: sets(`${DOMAIN}.machine.type`, TEXT),
  smbiosUuid: sets(`${DOMAIN}.firmware.uuid`, TEXT),
  headless: sets(`${DOMAIN}.devices.autoattachGraphicsDevice`, FLAG, (headless) => !headless),
  hostname: sets(`${INSTANCE}.hostname`, TEXT),
  subdomain: sets(`${INSTANCE}.subdomain`, TEXT),
  architecture: sets(`${INSTANCE}.architecture`, TEXT),
  nodeSelector: sets(`${INSTANCE}.nodeSelector`, VM_LABELS),
  tolerations: sets(`${INSTANCE}.tolerations`, list(TOLERATION)),
  evictionStrategy: sets(`${INSTANCE}.evictionStrategy`, TEXT),
  terminationGracePeriodSeconds: sets(`${INSTANCE}.terminationGracePeriodSeconds`, SECONDS),
};

const FIELDS: Record<keyof BuildVmOptions, Rule> = {
  ...PLAIN,
  bootloader: BOOTLOADER,
  tablets: list(INPUT),
  affinity: affinity({ term: POD_TERM, topologyKey: TEXT }),
  antiAffinity: affinity({ term: POD_TERM, topologyKey: TEXT }),
  nodeAffinity: affinity({ term: NODE_TERM }),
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
