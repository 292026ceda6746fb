import assert from "node:assert/strict";
import * as fc from "fast-check";
import { InputError } from "../../lib/core/errors.ts";
import { planNodePool } from "../../lib/gke/mod.ts";
import vectors from "../vectors/gke.json" with { type: "json" };
import { everyField } from "./every_field.ts";
import { onTheWire, update, withDefaults } from "./stand_in_pools.ts";

const SCOPE = "https://www.googleapis.com/auth/";
const GPU = { key: "nvidia.com/gpu", value: "present", effect: "NO_SCHEDULE" };
const taint = (key) => ({ key, effect: "NO_EXECUTE" });
const gpu = (acceleratorType, acceleratorCount) => ({ acceleratorType, acceleratorCount });
const config = (fields) => ({ config: fields });
const plan = (live, desired, options?) =>
  planNodePool({ name: "web", ...live }, { name: "web", ...desired }, options);
const bodies = (...args) => plan(...args).steps.map(({ body }) => body);

Deno.test("planNodePool plans the calls of every vector", () => {
  assert.equal(vectors.length, 8);
  for (const { name, live, desired, expected, targetSizes } of vectors) {
    const { steps } = planNodePool(live, desired, { targetSizes });
    assert.deepEqual([...new Set(steps.map(({ call }) => call))].sort(), expected, name);
  }
});

Deno.test("planNodePool sees no drift in another way of saying the same", () => {
  for (
    const [live, desired] of [
      [{}, config({ spot: false, localSsdCount: 0, tags: [], labels: {}, minCpuPlatform: "" })],
      [{}, config({ workloadMetadataConfig: { mode: "MODE_UNSPECIFIED" }, taints: null })],
      [{}, config({ kubeletConfig: { cpuCfsQuota: true }, serviceAccount: "default" })],
      [{ maxPodsConstraint: { maxPodsPerNode: "64" } }, {
        maxPodsConstraint: { maxPodsPerNode: 64 },
      }],
      [config({ imageType: "COS_CONTAINERD" }), config({ imageType: "cos_containerd" })],
      [config({ maxRunDuration: "60s" }), config({ maxRunDuration: "60.0s" })],
      [config({ tags: ["a", "b"] }), config({ tags: ["b", "a"] })],
      [config({ taints: [GPU, taint("a")] }), config({ taints: [{ ...taint("a"), value: "" }] })],
      [config({ labels: { "sandbox.gke.io/runtime": "gvisor" } }), config({ labels: {} })],
      [config({ metadata: { a: "1", b: "2" } }), config({ metadata: { a: "1" } })],
      [
        config({ accelerators: [{ ...gpu("l4", "1"), gpuPartitionSize: "1g" }, gpu("t4", "2")] }),
        config({ accelerators: [gpu("t4", 2), gpu("l4", 1)] }),
      ],
      [
        config({ oauthScopes: [`${SCOPE}monitoring`, `${SCOPE}logging.write`, `${SCOPE}compute`] }),
        config({ oauthScopes: ["compute-rw", "monitoring-write"] }),
      ],
      [{ version: "1.33.5-gke.1" }, { version: "v1.33" }],
      [{ version: "1.33.5-gke.1" }, { version: "latest" }],
      [{ initialNodeCount: 3 }, { initialNodeCount: 1, networkConfig: { createPodRange: true } }],
      [{ autoscaling: { maxNodeCount: 3 } }, { autoscaling: { enabled: false, maxNodeCount: 9 } }],
      [{ autoscaling: { maxNodeCount: 3 } }, {
        autoscaling: { maxNodeCount: 3 },
        status: "RUNNING",
      }],
      [config({ newInTheApi: { on: true } }), config({ newInTheApi: { on: true } })],
      [config({ sandboxConfig: { type: "NEW" } }), config({ sandboxConfig: { type: "NEW" } })],
    ]
  ) assert.deepEqual(plan(live, desired), { steps: [], warnings: [] }, JSON.stringify(desired));
});

