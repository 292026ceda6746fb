import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { apply, get, LockLostError, withLock } from "../../mod.ts";
import { fakeClock } from "../support/clock.ts";
import { configMap, failureOf } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import {
  fired,
  isLease,
  leasesOf,
  leaseSpec,
  stealLease,
  throughProxy,
  warningsTo,
} from "./support.ts";

const sandbox = useSandbox({ controllers: false });
const SHORT = { leaseDuration: "4s" };

const create = (cluster, name, options = {}) =>
  cluster.request(`/api/v1/namespaces/${cluster.namespace}/configmaps`, {
    method: "POST",
    body: configMap(name),
    ...options,
  });
const isCreate = ({ method, path }) => method === "POST" && path.endsWith("/configmaps");
const lostBecause = (message) => ({ name: "LockLostError", message });

Deno.test("withLock stops the work and throws when its Lease is taken, though the work returns", async () => {
  const admin = await sandbox.namespace();
  await assert.rejects(
    withLock(admin, "job", async ({ cluster, signal }) => {
      await stealLease(admin);
      assert(await fired(signal) instanceof LockLostError);
      await assert.rejects(create(cluster, "a"), LockLostError);
      await assert.rejects(create(cluster, "a", { detached: true }), LockLostError);
    }, SHORT),
    lostBecause(/"thief" has taken it/),
  );
  assert.equal(await get(admin, "cm/a"), undefined);
  assert.equal((await leaseSpec(admin)).holderIdentity, "thief");
});

Deno.test("withLock throws when only the release shows the loss, and revives no Lease", async () => {
  const admin = await sandbox.namespace();
  const remove = () => admin.request(`${leasesOf(admin)}/job`, { method: "DELETE" });
  await assert.rejects(withLock(admin, "job", remove), lostBecause(/deleted its Lease/));
  assert.equal(await leaseSpec(admin), undefined);
});

Deno.test("withLock refuses a write after blocking code, before any timer has fired", async () => {
  await using world = await throughProxy(sandbox);
  using time = fakeClock();
  let refusal;
  await assert.rejects(
    withLock(world.cluster, "job", async ({ cluster, signal }) => {
      time.jump(2800);
      assert(!signal.aborted);
      refusal = await create(cluster, "a").catch((error) => error);
    }, SHORT),
    lostBecause(/blocked or paused/),
  );
  assert(refusal instanceof LockLostError);
  assert(!world.proxy.requests.some(isCreate));
});

Deno.test("withLock refuses writes whose connections opened while the process was paused", async () => {
  using time = fakeClock();
  await using world = await throughProxy(sandbox);
  await assert.rejects(
    withLock(world.cluster, "job", async ({ cluster }) => {
      // One of these gets the open connection, and the rest must make their own.
      const writes = ["a", "b", "c", "d"].map((name) => create(cluster, name));
      await time.advance(0);
      time.jump(2800);
      await Promise.allSettled(writes);
    }, SHORT),
    lostBecause(/blocked or paused/),
  );
  assert(world.proxy.requests.filter(isCreate).length <= 1);
});

Deno.test("withLock leaves no Lease held when stopped while its creation is on the way", async () => {
  const stop = new AbortController();
  const held = [];
  await using world = await throughProxy(sandbox, (request) => {
    if (request.method !== "POST" || stop.signal.aborted) return "pass";
    held.push(request.body);
    stop.abort();
    return "hang";
  });
  await assert.rejects(withLock(world.cluster, "job", () => {}, { signal: stop.signal }), /Cancel/);
  const late = world.admin.request(leasesOf(world.admin), { method: "POST", body: held[0] });
  await assert.rejects(late, { status: 409 });
  assert.equal((await leaseSpec(world.admin)).holderIdentity, "");
});

