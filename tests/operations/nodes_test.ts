import assert from "node:assert/strict";
import {
  apply,
  connect,
  cordon,
  drain,
  get,
  InputError,
  list,
  patch,
  remove,
  taint,
  TimeoutError,
  uncordon,
  waitFor,
} from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { actions, deployment, failureOf } from "../support/objects.ts";
import { NON_ANSWERS, refuseResend, startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { dropFirstReply, pod, read, workload } from "./support.ts";

const sandbox = useSandbox();
const kubectl = (...args) => sandbox.kubectl(args, { check: true });
const specOf = async (node) => (await read(sandbox.cluster, `node/${node}`)).spec;
const force = { force: true };

/** A namespace, and nodes of its own. */
async function newPool(size = 1) {
  const cluster = await sandbox.namespace();
  const labels = { pool: cluster.namespace };
  const names = Array.from({ length: size }, (_, i) => `${cluster.namespace}-${i}`);
  await apply(
    cluster,
    names.map((name) => ({ apiVersion: "v1", kind: "Node", metadata: { name, labels } })),
    { wait: true },
  );
  return { cluster, labels, names, node: names[0], pool: { kind: "Node", labelSelector: labels } };
}

async function podsOn(node) {
  const target = { kind: "Pod", fieldSelector: `spec.nodeName=${node}` };
  const pods = await list(sandbox.cluster, target, { allNamespaces: true });
  return pods.map(({ metadata }) => metadata.labels.app).sort();
}

/** A node with a pod for each of the rules. */
async function crowdedNode() {
  const { cluster, labels, node } = await newPool();
  const owned = [deployment("web"), deployment("cache"), workload("DaemonSet", "agent")];
  for (const { spec } of owned) spec.template.spec.nodeSelector = labels;
  const volumes = owned[1].spec.template.spec.volumes = [{ name: "scratch", emptyDir: {} }];
  await apply(cluster, [
    ...owned,
    pod("bare", { nodeName: node }),
    pod("done", { nodeName: node, restartPolicy: "Never", volumes }),
    pod("static", { nodeName: node }, { annotations: { "kubernetes.io/config.mirror": "x" } }),
  ], { wait: true });
  await waitFor(cluster, "pod/done", { for: (pod) => pod.status.phase === "Succeeded" });
  return { cluster, node };
}

async function guardedPod() {
  const { cluster, node } = await newPool();
  await apply(cluster, [pod("db", { nodeName: node }), pod("free", { nodeName: node })], {
    wait: true,
  });
  const spec = { minAvailable: 1, selector: { matchLabels: { app: "db" } } };
  const budget = {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "keep-db" },
    spec,
  };
  await apply(cluster, budget, { wait: true });
  return { cluster, node, budget };
}

Deno.test("cordon and uncordon end where kubectl does, and repeats change nothing", async () => {
  const { cluster, names: [ours, theirs], pool } = await newPool(2);
  for (const operate of [cordon, uncordon]) {
    assert((await operate(cluster, ours, { dryRun: true })).changed);
    assert((await operate(cluster, ours, { wait: true })).changed);
    await kubectl(operate.name, theirs);
    assert.deepEqual(await specOf(ours), await specOf(theirs));
    assert.deepEqual(actions(await operate(cluster, pool)), ["unchanged", "unchanged"]);
  }
  for (const slip of ["", "deploy/web", { kind: "Node" }, { kind: "Node", labelSelector: "" }]) {
    await assert.rejects(cordon(cluster, slip), InputError);
  }
});

Deno.test("taint ends where kubectl does, and repeats change nothing", async () => {
  const { cluster, names: [ours, theirs] } = await newPool(2);
  const steps = [
    ["a=1:NoSchedule", "example.com/b:PreferNoSchedule"],
    ["a=2:NoExecute", "c=:NoSchedule"],
    ["a=3:NoSchedule"],
    ["c:NoSchedule-", "d=x-y:NoSchedule"],
    ["a-"],
    ["example.com/b-", "d=x-y:NoSchedule-"],
  ];
  for (const step of steps) {
    assert((await taint(cluster, ours, step, { dryRun: true })).changed);
    assert((await taint(cluster, ours, step)).changed);
    await kubectl("taint", "node", theirs, "--overwrite", ...step);
    assert.deepEqual(await specOf(ours), await specOf(theirs), step.join(" "));
    assert.equal((await taint(cluster, ours, step)).changed, false);
  }
});