Deno.test("planNodePool words each request as GKE wants it", () => {
  for (
    const [live, desired, body] of [
      [config({ labels: { a: "1" } }), config({ labels: {} }), { labels: { labels: {} } }],
      [{}, config({ labels: { constructor: "" } }), { labels: { labels: { constructor: "" } } }],
      [config({ taints: [GPU] }), config({ taints: [taint("a")] }), {
        taints: { taints: [taint("a")] },
      }],
      [{}, config({ machineType: "n2", diskSizeGb: 50 }), { machineType: "n2", diskSizeGb: "50" }],
      [{ version: "1.9.1-gke.1" }, { version: "v1.10" }, { nodeVersion: "1.10" }],
      [{ version: "1.33.5-gke.1" }, { version: "1.32" }, { nodeVersion: "1.32" }],
      [{ upgradeSettings: { maxUnavailable: 1 } }, { upgradeSettings: { maxSurge: 2 } }, {
        upgradeSettings: { maxSurge: 2, maxUnavailable: 1 },
      }],
      [{}, config({ kubeletConfig: { cpuCfsQuota: false } }), {
        kubeletConfig: { cpuCfsQuota: false },
      }],
      [{}, { management: { autoRepair: true } }, {
        management: { autoRepair: true, autoUpgrade: false },
      }],
      [{ autoscaling: { totalMaxNodeCount: 9 } }, { autoscaling: { maxNodeCount: 3 } }, {
        autoscaling: { enabled: true, maxNodeCount: 3 },
      }],
      [{ autoscaling: { enabled: true, maxNodeCount: 9 } }, { autoscaling: { enabled: false } }, {
        autoscaling: { enabled: false },
      }],
    ]
  ) assert.deepEqual(bodies(live, desired), [body]);
});

Deno.test("planNodePool orders its steps and gives an account of each", () => {
  const { steps } = plan({ config: { machineType: "e2" }, autoscaling: { enabled: true } }, {
    nodeCount: 2,
    config: { machineType: "n2" },
    locations: ["us-east1-b"],
    autoscaling: { enabled: false },
    management: { autoRepair: true },
  }, { targetSizes: [1, 3] });
  assert.deepEqual(steps.map(({ call, summary }) => `${call}: ${summary}`), [
    "setManagement: Change management.autoRepair to true",
    "setAutoscaling: Change autoscaling.enabled from true to false",
    'update: Change locations to ["us-east1-b"]',
    'update: Change config.machineType from "e2" to "n2", which replaces the nodes',
    "setSize: Change nodeCount from [1,3] to 2",
  ]);
});

Deno.test("planNodePool warns of what it leaves alone", () => {
  const { steps, warnings } = plan(
    { version: "1.33.5-gke.1", management: { autoUpgrade: true }, autoscaling: { enabled: true } },
    { version: "1.32", nodeCount: 5 },
  );
  assert.deepEqual(steps, []);
  assert.match(warnings.join("\n"), /auto-upgrade would undo.*\n.*ignored while autoscaling/);
  assert.match(plan({}, { nodeCount: 0 }).warnings[0], /pass targetSizes/);
});

Deno.test("a re-creation keeps what was left out, but not what GKE owns or would refuse", () => {
  const live = {
    status: "RUNNING",
    version: "1.33.5-gke.1",
    config: { machineType: "n2", preemptible: true, taints: [GPU], bootDisk: { sizeGb: "100" } },
  };
  const desired = { nodeCount: 2, version: "1.33", config: { spot: true, diskSizeGb: 50 } };
  const [step, ...others] = plan(live, desired).steps;
  assert.deepEqual([step.call, others], ["recreate", []]);
  assert.match(step.summary, /to change config.spot to true$/);
  assert.deepEqual(step.body.nodePool, {
    name: "web",
    version: "1.33.5-gke.1",
    initialNodeCount: 2,
    config: {
      machineType: "n2",
      spot: true,
      taints: [],
      diskSizeGb: 50,
      bootDisk: { sizeGb: "50" },
    },
  });
  const extraScope = config({ oauthScopes: [`${SCOPE}compute`, `${SCOPE}pubsub`] });
  assert.equal(plan(extraScope, config({ oauthScopes: ["pubsub"] })).steps[0].call, "recreate");
});

Deno.test("planNodePool lists every misspelt field and bad value at once", () => {
  const desired = {
    name: "Web",
    version: 1.30,
    nodeCount: -1,
    autoscaling: { minNodeCount: 3, maxNodeCount: 1 },
    config: {
      machine_type: "n2",
      oauthScopes: ["storage-r0"],
      taints: [{ key: "a", effect: "NoSchedule" }, { key: "b" }],
      labels: { tier: 1, blank: null },
      diskSizeGb: 50,
      bootDisk: { sizeGb: 100 },
    },
  };
  const expected = [
    /name: expected up to 40/,
    /version: expected text, received 1.3; put it in quotes/,
    /nodeCount: expected a whole number/,
    /minNodeCount \(3\) is more than maxNodeCount \(1\)/,
    /"config.machine_type"; did you mean "machineType"/,
    /did you mean "storage-ro"/,
    /taints\[0].effect.*did you mean "NO_SCHEDULE"/,
    /taints\[1]: a taint needs a key and an effect/,
    /labels.tier: expected text/,
    /labels.blank: expected text/,
    /diskSizeGb and bootDisk.sizeGb disagree/,
  ];
  assert.throws(() => planNodePool(null, desired), ({ problems }) => {
    assert.equal(problems.length, expected.length);
    expected.forEach((pattern, i) => assert.match(problems[i].message, pattern));
    return true;
  });
  assert.throws(() => plan({ newInTheApi: 1 }, { newInTheApi: 2 }), /Unknown node pool field/);
  assert.throws(() => plan({}, {}, { targetSize: [1] }), /did you mean "targetSizes"/);
});

