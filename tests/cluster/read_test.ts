import assert from "node:assert/strict";
import { compareVersions } from "../../lib/core/api_versions.ts";
import { apply, connect, get, InputError, list, patch } from "../../mod.ts";
import { configMap, crd, deployment, secret } from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox({ controllers: false });

Deno.test("get resolves a kind in every spelling that kubectl takes", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, deployment("web"));
  for (
    const kind of [
      "Deployment",
      "deployment",
      "deployments",
      "deploy",
      "deployments.apps",
      "Deployment.v1.apps",
    ]
  ) {
    await sandbox.kubectl(["get", "-n", cluster.namespace, `${kind}/web`], { check: true });
    assert.equal((await get(cluster, `${kind}/web`)).apiVersion, "apps/v1");
  }
  assert.equal(await get(cluster, "deploy/absent"), undefined);
  await assert.rejects(get(cluster, "deploymnet/web"), /did you mean "Deployment"/);
  await assert.rejects(get(cluster, "vm/web"), /KubeVirt is not installed/);
});

Deno.test("a bare kind takes the version that Kubernetes ranks first, on an old server too", async () => {
  const ordered = "v2 v1 v2beta1 v1beta10 v1beta2 v10alpha1 v1alpha3 foo10 foo2".split(" ");
  assert.deepEqual(ordered.toSorted().sort(compareVersions), ordered);

  const cluster = await sandbox.namespace();
  await assert.rejects(list(cluster, "ranks"), InputError);
  const ranked = crd("Rank");
  const [version] = ranked.spec.versions;
  ranked.spec.versions = ["v10alpha1", "v2beta1", "v1"].map((name) => ({
    ...version,
    name,
    storage: name === "v2beta1",
  }));
  await apply(cluster, [ranked, {
    apiVersion: "example.com/v2beta1",
    kind: "Rank",
    metadata: { name: "r" },
  }]);
  assert.equal((await get(cluster, "rank/r")).apiVersion, "example.com/v1");

  await using proxy = await startProxy(sandbox, {
    intercept: ({ headers }) => void (headers.accept = "application/json"),
  });
  using old = await connect({ kubeconfig: proxy.kubeconfig, namespace: cluster.namespace });
  assert.equal((await get(old, "rank/r")).apiVersion, "example.com/v1");
  assert(proxy.requests.some(({ path }) => path === "/apis/example.com/v2beta1"));
});

Deno.test("list pages through a long collection, and selects by label and field", async () => {
  const cluster = await sandbox.namespace();
  const all = Array.from(
    { length: 520 },
    (_, i) => configMap(`c-${i}`, {}, { labels: { tens: `${i % 10}` } }),
  );
  await apply(cluster, all);
  const listed = await list(cluster, "cm");
  assert.equal(new Set(listed.map(({ metadata }) => metadata.name)).size, 520);
  assert(listed.every(({ apiVersion, kind }) => apiVersion === "v1" && kind === "ConfigMap"));
  assert.equal((await list(cluster, { kind: "cm", labelSelector: "tens in (1,2)" })).length, 104);
  const everywhere = await list(
    sandbox.cluster,
    { kind: "cm", fieldSelector: "metadata.name=c-7" },
    { allNamespaces: true },
  );
  assert.deepEqual(everywhere.map(({ metadata }) => metadata.namespace), [cluster.namespace]);
});

Deno.test("a name stays a name in paths and selectors", async () => {
  const cluster = await sandbox.namespace();
  const name = "a?b=c#d,e f";
  await apply(cluster, {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "Role",
    metadata: { name },
  });
  assert.equal((await get(cluster, { kind: "Role", name })).metadata.name, name);
  assert.equal((await list(cluster, { kind: "Role", name })).length, 1);
  await assert.rejects(get(cluster, "cm/.."), InputError);
  await assert.rejects(get(cluster, "cm/a", { namespace: "x/secrets" }), InputError);
});

Deno.test("patch merges in three ways, and judges change by the answer", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, deployment("web"));
  const containers = (list) => ({ spec: { template: { spec: { containers: list } } } });
  const names = ({ object }) => object.spec.template.spec.containers.map(({ name }) => name).sort();
  const side = containers([{ name: "side", image: "side" }]);
  assert.deepEqual(names(await patch(cluster, "deploy/web", side, { type: "strategic" })), [
    "main",
    "side",
  ]);
  assert.equal((await patch(cluster, "deploy/web", side, { type: "strategic" })).changed, false);
  assert.deepEqual(names(await patch(cluster, "deploy/web", side, { type: "merge" })), ["side"]);
  const scale = [{ op: "replace", path: "/spec/replicas", value: 4 }];
  const { diff } = await patch(cluster, "deploy/web", scale, { type: "json", dryRun: true });
  assert.deepEqual(diff, { before: { spec: { replicas: 1 } }, after: { spec: { replicas: 4 } } });
  assert.equal((await get(cluster, "deploy/web")).spec.replicas, 1);
  await assert.rejects(patch(cluster, "deploy/absent", {}), { status: 404 });
});

Deno.test("reads give a Secret's values, and writes mask them", async () => {
  const cluster = await sandbox.namespace();
  const { results } = await apply(cluster, secret("s", { key: "hunter2" }));
  assert.deepEqual(results[0].object.data, { key: "***" });
  assert.deepEqual((await get(cluster, "secret/s")).data, { key: btoa("hunter2") });
});
