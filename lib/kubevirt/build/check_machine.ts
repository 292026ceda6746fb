import type { Fields, Untyped } from "../../core/object.ts";
import { type Path, pathOf } from "../../core/paths.ts";
import { type Problems, quote } from "../../core/problems.ts";
import { compareQuantities, toBillionths } from "../../core/quantity.ts";
import { given } from "./layers.ts";

const MOST_ENTRIES = 256;

interface Setting {
  value: Untyped;
  path: Path;
}

/** The member as a list of one, or of none if it is not there. */
function setting(node: Fields | undefined, key: string): Setting[] {
  return node?.[key] === undefined ? [] : [{ value: node[key], path: pathOf(node, key) }];
}

/** Checks what ties the fields of size, instancetype and firmware together, and the counts. */
export function checkMachine(vm: Fields, problems: Problems): void {
  const isNameLost = [["name"], ["definition"]].some((path) => problems.wasDropped(path));
  if (vm.metadata.name === undefined && !isNameLost) {
    problems.add("The VM has no name: set the option name", ["name"]);
  }
  const { domain } = vm.spec.template.spec;
  checkSize(domain, problems);
  checkCounts(vm.spec.template.spec, problems);
  checkMatchers(vm.spec, problems);
  checkFirmware(vm.spec, problems);
  problems.unique(domain.devices.inputs ?? [], "name", "rename one");
}

function memorySettings({ resources, memory }: Fields): Setting[] {
  return [
    ...setting(resources?.requests, "memory"),
    ...setting(memory, "guest"),
    ...setting(resources?.limits, "memory"),
  ];
}

function checkSize(domain: Fields, problems: Problems): void {
  for (const resource of ["memory", "cpu"]) {
    const [request] = setting(domain.resources?.requests, resource);
    const [limit] = setting(domain.resources?.limits, resource);
    if (!request || !limit || compareQuantities(request.value, limit.value) !== 1) continue;
    const reason =
      `the request ${request.value} is above the limit ${limit.value}; raise the limit`;
    problems.conflict(request.path, limit.path, reason);
  }

  const [memory] = memorySettings(domain);
  const [page] = setting(domain.memory?.hugepages, "pageSize");
  const [bytes, pageBytes] = [toBillionths(memory?.value), toBillionths(page?.value)];
  if (!memory || !page || !bytes || !pageBytes || bytes % pageBytes === 0n) return;
  if (problems.wasDropped(memory.path)) return;
  const reason = `${memory.value} is not a whole number of ${page.value} pages; make it a multiple`;
  problems.conflict(memory.path, page.path, reason);
}

function checkCounts(instance: Fields, problems: Problems): void {
  const { domain: { devices }, volumes, networks, accessCredentials } = instance;
  for (const list of [devices.disks, volumes, devices.interfaces, networks, accessCredentials]) {
    const surplus = list?.[MOST_ENTRIES];
    if (!surplus) continue;
    problems.refuse(pathOf(surplus), `a VM takes at most ${MOST_ENTRIES} of these; remove some`);
  }
}

function checkMatchers(spec: Fields, problems: Problems): void {
  const { domain, volumes = [] } = spec.template.spec;
  for (const matcher of given(spec, ["instancetype", "preference"]).map((key) => spec[key])) {
    const { name, inferFromVolume: volume } = matcher;
    if (volume === undefined) {
      if (name === undefined) problems.lacks(pathOf(matcher), "it needs name or inferFromVolume");
      continue;
    }
    const rivals = ["inferFromVolume", "name", "kind"];
    problems.atMostOne(matcher, rivals, "the volume decides; keep one");
    if (volumes.some(({ name }: Fields) => name === volume)) continue;
    const names = volumes.map(({ name }: Fields) => quote(name)).join(", ") || "none";
    const reason = `the VM has no such volume; it has ${names}`;
    problems.refuseValue(pathOf(matcher, "inferFromVolume"), volume, reason);
  }

  if (!spec.instancetype) return;
  // Where inference may fail, `memory.guest` is the fallback, which a success removes.
  const { inferFromVolume, inferFromVolumeFailurePolicy: policy } = spec.instancetype;
  const hasFallback = inferFromVolume !== undefined && policy === "Ignore";
  const sizes = [
    ...memorySettings(hasFallback ? { resources: domain.resources } : domain),
    ...setting(domain.resources?.requests, "cpu"),
    ...setting(domain.resources?.limits, "cpu"),
    ...["cores", "sockets", "threads"].flatMap((key) => setting(domain.cpu, key)),
  ];
  for (const { path } of sizes) {
    const reason = "an instancetype fixes the CPUs and the memory; remove one of the two";
    problems.conflict(path, pathOf(spec.instancetype), reason);
  }
}

function checkFirmware({ preference, template }: Fields, problems: Problems): void {
  const { architecture, domain: { firmware, features, launchSecurity } } = template.spec;
  const bootloader = firmware?.bootloader ?? {};
  problems.atMostOne(bootloader, ["bios", "efi"], "a VM has one bootloader; keep one");
  const isSecure = bootloader.efi && (bootloader.efi.secureBoot ?? architecture !== "arm64");
  // A preference fills in what the VM leaves out, and only the cluster knows with what.
  const mayHaveSmm = features?.smm ? features.smm.enabled !== false : preference;
  if (!isSecure || mayHaveSmm || launchSecurity?.tdx) return;
  problems.refuse(
    pathOf(bootloader, "efi"),
    "Secure Boot needs SMM; set secureBoot to false, or turn on domain.features.smm",
  );
}
