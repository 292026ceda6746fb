import assert from "node:assert/strict";
import { dirname } from "node:path";
import type { Cluster } from "../../lib/cluster/cluster.ts";
import type { Fields } from "../../lib/core/object.ts";
import { apply, followLogs, get, list, readLogs } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { useSandbox } from "../support/sandbox.ts";

const SIMULATE = "sandbox.keelson.dev/simulate";
const trouble: string[] = [];
const sandbox = useSandbox({
  nodes: [
    { name: "large", labels: { size: "large" } },
    { name: "small", labels: { size: "small" }, allocatable: { cpu: 1 } },
  ],
  schedulerConfig: {
    profiles: [{ schedulerName: "default-scheduler" }, { schedulerName: "other" }],
  },
  loadBalancers: true,
  onProgress: (message) =>
    /^(Cannot simulate|The sandbox's)/.test(message) && trouble.push(message),
});

const containers = [{ name: "app", image: "app:1" }];

function pod(name: string, spec = {}, simulate?: string) {
  const annotations = { [SIMULATE]: simulate };
  const metadata = { name, labels: { app: name }, annotations };
  return { apiVersion: "v1", kind: "Pod", metadata, spec: { containers, ...spec } };
}

function workload(kind: string, name: string, spec = {}) {
  const { metadata: { labels }, spec: podSpec } = pod(name);
  const template = { metadata: { labels }, spec: podSpec };
  const selector = { matchLabels: labels };
  return { apiVersion: "apps/v1", kind, metadata: { name }, spec: { selector, template, ...spec } };
}

function kubectl(cluster: Cluster, command: string, stdin?: string) {
  return sandbox.kubectl(["-n", cluster.namespace, ...command.split(" ")], { stdin, check: true });
}

function create(cluster: Cluster, ...items: Fields[]) {
  return kubectl(cluster, "create -f -", JSON.stringify({ apiVersion: "v1", kind: "List", items }));
}

function until(cluster: Cluster, target: string, holds: (object: Fields) => unknown) {
  return eventually(async () => {
    const object = await get(cluster, target);
    assert(object && holds(object), `${target} is ${JSON.stringify(object?.status)}`);
    return object;
  });
}

function is(type: string, status = "True") {
  return (object: Fields) =>
    object.status.conditions?.some((each: Fields) => each.type === type && each.status === status);
}

Deno.test("LoadBalancer Services and Ingresses get an address each, and keep it", async () => {
  const cluster = await sandbox.namespace();
  const service = (name, type) => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name },
    spec: { type, ports: [{ port: 80 }] },
  });
  const ingress = {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name: "web" },
    spec: { defaultBackend: { service: { name: "inner", port: { number: 80 } } } },
  };
  const objects = [service("inner", "ClusterIP"), service("outer", "LoadBalancer"), ingress];
  const addresses = async () =>
    (await list(cluster, "svc,ing")).map(({ status }) => status.loadBalancer.ingress?.[0].ip);
  await apply(cluster, objects, { wait: true, timeout: "1m" });
  const [inner, ...given] = await addresses();
  assert.equal(inner, undefined);
  assert.equal(new Set(given.filter((ip) => ip.startsWith("198.51.100."))).size, 2);
  await kubectl(cluster, "label svc,ing --all touched=yes");
  assert.deepEqual(await addresses(), [inner, ...given]);
});

Deno.test("logs and exec say that no container runs", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [pod("web", {}, "run"), pod("done", {}, "succeed")], { wait: true });
  const text = "No container runs in the sandbox, so there is no log";
  assert.deepEqual(await readLogs(cluster, "web"), [{ pod: "web", container: "app", text }]);
  assert.deepEqual(await Array.fromAsync(followLogs(cluster, "done"), (line) => line.text), [text]);
  assert.match((await kubectl(cluster, "logs web --timestamps")).stdout, /^20\S+Z No container/);
  await assert.rejects(kubectl(cluster, "exec web -- true"), /No container runs in the sandbox/);
});

Deno.test("list takes several kinds, and gives each object once", async () => {
  const cluster = await sandbox.namespace();
  const idle = (kind, name) => workload(kind, name, { replicas: 0 });
  await apply(cluster, [
    idle("Deployment", "a"),
    idle("StatefulSet", "a"),
    idle("Deployment", "b"),
  ]);
  const found = async (targets) =>
    (await list(cluster, targets)).map(({ kind, metadata }) => `${kind[0]}/${metadata.name}`);
  assert.deepEqual(await found("sts,deploy"), ["S/a", "D/a", "D/b"]);
  assert.deepEqual(await found("deploy, deployments.apps"), ["D/a", "D/b"]);
  const fieldSelector = "metadata.name=a";
  assert.deepEqual(await found({ kind: "deploy,sts", fieldSelector }), ["D/a", "S/a"]);
  assert.deepEqual(await found(["deploy/b", "sts"]), ["D/b", "S/a"]);
  assert.deepEqual((await found({ kind: "all,deploy", fieldSelector })).sort(), ["D/a", "S/a"]);
  await assert.rejects(found("deploy,"), { name: "InputError", message: /needs a kind/ });
  await assert.rejects(found("deploy,nope"), { name: "InputError", message: /no kind "nope"/ });
});