Deno.test("withLock checks the lease again before a retry", async () => {
  let attempts = 0;
  await using world = await throughProxy(sandbox, (request) => {
    if (isCreate(request) && ++attempts === 1) return { status: 429 };
  });
  using time = fakeClock();
  const onEvent = async ({ delayMs }) => {
    // The timer of the retry is then the first that is overdue.
    await time.advance(delayMs - 50);
    time.jump(4200);
    await time.advance(0);
  };
  await assert.rejects(
    withLock(world.cluster, "job", ({ cluster }) => create(cluster, "a", { onEvent }), {
      leaseDuration: "6s",
    }),
    LockLostError,
  );
  assert.equal(attempts, 1);
});

Deno.test("withLock releases only after a write that the work left under way", async () => {
  const arrived = Promise.withResolvers();
  await using world = await throughProxy(sandbox, async (request) => {
    if (isCreate(request)) await delay(500, arrived.resolve());
    if (request.body?.spec?.holderIdentity === "") assert(await get(world.admin, "cm/a"));
  });
  let leaked;
  await withLock(world.cluster, "job", async ({ cluster }) => {
    create(leaked = cluster, "a");
    await arrived.promise;
  });
  assert.equal((await leaseSpec(world.admin)).holderIdentity, "");
  await assert.rejects(create(leaked, "b"), /work under the lock has ended/);
  assert.equal(await get(world.cluster, "cm/b"), undefined);
});

Deno.test("withLock lets a write land when stopped, reports it, and then releases", async () => {
  const stop = new AbortController();
  await using world = await throughProxy(sandbox, async (request) => {
    if (isCreate(request)) await delay(300, stop.abort());
  }, { signal: stop.signal });
  const objects = [configMap("a"), configMap("b")];
  const { report } = await failureOf(
    withLock(world.cluster, "job", ({ cluster }) => apply(cluster, objects, { concurrency: 1 })),
  );
  assert.deepEqual(report.results.map(({ action }) => action), ["created", "skipped"]);
  assert.equal((await leaseSpec(world.admin)).holderIdentity, "");
});

Deno.test("withLock leaves the Lease to expire while a write may still land", async () => {
  const stop = new AbortController();
  await using world = await throughProxy(sandbox, (request) => {
    if (isLease(request)) return "pass";
    stop.abort();
    return "hang";
  });
  const warnings = [];
  const options = { signal: stop.signal, onEvent: warningsTo(warnings) };
  await assert.rejects(
    withLock(world.cluster, "job", ({ cluster }) => create(cluster, "a"), options),
    /Cancelled/,
  );
  assert.notEqual((await leaseSpec(world.admin)).holderIdentity, "");
  assert.match(warnings.join(), /a write is still unanswered/);
});

Deno.test("a lost lock stops its work's writes through the outer cluster, and no others", async () => {
  const admin = await sandbox.namespace();
  const [lost, done] = [Promise.withResolvers(), Promise.withResolvers()];
  const unrelated = lost.promise.then(() => create(admin, "unrelated")).finally(done.resolve);
  const refusals = [];
  await assert.rejects(
    withLock(admin, "job", ({ signal }) =>
      withLock(admin, "inner", async () => {
        await create(admin, "early");
        await stealLease(admin);
        lost.resolve(await fired(signal));
        await done.promise;
        refusals.push(await create(admin, "late").catch((error) => error));
        refusals.push((await failureOf(apply(admin, configMap("late")))).cause);
        refusals.push(await get(admin, "cm/late"));
      }), SHORT),
    LockLostError,
  );
  assert.deepEqual(refusals.map((error) => error?.name), [
    "LockLostError",
    "LockLostError",
    undefined,
  ]);
  assert.equal((await unrelated).status, 201);
  assert(!(await leaseSpec(admin, "inner")).holderIdentity);
  await create(admin, "afterwards");
});

Deno.test("what a lock's work leaves behind may write once the lock has been released", async () => {
  const admin = await sandbox.namespace();
  const released = Promise.withResolvers();
  let later;
  await withLock(
    admin,
    "job",
    () => void (later = released.promise.then(() => create(admin, "a"))),
  );
  released.resolve();
  assert.equal((await later).status, 201);
});
