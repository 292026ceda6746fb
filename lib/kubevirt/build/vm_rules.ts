import { pathOf } from "../../core/paths.ts";
import {
  ANNOTATIONS,
  choice,
  complete,
  DNS_LABEL,
  DNS_NAME,
  FLAG,
  integer,
  LABEL_KEY,
  LABELS,
  list,
  MAP,
  map,
  TEXT,
  text,
  WORD,
} from "../../core/rules.ts";
import { CPU, MEMORY, NODE_TERM, POD_TERM, SIZE, VM_LABELS, VM_NAME } from "./common_rules.ts";
import { DATA_VOLUME_TEMPLATE, DISK, INPUT, INTERFACE, NETWORK, VOLUME } from "./device_rules.ts";

export const HARD = "requiredDuringSchedulingIgnoredDuringExecution";
export const SOFT = "preferredDuringSchedulingIgnoredDuringExecution";

export const CPU_COUNT = integer(1);
export const WEIGHT = integer(1, 100);
export const SECONDS = integer(0);
export const RUN_STRATEGIES = ["Always", "Halted", "Manual", "RerunOnFailure", "Once"] as const;
export const EVICTION = choice("None", "LiveMigrate", "LiveMigrateIfPossible", "External");
export const UUID = text(
  "a UUID, such as 0f8b6c1e-3d52-4a7b-9c40-6e1d2a9b7f35",
  /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i,
);

export const CPU_FEATURE = complete({
  name: WORD,
  policy: choice("force", "require", "optional", "disable", "forbid"),
}, { required: ["name"] });

export const MATCHER = complete({
  name: DNS_NAME,
  kind: WORD,
  inferFromVolume: TEXT,
  inferFromVolumeFailurePolicy: choice("Reject", "Ignore"),
  revisionName: TEXT,
});

export const TOLERATION = complete({
  key: TEXT,
  operator: TEXT,
  value: TEXT,
  effect: TEXT,
  tolerationSeconds: { types: ["number", "bigint"], expected: "a whole number", valid: isWhole },
});

function isWhole(value: number | bigint): boolean {
  return typeof value === "bigint" || Number.isSafeInteger(value);
}

const POD_RULE = map({ labelSelector: POD_TERM, topologyKey: LABEL_KEY });
const POD_AFFINITY = map({
  [HARD]: list(POD_RULE),
  [SOFT]: list(map({ weight: WEIGHT, podAffinityTerm: POD_RULE })),
});
const NODE_AFFINITY = map({
  [HARD]: map({ nodeSelectorTerms: list(NODE_TERM) }),
  [SOFT]: list(map({ weight: WEIGHT, preference: NODE_TERM })),
});

const CREDENTIAL_SOURCE = map({ secret: map({ secretName: DNS_NAME }) });
const GUEST_AGENT = map({ users: list(WORD) }, {
  check(agent, problems): void {
    const { users = [] } = agent;
    const path = pathOf(agent, "users");
    if (users.length === 0) problems.lacks(path, "name at least one user who gets the keys");
    if (new Set(users).size < users.length) problems.refuse(path, "name each user only once");
  },
});
const CREDENTIAL = map({
  sshPublicKey: map({
    source: CREDENTIAL_SOURCE,
    propagationMethod: map({ qemuGuestAgent: GUEST_AGENT }),
  }),
  userPassword: map({ source: CREDENTIAL_SOURCE }),
});

const AMOUNTS = map({ memory: MEMORY, cpu: CPU });

const DOMAIN = map({
  resources: map({ requests: AMOUNTS, limits: AMOUNTS }),
  memory: map({ guest: MEMORY, hugepages: map({ pageSize: SIZE }) }),
  cpu: map({
    cores: CPU_COUNT,
    sockets: CPU_COUNT,
    threads: CPU_COUNT,
    model: TEXT,
    features: list(CPU_FEATURE),
  }),
  machine: map({ type: TEXT }),
  firmware: map({ uuid: UUID, bootloader: map({ bios: MAP, efi: map({ secureBoot: FLAG }) }) }),
  features: map({ smm: map({ enabled: FLAG }) }),
  launchSecurity: MAP,
  devices: map({
    disks: list(DISK),
    interfaces: list(INTERFACE),
    inputs: list(INPUT),
    autoattachGraphicsDevice: FLAG,
    autoattachPodInterface: FLAG,
  }),
});

const INSTANCE = map({
  domain: DOMAIN,
  volumes: list(VOLUME),
  networks: list(NETWORK),
  accessCredentials: list(CREDENTIAL),
  hostname: DNS_LABEL,
  subdomain: DNS_NAME,
  architecture: TEXT,
  nodeSelector: LABELS,
  tolerations: list(TOLERATION),
  evictionStrategy: EVICTION,
  terminationGracePeriodSeconds: SECONDS,
  affinity: map({
    podAffinity: POD_AFFINITY,
    podAntiAffinity: POD_AFFINITY,
    nodeAffinity: NODE_AFFINITY,
  }),
});

/** The parts of a VirtualMachine that are read or checked. Any other field passes through. */
export const VM = map({
  kind: choice("VirtualMachine"),
  metadata: map({
    name: VM_NAME,
    namespace: DNS_LABEL,
    labels: VM_LABELS,
    annotations: ANNOTATIONS,
  }),
  spec: map({
    running: FLAG,
    runStrategy: {
      ...choice(...RUN_STRATEGIES),
      valid: (value) => [...RUN_STRATEGIES, "WaitAsReceiver"].includes(value),
    },
    instancetype: MATCHER,
    preference: MATCHER,
    dataVolumeTemplates: list(DATA_VOLUME_TEMPLATE),
    template: map({
      metadata: map({ labels: VM_LABELS, annotations: ANNOTATIONS }),
      spec: INSTANCE,
    }),
  }),
});
