import assert from "node:assert/strict";
import {
  applyNodePool,
  getNodePool,
  listNodePools,
  removeNodePool,
  resizeNodePool,
} from "../../lib/gke/mod.ts";
import { refusal, startGke } from "./stand_in.ts";

const TAGGED = { name: "web", config: { tags: ["http"] } };
const FORBIDDEN = refusal(403, "PERMISSION_DENIED", "Permission is missing.");
const loseReply = (usual) => (usual(), "drop");

/** A test with the pool `web` in place. */
function test(name, body) {
  Deno.test(name, async () => {
    await using standIn = await startGke();
    const pool = standIn.seed({ name: "web", initialNodeCount: 1 });
    await body({ standIn, pool, gke: standIn.connect() });
  });
}

test("a failed operation is an error, however GKE says so", async ({ standIn, gke }) => {
  for (
    const said of [{ error: { code: 8, message: "No quota." } }, { statusMessage: "No quota" }]
  ) {
    standIn.outcome = () => said;
    const events = [];
    await assert.rejects(applyNodePool(gke, TAGGED, { onEvent: (event) => events.push(event) }), {
      name: "FailedError",
      message: /^Cannot update NodePool web: operation-\S+ failed: No quota$/,
    });
    assert.equal(events.at(-1).result.action, "failed");
  }
});

test("a busy cluster's operation is waited out, failed or not", async ({ standIn, gke }) => {
  const other = standIn.begin("update", "other");
  standIn.outcome = () => ({ error: { code: 13, message: "Not our concern" } });
  assert.equal((await applyNodePool(gke, TAGGED)).action, "updated");
  assert.deepEqual(standIn.writes, ["update", "update"]);
  assert.equal(standIn.received("operation")[0].name, other.name);
});

test("a busy cluster that names no operation is tried again", async ({ standIn, gke }) => {
  const details = [{ reason: "CLUSTER_ALREADY_HAS_OPERATION" }];
  standIn.inject("update", refusal(400, "FAILED_PRECONDITION", "Busy.", details));
  standIn.inject("update", refusal(400, "FAILED_PRECONDITION", "Please wait and try again."));
  assert.equal((await applyNodePool(gke, TAGGED)).changed, true);
  assert.equal(standIn.writes.length, 3);
});

test("any other failed precondition is fatal", async ({ standIn, gke }) => {
  standIn.inject("update", refusal(400, "FAILED_PRECONDITION", "Not on Autopilot."));
  await assert.rejects(applyNodePool(gke, TAGGED), {
    name: "ApiError",
    message: "Cannot update NodePool web: Not on Autopilot (400 FAILED_PRECONDITION)",
  });
  assert.equal(standIn.writes.length, 1);
});

test("a rate limit is waited out, until the deadline", async ({ standIn, gke }) => {
  const limit = refusal(429, "RESOURCE_EXHAUSTED", "Too many operations.");
  standIn.inject("get", limit);
  standIn.inject("update", { ...limit, headers: { "retry-after": "1" } });
  const delays = [];
  await applyNodePool(gke, TAGGED, { onEvent: ({ delayMs }) => delayMs && delays.push(delayMs) });
  assert.deepEqual([delays.length, delays[1]], [2, 1000]);

  standIn.inject("delete", { ...limit, headers: { "retry-after": "3600" } });
  await assert.rejects(removeNodePool(gke, "web", { timeout: "2s" }), {
    name: "TimeoutError",
    message: /^Timed out after 2s on NodePool web: .*Too many operations/,
  });
});

test("reads and polls outlast server errors and lost connections", async ({ standIn, gke }) => {
  standIn.inject("operations", refusal(500, "INTERNAL"));
  standIn.inject("get", { status: 502 });
  standIn.inject("get", "drop", 2);
  standIn.inject("group", refusal(503, "UNAVAILABLE"));
  standIn.inject("operation", refusal(504, "DEADLINE_EXCEEDED"));
  assert.equal((await resizeNodePool(gke, "web", 3)).changed, true);
  assert.deepEqual(standIn.writes, ["setSize"]);
});

