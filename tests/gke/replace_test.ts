import assert from "node:assert/strict";
import {
  apply,
  connect,
  cordon,
  drain,
  getNodePool,
  patch,
  remove,
  replaceNodePool,
  scale,
  TimeoutError,
  waitFor,
} from "../../mod.ts";
import { pod } from "../operations/support.ts";
import { eventually } from "../support/eventually.ts";
import { deployment, failureOf, job } from "../support/objects.ts";
import { runDeno } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { AUTOSCALING, POOL, shop, startPools } from "./pool_cluster.ts";
import { confinedEnv, nodepoolArgs, READY_TOKEN, spawnNodepool } from "./programs.ts";
import { startGke } from "./stand_in.ts";

const sandbox = useSandbox({ nodes: [] });
const SPOT = { name: "new", config: { spot: true } };
const TOO_SMALL = { name: "new", config: { machineType: "e2-small" } };
const NO_ROOM = /Pod web-\S+: not scheduled: .*Insufficient cpu/;
const replace = ({ gke, cluster }, desired, options?) =>
  replaceNodePool(gke, cluster, "old", desired, options);

/** Options under which the time runs out once a wait gives this reason, however slow the machine. */
function timeUpAt(pattern) {
  const stop = new AbortController();
  const onEvent = ({ reason = "" }) =>
    pattern.test(reason) && stop.abort(new TimeoutError("Timed out"));
  return { signal: stop.signal, onEvent };
}

async function assertReplaced(world) {
  const { pools } = world.standIn;
  assert.deepEqual([...pools.keys()], ["new"]);
  const { config, autoscaling } = pools.get("new");
  assert.deepEqual([config.spot, config.tags, autoscaling], [true, ["web"], AUTOSCALING]);
  assert.deepEqual([world.standIn.sizes("new"), world.mostPools], [[3], 2]);
  const moved = [...await world.readyPods("web"), ...await world.readyPods("cache")];
  assert.equal(moved.filter(({ spec }) => spec.nodeName.startsWith("gke-new-")).length, 6);
}

async function assertPutBack(world, cordoned = []) {
  assert(!world.standIn.writes.includes("delete"));
  assert.deepEqual(world.standIn.pools.get("old").autoscaling, AUTOSCALING);
  const nodes = await world.nodes("old");
  assert.deepEqual(
    nodes.filter(({ spec }) => spec.unschedulable).map((node) => node.metadata.name),
    cordoned,
  );
  assert.deepEqual(nodes.flatMap(({ metadata }) => Object.keys(metadata.annotations ?? {})), []);
  assert.equal((await world.readyPods("web")).length, 4);
}

/** Runs the command, and kills it once `arrange`'s callback has been called. */
async function killCommand({ standIn }, desired, arrange) {
  await using proxy = await startProxy(sandbox);
  using folder = tempFolder({ "new.json": JSON.stringify(desired) });
  const args = ["replace", "old", "-f", folder.join("new.json"), "--kubeconfig", proxy.kubeconfig];
  await using child = spawnNodepool(standIn, args, folder.path);
  arrange(() => child.kill("SIGKILL"), standIn, proxy);
  const { signal, stderr } = await child.output();
  assert.equal(signal, "SIGKILL", new TextDecoder().decode(stderr));
}

const onGke = (call) => (kill, standIn) => standIn.inject(call, (usual) => (kill(), usual()));
const isEviction = ({ path }) => path.endsWith("/eviction");
// An eviction that is cut off halfway holds its budget for two minutes, so those under way finish.
const onCluster = (count, matches) => (kill, _, proxy) => {
  let seen = 0;
  proxy.intercept = (request) => {
    if (seen < count || isEviction(request)) {
      if (!request.query.dryRun && matches(request)) seen++;
      return;
    }
    kill();
    return "hang";
  };
};

