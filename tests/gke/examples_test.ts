import assert from "node:assert/strict";
import { apply, list, patch, taint } from "../../mod.ts";
import { SMALL_CRDS, vm } from "../kubevirt/lifecycle_stand_in.ts";
import { pod, workload } from "../operations/support.ts";
import { eventually } from "../support/eventually.ts";
import { crd, secret, service } from "../support/objects.ts";
import { runDeno, scriptArgs } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { POOL } from "./pool_cluster.ts";
import { confinedArgs, confinedEnv } from "./programs.ts";
import { startGke } from "./stand_in.ts";

const sandbox = useSandbox({
  nodes: [
    { name: "old", labels: { [POOL]: "old", zone: "a" } },
    { name: "new", labels: { [POOL]: "new", zone: "b", spot: "" }, allocatable: { cpu: 4 } },
    { name: "tainted" },
  ],
});

async function runExample(standIn, name, ...args) {
  using folder = tempFolder({ "gke.json": JSON.stringify(standIn.options) });
  const program = confinedArgs(`examples/${name}.ts`, ["-E", "-R", "-S"]);
  const env = confinedEnv(standIn, { KUBECONFIG: sandbox.kubeconfig });
  return await runDeno([...program, folder.join("gke.json"), ...args], { env });
}

Deno.test("night_pool.ts empties a pool at night, once, and fills it by day", async () => {
  await using standIn = await startGke("us-central1");
  standIn.seed({ name: "batch", initialNodeCount: 3 });
  for (
    const [hour, size, stdout] of [
      ["22", 0, "batch: Change nodeCount from 3 to 0\n"],
      ["3", 0, ""],
      ["8", 3, "batch: Change nodeCount from 0 to 3\n"],
    ]
  ) {
    const output = await runExample(standIn, "night_pool", "batch", hour);
    assert.deepEqual(output, { code: 0, stdout, stderr: "" });
    assert.deepEqual(standIn.sizes("batch"), [size, size, size]);
  }
});

const requesting = (name, cpu, spec = {}) =>
  pod(name, {
    containers: [{
      name: "main",
      image: "app:1",
      env: [{ name: "PASSWORD", valueFrom: { secretKeyRef: { name: "db", key: "key" } } }],
      resources: { requests: { cpu } },
    }],
    ...spec,
  });

Deno.test("will_it_fit.ts tells where the real scheduler puts each pod, and only reads", async () => {
  const { cluster } = sandbox;
  const inZoneA = { matchExpressions: [{ key: "zone", operator: "In", values: ["a"] }] };
  // With no class, the claim binds to this volume and is not given a new one.
  const size = { accessModes: ["ReadWriteOnce"], storageClassName: "" };
  const spread = {
    maxSkew: 1,
    topologyKey: "zone",
    whenUnsatisfiable: "ScheduleAnyway",
    labelSelector: {},
    matchLabelKeys: ["app"],
  };
  await apply(cluster, [
    secret("db"),
    service("small"),
    {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name: "disk" },
      spec: {
        ...size,
        capacity: { storage: "1Gi" },
        hostPath: { path: "/disk" },
        nodeAffinity: { required: { nodeSelectorTerms: [inZoneA] } },
      },
    },
    {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: "data" },
      spec: { ...size, resources: { requests: { storage: "1Gi" } } },
    },
    workload("DaemonSet", "agent"),
    requesting("resident", "2", { nodeName: "new" }),
    requesting("small", "100m", { nodeName: "old", topologySpreadConstraints: [spread] }),
    requesting("large", "3", { nodeName: "old" }),
    requesting("zonal", "100m", {
      nodeName: "old",
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
    }),
  ], { wait: true });
  await taint(cluster, "tainted", "gpu=yes:NoSchedule");

  await using proxy = await startProxy(sandbox);
  const ask = (...args) =>
    runDeno([...scriptArgs("examples/will_it_fit.ts"), ...args], {
      env: { KUBECONFIG: proxy.kubeconfig },
    });
  const { code, stdout, stderr } = await ask("--without", "old");
  const [large, small, zonal, total] = stdout.split("\n");
  assert.match(
    large,
    /^default.large +old -> DOES NOT FIT: .*Insufficient cpu.*untolerated taint/,
    stderr,
  );
  assert.equal(small, "default/small  old -> new");
  assert.match(zonal, /^default.zonal +old -> DOES NOT FIT: .*node affinity/);
  assert.deepEqual([total, code], ["1 of 3 pods fit", 1]);

  const predicates = [{
    name: "NoSpot",
    argument: { labelsPresence: { labels: ["spot"], presence: false } },
  }];
  using folder = tempFolder({
    "policy.json": `\ufeff${JSON.stringify({ kind: "Policy", predicates })}`,
  });
  const converted = await ask("--policy", folder.join("policy.json"));
  assert.match(converted.stdout, /resident +new -> old\n[^]*4 of 4 pods fit\n$/, converted.stderr);
  assert.equal(converted.code, 0);

  assert.match((await ask("--without", "olde")).stderr, /No node is in pool olde/);
  assert.deepEqual(
    proxy.requests.filter(({ method, path }) => method !== "GET" || /secrets/.test(path)),
    [],
  );
});

