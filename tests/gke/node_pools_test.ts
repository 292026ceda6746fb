import assert from "node:assert/strict";
import {
  applyNodePool,
  getNodePool,
  listNodePools,
  removeNodePool,
  resizeNodePool,
} from "../../lib/gke/mod.ts";
import { formatDiff } from "../../lib/report/format_diff.ts";
import { refusal, startGke } from "./stand_in.ts";

for (const location of ["us-central1-a", "us-central1"]) {
  Deno.test(`a pool in ${location} is created once and deleted once`, async () => {
    await using standIn = await startGke(location);
    const gke = standIn.connect();
    const pool = { name: "web", initialNodeCount: 4 };
    const outcome = ({ action, changed }) => [action, changed];
    await removeNodePool(gke, "web");
    assert.deepEqual(outcome(await applyNodePool(gke, pool)), ["created", true]);
    assert.equal((await listNodePools(gke)).length, 1);
    assert.deepEqual(outcome(await applyNodePool(gke, pool)), ["unchanged", false]);
    assert.deepEqual(outcome(await removeNodePool(gke, "web")), ["deleted", true]);
    assert.deepEqual(await listNodePools(gke), []);
    assert.deepEqual(outcome(await removeNodePool(gke, "web")), ["unchanged", false]);
    assert.deepEqual(standIn.writes, ["create", "delete"]);
  });
}

Deno.test("applyNodePool mends drift, and a dry run foretells just that", async () => {
  await using standIn = await startGke("us-central1");
  const gke = standIn.connect();
  standIn.seed({ name: "web", initialNodeCount: 1, config: { labels: { old: "1" } } });
  const desired = {
    name: "web",
    nodeCount: 2,
    management: { autoUpgrade: false },
    config: { machineType: "n2-standard-4", labels: { tier: "web" } },
  };
  const foretold = await applyNodePool(gke, desired, { dryRun: true });
  assert.deepEqual(standIn.writes, []);

  const events = [];
  const result = await applyNodePool(gke, desired, { onEvent: (event) => events.push(event) });
  assert.deepEqual(standIn.writes, ["setManagement", "update", "update", "setSize"]);
  assert.deepEqual(standIn.sizes("web"), [2, 2, 2]);
  assert.deepEqual(result.object.management, { autoRepair: true });
  assert.deepEqual([result.action, result.steps], ["updated", foretold.steps]);
  for (const outcome of [foretold, result]) {
    assert.deepEqual((await formatDiff(outcome)).match(/^[-+].*/gm).slice(2), [
      '-    old: "1"',
      "-  machineType: e2-medium",
      "+    tier: web",
      "+  machineType: n2-standard-4",
      "-  autoUpgrade: true",
      "+  autoUpgrade: false",
      "-nodeCount: 1",
      "+nodeCount: 2",
    ]);
  }
  assert.match(events.map(({ type }) => type).join(" "), /^plan( wait){8} result$/);
  assert.match(events[1].reason, /^operation-.*management.autoUpgrade.*0 of 3 nodes$/);
  assert.equal((await applyNodePool(gke, desired)).changed, false);
});

Deno.test("a pool's own description plans nothing, though the API has grown", async () => {
  await using standIn = await startGke();
  const gke = standIn.connect();
  standIn.seed({ name: "gpu", config: { accelerators: [{ acceleratorType: "l4" }] } });
  const described = await getNodePool(gke, "gpu");
  assert.deepEqual((await applyNodePool(gke, described)).steps, []);
  assert.deepEqual(standIn.received("group"), []);

  // Sent with another status, since it cannot fit today's description of the API.
  const grown = { ...described, location: "new", somethingNew: true };
  standIn.inject("get", { status: 203, reply: grown }, 2);
  assert.equal((await applyNodePool(gke, grown)).changed, false);
  assert.equal((await applyNodePool(gke, { name: "gpu", somethingNew: true })).changed, false);
  await assert.rejects(applyNodePool(gke, grown), /Unknown node pool field "somethingNew"/);
  assert.deepEqual(standIn.writes, []);
});

Deno.test("bad input is refused before any request", async () => {
  await using standIn = await startGke();
  const gke = standIn.connect();
  for (
    const [call, message] of [
      [applyNodePool(gke, { name: "web", config: { machinType: "n2" } }), /"machineType"/],
      [applyNodePool(gke, { name: "web", config: { spot: "yes" } }), /true or false/],
      [applyNodePool(gke, {}), /needs a name/],
      [applyNodePool(gke, null), /expected a map/],
      [applyNodePool(gke, { name: "web" }, { dryrun: true }), /did you mean "dryRun"/],
      [applyNodePool(gke, { name: "web" }, { recreate: "false" }), /true or false/],
      [applyNodePool({ ...gke }, { name: "web" }), /connectGke/],
      [removeNodePool(gke, ".."), /name/],
      [removeNodePool(gke, "web", { namespace: "shop" }), /Unknown option/],
      [resizeNodePool(gke, "web", 1.5), /whole number/],
      [getNodePool(gke, "web?x"), /name/],
    ].map(([call, message]) => [call.catch((error) => error), message])
  ) {
    const error = await call;
    assert.equal(error.name, "InputError");
    assert.match(error.message, message);
  }
  assert.deepEqual(standIn.exchanges, []);
});

