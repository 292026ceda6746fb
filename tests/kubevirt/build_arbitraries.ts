import * as fc from "fast-check";

const pick = fc.constantFrom;
const some = (fields, requiredKeys = []) => fc.record(fields, { requiredKeys });
const few = (item, minLength = 1) => fc.array(item, { minLength, maxLength: 3 });
const joined = (...parts) => fc.tuple(...parts).map((maps) => Object.assign({}, ...maps));
const word = fc.stringMatching(/^[a-z][a-z0-9]{0,7}$/);
const reference = fc.oneof(word, word.map((name) => `shared/${name}`));
const image = word.map((name) => `example.com/disks/${name}:1`);
const size = pick("1Gi", "20Gi", "1500M", "0.5Ti");
const prose = fc.string({ unit: "grapheme", minLength: 1, maxLength: 20 });
const labels = fc.dictionary(pick("app", "example.com/tier", "constructor"), pick("", "a", "v1.2"));

const explicitSize = some({
  memory: pick("1Gi", "2048Mi"),
  memoryLimit: pick("2Gi", "4Gi"),
  guestMemory: pick("1Gi", "2Gi"),
  hugepageSize: pick("2Mi", "512Mi"),
  cpuShares: pick(1, 0.5, 1.5, "250m"),
  cpuLimit: pick(2, 2.25, "4"),
  cpuCores: fc.integer({ min: 1, max: 64 }),
  cpuSockets: pick(1, 2),
  cpuThreads: pick(1, 2),
});
const matcher = (kind) => fc.oneof(word, some({ name: word, kind: pick(kind) }, ["name"]));

const machine = some({
  name: fc.oneof(word, word.map((name) => `${name}.lab`)),
  namespace: pick("default"),
  labels,
  annotations: fc.dictionary(pick("note", "Example.com/Owner"), prose),
  preference: matcher("VirtualMachinePreference"),
  cpuModel: pick("host-passthrough", "Skylake-Server"),
  cpuFeatures: few(fc.oneof(word, some({ name: word, policy: pick("force", "forbid") }, ["name"]))),
  machineType: pick("q35"),
  smbiosUuid: fc.uuid(),
  bootloader: pick("bios", "efi", "efi-secure"),
  headless: fc.boolean(),
  tablets: few(some({ bus: pick("virtio", "usb") }))
    .map((tablets) => tablets.map((tablet, i) => ({ name: `pen${i}`, ...tablet }))),
  hostname: word,
  subdomain: word,
  architecture: pick("amd64", "arm64"),
  nodeSelector: labels,
  tolerations: few(pick(
    { key: "gpu", operator: "Exists" },
    { key: "spot", value: "yes", effect: "NoExecute", tolerationSeconds: 0 },
  )),
  evictionStrategy: pick("None", "LiveMigrate", "LiveMigrateIfPossible", "External"),
  terminationGracePeriodSeconds: fc.nat(600),
  image,
}, ["name"]);

const expressions = few(fc.oneof(
  fc.record({ key: word, operator: pick("In", "NotIn"), values: few(word) }),
  fc.record({ key: word, operator: pick("Exists", "DoesNotExist") }),
));
const weight = fc.integer({ min: 1, max: 100 });
const rules = (rule) =>
  some({ hard: few(some(rule, ["term"]), 0), soft: few(some(rule, ["term"])) });
const podRules = rules({
  term: fc.oneof(
    pick({ matchLabels: { app: "db" } }),
    fc.record({ matchExpressions: expressions }),
  ),
  topologyKey: pick("topology.kubernetes.io/zone"),
  weight,
});
const nodeTerm = fc.oneof(
  fc.record({ matchExpressions: expressions }),
  pick(
    { matchExpressions: [{ key: "cores", operator: "Gt", values: ["8"] }] },
    { matchFields: [{ key: "metadata.name", operator: "In", values: ["node-1"] }] },
  ),
);

const device = joined(
  pick(
    {},
    { disk: {} },
    { disk: { bus: "scsi", readonly: true } },
    { disk: { bus: "virtio", pciAddress: "0000:81:00.1" }, dedicatedIOThread: true },
    { cdrom: {} },
    { cdrom: { bus: "scsi", tray: "closed" } },
  ),
  some({
    bootOrder: pick(1),
    serial: word,
    cache: pick("none", "writethrough"),
    io: pick("native"),
    errorPolicy: pick("report"),
    shareable: fc.boolean(),
    changedBlockTracking: fc.boolean(),
    blockSize: pick({ matchVolume: { enabled: true } }, {
      custom: { logical: 512, physical: 4096 },
    }),
    tag: word,
    name: pick("own"),
  }),
);
const disk = fc.oneof(
  joined(device, fc.record({ image })),
  joined(device, fc.record({ pvc: word })),
  joined(
    device,
    fc.record({
      volume: pick(
        { emptyDisk: { capacity: "2Gi" } },
        { secret: { secretName: "tls" } },
        { configMap: { name: "settings" } },
        { sysprep: { secret: { name: "answers" } } },
        { ephemeral: { persistentVolumeClaim: { claimName: "golden" } } },
        { containerDisk: { image: "example.com/a", path: "/disk/a.img" } },
      ),
    }),
  ),
  pick({ cdrom: {} }, { lun: { reservation: true }, pvc: "raw" }),
);

