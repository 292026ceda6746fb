// What KubeVirt's webhooks accept, and what they make of a VM's size.
import assert from "node:assert/strict";
import { build, defining, instanceOf, messagesOf } from "./build_support.ts";

const withDomain = (domain, spec?) => ({ definition: defining({ domain, ...spec }) });

/** As KubeVirt sizes the guest. */
function guestOf(options) {
  const { memory, resources } = instanceOf(options).domain;
  return memory?.guest ?? resources?.requests?.memory ?? resources?.limits?.memory;
}

Deno.test("memory sizes the guest, however the definition sized it", () => {
  const guest = { memory: { guest: "2Gi" } };
  const request = { resources: { requests: { memory: "2Gi" } } };
  for (const domain of [guest, request, { ...guest, ...request }]) {
    const sized = withDomain(domain);
    assert.equal(guestOf(sized), "2Gi");
    for (const memory of ["8Gi", "1Gi"]) {
      assert.equal(guestOf({ ...sized, memory }), memory);
      assert.equal(instanceOf({ ...sized, memory }).domain.resources.requests.memory, memory);
      assert.equal(guestOf({ ...sized, memory, guestMemory: "16Gi" }), "16Gi");
    }
  }
  assert.equal(messagesOf(() => build({ ...withDomain(guest), memory: "8GB" })).length, 1);
});

Deno.test("the default memory is a whole number of huge pages", () => {
  const sizes = { "2Mi": "512Mi", "512Mi": "512Mi", "1Gi": "1Gi", "16Gi": "16Gi" };
  for (const [pageSize, expected] of Object.entries({ ...sizes, "100M": "600000000" })) {
    assert.equal(guestOf({ hugepageSize: pageSize }), expected);
    assert.equal(guestOf(withDomain({ memory: { hugepages: { pageSize } } })), expected);
  }
  assert.equal(guestOf({ hugepageSize: "1Gi", preference: "rhel.9" }), "2Gi");
  for (const hugepageSize of ["0", "huge"]) {
    assert.equal(messagesOf(() => build({ hugepageSize })).length, 1);
  }
});

Deno.test("the default memory is what a common preference requires", () => {
  const required = {
    "512Mi": ["alpine", "cirros", "debian", "linux.efi", "windows.2k12.virtio", "our-own"],
    "1Gi": ["rhel.7.desktop"],
    "1536Mi": ["rhel.9", "rhel.10.arm64", "centos.stream9"],
    "2Gi": ["fedora", "fedora.s390x", "ubuntu", "sles", "opensuse.leap", "windows.2k22"],
    "4Gi": ["windows.11.virtio", "oraclelinux", "rhel.9.realtime"],
  };
  for (const [memory, names] of Object.entries(required)) {
    for (const preference of names) assert.equal(guestOf({ preference }), memory, preference);
  }
  assert.equal(guestOf({ image: "a", preference: { inferFromVolume: "rootdisk" } }), "2Gi");
  assert.equal(guestOf({ preference: "fedora", memory: "3Gi" }), "3Gi");
  assert.equal(guestOf({ preference: "fedora", instancetype: "u1.medium" }), undefined);
});

Deno.test("a default bus is one that the disk and the architecture allow", () => {
  const diskOf = (entry, options) =>
    instanceOf({ disks: [{ pvc: "a", ...entry }], ...options }).domain.devices.disks[0];
  const buses = ["amd64", "arm64", "s390x"]
    .map((architecture) => diskOf({ cdrom: {} }, { architecture }).cdrom.bus);
  assert.deepEqual(buses, ["sata", "scsi", "scsi"]);
  for (const entry of [{ dedicatedIOThread: true }, { disk: { pciAddress: "0000:81:00.1" } }]) {
    assert.equal(diskOf(entry, { preference: "windows.10" }).disk.bus, "virtio");
  }
});

Deno.test("buildVm leaves to the cluster what a preference may supply", () => {
  const efi = { firmware: { bootloader: { efi: {} } } };
  const unbound = { devices: { interfaces: [{ name: "a" }] } };
  const onPod = withDomain(unbound, { networks: [{ name: "a", pod: {} }] });
  for (const [options, refusal] of [[withDomain(efi), /SMM/], [onPod, /needs a binding/]]) {
    assert.match(messagesOf(() => build(options)).join(), refusal);
    assert.equal(build({ ...options, preference: "rhel.9" }).spec.preference.name, "rhel.9");
  }
  const noSmm = withDomain({ ...efi, features: { smm: { enabled: false } } });
  assert.match(messagesOf(() => build({ ...noSmm, preference: "rhel.9" })).join(), /SMM/);
  // There, Secure Boot is off unless it is turned on.
  const { firmware } = instanceOf({ ...withDomain(efi), architecture: "arm64" }).domain;
  assert.deepEqual(firmware, efi.firmware);
});

Deno.test("guestMemory is the fallback of an instancetype whose inference may fail", () => {
  const inferring = (inferFromVolumeFailurePolicy) => ({
    image: "a",
    instancetype: { inferFromVolume: "rootdisk", inferFromVolumeFailurePolicy },
  });
  assert.equal(guestOf({ ...inferring("Ignore"), guestMemory: "1Gi" }), "1Gi");
  for (const [policy, option] of [["Reject", "guestMemory"], ["Ignore", "memory"]]) {
    const messages = messagesOf(() => build({ ...inferring(policy), [option]: "1Gi" }));
    assert.match(messages.join(), /with instancetype/);
  }
});