Deno.test("a pool is re-created only with consent, and keeps what was left out", async () => {
  await using standIn = await startGke();
  const gke = standIn.connect();
  standIn.seed({ name: "web", config: { machineType: "n2-standard-4" } });
  const desired = { name: "web", nodeCount: 2, config: { spot: true, localSsdCount: 1 } };
  await assert.rejects(applyNodePool(gke, desired), {
    name: "InputError",
    message: /nodepool replace.*--recreate.*config.spot.*config.localSsdCount/,
  });
  assert.deepEqual(standIn.writes, []);
  const { action, object, steps } = await applyNodePool(gke, desired, { recreate: true });
  assert.deepEqual([action, steps.length, standIn.writes], ["replaced", 1, ["delete", "create"]]);
  assert.deepEqual([object.config.spot, object.config.machineType], [true, "n2-standard-4"]);
  assert.deepEqual(standIn.sizes("web"), [2]);

  standIn.inject("create", refusal(400, "INVALID_ARGUMENT"), 2);
  const refused = applyNodePool(gke, { name: "web", config: { spot: false } }, { recreate: true });
  await assert.rejects(refused, /Cannot create NodePool web again after deleting it/);
});

Deno.test("resizeNodePool goes by each zone's real size, and defers to an autoscaler", async () => {
  await using standIn = await startGke("us-central1");
  const gke = standIn.connect();
  const pool = standIn.seed({ name: "web", initialNodeCount: 2 });
  standIn.groups.delete("gke-web-us-central1-c");
  assert.equal((await resizeNodePool(gke, "web", 2)).changed, false);
  standIn.groups.set("gke-web-us-central1-a", 1).set("gke-web-us-central1-b", 3);
  assert.deepEqual((await resizeNodePool(gke, "web", 2)).diff.before, { nodeCount: [1, 3] });

  pool.autoscaling = { enabled: true, maxNodeCount: 3 };
  await assert.rejects(resizeNodePool(gke, "web", 0), { name: "InputError", message: /--force/ });
  assert.equal((await resizeNodePool(gke, "web", 0, { force: true })).changed, true);
  assert.deepEqual(standIn.sizes("web"), [0, 0, 0]);
  await assert.rejects(resizeNodePool(gke, "other", 1), { status: 404 });
});

Deno.test("applyNodePool warns when an entry of GKE's own vanishes", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "web" });
  const desired = { name: "web", config: { resourceLabels: { team: "shop" } } };
  const { warnings } = await applyNodePool(standIn.connect(), desired);
  assert.match(warnings.join(), /dropped its own entry "goog-gke-node-pool-provisioning-model"/);
});

Deno.test("limits that clash with the live ones are refused before the pool is deleted", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "web", autoscaling: { enabled: true, maxNodeCount: 3 } });
  for (
    const desired of [
      { name: "web", autoscaling: { minNodeCount: 5 }, config: { spot: true } },
      { name: "web", autoscaling: { totalMinNodeCount: 1 } },
      { name: "new", autoscaling: { minNodeCount: 1 } },
    ]
  ) {
    const applying = applyNodePool(standIn.connect(), desired, { recreate: true });
    await assert.rejects(applying, /^InputError: .*inNodeCount \(\d\) would be more than/);
  }
  assert.deepEqual(standIn.writes, []);
});

Deno.test("a misspelt cluster is an error, and not a pool that is gone", async () => {
  await using standIn = await startGke();
  const gke = standIn.connect({ cluster: "mian" });
  const failure = { status: 404, message: "There is no cluster demo/us-central1-a/mian" };
  await assert.rejects(removeNodePool(gke, "web"), failure);
  await assert.rejects(removeNodePool(gke, "web", { dryRun: true }), failure);
  await assert.rejects(getNodePool(gke, "web"), failure);
  assert.equal((await removeNodePool(standIn.connect(), "web")).action, "unchanged");
  assert.equal(await getNodePool(standIn.connect(), "web"), undefined);
});

