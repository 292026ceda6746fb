import assert from "node:assert/strict";
import { apply } from "../../lib/apply/apply.ts";
import { get } from "../../lib/cluster/get.ts";
import { isFields } from "../../lib/core/json.ts";
import type { Fields, Manifest } from "../../lib/core/object.ts";
import { BUILT_IN_SHAPES } from "../../lib/merge/built_in_shapes.ts";
import { computeApplyPatch } from "../../lib/merge/compute_apply_patch.ts";
import { effectivePatch } from "../../lib/merge/effective_patch.ts";
import { shapeOf } from "../../lib/merge/kinds.ts";
import { FREE_FORM, memberOf, type Shape } from "../../lib/merge/shape.ts";
import { useSandbox } from "../support/sandbox.ts";
import { container, deployment, object, workload } from "./fixtures.ts";

const sandbox = useSandbox({ controllers: false });

const RBAC = "rbac.authorization.k8s.io";
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1024Mi" } } };
const probe = { httpGet: { port: 80, host: "" }, initialDelaySeconds: 0 };

/** Manifests that the server stores otherwise than they are written. */
const REWRITTEN: Manifest[] = [
  deployment({
    containers: [container({
      ...{ stdin: false, stdinOnce: false, tty: false, workingDir: "", args: [], resources: null },
      env: [
        { name: "A", value: "" },
        { name: "B", valueFrom: { resourceFieldRef: { resource: "limits.cpu", divisor: 1 } } },
      ],
      envFrom: [{ prefix: "", configMapRef: { name: "c" } }],
      ports: [{ containerPort: 80, hostPort: 0, hostIP: "", name: "" }],
      volumeMounts: [{ name: "a", mountPath: "/a", readOnly: false, subPath: "", subPathExpr: "" }],
      livenessProbe: probe,
    })],
    ...{ hostPID: false, hostIPC: false, serviceAccountName: "", priorityClassName: "" },
    ...{ nodeName: "", hostname: "", subdomain: "", securityContext: null, imagePullSecrets: [] },
    tolerations: [{ key: "", operator: "Exists", value: "", effect: "" }],
    volumes: [
      { name: "a" },
      { name: "b", emptyDir: { medium: "", sizeLimit: "0.5Gi" } },
      { name: "c", persistentVolumeClaim: { claimName: "c", readOnly: false } },
      {
        name: "d",
        projected: {
          sources: [{ serviceAccountToken: { path: "token", audience: "" } }, {
            downwardAPI: {
              items: [
                { path: "name", fieldRef: { fieldPath: "metadata.name" } },
                { path: "cpu", resourceFieldRef: { containerName: "app", resource: "limits.cpu" } },
              ],
            },
          }],
        },
      },
    ],
  }, { paused: false, minReadySeconds: 0, strategy: {} }),
  workload("StatefulSet", {}, {
    volumeClaimTemplates: [
      { metadata: { name: "a" }, spec: claim },
      { metadata: { name: "b", labels: {}, creationTimestamp: null }, spec: claim, status: {} },
    ],
  }),
  object("v1", "Service", {
    spec: { ports: [{ port: 80, nodePort: 0 }], publishNotReadyAddresses: false, selector: {} },
  }),
  object("v1", "PersistentVolumeClaim", { spec: { ...claim, volumeName: "" } }),
  object("v1", "ResourceQuota", { spec: { hard: { pods: 10, "requests.cpu": 0.5 } } }),
  object("v1", "LimitRange", {
    spec: { limits: [{ type: "Container", max: { cpu: 2 }, min: { cpu: 0.1, memory: "1Mi" } }] },
  }),
  object("v1", "Endpoints", {
    subsets: [{ addresses: [{ ip: "10.1.1.1" }], ports: [{ port: 80 }] }],
  }),
  object("discovery.k8s.io/v1", "EndpointSlice", {
    addressType: "IPv4",
    endpoints: [{ addresses: ["10.1.1.1"] }],
    ports: [{ port: 80 }],
  }),
  object("autoscaling/v2", "HorizontalPodAutoscaler", {
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
      maxReplicas: 2,
      metrics: [{
        type: "Resource",
        resource: { name: "cpu", target: { type: "AverageValue", averageValue: 0.5 } },
      }],
    },
  }),
  object("networking.k8s.io/v1", "NetworkPolicy", {
    spec: {
      podSelector: { matchLabels: {} },
      ingress: [{ from: [{ podSelector: { matchLabels: {} } }], ports: [{ port: 80 }] }, {}],
      egress: [],
    },
  }),
  object(`${RBAC}/v1`, "RoleBinding", {
    roleRef: { kind: "Role", name: "web" },
    subjects: [{ kind: "User", name: "ci" }, { kind: "ServiceAccount", name: "ci", apiGroup: "" }],
  }),
  object("scheduling.k8s.io/v1", "PriorityClass", { value: 1, globalDefault: false }),
  object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", {
    webhooks: [{
      name: "widgets.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { caBundle: "", service: { namespace: "default", name: "none" } },
      rules: [{
        apiGroups: ["unserved.example.com"],
        apiVersions: ["v1"],
        operations: ["CREATE"],
        resources: ["widgets"],
      }],
    }],
  }),
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", {
    metadata: { name: "widgets.example.com" },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      preserveUnknownFields: false,
      names: { kind: "Widget", plural: "widgets", shortNames: [] },
      versions: [{
        ...{ name: "v1", served: true, storage: true, deprecated: false },
        additionalPrinterColumns: [{ name: "A", type: "string", jsonPath: ".a", priority: 0 }],
        schema: {
          openAPIV3Schema: {
            type: "object",
            required: [],
            properties: {
              a: { type: "string", description: "", nullable: true, enum: ["a", null] },
              b: { type: "object", nullable: false, properties: {} },
            },
          },
        },
      }],
    },
  }),
];