Deno.test("vm_snapshots.ts keeps a VM's newest seven, and removes none unless the new one succeeds", async () => {
  const cluster = await sandbox.namespace();
  const type = { apiVersion: "snapshot.kubevirt.io/v1beta1", kind: "VirtualMachineSnapshot" };
  await apply(
    cluster,
    [SMALL_CRDS[0], crd(type.kind, "snapshot.kubevirt.io", { name: "v1beta1" })],
    { wait: true },
  );
  const labels = { snapshot: "nightly" };
  const ended = (isGood) => ({
    status: {
      phase: isGood ? "Succeeded" : "Failed",
      readyToUse: isGood,
      conditions: [{ type: "Ready", status: isGood ? "True" : "False" }],
    },
  });
  const earlier = async (vm, suffix, isGood, metadata = { labels }) => {
    const snapshot = { ...type, metadata: { name: `${vm}-${suffix}`, ...metadata } };
    await apply(cluster, { ...snapshot, spec: { source: { name: vm } } });
    await patch(cluster, snapshot, ended(isGood), { type: "merge" });
  };
  await apply(cluster, [
    vm("db", "Always", {}, labels),
    vm("web", "Always", {}, labels),
    vm("other"),
  ]);
  for (const name of ["db", "web"]) {
    for (let day = 1; day <= 9; day++) await earlier(name, `2020010${day}`, day !== 8);
  }
  await earlier("web", "1999", true, {});

  const running = runDeno([...scriptArgs("examples/vm_snapshots.ts"), cluster.namespace], {
    env: { KUBECONFIG: sandbox.kubeconfig },
  });
  // KubeVirt's controller, which fails for db.
  for (const isGood of [false, true]) {
    await eventually(async () => {
      const fresh = (await list(cluster, type)).find(({ status }) => !status);
      await patch(cluster, fresh, ended(isGood), { type: "merge" });
    });
  }
  const { code, stdout, stderr } = await running;
  assert.match(stdout, /^web: took web-\d{14}, and removed 3\n$/, stderr);
  assert.match(stderr, /^db: Failed/m);
  assert.equal(code, 1);
  const left = (await list(cluster, type)).map(({ metadata }) =>
    metadata.name.replace(/\d{14}/, "new")
  );
  assert.equal(left.filter((name) => name.startsWith("db-")).length, 10);
  const days = [3, 4, 5, 6, 7, 9].map((day) => `web-2020010${day}`);
  assert.deepEqual(left.filter((name) => !name.startsWith("db-")), [
    "web-1999",
    ...days,
    "web-new",
  ]);
});
