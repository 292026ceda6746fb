// The lock's periods, on the fake clock and a Lease kept in memory.
import assert from "node:assert/strict";
import { atomically } from "../../lib/apply/atomic.ts";
import { sleep } from "../../lib/core/deadline.ts";
import { ApiError, TimeoutError, withLock } from "../../mod.ts";
import { fakeClock } from "../support/clock.ts";

/** Enough of a cluster for one Lease. `failures` are thrown by the next requests. */
function leaseStore(spec?) {
  let version = 1;
  const store = {
    namespace: "shop",
    signal: new AbortController().signal,
    record: spec && { metadata: { resourceVersion: "1" }, spec },
    failures: [],
    request: (_path, { method = "GET", body, beforeSend }) =>
      Promise.try(() => {
        beforeSend?.();
        const seen = body?.metadata.resourceVersion;
        const status = store.failures.shift() ?? (method === "GET"
          ? !store.record && 404
          : seen !== store.record?.metadata.resourceVersion && 409);
        if (status) throw new ApiError(`HTTP ${status}`, { status, objectName: "job" });
        // The date of a renewal is real, and a whole fake lease can pass within one millisecond.
        if (body) body.spec.renewTime = version;
        if (body) store.record = { ...body, metadata: { resourceVersion: `${++version}` } };
        return { body: store.record };
      }),
  };
  return store;
}

Deno.test("withLock rides out failed renewals, and gives up 10 s after the last good one", async () => {
  using time = fakeClock();
  const store = leaseStore();
  const run = withLock(store, "job", async ({ signal }) => {
    store.failures = [500, 500];
    await sleep(59_500, signal);
    store.failures = Array(100).fill(403);
    await sleep(Infinity, signal);
  });
  await assert.rejects(time.run(run), {
    name: "LockLostError",
    message: "Lost the lock shop/job: it was not renewed for 10s (HTTP 403)",
  });
  assert.equal(time.elapsedMs, 69_000);
});

Deno.test("withLock takes over after the holder's own duration, whatever its clock said", async () => {
  for (const year of [1999, 2999]) {
    using time = fakeClock();
    const renewTime = `${year}-01-01T00:00:00.000000Z`;
    const store = leaseStore({ holderIdentity: "dead", leaseDurationSeconds: 40, renewTime });
    const events = [];
    const onEvent = ({ message }) => events.push(message);
    const { value } = await time.run(withLock(store, "job", () => time.elapsedMs, { onEvent }));
    assert(value >= 40_000 && value < 41_000, `${value}`);
    assert.match(events.join(), /^Took over the lock .* from "dead"/);
  }
});

Deno.test("withLock skips, times out or waits while a live holder outlasts its lease", async () => {
  using time = fakeClock();
  const store = leaseStore();
  const never = () => assert.fail("The work ran");
  const order = [];
  let waiter;
  await time.run(withLock(store, "job", async () => {
    const holder = store.record.spec.holderIdentity;
    waiter = withLock(store, "job", () => order.push("waiter"), { wait: true });
    assert.deepEqual(await withLock(store, "job", never), { acquired: false, holder });
    await assert.rejects(
      withLock(store, "job", never, { wait: true, timeout: "1m" }),
      new TimeoutError(
        `Timed out after 1m waiting for the lock shop/job, which is held by "${holder}"`,
      ),
    );
    order.push("holder");
  }));
  assert((await time.run(waiter)).acquired);
  assert.deepEqual(order, ["holder", "waiter"]);
});

Deno.test("withLock gives work that ignores a stop one more lease, and then lets it expire", async () => {
  using time = fakeClock();
  const store = leaseStore();
  const stop = new AbortController();
  const events = [];
  const options = { signal: stop.signal, onEvent: ({ message }) => events.push(message) };
  const run = withLock(store, "job", () => new Promise(() => stop.abort()), options);
  await assert.rejects(time.run(run), /Cancelled/);
  assert.equal(time.elapsedMs, 15_000);
  assert.match(events.join(), /the work did not stop/);
  assert((await time.run(withLock(store, "job", () => 1))).acquired);
});

Deno.test("withLock keeps its Lease after a stop for as long as an atomic run may revert", async () => {
  using time = fakeClock();
  const store = leaseStore();
  const stop = new AbortController();
  const holders = [];
  const work = ({ cluster }) =>
    atomically(cluster, { timeout: "1m" }, async () => {
      stop.abort();
      await sleep(50_000);
      holders.push(store.record.spec.holderIdentity);
    }, () => ({ entries: [] }));
  await time.run(withLock(store, "job", work, { signal: stop.signal })).catch(() => {});
  assert.equal(holders.filter(Boolean).length, 1);
  assert.equal(store.record.spec.holderIdentity, "");
});

Deno.test("withLock has the lock when the first copy of a refused, resent write took it", async () => {
  using time = fakeClock();
  const store = leaseStore();
  const { request } = store;
  store.request = async (path, options) => {
    const answer = await request(path, options);
    if (options.method !== "POST") return answer;
    throw Object.assign(new ApiError("exceeded quota", { status: 403 }), { repeated: true });
  };
  assert((await time.run(withLock(store, "job", () => 1))).acquired);
});

Deno.test("withLock hears at its next renewal that the lease was taken", async () => {
  using time = fakeClock();
  const store = leaseStore();
  const run = withLock(store, "job", ({ signal }) => {
    store.record = { metadata: { resourceVersion: "9" }, spec: { holderIdentity: "rival" } };
    return sleep(Infinity, signal);
  });
  await assert.rejects(time.run(run), /Lost the lock shop\/job: "rival" has taken it/);
  assert.equal(time.elapsedMs, 2000);
});
