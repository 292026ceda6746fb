// Objects that the cluster has added to, met again by templated, exported or edited manifests.
import assert from "node:assert/strict";
import {
  apply,
  type Cluster,
  type Fields,
  get,
  type Manifest,
  patch,
  remove,
  waitFor,
} from "../../mod.ts";
import {
  actions,
  configMap,
  crd,
  deployment,
  failureOf,
  job,
  podTemplate,
  service,
} from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox();
const STRATEGIES = ["three-way", "server-side", "patch", "replace"] as const;
const RBAC = "rbac.authorization.k8s.io/v1";

function named(apiVersion: string, kind: string, name: string, fields = {}): Manifest {
  return { apiVersion, kind, metadata: { name }, ...fields };
}

/** Each leaves to the cluster what it assigns, by omission or as a template's blank. */
function unassigned(name: string, blank: null | undefined): Manifest[] {
  const accessModes = ["ReadWriteOnce"];
  const { spec } = podTemplate(name);
  const clusterRoleSelectors = [{
    matchLabels: { "kubernetes.io/bootstrapping": "rbac-defaults" },
  }];
  return [
    named("apps/v1", "Deployment", name, {
      ...deployment(name),
      metadata: { name, annotations: blank },
    }),
    named("batch/v1", "Job", name, {
      spec: { template: { metadata: blank, spec: { ...spec, restartPolicy: "Never" } } },
    }),
    named("v1", "Pod", name, { spec: { ...spec, nodeName: blank === null ? "" : undefined } }),
    named("v1", "PersistentVolumeClaim", name, {
      spec: {
        accessModes,
        storageClassName: name,
        volumeName: blank === null ? "" : undefined,
        resources: { requests: { storage: "1Gi" } },
      },
    }),
    named("v1", "PersistentVolume", name, {
      spec: {
        accessModes,
        storageClassName: name,
        capacity: { storage: "1Gi" },
        hostPath: { path: "/data" },
      },
    }),
    named(RBAC, "ClusterRole", name, { aggregationRule: { clusterRoleSelectors }, rules: [] }),
  ];
}

async function settle(cluster: Cluster, objects: Manifest[], options = {}): Promise<void> {
  // A claim that finds no volume is not looked at again for 15 s.
  const volumes = objects.filter(({ kind }) => kind === "PersistentVolume");
  await apply(cluster, volumes, options);
  await waitFor(cluster, volumes, { for: ({ status }) => status.phase === "Available" });
  await apply(cluster, objects, { ...options, wait: true });
  await waitFor(cluster, `clusterrole/${cluster.namespace}`, { for: (role) => !!role.rules });
}

for (const strategy of STRATEGIES) {
  for (const blank of [undefined, null]) {
    Deno.test(`a repeated ${strategy} apply keeps what the cluster assigned to ${blank} fields`, async () => {
      const cluster = await sandbox.namespace();
      const objects = unassigned(cluster.namespace, blank);
      await settle(cluster, objects, { strategy });
      const report = await apply(cluster, objects, { strategy, recreate: true });
      assert.deepEqual(actions(report), objects.map(() => "unchanged"));
    });
  }
}

Deno.test("tidying an export keeps a volume's binding and a Job's selector", async () => {
  const cluster = await sandbox.namespace();
  const objects = unassigned(cluster.namespace, undefined).filter(({ kind }) => kind !== "Pod");
  await settle(cluster, objects);
  await apply(cluster, await Promise.all(objects.map(async (one) => (await get(cluster, one))!)));
  const { results } = await apply(cluster, objects);
  const specOf = (kind: string) => results.find(({ ref }) => ref.kind === kind)?.object?.spec;
  assert.equal(specOf("PersistentVolume").claimRef.name, cluster.namespace);
  assert.equal(specOf("PersistentVolumeClaim").volumeName, cluster.namespace);
  assert(specOf("Job").selector);
});

for (const strategy of ["three-way", "patch"] as const) {
  Deno.test(`${strategy} frees a volume, or reserves it anew, only once it is released`, async () => {
    const cluster = await sandbox.namespace();
    const name = cluster.namespace;
    const objects = unassigned(name, undefined);
    const [claim, volume] = objects.filter(({ kind }) => kind?.startsWith("Persistent"));
    const write = async (claimRef: unknown): Promise<Fields | undefined> => {
      const manifest = { ...volume, spec: { ...volume!.spec, claimRef } };
      return (await apply(cluster, manifest, { strategy })).results[0]?.object?.spec.claimRef;
    };
    const reach = (phase: string) =>
      waitFor(cluster, `pv/${name}`, { for: ({ status }) => status.phase === phase });
    await settle(cluster, objects, { strategy });
    const reserved = { name, namespace: name, uid: null };
    const { uid } = (await reach("Bound")).spec.claimRef;
    assert.deepEqual([(await write(null))?.uid, (await write(reserved))?.uid], [uid, uid]);

    await remove(cluster, [claim!], { wait: true });
    await reach("Released");
    const anew = await write(reserved);
    assert.deepEqual([anew?.name, anew?.uid], [name, undefined]);
    await patch(cluster, `pv/${name}`, { spec: { claimRef: { uid: "gone" } } });
    await reach("Released");
    assert.equal(await write(null), undefined);
  });
}