Deno.test("a pool of three nodes is replaced, and no workload falls below its budget", async () => {
  await using world = await startPools(sandbox);
  await using watching = await world.watchReadiness();
  const foretold = await replace(world, SPOT, { dryRun: true });
  assert.deepEqual(world.standIn.writes, []);
  await assertPutBack(world);

  const report = await replace(world, SPOT);
  await assertReplaced(world);
  assert.deepEqual([watching.fewest.web, watching.fewest.cache], [3, 1]);
  assert.deepEqual(world.standIn.writes, ["create", "setAutoscaling", "delete"]);
  const lines = ({ results }) => results.map(({ ref, action }) => `${ref.name} ${action}`);
  assert.deepEqual(lines(report), lines(foretold));
  assert.deepEqual([lines(report)[0], lines(report).at(-1)], ["new created", "old deleted"]);
  assert.equal((await replace(world, SPOT)).changed, false);
});

Deno.test("a pool that has shrunk to nothing is put back when stopped, and replaced by an empty one", async () => {
  await using world = await startPools(sandbox, []);
  const { standIn } = world;
  standIn.resize(standIn.pools.get("old"), 0);
  standIn.seed({ name: "system", initialNodeCount: 1 });
  await standIn.afterOperation();
  const stop = new AbortController();
  standIn.inject("setAutoscaling", (usual) => (stop.abort(), usual()));
  await failureOf(replace(world, SPOT, { signal: stop.signal }));
  assert.deepEqual(standIn.pools.get("old").autoscaling, AUTOSCALING);
  await replace(world, SPOT);
  assert.deepEqual([[...standIn.pools.keys()], standIn.sizes("new")], [["system", "new"], [0]]);
});

Deno.test("a GPU pool's successor gets its taint from GKE, and keeps settings newer than Keelson", async () => {
  await using world = await startPools(sandbox, []);
  const { pools } = world.standIn;
  const taints = [{ key: "nvidia.com/gpu", value: "present", effect: "NO_SCHEDULE" }];
  const accelerators = [{ acceleratorType: "l4", acceleratorCount: "1" }];
  Object.assign(pools.get("old").config, { accelerators, taints, futureShield: "STRICT" });
  await replace(world, SPOT);
  const { config } = pools.get("new");
  assert.deepEqual([config.taints, config.futureShield], [taints, "STRICT"]);
});

Deno.test("the old pool's description may name its unknown fields, but not change them", async () => {
  await using world = await startPools(sandbox);
  const { pools, writes } = world.standIn;
  pools.get("old").config.futureShield = "STRICT";
  const described = { ...await getNodePool(world.standIn.connect(), "old"), name: "new" };
  const edited = { ...described, config: { ...described.config, futureShield: "OFF" } };
  await assert.rejects(replace(world, edited), /Unknown node pool field "config.futureShield"/);
  assert.deepEqual([writes, [...pools.keys()].includes("new")], [[], false]);
  await replace(world, described);
  assert.equal(pools.get("new").config.futureShield, "STRICT");
});

Deno.test("nothing is cordoned until all the new pool's nodes are ready", async () => {
  await using world = await startPools(sandbox);
  world.prepare = (node) => {
    if (node.metadata.name.endsWith("-2")) node.status.conditions[0].status = "False";
    return node;
  };
  const { message } = await failureOf(replace(world, SPOT, timeUpAt(/2 of 3 nodes/)));
  assert.match(message, /waiting for NodePool new: 2 of 3 nodes ready/);
  assert.deepEqual(world.standIn.writes, ["create"]);
  await assertPutBack(world);
});

Deno.test("with a new pool that is too small, nothing is deleted and the workloads end ready", async () => {
  await using world = await startPools(sandbox);
  await using watching = await world.watchReadiness();
  const broken = (await world.nodes("old"))[2].metadata.name;
  await cordon(world.cluster, broken);
  const { message, reverted } = await failureOf(replace(world, TOO_SMALL, timeUpAt(NO_ROOM)));
  assert.match(message, NO_ROOM);
  assert.match(message, /Nothing was deleted\n +The nodes of old are schedulable again$/);
  assert.deepEqual(reverted.results.map(({ ref }) => ref.kind), ["Node", "Node", "NodePool"]);
  await assertPutBack(world, [broken]);
  assert.equal(watching.fewest.web, 3);
});

