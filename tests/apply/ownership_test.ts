import assert from "node:assert/strict";
import {
  leftToOtherManager,
  ownsExactly,
  upgradeManagedFields,
} from "../../lib/apply/write/ownership.ts";
import { LAST_APPLIED } from "../../lib/core/object.ts";

const service = (spec, metadata = {}) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name: "web", namespace: "shop", ...metadata },
  spec,
});
const entry = (manager, operation, spec, more = {}) => ({
  manager,
  operation,
  apiVersion: "v1",
  fieldsV1: { "f:spec": spec },
  ...more,
});
const managed = (spec, ...managedFields) => service(spec, { managedFields });

const PORT_80 = { 'k:{"port":80,"protocol":"TCP"}': { ".": {}, "f:port": {} } };

Deno.test("ownsExactly() holds only if a server-side apply would add and drop no field", () => {
  const spec = { ports: [{ port: 80 }], selector: { app: "web" }, externalIPs: ["a"] };
  const owned = { "f:ports": PORT_80, "f:selector": {}, "f:externalIPs": { 'v:"a"': {} } };
  const live = managed(spec, entry("keelson", "Apply", owned));
  assert(ownsExactly(live, service(spec), "keelson"));
  const others = [
    service({ ...spec, type: "NodePort" }),
    service({ ports: spec.ports, selector: spec.selector }),
    service({ ...spec, ports: [{ port: 80, protocol: "UDP" }] }),
    service({ ...spec, ports: [{ port: 80 }, { port: 81 }] }),
    service({ ...spec, selector: {} }),
    service({ ...spec, externalIPs: ["b"] }),
    service(spec, { labels: { a: "b" } }),
    { ...service(spec), apiVersion: "v2" },
  ];
  for (const other of others) assert(!ownsExactly(live, other, "keelson"), JSON.stringify(other));
  assert(!ownsExactly(live, service(spec), "argo"));
  for (const more of [{ operation: "Update" }, { subresource: "status" }]) {
    const live = managed(spec, entry("keelson", "Apply", owned, more));
    assert(!ownsExactly(live, service(spec), "keelson"));
  }
});

Deno.test("upgradeManagedFields() takes over client-side applies, and nothing else", () => {
  const record = { "f:metadata": { "f:annotations": { [`f:${LAST_APPLIED}`]: {} } } };
  const foreign = [
    entry("kubectl-edit", "Update", { "f:e": {} }),
    entry("keelson", "Update", { "f:f": {} }, { subresource: "scale" }),
  ];
  const managedFields = [
    entry("kubectl-client-side-apply", "Update", { "f:a": {} }),
    entry("keelson", "Update", { "f:b": {} }),
    entry("keelson", "Apply", { "f:c": {} }),
    entry("ansible", "Update", {}, { fieldsV1: record }),
    ...foreign,
  ];
  const annotations = { [LAST_APPLIED]: "{}" };
  const upgraded = (metadata) => upgradeManagedFields(service({}, metadata), "keelson");
  const fieldsV1 = { ...record, "f:spec": { "f:a": {}, "f:b": {}, "f:c": {} } };
  assert.deepEqual(upgraded({ annotations, managedFields }), [
    ...foreign,
    entry("keelson", "Apply", {}, { fieldsV1 }),
  ]);
  assert.equal(upgraded({ managedFields }), undefined);
  assert.equal(upgraded({ annotations, managedFields: foreign }), undefined);
});

Deno.test("leftToOtherManager() names dropped fields that kubectl holds, but not a controller's", () => {
  const owned = { "f:ports": PORT_80, "f:a": {}, "f:b": {}, "f:c": {} };
  const warning = (owner, spec, manager = "keelson") =>
    leftToOtherManager(managed({}, entry(owner, "Apply", owned)), service(spec), manager).join();
  const all = { ports: [{ port: 80 }], a: 1, b: 1, c: 1 };
  assert.equal(warning("kubectl", all), "");
  assert.match(warning("kubectl", { ...all, ports: [] }), /: spec\.ports\[.*80.*\]\. To/);
  assert.match(warning("kubectl", {}), /spec\.ports, spec\.a, spec\.b and 1 more\./);
  assert.match(warning("keelson", {}, "kubectl"), /--field-manager keelson$/);
  assert.equal(warning("operator", {}), "");
});
