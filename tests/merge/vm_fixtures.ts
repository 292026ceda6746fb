import type { Manifest } from "../../mod.ts";

export const IDENTITY = { uuid: "6a1a24a1-4061-4607-8bf4-a3963d0c5895", serial: "c0ffee" };
export const TOPOLOGY = "kubevirt.io/pci-topology-version";
export const MAC = "02:00:00:00:00:01";

/** A VM as someone wrote it, changed by `edit(spec, guest, domain)`. */
export function writtenVm(edit = (..._parts) => {}): Manifest {
  const domain = {
    firmware: { bootloader: { efi: { secureBoot: false } } },
    resources: { requests: { memory: "1024Mi", cpu: 2 } },
    memory: { guest: "1024Mi" },
    devices: {
      disks: ["root", "scratch"].map((name) => ({ name, disk: { bus: "virtio" } })),
      interfaces: [{ name: "default", masquerade: {}, ports: [{ port: 22 }] }],
    },
  };
  const guest = {
    domain,
    networks: [{ name: "default", pod: {} }],
    volumes: [
      { name: "root", dataVolume: { name: "web-root" } },
      { name: "scratch", emptyDisk: { capacity: "2048Mi" } },
    ],
  };
  const storage = { resources: { requests: { storage: "10240Mi" } } };
  const spec = {
    runStrategy: "Always",
    instancetype: { inferFromVolume: "root", inferFromVolumeFailurePolicy: "Reject" },
    preference: { name: "fedora" },
    dataVolumeTemplates: [
      { metadata: { name: "web-root" }, spec: { source: { blank: {} }, storage } },
    ],
    template: { metadata: { annotations: { team: "shop" } }, spec: guest },
  };
  edit(spec, guest, domain);
  return { apiVersion: "kubevirt.io/v1", kind: "VirtualMachine", metadata: { name: "web" }, spec };
}

export function canonicalize({ dataVolumeTemplates, template: { spec: guest } }): void {
  guest.domain.resources.requests = { memory: "1Gi", cpu: "2" };
  guest.domain.memory.guest = "1Gi";
  guest.volumes[1].emptyDisk.capacity = "2Gi";
  dataVolumeTemplates[0].spec.storage.resources.requests.storage = "10Gi";
}

/** What KubeVirt, KubeMacPool and a hot plug make of the stored {@link writtenVm}. */
export function withAdditions(stored: Manifest): Manifest {
  const { metadata, spec, ...rest } = structuredClone(stored);
  metadata.finalizers = ["kubevirt.io/virtualMachineControllerFinalize"];
  metadata.annotations["kubevirt.io/latest-observed-api-version"] = "v1";
  metadata.annotations["kubevirt.io/storage-observed-api-version"] = "v1";
  canonicalize(spec);
  spec.instancetype = { name: "u1.small", kind: "VirtualMachineInstancetype", revisionName: "r1" };
  spec.preference.revisionName = "r2";
  spec.dataVolumeTemplates[0].spec.storage.storageClassName = "fast";
  spec.template.metadata.annotations[TOPOLOGY] = "v3";
  const guest = spec.template.spec;
  guest.architecture = "amd64";
  guest.domain.machine = { type: "q35" };
  Object.assign(guest.domain.firmware, IDENTITY);
  guest.domain.devices.interfaces[0].macAddress = MAC;
  guest.domain.devices.disks.push({ name: "plugged", disk: { bus: "scsi" } });
  guest.volumes.push({ name: "plugged", dataVolume: { name: "extra", hotpluggable: true } });
  return { ...rest, metadata, spec };
}

export function poolOf({ spec }: Manifest): Manifest {
  const labels = { app: "web" };
  return {
    apiVersion: "pool.kubevirt.io/v1beta1",
    kind: "VirtualMachinePool",
    metadata: { name: "web" },
    spec: {
      selector: { matchLabels: labels },
      virtualMachineTemplate: { metadata: { labels }, spec },
    },
  };
}
