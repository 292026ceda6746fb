import assert from "node:assert/strict";
import * as fc from "fast-check";
import { isFields } from "../../lib/core/json.ts";
import { computeApplyPatch, type Fields } from "../../mod.ts";
import {
  canonicalize,
  IDENTITY,
  MAC,
  poolOf,
  TOPOLOGY,
  withAdditions,
  writtenVm,
} from "./vm_fixtures.ts";

function merged(live, patch) {
  if (!isFields(patch)) return patch;
  const result = isFields(live) ? { ...live } : {};
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) delete result[name];
    else result[name] = merged(result[name], value);
  }
  return result;
}

const stored = (manifest) => computeApplyPatch(undefined, manifest);
const LIVE = withAdditions(stored(writtenVm()));

/** The spec after an apply, which a second apply must leave alone. */
function applied(edit, live = LIVE) {
  const before = structuredClone(live);
  const next = merged(live, computeApplyPatch(live, writtenVm(edit)));
  assert.deepEqual(live, before);
  assert.deepEqual(computeApplyPatch(next, writtenVm(edit)), {});
  const guest = next.spec.template.spec;
  return { ...next.spec, guest, ...guest.domain };
}

Deno.test("a VM with the cluster's additions needs no patch", () => {
  assert.deepEqual(computeApplyPatch(LIVE, writtenVm()), {});
});

Deno.test("firmware identity and the PCI topology outlive the maps that hold them", () => {
  for (const nothing of [undefined, null]) {
    const { firmware, template } = applied((spec, _guest, domain) => {
      domain.firmware = spec.template.metadata.annotations = nothing;
    });
    assert.deepEqual([firmware, template.metadata.annotations], [IDENTITY, { [TOPOLOGY]: "v3" }]);
  }
  const { template } = applied((spec) => delete spec.template.metadata);
  assert.deepEqual(template.metadata, { annotations: { [TOPOLOGY]: "v3" } });
});

Deno.test("a UUID of our own stays when dropped, and can still be changed or nulled", () => {
  const withUuid = (uuid) => (_spec, _guest, domain) => domain.firmware.uuid = uuid;
  const live = withAdditions(stored(writtenVm(withUuid(IDENTITY.uuid))));
  const uuids = [undefined, "other", null].map((uuid) =>
    applied(withUuid(uuid), live).firmware.uuid
  );
  assert.deepEqual(uuids, [IDENTITY.uuid, "other", undefined]);
});

Deno.test("an edit inside a list keeps MAC addresses, hot-plugged disks and the storage class", () => {
  const { devices, guest, dataVolumeTemplates } = applied((spec, guest, { devices }) => {
    devices.interfaces = [{ name: "vlan", bridge: {} }, { name: "default", bridge: {} }];
    devices.disks.pop();
    guest.volumes = [{ name: "root", containerDisk: { image: "os:2" } }];
    spec.dataVolumeTemplates[0].spec.storage.resources.requests.storage = "20Gi";
  });
  assert.deepEqual(devices.interfaces, [
    { name: "vlan", bridge: {} },
    { name: "default", bridge: {}, macAddress: MAC },
  ]);
  assert.deepEqual(devices.disks.map(({ name }) => name), ["root", "plugged"]);
  assert.deepEqual(guest.volumes, [
    { name: "root", containerDisk: { image: "os:2" } },
    LIVE.spec.template.spec.volumes[2],
  ]);
  assert.deepEqual(dataVolumeTemplates[0].spec.storage, {
    resources: { requests: { storage: "20Gi" } },
    storageClassName: "fast",
  });
});

Deno.test("a first apply leaves no two members that exclude each other", () => {
  const live = { ...LIVE, metadata: { name: "web" }, spec: { ...LIVE.spec, running: false } };
  delete live.spec.runStrategy;
  const result = applied((_spec, guest, domain) => {
    domain.firmware.bootloader = { bios: {} };
    domain.devices.disks[1] = { name: "scratch", cdrom: {} };
    guest.volumes[1] = { name: "scratch", containerDisk: { image: "iso" } };
  }, live);
  assert.deepEqual([result.running, result.runStrategy], [undefined, "Always"]);
  assert.deepEqual(result.firmware.bootloader, { bios: {} });
  assert.deepEqual(result.devices.disks[1], { name: "scratch", cdrom: {} });
  assert.deepEqual(Object.keys(result.guest.volumes[1]), ["name", "containerDisk"]);
  assert.deepEqual(result.instancetype, LIVE.spec.instancetype);
});