Deno.test("startSandbox keeps its folder and credentials private", async () => {
  assert.equal((await Deno.stat(dirname(sandbox.kubeconfig))).mode! & 0o777, 0o700);
  assert.equal((await Deno.stat(sandbox.kubeconfig)).mode! & 0o777, 0o600);
  assert.match(sandbox.running.server, /^https:\/\/127\.0\.0\.1:\d+$/);
});

Deno.test("the sandbox rolls out and updates each kind of workload", async () => {
  const cluster = await sandbox.namespace();
  await create(
    cluster,
    workload("Deployment", "web", { replicas: 3, strategy: { type: "Recreate" } }),
    workload("StatefulSet", "db", { replicas: 2 }),
    workload("DaemonSet", "agent"),
  );
  for (const target of ["deploy/web", "sts/db", "ds/agent"]) {
    await kubectl(cluster, `rollout status ${target} --timeout=60s`);
    await kubectl(cluster, `set image ${target} app=app:2`);
    await kubectl(cluster, `rollout status ${target} --timeout=60s`);
  }
  await eventually(async () => {
    const pods = await list(cluster, "pods");
    const images = pods.map(({ status }) => status.containerStatuses[0].image);
    assert.deepEqual(images, Array(7).fill("app:2"));
    assert.equal(new Set(pods.map(({ status }) => status.podIP)).size, 7);
  });
});

Deno.test("the sandbox schedules by its nodes and its scheduler configuration", async () => {
  const cluster = await sandbox.namespace();
  const nodeSelector = { size: "small" };
  const hungry = [{ ...containers[0], resources: { requests: { cpu: 2 } } }];
  await create(
    cluster,
    pod("fits", { nodeSelector, schedulerName: "other" }),
    pod("hungry", { nodeSelector, containers: hungry }),
  );
  assert.equal((await until(cluster, "pod/fits", is("Ready"))).spec.nodeName, "small");
  const { status } = await until(cluster, "pod/hungry", is("PodScheduled", "False"));
  assert.match(status.conditions[0].message, /Insufficient cpu/);
});

Deno.test("the sandbox completes a Job, or fails it when asked to", async () => {
  const cluster = await sandbox.namespace();
  const job = (name: string, simulate?: string) => {
    const { metadata, spec } = pod(name, { restartPolicy: "Never" }, simulate);
    const template = { metadata, spec };
    const header = { apiVersion: "batch/v1", kind: "Job", metadata: { name } };
    return { ...header, spec: { backoffLimit: 0, template } };
  };
  await create(cluster, job("good"), job("bad", "fail"), job("long", "run"));
  await until(cluster, "job/good", is("Complete"));
  await until(cluster, "job/bad", is("Failed"));
  await until(cluster, "job/long", ({ status }) => status.ready === 1);
  await kubectl(cluster, "delete pod -l app=long");
  await until(cluster, "job/long", is("Failed"));
});

Deno.test("the simulate annotation gives what kubectl shows for real trouble", async () => {
  const cluster = await sandbox.namespace();
  const shown = {
    "crash-loop": "1/2 CrashLoopBackOff",
    "fail": "0/2 Error",
    "image-pull-error": "1/2 ImagePullBackOff",
    "not-ready": "1/2 Running",
    "pending": "1/2 ContainerCreating",
    "run": "2/2 Running",
    "succeed": "0/2 Completed",
  };
  const initContainers = [
    { name: "setup", image: "setup:1" },
    { name: "sidecar", image: "sidecar:1", restartPolicy: "Always" },
  ];
  const spec = { initContainers, restartPolicy: "OnFailure" };
  await create(cluster, ...Object.keys(shown).map((fate) => pod(fate, spec, fate)));
  await eventually(async () => {
    const rows = (await kubectl(cluster, "get pods --no-headers")).stdout.trim().split("\n");
    const cells = rows.map((row) => row.split(/\s+/));
    const statuses = cells.map(([name, ready, status]) => [name, `${ready} ${status}`]);
    assert.deepEqual(Object.fromEntries(statuses), shown);
  }, 20_000);

  await kubectl(cluster, `annotate --overwrite pod/crash-loop pod/pending ${SIMULATE}=run`);
  for (const name of ["crash-loop", "pending"]) {
    const { status } = await until(cluster, `pod/${name}`, is("Ready"));
    assert.deepEqual(Object.keys(status.containerStatuses[0].state), ["running"]);
  }
});