Deno.test("an annotation of a binding goes when the manifest that set it drops it", async () => {
  const cluster = await sandbox.namespace();
  const [claim, volume] = unassigned(cluster.namespace, undefined)
    .filter(({ kind }) => kind?.startsWith("Persistent"));
  for (
    const [object, key] of [
      [claim!, "volume.kubernetes.io/selected-node"],
      [volume!, "pv.kubernetes.io/provisioned-by"],
    ] as const
  ) {
    const metadata = { ...object.metadata, annotations: { [key]: "ours" } };
    await apply(cluster, { ...object, metadata });
    const { results } = await apply(cluster, object);
    assert.equal(results[0]?.object?.metadata.annotations?.[key], undefined);
  }
});

for (const strategy of ["three-way", "server-side", "replace"] as const) {
  Deno.test(`a role that becomes aggregated loses its own rules under ${strategy}`, async () => {
    const write = (fields: Fields) =>
      apply(sandbox.cluster, named(RBAC, "ClusterRole", strategy, fields), { strategy });
    await write({ rules: [{ apiGroups: [""], resources: ["secrets"], verbs: ["get"] }] });
    const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { matches: "nothing" } }] };
    assert.equal((await write({ aggregationRule })).results[0]?.object?.rules, null);
    assert.deepEqual(actions(await write({ aggregationRule })), ["unchanged"]);
  });
}

for (const strategy of STRATEGIES) {
  Deno.test(`an edited export of a Deployment settles under ${strategy}`, async () => {
    const cluster = await sandbox.namespace();
    const options = { strategy, wait: true };
    await apply(cluster, deployment("web"), options);
    const exported = (await get(cluster, "deploy/web"))!;
    exported.spec.template.spec.containers[0].image = "app:2";
    await apply(cluster, exported, options);
    assert.deepEqual(actions(await apply(cluster, exported, options)), ["unchanged"]);
  });

  Deno.test(`server-side follows ${strategy} unforced, and still yields to other managers`, async () => {
    const cluster = await sandbox.namespace();
    const write = (value: string) =>
      apply(cluster, configMap("it", { a: value, b: value }), { strategy: "server-side" });
    await apply(cluster, configMap("it", { a: "1", b: "1" }), { strategy });
    assert.deepEqual(actions(await write("2")), ["updated"]);
    await apply(cluster, configMap("it", { a: "3" }), { strategy: "patch" });
    await patch(cluster, "cm/it", { data: { b: "theirs" } });
    assert.match((await failureOf(write("4"))).message, /conflict.*keelson-patch/s);
  });
}

for (const strategy of ["three-way", "server-side", "replace"] as const) {
  Deno.test(`dropping clusterIP: None under ${strategy} takes recreate`, async () => {
    const cluster = await sandbox.namespace();
    await apply(cluster, service("it"), { strategy });
    const { message } = await failureOf(apply(cluster, service("it", {}), { strategy }));
    assert.match(message, /Cannot change spec.clusterIP in place/);
    const { results } = await apply(cluster, service("it", {}), { strategy, recreate: true });
    assert.match(results[0]?.object?.spec.clusterIP, /^\d/);
  });
}

Deno.test("a dropped field that cannot change is named", async () => {
  const cluster = await sandbox.namespace();
  const pod = (extra = {}): Manifest =>
    named("v1", "Pod", "it", { spec: { ...job("it").spec.template.spec, ...extra } });
  await apply(cluster, pod({ hostname: "it" }));
  assert.match((await failureOf(apply(cluster, pod()))).message, /change spec.hostname in place/);
});

Deno.test("an instance may use a field that the same run adds to its CRD", async () => {
  const cluster = await sandbox.namespace();
  const [properties, fields] = [{}, {}] as Record<string, unknown>[];
  // The server's lag is a race, which about one round in four loses.
  for (let round = 0; round < 20; round++) {
    properties![`field${round}`] = { type: "string" };
    fields![`field${round}`] = "set";
    const schema = { openAPIV3Schema: { type: "object", properties } };
    const { results } = await apply(cluster, [
      crd("Widget", "grown.example.com", { schema }),
      named("grown.example.com/v1", "Widget", "it", fields),
    ]);
    assert.equal(results[1]?.object?.[`field${round}`], "set");
  }
});

Deno.test("a dry run sees an instance whose API version the same run would add", async () => {
  const cluster = await sandbox.namespace();
  const definition = crd("Widget", "moved.example.com");
  const widget = (version: string, name: string, size: number): Manifest =>
    named(`moved.example.com/${version}`, "Widget", name, { size });
  await apply(cluster, [definition, widget("v1", "same", 1), widget("v1", "larger", 1)]);
  definition.spec.versions.push({ ...definition.spec.versions[0], name: "v2", storage: false });
  const input = [
    definition,
    widget("v2", "same", 1),
    widget("v2", "larger", 2),
    widget("v2", "new", 1),
  ];
  const expected = ["updated", "unchanged", "updated", "created"];
  assert.deepEqual(actions(await apply(cluster, input, { dryRun: true })), expected);
  assert.deepEqual(actions(await apply(cluster, input)), expected);
});

Deno.test("a dry run does not take a namesake for a missing namespace", async () => {
  const homeless = { ...deployment("web"), metadata: { name: "web", namespace: "absent" } };
  const input = [named(RBAC, "ClusterRole", "absent"), homeless];
  const { message } = await failureOf(apply(sandbox.cluster, input, { dryRun: true }));
  assert.match(message, /namespaces "absent" not found/);
});
