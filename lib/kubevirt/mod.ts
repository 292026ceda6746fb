/**
 * KubeVirt virtual machines. The builders are pure and need no permission. The calls that start,
 * stop, pause and migrate a VM take a cluster from the main module's `connect`.
 *
 * @example A pool of three VMs
 * ```ts
 * import { buildVm, vmToPool } from "@keelson/keelson/kubevirt";
 * import assert from "node:assert/strict";
 *
 * const vm = buildVm({ name: "runner", image: "quay.io/containerdisks/fedora", memory: "2Gi" });
 * assert.equal(vmToPool(vm, { replicas: 3 }).kind, "VirtualMachinePool");
 * ```
 *
 * @module
 */

export * from "../core/mod.ts";
export { buildVm } from "./build/build_vm.ts";
export type * from "./build/device_options.ts";
export type * from "./build/options.ts";
export * from "./siblings/convert.ts";
export * from "./siblings/process_template.ts";
export {
  type TemplateParameter,
  wrapInTemplate,
  type WrapInTemplateOptions,
} from "./siblings/template.ts";

// @ts-types="./calls.ts"
export * from "./deferred_calls.ts";
