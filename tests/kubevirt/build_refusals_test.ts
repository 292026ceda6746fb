import assert from "node:assert/strict";
import { buildVm } from "../../lib/kubevirt/mod.ts";
import { build, defining, messagesOf } from "./build_support.ts";

const DEFINED = "definition.spec.template.spec";
const domain = (domain) => ({ definition: defining({ domain }) });
const disk = (entry) => ({ disks: [{ pvc: "a", ...entry }] });
const dv = (entry) => ({ dataVolumes: [entry] });
const nic = (entry) => ({ interfaces: [entry] });
const near = (expression) => ({
  affinity: { hard: [{ term: { matchExpressions: [expression] } }] },
});
const account = { volume: { serviceAccount: { serviceAccountName: "a" } } };
const term = { matchLabels: { a: "b" } };

/** Options with one mistake, and what the one message must hold. */
const CASES = [
  [{ cpu_cores: 2 }, 'Unknown option "cpu_cores"; did you mean "cpuCores"?'],
  [{ resource_definition: {} }, '"definition"'],
  [{ cloudInit: { ssh_keys: [] } }, '"cloudInit.ssh_keys"; did you mean "sshKeys"'],
  [{ cloudInitNoCloud: { userDataSecretRef: {} } }, '"secretRef"'],
  [{ affinity: { soft: [{ term, topology_key: "a" }] } }, "affinity.soft[0].topology_key"],
  [disk({ boot_order: 1 }), '"disks[0].boot_order"; did you mean "bootOrder"'],
  [{ headless: "false" }, "headless: expected true or false, received text"],
  [{ cpuCores: "2" }, "cpuCores: expected a whole number"],
  [{ memory: 512 }, "memory: expected a quantity"],
  [{ disks: {} }, "disks: expected a list, received a map"],
  [{ disks: [{ image: 1 }] }, "disks[0].image: expected text"],
  [{ cloudInit: { user: "a" }, cloudInitNoCloud: {} }, "cloudInit with cloudInitNoCloud"],
  [{ cloudInit: { userData: "---\r\n#cloud-config\r\n" } }, "cloudInit.userData", "is first"],
  [{ cloudInitNoCloud: { userData: "```yaml\n#cloud-config\n" } }, "#cloud-config is first"],
  [{ definition: { kind: "Pod" } }, 'definition.kind "Pod"'],
  [
    { definition: { spec: { running: true, runStrategy: "Once" } } },
    "definition.spec.running with",
  ],
  [{ smbiosUuid: "1234" }, 'smbiosUuid "1234"'],

  [{ name: undefined }, "no name"],
  [{ name: "a".repeat(64) }, "name", "63"],
  [{ name: "Web", ...dv({ dataSource: "a" }) }, 'name "Web"'],
  [{ namespace: "a.b" }, 'namespace "a.b"'],
  [{ hostname: "a.b" }, 'hostname "a.b"'],
  [{ subdomain: "A" }, 'subdomain "A"'],
  [disk({ name: "a.b" }), 'disks[0].name "a.b"'],
  [nic({ name: "a.b" }), 'interfaces[0].name "a.b"'],
  [{ image: "a", ...disk({ name: "rootdisk" }) }, "disks[0].name with image"],
  [{ disks: [{ pvc: "a", name: "disk1" }, { pvc: "b" }] }, "disks[1] with disks[0].name"],
  [{ tablets: [{ name: "a" }, { name: "a" }] }, "tablets[1].name with tablets[0].name"],
  [{ tablets: [{}] }, "tablets[0]: it needs the field name"],
  [{ labels: { "a b": "c" } }, 'labels["a b"]'],
  [{ labels: { a: "b c" } }, 'labels.a "b c"'],
  [{ labels: { a: 1 } }, "labels.a", "quotes"],
  [{ labels: { "kubevirt.io/nodeName": "a" } }, "reserves"],

  [{ runStrategy: "always" }, 'runStrategy "always": expected Always'],
  [{ evictionStrategy: "" }, 'evictionStrategy ""'],
  [{ bootloader: "EFI" }, 'bootloader "EFI"'],
  [{ cpuFeatures: ["a", { name: "b", policy: "on" }] }, "cpuFeatures[1].policy"],
  [{ tablets: [{ name: "a", bus: "ps2" }] }, "tablets[0].bus"],

  [{ memory: "512m" }, 'memory "512m"', "1M"],
  [{ guestMemory: "0" }, 'guestMemory "0"'],
  [{ cpuShares: 0 }, "cpuShares", "above zero"],
  [{ cpuShares: 1.5, cpuLimit: "1" }, "cpuShares with cpuLimit"],
  [{ cpuCores: 0 }, "cpuCores 0"],
  [{ cpuThreads: 1.5 }, "cpuThreads 1.5"],
  [{ memory: "512Mi", hugepageSize: "1Gi" }, "memory with hugepageSize", "512Mi"],
  [
    { guestMemory: "3Mi", memoryLimit: "4Mi", hugepageSize: "2Mi" },
    "guestMemory with hugepageSize",
  ],
  [
    { memory: "2Gi", ...domain({ resources: { limits: { memory: "1Gi" } } }) },
    `memory with ${DEFINED}.domain.resources.limits.memory`,
  ],
  ...Object.entries({
    memory: "1G",
    memoryLimit: "1G",
    guestMemory: "1G",
    cpuShares: 1,
    cpuLimit: 1,
  })
    .concat([["cpuSockets", 1], ["cpuThreads", 1]])
    .map(([key, value]) => [{ instancetype: "a", [key]: value }, `${key} with instancetype`]),
  [{ preference: {} }, "preference: it needs name or inferFromVolume"],
  [{ instancetype: { inferFromVolume: "a" } }, 'instancetype.inferFromVolume "a"'],
  [{ image: "a", preference: { inferFromVolume: "rootdisk", kind: "b" } }, "with preference.kind"],
  [domain({ firmware: { bootloader: { efi: {} } } }), `${DEFINED}.domain.firmware`, "SMM"],
  [
    domain({ firmware: { bootloader: { bios: {}, efi: { secureBoot: false } } } }),
    "one bootloader",
  ],

  [disk({ disk: {}, lun: {} }), "disks[0].disk with disks[0].lun"],
  [disk({ disk: { bus: "ide" } }), 'disks[0].disk.bus "ide"'],
  [disk({ disk: { bus: "sata", readonly: true } }), "disks[0].disk.readonly with"],
  [disk({ disk: { bus: "scsi", pciAddress: "0000:81:00.1" } }), "disks[0].disk.pciAddress"],
  [
    { ...disk({ dedicatedIOThread: true }), defaults: { disks: [{ disk: { bus: "scsi" } }] } },
    "disks[0].dedicatedIOThread with defaults.disks[0].disk.bus",
  ],
  [{ disks: [{ lun: {}, image: "a" }] }, "disks[0].lun with disks[0].image"],
  [disk({ serial: "a b" }), "disks[0].serial"],
  [disk({ bootOrder: 0 }), "disks[0].bootOrder 0"],
  [
    { ...disk({ bootOrder: 1 }), ...nic({ bootOrder: 1 }) },
    "interfaces[0].bootOrder with disks[0].bootOrder",
  ],
  [disk({ image: "a" }), "disks[0].image with disks[0].pvc"],
  [{ disks: [{ volume: { secret: {}, sysprep: {} } }] }, "with disks[0].volume.sysprep"],
  [{ disks: [{ volume: { name: "a", secret: {} } }] }, "disks[0].volume.name"],
  [{ disks: [null, {}] }, "disks[1]: it has no volume"],
  [{ definition: defining({ volumes: [{ name: "a" }] }) }, `${DEFINED}.volumes[0]`],
  [{ disks: [{ volume: { containerDisk: { image: "a", path: "b" } } }] }, "absolute"],
  [{ disks: [account, account] }, "disks[1].volume.serviceAccount with disks[0]"],
  [{ disks: Array(257).fill({ pvc: "a" }) }, "disks[256]", "at most 256"],
  [{ image: "" }, 'image ""'],

  [dv({ size: "1Gi" }), "dataVolumes[0]: it needs a source"],
  [dv({ blank: true, dataSource: "a", size: "1Gi" }), "blank with dataVolumes[0].dataSource"],
  [dv({ source: { blank: {}, upload: {} }, size: "1Gi" }), "with dataVolumes[0].source.upload"],
  [dv({ blank: true, size: "1Gi", pvc: { storage: "1Gi" } }), "pvc with dataVolumes[0].size"],
  [dv({ blank: true }), "dataVolumes[0]", "size"],
  [dv({ blank: true, size: "1GB" }), 'dataVolumes[0].size "1GB"'],
  [dv({ blank: true, pvc: { storage: "0" } }), 'dataVolumes[0].pvc.storage "0"'],
  [dv({ clone: "a" }), "dataVolumes[0].clone: it needs a namespace"],
  [dv({ snapshot: "a/b/c" }), 'dataVolumes[0].snapshot "a/b/c"'],
  [dv({ http: "example.com/a", size: "1Gi" }), "dataVolumes[0].http"],
  [
    { definition: { spec: build(dv({ dataSource: "a" })).spec }, ...disk({ name: "dv0" }) },
    "definition.spec.dataVolumeTemplates[0]: no volume uses",
  ],

  [{ cloudInit: {} }, "cloudInit: it has neither"],
  [{ cloudInit: { user: "a", userData: "b" } }, "cloudInit.user with cloudInit.userData"],
  [{ cloudInit: { user: "a", secret: "b" } }, "cloudInit.user with cloudInit.secret"],
  [{ cloudInit: { networkData: "a", networkSecret: "b" } }, "with cloudInit.networkSecret"],
  [{ cloudInit: { userData: "é".repeat(1025) } }, "cloudInit.userData", "2050", "Secret"],
  [{ cloudInit: { user: "a", config: { a: "a".repeat(2048) } } }, "cloudInit.config", "Secret"],
  [{ cloudInitNoCloud: { networkDataBase64: btoa("a".repeat(2049)) } }, "Base64", "2049"],
  [{ cloudInitNoCloud: { userDataBase64: "a b" } }, "expected base64"],
  [
    { cloudInit: { user: "a" }, disks: [{ volume: { cloudInitNoCloud: { userData: "a" } } }] },
    "cloudInit with disks[0].volume.cloudInitNoCloud",
  ],

  [domain({ devices: { interfaces: [{ name: "a", bridge: {} }] } }), 'no network is named "a"'],
  [{ definition: defining({ networks: [{ name: "a", pod: {} }] }) }, 'no interface is named "a"'],
  [nic({ multus: "a", network: { pod: {} } }), "network with interfaces[0].multus"],
  [nic({ bridge: {}, sriov: {} }), "interfaces[0].bridge with interfaces[0].sriov"],
  [{ interfaces: [{}, { name: "b" }] }, "interfaces[1] with interfaces[0]", "one pod network"],
  [{ interfaces: [{}, { network: { multus: { networkName: "a", default: true } } }] }, "Multus"],
  ...["slirp", "passt", "macvtap"].map((key) => [nic({ [key]: {} }), `interfaces[0].${key}`]),
  [nic({ model: "vmxnet3" }), "interfaces[0].model"],
  [nic({ macAddress: "02:00:00:00:00:00:00:01" }), "interfaces[0].macAddress"],
  [nic({ ports: [22, 65_536] }), "interfaces[0].ports[1] 65536"],
  [nic({ ports: [{ port: 1, protocol: "SCTP" }] }), "ports[0].protocol"],
  [nic({ ports: [{ port: 1, name: "a" }, { port: 2, name: "a" }] }), "ports[1].name with"],

  [{ antiAffinity: { soft: [{ term, weight: 101 }] } }, "antiAffinity.soft[0].weight 101"],
  [near({ key: "a", operator: "In" }), "affinity.hard[0].term.matchExpressions[0]: In needs"],
  [near({ key: "a", operator: "Exists", values: ["b"] }), "takes no values"],
  [near({ key: "a", operator: "Gt", values: ["1"] }), 'operator "Gt"'],
  [{ nodeAffinity: { hard: [{ term: { matchFields: [] } }] } }, "nodeAffinity.hard[0]", "empty"],
  [{ accessCredentials: [{ sshSecret: "a", users: [] }] }, "accessCredentials[0].users"],
  [{ accessCredentials: [{ sshSecret: "a", users: ["b", "b"] }] }, "users: name each user only"],
  [{ accessCredentials: [{}] }, "accessCredentials[0]: it needs"],
  [{ accessCredentials: [{ sshSecret: "a", passwordSecret: "b" }] }, "sshSecret with"],
  [{ accessCredentials: [{ passwordSecret: "a", users: ["b"] }] }, "passwordSecret with"],
];

