import assert from "node:assert/strict";
import { KeelsonError } from "../../lib/core/errors.ts";
import { type Fields, LAST_APPLIED, type Manifest } from "../../lib/core/object.ts";
import { parseManifests } from "../../lib/manifests/parse_manifests.ts";
import { computeApplyPatch } from "../../lib/merge/compute_apply_patch.ts";
import { exceedsAnnotationLimit } from "../../lib/merge/last_applied.ts";
import { alreadyMatches } from "../../lib/merge/matches.ts";
import { applied, configMap, deployment, env, object, running, workload } from "./fixtures.ts";

const recordOf = (body: Fields) => body.metadata.annotations?.[LAST_APPLIED];

Deno.test("computeApplyPatch() creates without nulls, status or server metadata", () => {
  const exported = { ...configMap({ a: "1", b: null }, { uid: "u" }), status: {} };
  const record = '{"apiVersion":"v1","data":{"a":"1","b":null},"kind":"ConfigMap",' +
    '"metadata":{"name":"web"}}';
  assert.deepEqual(
    computeApplyPatch(undefined, exported),
    configMap({ a: "1" }, { annotations: { [LAST_APPLIED]: record } }),
  );
});

Deno.test("computeApplyPatch() records sorted ASCII JSON and exact integers", () => {
  const manifest = { spec: { 9: "é😀", 10: 9007199254740993n, gone: undefined } };
  const created = computeApplyPatch(undefined, manifest);
  assert.equal(recordOf(created), '{"spec":{"10":9007199254740993,"9":"\\u00e9\\ud83d\\ude00"}}');
  assert.deepEqual(computeApplyPatch(created, manifest), {});
});

Deno.test("computeApplyPatch() folds stringData over data and records no plain text", () => {
  const secret = object("v1", "Secret", { data: { a: "b2xk" }, stringData: { a: "né" } });
  const created = computeApplyPatch(undefined, secret);
  assert.deepEqual([created.data, created.stringData], [{ a: "bsOp" }, undefined]);
  assert.deepEqual(JSON.parse(recordOf(created)), object("v1", "Secret", { data: { a: "bsOp" } }));
});

Deno.test("computeApplyPatch() leaves a number in stringData for the server to refuse", () => {
  const created = computeApplyPatch(undefined, object("v1", "Secret", { stringData: { a: 1.1 } }));
  assert.deepEqual([created.data, created.stringData], [undefined, { a: 1.1 }]);
});

Deno.test("computeApplyPatch() sends only the drift, guarded by live's resourceVersion", () => {
  const desired = deployment({}, { replicas: 2 });
  const live = applied(desired, { metadata: { resourceVersion: "7" }, spec: { replicas: 0 } });
  assert.deepEqual(computeApplyPatch(live, desired), {
    metadata: { resourceVersion: "7" },
    spec: { replicas: 2 },
  });
});

Deno.test("computeApplyPatch() adds a missing record and removes nothing", () => {
  const patch = computeApplyPatch(configMap({ a: "1", b: "2" }), configMap({ a: "1" }));
  assert.deepEqual(Object.keys(patch), ["metadata"]);
  assert.deepEqual(JSON.parse(recordOf(patch)), configMap({ a: "1" }));
});

Deno.test("computeApplyPatch() leaves kubectl's record of the same manifest alone", () => {
  const recorded = configMap({ a: "<" }, { namespace: "shop", annotations: {}, uid: null });
  const text = `${JSON.stringify({ ...recorded, status: {} }).replace("<", "\\u003c")}\n`;
  const live = configMap({ a: "<" }, { namespace: "shop", annotations: { [LAST_APPLIED]: text } });
  assert.deepEqual(computeApplyPatch(live, configMap({ a: "<" })), {});
});

Deno.test("computeApplyPatch() keeps foreign annotations when the desired ones are null", () => {
  const last = configMap({}, { annotations: { own: "1" } });
  const live = applied(last, { metadata: { annotations: { foreign: "1" } } });
  const { annotations } = computeApplyPatch(live, configMap({}, { annotations: null })).metadata;
  assert.deepEqual(Object.keys(annotations), ["own", LAST_APPLIED]);
});

Deno.test("computeApplyPatch() names an object with a corrupt record and does not quote it", () => {
  for (const text of ['{"data":hunter2', '"hunter2"']) {
    const live = configMap({}, { namespace: "shop", annotations: { [LAST_APPLIED]: text } });
    assert.throws(
      () => computeApplyPatch(live, configMap({})),
      (error) =>
        error instanceof KeelsonError && error.message.includes("ConfigMap shop/web") &&
        !Deno.inspect(error).includes("hunter2"),
    );
  }
});

Deno.test("computeApplyPatch() leaves the rules of an aggregated ClusterRole alone", () => {
  const role = object("rbac.authorization.k8s.io/v1", "ClusterRole", {
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: "1" } }] },
    rules: [],
  });
  assert.deepEqual(computeApplyPatch(applied(role, { rules: [{ verbs: ["get"] }] }), role), {});
});

const widget = (spec: Fields) => object("example.com/v1", "Widget", { spec });
const policy = (rule: Fields) =>
  object("networking.k8s.io/v1", "NetworkPolicy", { spec: { ingress: [rule] } });
const role = (rule: Fields) => object("rbac.authorization.k8s.io/v1", "Role", { rules: [rule] });
const claims = (spec: Fields) => workload("StatefulSet", {}, { volumeClaimTemplates: [{ spec }] });
const cpu = (cpu: unknown) => ({ resources: { limits: { cpu } } });
const crd = (openAPIV3Schema: Fields) =>
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", {
    spec: { versions: [{ schema: { openAPIV3Schema } }] },
  });

