import assert from "node:assert/strict";
import { apply, connect, get, list, parseManifests, patch, release, remove } from "../../mod.ts";
import { podsOf, web } from "../release/support.ts";
import { eventually } from "../support/eventually.ts";
import { actions, configMap, crd, failureOf, namespace, service } from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { thing } from "./revert_support.ts";

const sandbox = useSandbox();

Deno.test("an atomic apply is undone when an operator with no observedGeneration rejects it after 2 s", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, crd("Thing", "example.com", { subresources: { status: {} } }));
  await apply(cluster, thing("it", { size: 1 }));
  const report = (phase) =>
    cluster.request(`/apis/example.com/v1/namespaces/${cluster.namespace}/things/it/status`, {
      method: "PATCH",
      contentType: "application/merge-patch+json",
      body: { status: { phase } },
    });
  const answer = async (size, phase, delayMs) => {
    await eventually(async () => assert.equal((await get(cluster, "thing/it")).spec.size, size));
    await new Promise((resolve) => setTimeout(resolve, delayMs));
    await report(phase);
  };
  await report("Ready");
  const [{ message }] = await Promise.all([
    failureOf(apply(cluster, thing("it", { size: 2 }), { atomic: true })),
    answer(2, "Failed", 2000).then(() => answer(1, "Ready", 500)),
  ]);
  assert.match(message, /Failed[^]*Reverted 1 object$/);
});

Deno.test("an atomic run by an account that may not delete is refused before any write", async () => {
  const admin = await sandbox.namespace();
  const verbs = ["get", "list", "watch", "create", "patch", "update"];
  const rules = [{ apiGroups: ["", "coordination.k8s.io"], resources: ["*"], verbs }];
  await using proxy = await startProxy(await sandbox.account(admin.namespace, rules));
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  await apply(admin, configMap("old"));
  const input = [configMap("old", { key: "new" }), configMap("new")];
  const refusal = /Nothing was written[^]*may not delete ConfigMap in test-/;
  await assert.rejects(apply(cluster, input, { atomic: true }), refusal);
  await assert.rejects(release(cluster, "shop", input), refusal);
  const writes = proxy.requests.filter(({ method, path, query }) =>
    method !== "GET" && !query.dryRun && !/leases|reviews$/.test(path)
  );
  assert.deepEqual(writes, []);
  // To undo an update needs no delete.
  assert.deepEqual(actions(await apply(cluster, input[0], { atomic: true })), ["updated"]);
});

Deno.test("applying an object that is being deleted waits and creates it again, or fails", async () => {
  const cluster = await sandbox.namespace();
  const hold = (finalizers) =>
    patch(cluster, "cm/it", { metadata: { finalizers } }, { type: "merge" });
  for (
    const call of [apply, (cluster, input, options) => release(cluster, "shop", input, options)]
  ) {
    await call(cluster, configMap("it"));
    const { uid } = (await hold(["example.com/hold"])).object.metadata;
    await remove(cluster, "cm/it");
    await assert.rejects(call(cluster, configMap("it"), { stuckTimeout: 0 }), /example.com\/hold/);

    let released;
    const onEvent = ({ type }) => type === "wait" && (released ??= hold(null));
    assert.deepEqual(actions(await call(cluster, configMap("it"), { onEvent })), ["created"]);
    await released;
    const { metadata } = await get(cluster, "cm/it");
    assert(metadata.uid !== uid && !metadata.deletionTimestamp);
  }
});

Deno.test("larger volumeClaimTemplates are refused until the claims have grown, and then keep the pods", async () => {
  const cluster = await sandbox.namespace();
  const sized = (storage) => ({ resources: { requests: { storage } } });
  const db = (storage) => {
    const set = { ...web("db", { replicas: 2 }), kind: "StatefulSet" };
    const spec = { accessModes: ["ReadWriteOnce"], ...sized(storage) };
    set.spec.volumeClaimTemplates = [{ metadata: { name: "data" }, spec }];
    return set;
  };
  const growing = () => release(cluster, "shop", db("2Gi"), { recreate: true });
  await release(cluster, "shop", db("1Gi"));
  const pods = await podsOf(cluster, "db");
  for (const name of ["data-db-0", "data-db-1"]) {
    await assert.rejects(growing(), new RegExp(`The claim ${name} would stay as it is`));
    await patch(cluster, `pvc/${name}`, { spec: sized("2Gi") });
  }
  assert.deepEqual(actions(await growing()), ["replaced"]);
  assert.deepEqual(await podsOf(cluster, "db"), pods);
  const { metadata, spec } = await get(cluster, "sts/db");
  assert.equal(spec.volumeClaimTemplates[0].spec.resources.requests.storage, "2Gi");
  for (const pod of await list(cluster, "pods")) {
    assert.equal(pod.metadata.ownerReferences[0].uid, metadata.uid);
  }
});

