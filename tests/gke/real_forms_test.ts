// The forms in which real GKE answers, from its protos and from recorded traffic.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { withoutUnknown } from "../../lib/gke/creation.ts";
import { applyNodePool, getNodePool, planNodePool } from "../../lib/gke/mod.ts";
import { refusal, startGke } from "./stand_in.ts";
import { faultOf, onTheWire, stamps, update, withDefaults } from "./stand_in_pools.ts";

const SCOPE = "https://www.googleapis.com/auth/";
const COMPUTE = "https://www.googleapis.com/compute/v1/";
const SUBNET = "projects/demo/regions/us-central1/subnetworks/blue";
const config = (fields) => ({ config: fields });
const network = (fields) => ({ networkConfig: fields });
const upgrade = (fields) => ({ upgradeSettings: fields });
const blueGreen = (fields) => upgrade({ blueGreenSettings: fields });
const swap = (swapConfig) => config({ linuxNodeConfig: { swapConfig } });
const plan = (live, desired) =>
  planNodePool(live && { name: "web", ...live }, { name: "web", ...desired });
const bodies = (live, desired) => plan(live, desired).steps.map(({ body }) => body);
const RANGE = network({ podRange: "pods", podIpv4CidrBlock: "10.8.0.0/20" });

Deno.test("a short form that GKE expanded is no drift", () => {
  for (
    const [live, desired] of [
      [RANGE, network({ podIpv4CidrBlock: "/20" })],
      [RANGE, network({ podIpv4CidrBlock: "", podRange: "", createPodRange: true })],
      [network({ subnetwork: SUBNET }), network({ subnetwork: "blue" })],
      [network({ subnetwork: SUBNET }), network({ subnetwork: COMPUTE + SUBNET })],
      [network({ subnetwork: "blue" }), network({ subnetwork: SUBNET })],
      [
        network({ additionalNodeNetworkConfigs: [{ subnetwork: SUBNET }] }),
        network({ additionalNodeNetworkConfigs: [{ subnetwork: "blue" }] }),
      ],
      [{ maxPodsConstraint: { maxPodsPerNode: "110" } }, {
        maxPodsConstraint: { maxPodsPerNode: 0 },
      }],
      [config({ oauthScopes: [`${SCOPE}compute`] }), config({ oauthScopes: [] })],
      [config({}), config({ minCpuPlatform: "AUTOMATIC" })],
      [config({}), config({ reservationAffinity: { consumeReservationType: "ANY_RESERVATION" } })],
      [
        config({ reservationAffinity: { values: ["a", "b"] } }),
        config({ reservationAffinity: { values: ["b", "a"] } }),
      ],
    ]
  ) assert.deepEqual(plan(live, desired), { steps: [], warnings: [] }, JSON.stringify(desired));
});

Deno.test("an uncertain difference is a warning, and only a certain one re-creates", () => {
  const key = (project) => config({ bootDiskKmsKey: `projects/${project}/cryptoKeys/disk` });
  const disks = (...images) =>
    config({ secondaryBootDisks: images.map((diskImage) => ({ diskImage })) });
  const ssds = (localSsdCount) => config({ ephemeralStorageLocalSsdConfig: { localSsdCount } });
  const account = (serviceAccount) => config({ serviceAccount });
  for (
    const [live, uncertain, certain] of [
      [key("1234"), key("demo"), key("5678")],
      [disks("a", "b"), disks("b", "a"), disks("a", "c")],
      [disks("global/images/a-1"), disks("global/images/family/a"), disks("global/images/a-2")],
      [ssds(2), ssds(0), ssds(1)],
      [account("default"), account("1-compute@developer.gserviceaccount.com"), account("a@demo")],
      [RANGE, network({ subnetwork: "blue" }), network({ podIpv4CidrBlock: "/22" })],
      [
        config({ sandboxConfig: { type: "GVISOR" } }),
        config({ sandboxConfig: { type: "UNSPECIFIED" } }),
        config({ spot: true }),
      ],
    ]
  ) {
    const { steps, warnings } = plan(live, uncertain);
    assert.deepEqual([steps, warnings.length], [[], 1], JSON.stringify(uncertain));
    assert.equal(plan(live, certain).steps[0].call, "recreate", JSON.stringify(certain));
  }
});

Deno.test("a block that the pool's range does not have is refused, not passed over", () => {
  for (const range of [{ podRange: "pods" }, { createPodRange: false }]) {
    const desired = network({ ...range, podIpv4CidrBlock: "/22" });
    assert.throws(
      () => plan(RANGE, desired),
      /"10.8.0.0\/20" to "\/22": the block of an existing range is fixed/,
    );
  }
  assert.deepEqual(plan(RANGE, RANGE), { steps: [], warnings: [] });
  const other = network({ podRange: "b", podIpv4CidrBlock: "/22" });
  assert.equal(plan(RANGE, other).steps[0].call, "recreate");
});