const DRIFTS: Record<string, [desired: Manifest, live: Manifest]> = {
  "a quantity of another value": [running(cpu(0.5)), running(cpu("501m"))],
  "text that looks like a quantity": [
    running({ env: env("A=1k") }),
    running({ env: env("A=1e3") }),
  ],
  "a quantity in a custom resource": [widget(cpu("0.5")), widget(cpu("500m"))],
  "a pointer's false": [deployment({ automountServiceAccountToken: false }), deployment()],
  "a pointer's 0": [
    running({ securityContext: { runAsUser: 0 } }),
    running({ securityContext: {} }),
  ],
  "a pointer's empty text": [claims({ storageClassName: "" }), claims({})],
  "a flag turned on": [deployment({ hostNetwork: false }), deployment({ hostNetwork: true })],
  "an empty value in a ConfigMap": [configMap({ a: "", b: "1" }), configMap({ b: "1" })],
  "an empty label": [configMap({}, { labels: { a: "" } }), configMap({})],
  "an emptyDir": [
    deployment({ volumes: [{ name: "v", emptyDir: {} }] }),
    deployment({ volumes: [{ name: "v" }] }),
  ],
  "an empty selector": [policy({ from: [{ podSelector: {} }] }), policy({ from: [{}] })],
  "false in a custom resource": [widget({ hostNetwork: false }), widget({})],
  "an empty list in a custom resource": [widget({ env: [] }), widget({})],
  "an empty map in a custom resource": [widget({ labels: {} }), widget({})],
  "an empty default in a schema": [crd({ default: [] }), crd({})],
  "a value other than the default": [
    policy({ ports: [{ port: 53 }] }),
    policy({ ports: [{ port: 53, protocol: "UDP" }] }),
  ],
  "a member added to an atomic item": [
    role({ verbs: ["get"] }),
    role({ verbs: ["get"], resourceNames: ["x"] }),
  ],
  "an item added to an atomic list": [role({ verbs: ["get"] }), role({ verbs: ["get", "*"] })],
  "reordered items": [running({ env: env("A=1 B=2") }), running({ env: env("B=2 A=1") })],
  "a key that should be absent": [configMap({ a: null }), configMap({ a: "" })],
};

for (const [name, [desired, drifted]] of Object.entries(DRIFTS)) {
  Deno.test(`computeApplyPatch() and alreadyMatches() notice ${name}`, () => {
    const annotations = { [LAST_APPLIED]: JSON.stringify(desired) };
    const live = { ...drifted, metadata: { ...drifted.metadata, annotations } };
    assert.notDeepEqual(computeApplyPatch(live, desired), {});
    assert.equal(alreadyMatches(live, desired), false);
  });
}

Deno.test("alreadyMatches() looks only at what is desired, and needs no record", () => {
  const live = running({ ...cpu("500m"), env: env("F=1 A=1") });
  assert.equal(alreadyMatches(live, running({ ...cpu(0.5), env: env("A=1"), tty: false })), true);
});

Deno.test("exceedsAnnotationLimit() counts the bytes of keys and values", () => {
  assert.equal(exceedsAnnotationLimit({ a: "x".repeat(262143), gone: null }), false);
  assert.equal(exceedsAnnotationLimit({ ab: "x".repeat(262143) }), true);
  assert.equal(exceedsAnnotationLimit({ a: "é".repeat(131072) }), true);
});

Deno.test("computeApplyPatch() refuses a blank entry that would widen a selector or lift a limit", () => {
  const read = (type, body) => parseManifests(`{ ${type}, metadata: { name: a }, ${body} }`)[0];
  const cases = {
    "spec.ingress[0].from[0].namespaceSelector.matchLabels.team": [
      "apiVersion: networking.k8s.io/v1, kind: NetworkPolicy",
      "spec: { ingress: [{ from: [{ namespaceSelector: { matchLabels: { team: $ } } }] }] }",
    ],
    "aggregationRule.clusterRoleSelectors[0].matchLabels.team": [
      "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole",
      "aggregationRule: { clusterRoleSelectors: [{ matchLabels: { team: $ } }] }",
    ],
    "spec.selector.matchLabels.app": [
      "apiVersion: example.com/v1, kind: Monitor",
      "spec: { selector: { matchLabels: { app: $ } } }",
    ],
    "spec.selector.app": ["apiVersion: v1, kind: Service", "spec: { selector: { app: $ } }"],
    "spec.nodeSelector.pool": ["apiVersion: v1, kind: Pod", "spec: { nodeSelector: { pool: $ } }"],
    "spec.hard.pods": ["apiVersion: v1, kind: ResourceQuota", "spec: { hard: { pods: $ } }"],
    "spec.limits[0].max.cpu": [
      "apiVersion: v1, kind: LimitRange",
      "spec: { limits: [{ max: { cpu: $ } }] }",
    ],
  };
  for (const [path, [type, body]] of Object.entries(cases)) {
    const create = (value) => computeApplyPatch(undefined, read(type, body.replace("$", value)));
    const isNamed = ({ message }) => message.includes(`${path} has no value`);
    assert.throws(() => create(""), isNamed);
    assert(create('"1"').metadata.annotations);
    if (path.includes("matchLabels")) assert.throws(() => create("null"), isNamed);
    else assert(create("null").metadata.annotations);
  }
  const service = { apiVersion: "v1", kind: "Service", spec: { selector: { app: undefined } } };
  assert.throws(() => computeApplyPatch(undefined, service), /spec.selector.app has no value/);
});