test("a reply that is not the API's answer proves nothing", async ({ standIn, gke }) => {
  // The statuses keep these out of the check against the API's description.
  const foreign = { status: 203, reply: { status: "DONE", message: "Please sign in" } };
  for (const call of ["list", "operations", "group", "operation"]) standIn.inject(call, foreign);
  standIn.inject("get", { status: 404, reply: { message: "No route" } });
  standIn.inject("get", { status: 203, reply: { name: "other" } });
  standIn.inject("setSize", foreign);
  assert.equal((await listNodePools(gke)).length, 1);
  assert.deepEqual((await resizeNodePool(gke, "web", 0)).diff.before, { nodeCount: 1 });
  assert.deepEqual([standIn.writes, standIn.sizes("web")], [["setSize", "setSize"], [0]]);
});

test("a write that landed is not repeated when its reply is lost", async ({ standIn, gke }) => {
  for (const call of ["update", "delete", "create"]) standIn.inject(call, loseReply);
  standIn.inject("setSize", (usual) => (usual(), refusal(503, "UNAVAILABLE")));
  assert.equal((await applyNodePool(gke, TAGGED)).action, "updated");
  assert.equal((await resizeNodePool(gke, "web", 0)).action, "updated");
  assert.equal((await removeNodePool(gke, "web")).action, "deleted");
  assert.equal((await applyNodePool(gke, TAGGED)).action, "created");
  for (const call of ["delete", "create"]) standIn.inject(call, loseReply);
  const spot = await applyNodePool(gke, { name: "web", config: { spot: true } }, {
    recreate: true,
  });
  assert.deepEqual([spot.action, spot.object.config.tags], ["replaced", ["http"]]);
  assert.deepEqual(standIn.writes, ["update", "setSize", "delete", "create", "delete", "create"]);
});

test("a write that did not land is sent again", async ({ standIn, gke }) => {
  standIn.inject("update", "drop");
  assert.equal((await applyNodePool(gke, TAGGED)).steps.length, 1);
  assert.deepEqual(standIn.writes, ["update", "update"]);
});

test("a lost race leads to a new plan, but not for ever", async ({ standIn, pool, gke }) => {
  standIn.inject("create", (usual) => (standIn.seed({ name: "api" }), usual()));
  assert.equal((await applyNodePool(gke, { ...TAGGED, name: "api" })).action, "updated");
  standIn.inject("update", (usual) => (pool.etag = "newer", usual()));
  assert.equal((await applyNodePool(gke, TAGGED)).action, "updated");
  const statuses = standIn.exchanges.filter(({ body }) => body).map(({ status }) => status);
  assert.deepEqual(statuses, [409, 200, 409, 200]);

  standIn.inject("update", refusal(409, "ABORTED"), Infinity);
  await assert.rejects(applyNodePool(gke, { name: "web", config: { tags: [] } }), { status: 409 });
  assert.equal(standIn.writes.length, 4 + 5);
});

test("404 means absent only for a pool, and 403 never does", async ({ standIn, gke }) => {
  assert.equal(await getNodePool(gke, "other"), undefined);
  const lost = standIn.connect({ cluster: "missing" });
  await assert.rejects(listNodePools(lost), { status: 404 });
  await assert.rejects(applyNodePool(lost, TAGGED), { status: 404 });
  await assert.rejects(applyNodePool(lost, TAGGED, { dryRun: true }), { status: 404 });

  standIn.inject("get", FORBIDDEN, 3);
  await assert.rejects(getNodePool(gke, "web"), { status: 403 });
  await assert.rejects(applyNodePool(gke, TAGGED), { status: 403 });
  await assert.rejects(removeNodePool(gke, "web"), { status: 403 });

  standIn.inject("delete", (usual) => (standIn.pools.clear(), usual()));
  assert.equal((await removeNodePool(gke, "web")).action, "unchanged");
  assert.deepEqual(standIn.writes, ["create", "delete"]);
});

