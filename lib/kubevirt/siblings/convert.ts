import type { Fields, KubeObject, Manifest } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import { Problems } from "../../core/problems.ts";
import { choice, closed, integer, list, MAP, map, TEXT } from "../../core/rules.ts";
import { readArgument } from "../build/copy_input.ts";
import { given } from "../build/layers.ts";
import { VM_LABEL } from "../build/machine.ts";

/** Options of {@link vmToReplicaSet}. */
export interface VmToReplicaSetOptions {
  /**
   * How many copies run. It may be 0.
   * @default 1
   */
  replicas?: number;
}

/** Options of {@link vmToPool}. */
export interface VmToPoolOptions extends VmToReplicaSetOptions {
  /**
   * KubeVirt before 1.7 serves only `v1alpha1`.
   * @default "pool.kubevirt.io/v1beta1"
   */
  apiVersion?: "pool.kubevirt.io/v1beta1" | "pool.kubevirt.io/v1alpha1";
}

const POOL_VERSION = "pool.kubevirt.io/v1beta1";
const REPLICAS = { replicas: integer(0) };
const POOL_OPTIONS = { ...REPLICAS, apiVersion: choice(POOL_VERSION, "pool.kubevirt.io/v1alpha1") };

// Only what a conversion reads, so that a VM may hold the placeholders of a Template.
const NOTES = { labels: MAP, annotations: MAP };
const DOMAIN = map({ firmware: MAP, devices: map({ interfaces: list(MAP) }) });
const TEMPLATE = map({ metadata: map(NOTES), spec: map({ domain: DOMAIN }) }, {
  required: ["spec"],
});
const VM = map({
  kind: choice("VirtualMachine"),
  metadata: map({ name: TEXT, namespace: TEXT, ...NOTES }, { required: ["name"] }),
  spec: map({ template: TEMPLATE }, { required: ["template"] }),
}, { required: ["kind", "metadata", "spec"] });

/**
 * Turns a VM into a VirtualMachineInstance: it runs once, cannot be edited, and stops when deleted.
 *
 * @example A throw-away machine
 * ```ts
 * import { buildVm, vmToInstance } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const vm = buildVm({ name: "probe", image: "quay.io/containerdisks/fedora" });
 * assert.deepEqual(vmToInstance(vm).spec, vm.spec.template.spec);
 * ```
 *
 * @param vm A VirtualMachine, such as one from `buildVm`.
 * @returns A manifest that shares nothing with `vm`.
 * @throws {InputError} If the VM has data volumes, an instancetype or a preference.
 */
export function vmToInstance(vm: Manifest): KubeObject {
  const problems = new Problems();
  const { metadata, spec } = readArgument(vm, ["vm"], VM, problems);
  refuseVmOnlyFields(spec, "an instance", problems);
  problems.throwIfAny();
  return {
    apiVersion: "kubevirt.io/v1",
    kind: "VirtualMachineInstance",
    metadata: {
      name: metadata.name,
      ...pick(metadata, ["namespace"]),
      ...pick(spec.template.metadata, ["labels", "annotations"]),
    },
    spec: spec.template.spec,
  };
}

/**
 * Turns a VM into a VirtualMachineInstanceReplicaSet, for copies that keep no state.
 *
 * @example Three workers
 * ```ts
 * import { buildVm, vmToReplicaSet } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const vm = buildVm({ name: "worker", image: "quay.io/containerdisks/fedora" });
 * const { spec } = vmToReplicaSet(vm, { replicas: 3 });
 * assert.deepEqual(spec.selector, { matchLabels: { "kubevirt.io/vm": "worker" } });
 * ```
 *
 * @param vm A VirtualMachine, such as one from `buildVm`.
 * @param options How many copies.
 * @returns A manifest that shares nothing with `vm`.
 * @throws {InputError} If the VM has data volumes, an instancetype, a preference, or a fixed UUID or
 * MAC address.
 */
