import assert from "node:assert/strict";
import { InputError } from "../../lib/core/errors.ts";
import { exportable } from "../../lib/merge/exportable.ts";
import { applied, object } from "./fixtures.ts";

const STORED = { uid: "1", resourceVersion: "7", creationTimestamp: "2030-01-31T12:00:00Z" };
const stored = (apiVersion, kind, fields = {}) =>
  object(apiVersion, kind, {
    ...fields,
    metadata: { ...STORED, namespace: "a", ...fields.metadata },
  });

Deno.test("exportable() cuts an object's ties, keeps what was written, and shares nothing", () => {
  const written = { labels: { app: "web" }, finalizers: ["example.com/ours"] };
  const manifest = object("v1", "Secret", { metadata: written, data: { a: "YQ==" } });
  const live = applied(manifest, {
    metadata: {
      ...STORED,
      namespace: "a",
      labels: { "applyset.kubernetes.io/part-of": "set" },
      finalizers: ["example.com/theirs", "example.com/ours"],
      ownerReferences: [{ uid: "2" }],
      managedFields: [{ manager: "kubectl" }],
    },
    status: {},
  });
  const before = structuredClone(live);
  const copy = exportable(live);
  assert.deepEqual(copy, manifest);
  assert.deepEqual(exportable(copy), manifest);
  copy.data.a = "";
  assert.deepEqual(live, before);
});

Deno.test("exportable() gives the namespace to all but a cluster-scoped object", () => {
  const namespaceOf = (metadata) =>
    exportable(object("v1", "Thing", { metadata }), { namespace: "b" }).metadata.namespace;
  assert.deepEqual([{ ...STORED, namespace: "a" }, {}, STORED].map(namespaceOf), [
    "b",
    "b",
    undefined,
  ]);
});

const jobLabels = { "batch.kubernetes.io/controller-uid": "1", "job-name": "web", app: "web" };
const job = (labels, spec) => ({
  metadata: { labels },
  spec: { ...spec, template: { metadata: { labels } } },
});
const selector = { matchLabels: { "controller-uid": "1" } };
const manualJob = job(jobLabels, { selector, manualSelector: true });
const claimRef = { namespace: "a", name: "data" };
const token = { type: "kubernetes.io/service-account-token" };

const CASES = [
  ["a load balancer", "v1", "Service", {
    spec: {
      clusterIP: "10.0.0.1",
      clusterIPs: ["10.0.0.1"],
      healthCheckNodePort: 30001,
      ports: [{ port: 80, nodePort: 30000 }],
    },
  }, { spec: { ports: [{ port: 80 }] } }],
  ["a headless Service", "v1", "Service", { spec: { clusterIP: "None", clusterIPs: ["None"] } }, {
    spec: { clusterIP: "None" },
  }],
  ["a custom kind called Service", "example.com/v1", "Service", {
    spec: { clusterIP: "x" },
    subjects: 1,
  }],
  ["a Job", "batch/v1", "Job", job(jobLabels, { selector }), job({ app: "web" })],
  ["a Job with a selector of its own", "batch/v1", "Job", manualJob],
  ["a Pod", "v1", "Pod", {
    spec: { nodeName: "n", priority: 0, ephemeralContainers: [], hostname: "h" },
  }, { spec: { hostname: "h" } }],
  ["a claim", "v1", "PersistentVolumeClaim", {
    metadata: { annotations: { "pv.kubernetes.io/bind-completed": "yes" } },
    spec: { volumeName: "pv", storageClassName: "fast" },
  }, { spec: { storageClassName: "fast" } }],
  ["a released volume", "v1", "PersistentVolume", {
    spec: { claimRef: { ...claimRef, uid: "2", resourceVersion: "3" } },
    status: { phase: "Released" },
  }, { spec: { claimRef } }],
  ["an aggregated role", "rbac.authorization.k8s.io/v1", "ClusterRole", {
    aggregationRule: {},
    rules: [{}],
  }, { aggregationRule: {} }],
  ["a token", "v1", "Secret", {
    ...token,
    metadata: { annotations: { "kubernetes.io/service-account.uid": "2" } },
    data: { token: "YQ==" },
  }, token],
  ["an int64", "example.com/v1", "Counter", { spec: { count: 2n ** 62n + 1n, none: null } }],
];

for (const [what, apiVersion, kind, live, expected = live] of CASES) {
  Deno.test(`exportable() copies ${what}`, () => {
    assert.deepEqual(
      exportable(stored(apiVersion, kind, live)),
      object(apiVersion, kind, expected),
    );
  });
}

Deno.test("exportable() moves a RoleBinding's own service accounts with it", () => {
  const subjects = (...namespaces) =>
    namespaces.map((namespace) => ({
      kind: "ServiceAccount",
      name: "web",
      ...namespace && { namespace },
    }));
  const live = stored("rbac.authorization.k8s.io/v1", "RoleBinding", {
    subjects: subjects("a", "monitoring"),
  });
  assert.deepEqual(exportable(live, { namespace: "b" }).subjects, subjects("b", "monitoring"));
  assert.deepEqual(exportable(live).subjects, subjects("", "monitoring"));
});

Deno.test("exportable() refuses what is no object, and bad options", () => {
  for (
    const args of [[undefined], [[[]]], [Promise.resolve({})], [{}, { namespace: "A" }], [{}, {
      ns: "a",
    }]]
  ) {
    assert.throws(() => exportable(...args), InputError);
  }
});

Deno.test("exportable() leaves a custom run out of a list once it has ended", () => {
  const time = "2030-01-31T12:00:00Z";
  const list = (apiVersion, kind, status) => exportable([stored(apiVersion, kind, { status })]);
  for (
    const [apiVersion, kind, status] of [
      ["snapshot.kubevirt.io/v1beta1", "VirtualMachineRestore", { complete: true }],
      ["clone.kubevirt.io/v1beta1", "VirtualMachineClone", { phase: "Succeeded" }],
      ["velero.io/v1", "Restore", { completionTimestamp: time }],
      ["tekton.dev/v1", "PipelineRun", { completionTime: time }],
      ["argoproj.io/v1alpha1", "Workflow", { finishedAt: time }],
    ]
  ) {
    assert.deepEqual(list(apiVersion, kind, status), []);
    assert.equal(list(apiVersion, kind, {}).length, 1);
  }
  assert.equal(list("cdi.kubevirt.io/v1beta1", "DataVolume", { phase: "Succeeded" }).length, 1);
});
