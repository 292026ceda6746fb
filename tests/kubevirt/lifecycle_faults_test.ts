import assert from "node:assert/strict";
import { apply, migrateVm, pauseVm, restartVm, startVm, stopVm, unpauseVm } from "../../mod.ts";
import { shortBackoffs } from "../support/clock.ts";
import { actions, failureOf } from "../support/objects.ts";
import { ROOT, runDeno, runKeelson, scriptArgs } from "../support/process.ts";
import { useSandbox } from "../support/sandbox.ts";
import { SMALL_CRDS, StandIn, vm } from "./lifecycle_stand_in.ts";

const sandbox = useSandbox({ controllers: false });
shortBackoffs();
Deno.test.beforeAll(() => apply(sandbox.cluster, SMALL_CRDS));

/** Spoils the first request with that method. */
function once(method, verdict) {
  let isSpent = false;
  return (request) => {
    if (isSpent || request.method !== method) return;
    isSpent = true;
    return verdict;
  };
}

Deno.test("a start, stop or pause happens once and counts as a change, whatever is lost", async () => {
  const race = { status: 409, body: { kind: "Status", message: "test operation does not apply" } };
  await using kubevirt = await StandIn.start(sandbox, vm("web", "Manual"));
  for (const verdict of ["drop-reply", "reset", race]) {
    kubevirt.done.length = 0;
    for (const call of [startVm, pauseVm, stopVm]) {
      kubevirt.fault = once("PUT", verdict);
      assert.equal((await call(kubevirt.cluster, "web")).changed, true);
      await kubevirt.settle();
    }
    assert.deepEqual(kubevirt.done, ["start", "pause", "stop"]);
  }
});

Deno.test("restartVm finds the restart whose reply was lost, under way or over", async () => {
  for (const isOver of [false, true]) {
    await using kubevirt = await StandIn.start(sandbox, vm("web"));
    kubevirt.fault = async ({ method }) => {
      if (method === "PUT") return "drop-reply";
      if (isOver) await kubevirt.settle();
    };
    assert.equal((await restartVm(kubevirt.cluster, "web")).changed, true);
    assert.deepEqual([kubevirt.done, kubevirt.calls.length], [["restart"], 1]);
  }
});

Deno.test("restartVm does not repeat a request that may still arrive", async () => {
  await using kubevirt = await StandIn.start(sandbox, vm("web"));
  kubevirt.fault = once("PUT", { status: 504 });
  const { message, report } = await failureOf(restartVm(kubevirt.cluster, "web"));
  assert.match(message, /no restart has begun.*check the VM, then repeat the call/);
  assert.deepEqual([report.changed, kubevirt.calls.length], [false, 1]);
});

Deno.test("migrateVm makes one migration, whatever is lost", async () => {
  for (const [method, verdict] of [["POST", "drop-reply"], ["POST", "reset"], ["PUT", "reset"]]) {
    await using kubevirt = await StandIn.start(sandbox, vm("web"));
    kubevirt.fault = once(method, verdict);
    const { results } = await migrateVm(kubevirt.cluster, "web");
    const names = (await kubevirt.list("migration")).map(({ metadata }) => metadata.name);
    assert.deepEqual(names, [results[0].diff.after.migration]);
  }
});

Deno.test("a change is reported although the read after it fails", async () => {
  await using kubevirt = await StandIn.start(sandbox, vm("web"));
  kubevirt.fault = () => kubevirt.done.length > 0 ? "reset" : undefined;
  assert.equal((await stopVm(kubevirt.cluster, "web")).changed, true);
});

Deno.test("a refusal says what to do, and spares the other VMs", async () => {
  const probed = vm("probed", "Always", { livenessProbe: { tcpSocket: { port: 22 } } });
  await using kubevirt = await StandIn.start(sandbox, vm("web"), vm("off", "Halted"), probed);
  const { cluster } = kubevirt;
  const { message, report } = await failureOf(pauseVm(cluster, ["off", "web", "probed", "none"]));
  assert.deepEqual(actions(report), ["failed", "updated", "failed", "failed"]);
  assert.match(
    message,
    /off: it is stopped; start it first\n.*guestAgentPing.*\n.*"none" not found/,
  );
  for (const call of [unpauseVm, migrateVm]) {
    assert.match((await failureOf(call(cluster, "off"))).message, /start it first/);
  }
  const conditions = [{
    type: "LiveMigratable",
    status: "False",
    reason: "DisksNotLiveMigratable",
  }];
  await kubevirt.write("instance", "probed", { status: { conditions } });
  assert.match(
    (await failureOf(migrateVm(cluster, "probed"))).message,
    /\(DisksNotLiveMigratable\); fix that, or restart it instead/,
  );
  await kubevirt.write("vm", "off", { spec: { runStrategy: "WaitAsReceiver" } });
  for (const call of [startVm, stopVm]) {
    assert.match((await failureOf(call(cluster, "off"))).message, /waiting to receive/);
  }
});

Deno.test("a missing permission is not blamed on the state of the VM", async () => {
  await using kubevirt = await StandIn.start(sandbox, vm("web", "Halted"));
  const message = 'User "ops" cannot update resource "virtualmachineinstances/pause"';
  kubevirt.fault = once("PUT", { status: 403, body: { kind: "Status", message } });
  assert((await failureOf(pauseVm(kubevirt.cluster, "web"))).message.endsWith(message));
});

