import { checkValues } from "../../core/check.ts";
import type { Fields } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import type { Problems } from "../../core/problems.ts";
import { derived, merge, moved, omit } from "./layers.ts";
import { sizeMemory } from "./memory.ts";
import { NamedList } from "./named_list.ts";
import { BOOTLOADER, PLAIN, toStrategy } from "./option_rules.ts";

/** The label by which a Service, a replica set or a pool finds a VM's instances. */
export const VM_LABEL = "kubevirt.io/vm";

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
    ...Object.entries(PLAIN).flatMap(([option, { places, convert }]) =>
      places.map((place) => moved(options, option, place, convert))
    ),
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
