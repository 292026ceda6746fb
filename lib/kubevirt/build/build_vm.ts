import { checkValues, wellTyped } from "../../core/check.ts";
import { parseJson, stringifyJson } from "../../core/json.ts";
import { Problems } from "../../core/problems.ts";
import { addAffinity } from "./affinity.ts";
import { checkMachine } from "./check_machine.ts";
import { checkNetworking } from "./check_networking.ts";
import { checkStorage } from "./check_storage.ts";
import { copyInput } from "./copy_input.ts";
import { describeMachine } from "./machine.ts";
import { addNetworking } from "./networking.ts";
import { OPTIONS } from "./option_rules.ts";
import type { BuildVmOptions, VirtualMachine } from "./options.ts";
import { addStorage } from "./storage.ts";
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
 * @returns A manifest for `apply`. Cloud-init data in it, a password included, is real.
 * @throws {InputError} With every problem, each naming the option at fault.
 */
export function buildVm(options: BuildVmOptions): VirtualMachine {
  const problems = new Problems();
  const vm = draftVm(options, problems);
  problems.throwIfAny();
  return vm;
}

/** The VM, which is of use only if nothing was added to `problems`. */
export function draftVm(input: unknown, problems: Problems): VirtualMachine {
  const copy = copyInput(input, "the options of a VM", [], problems);
  const options = wellTyped(copy, OPTIONS, [], problems);

  const vm = describeMachine(options, problems);
  const instance = vm.spec.template.spec;
  addStorage(vm, options, problems);
  addNetworking(instance, options, problems);
  addAffinity(instance, options, problems);

  checkValues(vm, VM, [], problems);
  checkMachine(vm, problems);
  checkStorage(vm, problems);
  checkNetworking(vm, problems);
  problems.sortBy(Object.keys(input as object));
  // An option that lands in two places would otherwise be one object in both.
  return parseJson(stringifyJson(vm));
}
