import assert from "node:assert/strict";
import { computeApplyPatch, type Fields, threeWayMerge } from "../../mod.ts";
import { applied, appOf, deployment, object, podOf, running } from "./fixtures.ts";

Deno.test("dropped replicas are reset only while the count is ours", () => {
  const [last, desired] = [deployment({}, { replicas: 2 }), deployment()];
  const scaled = applied(last, { spec: { replicas: 7 } });
  assert.equal(computeApplyPatch(applied(last), desired).spec.replicas, null);
  assert.equal(computeApplyPatch(scaled, desired).spec, undefined);
  assert(!("replicas" in threeWayMerge(last, desired, scaled).spec));
  assert.equal(computeApplyPatch(scaled, last).spec.replicas, 2);
});

Deno.test("a count written through scale is kept wherever the kind holds it, even if it is equal", () => {
  const database = (spec: Fields) => object("example.com/v1", "Database", { spec });
  const fieldsV1 = { "f:spec": { "f:instances": {} } };
  const managedFields = [{ manager: "autoscaler", subresource: "scale", fieldsV1 }];
  const live = applied(database({ instances: 2, size: 1 }), { metadata: { managedFields } });
  assert.deepEqual(computeApplyPatch(live, database({})).spec, { size: null });
});

const service = { namespace: "a", name: "b" };
const BUNDLED = [
  (caBundle?: string) =>
    object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", {
      webhooks: [{ name: "a", clientConfig: { service } }, {
        name: "b",
        clientConfig: { caBundle },
      }],
    }),
  (caBundle?: string) =>
    object("apiregistration.k8s.io/v1", "APIService", { spec: { service, caBundle } }),
  (caBundle?: string) =>
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", {
      spec: { conversion: { webhook: { clientConfig: { caBundle } } } },
    }),
];

for (const bundled of BUNDLED) {
  Deno.test(`an injected caBundle of a ${bundled().kind} outlasts a blank, but not a value`, () => {
    for (const blank of ["", "Cg=="]) {
      const live = applied(bundled(blank), bundled("Q0E="));
      assert.deepEqual(computeApplyPatch(live, bundled(blank)), {});
      assert.deepEqual(Object.keys(computeApplyPatch(live, bundled())), ["metadata"]);
      const { metadata: _, ...change } = computeApplyPatch(live, bundled("b3du"));
      assert.match(JSON.stringify(change), /"caBundle":"b3du"/);
    }
  });
}

Deno.test("a CRD that drops its conversion webhook loses the injected caBundle with it", () => {
  const live = applied(BUNDLED[2]!(""), BUNDLED[2]!("Q0E="));
  assert.deepEqual(computeApplyPatch(live, { ...BUNDLED[2]!(), spec: {} }).spec, {
    conversion: null,
  });
});

Deno.test("a Service port displaces those that cannot stand beside it, and no other", () => {
  const merged = (desired: Fields[], live: Fields[]) => {
    const withPorts = (ports: Fields[]) => object("v1", "Service", { spec: { ports } });
    return threeWayMerge({}, withPorts(desired), withPorts(live)).spec.ports;
  };
  const [http, metrics] = [{ name: "http", port: 8080 }, { name: "metrics", port: 9090 }];
  assert.deepEqual(merged([http], [{ name: "http", port: 80 }, metrics]), [http, metrics]);
  assert.deepEqual(merged([{ port: 8080 }], [{ port: 80 }]), [{ port: 8080 }]);
  assert.deepEqual(merged([{ port: 8080 }], [http, metrics]), [http, metrics]);
  const fixed = { ...http, nodePort: 30000 };
  assert.deepEqual(merged([fixed], [{ ...metrics, nodePort: 30000 }]), [fixed]);
  const udp = { name: "quic", port: 8080, nodePort: 30000, protocol: "UDP" };
  assert.deepEqual(merged([fixed], [udp]), [fixed, udp]);
});

Deno.test("an item whose key was edited by hand is repaired, not doubled", () => {
  const spread = (...modes: string[]) =>
    deployment({
      topologySpreadConstraints: modes.map((whenUnsatisfiable) => ({
        topologyKey: "zone",
        whenUnsatisfiable,
      })),
    });
  const ours = spread("DoNotSchedule");
  assert.deepEqual(
    podOf(computeApplyPatch(applied(ours, spread("ScheduleAnyway")), ours)),
    { topologySpreadConstraints: podOf(ours).topologySpreadConstraints },
  );
  assert.deepEqual(
    computeApplyPatch(applied(ours, spread("DoNotSchedule", "ScheduleAnyway")), ours),
    {},
  );

  const dns = (...protocols: string[]) =>
    running({ ports: protocols.map((protocol) => ({ containerPort: 53, protocol })) });
  const repaired = computeApplyPatch(applied(dns("TCP"), dns("UDP")), dns("TCP"));
  assert.deepEqual(appOf(repaired).ports, appOf(dns("TCP")).ports);
  assert.deepEqual(computeApplyPatch(applied(dns("TCP"), dns("TCP", "UDP")), dns("TCP")), {});
});
