import { checkValues } from "../../core/check.ts";
import { isFields } from "../../core/json.ts";
import type { Fields, Untyped } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import type { Problems } from "../../core/problems.ts";
import { derived, expandItems, merge, moved, omit } from "./layers.ts";
import { sizeMemory } from "./memory.ts";
import { NamedList } from "./named_list.ts";
import { BOOTLOADER } from "./option_rules.ts";

/** The label by which a Service, a replica set or a pool finds a VM's instances. */
export const VM_LABEL = "kubevirt.io/vm";

const INSTANCE = "spec.template.spec";
const DOMAIN = `${INSTANCE}.domain`;

const toStrategy = (running: boolean): string => running ? "Always" : "Halted";
const toMatcher = (matcher: unknown): unknown => isFields(matcher) ? matcher : { name: matcher };

/** The schema refuses a bare fraction. Like Kubernetes, this rounds up to a thousandth. */
function toCpus(cpus: number | string): string {
  if (typeof cpus === "string" || Number.isInteger(cpus)) return String(cpus);
  return `${Math.ceil(Number((cpus * 1000).toFixed(6)))}m`;
}

/** The options that set a field: its place, and how the value is converted. */
const PLACES: [option: string, place: string, convert?: (value: Untyped) => unknown][] = [
  ["name", "metadata.name"],
  ["namespace", "metadata.namespace"],
  ["labels", "metadata.labels"],
  ["labels", "spec.template.metadata.labels"],
  ["annotations", "metadata.annotations"],
  ["annotations", "spec.template.metadata.annotations"],
  ["running", "spec.runStrategy", toStrategy],
  ["runStrategy", "spec.runStrategy"],
  ["instancetype", "spec.instancetype", toMatcher],
  ["preference", "spec.preference", toMatcher],
  ["memory", `${DOMAIN}.resources.requests.memory`],
  ["memoryLimit", `${DOMAIN}.resources.limits.memory`],
  ["guestMemory", `${DOMAIN}.memory.guest`],
  ["hugepageSize", `${DOMAIN}.memory.hugepages.pageSize`],
  ["cpuShares", `${DOMAIN}.resources.requests.cpu`, toCpus],
  ["cpuLimit", `${DOMAIN}.resources.limits.cpu`, toCpus],
  ["cpuCores", `${DOMAIN}.cpu.cores`],
  ["cpuSockets", `${DOMAIN}.cpu.sockets`],
  ["cpuThreads", `${DOMAIN}.cpu.threads`],
  ["cpuModel", `${DOMAIN}.cpu.model`],
  ["cpuFeatures", `${DOMAIN}.cpu.features`, (features) => expandItems(features, "name")],
  ["machineType", `${DOMAIN}.machine.type`],
  ["smbiosUuid", `${DOMAIN}.firmware.uuid`],
  ["headless", `${DOMAIN}.devices.autoattachGraphicsDevice`, (headless) => !headless],
  ["hostname", `${INSTANCE}.hostname`],
  ["subdomain", `${INSTANCE}.subdomain`],
  ["architecture", `${INSTANCE}.architecture`],
  ["nodeSelector", `${INSTANCE}.nodeSelector`],
  ["tolerations", `${INSTANCE}.tolerations`],
  ["evictionStrategy", `${INSTANCE}.evictionStrategy`],
  ["terminationGracePeriodSeconds", `${INSTANCE}.terminationGracePeriodSeconds`],
];

/** The VM with everything but its disks, networks and affinity. */
export function describeMachine(options: Fields, problems: Problems): Fields {
  problems.atMostOne(options, ["running", "runStrategy"], "they set the same field; keep one");
  const skeleton = {
    apiVersion: "kubevirt.io/v1",
    kind: "VirtualMachine",
    metadata: {},
    spec: { runStrategy: "Always", template: { metadata: {}, spec: { domain: { devices: {} } } } },
  };
  const vm = merge(
    derived(skeleton, ["definition"]),
    readDefinition(options, problems),
    ...PLACES.map(([option, place, convert]) => moved(options, option, place, convert)),
  );
  const { template } = vm.spec;
  const label = moved(vm.metadata, "name", "labels", (name) => ({ [VM_LABEL]: name }));
  template.metadata = merge(template.metadata, label);
  template.spec.domain = merge(
    template.spec.domain,
    chooseBootloader(options, template.spec.domain, problems),
    sizeMemory(vm, options),
  );

  const inputs = new NamedList(template.spec.domain.devices, "inputs");
  for (const tablet of options.tablets ?? []) {
    inputs.join(merge(tablet, derived({ type: "tablet" }, pathOf(tablet))));
  }
  return vm;
}

function readDefinition(options: Fields, problems: Problems): Fields {
  const definition = omit(options.definition ?? {}, ["apiVersion", "status"]);
  const { spec } = definition;
  if (!spec) return definition;
  if (options.running === undefined && options.runStrategy === undefined) {
    problems.atMostOne(spec, ["running", "runStrategy"], "they exclude each other; keep one");
  }
  const replaced = ["instancetype", "preference"].filter((key) => options[key] !== undefined);
  definition.spec = merge(
    moved(spec, "running", "runStrategy", toStrategy),
    omit(spec, ["running", ...replaced]),
  );
  return definition;
}

function chooseBootloader(options: Fields, domain: Fields, problems: Problems): Fields {
  const { bootloader } = options;
  if (bootloader === undefined) return {};
  const path = pathOf(options, "bootloader");
  checkValues(bootloader, BOOTLOADER, path, problems);
  delete domain.firmware?.bootloader?.[bootloader === "bios" ? "efi" : "bios"];
  if (bootloader === "bios") return derived({ firmware: { bootloader: { bios: {} } } }, path);
  // Secure Boot is on unless it is turned off, and needs SMM.
  const secureBoot = bootloader === "efi-secure";
  const smm = secureBoot ? { features: { smm: { enabled: true } } } : {};
  return derived({ firmware: { bootloader: { efi: { secureBoot } } }, ...smm }, path);
}
