import assert from "node:assert/strict";
import { parseDocuments } from "../../lib/manifests/documents.ts";
import { build, defining, instanceOf } from "./build_support.ts";

const HARD = "requiredDuringSchedulingIgnoredDuringExecution";
const SOFT = "preferredDuringSchedulingIgnoredDuringExecution";
const VIRTIO = { disk: { bus: "virtio" } };
const OS = defining({
  volumes: [{ name: "os", containerDisk: { image: "old", path: "/a" } }],
  domain: { devices: { disks: [{ name: "os", disk: { bus: "sata" }, cache: "none" }] } },
});

Deno.test("buildVm writes CPUs as quantities, rounding up to a thousandth", () => {
  const cpus = [2, 0.5, 1.5, 1.1, 0.07, 1 / 3, "0.5"]
    .map((cpuShares) => instanceOf({ cpuShares }).domain.resources.requests.cpu);
  assert.deepEqual(cpus, ["2", "500m", "1500m", "1100m", "70m", "334m", "0.5"]);
});

Deno.test("buildVm takes null for left out, and keeps the positions of later entries", () => {
  assert.deepEqual(build({ memory: null, disks: null, labels: undefined }), build({}));
  const { volumes } = instanceOf({ disks: [undefined, { pvc: "a", image: null }] });
  assert.deepEqual(volumes, [{ name: "disk1", persistentVolumeClaim: { claimName: "a" } }]);
});

Deno.test("buildVm fills in memory only when nothing sizes the VM", () => {
  const limited = defining({ domain: { resources: { limits: { memory: "1Gi" } } } });
  for (const options of [{ memoryLimit: "1Gi" }, { instancetype: "a" }, { definition: limited }]) {
    assert.equal(instanceOf(options).domain.resources?.requests, undefined);
  }
});

Deno.test("buildVm lets nothing override the instance's own label, and no key is special", () => {
  const labels = { "kubevirt.io/vm": "other", constructor: "a" };
  const definition = JSON.parse('{"spec":{"__proto__":{"a":1}}}');
  const { spec } = build({ labels, annotations: { a: "" }, definition });
  assert.deepEqual(spec.template.metadata, {
    labels: { "kubevirt.io/vm": "vm", constructor: "a" },
    annotations: { a: "" },
  });
  assert.match(JSON.stringify(spec), /"__proto__":\{"a":1\}/);
});

Deno.test("buildVm modernises a definition, and judges only what is not overridden", () => {
  const definition = {
    apiVersion: "kubevirt.io/v1alpha3",
    metadata: { name: "${NAME}" },
    spec: { running: false, instancetype: { inferFromVolume: "gone" } },
    status: {},
  };
  const vm = build({ definition, instancetype: "u1.small" });
  assert.deepEqual(vm, build({ runStrategy: "Halted", instancetype: { name: "u1.small" } }));
  assert.equal(build({ definition, instancetype: "a", running: true }).spec.runStrategy, "Always");
});

Deno.test("buildVm's bootloader ousts the definition's, and Secure Boot brings SMM", () => {
  const definition = defining({ domain: { firmware: { serial: "a", bootloader: { bios: {} } } } });
  const { firmware, features } = instanceOf({ definition, bootloader: "efi-secure" }).domain;
  assert.deepEqual(firmware, { serial: "a", bootloader: { efi: { secureBoot: true } } });
  assert.deepEqual(features, { smm: { enabled: true } });
});

Deno.test("buildVm merges a disk of the same name, and replaces its volume if given a source", () => {
  const kept = instanceOf({ definition: OS, disks: [{ name: "os", bootOrder: 1, cdrom: {} }] });
  assert.deepEqual(kept.domain.devices.disks, [
    { name: "os", cache: "none", bootOrder: 1, cdrom: { bus: "sata" } },
  ]);
  assert.deepEqual(kept.volumes, OS.spec.template.spec.volumes);
  const replaced = instanceOf({ definition: OS, disks: [{ name: "os", image: "new" }] });
  assert.deepEqual(replaced.volumes, [{ name: "os", containerDisk: { image: "new" } }]);
});

