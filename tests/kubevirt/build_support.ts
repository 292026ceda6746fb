import assert from "node:assert/strict";
import { InputError } from "../../lib/core/errors.ts";
import { buildVm } from "../../lib/kubevirt/mod.ts";
import vectors from "../vectors/vm.json" with { type: "json" };

export const VECTORS = vectors;

/** The messages of the one InputError that `action` throws. */
export function messagesOf(action) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return error.problems.map(({ message }) => message);
  }
  assert.fail("Nothing was refused");
}

export const build = (options) => buildVm({ name: "vm", ...options });
export const instanceOf = (options) => build(options).spec.template.spec;
/** A definition that has only the spec of the instance. */
export const defining = (spec) => ({ spec: { template: { spec } } });

/** Every map and list in the value, itself included. */
export function nodesOf(value) {
  if (typeof value !== "object" || value === null) return [];
  return [value, ...Object.values(value).flatMap(nodesOf)];
}