const claim = {
  accessModes: pick(["ReadWriteMany"], ["ReadWriteOnce"]),
  storageClassName: pick("", "fast"),
  volumeMode: pick("Block", "Filesystem"),
};
const sized = fc.oneof(
  some({ size, ...claim }, ["size"]),
  fc.record({ pvc: some({ storage: size, ...claim }, ["storage"]) }),
);
const filled = fc.oneof(
  fc.record({ registry: image }),
  pick(
    { blank: true },
    { http: "https://example.com/a.qcow2" },
    { registry: "oci-archive:///a.tar" },
    { source: { upload: {} } },
    { source: { s3: { url: "https://example.com/a", secretRef: "s3" } } },
  ),
);
const copied = fc.oneof(
  fc.record({ dataSource: reference }),
  pick({ clone: "os/a" }, { snapshot: "os/a" }, { sourceRef: { kind: "DataSource", name: "a" } }),
);
const dataVolume = fc.oneof(
  joined(device, filled, sized),
  joined(device, copied, fc.oneof(sized, some(claim))),
);

const card = some({
  model: pick("e1000", "e1000e", "igb", "ne2k_pci", "pcnet", "rtl8139", "virtio"),
  macAddress: pick("02:00:00:aa:bb:01", "02-00-00-AA-BB-02"),
  ports: few(fc.oneof(fc.integer({ min: 1, max: 65_535 }), pick({ port: 53, protocol: "UDP" }))),
  bootOrder: pick(1),
  acpiIndex: pick(1, 2),
  dhcpOptions: pick({ ntpServers: ["192.0.2.1"] }),
  state: pick("up", "down"),
  name: pick("own"),
});
const primary = joined(
  card,
  pick({}, { bridge: {} }, { passtBinding: {} }, { binding: { name: "l2" } }, {
    masquerade: {},
    network: { pod: { vmNetworkCIDR: "10.9.0.0/24" } },
    portRanges: [{ start: 80, end: 90, protocol: "TCP" }],
  }),
);
const secondary = joined(
  card,
  pick({}, { bridge: {} }, { sriov: {} }),
  fc.oneof(fc.record({ multus: reference }), pick({ network: { multus: { networkName: "lan" } } })),
);

const cloudInit = joined(
  fc.oneof(
    some({
      user: word,
      password: prose,
      sshKeys: few(word.map((key) => ` ssh-ed25519 ${key}\n`)),
      config: fc.record({ packages: few(prose) }),
    }, ["user"]),
    fc.record({ userData: prose }),
    fc.record({ secret: word }),
  ),
  pick({}, { networkData: "version: 2\n" }, { networkSecret: "net" }),
  some({ configDrive: fc.boolean() }),
);
const cloudInitNoCloud = joined(
  pick({ userData: "#!/bin/sh\n" }, { userDataBase64: "IyE=" }, { secretRef: { name: "boot" } }),
  pick({}, { networkData: "a" }, { networkDataBase64: "YQ==" }, {
    networkDataSecretRef: { name: "net" },
  }),
);

const definition = pick(
  { metadata: { name: "old", labels: { from: "definition" } }, spec: { running: false } },
  {
    apiVersion: "kubevirt.io/v1alpha3",
    kind: "VirtualMachine",
    status: { ready: true },
    spec: {
      template: {
        spec: {
          priorityClassName: "high",
          dnsPolicy: null,
          volumes: [{ name: "base", containerDisk: { image: "example.com/base" } }],
          domain: {
            firmware: { bootloader: { bios: { useSerial: true } } },
            devices: { rng: {}, disks: [{ name: "base" }] },
          },
        },
      },
    },
  },
);
const defaults = joined(
  pick({}, {
    disks: [{ name: "usual", disk: { bus: "scsi" }, cache: "none", serial: "one" }],
    volumes: [{ name: "usual", containerDisk: { image: "example.com/usual" } }],
  }),
  pick({}, { interfaces: [{ name: "lan", bridge: {}, model: "e1000e" }] }),
);

/** Gives each device that has a name or a boot order one that no other has. */
function makeUnique(options) {
  let count = 0;
  for (const list of ["disks", "dataVolumes", "interfaces"]) {
    for (const entry of options[list] ?? []) {
      count++;
      const needsName = list === "dataVolumes" && entry !== options[list][0];
      if (entry.name || needsName) entry.name = `own${count}`;
      if (entry.bootOrder) entry.bootOrder = count;
    }
  }
  return options;
}

/** Options that `buildVm` must accept. */
export const validOptions = joined(
  machine,
  fc.oneof(
    { weight: 3, arbitrary: explicitSize },
    fc.record({ instancetype: matcher("VirtualMachineInstancetype") }),
    pick({ image: "example.com/a", instancetype: { inferFromVolume: "rootdisk" } }),
  ),
  fc.oneof(
    some({ running: fc.boolean() }),
    fc.record({ runStrategy: pick("Always", "Halted", "Manual", "RerunOnFailure", "Once") }),
  ),
  fc.oneof(some({ cloudInit }), some({ cloudInitNoCloud })),
  some({
    affinity: podRules,
    antiAffinity: podRules,
    nodeAffinity: rules({ term: nodeTerm, weight }),
    disks: few(disk, 0),
    dataVolumes: few(dataVolume, 0),
    interfaces: fc.tuple(fc.array(primary, { maxLength: 1 }), few(secondary, 0)).map((l) =>
      l.flat()
    ),
    accessCredentials: few(fc.oneof(
      some({ sshSecret: word, users: pick(["ops"], ["ops", "root"]) }, ["sshSecret"]),
      fc.record({ passwordSecret: word }),
    )),
    definition,
    defaults,
  }),
).map((options) => makeUnique(JSON.parse(JSON.stringify(options))));
