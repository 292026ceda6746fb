import assert from "node:assert/strict";
import { InputError } from "../../lib/core/errors.ts";
import type { Fields, Untyped } from "../../lib/core/object.ts";
import { threeWayMerge } from "../../lib/merge/three_way_merge.ts";
import { appOf, configMap, deployment, env, object, podOf, running } from "./fixtures.ts";

function mergeEnv(last: string, desired: string, live: string) {
  const side = (text: string) => running({ env: env(text) });
  return appOf(threeWayMerge(side(last), side(desired), side(live))).env;
}

Deno.test("threeWayMerge() keeps a foreign item ahead of the own items that it preceded", () => {
  assert.deepEqual(
    mergeEnv("A=1 B=1", "N=1 B=1 A=1", "F=1 A=1 G=1 B=1 H=1"),
    env("N=1 F=1 G=1 B=1 A=1 H=1"),
  );
});

Deno.test("threeWayMerge() pairs repeated keys by occurrence", () => {
  assert.deepEqual(mergeEnv("A=1 B=2 A=3", "B=2 A=3", "A=1 B=2 A=3"), env("B=2 A=3"));
});

Deno.test("threeWayMerge() replaces the lists of a custom kind with a built-in name", () => {
  const service = (apiVersion: string, ...ports: number[]) =>
    object(apiVersion, "Service", { spec: { ports: ports.map((port) => ({ port })) } });
  const merged = (apiVersion: string) =>
    threeWayMerge(undefined, service(apiVersion, 80), service(apiVersion, 80, 81)).spec.ports;
  assert.deepEqual(merged("v1"), [{ port: 80 }, { port: 81 }]);
  assert.deepEqual(merged("serving.knative.dev/v1"), [{ port: 80 }]);
});

Deno.test("threeWayMerge() keeps foreign finalizers and owners of a custom resource", () => {
  const widget = (...names: string[]) =>
    object("example.com/v1", "Widget", {
      metadata: { finalizers: names, ownerReferences: names.map((uid) => ({ uid })) },
    });
  assert.deepEqual(threeWayMerge(widget("a"), widget("b"), widget("a", "f")).metadata, {
    finalizers: ["b", "f"],
    ownerReferences: [{ uid: "b" }, { uid: "f" }],
  });
});

Deno.test("threeWayMerge() nulls a dropped structure whole, and a map once it is empty", () => {
  const probe = { tcpSocket: { port: 80 } };
  const live = running({ livenessProbe: { ...probe, periodSeconds: 10 } });
  const patch = threeWayMerge(running({ livenessProbe: probe }), running({}), live);
  assert.equal(appOf(patch).livenessProbe, null);

  const dropFrom = (data: Fields) =>
    threeWayMerge(configMap({ a: "1" }), configMap(undefined), configMap(data));
  assert.deepEqual(dropFrom({ a: "1" }), { data: null });
  assert.deepEqual(dropFrom({ a: "1", f: "1" }), { data: { a: null } });
  assert.deepEqual(dropFrom({ f: "1" }), { data: { a: null } });
});

Deno.test("threeWayMerge() claims no field that was last applied as null", () => {
  const patch = threeWayMerge(configMap({ a: null }), configMap({}), configMap({ a: "foreign" }));
  assert.deepEqual(patch, {});
});

Deno.test("threeWayMerge() removes a foreign value that excludes the desired valueFrom", () => {
  const valueFrom = { secretKeyRef: { name: "s", key: "k" } };
  const desired = running({ env: [{ name: "A", valueFrom }] });
  const patch = threeWayMerge(undefined, desired, running({ env: env("A=1") }));
  assert.deepEqual(appOf(patch).env, [{ name: "A", value: null, valueFrom }]);
});

Deno.test("threeWayMerge() lets the serviceAccount alias change the account", () => {
  const live = deployment({ serviceAccount: "a", serviceAccountName: "a" });
  const last = deployment({ serviceAccount: "a" });
  const pod = podOf(threeWayMerge(last, deployment({ serviceAccount: "b" }), live));
  assert.deepEqual([pod.serviceAccount, pod.serviceAccountName], ["b", null]);
});

Deno.test("threeWayMerge() refuses null items of built-in kinds only, and keeps empty ones", () => {
  const ingress = (apiVersion: string, ingress = [null, {}]) =>
    threeWayMerge(undefined, object(apiVersion, "NetworkPolicy", { ingress }), {}).ingress;
  assert.throws(() => ingress("networking.k8s.io/v1"), /ingress\[0\] has no value/);
  assert.deepEqual(ingress("networking.k8s.io/v1", [{}]), [{}]);
  assert.deepEqual(ingress("example.com/v1"), [null, {}]);
});

Deno.test("threeWayMerge() treats __proto__ and constructor as ordinary keys", () => {
  const patch = threeWayMerge(
    configMap({ constructor: "1" }),
    configMap({ ["__proto__"]: "2" }),
    configMap({ constructor: "1" }),
  );
  assert.equal(JSON.stringify(patch), '{"data":{"constructor":null,"__proto__":"2"}}');
});

Deno.test("threeWayMerge() passes malformed list items on for the server to refuse", () => {
  const containers = ["text", { image: "nameless" }, { name: { toString: 1 } }];
  const patch = threeWayMerge(deployment(), deployment({ containers }), deployment());
  assert.deepEqual(podOf(patch).containers, containers);
});

Deno.test("threeWayMerge() throws an InputError for an argument that is no manifest", () => {
  for (const bad of [undefined, "text", [], { apiVersion: 1 }, { metadata: "web" }] as Untyped[]) {
    assert.throws(() => threeWayMerge({}, bad, {}), InputError);
    assert.throws(() => threeWayMerge({}, {}, bad), InputError);
  }
});
