import assert from "node:assert/strict";
import { defineKind } from "../../lib/kinds/kind.ts";
import {
  apply,
  FailedError,
  formatDiff,
  InputError,
  migrateVm,
  pauseVm,
  restartVm,
  startVm,
  stopVm,
  unpauseVm,
} from "../../mod.ts";
import { actions, failureOf } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import { SMALL_CRDS, StandIn, vm } from "./lifecycle_stand_in.ts";

const sandbox = useSandbox({ controllers: false });
const VERBS = { start: startVm, stop: stopVm, restart: restartVm };
const wait = { wait: true, timeout: "60s" };

Deno.test("without KubeVirt, or with only its CRDs, every call says so", async () => {
  const cluster = await sandbox.namespace();
  await assert.rejects(startVm(cluster, "web"), /^InputError: .*KubeVirt is not installed$/);
  await apply(cluster, [...SMALL_CRDS, vm("web"), vm("db", "Halted")]);
  for (const call of [startVm, stopVm, restartVm, pauseVm, unpauseVm, migrateVm]) {
    const { message, report } = await failureOf(call(cluster, ["web", "db"]));
    assert.match(message, /and 1 more: The cluster has KubeVirt's CRDs, but nothing serves/);
    assert.equal(report.changed, false);
  }
});

async function withVms(...vms) {
  await apply(sandbox.cluster, SMALL_CRDS);
  return await StandIn.start(sandbox, ...vms);
}

/** A VM called web in one of the states below, with the controller at rest. */
async function inState(strategy, state) {
  const kubevirt = await withVms(vm("web", state === "stopping" ? "Always" : strategy));
  const hasInstance = await kubevirt.read("instance", "web") !== undefined;
  if (hasInstance === (state === "stopped")) {
    await (hasInstance ? stopVm : startVm)(kubevirt.cluster, "web");
    await kubevirt.settle();
  }
  if (state === "stopping") await stopVm(kubevirt.cluster, "web");
  if (state === "Succeeded" || state === "Failed") {
    await kubevirt.write("instance", "web", { status: { phase: state, conditions: [] } });
    if (strategy !== "RerunOnFailure") await kubevirt.settle();
  }
  kubevirt.done.length = kubevirt.proxy.requests.length = 0;
  return kubevirt;
}

// The outcome is "unchanged", a refusal, or the run strategy after a change.
const TABLE = [
  ["Always", "running", "unchanged", "Halted", "Always"],
  ["Halted", "stopped", "Always", "unchanged", /it is stopped; start it instead/],
  ["Halted", "stopping", /still stopping; wait until/, "unchanged", /it is stopping; start it/],
  ["Manual", "stopped", "Manual", "unchanged", /it is stopped; start it instead/],
  ["Manual", "running", "unchanged", "Manual", "Manual"],
  ["Manual", "Succeeded", "Manual", "unchanged", "Manual"],
  ["RerunOnFailure", "stopped", "RerunOnFailure", "unchanged", /start it instead/],
  ["RerunOnFailure", "running", "unchanged", "RerunOnFailure", "RerunOnFailure"],
  ["RerunOnFailure", "Failed", "unchanged", /about to start.*Halted/, "RerunOnFailure"],
  ["Once", "running", "unchanged", "Halted", /Once allows no restart; use Manual/],
  ["Once", "Succeeded", /it has run.*delete its VirtualMachineInstance/, "Halted", /no restart/],
];

for (const [strategy, state, ...outcomes] of TABLE) {
  Object.entries(VERBS).forEach(([verb, call], column) => {
    const outcome = outcomes[column];
    const ending = outcome instanceof RegExp
      ? "is refused"
      : outcome === "unchanged"
      ? "changes nothing"
      : `leaves it ${outcome}`;
    Deno.test(`${verb}Vm of a ${state} VM with the strategy ${strategy} ${ending}`, async () => {
      await using kubevirt = await inState(strategy, state);
      const old = await kubevirt.read("instance", "web");
      if (outcome instanceof RegExp) {
        const { message, cause } = await failureOf(call(kubevirt.cluster, "web"));
        assert.match(message, new RegExp(`^Cannot ${verb} VirtualMachine test-\\d+/web: `));
        assert.match(message, outcome);
        assert.deepEqual([cause.status, kubevirt.done], [409, []]);
        return;
      }
      const changes = outcome !== "unchanged";
      const dry = await call(kubevirt.cluster, "web", { ...wait, dryRun: true });
      assert.deepEqual([dry.changed, kubevirt.done], [changes, []]);

      const onEvent = ({ type }) => type === "result" && kubevirt.run();
      const { changed, results: [result] } = await call(kubevirt.cluster, "web", {
        ...wait,
        onEvent,
      });
      assert.deepEqual([changed, kubevirt.done], [changes, changes ? [verb] : []]);
      assert.equal(kubevirt.calls.length, changes ? 2 : 0);
      assert.deepEqual(result.diff, dry.results[0].diff);
      assert.equal(result.object.spec.runStrategy, changes ? outcome : strategy);
      const instance = await kubevirt.read("instance", "web");
      if (verb === "stop") {
        assert.equal(instance?.status.phase, changes || state !== "Succeeded" ? undefined : state);
        assert.equal(result.object.status.printableStatus, "Stopped");
      } else {
        assert.equal(instance.status.phase, "Running");
        assert.equal(instance.metadata.uid === old?.metadata.uid, !changes && state === "running");
        assert.equal(result.object.status.ready, true);
      }
    });
  });
}

Deno.test("a diff gives the state, and the spec as the VM spells it", async () => {
  const legacy = vm("old");
  legacy.spec = { running: true, template: legacy.spec.template };
  await using kubevirt = await withVms(vm("web"), legacy);
  const { results: [web, old] } = await stopVm(kubevirt.cluster, ["web", "old"]);
  assert.deepEqual(old.diff, {
    before: { state: "running", spec: { running: true } },
    after: { state: "stopping", spec: { running: false } },
  });
  assert.deepEqual((await formatDiff(web)).match(/^[-+](?![-+]).*/gm), [
    "-  runStrategy: Always",
    "+  runStrategy: Halted",
    "-state: running",
    "+state: stopping",
  ]);
});

Deno.test("stopVm shortens a stop under way, and never lengthens it", async () => {
  await using kubevirt = await withVms(vm("web"));
  const changes = [];
  for (const gracePeriodSeconds of [60, 90, 60, 0, 0]) {
    changes.push((await stopVm(kubevirt.cluster, "web", { gracePeriodSeconds })).changed);
  }
  assert.deepEqual(changes, [true, false, false, true, false]);
  assert.deepEqual(kubevirt.calls.map(({ body }) => body), [{ gracePeriod: 60 }, {
    gracePeriod: 0,
  }]);
});

Deno.test("a queued request makes a start unchanged, refuses a restart and yields to a stop", async () => {
  await using kubevirt = await inState("Manual", "running");
  const { cluster } = kubevirt;
  await restartVm(cluster, "web", { force: true });
  assert.deepEqual(kubevirt.calls[0].body, { gracePeriodSeconds: 0 });
  assert.equal((await startVm(cluster, "web")).changed, false);
  assert.match((await failureOf(restartVm(cluster, "web"))).message, /restarting already; wait/);
  assert.equal((await stopVm(cluster, "web")).changed, true);
  assert.match((await failureOf(startVm(cluster, "web"))).message, /still stopping/);
  assert.deepEqual(kubevirt.done, ["restart", "stop"]);
});

Deno.test("startVm is unchanged when someone else starts the VM first", async () => {
  await using kubevirt = await inState("Halted", "stopped");
  kubevirt.fault = async ({ method }) => {
    if (method === "PUT") await kubevirt.write("vm", "web", { spec: { runStrategy: "Always" } });
  };
  assert.deepEqual(actions(await startVm(kubevirt.cluster, "web")), ["unchanged"]);
  assert.deepEqual(kubevirt.calls.map(({ status }) => status), [409]);
});

Deno.test("a wait is not fooled by a status that trails the instance", async () => {
  await using kubevirt = await inState("Manual", "running");
  const assertHeldUpBy = async (call, reason) => {
    const caller = new AbortController();
    const onEvent = (event) => reason.test(event.reason) && caller.abort();
    const options = { ...wait, onEvent, signal: caller.signal };
    const { message, report } = await failureOf(call(kubevirt.cluster, "web", options));
    assert.match(message, /web: Cancelled .* VirtualMachineInstance /);
    assert.equal(report.changed, true);
  };
  // The request leaves the queue, while the old instance and its `ready` stay.
  kubevirt.fault = async ({ method }) => {
    if (method !== "GET" || kubevirt.done.length === 0) return;
    await kubevirt.write("vm", "web", { status: { stateChangeRequests: null } });
  };
  await assertHeldUpBy(restartVm, /the old instance is still there/);
  const status = { printableStatus: "Stopped", created: null, ready: null };
  await kubevirt.write("vm", "web", { status });
  await assertHeldUpBy(stopVm, /it exists/);
});

Deno.test("a wait for a start ends on a finished run, a failed one and a stuck one", async () => {
  await using kubevirt = await withVms(vm("job", "Manual"), vm("big", "Halted"));
  const { cluster } = kubevirt;
  await kubevirt.write("vm", "big", { status: { printableStatus: "ErrorUnschedulable" } });
  const stuck = await failureOf(startVm(cluster, "big", { ...wait, stuckTimeout: 100 }));
  assert.match(stuck.message, /stuck for .*ErrorUnschedulable/);
  await stopVm(cluster, "big");

  kubevirt.boot = "Succeeded";
  kubevirt.run();
  assert.deepEqual(actions(await startVm(cluster, "job", wait)), ["updated"]);
  kubevirt.boot = "Failed";
  const { cause, message } = await failureOf(startVm(cluster, "job", wait));
  assert(cause instanceof FailedError);
  assert.match(message, /phase Failed/);
});

Deno.test("pauseVm and unpauseVm are idempotent, and a VM can start paused", async () => {
  await using kubevirt = await withVms(vm("web", "Halted"));
  const { cluster } = kubevirt;
  kubevirt.run();
  const steps = [
    [startVm, { paused: true }, true, "Paused"],
    [pauseVm, {}, false, "Paused"],
    [unpauseVm, { dryRun: true }, true, "Paused"],
    [unpauseVm, {}, true, "Running"],
    [unpauseVm, {}, false, "Running"],
    [pauseVm, { dryRun: true }, true, "Running"],
    [pauseVm, {}, true, "Paused"],
  ];
  for (const [call, options, ...expected] of steps) {
    await kubevirt.settle();
    const { changed, results } = await call(cluster, "web", { ...wait, ...options });
    await kubevirt.settle();
    const { status } = options.paused ? await kubevirt.read("vm", "web") : results[0].object;
    assert.deepEqual([changed, status.printableStatus], expected);
  }
  assert.deepEqual(kubevirt.done, ["start", "unpause", "pause"]);
  assert.match((await startVm(cluster, "web")).results[0].warnings[0], /^It is paused/);
  assert.match((await failureOf(startVm(cluster, "web", wait))).message, /paused; unpause it/);
});

Deno.test("startVm passes on why a restart is required", async () => {
  await using kubevirt = await withVms(vm("web"));
  const conditions = [{ type: "RestartRequired", status: "True", message: "memory changed" }];
  await kubevirt.write("vm", "web", { status: { conditions } });
  const { results } = await startVm(kubevirt.cluster, "web", wait);
  assert.deepEqual(results[0].warnings, ["A change awaits a restart (memory changed)"]);
});

Deno.test("migrateVm makes one migration, and waits for how it ends", async () => {
  await using kubevirt = await withVms(vm("web"));
  const { cluster } = kubevirt;
  assert.equal((await migrateVm(cluster, "web", { dryRun: true })).changed, true);
  assert.deepEqual(await kubevirt.list("migration"), []);

  const { results: [first] } = await migrateVm(cluster, "web");
  const [{ metadata: { name: migration } }] = await kubevirt.list("migration");
  assert.deepEqual(first.diff, {
    before: { state: "running", node: "node-1" },
    after: { state: "migrating", migration },
  });
  await kubevirt.step();
  assert.match((await failureOf(migrateVm(cluster, "web"))).message, /migrating already; wait/);

  await kubevirt.settle();
  kubevirt.run();
  const nodeSelector = { "kubernetes.io/hostname": "node-7" };
  const { results: [second] } = await migrateVm(cluster, "web", { ...wait, nodeSelector });
  assert.equal(second.object.kind, "VirtualMachine");
  assert.equal((await kubevirt.read("instance", "web")).status.nodeName, "node-7");
  kubevirt.migrationFailure = "no room";
  assert.match((await failureOf(migrateVm(cluster, "web", wait))).message, /failed \(no room\)/);
});

Deno.test("a target is a name, a selection or an object, and is always a VM", async () => {
  const night = { hours: "office" };
  const vms = [vm("a", "Always", {}, night), vm("b", "Always", {}, night), vm("vm")];
  await using kubevirt = await withVms(...vms);
  const names = async (targets, options = {}) =>
    (await stopVm(kubevirt.cluster, targets, { dryRun: true, ...options })).results
      .map(({ ref }) => ref.name).join();
  assert.equal(await names("vm"), "vm");
  assert.equal(await names(["vm/b", vms[0], { name: "b" }]), "b,a");
  assert.equal(await names({ labelSelector: night }), "a,b");
  assert.equal(await names({}, { all: true }), "a,b,vm");
  const Vm = defineKind("kubevirt.io/v1", "VirtualMachine");
  assert.equal(await names([Vm.named("vm"), Vm.where({ labelSelector: night })]), "vm,a,b");
  assert.equal(await names(Vm, { all: true }), "a,b,vm");
  for (const target of [Vm, defineKind("v1", "Pod").named("a")]) {
    await assert.rejects(names(target), InputError);
  }
  const other = { apiVersion: "vmoperator.vmware.com/v1", kind: "VirtualMachine", name: "a" };
  for (const target of [{}, { name: undefined }, "", undefined, "deploy/a", "vmi/a", other]) {
    await assert.rejects(names(["a", target]), InputError);
  }
  for (const options of [{ dryrun: true }, { gracePeriodSeconds: -1 }, { stuckTimeout: "soon" }]) {
    await assert.rejects(stopVm(kubevirt.cluster, "a", options), InputError);
  }
  await assert.rejects(migrateVm(kubevirt.cluster, "a", { nodeSelector: "a=b" }), InputError);
  assert.deepEqual(kubevirt.done, []);
});

Deno.test('the text "false" does not select every VM', async () => {
  const stopping = stopVm(sandbox.cluster, {}, { all: "false" });
  await assert.rejects(stopping, /^InputError: Cannot use all: expected true or false/);
});

Deno.test("no call reaches a later namesake of a VM that was read", async () => {
  await using kubevirt = await withVms(vm("web"));
  const live = await kubevirt.read("vm", "web");
  const earlier = { ...live, metadata: { ...live.metadata, uid: crypto.randomUUID() } };
  for (const call of [startVm, stopVm, restartVm, pauseVm, unpauseVm, migrateVm]) {
    await assert.rejects(call(kubevirt.cluster, earlier), /that was read is gone/);
  }
  assert((await stopVm(kubevirt.cluster, live)).changed);
});
