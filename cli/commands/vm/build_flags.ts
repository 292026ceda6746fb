import { InputError } from "../../../lib/core/errors.ts";
import type { Path } from "../../../lib/core/paths.ts";
import { BOOTLOADERS } from "../../../lib/kubevirt/build/option_rules.ts";
import { RUN_STRATEGIES } from "../../../lib/kubevirt/build/vm_rules.ts";
import { readText } from "../../../lib/manifests/read_text.ts";
import { toSource } from "../../../lib/manifests/source.ts";
import type { Flags, FlagValues } from "../../command.ts";
import { readPairs } from "../../input.ts";

const PAIRS = { value: "KEY=VALUE", multiple: true } as const;

export const VM_FLAGS = {
  namespace: { short: "n", value: "NAME", help: "The namespace to write into the manifest" },
  label: { ...PAIRS, help: "A label for the VM and its instance" },
  annotation: { ...PAIRS, help: "An annotation for the VM and its instance" },
  "run-strategy": { choices: RUN_STRATEGIES, help: "When the VM runs (default Always)" },
  instancetype: { value: "NAME", help: "A size that the cluster defines, such as u1.medium" },
  preference: { value: "NAME", help: "Device defaults for a kind of guest, such as fedora" },
  memory: {
    value: "QUANTITY",
    help: "The memory request (default 512Mi); a raise needs a restart",
  },
  "memory-limit": { value: "QUANTITY", help: "The memory limit" },
  "guest-memory": {
    value: "QUANTITY",
    help: "The memory that the guest sees; a raise is hot-plugged",
  },
  "cpu-cores": { value: "COUNT", integer: true, help: "The cores that the guest sees" },
  "cpu-shares": { value: "CPUS", help: "The CPU request, such as 2 or 500m" },
  "cpu-limit": { value: "CPUS", help: "The CPU limit" },
  bootloader: { choices: BOOTLOADERS, help: "The firmware" },
  headless: { help: "Leave out the display" },
  image: { value: "IMAGE", help: "A container disk to boot from" },
  pvc: { value: "NAME", multiple: true, help: "A disk from an existing claim" },
  "data-source": {
    value: "[DISK=][NAMESPACE/]NAME",
    help: "A persistent disk copied from a DataSource",
  },
  "blank-disk": { value: "[DISK=]SIZE", multiple: true, help: "An empty persistent disk" },
  port: {
    value: "PORT",
    integer: true,
    multiple: true,
    help: "A TCP port to let in (default all)",
  },
  multus: { value: "[NAMESPACE/]NAME", multiple: true, help: "A network beside the pod network" },
  user: { value: "NAME", help: "The user that cloud-init creates" },
  "ssh-key-file": { value: "PATH", multiple: true, help: "A file of that user's public keys" },
  "user-data-file": { value: "PATH", help: "A file that holds the whole cloud-init user data" },
  "ssh-secret": { value: "NAME", multiple: true, help: "A Secret of public keys" },
  "node-selector": { ...PAIRS, help: "A label that the node must have" },
} as const satisfies Flags;

type VmFlags = FlagValues<typeof VM_FLAGS>;

/** A value that the command line gives, its place among the options, and what the user called it. */
export interface Setting {
  path: Path;
  value: unknown;
  spelling: string;
}

const SAME_NAME = [
  "namespace",
  "run-strategy",
  "instancetype",
  "preference",
  "memory",
  "memory-limit",
  "guest-memory",
  "cpu-cores",
  "cpu-shares",
  "cpu-limit",
  "bootloader",
  "headless",
  "image",
] as const;
const MAPS = {
  label: "labels",
  annotation: "annotations",
  "node-selector": "nodeSelector",
} as const;

export async function readSettings(flags: VmFlags, name: string | undefined): Promise<Setting[]> {
  const settings: Setting[] = [{ path: ["name"], value: name, spelling: "the name" }];
  const set = (flag: keyof VmFlags, path: Path, value: unknown = flags[flag]): void => {
    settings.push({ path, value, spelling: `--${flag}` });
  };
  const append = (flag: keyof VmFlags, option: string, entry: object): void =>
    set(flag, [option, settings.filter(({ path }) => path[0] === option).length], entry);

  for (const flag of SAME_NAME) set(flag, [flag.replace(/-(.)/g, (_, c) => c.toUpperCase())]);
  for (const flag of Object.keys(MAPS) as (keyof typeof MAPS)[]) {
    for (const [key, value] of Object.entries(readPairs(`--${flag}`, flags[flag]))) {
      settings.push({ path: [MAPS[flag], key], value, spelling: `--${flag} ${key}` });
    }
  }

  const { "data-source": dataSource, port: ports, multus: networks = [] } = flags;
  for (const pvc of flags.pvc ?? []) append("pvc", "disks", { pvc });
  const addDataVolume = (flag: keyof VmFlags, text: string, key: string, more = {}): void => {
    const [, name, value] = /^(?:([^=]*)=)?(.*)$/s.exec(text)!;
    append(flag, "dataVolumes", { name, [key]: value, ...more });
  };
  if (dataSource) addDataVolume("data-source", dataSource, "dataSource");
  for (const disk of flags["blank-disk"] ?? []) {
    addDataVolume("blank-disk", disk, "size", { blank: true });
  }
  if (ports || networks.length > 0) append("port", "interfaces", { ports });
  for (const multus of networks) append("multus", "interfaces", { multus });
  for (const sshSecret of flags["ssh-secret"] ?? []) {
    append("ssh-secret", "accessCredentials", { sshSecret });
  }

  const { "ssh-key-file": keyFiles, "user-data-file": userDataFile } = flags;
  set("user", ["cloudInit", "user"]);
  if (keyFiles) {
    set(
      "ssh-key-file",
      ["cloudInit", "sshKeys"],
      (await Promise.all(keyFiles.map(readKeys))).flat(),
    );
  }
  // A script with CRLF does not run in the guest.
  const userData = userDataFile && (await readText(userDataFile)).replaceAll("\r\n", "\n");
  set("user-data-file", ["cloudInit", "userData"], userData);
  return settings.filter(({ value }) => value !== undefined);
}

async function readKeys(file: string): Promise<string[]> {
  const keys = (await readText(file)).split("\n").filter((line) => /^\s*[^\s#]/.test(line));
  if (keys.length > 0) return keys;
  throw new InputError([{ file: toSource(file).name, message: "It holds no public key" }]);
}