Deno.test("the sandbox runs the controllers for endpoints, budgets, quotas and volumes", async () => {
  const cluster = await sandbox.namespace();
  const object = (kind: string, spec: Fields) => ({
    apiVersion: "v1",
    kind,
    metadata: { name: "web" },
    spec,
  });
  const accessModes = ["ReadWriteOnce"];
  const storage = { storage: "1Gi" };
  await create(
    cluster,
    object("ReplicationController", { template: workload("", "web").spec.template }),
    object("Service", { selector: { app: "web" }, ports: [{ port: 80 }] }),
    object("PersistentVolume", { accessModes, capacity: storage, hostPath: { path: "/data" } }),
    object("PersistentVolumeClaim", {
      accessModes,
      storageClassName: "",
      resources: { requests: storage },
    }),
  );
  await kubectl(cluster, "create pdb web --selector=app=web --max-unavailable=1");
  await kubectl(cluster, "create quota web --hard=services=5");
  await until(cluster, "endpoints/web", ({ subsets }) => subsets?.[0].addresses?.length === 1);
  await until(cluster, "pdb/web", ({ status }) => status.disruptionsAllowed === 1);
  await until(cluster, "quota/web", ({ status }) => status.used?.services === "1");
  await until(cluster, "pvc/web", ({ status }) => status.phase === "Bound");
  await kubectl(cluster, "delete pvc/web pv/web --timeout=60s");
});

Deno.test("a StatefulSet's claim is bound, grows, and takes its volume with it", async () => {
  const cluster = await sandbox.namespace();
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const volumeClaimTemplates = [{ metadata: { name: "data" }, spec }];
  await apply(cluster, workload("StatefulSet", "db", { volumeClaimTemplates }), { wait: true });
  const claim = await get(cluster, "pvc/data-db-0");
  assert.equal(claim.spec.storageClassName, "standard");
  assert.deepEqual([claim.status.phase, claim.status.capacity], ["Bound", { storage: "1Gi" }]);

  const volume = `pv/${claim.spec.volumeName}`;
  await kubectl(
    cluster,
    'patch pvc/data-db-0 -p {"spec":{"resources":{"requests":{"storage":"2Gi"}}}}',
  );
  await until(cluster, "pvc/data-db-0", ({ status }) => status.capacity.storage === "2Gi");
  assert.equal((await get(cluster, volume)).spec.capacity.storage, "2Gi");

  await kubectl(cluster, "delete sts/db pvc/data-db-0 --timeout=60s");
  await eventually(async () => assert.equal(await get(cluster, volume), undefined));
});

Deno.test("a retained volume outlives its claim, and another class gets no volume", async () => {
  const cluster = await sandbox.namespace();
  const claim = (name, storageClassName?) => ({
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name },
    spec: {
      storageClassName,
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: "1Gi" } },
    },
  });
  await create(cluster, claim("other", "fast"), claim("kept"));
  const { spec } = await until(cluster, "pvc/kept", ({ status }) => status.phase === "Bound");
  const volume = `pv/${spec.volumeName}`;
  await kubectl(cluster, `patch ${volume} -p {"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`);
  await kubectl(cluster, "delete pvc/kept --timeout=60s");
  await until(cluster, volume, ({ status }) => status.phase === "Released");
  await apply(cluster, claim("later"), { wait: true });
  assert.equal((await get(cluster, volume)).metadata.deletionTimestamp, undefined);
  assert.equal((await get(cluster, "pvc/other")).status.phase, "Pending");
});

Deno.test("restartApiServer keeps the data, and a later node runs pods too", async () => {
  const cluster = await sandbox.namespace();
  await create(cluster, pod("before"));
  const startTime = async () =>
    (await cluster.request("/metrics", { accept: "text/plain" })).body
      .match(/^process_start_time_seconds (.*)$/m)[1];
  const first = await startTime();
  await Promise.all([sandbox.running.restartApiServer(), sandbox.running.restartApiServer()]);
  assert.notEqual(await startTime(), first);

  const node = { apiVersion: "v1", kind: "Node", metadata: { name: "late", labels: { late: "" } } };
  await create(cluster, node, pod("after", { nodeSelector: { late: "" } }));
  await until(cluster, "pod/before", is("Ready"));
  await until(cluster, "node/late", is("Ready"));
  assert.equal((await until(cluster, "pod/after", is("Ready"))).spec.nodeName, "late");
  assert.deepEqual(trouble, []);
});