Deno.test("a request holds one member of a oneof, and one strategy's settings", () => {
  const batch = (fields) => blueGreen({ standardRolloutPolicy: fields });
  const script = (initScript) => config({ linuxNodeConfig: { customNodeInit: { initScript } } });
  for (
    const [live, desired] of [
      [batch({ batchNodeCount: 1 }), batch({ batchPercentage: 0.25 })],
      [batch({ batchPercentage: 0.25 }), batch({ batchNodeCount: 1 })],
      [batch({ batchNodeCount: 1 }), blueGreen({ autoscaledRolloutPolicy: {} })],
      [upgrade({ strategy: "SURGE", maxSurge: 1 }), upgrade({ strategy: "BLUE_GREEN" })],
      [
        upgrade({ strategy: "BLUE_GREEN", blueGreenSettings: { nodePoolSoakDuration: "1s" } }),
        upgrade({ strategy: "SURGE", maxSurge: 2 }),
      ],
      [
        swap({ bootDiskProfile: { swapSizeGib: "2" } }),
        swap({ bootDiskProfile: { swapSizePercent: 5 } }),
      ],
      [swap({ bootDiskProfile: { swapSizeGib: "2" } }), swap({ ephemeralLocalSsdProfile: {} })],
      [
        script({ gcsUri: "gs://a", gcsGeneration: "1" }),
        script({ gcpSecretManagerSecretUri: "b" }),
      ],
    ]
  ) assert.deepEqual(bodies(live, desired), [desired.config ?? desired]);
  const both = batch({ batchNodeCount: 1, batchPercentage: 0.25 });
  assert.throws(() => plan({}, both), /either batchNodeCount or batchPercentage/);
  const hyperdisk = { diskType: "hyperdisk-balanced", provisionedIops: "3000", sizeGb: "50" };
  const [{ nodePool }] = bodies(
    config({ bootDisk: hyperdisk }),
    config({ diskType: "pd-ssd", spot: true }),
  );
  assert.deepEqual(nodePool.config.bootDisk, { diskType: "pd-ssd", sizeGb: "50" });
});

Deno.test("an empty map clears one that can be changed", () => {
  const tags = (tags) => config({ resourceManagerTags: { tags } });
  const sysctls = (sysctls) => config({ linuxNodeConfig: { sysctls } });
  for (const shape of [tags, sysctls]) {
    assert.deepEqual(bodies(shape({ a: "1" }), shape({})), [shape({}).config]);
    assert.deepEqual(bodies({}, shape({})), []);
  }
  assert.deepEqual(bodies(config({ metadata: { a: "1" } }), config({ metadata: {} })), []);
});

Deno.test("an alias may stand for several scopes", () => {
  const [{ nodePool }] = bodies(
    null,
    config({ oauthScopes: ["gke-default", "sql-admin", "trace"] }),
  );
  assert.deepEqual(nodePool.config.oauthScopes.map((url) => url.replace(SCOPE, "")).sort(), [
    "devstorage.read_only",
    "logging.write",
    "monitoring",
    "service.management.readonly",
    "servicecontrol",
    "sqlservice.admin",
    "trace.append",
  ]);
});

Deno.test("the fields of revision 20260901 change in place", () => {
  const taintConfig = { architectureTaintBehavior: "NONE" };
  const maintenancePolicy = { exclusionUntilEndOfSupport: { enabled: true } };
  const nodeDrainConfig = { pdbTimeoutDuration: "600s" };
  const nodeImageConfig = { image: "ours", imageProject: "demo" };
  const desired = { maintenancePolicy, nodeDrainConfig, config: { taintConfig, nodeImageConfig } };
  assert.deepEqual(bodies(config({ imageType: "CUSTOM_CONTAINERD" }), desired), [
    { nodeDrainConfig },
    { maintenancePolicy },
    { taintConfig },
    { imageType: "CUSTOM_CONTAINERD", ...nodeImageConfig },
  ]);
});

Deno.test("an edited description applies, though GKE changes its own fields meanwhile", async () => {
  await using standIn = await startGke();
  const gke = standIn.connect();
  standIn.seed({ name: "web" });
  const edited = await getNodePool(gke, "web");
  Object.assign(edited.config, { imageType: "UBUNTU_CONTAINERD", tags: ["http"] });
  assert.equal((await applyNodePool(gke, edited)).steps.length, 2);
  // Nothing tells a new field that GKE has changed from one that was edited.
  await assert.rejects(applyNodePool(gke, edited), /"futureStamp": .*remove it/);
  delete edited.futureStamp;
  assert.equal((await applyNodePool(gke, edited)).action, "unchanged");
});

Deno.test("a description is refused if the pool would not get an unknown field's value", async () => {
  await using standIn = await startGke();
  const gke = standIn.connect();
  standIn.seed({ name: "web" });
  const live = await getNodePool(gke, "web");
  const edited = structuredClone(live);
  Object.assign(edited.config, { futureSetting: { enabled: false }, tags: ["http"] });
  const refusal = { name: "InputError", message: /"config.futureSetting": .*remove it/ };
  assert.throws(() => planNodePool(live, edited), refusal);
  await assert.rejects(applyNodePool(gke, edited), refusal);
  await assert.rejects(applyNodePool(gke, { ...live, name: "copy" }), refusal);
  assert.deepEqual(standIn.writes, []);

  delete edited.futureStamp;
  delete edited.config.futureSetting;
  assert.equal((await applyNodePool(gke, { ...edited, name: "copy" })).action, "created");
});