Deno.test("taint lists every bad taint, keeps a rival's, and can replace or refuse", async () => {
  const { cluster, node } = await newPool();
  const bad = ["a", "a=b", "a:NoShedule", "a b:NoSchedule", "a=b c:NoSchedule", "-", "a=b-", "a:-"];
  await assert.rejects(taint(cluster, node, bad), (error) => error.problems.length === bad.length);
  await assert.rejects(taint(cluster, node, ["a:NoSchedule", "a-"]), /given twice/);
  await assert.rejects(taint(cluster, node, []), InputError);

  const keys = ["a", "b", "c", "node.kubernetes.io/unreachable"];
  await Promise.all(keys.map((key) => taint(cluster, node, `${key}:NoSchedule`)));
  const keysNow = async () => (await specOf(node)).taints.map(({ key }) => key).sort();
  assert.deepEqual(await keysNow(), keys);
  await assert.rejects(taint(cluster, node, "a=1:NoSchedule", { overwrite: false }), /overwrite/);
  await taint(cluster, node, "b:NoSchedule", { replace: true });
  assert.deepEqual(await keysNow(), [keys[1], keys[3]]);
});

Deno.test("taint waits for the pods that NoExecute expels, and for no other", async () => {
  const { cluster, node } = await newPool();
  const tolerations = [{ key: "out", operator: "Exists" }];
  await apply(cluster, [
    pod("goes", { nodeName: node }),
    pod("stays", { nodeName: node, tolerations }),
  ]);
  const awaited = new Set();
  let removal;
  const onEvent = ({ type, ref }) => {
    if (type !== "wait") return;
    awaited.add(ref.name);
    // The sandbox has no controller that acts on taints.
    removal ??= remove(cluster, "pod/goes");
  };
  await taint(cluster, node, "out=now:NoExecute", { wait: true, onEvent });
  assert.deepEqual([[...awaited], await podsOn(node)], [["goes"], ["stays"]]);
  await removal;
});

Deno.test("drain refuses, and then evicts, the same pods as kubectl", async () => {
  const [{ cluster, node }, theirs] = await Promise.all([crowdedNode(), crowdedNode()]);
  const everyPod = await podsOn(node);
  const all = { force: true, ignoreDaemonSets: true, deleteEmptyDirData: true };
  const flags = ["--force", "--ignore-daemonsets", "--delete-emptydir-data"];
  const rehearsal = await drain(cluster, node, { ...all, dryRun: true });
  assert.deepEqual([await podsOn(node), await specOf(node)], [everyPod, {}]);

  const { message, report } = await failureOf(drain(cluster, node));
  const { stderr } = await sandbox.kubectl(["drain", theirs.node]);
  const named = (text) => everyPod.filter((app) => new RegExp(`test-\\d+/${app}`).test(text));
  assert.deepEqual([named(message), named(stderr)], Array(2).fill(["agent", "bare", "cache"]));
  for (const flag of flags) assert(message.includes(flag), flag);
  assert(!actions(report).includes("deleted"));
  assert.deepEqual([await podsOn(node), await specOf(node)], [everyPod, await specOf(theirs.node)]);

  const drained = await drain(cluster, node, all);
  assert.deepEqual(await podsOn(node), ["agent", "static"]);
  assert.deepEqual(actions(drained).slice(1), actions(rehearsal).slice(1));
  await kubectl("drain", theirs.node, ...flags);
  assert.deepEqual(await podsOn(theirs.node), ["agent", "static"]);
  assert.deepEqual(actions(await drain(cluster, node, all)), ["unchanged", "skipped", "skipped"]);
});

Deno.test("drain cordons every node before it evicts, and survives a lost reply", async () => {
  const { cluster: admin, names, pool } = await newPool(2);
  await apply(admin, names.map((nodeName, i) => pod(`p${i}`, { nodeName })), { wait: true });
  await using proxy = await startProxy(sandbox, { intercept: dropFirstReply("POST") });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  assert.deepEqual(actions(await drain(cluster, pool, force)).slice(0, 2), ["updated", "updated"]);
  const writes = proxy.requests.map(({ method }) => method).filter((method) => method !== "GET");
  assert.deepEqual(writes, ["PATCH", "PATCH", "POST", "POST", "POST"]);
  assert.deepEqual(await list(admin, "pods"), []);
});

