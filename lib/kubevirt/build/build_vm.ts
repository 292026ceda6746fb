import { parseJson, stringifyJson } from "../../core/json.ts";
import { addAffinity } from "./affinity.ts";
import { checkMachine } from "./check_machine.ts";
import { checkNetworking } from "./check_networking.ts";
import { checkStorage } from "./check_storage.ts";
import { copyInput } from "./copy_input.ts";
import { Findings } from "./findings.ts";
import { describeMachine } from "./machine.ts";
import { addNetworking } from "./networking.ts";
import { OPTIONS } from "./option_rules.ts";
import type { BuildVmOptions } from "./options.ts";
import { checkValues, dropWrongTypes } from "./rules.ts";
import { addStorage } from "./storage.ts";
import type { VirtualMachine } from "./virtual_machine.ts";
import { VM } from "./vm_rules.ts";

/**
 * Builds a KubeVirt VirtualMachine, and refuses offline what KubeVirt's webhooks would refuse.
 * Options win over `defaults`, which win over `definition`. `null` means the same as left out.
 *
 * @example A VM that boots from an image
 * ```ts
 * import { buildVm } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const vm = buildVm({ name: "db", image: "quay.io/containerdisks/fedora", memory: "4Gi" });
 * const { domain, networks } = vm.spec.template.spec;
 * assert.deepEqual(domain.devices.disks, [{ name: "rootdisk", disk: { bus: "virtio" } }]);
 * assert.deepEqual(networks, [{ name: "default", pod: {} }]);
 * ```
 *
 * @param options What the VM is to be. It is neither changed nor shared with the result.
 * @returns A manifest for `apply`. Cloud-init data in it, a password included, is not masked.
 * @throws {InputError} With every problem, each naming the option at fault.
 */
export function buildVm(options: BuildVmOptions): VirtualMachine {
  const findings = new Findings();
  const vm = draftVm(options, findings);
  findings.throwIfAny();
  return vm;
}

/** The VM, which is of use only if nothing was added to `findings`. */
export function draftVm(input: unknown, findings: Findings): VirtualMachine {
  const options = copyInput(input, "the options of a VM", [], findings);
  dropWrongTypes(options, OPTIONS, findings);

  const vm = describeMachine(options, findings);
  const instance = vm.spec.template.spec;
  addStorage(vm, options, findings);
  addNetworking(instance, options, findings);
  addAffinity(instance, options, findings);

  checkValues(vm, VM, [], findings);
  checkMachine(vm, findings);
  checkStorage(vm, findings);
  checkNetworking(instance, findings);
  findings.sortBy(Object.keys(input as object));
  // An option that lands in two places would otherwise be one object in both.
  return parseJson(stringifyJson(vm));
}