Deno.test("a re-created pool keeps the size that it has grown to", async () => {
  const autoscaling = { enabled: true, maxNodeCount: 40 };
  for (
    const [live, desired, sizes] of [
      [{}, {}, [30, 30, 30]],
      [{}, { initialNodeCount: 1 }, [30, 30, 30]],
      [{}, { nodeCount: 2 }, [2, 2, 2]],
      [{}, { locations: ["us-central1-a", "us-central1-b"] }, [45, 45]],
      [{ autoscaling }, { nodeCount: 1, initialNodeCount: 1 }, [30, 30, 30]],
      [{ autoscaling }, { autoscaling: { maxNodeCount: 5 } }, [5, 5, 5]],
      [{ autoscaling }, { autoscaling: { totalMaxNodeCount: 12 } }, [4, 4, 4]],
    ]
  ) {
    await using standIn = await startGke("us-central1");
    standIn.resize(standIn.seed({ name: "web", initialNodeCount: 1, ...live }), 30);
    standIn.groups.set("gke-web-us-central1-a", 28);
    const spot = { name: "web", config: { spot: true }, ...desired };
    await applyNodePool(standIn.connect(), spot, { recreate: true });
    assert.deepEqual(standIn.sizes("web"), sizes, JSON.stringify(desired));
  }
});

Deno.test("a pool whose size may not be read is not deleted for re-creation", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "web", initialNodeCount: 1 });
  const needed = "Required 'compute.instanceGroupManagers.get' permission";
  standIn.inject("group", refusal(403, "PERMISSION_DENIED", needed), Infinity);
  const recreate = (dryRun) =>
    applyNodePool(standIn.connect(), { name: "web", config: { spot: true } }, {
      recreate: true,
      dryRun,
    });
  await assert.rejects(recreate(false), /size of NodePool web.*instanceGroupManagers.get/);
  assert.match((await recreate(true)).warnings.join(), /instanceGroupManagers.get/);
  assert.deepEqual(standIn.writes, []);
});

Deno.test("a pool with no instance group does not pass for having the size asked for", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "web", initialNodeCount: 1 });
  standIn.groups.clear();
  assert.equal((await resizeNodePool(standIn.connect(), "web", 3)).changed, true);
  assert.deepEqual(standIn.sizes("web"), [3]);
});

Deno.test("a change of taints does not cost a GPU pool the taint that GKE gave it", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "gpu", config: { accelerators: [{ acceleratorType: "l4" }] } });
  const desired = { name: "gpu", config: { taints: [{ key: "team", effect: "NO_SCHEDULE" }] } };
  const { object, warnings } = await applyNodePool(standIn.connect(), desired);
  assert.deepEqual(object.config.taints.map(({ key }) => key), ["team", "nvidia.com/gpu"]);
  assert.deepEqual(warnings, []);
  assert.equal((await applyNodePool(standIn.connect(), desired)).changed, false);
});

Deno.test("GKE's taint is put back beside a change of machines, unless the GPUs went", async () => {
  const taints = [{ key: "team", effect: "NO_SCHEDULE" }];
  for (
    const [change, keys] of [
      [{ machineType: "g2-standard-8" }, ["team", "nvidia.com/gpu"]],
      [{ imageType: "UBUNTU_CONTAINERD" }, ["team", "nvidia.com/gpu"]],
      [{ accelerators: [{ acceleratorType: "t4" }] }, ["team", "nvidia.com/gpu"]],
      [{ accelerators: [] }, ["team"]],
    ]
  ) {
    await using standIn = await startGke();
    standIn.seed({ name: "gpu", config: { accelerators: [{ acceleratorType: "l4" }] } });
    const desired = { name: "gpu", config: { taints, ...change } };
    const { object } = await applyNodePool(standIn.connect(), desired);
    assert.deepEqual(object.config.taints.map(({ key }) => key), keys, JSON.stringify(change));
  }
});

Deno.test("a re-created pool keeps a setting that is newer than Keelson", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "web", config: { futureShield: "STRICT" } });
  const spot = { name: "web", config: { spot: true } };
  const { object, warnings } = await applyNodePool(standIn.connect(), spot, { recreate: true });
  assert.deepEqual([object.config.futureShield, warnings], ["STRICT", []]);
});

Deno.test("an image of one's own is refused without a CUSTOM image type", async () => {
  await using standIn = await startGke();
  const config = { nodeImageConfig: { image: "ours", imageProject: "demo" } };
  await assert.rejects(applyNodePool(standIn.connect(), { name: "web", config }), /CUSTOM/);
  assert.deepEqual(standIn.writes, []);
});

Deno.test("a write takes the options of a write to a cluster, but always waits", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "web", initialNodeCount: 1 });
  const resize = (wait) =>
    resizeNodePool(standIn.connect(), "web", 0, { wait, dryRun: false, timeout: "1m" });
  await assert.rejects(resize(false), /always waits/);
  assert.equal((await resize(true)).action, "updated");
});
