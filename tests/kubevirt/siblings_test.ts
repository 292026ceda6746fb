import assert from "node:assert/strict";
import {
  processTemplate,
  vmToInstance,
  vmToPool,
  vmToReplicaSet,
  wrapInTemplate,
} from "../../lib/kubevirt/mod.ts";
import { build, messagesOf, nodesOf } from "./build_support.ts";

const notes = { labels: { app: "a" }, annotations: { note: "b" } };
const vm = build({ namespace: "lab", image: "example.com/a", ...notes });
const selector = { matchLabels: { "kubevirt.io/vm": "vm" } };
const selected = { ...notes, labels: { app: "a", "kubevirt.io/vm": "vm" } };
const template = (objects, parameters, labels) => ({
  kind: "Template",
  objects,
  parameters,
  labels,
});

Deno.test("vmToInstance takes the VM's name and the template's labels and spec", () => {
  assert.deepEqual(vmToInstance(vm), {
    apiVersion: "kubevirt.io/v1",
    kind: "VirtualMachineInstance",
    metadata: { name: "vm", namespace: "lab", ...selected },
    spec: vm.spec.template.spec,
  });
});

Deno.test("vmToReplicaSet selects its own template, and may have no replicas", () => {
  assert.deepEqual(vmToReplicaSet(vm, { replicas: 0 }), {
    apiVersion: "kubevirt.io/v1",
    kind: "VirtualMachineInstanceReplicaSet",
    metadata: vm.metadata,
    spec: { replicas: 0, selector, template: vm.spec.template },
  });
  const byHand = { ...vm, spec: { template: { spec: {} } } };
  assert.deepEqual(vmToReplicaSet(byHand).spec.template.metadata.labels, selector.matchLabels);
});

Deno.test("vmToPool labels its members for the selector", () => {
  assert.deepEqual(vmToPool(vm), {
    apiVersion: "pool.kubevirt.io/v1beta1",
    kind: "VirtualMachinePool",
    metadata: vm.metadata,
    spec: { replicas: 1, selector, virtualMachineTemplate: { metadata: selected, spec: vm.spec } },
  });
  const apiVersion = "pool.kubevirt.io/v1alpha1";
  assert.equal(vmToPool(vm, { apiVersion }).apiVersion, apiVersion);
});

Deno.test("the conversions share nothing with the VM or within themselves", () => {
  const all = nodesOf([
    vm,
    vmToInstance(vm),
    vmToReplicaSet(vm),
    vmToPool(vm),
    wrapInTemplate(vm, "t"),
  ]);
  assert.equal(new Set(all).size, all.length);
});

Deno.test("the conversions list all that their kind cannot hold", () => {
  const full = build({
    instancetype: "a",
    preference: "b",
    dataVolumes: [{ dataSource: "c" }],
    smbiosUuid: "0f8b6c1e-3d52-4a7b-9c40-6e1d2a9b7f35",
    interfaces: [{}, { multus: "d", macAddress: "02:00:00:00:00:01" }],
  });
  const refused = (convert) => messagesOf(() => convert(full)).map((text) => text.split(" ")[2]);
  const vmOnly = ["dataVolumes", "instancetype", "preference"];
  const identity = ["smbiosUuid", "interfaces[1].macAddress"];
  assert.deepEqual(refused(vmToInstance), vmOnly);
  assert.deepEqual(refused(vmToPool), identity);
  assert.deepEqual(refused(vmToReplicaSet), [...vmOnly, ...identity]);
  assert.match(messagesOf(() => vmToPool(vm, { replica: 2 }))[0], /did you mean "replicas"/);
  assert.match(messagesOf(() => vmToPool(vm, { replicas: -1 }))[0], /replicas -1/);
  assert.match(messagesOf(() => vmToPool(vmToInstance(vm)))[0], /vm.kind "VirtualMachineInstance"/);
});

Deno.test("wrapInTemplate's placeholders process to the VM that those values would build", () => {
  const described = (name, size) => build({ name, dataVolumes: [{ blank: true, size }] });
  const wrapped = wrapInTemplate(described("stand-in", "1.5Gi"), "t", {
    namespace: "shared",
    parameters: [
      { name: "NAME", replaces: "stand-in", required: true },
      { name: "SIZE", replaces: "1.5Gi", value: "9Gi" },
    ],
  });
  assert.equal(wrapped.apiVersion, "template.openshift.io/v1");
  assert.deepEqual(wrapped.metadata, { name: "t", namespace: "shared" });
  assert.deepEqual(wrapped.parameters[0], { name: "NAME", required: true });
  assert.deepEqual(processTemplate(wrapped, { parameters: { NAME: "db" } }), [
    described("db", "9Gi"),
  ]);
});

Deno.test("wrapInTemplate refuses parameters that could not work", () => {
  const parameters = [
    { name: "A-B" },
    { name: "C", replaces: "nowhere" },
    { name: "C", generate: "expression", from: "[z-a]{2}" },
  ];
  const text = messagesOf(() => wrapInTemplate(vm, "T", { parameters })).join("\n");
  for (const part of ['name "T"', '"A-B"', "[1].replaces", "[2].name with", "[2].from"]) {
    assert(text.includes(part), text);
  }
});

Deno.test("processTemplate substitutes text, JSON and keys once, and leaves unknown references", () => {
  const object = {
    text: "${A}-${A}${EMPTY}-${UNKNOWN}",
    json: ["${{N}}", "${{MAP}}", "${{A}}", "x${{N}}", "${{UNKNOWN}}"],
    "${N}": "${constructor}",
  };
  const parameters = ["A", "EMPTY", "N", "MAP"].map((name) => ({ name, value: "default" }));
  const values = { A: "$&${N}", EMPTY: "", N: "2", MAP: '{"a":true}' };
  assert.deepEqual(processTemplate(template([object], parameters), { parameters: values }), [{
    text: "$&${N}-$&${N}-${UNKNOWN}",
    json: [2, { a: true }, "$&${N}", "x${{N}}", "${{UNKNOWN}}"],
    2: "${constructor}",
  }]);
});

Deno.test("processTemplate overwrites labels, and removes only a literal namespace", () => {
  const objects = [
    { metadata: { namespace: "fixed", labels: { a: "own", b: "own" } } },
    { metadata: { namespace: "${NS}" } },
  ];
  assert.deepEqual(
    processTemplate(template(objects, [{ name: "NS", value: "x" }], { a: "${NS}" })),
    [
      { metadata: { labels: { a: "x", b: "own" } } },
      { metadata: { namespace: "x", labels: { a: "x" } } },
    ],
  );
});

Deno.test("processTemplate draws an empty value afresh from its expression", () => {
  const from = "vm-[a-c0-2]{40}-[\\d]{3}[\\w]{2}[\\A]{9}";
  const drawn = template([{ value: "${P}" }], [{ name: "P", generate: "expression", from }]);
  const draw = (parameters) => processTemplate(drawn, { parameters })[0].value;
  assert.match(draw(), /^vm-[a-c0-2]{40}-\d{3}\w{2}[^a-zA-Z\d]{9}$/);
  assert.notEqual(draw(), draw());
  assert.equal(draw({ P: "given" }), "given");
});

Deno.test("processTemplate refuses missing and undeclared values, and prints none", () => {
  const strict = template([{}], [{ name: "PASSWORD", required: true }]);
  assert.deepEqual(
    messagesOf(() => processTemplate(strict, { parameters: { PASWORD: "hunter2" } })),
    [
      "The Template requires a value for PASSWORD: give it in parameters",
      'Cannot use parameters.PASWORD: the Template has no such parameter; did you mean "PASSWORD"?',
    ],
  );
});