Deno.test("buildVm fills in no bus for a LUN, or for a disk of the definition alone", () => {
  const definition = defining({
    volumes: [{ name: "a", emptyDisk: { capacity: "1Gi" } }],
    domain: { devices: { disks: [{ name: "a" }] } },
  });
  const { domain, volumes } = instanceOf({
    definition,
    disks: [{ lun: {}, pvc: "b" }, { cdrom: {} }],
  });
  assert.deepEqual(domain.devices.disks, [
    { name: "a" },
    { name: "disk0", lun: {} },
    { name: "disk1", cdrom: { bus: "sata" } },
  ]);
  assert.deepEqual(volumes.map(({ name }) => name), ["a", "disk0"]);
});

Deno.test("buildVm's defaults never add a second choice, or repeat what must be unique", () => {
  const { domain, volumes, networks } = instanceOf({
    defaults: {
      disks: [
        {
          name: "a",
          bootOrder: 1,
          serial: "s",
          disk: { pciAddress: "0000:81:00.1" },
          io: "native",
        },
        { cdrom: {}, io: "threads", cache: "none" },
      ],
      volumes: [{ name: "a", containerDisk: { image: "base" } }],
      interfaces: [{ masquerade: {}, macAddress: "02:00:00:00:00:01", model: "igb" }],
      networks: [{ pod: {} }],
    },
    disks: [{}, { pvc: "p", lun: {} }],
    interfaces: [{ multus: "lan", sriov: {} }],
  });
  assert.deepEqual(domain.devices, {
    disks: [
      { name: "disk0", ...VIRTIO, io: "native", cache: "none" },
      { name: "disk1", lun: {}, io: "native", cache: "none" },
    ],
    interfaces: [{ name: "net0", sriov: {}, model: "igb" }],
  });
  assert.deepEqual(volumes, [
    { name: "disk0", containerDisk: { image: "base" } },
    { name: "disk1", persistentVolumeClaim: { claimName: "p" } },
  ]);
  assert.deepEqual(networks, [{ name: "net0", multus: { networkName: "lan" } }]);
});

Deno.test("buildVm pairs a default disk with the volume of its name, or else the first", () => {
  const volumes = ["x", "b"].map((name) => ({ name, containerDisk: { image: name } }));
  const defaults = { disks: [{ name: "a" }, { name: "b" }], volumes };
  assert.deepEqual(instanceOf({ defaults }).volumes, [{ ...volumes[0], name: "a" }, volumes[1]]);
});

Deno.test("buildVm keeps a claim's class and mode, and clones from the VM's namespace", () => {
  const pvc = { storage: "1Gi", storageClassName: "", volumeMode: "Block" };
  const dataVolumes = [{ clone: "a", pvc }, { name: "b", snapshot: "os/b" }, {
    name: "c",
    dataSource: "c",
    blank: false,
  }];
  const { spec } = build({ namespace: "lab", dataVolumes });
  assert.deepEqual(spec.dataVolumeTemplates.map(({ spec }) => spec), [
    {
      source: { pvc: { namespace: "lab", name: "a" } },
      pvc: {
        accessModes: ["ReadWriteOnce"],
        resources: { requests: { storage: "1Gi" } },
        storageClassName: "",
        volumeMode: "Block",
      },
    },
    { source: { snapshot: { namespace: "os", name: "b" } }, storage: {} },
    { sourceRef: { kind: "DataSource", name: "c" }, storage: {} },
  ]);
});

Deno.test("buildVm keeps the definition's data volume unless the option has a source", () => {
  const definition = build({ dataVolumes: [{ name: "a", dataSource: "os", volumeMode: "Block" }] });
  const specOf = (entry) =>
    build({ definition, dataVolumes: [{ name: "a", size: "9Gi", ...entry }] })
      .spec.dataVolumeTemplates.map(({ spec }) => spec);
  const resources = { requests: { storage: "9Gi" } };
  assert.deepEqual(specOf({ blank: true }), [{ source: { blank: {} }, storage: { resources } }]);
  assert.deepEqual(specOf({}), [
    { sourceRef: { kind: "DataSource", name: "os" }, storage: { volumeMode: "Block", resources } },
  ]);
});