Deno.test("the old pool is put back even when the handles have been stopped", async () => {
  await using world = await startPools(sandbox);
  const stop = new AbortController();
  const gke = world.standIn.connect({ signal: stop.signal });
  using cluster = await connect({ kubeconfig: sandbox.kubeconfig, signal: stop.signal });
  const onEvent = ({ reason = "" }) => NO_ROOM.test(reason) && stop.abort();
  const { cause } = await failureOf(replace({ gke, cluster }, TOO_SMALL, { onEvent }));
  assert.equal(cause.name, "CancelledError");
  await assertPutBack(world);
});

Deno.test("a replacement that is killed at each step in turn is finished, with never three pools", async () => {
  await using world = await startPools(sandbox);
  await using watching = await world.watchReadiness();
  for (
    const step of [
      onGke("create"),
      onCluster(2, ({ body }) => body?.metadata?.annotations),
      onGke("setAutoscaling"),
      onCluster(2, ({ body }) => body?.spec?.unschedulable),
      onCluster(1, isEviction),
      onCluster(3, isEviction),
      onGke("delete"),
    ]
  ) await killCommand(world, SPOT, step);

  using folder = tempFolder({ "new.json": JSON.stringify(SPOT) });
  const args = [
    "replace",
    "old",
    "-f",
    folder.join("new.json"),
    "--kubeconfig",
    sandbox.kubeconfig,
  ];
  const env = confinedEnv(world.standIn, READY_TOKEN);
  await runDeno(nodepoolArgs(world.standIn, args), { env, check: true });
  await assertReplaced(world);
  assert.deepEqual(world.standIn.writes, ["create", "setAutoscaling", "delete"]);
  assert.deepEqual([watching.fewest.web, watching.fewest.cache], [3, 1]);
});

Deno.test("a run killed at its last eviction does not leave the next to delete the pool over a Pending pod", async () => {
  await using world = await startPools(sandbox, shop().slice(0, 1));
  await killCommand(world, TOO_SMALL, onCluster(4, isEviction));
  await eventually(async () =>
    assert((await world.pods()).every(({ spec }) => !spec.nodeName?.startsWith("gke-old-")))
  );
  const { message } = await failureOf(replace(world, TOO_SMALL, { stuckTimeout: "1s" }));
  assert.match(message, NO_ROOM);
  await assertPutBack(world);
});

Deno.test("a connection to another cluster is refused, though it has a pool of that name and size", async () => {
  await using world = await startPools(sandbox);
  await using staging = await startGke();
  for (const pools of [{ old: 3 }, { old: 0, system: 1 }]) {
    for (const [name, initialNodeCount] of Object.entries(pools)) {
      staging.seed({ name, initialNodeCount });
    }
    await assert.rejects(replace({ ...world, gke: staging.connect() }, SPOT), {
      name: "InputError",
      message: /is not the GKE cluster demo\/us-central1-a\/main/,
    });
  }
  assert.deepEqual(staging.writes, []);
  await assertPutBack(world);
});

Deno.test("bad names, and pods that could not move, are refused before any write", async () => {
  const pinned = deployment("pinned");
  pinned.spec.template.spec.nodeSelector = { [POOL]: "old" };
  await using world = await startPools(sandbox, [...shop(), pinned, pod("bare")]);
  await assert.rejects(replace(world, { name: "old" }), /another name/);
  await assert.rejects(replaceNodePool(world.gke, world.cluster, "olde", SPOT), { status: 404 });
  await assert.rejects(replace(world, SPOT), /Pod \S+bare.*--force/);
  await assert.rejects(replace(world, SPOT, { force: true }), /pinned-\S+ can only run in old/);
  assert.deepEqual(world.standIn.writes, []);
  await assertPutBack(world);
});

Deno.test("a pool is refused while a local volume has data on one of its nodes", async () => {
  await using world = await startPools(sandbox, []);
  const values = [(await world.nodes())[0].metadata.name];
  const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "In", values }];
  const volume = {
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name: "ssd" },
    spec: {
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      local: { path: "/mnt/ssd" },
      claimRef: { namespace: "default", name: "data" },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
    },
  };
  await apply(world.cluster, volume);
  await assert.rejects(replace(world, SPOT), /PersistentVolume ssd would be lost with old/);
  assert.deepEqual(world.standIn.writes, []);
  await remove(world.cluster, volume, { wait: true });
  assert((await replace(world, SPOT)).changed);
});