Deno.test("the vm commands pass on their flags, and tell the outcome by exit code", async () => {
  await using kubevirt = await StandIn.start(sandbox, vm("web", "Manual", {}, { app: "web" }));
  kubevirt.run();
  const { namespace } = kubevirt.cluster;
  const env = { KUBECONFIG: kubevirt.proxy.kubeconfig };
  const keelson = (line) => runKeelson(["vm", ...line.split(" "), "-n", namespace], { env });
  const lines = [
    "start web --paused",
    "unpause -l app=web",
    "migrate vm/web --node-selector zone=b",
    "restart web --force",
    "pause web",
    "stop --all --grace-period 5",
  ];
  for (const line of lines) {
    const { code, stdout, stderr } = await keelson(`${line} --wait --timeout 60s`);
    assert.deepEqual([code, stdout], [0, `updated    VirtualMachine ${namespace}/web\n`], stderr);
  }
  assert.deepEqual(kubevirt.calls.map(({ body }) => body), [
    { paused: true },
    {},
    { addedNodeSelector: { zone: "b" }, dryRun: ["All"] },
    { gracePeriodSeconds: 0 },
    {},
    { gracePeriod: 5 },
  ]);
  assert.deepEqual(await keelson("stop web -q"), { code: 0, stdout: "", stderr: "" });
  assert.equal((await keelson("restart web")).code, 3);
  assert.equal((await keelson("stop")).code, 2);
});

Deno.test("the fleet example brings up its VMs, and later starts only what was stopped", async () => {
  await using kubevirt = await StandIn.start(sandbox);
  kubevirt.run();
  const args = [...scriptArgs(`${ROOT}examples/vm_fleet.ts`), kubevirt.cluster.namespace];
  const options = { env: { KUBECONFIG: kubevirt.proxy.kubeconfig }, check: true };
  const states = async () =>
    (await kubevirt.list("vm")).map(({ metadata, status }) => [metadata.name, status.ready]);
  const allReady = [["db", true], ["web-1", true], ["web-2", true]];

  assert.match((await runDeno(args, options)).stdout, /^created +web-1\n.*web-2\n.*db\n/);
  assert.deepEqual(await states(), allReady);
  await stopVm(kubevirt.cluster, "web-2", { wait: true });
  const { stdout } = await runDeno(args, options);
  assert.equal(stdout, "unchanged  web-1\nstarted    web-2\nunchanged  db\n3 VMs are ready\n");
  assert.deepEqual(await states(), allReady);
});

Deno.test("a stop is done once there is no instance, whatever the storage shows", async () => {
  const wait = { wait: true, timeout: "60s" };
  for (
    const [storage, shown] of [["importing", "Provisioning"], ["failed", "DataVolumeError"], [
      "unbound",
      "Stopped",
    ]]
  ) {
    await using kubevirt = await StandIn.start(sandbox, vm("ran", "Manual"), vm("up"));
    await startVm(kubevirt.cluster, "ran");
    await kubevirt.settle();
    await kubevirt.write("instance", "ran", { status: { phase: "Succeeded", conditions: [] } });
    Object.assign(kubevirt, { storage, boot: "Scheduling" });
    await apply(kubevirt.direct, [vm("new"), vm("off", "Halted")]);
    await kubevirt.settle();
    kubevirt.run();
    const report = await stopVm(kubevirt.cluster, ["new", "up", "off", "ran"], wait);
    assert.deepEqual(actions(report), ["updated", "updated", "unchanged", "unchanged"]);
    for (const { object } of report.results) assert.equal(object.status.printableStatus, shown);
    assert.deepEqual((await kubevirt.list("instance")).map(({ metadata }) => metadata.name), [
      "ran",
    ]);
  }
});

Deno.test("migrateVm says that a VM with a pending migration is already migrating", async () => {
  await using kubevirt = await StandIn.start(sandbox, vm("web"));
  await migrateVm(kubevirt.cluster, "web");
  // A rival's migration may also come between the question and our own.
  for (const fault of [undefined, once("PUT", { status: 202 })]) {
    kubevirt.fault = fault;
    kubevirt.proxy.requests.length = 0;
    const { message } = await failureOf(migrateVm(kubevirt.cluster, "web"));
    assert.match(message, /^Cannot migrate .*web: it is already migrating; wait until/);
    assert.deepEqual([kubevirt.calls.length, (await kubevirt.list("migration")).length], [1, 1]);
  }
});

Deno.test("a request that arrives late counts, whatever its resend is answered", async () => {
  for (const [status, arrives] of [[400, true], [404, true], [400, false]]) {
    await using kubevirt = await StandIn.start(sandbox, vm("web"));
    let tries = 0;
    kubevirt.fault = async ({ method }) => {
      if (method !== "PUT") return;
      if (++tries === 1) return { status: 504 };
      if (arrives) await kubevirt.write("vm", "web", { spec: { runStrategy: "Halted" } });
      return { status };
    };
    const stopping = stopVm(kubevirt.cluster, "web");
    const report = arrives ? await stopping : (await failureOf(stopping)).report;
    assert.deepEqual([actions(report), tries], [[arrives ? "updated" : "failed"], 2]);
  }
});

Deno.test("a start whose reply was lost is not repeated, although the guest has finished", async () => {
  await using kubevirt = await StandIn.start(sandbox, vm("job", "Manual"));
  kubevirt.boot = "Succeeded";
  kubevirt.fault = ({ method }) => method === "PUT" ? "drop-reply" : kubevirt.settle();
  assert.equal((await startVm(kubevirt.cluster, "job")).changed, true);
  assert.deepEqual(kubevirt.done, ["start"]);
});