Deno.test("a re-creation tells the new pool before the deletion, and in any error", async () => {
  await using standIn = await startGke();
  const gke = standIn.connect();
  standIn.seed({ name: "web", config: { machineType: "n2-standard-4" } });
  standIn.inject("create", refusal(400, "INVALID_ARGUMENT"), 2);
  const desired = { name: "web", config: { spot: true, imageType: "UBUNTU_CONTAINERD" } };
  const told = [];
  const onEvent = ({ type, message }) => type === "warning" && told.push([message, standIn.writes]);
  const error = await applyNodePool(gke, desired, { recreate: true, onEvent }).catch((e) => e);
  const [[message, writesBefore]] = told;
  assert.deepEqual(writesBefore, []);
  assert(error.message.endsWith(message));

  const rescued = JSON.parse(message.slice(message.indexOf("{")));
  assert.deepEqual(rescued, standIn.received("create")[1].body.nodePool);
  const { object } = await applyNodePool(gke, rescued);
  assert.deepEqual([object.config.machineType, object.config.spot], ["n2-standard-4", true]);
  standIn.inject("create", refusal(400, "INVALID_ARGUMENT"));
  const again = await applyNodePool(gke, { name: "web", config: { spot: false } }, {
    recreate: true,
  });
  assert.match(again.warnings.join(), /goes without .*futureSetting/);
});

const some = (fields) => fc.record(fields, { requiredKeys: [] });
const oneOf = fc.constantFrom;
const SWAP_SIZE = oneOf({}, { swapSizeGib: 2 }, { swapSizePercent: 10 });
const POOL = some({
  version: oneOf("", "-", "latest", "1.33", "v1.33.5", "1.33.5-gke.1200000"),
  maxPodsConstraint: some({ maxPodsPerNode: oneOf(32, "32", "64") }),
  networkConfig: some({
    subnetwork: oneOf("", "blue", SUBNET, COMPUTE + SUBNET, "green"),
    network: oneOf("vpc", "global/networks/vpc", "projects/demo/global/networks/other"),
    podIpv4CidrBlock: oneOf("", "/20", "/22", "10.16.0.0/20"),
    podRange: oneOf("", "pods"),
    createPodRange: fc.boolean(),
  }),
  upgradeSettings: fc.oneof(
    fc.record({ strategy: oneOf("SURGE"), maxSurge: fc.nat(3) }),
    fc.record({
      strategy: oneOf("BLUE_GREEN"),
      blueGreenSettings: oneOf(
        { standardRolloutPolicy: { batchNodeCount: 1 } },
        { standardRolloutPolicy: { batchPercentage: 0.1 } },
        { autoscaledRolloutPolicy: {} },
      ),
    }),
  ),
  config: some({
    imageType: oneOf("", "cos_containerd", "UBUNTU_CONTAINERD"),
    spot: fc.boolean(),
    oauthScopes: fc.subarray(["gke-default", "sql-admin", "storage-ro", `${SCOPE}compute`]),
    resourceManagerTags: oneOf({ tags: {} }, { tags: { "tagKeys/1": "tagValues/2" } }),
    linuxNodeConfig: some({
      swapConfig: fc.oneof(
        fc.record({ bootDiskProfile: SWAP_SIZE }),
        fc.record({ ephemeralLocalSsdProfile: SWAP_SIZE }),
      ),
    }),
  }),
}).filter(({ networkConfig: { podIpv4CidrBlock, podRange, createPodRange } = {} }) =>
  !podIpv4CidrBlock || (createPodRange ?? !podRange)
).map((pool) => ({ ...pool, name: "web" }));

/** The pool as GKE describes it once it has taken the plan. */
function applied(live, desired) {
  let pool = structuredClone(live);
  for (const { call, body } of planNodePool(live, desired).steps) {
    assert.equal(faultOf(body), undefined);
    if (call === "update") update(pool, body);
    else {
      pool = withDefaults(body.nodePool, ["us-central1-a"]);
      // A range that exists keeps its block.
      const { podRange, createPodRange } = body.nodePool.networkConfig ?? {};
      if (podRange && !createPodRange && podRange === live?.networkConfig.podRange) {
        pool.networkConfig.podIpv4CidrBlock = live.networkConfig.podIpv4CidrBlock;
      }
    }
  }
  return onTheWire({ ...pool, ...stamps(), status: "RUNNING" });
}

Deno.test("pools in short and long forms settle, and a description creates a pool", async () => {
  const property = fc.property(POOL, POOL, (first, second) => {
    const created = applied(null, first);
    assert.deepEqual(planNodePool(created, first).steps, []);
    assert.deepEqual(planNodePool(created, created), { steps: [], warnings: [] });
    const known = withoutUnknown(created).nodePool;
    assert.deepEqual(planNodePool(applied(null, known), known).steps, []);
    assert.deepEqual(planNodePool(applied(created, second), second).steps, []);
  });
  await fc.assert(property, { seed: 19, numRuns: 400 });
});
