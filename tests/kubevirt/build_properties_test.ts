import * as fc from "fast-check";
import assert from "node:assert/strict";
import { InputError } from "../../lib/core/errors.ts";
import {
  buildVm,
  processTemplate,
  vmToInstance,
  vmToPool,
  vmToReplicaSet,
  wrapInTemplate,
} from "../../lib/kubevirt/mod.ts";
import { validOptions } from "./build_arbitraries.ts";
import { nodesOf } from "./build_support.ts";

const SEEDED = { seed: 3, numRuns: 150 };

Deno.test("buildVm leaves its input alone, shares nothing and emits no null or status", async () => {
  await fc.assert(
    fc.property(validOptions, (options) => {
      const input = nodesOf(options);
      input.forEach(Object.freeze);
      const vm = buildVm(options);
      const output = nodesOf(vm);
      assert.equal(new Set([...input, ...output]).size, input.length + output.length);
      assert(output.flatMap(Object.values).every((value) => value !== null && value !== undefined));
      assert.equal(vm.status, undefined);
    }),
    SEEDED,
  );
});

Deno.test("buildVm gives a VM back unchanged as a definition, and a Template does too", async () => {
  await fc.assert(
    fc.property(validOptions, (options) => {
      const vm = buildVm({ ...options, namespace: undefined });
      assert.deepEqual(buildVm({ definition: vm }), vm);
      assert.deepEqual(processTemplate(wrapInTemplate(vm, "t")), [vm]);
    }),
    SEEDED,
  );
});

const ODD = [0, -1.5, NaN, 1n, "", "a", true, null, [], [[]], [0], {}, { toString: 0 }, [{}]];
const NOT_JSON = [Symbol(), () => {}, new Map(), new Date(0), /a/, "\ud800", Object.create(null)];

/** Puts each odd value in each place of the input in turn. Only an InputError may come of it. */
function assertSurvives(action, input, values) {
  const holder = { input };
  const visit = (node, path) => {
    for (const [key, original] of Object.entries(node)) {
      const place = Array.isArray(node) ? `${path}[]` : `${path}.${key}`;
      for (const value of values(place, node)) {
        node[key] = value;
        try {
          action(holder.input);
        } catch (error) {
          if (error instanceof InputError) continue;
          assert.fail(`${place} = ${Deno.inspect(value)}: ${error.stack}`);
        }
      }
      node[key] = original;
      if (typeof original === "object" && original !== null) visit(original, place);
    }
  };
  visit(holder, "");
}

Deno.test("buildVm throws only InputError, whatever stands in any place of its options", async () => {
  const all = [...ODD, ...NOT_JSON];
  let turn = 0;
  // Each try builds a whole VM, so a place is tried once for each set of neighbours it has.
  const tried = new Set();
  const next = (path, node) => {
    const place = `${path} among ${Object.keys(node).sort()}`;
    if (tried.has(place)) return [];
    tried.add(place);
    return [all[turn++ % all.length]];
  };
  for (const options of await fc.sample(validOptions, { seed: 5, numRuns: 10 })) {
    assertSurvives(buildVm, options, next);
    assertSurvives(buildVm, { definition: buildVm(options) }, next);
  }
});

Deno.test("the conversions throw only InputError, whatever stands in any place", () => {
  const vm = buildVm({ name: "a", labels: { a: "b" } });
  const all = () => [...ODD, ...NOT_JSON];
  for (const convert of [vmToInstance, vmToPool, vmToReplicaSet]) assertSurvives(convert, vm, all);
  assertSurvives((options) => vmToPool(vm, options), { replicas: 1 }, all);

  const parameters = [{ name: "A", generate: "expression", from: "[a]{1}", required: true }];
  const objects = [{ metadata: { name: "${A}", namespace: "b", labels: { a: "b" } } }];
  const template = { kind: "Template", labels: { a: "b" }, parameters, objects };
  const values = { parameters: { A: "a" } };
  assertSurvives((args) => processTemplate(args?.[0], args?.[1]), [template, values], all);
  const options = { namespace: "a", parameters: [{ ...parameters[0], replaces: "b" }] };
  assertSurvives(
    (args) => wrapInTemplate(args?.[0], args?.[1], args?.[2]),
    [objects, "t", options],
    all,
  );
});