/** `pool` with some of its fields left out, at any depth, or with `junk` in their place. */
function partsOf(pool, junk = fc.constant(undefined)) {
  const part = (value) =>
    typeof value !== "object" || Array.isArray(value) ? fc.constant(value) : fc.record(
      Object.fromEntries(
        Object.entries(value).map(([key, member]) => [key, fc.oneof(part(member), junk)]),
      ),
    );
  return part(pool).map((some) => {
    // An image is refused without its type.
    if (some.config?.nodeImageConfig) some.config.imageType = pool.config.imageType;
    // So is a block, unless its range is to be created.
    if (some.networkConfig?.podIpv4CidrBlock) some.networkConfig.createPodRange = true;
    return { ...some, name: "web" };
  });
}

const created = (desired) =>
  withDefaults(planNodePool(null, desired).steps[0].body.nodePool, ["us-central1-a"]);

Deno.test("a plan, once carried out, leaves nothing to plan; nor does a description", async () => {
  const property = fc.property(partsOf(everyField(1)), partsOf(everyField(2)), (first, second) => {
    let pool = created(first);
    assert.deepEqual(planNodePool(onTheWire(pool), first).steps, []);
    const recreation = planNodePool(onTheWire(pool), second).steps[0];
    if (recreation?.call === "recreate") {
      const again = onTheWire(withDefaults(recreation.body.nodePool, []));
      assert.deepEqual(planNodePool(again, second).steps, []);
    }
    // Only what can change in place.
    const { upgradeSettings, management, autoscaling, version, config = {} } = second;
    const { kubeletConfig, labels, taints, bootDisk, diskType, accelerators } = config;
    const desired = {
      ...{ name: "web", upgradeSettings, management, version },
      autoscaling: autoscaling && { ...autoscaling, enabled: true },
      config: { kubeletConfig, labels, taints, bootDisk, diskType, accelerators },
    };
    pool = onTheWire(pool);
    const untouched = JSON.stringify([pool, desired]);
    const { steps } = planNodePool(pool, desired);
    assert.equal(JSON.stringify([pool, desired]), untouched);
    for (const { call, body } of steps) (call === "update" ? update : Object.assign)(pool, body);
    pool = { ...onTheWire(pool), status: "RUNNING" };
    assert.deepEqual(planNodePool(pool, desired).steps, []);
    assert.deepEqual(planNodePool(pool, pool), { steps: [], warnings: [] });
  });
  await fc.assert(property, { seed: 5, numRuns: 150 });
});

Deno.test("planNodePool throws nothing but an InputError, whatever it is given", async () => {
  const live = onTheWire(created(everyField(1)));
  const junk = fc.oneof(fc.constant(undefined), fc.jsonValue({ maxDepth: 2 }));
  const property = fc.property(partsOf(everyField(2), junk), (desired) => {
    try {
      planNodePool(live, desired);
    } catch (error) {
      assert(error instanceof InputError, error);
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 300 });
});

Deno.test("planNodePool says which steps replace the nodes", () => {
  const live = { version: "1.33.5-gke.1", ...config({ imageType: "COS_CONTAINERD" }) };
  for (
    const [desired, replacesNodes] of [
      [{ version: "1.34.1-gke.2" }, true],
      [config({ imageType: "UBUNTU_CONTAINERD" }), true],
      [config({ machineType: "e2-standard-8" }), true],
      [config({ gvnic: { enabled: true } }), true],
      [config({ resourceLabels: { team: "shop" } }), true],
      [config({ labels: { tier: "web" } }), false],
      [config({ tags: ["http"] }), false],
      [{ locations: ["us-east1-b"] }, false],
      [{ management: { autoRepair: true } }, false],
    ]
  ) {
    const [step, ...others] = plan(live, desired).steps;
    assert.deepEqual([step.replacesNodes, others], [replacesNodes, []], step.summary);
    assert.equal(step.summary.endsWith("which replaces the nodes"), replacesNodes);
  }
});