Deno.test("a new choice of instancetype or preference clears what described the old one", () => {
  const choices = [{ name: "u1.large" }, { name: "u1.small" }, { inferFromVolume: "x" }, undefined];
  for (const choice of choices) {
    const result = applied((spec) => spec.instancetype = spec.preference = choice);
    assert.deepEqual([result.instancetype, result.preference], [choice, choice]);
  }
});

Deno.test("the fallback memory that an inference removed is not sent again", () => {
  const lenient = (spec) => spec.instancetype.inferFromVolumeFailurePolicy = "Ignore";
  const live = withAdditions(stored(writtenVm(lenient)));
  delete live.spec.template.spec.domain.memory;
  assert.deepEqual(computeApplyPatch(live, writtenVm(lenient)), {});
});

Deno.test("a pool's quantities compare by value, and it has no identity to keep", () => {
  const fixed = poolOf(writtenVm((_spec, _guest, domain) => domain.firmware.uuid = "fixed"));
  const live = stored(fixed);
  canonicalize(live.spec.virtualMachineTemplate.spec);
  assert.deepEqual(computeApplyPatch(live, fixed), {});
  const { spec } = computeApplyPatch(live, poolOf(writtenVm())).spec.virtualMachineTemplate;
  assert.deepEqual(spec.template.spec.domain.firmware, { uuid: null });
});

Deno.test("an instance and a replica set with the same additions need no patch", () => {
  const common = { apiVersion: "kubevirt.io/v1", metadata: { name: "web" } };
  const siblings = ({ spec: { template } }) => [
    { ...common, kind: "VirtualMachineInstance", spec: template.spec },
    { ...common, kind: "VirtualMachineInstanceReplicaSet", spec: { template } },
  ];
  siblings(writtenVm()).forEach((desired, i) => {
    const live = { ...stored(desired), spec: siblings(LIVE)[i].spec };
    assert.deepEqual(computeApplyPatch(live, desired), {});
  });
});

Deno.test("no series of edits loses what the cluster added", async () => {
  const edits = [
    (_spec, _guest, domain) => delete domain.firmware,
    (_spec, _guest, domain) => delete domain.resources,
    (_spec, _guest, { devices }) => devices.disks.reverse(),
    (_spec, _guest, { devices }) => devices.interfaces.push({ name: "vlan", bridge: {} }),
    (_spec, _guest, { devices }) => delete devices.interfaces[0].ports,
    (_spec, guest) => guest.volumes.pop(),
    (spec) => delete spec.template.metadata,
    (spec) => spec.runStrategy = "Manual",
  ];
  const property = fc.property(fc.array(fc.subarray(edits), { minLength: 1 }), (series) => {
    let live = LIVE;
    for (const some of series) {
      const desired = writtenVm((...parts) => some.forEach((edit) => edit(...parts)));
      live = merged(live, computeApplyPatch(live, desired));
      assert.deepEqual(computeApplyPatch(live, desired), {});
    }
    const { metadata, spec: { domain: { firmware, devices }, volumes } } = live.spec.template;
    assert.deepEqual({ uuid: firmware.uuid, serial: firmware.serial }, IDENTITY);
    assert.equal(metadata.annotations[TOPOLOGY], "v3");
    assert.equal(devices.interfaces[0].macAddress, MAC);
    assert([devices.disks, volumes].every((list) => list.some(({ name }) => name === "plugged")));
    assert.deepEqual(live.spec.instancetype, LIVE.spec.instancetype);
  });
  await fc.assert(property, { seed: 8, numRuns: 100 });
});

Deno.test("a foreign cloud-init volume and its disk give way only to one of ours", () => {
  const withCloudInit =
    (name: string, source: string) => (_spec: Fields, guest: Fields, { devices }: Fields): void => {
      guest.volumes.push({ name, [source]: { userData: "#cloud-config" } });
      devices.disks.push({ name, disk: {} });
    };
  const live = structuredClone(LIVE);
  const { spec } = live.spec.template;
  withCloudInit("theirs", "cloudInitNoCloud")(live.spec, spec, spec.domain);
  for (
    const [edit, expected] of [
      [undefined, ["root", "scratch", "plugged", "theirs"]],
      [withCloudInit("ours", "cloudInitConfigDrive"), ["root", "scratch", "ours", "plugged"]],
    ]
  ) {
    const { guest, devices } = applied(edit, live);
    for (const list of [guest.volumes, devices.disks]) {
      assert.deepEqual(list.map(({ name }: Fields) => name), expected);
    }
  }
});