for (const status of ["PROVISIONING", "RECONCILING", "STOPPING"]) {
  test(`a pool that is ${status} is waited for before planning`, async ({ standIn, pool, gke }) => {
    pool.status = status;
    const onEvent = ({ type, done }) => {
      if (type !== "wait" || done || standIn.writes.length > 0) return;
      if (status === "STOPPING") standIn.pools.clear();
      else standIn.seed(TAGGED);
    };
    await applyNodePool(gke, TAGGED, { onEvent });
    assert.deepEqual(standIn.writes, status === "STOPPING" ? ["create"] : []);
  });
}

test("an unfinished operation on a running pool is waited for", async ({ standIn, pool, gke }) => {
  standIn.begin("setSize", "web-2");
  const own = standIn.begin("setSize", "web", () => standIn.resize(pool, 5));
  assert.equal((await resizeNodePool(gke, "web", 5)).changed, false);
  assert.deepEqual(standIn.received("operation").map(({ name }) => name), [own.name]);
  assert.deepEqual(standIn.writes, []);
});

test("without leave to list operations, the busy rule serves", async ({ standIn, pool, gke }) => {
  standIn.inject("operations", FORBIDDEN, Infinity);
  standIn.begin("setSize", "web", () => standIn.resize(pool, 5));
  assert.equal((await resizeNodePool(gke, "web", 5)).changed, false);
  assert.deepEqual(standIn.received("setSize").map(({ status }) => status), [400]);
});

for (const status of ["ERROR", "RUNNING_WITH_ERROR"]) {
  test(`a pool in ${status} fails a run, unless it is cured`, async ({ standIn, pool, gke }) => {
    Object.assign(pool, {
      status,
      statusMessage: "Broken",
      conditions: [{ message: "No stock." }],
    });
    const failure = { name: "FailedError", message: new RegExp(`${status}: No stock; Broken`) };
    await assert.rejects(applyNodePool(gke, { name: "web" }, { recreate: true }), failure);
    assert.match((await applyNodePool(gke, TAGGED, { dryRun: true })).warnings[0], /No stock/);
    standIn.outcome = (pool, effect) => void (effect(), pool.status = status);
    await assert.rejects(applyNodePool(gke, TAGGED), failure);
    assert.equal((await applyNodePool(gke, { name: "web", version: "1.34" })).action, "updated");
    pool.status = status;
    assert.equal((await removeNodePool(gke, "web")).action, "deleted");
    assert.deepEqual(standIn.writes, ["update", "update", "delete"]);
  });
}

test("a failed creation says whether the pool exists", async ({ standIn, gke }) => {
  const stockOut = { error: { code: 8, message: "Stock-out" } };
  standIn.outcome = (pool) => (pool.status = "ERROR", stockOut);
  await assert.rejects(applyNodePool(gke, { name: "a" }), /Stock-out; the pool exists.*as ERROR/);
  standIn.outcome = () => (standIn.pools.delete("b"), stockOut);
  await assert.rejects(applyNodePool(gke, { name: "b" }), /Stock-out; the pool does not exist/);
});

test("drift that survives its call is an error, not a loop", async ({ standIn, gke }) => {
  standIn.outcome = () => {};
  await assert.rejects(applyNodePool(gke, { ...TAGGED, nodeCount: 2 }), {
    name: "FailedError",
    message: /still differs.*config.tags/,
  });
  standIn.outcome = (pool) => void (pool.config.spot = false);
  const spot = applyNodePool(gke, { name: "api", config: { spot: true } }, { recreate: true });
  await assert.rejects(spot, /still differs.*config.spot/);
  assert.deepEqual(standIn.writes, ["update", "setSize", "create"]);
});

test("a timeout or a signal names the operation, which carries on", async ({ standIn, gke }) => {
  standIn.held = true;
  const message = /on NodePool web: operation-17000-0a .*GKE carries on/;
  await assert.rejects(applyNodePool(gke, TAGGED, { timeout: "2s" }), {
    name: "TimeoutError",
    message,
  });
  const controller = new AbortController();
  const onEvent = ({ type }) => type === "wait" && controller.abort();
  const cancelled = applyNodePool(gke, TAGGED, { signal: controller.signal, onEvent });
  await assert.rejects(cancelled, { name: "CancelledError", message });
  assert.deepEqual(standIn.writes, ["update"]);
});