/** Where the server kept a value that the tables call omitted, as it does for a pointer. */
function storedZeros(value: unknown, shape: Shape, path = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => storedZeros(item, shape, path));
  if (!isFields(value)) return value === shape.zero ? [path] : [];
  return Object.entries(value)
    .flatMap(([name, member]) => storedZeros(member, memberOf(shape, name), `${path}.${name}`));
}

for (const manifest of REWRITTEN) {
  Deno.test(`computeApplyPatch() sees through how the server stores a ${manifest.kind}`, async () => {
    const cluster = await sandbox.namespace();
    await apply(cluster, manifest);
    const live = await get(cluster, `${manifest.kind}/${manifest.metadata?.name}`);
    assert(live && effectivePatch(manifest, live, FREE_FORM), "It is stored just as written");
    assert.deepEqual(computeApplyPatch(live, manifest), {});
    assert.deepEqual(storedZeros(live, shapeOf(live)), []);
  });
}

Deno.test("The tables agree with the server's OpenAPI on keyed lists and quantities", async () => {
  const { definitions } = (await sandbox.cluster.request("/openapi/v2")).body;
  const resolve = (schema: Fields): Fields =>
    schema.items ? resolve(schema.items) : definitions[schema.$ref?.split("/").pop()] ?? schema;
  const quantity = definitions["io.k8s.apimachinery.pkg.api.resource.Quantity"];
  const faults: string[] = [];

  function compare(path: string, field: Fields, shape: Shape) {
    const schema = resolve(field);
    const merges = field["x-kubernetes-patch-strategy"]?.includes("merge") ?? false;
    if (merges !== Boolean(shape.keyOf)) faults.push(`${path}: key`);
    if ((schema === quantity) !== Boolean(shape.quantity)) faults.push(`${path}: quantity`);
    if (schema.additionalProperties) {
      if (shape.typed) faults.push(`${path}: map`);
      compare(`${path}.*`, schema.additionalProperties, memberOf(shape, "*"));
    }
    for (const [name, member] of Object.entries<Fields>(schema.properties ?? {})) {
      if (name === "status" || name === "openAPIV3Schema") continue;
      compare(`${path}.${name}`, member, memberOf(shape, name));
    }
  }

  const kinds = Object.values<Fields>(definitions).flatMap((schema) =>
    (schema["x-kubernetes-group-version-kind"] ?? [])
      .filter(({ group, kind }: Fields) => BUILT_IN_SHAPES[group]?.[kind])
      .map((named: Fields) => ({ ...named, schema }))
  );
  assert(kinds.length > 30);
  for (const { group, version, kind, schema } of kinds) {
    compare(kind, schema, shapeOf({ apiVersion: `${group}/${version}`, kind }));
  }
  assert.deepEqual(faults, []);
});
