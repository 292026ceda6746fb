import assert from "node:assert/strict";
import { sleep } from "../../lib/core/deadline.ts";
import { apply, connect, get, InputError, withLock } from "../../mod.ts";
import { fakeClock } from "../support/clock.ts";
import { eventually } from "../support/eventually.ts";
import { configMap } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import { leaseSpec, plantLease, throughProxy, warningsTo } from "./support.ts";

const sandbox = useSandbox({ controllers: false });
const never = () => assert.fail("The work ran");

Deno.test("withLock holds, renews and releases a Lease with only get, create and update", async () => {
  const admin = await sandbox.namespace();
  const { kubeconfig } = await sandbox.account(admin.namespace, [
    {
      apiGroups: ["coordination.k8s.io"],
      resources: ["leases"],
      verbs: ["get", "create", "update"],
    },
  ]);
  await using cluster = await connect({ kubeconfig });
  const first = await withLock(cluster, "job", async () => {
    const taken = await leaseSpec(admin);
    assert.deepEqual([taken.leaseDurationSeconds, taken.leaseTransitions], [15, 0]);
    await eventually(async () => assert((await leaseSpec(admin)).renewTime > taken.renewTime));
    return taken.holderIdentity;
  });
  assert(first.acquired && first.value.includes(`_${Deno.pid}_`));
  assert.equal((await leaseSpec(admin)).holderIdentity, "");

  const failure = new RangeError("The work failed");
  await assert.rejects(withLock(cluster, "job", () => Promise.reject(failure)), failure);
  const { holderIdentity, leaseTransitions } = await leaseSpec(admin);
  assert.deepEqual([holderIdentity, leaseTransitions], ["", 1]);
});

Deno.test("withLock lets one of many take over from a dead holder", async () => {
  const cluster = await sandbox.namespace();
  await plantLease(cluster, { holderIdentity: "dead", leaseDurationSeconds: 1 });
  let skipped = 0;
  const work = () => eventually(() => assert.equal(skipped, 7), 20_000);
  const runs = await Promise.all(Array.from({ length: 8 }, async () => {
    const run = await withLock(cluster, "job", work);
    if (!run.acquired) skipped++;
    return run;
  }));
  assert.equal(runs.filter((run) => run.acquired).length, 1);
  assert.equal((await leaseSpec(cluster)).leaseTransitions, 1);
});

Deno.test("withLock copes when each kind of its writes loses its reply", async () => {
  let writes = 0;
  // A lost reply is followed by a repeat that is refused, and then by a fresh write.
  await using world = await throughProxy(
    sandbox,
    ({ method }) => method !== "GET" && writes++ % 3 === 0 ? "drop-reply" : "pass",
  );
  const { admin, cluster, proxy } = world;
  const warnings = [];
  for (const transitions of [0, 1]) {
    writes = 0;
    const run = await withLock(cluster, "job", async () => {
      await eventually(() => assert.equal(proxy.requests.at(-1).status, 200));
      await eventually(() => assert(writes >= 5));
      await sleep(300);
      writes = 0;
    }, { onEvent: warningsTo(warnings) });
    const { holderIdentity, leaseTransitions } = await leaseSpec(admin);
    assert.deepEqual([run.acquired, holderIdentity, leaseTransitions], [true, "", transitions]);
  }
  assert.deepEqual(warnings, []);
});

Deno.test("withLock frees a lock that it won just as it was stopped", async () => {
  const stop = new AbortController();
  await using world = await throughProxy(sandbox, ({ method }) => {
    if (method === "POST") return "drop-reply";
  }, { signal: stop.signal });
  const onEvent = ({ type }) => type === "retry" && stop.abort();
  await assert.rejects(withLock(world.cluster, "job", never, { onEvent }), /Cancelled/);
  assert.equal((await leaseSpec(world.admin)).holderIdentity, "");
});

Deno.test("withLock returns the value, with a warning, if it cannot release", async () => {
  await using world = await throughProxy(sandbox);
  const warnings = [];
  using time = fakeClock();
  const run = await withLock(world.cluster, "job", () => {
    world.proxy.intercept = () => time.advance(3000).then(() => "hang");
    return 7;
  }, { onEvent: warningsTo(warnings) });
  assert.deepEqual(run, { acquired: true, value: 7 });
  assert.match(warnings.join(), /^Did not release the lock .*takes over in 15s$/);
});

Deno.test("withLock nests, and keeps its Lease apart from where the work goes", async () => {
  const [cluster, elsewhere] = [await sandbox.namespace(), await sandbox.namespace()];
  await withLock(
    cluster,
    "outer",
    ({ cluster }) => withLock(cluster, "inner", ({ cluster }) => apply(cluster, configMap("a"))),
    { namespace: elsewhere.namespace },
  );
  assert(await get(cluster, "cm/a"));
  assert.equal((await leaseSpec(elsewhere, "outer")).holderIdentity, "");
  assert.equal((await leaseSpec(cluster, "inner")).holderIdentity, "");
});

Deno.test("withLock names a missing permission or namespace", async () => {
  const { namespace } = await sandbox.namespace();
  await using cluster = await connect({
    kubeconfig: (await sandbox.account(namespace, [])).kubeconfig,
  });
  await assert.rejects(withLock(cluster, "job", never), /take the lock .*get resource "leases"/);
  await assert.rejects(
    withLock(sandbox.cluster, "job", never, { namespace: "absent" }),
    /take the lock absent\/job: .*create the namespace first/,
  );
});

Deno.test("withLock refuses bad arguments before any request", async () => {
  await using world = await throughProxy(sandbox);
  const cases = [
    ["Not/a name", never],
    [undefined, never],
    ["job", undefined],
    ["job", never, { dryRun: true }],
    ["job", never, { namespace: "a/b" }],
    ["job", never, { leaseDuration: 15 }],
    ["job", never, { leaseDuration: Infinity }],
    ["job", never, { timeout: "soon" }],
  ];
  for (const args of cases) await assert.rejects(withLock(world.cluster, ...args), InputError);
  assert.deepEqual(world.proxy.requests, []);
});

Deno.test("withLock creates a missing namespace only with createNamespace, even in a race", async () => {
  const lock = (name, createNamespace?) =>
    withLock(sandbox.cluster, name, () => name, { namespace: "fresh", createNamespace });
  await assert.rejects(lock("fresh"), /use the option createNamespace/);
  const runs = await Promise.all([lock("fresh", true), lock("other", true)]);
  assert.deepEqual(runs.map(({ value }) => value), ["fresh", "other"]);
});
