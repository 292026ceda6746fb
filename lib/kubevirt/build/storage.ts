import type { Fields } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import type { Problems } from "../../core/problems.ts";
import { addCloudInit } from "./cloud_init.ts";
import { addDataVolumes } from "./data_volumes.ts";
import { defaultSourceFor, overDefaults } from "./defaults.ts";
import { DISK_TARGETS } from "./device_rules.ts";
import { derived, merge, mergeAt, moved, omit, oneOf } from "./layers.ts";
import { NamedList, nameOf, numbered, sourcesOf, spelledSource } from "./named_list.ts";

const SOURCES = ["volume", "image", "pvc"];
const targetsOf = oneOf(DISK_TARGETS);
const WITHOUT_SATA = ["arm64", "s390x"];

/** Adds the disks and volumes: `image`, `disks`, `dataVolumes` and cloud-init, in that order. */
export function addStorage(vm: Fields, options: Fields, problems: Problems): void {
  const instance = vm.spec.template.spec;
  const disks = new NamedList(instance.domain.devices, "disks");
  const volumes = new NamedList(instance, "volumes");
  const attach = (disk: Fields, source?: Fields): void => {
    disks.join(disk, targetsOf);
    if (source) volumes.replace(mergeAt(pathOf(disk), moved(disk, "name", "name"), source));
  };

  const { defaults = {}, image } = options;
  if (image === undefined && options.disks === undefined) {
    for (const disk of defaults.disks ?? []) {
      const name = nameOf(disk, numbered("disk", disk));
      attach(merge(name, disk), defaultSourceFor(disk, defaults.volumes));
    }
  }

  const completeDisk = overDefaults(defaults.disks, targetsOf);
  const completeSource = overDefaults(defaults.volumes, sourcesOf);
  const root = image === undefined ? [] : [derived({ name: "rootdisk", image }, ["image"])];
  for (const entry of [...root, ...options.disks ?? []]) {
    const name = nameOf(entry, numbered("disk", entry));
    const own = ownSource(entry, name, problems);
    const needsNone = sourcesOf(own).length === 0 && (entry.cdrom || volumes.inherited(name.name));
    const source = needsNone ? {} : completeSource(own);
    const disk = merge(name, completeDisk(omit(entry, SOURCES)));
    attach(disk, sourcesOf(source).length > 0 ? source : undefined);
  }

  addDataVolumes(vm, options.dataVolumes ?? [], attach, problems);
  addCloudInit(instance, options, attach, problems);

  disks.fillIn((disk) => {
    const [target = "disk"] = targetsOf(disk);
    const bus = disk[target]?.bus === undefined && defaultBus(disk, target, vm.spec);
    return { [target]: bus ? { bus } : {} };
  });
}

function defaultBus(disk: Fields, target: string, spec: Fields): string | undefined {
  if (target !== "cdrom" && (disk.dedicatedIOThread || disk[target]?.pciAddress)) return "virtio";
  // A preference knows the guest better: Windows has no virtio driver.
  if (spec.preference || target === "lun") return undefined;
  if (target === "disk") return "virtio";
  return WITHOUT_SATA.includes(spec.template.spec.architecture) ? "scsi" : "sata";
}

function ownSource(entry: Fields, name: Fields, problems: Problems): Fields {
  const key = problems.atMostOne(entry, SOURCES, "a disk has one source; keep one");
  if (key === "image") return moved(entry, key, "containerDisk.image");
  if (key === "pvc") return moved(entry, key, "persistentVolumeClaim.claimName");
  return spelledSource(entry, "volume", name, problems);
}
