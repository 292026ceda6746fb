import {
  isObjectTarget,
  type Selection,
  type Target,
  toSelection,
  withKind,
} from "../../cluster/target.ts";
import { InputError } from "../../core/errors.ts";
import type { Manifest } from "../../core/object.ts";
import { groupOf } from "../../core/ref.ts";

/**
 * Some VirtualMachines: `"web"`, `"vm/web"`, a selection, which needs no kind, an object, or a
 * typed target such as `VirtualMachine.named("web")`.
 */
export type VmTarget = string | Partial<Selection> | Manifest;

const VM = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachine" };
const VM_KIND = /^(vm|virtualmachine)s?((\.v1)?\.kubevirt\.io)?$/i;

/** Names the group too, since other operators also have a kind called VirtualMachine. */
export function toVmTarget(target: VmTarget): Target {
  const typed = withKind(VM, target);
  const selection = toSelection(typed);
  const { kind, apiVersion = VM.apiVersion, name } = selection;
  if (VM_KIND.test(kind) && groupOf(apiVersion) === groupOf(VM.apiVersion)) {
    return { ...isObjectTarget(typed) ? typed : selection, ...VM };
  }
  const given = [selection.apiVersion, name ? `${kind}/${name}` : kind].filter(Boolean).join(" ");
  throw new InputError(`Expected a KubeVirt VirtualMachine, as in "web", received ${given}`);
}
