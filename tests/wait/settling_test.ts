// Real controllers and a simulated node. The waits run on a clock that the tests move.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { resolveNamed } from "../../lib/cluster/target.ts";
import { waitAll } from "../../lib/wait/wait_all.ts";
import { connect, get, list, waitFor } from "../../mod.ts";
import { fakeClock } from "../support/clock.ts";
import { useSandbox } from "../support/sandbox.ts";
import { change, create, define, deployment, podTemplate, progress } from "./fixtures.ts";

const sandbox = useSandbox();

/** `eventually` sleeps on the clock that these tests stop. */
async function poll(isDone: () => boolean | Promise<boolean>) {
  const end = performance.now() + 60_000;
  for (; !await isDone(); await pause(50)) assert(performance.now() < end, "It never happened");
}

/** Starts a settling wait for an object as a write left it. */
async function settle(cluster, written, before?) {
  const { onEvent, reasons } = progress();
  const until = (pattern: RegExp) => poll(() => pattern.test(reasons.at(-1) ?? ""));
  const stop = new AbortController();
  const items = [{ scope: await resolveNamed(cluster, written), written, before }];
  const result = waitAll(cluster, items, { settle: true, signal: stop.signal, onEvent })
    .then(([one]) => one!);
  const wait = { until, reasons, result, isOver: false, [Symbol.dispose]: () => stop.abort() };
  result.then(() => wait.isOver = true);
  return wait;
}

/** Moves the clock past one period, and sees that the wait needs all of it. */
async function assertTakesThePeriod(wait, clock, spentMs = 0) {
  await clock.advance(9000 - spentMs);
  await pause(200);
  assert(!wait.isOver);
  await poll(async () => (await clock.advance(250), wait.isOver));
  assert.equal((await wait.result).error, undefined);
}

/** As if it were a minute later. */
function later(): Disposable {
  const { now } = Date;
  Date.now = () => now() + 60_000;
  return { [Symbol.dispose]: () => void (Date.now = now) };
}

const pod = { apiVersion: "v1", kind: "Pod", ...podTemplate("a"), metadata: { name: "a" } };
const KINDS = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"];

for (const manifest of [...KINDS.map((kind) => ({ ...deployment("a"), kind })), pod]) {
  Deno.test(`a new ${manifest.kind} with no probe must stay up for 10 s, and a repeat need not`, async () => {
    const cluster = await sandbox.namespace();
    const start = performance.now();
    const written = await create(cluster, manifest);
    await waitFor(cluster, written);
    const spentMs = performance.now() - start;
    // A clock that runs ahead of the cluster's must not shorten the period.
    using _ = later();
    using clock = fakeClock();
    using first = await settle(cluster, written);
    await first.until(
      /container app of Pod a\S* has no readiness probe, so it must stay up for 10s/,
    );
    await assertTakesThePeriod(first, clock, spentMs);

    const live = await get(cluster, written);
    using repeat = await settle(cluster, live, live);
    assert.equal((await repeat.result).error, undefined);
  });
}

Deno.test("a repeat just after a killed run still waits for the young pods", async () => {
  const cluster = await sandbox.namespace();
  const live = await waitFor(cluster, await create(cluster, deployment("a")));
  const [{ status }] = await list(cluster, "pods");
  const { now } = Date;
  using _ = { [Symbol.dispose]: () => void (Date.now = now) };
  const lag = now() - Date.parse(status.startTime);
  Date.now = () => now() - lag;
  using repeat = await settle(cluster, live, live);
  await repeat.until(/must stay up/);
});

Deno.test("a probe, minReadySeconds or having no pods spares a workload the period", async () => {
  const cluster = await sandbox.namespace();
  const containers = [{ name: "app", image: "app:1", readinessProbe: { tcpSocket: { port: 80 } } }];
  const specs = [
    { template: podTemplate("a0", undefined, { containers }) },
    { minReadySeconds: 1 },
    { replicas: 0 },
  ];
  await Promise.all(specs.map(async (spec, i) => {
    using wait = await settle(cluster, await create(cluster, deployment(`a${i}`, spec)));
    assert.equal((await wait.result).error, undefined);
    assert.doesNotMatch(wait.reasons.join(), /must stay/);
  }));
});

Deno.test("an account that may not list pods settles by the workload's own status", async () => {
  const admin = await sandbox.namespace();
  const rules = [{ apiGroups: ["apps"], resources: ["deployments"], verbs: ["list", "watch"] }];
  const { kubeconfig } = await sandbox.account(admin.namespace, rules);
  await using cluster = await connect({ kubeconfig });
  const written = await create(admin, deployment("a", { replicas: 2 }));
  const live = await waitFor(admin, written);
  {
    using clock = fakeClock();
    using wait = await settle(cluster, written);
    await wait.until(/must stay ready for 10s/);
    await assertTakesThePeriod(wait, clock);
  }
  using shrunk = await settle(cluster, await change(admin, live, { spec: { replicas: 1 } }), live);
  assert.equal((await shrunk.result).error, undefined);
  assert.doesNotMatch(shrunk.reasons.join(), /must stay/);
});

Deno.test("an operator that writes no observedGeneration has 10 s to answer a new spec", async () => {
  const cluster = await sandbox.namespace();
  await define(cluster, "example.com", "Store", { status: {} });
  const store = { apiVersion: "example.com/v1", kind: "Store", metadata: { name: "a" } };
  await create(cluster, { ...store, spec: { size: 1 } });
  const report = (status) => change(cluster, store, { status }, "status");
  const resize = (size) => change(cluster, store, { spec: { size } });

  let before = await report({ phase: "Ready" });
  using rejected = await settle(cluster, await resize(2), before);
  await rejected.until(/has 10s to write a new status/);
  await report({ phase: "Failed" });
  assert.equal((await rejected.result).error?.name, "FailedError");

  before = await report({ phase: "Ready" });
  using accepted = await settle(cluster, await resize(3), before);
  before = await report({ size: 3 });
  assert.deepEqual(Object.keys(await accepted.result), ["objects"]);

  // The server's timestamps count whole seconds.
  await pause(1000);
  const written = await resize(4);
  using afterKill = await settle(cluster, written, written);
  await afterKill.until(/has 10s to write a new status/);

  using clock = fakeClock();
  using silent = await settle(cluster, written, before);
  await silent.until(/has 10s to write a new status/);
  await assertTakesThePeriod(silent, clock);
  assert.match((await silent.result).guesses![0]!.reason, /dates from before this change/);

  using _ = later();
  using repeat = await settle(cluster, written, written);
  assert.equal((await repeat.result).error, undefined);
});
