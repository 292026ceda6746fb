// What KubeVirt's webhooks, its controllers and their neighbours add to a VM, and an apply keeps.
import { isFields, without } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { entriesOf } from "../core/status.ts";
import { keepOnlyDesired, oneOf } from "./adjustments.ts";
import {
  type Adjustment,
  alike,
  FREE_FORM,
  keyedBy,
  QUANTITY,
  QUANTITY_MAP,
  type Shape,
  type Sides,
} from "./shape.ts";

/** A map of a custom resource, with rules for some of its members. */
function fields(members: Record<string, Shape>, ...adjustments: Adjustment[]): Shape {
  return {
    members: { ...FREE_FORM.members, ...members },
    adjust: (patch, sides) => adjustments.forEach((adjust) => adjust(patch, sides)),
  };
}

/** The server replaces these lists whole, so the patch carries hot-plugged items and MAC addresses. */
function named(members: Record<string, Shape>, ...adjustments: Adjustment[]): Shape {
  return keyedBy(["name"], fields(members, ...adjustments));
}

/** Keeps entries of the map `member` that are given only at creation, unless nulled one by one. */
function sparing(member: string, ...entries: string[]): Adjustment {
  return (patch, { desired, live }) => {
    if (patch[member] === undefined || !isFields(live[member])) return;
    const change: Fields = patch[member] ??
      Object.fromEntries(Object.keys(live[member]).map((name) => [name, null]));
    const spared = entries.filter((name) =>
      change[name] === null && name in live[member] && desired[member]?.[name] !== null
    );
    if (spared.length === 0) return;
    patch[member] = without(change, spared);
    if (Object.keys(patch[member]).length === 0) delete patch[member];
  };
}

/** KubeVirt replaces `inferFromVolume` with a name and a kind, and refuses the two side by side. */
function settleMatcher(patch: Fields, { last, desired, live }: Sides): void {
  if (!live.name) return;
  const wasChosen = last.name || last.inferFromVolume;
  if (desired.inferFromVolume && (!wasChosen || last.inferFromVolume === desired.inferFromVolume)) {
    delete patch.inferFromVolume;
    delete patch.inferFromVolumeFailurePolicy;
    return;
  }
  const isRetargeted = desired.name !== live.name || last.inferFromVolume ||
    (last.name && last.kind !== desired.kind);
  if (!isRetargeted) return;
  // These describe the old choice, and KubeVirt refuses a new name under the old revision.
  for (const name of ["name", "kind", "revisionName"]) {
    if (live[name] !== undefined && desired[name] === undefined) patch[name] = null;
  }
}

/** With the policy `Ignore`, `domain.memory` is a fallback that a successful inference removes. */
function leaveFallbackMemory(patch: Fields, { desired, live }: Sides): void {
  const isInferred = desired.instancetype?.inferFromVolumeFailurePolicy === "Ignore" &&
    live.instancetype?.name && patch.instancetype === undefined;
  const spec = patch.template?.spec;
  if (!isInferred || !spec?.domain?.memory || live.template?.spec?.domain?.memory) return;
  const domain = without(spec.domain, ["memory"]);
  patch.template = { ...patch.template, spec: { ...spec, domain } };
}

/** KubeVirt allows one cloud-init volume, so ours displaces one of another name, with its disk. */
function displaceCloudInit(patch: Fields, { desired, live }: Sides): void {
  const cloudInitIn = (volumes: unknown): unknown[] =>
    entriesOf(volumes).filter((volume) => volume.cloudInitNoCloud || volume.cloudInitConfigDrive)
      .map(({ name }) => name);
  const ours = cloudInitIn(desired.volumes);
  const displaced = cloudInitIn(patch.volumes).filter((name) => !ours.includes(name));
  if (ours.length === 0 || displaced.length === 0) return;
  const stays = ({ name }: Fields): boolean => !displaced.includes(name);
  patch.volumes = entriesOf(patch.volumes).filter(stays);
  const { disks } = { ...live.domain?.devices, ...patch.domain?.devices };
  if (!disks) return;
  const devices = { ...patch.domain?.devices, disks: entriesOf(disks).filter(stays) };
  patch.domain = { ...patch.domain, devices };
}

const RESOURCES = fields(alike(QUANTITY_MAP, "requests", "limits"));

const DATA_VOLUME_TEMPLATES: Shape = {
  ...fields({
    spec: fields(
      {
        ...alike(fields({ resources: RESOURCES }), "pvc", "storage"),
        source: fields({}, keepOnlyDesired),
      },
      oneOf("source", "sourceRef"),
      oneOf("pvc", "storage"),
    ),
  }),
  keyOf: (template) => String(template.metadata?.name),
};

const DEVICES = fields({
  disks: named({}, oneOf("disk", "cdrom", "lun")),
  interfaces: named({}, oneOf("bridge", "masquerade", "sriov", "passtBinding", "binding")),
  inputs: named({}),
});

function instanceSpec(...domainAdjustments: Adjustment[]): Shape {
  return fields({
    domain: fields({
      cpu: fields({ features: named({}) }),
      devices: DEVICES,
      firmware: { ...fields({ bootloader: fields({}, oneOf("bios", "efi")) }), shared: true },
      memory: fields({
        ...alike(QUANTITY, "guest", "maxGuest"),
        reservedOverhead: fields({ addedOverhead: QUANTITY }),
      }),
      resources: RESOURCES,
    }, ...domainAdjustments),
    networks: named({}, oneOf("pod", "multus")),
    // A volume is a name and one source.
    volumes: named(alike(fields({ capacity: QUANTITY }), "emptyDisk", "hostDisk"), keepOnlyDesired),
  }, displaceCloudInit);
}

function vmSpec(template: Shape): Shape {
  return fields(
    {
      ...alike(fields({}, settleMatcher), "instancetype", "preference"),
      dataVolumeTemplates: DATA_VOLUME_TEMPLATES,
      template,
    },
    oneOf("running", "runStrategy"),
    leaveFallbackMemory,
  );
}

/** One guest, whose identity and device addresses must last as long as it does. */
const GUEST = fields({
  metadata: {
    ...fields({}, sparing("annotations", "kubevirt.io/pci-topology-version")),
    shared: true,
  },
  spec: instanceSpec(sparing("firmware", "uuid", "serial")),
});

/** The pattern for many guests, which has no identity to keep. */
const PATTERN = fields({ spec: instanceSpec() });

export const VM_SHAPES: Record<string, Record<string, Shape>> = {
  "kubevirt.io": {
    VirtualMachine: fields({ spec: vmSpec(GUEST) }),
    VirtualMachineInstance: GUEST,
    VirtualMachineInstanceReplicaSet: fields({ spec: fields({ template: PATTERN }) }),
  },
  "pool.kubevirt.io": {
    VirtualMachinePool: fields({
      spec: fields({ virtualMachineTemplate: fields({ spec: vmSpec(PATTERN) }) }),
    }),
  },
};
