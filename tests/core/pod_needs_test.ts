import assert from "node:assert/strict";
import { needsOf, podSpecOf } from "../../lib/core/pod_needs.ts";

const names = (spec) => needsOf(spec).map(({ kind, name }) => `${kind} ${name}`).sort();

Deno.test("needsOf finds every place where a pod names another object", () => {
  assert.deepEqual(
    names({
      serviceAccountName: "robot",
      imagePullSecrets: [{ name: "pull" }],
      initContainers: [{
        envFrom: [{ configMapRef: { name: "a" } }, { secretRef: { name: "b" } }],
      }],
      containers: [{ env: [{ value: "x" }, { valueFrom: { secretKeyRef: { name: "c" } } }] }],
      volumes: [
        { name: "v", configMap: { name: "d" } },
        { name: "v", secret: { secretName: "e" } },
        { name: "v", projected: { sources: [{ secret: { name: "f" } }] } },
        { name: "v", csi: { nodePublishSecretRef: { name: "g" } } },
        { name: "v", persistentVolumeClaim: { claimName: "data" } },
      ],
    }),
    [
      "ConfigMap a",
      "ConfigMap d",
      "PersistentVolumeClaim data",
      ...["b", "c", "e", "f", "g", "pull"].map((name) => `Secret ${name}`),
      "ServiceAccount robot",
    ],
  );
});

Deno.test("needsOf passes over the parts of a pod spec that are malformed", () => {
  assert.deepEqual(names({ containers: [null, { env: "x" }], volumes: { name: "v" } }), []);
});

Deno.test("podSpecOf reads Pods, workloads and CronJobs, and nothing else", () => {
  const spec = { containers: [] };
  const template = { spec };
  assert.equal(podSpecOf({ apiVersion: "v1", kind: "Pod", spec }), spec);
  assert.equal(podSpecOf({ kind: "Rollout", spec: { template } }), spec);
  assert.equal(podSpecOf({ kind: "CronJob", spec: { jobTemplate: { spec: { template } } } }), spec);
  assert.equal(podSpecOf({ kind: "Service", spec: {} }), undefined);
});