Deno.test("a dry run checks an instance against the CRD that comes with it", async () => {
  const spec = { type: "object", properties: { size: { type: "integer" } } };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
  const preview = (size) =>
    apply(sandbox.cluster, [
      crd("Box", "example.org", { schema }),
      { apiVersion: "example.org/v1", kind: "Box", metadata: { name: "it" }, spec: { size } },
    ], { dryRun: true });
  await assert.rejects(preview("large"), /spec.size: Expected a whole number/);
  assert.match((await preview(1)).results[1].warnings[0], /checked against its CRD only/);
});

Deno.test("a dry run checks an object whose namespace is new, or says that it could not", async () => {
  const input = (port) => [
    namespace("new"),
    { ...service("web", { ports: [{ port }] }), metadata: { name: "web", namespace: "new" } },
  ];
  const dryRun = true;
  await assert.rejects(apply(sandbox.cluster, input(70000), { dryRun }), /70000: must be between/);
  await assert.rejects(release(sandbox.cluster, "new/shop", input(70000)[1], { dryRun }), /70000/);
  assert.deepEqual((await apply(sandbox.cluster, input(80), { dryRun })).results[1].warnings, []);

  const intercept = ({ path }) =>
    path.endsWith("/default/services") ? { status: 403, body: { kind: "Status" } } : "pass";
  await using proxy = await startProxy(sandbox, { intercept });
  using confined = await connect({ kubeconfig: proxy.kubeconfig });
  const { results } = await apply(confined, input(70000), { dryRun });
  assert.match(results[1].warnings[0], /The server has not checked it/);
});

Deno.test("a blank list item is refused, since dropping it would open every Secret to a Role", async () => {
  const cluster = await sandbox.namespace();
  const role = (item) =>
    parseManifests(
      `apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: reader }
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
    resourceNames:
      - ${item}`,
      { file: "role.yaml" },
    );
  const message = /role\.yaml:1: Role reader: rules\[0\]\.resourceNames\[0\] has no value/;
  for (const strategy of ["three-way", "server-side", "patch", "replace"]) {
    await assert.rejects(apply(cluster, role(""), { strategy }), { name: "InputError", message });
  }
  await assert.rejects(release(cluster, "shop", role("null")), { message });
  assert.equal(await get(cluster, "role/reader"), undefined);
  await apply(cluster, role('""'));
  assert.deepEqual((await get(cluster, "role/reader")).rules[0].resourceNames, [""]);
  assert.deepEqual(actions(await remove(cluster, role(""))), ["deleted"]);
});

Deno.test("an unset label in a selector is refused, from a file and from a script", async () => {
  const cluster = await sandbox.namespace();
  const text =
    "apiVersion: v1\nkind: Service\nmetadata: { name: web }\nspec:\n  selector:\n    app:\n";
  for (const input of [parseManifests(text), service("web", { selector: { app: undefined } })]) {
    await assert.rejects(apply(cluster, input), /Service web: spec.selector.app has no value/);
  }
  assert.equal(await get(cluster, "svc/web"), undefined);
});

Deno.test("a blank item does not empty a custom resource's set", async () => {
  const cluster = await sandbox.namespace();
  const allowed = { type: "array", items: { type: "string" }, "x-kubernetes-list-type": "set" };
  const schema = { openAPIV3Schema: { type: "object", properties: { allowed } } };
  const gate = (allowed) => ({
    apiVersion: "example.com/v1",
    kind: "Gate",
    metadata: { name: "it" },
    allowed,
  });
  await apply(cluster, [crd("Gate", "example.com", { schema }), gate(["a"])]);
  for (const blank of [null, undefined]) await failureOf(apply(cluster, gate([blank])));
  assert.deepEqual((await get(cluster, "gate/it")).allowed, ["a"]);
});
