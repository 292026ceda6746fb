// Calls every export that needs no permission, checks each answer, and prints the names called.
import assert from "node:assert/strict";
import * as keelson from "../../mod.ts";

const yaml = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {mode: fast}\n";
const ref = { apiVersion: "v1", kind: "ConfigMap", name: "web" };
const settings = () => keelson.parseManifests(yaml)[0];
const vm = () => keelson.buildVm({ name: "web", image: "fedora" });
const release = { deploymentType: "origin", version: "3.11" };
const facts = {
  openshift: { master: {}, common: { deployment_type: "origin", short_version: "3.11" } },
};
const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-validations: [{rule: "self.metadata.name.matches('^t')", message: Not two}]
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}, colour: red}
`;

/** By export: a use of it, which is handed the export itself, and what that must give. */
const CALLS = {
  parseManifests: [(call) => call(yaml)[0].data, { mode: "fast" }],
  parseDocuments: [(call) => call("a: no")[0].value.a, false],
  stringifyJson: [(call) => call([2n ** 60n]), "[1152921504606846976]"],
  toYaml: [(call) => call({ mode: "fast" }), "mode: fast\n"],
  appendHash: [(call) => /^web-\w{10}$/.test(call(settings()).metadata.name), true],
  buildConfigMap: [async (call) => (await call({ name: "a", literals: { k: "v" } })).data.k, "v"],
  buildSecret: [async (call) => (await call({ name: "a", literals: { k: "v" } })).data.k, "dg=="],
  validateManifests: [
    (call) =>
      call(keelson.parseManifests(widgets), { allowMissingSchemas: true }).findings.slice(1)
        .map(({ path, message }) => path || message),
    ["colour", "Not two"],
  ],
  computeApplyPatch: [(call) => call(call(undefined, settings()), settings()), {}],
  threeWayMerge: [
    (call) => call(settings(), { ...settings(), data: { size: "9" } }, settings()).data,
    { mode: null, size: "9" },
  ],
  exportable: [
    (call) => call({ ...settings(), metadata: { name: "web", uid: "1" } }).metadata,
    { name: "web" },
  ],
  generateKinds: [
    (call) => /export const Widget\b/.test(call(keelson.parseManifests(widgets).slice(0, 1))),
    true,
  ],
  formatRef: [(call) => call(ref), "ConfigMap web"],
  formatReport: [(call) => {
    const result = {
      ref,
      action: "created",
      warnings: [],
      diff: { before: null, after: { a: 1 } },
    };
    return call(result, { diff: true }).split("\n").at(-1);
  }, "  +a: 1"],
  progressListener: [(call) => {
    const lines = [];
    call((line) => lines.push(line))({ type: "warning", message: "Old" });
    return lines;
  }, ["Warning: Old"]],
  formatDiff: [async (call) => {
    const diff = { before: { data: { mode: "slow" } }, after: { data: { mode: "fast" } } };
    const text = await call({ ref, action: "updated", changed: true, warnings: [], diff });
    return text.match(/^[-+] .*/gm);
  }, ["-  mode: slow", "+  mode: fast"]],
  parseQuantity: [(call) => call("250m"), 0.25],
  secretText: [(call) => call({ kind: "Secret", metadata: {}, data: { a: "w6k=" } }, "a"), "é"],
  readiness: [(call) => call(settings()).state, "ready"],

  buildVm: [(call) => call({ name: "web" }).kind, "VirtualMachine"],
  vmToInstance: [(call) => call(vm()).kind, "VirtualMachineInstance"],
  vmToReplicaSet: [(call) => call(vm(), { replicas: 2 }).spec.replicas, 2],
  vmToPool: [(call) => call(vm(), { replicas: 3 }).spec.replicas, 3],
  wrapInTemplate: [(call) => call(vm(), "fedora").objects[0].metadata.name, "web"],
  processTemplate: [(call) => {
    const parameters = [{ name: "NAME", generate: "expression", from: "vm-[a-z]{5}" }];
    const objects = [{ ...settings(), metadata: { name: "${NAME}" } }];
    const template = { apiVersion: "template.openshift.io/v1", kind: "Template" };
    return /^vm-[a-z]{5}$/.test(call({ ...template, objects, parameters })[0].metadata.name);
  }, true],

  schedulerPriorities: [(call) => call(release).at(-1).name, "Zone"],
  schedulerPredicates: [(call) => call(release).at(-1).name, "Region"],
  schedulerPolicy: [(call) => call(release).kind, "Policy"],
  schedulerPrioritiesFromFacts: [(call) => call(facts).at(-1).name, "Zone"],
  schedulerPredicatesFromFacts: [(call) => call(facts).at(-1).name, "Region"],
  schedulerPolicyFromFacts: [(call) => call(facts).kind, "Policy"],
  schedulerProfile: [(call) => call("NoScoring").kind, "KubeSchedulerConfiguration"],
  convertSchedulerPolicy: [
    (call) => call(keelson.schedulerPolicy(release), { drop: ["Region"] }).config.kind,
    "KubeSchedulerConfiguration",
  ],

  planNodePool: [(call) => call(undefined, { name: "web" }).steps[0].call, "create"],
  connectGke: [(call) => {
    const credentials = { accessToken: "unused" };
    return call({ project: "shop", location: "us-east1", cluster: "main", credentials }).cluster;
  }, "main"],
};

for (const [name, [use, wanted]] of Object.entries(CALLS)) {
  assert.deepEqual(await use(keelson[name]), wanted, name);
  console.log(name);
}

for (const [name, Class] of Object.entries(keelson).filter(([name]) => name.endsWith("Error"))) {
  const error = new Class("Why", { status: 404, results: [] });
  assert.deepEqual([error.name, error.message], [name, "Why"]);
  console.log(name);
}