Deno.test("drain spares a pod's namesake elsewhere, and catches a pod that came late", async () => {
  const { cluster: admin, node } = await newPool();
  await apply(admin, pod("moved", { nodeName: node }), { wait: true });
  await using proxy = await startProxy(sandbox, {
    async intercept({ path }) {
      if (!path.endsWith("/moved/eviction")) return;
      await remove(admin, "pod/moved", { wait: true });
      await apply(admin, [pod("moved", { nodeName: "node-1" }), pod("late", { nodeName: node })], {
        wait: true,
      });
    },
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  assert.deepEqual(actions(await drain(cluster, node, force)), ["updated", "unchanged", "deleted"]);
  assert.equal((await read(admin, "pod/moved")).metadata.deletionTimestamp, undefined);
  assert.deepEqual(await podsOn(node), []);
});

Deno.test("drain names the budget that holds it up, and goes on once it may", async () => {
  const { cluster, node, budget } = await guardedPod();
  const { results } = await drain(cluster, node, { ...force, dryRun: true });
  assert.match(results[1].warnings.join(), /would wait: .*keep-db/);

  const error = await failureOf(drain(cluster, node, { ...force, timeout: "3s" }));
  assert(error.cause instanceof TimeoutError);
  assert.match(error.message, /Timed out after 3s waiting to evict Pod .*db: .*budget keep-db/);
  await eventually(async () => assert.deepEqual(await podsOn(node), ["db"]));

  const held = Promise.withResolvers();
  const draining = drain(cluster, node, {
    ...force,
    onEvent: (event) => event.stuck && held.resolve(event),
  });
  assert.match((await held.promise).reason, /keep-db/);
  await patch(cluster, budget, { spec: { minAvailable: 0 } });
  assert.deepEqual(actions(await draining), ["unchanged", "deleted"]);
});

Deno.test("drain says why a 429 with no cause holds it up, for as long as it lasts", async () => {
  const { cluster: admin, node } = await newPool();
  await apply(admin, pod("vm", { nodeName: node }), { wait: true });
  const message = 'admission webhook "launcher" denied the request: evacuation in progress';
  const migrating = { status: 429, body: { kind: "Status", status: "Failure", message } };
  await using proxy = await startProxy(sandbox, {
    intercept: ({ method }) => method === "POST" ? migrating : "pass",
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  const { results } = await drain(cluster, node, { ...force, dryRun: true });
  assert.match(results[1].warnings.join(), /would wait: .*evacuation in progress/);
  await assert.rejects(
    drain(cluster, node, { ...force, timeout: "2s" }),
    /Timed out after 2s waiting to evict Pod \S+vm: .*evacuation in progress$/,
  );

  const reasons = [];
  const onEvent = ({ stuck, reason }) => {
    if (!stuck) return;
    reasons.push(reason);
    proxy.intercept = undefined;
  };
  assert.equal(actions(await drain(cluster, node, { ...force, onEvent }))[1], "deleted");
  assert.match(reasons.join(), /evacuation in progress/);
});

Deno.test("drain reads a pod before it believes a resend's refusal, or a proxy's page", async () => {
  const { cluster: admin, node } = await newPool();
  await cordon(admin, node);
  await using proxy = await startProxy(sandbox);
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  const pages = [NON_ANSWERS[0], NON_ANSWERS[3]];
  const intercepts = [
    refuseResend(),
    refuseResend({ status: 429 }),
    ({ method }) => method === "POST" ? pages.pop() : "pass",
  ];
  for (proxy.intercept of intercepts) {
    await apply(admin, pod("a", { nodeName: node }), { wait: true });
    assert.deepEqual(actions(await drain(cluster, node, force)), ["unchanged", "deleted"]);
    assert.deepEqual(await podsOn(node), []);
  }
});

Deno.test("drain waits for a pod that is slow to go, unless told otherwise", async () => {
  const { cluster, node } = await newPool();
  await apply(cluster, pod("slow", { nodeName: node }, { finalizers: ["example.com/hold"] }));
  assert((await drain(cluster, node, { ...force, wait: false })).changed);
  await assert.rejects(drain(cluster, node, { ...force, timeout: "2s" }), /example.com\/hold/);
  assert.deepEqual(actions(await drain(cluster, node, { skipOverdueAfter: "1s" })), [
    "unchanged",
    "skipped",
  ]);
});

Deno.test("the node commands pass on their flags, and exit 4 for a budget", async () => {
  const { cluster, node } = await guardedPod();
  const keelson = (line) => sandbox.keelson(line.split(" "));
  assert.equal((await keelson("drain")).code, 2);
  assert.match((await keelson(`cordon -l pool=${cluster.namespace}`)).stdout, /^updated +Node/);
  const held = await keelson(`drain ${node} --force --pod-selector app=db --timeout 4s`);
  assert.equal(held.code, 4, held.stderr);
  assert.match(held.stderr, /Waiting for Pod .*keep-db[^]*Timed out .*keep-db/);
  assert(await get(cluster, "pod/free"));
  assert.equal((await keelson(`drain ${node} --force --disable-eviction`)).code, 0);
  assert.deepEqual(await podsOn(node), []);
  await keelson(`uncordon ${node}`);
  await keelson(`taint nodes ${node} a=b:NoSchedule c-`);
  assert.deepEqual(await specOf(node), {
    taints: [{ key: "a", value: "b", effect: "NoSchedule" }],
  });
});