Deno.test("buildVm gives one message for one mistake, and names the option", () => {
  const wrong = CASES.flatMap(([options, ...parts]) => {
    const messages = messagesOf(() => build(options));
    const isRight = messages.length === 1 && parts.every((part) => messages[0].includes(part));
    return isRight ? [] : [{ parts, messages }];
  });
  assert.deepEqual(wrong, []);
});

Deno.test("buildVm lists every problem at once, in the order of the options", () => {
  const messages = messagesOf(() =>
    build({ disks: [{}, 7, { pvc: "A" }], memory: "2GB", colour: 1, running: "yes" })
  );
  assert.deepEqual(
    messages.map((message) => /^(?:Cannot use|Unknown option) ([^\s:;]+)/.exec(message)[1]),
    ["disks[0]", "disks[1]", "disks[2].pvc", "memory", '"colour"', "running"],
  );
});

Deno.test("buildVm never prints a password, a private key or user data", () => {
  const secret = "hunter2";
  for (
    const options of [
      { cloudInit: secret },
      { cloudInit: { password: [secret] } },
      { cloudInit: { [`password:${secret}`]: 1 } },
      { cloudInit: { password: secret.repeat(300) } },
      { cloudInit: { password: secret, userData: secret } },
      { cloudInit: { sshKeys: [`-----BEGIN OPENSSH PRIVATE KEY-----\n${secret}`] } },
      { cloudInitNoCloud: { userData: secret, userDataBase64: `${secret}!` } },
      dv({ http: `ftp://a:${secret}@example.com`, size: "1Gi" }),
    ]
  ) assert.doesNotMatch(messagesOf(() => build(options)).join(), /hunter2/);
});

Deno.test("buildVm refuses what is no map, a cycle, and input past the limits", () => {
  assert.match(messagesOf(() => buildVm())[0], /expected a map, received undefined/);
  const cycle = {};
  cycle.self = cycle;
  assert.match(messagesOf(() => build({ definition: cycle }))[0], /definition.self: it refers/);
  const nest = (levels, wrap) => Array.from({ length: levels }).reduce(wrap, {});
  assert.match(messagesOf(() => build(nest(300, (a) => ({ a }))))[0], /200 levels/);
  assert.match(messagesOf(() => build(nest(60, (a) => ({ a, b: a }))))[0], /64 MiB/);
  assert.match(messagesOf(() => build({ disks: new Array(2 ** 31) }))[0], /64 MiB/);
});