Deno.test("buildVm adds no interface to an empty list, or to a definition that decides", () => {
  const none = { autoattachPodInterface: false };
  assert.deepEqual(instanceOf({ interfaces: [] }).domain.devices, none);
  const definition = defining({ domain: { devices: none } });
  assert.deepEqual(instanceOf({ definition }).domain.devices, none);
});

Deno.test("buildVm keeps the definition's network under an interface of the same name", () => {
  const definition = build({ interfaces: [{ name: "default", multus: "lan" }] });
  const { domain, networks } = instanceOf({ definition, interfaces: [{ sriov: {} }] });
  assert.deepEqual(domain.devices.interfaces, [{ name: "default", sriov: {} }]);
  assert.deepEqual(networks, [{ name: "default", multus: { networkName: "lan" } }]);
});

Deno.test("buildVm writes cloud-config that no value can break out of", () => {
  const password = 'a"\nruncmd: [x]\u0085\u2028#';
  const cloudInit = { user: "a", password, config: { user: "b", size: 2n ** 60n } };
  const { userData } = instanceOf({ cloudInit }).volumes[0].cloudInitNoCloud;
  assert.match(userData, /^#cloud-config\n\{"user":"b","password":[ -~]+\n$/);
  assert.deepEqual(parseDocuments(userData)[0].value, {
    ...cloudInit.config,
    password,
    chpasswd: { expire: false },
  });
});

Deno.test("buildVm puts cloud-init in the definition's cloud-init volume", () => {
  const definition = defining({ volumes: [{ name: "ci", cloudInitNoCloud: { userData: "a" } }] });
  const cloudInit = { secret: "u", networkSecret: "n", configDrive: true };
  const instance = instanceOf({ definition, cloudInit, accessCredentials: [{ sshSecret: "k" }] });
  assert.deepEqual(instance.volumes, [{
    name: "ci",
    cloudInitConfigDrive: { secretRef: { name: "u" }, networkDataSecretRef: { name: "n" } },
  }]);
  assert.deepEqual(instance.domain.devices.disks, [{ name: "ci", ...VIRTIO }]);
  assert.deepEqual(instance.accessCredentials[0].sshPublicKey.propagationMethod, {
    configDrive: {},
  });
});

Deno.test("buildVm adds a cloud-init volume only for keys that travel through it", () => {
  assert.deepEqual(instanceOf({ accessCredentials: [{ sshSecret: "k" }] }).volumes, [
    { name: "cloudinitdisk", cloudInitNoCloud: { userData: "#cloud-config\n" } },
  ]);
  const accessCredentials = [{ passwordSecret: "p" }, { sshSecret: "k", users: ["a"] }];
  const instance = instanceOf({ accessCredentials });
  assert.equal(instance.volumes, undefined);
  assert.deepEqual(instance.accessCredentials[0].userPassword, {
    source: { secret: { secretName: "p" } },
    propagationMethod: { qemuGuestAgent: {} },
  });
});

Deno.test("buildVm takes exactly 2048 bytes of each kind of inline data", () => {
  const cloudInitNoCloud = {
    userData: "é".repeat(1024),
    networkDataBase64: btoa("a".repeat(2048)).replace(/.{76}/g, "$&\r\n"),
  };
  assert.deepEqual(instanceOf({ cloudInitNoCloud }).volumes[0].cloudInitNoCloud, cloudInitNoCloud);
});

Deno.test("buildVm gives affinity rules their defaults, and an empty list clears a rule", () => {
  const term = { matchLabels: { app: "db" } };
  const podTerm = { labelSelector: term, topologyKey: "kubernetes.io/hostname" };
  const definition = build({
    nodeAffinity: { hard: [{ term: { matchExpressions: [{ key: "a", operator: "Exists" }] } }] },
  });
  const affinity = { hard: [{ term }], soft: [{ term }] };
  assert.deepEqual(instanceOf({ definition, affinity, nodeAffinity: { hard: [] } }).affinity, {
    nodeAffinity: {},
    podAffinity: { [HARD]: [podTerm], [SOFT]: [{ weight: 1, podAffinityTerm: podTerm }] },
  });
});