export function vmToReplicaSet(vm: Manifest, options: VmToReplicaSetOptions = {}): KubeObject {
  const problems = new Problems();
  const { metadata, spec } = readArgument(vm, ["vm"], VM, problems);
  const { replicas = 1 } = readArgument(options, [], closed(REPLICAS), problems);
  refuseVmOnlyFields(spec, "a replica set", problems);
  refuseFixedIdentity(spec, "a replica set", problems);
  problems.throwIfAny();
  const set = setOf(metadata, replicas, "template", spec.template);
  return { apiVersion: "kubevirt.io/v1", kind: "VirtualMachineInstanceReplicaSet", ...set };
}

/**
 * Turns a VM into a VirtualMachinePool. Its members, and their data volumes, are named `-0`, `-1`
 * and so on.
 *
 * @example Two servers, each with a disk of its own
 * ```ts
 * import { buildVm, vmToPool } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const vm = buildVm({ name: "web", dataVolumes: [{ dataSource: "os-images/fedora" }] });
 * assert.deepEqual(vmToPool(vm, { replicas: 2 }).spec.virtualMachineTemplate.spec, vm.spec);
 * ```
 *
 * @param vm A VirtualMachine, such as one from `buildVm`.
 * @param options How many members, and the API version.
 * @returns A manifest that shares nothing with `vm`.
 * @throws {InputError} If the VM has a fixed UUID or MAC address.
 */
export function vmToPool(vm: Manifest, options: VmToPoolOptions = {}): KubeObject {
  const problems = new Problems();
  const { metadata, spec } = readArgument(vm, ["vm"], VM, problems);
  const settings = readArgument(options, [], closed(POOL_OPTIONS), problems);
  const { replicas = 1, apiVersion = POOL_VERSION } = settings;
  refuseFixedIdentity(spec, "a pool", problems);
  problems.throwIfAny();
  const member = { metadata: pick(metadata, ["labels", "annotations"]), spec };
  const set = setOf(metadata, replicas, "virtualMachineTemplate", member);
  return { apiVersion, kind: "VirtualMachinePool", ...set };
}

function pick(node: Fields = {}, keys: string[]): Fields {
  return structuredClone(Object.fromEntries(given(node, keys).map((key) => [key, node[key]])));
}

/** A replica set or a pool, whose template under `key` gets the label that its selector needs. */
function setOf(
  metadata: Fields,
  replicas: number,
  key: string,
  template: Fields,
): Pick<KubeObject, "metadata" | "spec"> {
  const matchLabels = { [VM_LABEL]: metadata.name };
  const labels = { ...template.metadata?.labels, ...matchLabels };
  const selected = { ...template, metadata: { ...template.metadata, labels } };
  return {
    metadata: { name: metadata.name, ...pick(metadata, ["namespace", "labels", "annotations"]) },
    spec: { replicas, selector: { matchLabels }, [key]: selected },
  };
}

const VM_ONLY = {
  dataVolumeTemplates: "dataVolumes",
  instancetype: "instancetype",
  preference: "preference",
};

function refuseVmOnlyFields(spec: Fields = {}, sibling: string, problems: Problems): void {
  for (const [field, option] of Object.entries(VM_ONLY)) {
    if (spec[field] === undefined || spec[field].length === 0) continue;
    problems.add(`Cannot use ${option} in ${sibling}: leave it out, or make a VM or a pool`);
  }
}

function refuseFixedIdentity(spec: Fields = {}, sibling: string, problems: Problems): void {
  const { firmware, devices } = spec.template?.spec?.domain ?? {};
  const refuse = (option: string): void =>
    problems.add(`Cannot use ${option} in ${sibling}: every copy would share it; leave it out`);
  if (firmware?.uuid !== undefined) refuse("smbiosUuid");
  for (const device of devices?.interfaces ?? []) {
    if (device.macAddress === undefined) continue;
    refuse(`interfaces[${pathOf(device).at(-1)}].macAddress`);
  }
}