Deno.test("a pool is not deleted under a pod that tolerates the cordon and keeps coming back", async () => {
  const [web] = shop();
  const stubborn = deployment("stubborn");
  const inOld = { matchExpressions: [{ key: POOL, operator: "NotIn", values: ["new"] }] };
  Object.assign(stubborn.spec.template.spec, {
    tolerations: [{ operator: "Exists" }],
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [inOld] },
      },
    },
  });
  await using world = await startPools(sandbox, [web, stubborn]);
  assert.match((await failureOf(replace(world, SPOT))).message, /keep coming back.*stubborn/);
  await assertPutBack(world);
});

Deno.test("drain's timeout names the replacements that cannot be placed, and so does the next drain's", async () => {
  await using world = await startPools(sandbox);
  const pool = { labelSelector: { [POOL]: "old" } };
  const options = { ignoreDaemonSets: true, waitForReplacements: true };
  const unplaced =
    /^Timed out waiting for [^]*Pod \S+: not scheduled: .*3 node\(s\) were unschedulable/;
  const first = await failureOf(
    drain(world.cluster, pool, { ...options, ...timeUpAt(/not scheduled/) }),
  );
  assert.match(first.message, unplaced);
  assert(first.cause instanceof TimeoutError);

  const flags = ["--ignore-daemonsets", "--wait-for-replacements", "--stuck-timeout=1s"];
  const second = await sandbox.keelson(["drain", "-l", `${POOL}=old`, ...flags]);
  assert.match(second.stderr, /Stuck for 1s waiting for .*not scheduled/);
  assert.deepEqual([second.code > 0, second.stdout.includes("deleted")], [true, false]);
  assert((await world.readyPods("web")).length >= 3);
  await assert.rejects(drain(world.cluster, pool, { ...options, wait: false }), /without waiting/);
});

Deno.test("drain gives up on a budget that refuses for longer than stuckTimeout", async () => {
  await using world = await startPools(sandbox);
  await patch(world.cluster, "pdb/web", { spec: { minAvailable: 4 } });
  const [{ spec }] = await world.readyPods("web");
  const options = { ignoreDaemonSets: true, stuckTimeout: "1s" };
  const { message } = await failureOf(drain(world.cluster, spec.nodeName, options));
  assert.match(message, /Stuck for 1s waiting to evict Pod \S+web-/);
});

Deno.test("drain waits neither for what was broken before, nor for a Job to end, nor for replicas that are no longer wanted", async () => {
  await using world = await startPools(sandbox, shop().slice(0, 1));
  const { cluster } = world;
  const [first, ...others] = (await world.nodes()).map(({ metadata }) => metadata.name);
  await cordon(cluster, others);
  const batch = job("batch", { simulate: "run" });
  batch.spec.podFailurePolicy = {
    rules: [{ action: "Ignore", onPodConditions: [{ type: "DisruptionTarget" }] }],
  };
  const shrinking = deployment("shrinking");
  shrinking.spec.template.spec.nodeSelector = { "kubernetes.io/hostname": first };
  await apply(cluster, [deployment("broken", { simulate: "crash-loop" }), batch, shrinking]);
  for (const app of ["broken", "batch", "shrinking"]) {
    await waitFor(cluster, { kind: "Pod", labelSelector: { app } }, {
      for: (pod) => pod.status.phase === "Running",
    });
  }
  for (const node of others) {
    await patch(cluster, `node/${node}`, { spec: { unschedulable: null } });
  }

  let scaling;
  const onEvent = ({ reason, stuck }) => {
    if (stuck && reason.includes("shrinking")) {
      scaling ??= scale(cluster, "deploy/shrinking", 0);
    }
  };
  await drain(cluster, first, { waitForReplacements: true, onEvent });
  assert((await scaling).changed);
  assert.equal((await world.readyPods("batch")).length, 1);
});
