import { isBase64, unwrapBase64 } from "../../core/names.ts";
import type { Fields } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import { type Problems, quote } from "../../core/problems.ts";
import { ONE_USER_DATA } from "./cloud_init.ts";
import { CLOUD_INIT_SOURCES, DISK_TARGETS } from "./device_rules.ts";
import { given } from "./layers.ts";
import { sourcesOf } from "./named_list.ts";

const MOST_INLINE_BYTES = 2048;
const USER_DATA = ["userData", "userDataBase64", "secretRef"];
const NETWORK_DATA = ["networkData", "networkDataBase64", "networkDataSecretRef"];
const INLINE_DATA = ["userData", "userDataBase64", "networkData", "networkDataBase64"];

/** Checks what ties disks, volumes, data volumes and cloud-init together. */
export function checkStorage({ spec }: Fields, problems: Problems): void {
  const instance = spec.template.spec;
  const disks: Fields[] = instance.domain.devices.disks ?? [];
  const volumes: Fields[] = instance.volumes ?? [];
  const templates: Fields[] = spec.dataVolumeTemplates ?? [];
  for (const named of [disks, volumes, templates.map(({ metadata }) => metadata ?? {})]) {
    problems.unique(named, "name", "give one another name");
  }
  const devices = [...disks, ...instance.domain.devices.interfaces ?? []];
  problems.unique(devices, "bootOrder", "give each its own");

  const volumeNamed = new Map(volumes.map((volume) => [volume.name, volume]));
  for (const disk of disks) checkDisk(disk, volumeNamed.get(disk.name), problems);
  checkVolumes(volumes, problems);

  const used = new Set(
    volumes.flatMap((volume) => [volume.dataVolume?.name, volume.persistentVolumeClaim?.claimName]),
  );
  for (const template of templates) {
    checkDataVolume(template.spec ?? {}, template, problems);
    const name = template.metadata?.name;
    if (name === undefined || used.has(name)) continue;
    problems.lacks(pathOf(template), `no volume uses ${quote(name)}; add one, or remove this`);
  }
}

function checkDisk(disk: Fields, volume: Fields | undefined, problems: Problems): void {
  const kind = problems.atMostOne(disk, DISK_TARGETS, "a disk is of one kind; keep one");
  if (!volume && !disk.cdrom) {
    problems.lacks(
      pathOf(disk),
      "it has no volume; give it a source, such as image, pvc or volume",
    );
  }
  if (!kind) return;
  const target = disk[kind];
  const { bus } = target;
  const busPath = pathOf(target, "bus");
  if (kind === "cdrom" && bus === "virtio") {
    problems.refuseValue(busPath, bus, "a CD-ROM cannot be on that bus; use sata or scsi");
  }
  if (kind === "disk" && bus === "sata" && target.readonly) {
    const reason = "a SATA disk cannot be read-only; use virtio or scsi, or a cdrom";
    problems.conflict(pathOf(target, "readonly"), busPath, reason);
  }
  if (bus !== undefined && bus !== "virtio") {
    const reason = `it works only on the virtio bus, not on ${quote(bus)}; change the bus`;
    if (disk.dedicatedIOThread) {
      problems.conflict(pathOf(disk, "dedicatedIOThread"), busPath, reason);
    }
    if (target.pciAddress) problems.conflict(pathOf(target, "pciAddress"), busPath, reason);
  }
  const [source] = sourcesOf(volume ?? {});
  if (kind === "lun" && volume && source && !volume.persistentVolumeClaim && !volume.dataVolume) {
    const reason = "a LUN needs a PVC or a DataVolume; change the source";
    problems.conflict(pathOf(disk, "lun"), pathOf(volume, source), reason);
  }
}

function checkVolumes(volumes: Fields[], problems: Problems): void {
  for (const volume of volumes) {
    if (!problems.atMostOne(volume, sourcesOf(volume), "a volume has one source; keep one")) {
      problems.lacks(pathOf(volume), "it needs a source, such as containerDisk or dataVolume");
    }
  }
  const onlyOne = (keys: string[], what: string): Fields[] => {
    const sources = volumes.flatMap((volume) => given(volume, keys).map((key) => volume[key]));
    for (const other of sources.slice(1)) {
      problems.conflict(pathOf(other), pathOf(sources[0]), `a VM has one ${what} volume; keep one`);
    }
    return sources;
  };
  onlyOne(["serviceAccount"], "serviceAccount");
  for (const source of onlyOne(CLOUD_INIT_SOURCES, "cloud-init")) checkCloudInit(source, problems);
}

function checkCloudInit(source: Fields, problems: Problems): void {
  problems.atMostOne(source, USER_DATA, ONE_USER_DATA);
  problems.atMostOne(source, NETWORK_DATA, ONE_USER_DATA.replace("user data", "network data"));
  if (![...USER_DATA, ...NETWORK_DATA].some((key) => source[key])) {
    problems.lacks(pathOf(source), "it has neither user data nor network data; give one of them");
  }
  for (const key of given(source, INLINE_DATA)) {
    const isEncoded = key.endsWith("Base64");
    const data = isEncoded ? unwrapBase64(source[key]) : source[key];
    const bytes = Buffer.byteLength(data, isEncoded ? "base64" : "utf8");
    if (isEncoded && !isBase64(data)) {
      problems.refuse(pathOf(source, key), "expected base64 with its padding");
    } else if (bytes > MOST_INLINE_BYTES) {
      const what = key.startsWith("user") ? "user data" : "network data";
      problems.refuse(
        pathOf(source, key),
        `the ${what} comes to ${bytes} bytes, and KubeVirt takes ${MOST_INLINE_BYTES} inline; put it in a Secret`,
      );
    }
  }
}

function checkDataVolume(spec: Fields, template: Fields, problems: Problems): void {
  const { source = {}, sourceRef } = spec;
  const oneSource = "a data volume has one source; keep one";
  problems.atMostOne(spec, ["source", "sourceRef"], oneSource);
  problems.atMostOne(spec, ["pvc", "storage"], "both describe the storage; keep one");
  const kind = problems.atMostOne(source, Object.keys(source), oneSource);
  const claim = spec.pvc ?? spec.storage ?? {};
  // A volume populator is named on the claim, in place of a source.
  if (!kind && !sourceRef && !claim.dataSource && !claim.dataSourceRef) {
    const advice = "such as http, registry, blank, clone, snapshot or dataSource";
    problems.lacks(pathOf(template), `it needs a source, ${advice}`);
    return;
  }

  const original = source.pvc ?? source.snapshot;
  if (original && original.namespace === undefined && !problems.wasDropped(["namespace"])) {
    problems.lacks(pathOf(original), "it needs a namespace, as in os-images/fedora");
  }
  if (source.http?.url !== undefined && !/^https?:\/\/\S+$/i.test(source.http.url)) {
    problems.refuse(pathOf(source.http, "url"), "expected an http or https URL");
  }
  if (source.registry?.url !== undefined && !/^[\w-]+:\/\/\S+$/.test(source.registry.url)) {
    problems.refuse(pathOf(source.registry, "url"), "expected an image, as in docker://HOST/NAME");
  }
  if (claim.resources?.requests?.storage !== undefined) return;
  if (spec.pvc) problems.lacks(pathOf(spec.pvc), 'it needs a size, as in storage: "20Gi"');
  else if (!original && !sourceRef) {
    problems.lacks(pathOf(template), 'with this source it needs a size, as in size: "20Gi"');
  }
}
