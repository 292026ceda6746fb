import assert from "node:assert/strict";
import { join } from "node:path";
import { mapConcurrently } from "../../lib/core/concurrency.ts";
import { apply, get, list, revert, withLock } from "../../mod.ts";
import { isLease, leaseSpec, startScript, throughProxy } from "../lock/support.ts";
import { shortBackoffs } from "../support/clock.ts";
import { actions, configMap, deployment, failureOf, podTemplate } from "../support/objects.ts";
import { ROOT } from "../support/process.ts";
import { useSandbox } from "../support/sandbox.ts";
import { seeded } from "../support/seeded.ts";
import { lines, prune } from "./prune_support.ts";
import { releases, snapshot } from "./revert_support.ts";
import { unreliable } from "./unreliable.ts";

const sandbox = useSandbox();

const ATOMIC = { atomic: true, prune, stuckTimeout: 0 };
const [FIRST, HEALTHY] = releases();
const [, CRASHING] = releases("crash-loop");
const [, NEVER_READY] = releases("not-ready");

/** Installs the first release. Gives a check that all is as it is now, but for the named uids. */
async function install(cluster) {
  await apply(cluster, FIRST, ATOMIC);
  const expected = await snapshot(cluster);
  return async (...renewed) => {
    const actual = await snapshot(cluster);
    for (const key of renewed) expected[key].metadata.uid = actual[key]?.metadata.uid;
    assert.deepEqual(actual, expected);
    assert.equal((await apply(cluster, FIRST, { prune })).changed, false);
  };
}

function startRelease({ admin, proxy }, objects, ...flags) {
  const args = `apply -f - -n ${admin.namespace} --prune ${prune} --atomic`.split(" ");
  const stdin = objects.map((object) => JSON.stringify(object)).join("\n");
  return startScript(join(ROOT, "cli/main.ts"), [...args, ...flags], proxy.kubeconfig, { stdin });
}

Deno.test("a release that crash-loops is explained, then undone to the uid, under its lock", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin, cluster, proxy } = setting;
  const isAsItBegan = await install(admin);
  const steps = [];
  const onEvent = ({ type, message }) => steps.push(message ?? type);
  const work = ({ cluster }) => apply(cluster, CRASHING, { ...ATOMIC, onEvent });
  const error = await failureOf(withLock(cluster, "job", work, { leaseDuration: "5m" }));

  assert.equal(error.cause.name, "FailedError");
  assert.match(error.message, /CrashLoopBackOff[^]*\n {2}Reverted 5 objects$/);
  assert.deepEqual(actions(error.report), ["updated", "updated", "updated", "failed", "created"]);
  assert.deepEqual(actions(error.reverted), [
    "updated",
    "updated",
    "updated",
    "updated",
    "deleted",
  ]);
  const [gist] = `Reverting: ${error.message}`.split("\n");
  assert.equal(steps[steps.lastIndexOf("plan") - 1], gist);
  const { status } = error.reverted.results[3].object;
  assert.deepEqual([status.replicas, status.updatedReplicas, status.readyReplicas], [1, 1, 1]);
  const leaseWrites = proxy.requests.filter((one) => isLease(one) && one.method !== "GET");
  assert.equal(leaseWrites.find(({ body }) => !body.spec.holderIdentity), proxy.requests.at(-1));
  await isAsItBegan();
});

Deno.test("a release that crash-loops is undone although a fifth of all requests are faulty", async () => {
  using _ = shortBackoffs();
  await mapConcurrently([1, 2, 3], 3, async (seed) => {
    await using setting = await throughProxy(sandbox, unreliable(seeded(seed * 7919)));
    const isAsItBegan = await install(setting.admin);
    const { message } = await failureOf(apply(setting.cluster, CRASHING, ATOMIC));
    assert.match(message, /CrashLoopBackOff[^]*Reverted 5 objects$/);
    await isAsItBegan();
  });
});

const writes = (method, path) => (request) => request.method === method && path.test(request.path);
const nth = (count, matches) => (request) => matches(request) && --count === 0;

/** The release, the request during which the signal comes, and the objects that get new uids. */
const PHASES = {
  "recording the set": [HEALTHY, writes("PATCH", /keelson-set/)],
  "writing settings": [HEALTHY, writes("POST", /configmaps$/)],
  "writing workloads": [HEALTHY, writes("PATCH", /deployments/)],
  "waiting": [NEVER_READY, ({ query }) => query.watch],
  "pruning": [HEALTHY, writes("DELETE", /dropped$/), "ConfigMap/dropped"],
  "closing the record": [HEALTHY, nth(2, writes("PATCH", /keelson-set/)), "ConfigMap/dropped"],
  "reverting": [CRASHING, nth(2, writes("PATCH", /login$/))],
};

for (const [phase, [objects, isDue, ...renewed]] of Object.entries(PHASES)) {
  Deno.test(`SIGTERM while ${phase} leaves all as it began, frees the lock and exits 3`, async () => {
    await using setting = await throughProxy(sandbox);
    const { admin, proxy } = setting;
    const isAsItBegan = await install(admin);
    const flags = objects === CRASHING ? ["--stuck-timeout", "0s"] : [];
    await using release = startRelease(setting, objects, "--lock", "job", ...flags);
    let signalledAt;
    let isReverting = false;
    const announced = release.printed(/Reverting/).then(() => isReverting = true);
    proxy.intercept = async (request) => {
      const { method, path, query, body, headers } = request;
      if (!signalledAt && isDue(request)) {
        signalledAt = path;
        if (method !== "GET") {
          await admin.request(path, { method, query, body, contentType: headers["content-type"] });
        }
        release.kill("SIGTERM");
      }
      // The write lands with no answer, and the run gets no further until the signal has come.
      return path === signalledAt && !isReverting ? "reset" : "pass";
    };
    await announced;
    const { code, stderr } = await release.ended;
    assert(signalledAt);
    assert.equal(code, 3, stderr);
    assert.match(stderr, objects === CRASHING ? /CrashLoopBackOff/ : /Stopped by SIGTERM/);
    assert.match(stderr, /(Reverted \d objects?|nothing to revert)\n$/);
    await isAsItBegan(...renewed);
    assert.equal((await leaseSpec(admin)).holderIdentity, "");
  });
}

Deno.test("after a timeout, the revert has time of its own, survives a SIGTERM, and exits 4", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin, proxy } = setting;
  const isAsItBegan = await install(admin);
  await using release = startRelease(setting, NEVER_READY, "--timeout", "5s", "-o", "json");
  let wasSent = false;
  proxy.intercept = ({ query }) => {
    if (wasSent || query.fieldManager !== "keelson-revert") return;
    wasSent = true;
    release.kill("SIGTERM");
  };
  const { code, stdout, stderr } = await release.ended;
  assert.equal(code, 4, stderr);
  // On a very busy machine, the time may run out before the first write.
  if (wasSent) assert.equal(JSON.parse(stdout).reverted.changed, true);
  await isAsItBegan();
});

Deno.test("after kill -9 in a revert, the next run converges forwards", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin, proxy } = setting;
  await install(admin);
  await using release = startRelease(setting, CRASHING, "--stuck-timeout", "0s");
  const isDue = nth(2, writes("PATCH", /deployments/));
  proxy.intercept = (request) => isDue(request) ? (release.kill("SIGKILL"), "hang") : "pass";
  assert.match((await release.ended).stderr, /Reverting: .*CrashLoopBackOff/s);
  assert.equal(lines(await apply(admin, HEALTHY, ATOMIC)).at(-1), "deleted dropped");
  assert.equal((await apply(admin, HEALTHY, { prune })).changed, false);
  assert.deepEqual((await get(admin, "cm/settings")).data, { mode: "fast", new: "1" });
});

Deno.test("a revert that fails too keeps the first failure, and lists what is left", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin, cluster, proxy } = setting;
  await install(admin);
  proxy.intercept = ({ path, query }) =>
    query.fieldManager === "keelson-revert" && path.endsWith("/settings")
      ? { status: 403, body: { kind: "Status", message: "not today" } }
      : "pass";
  const { cause, message, reverted } = await failureOf(apply(cluster, CRASHING, ATOMIC));
  assert.equal(cause.name, "FailedError");
  assert.match(message, /fell short too: .*not today\n.*settings is as the run wrote it$/);
  assert.deepEqual(actions(reverted), ["updated", "failed", "updated", "updated", "deleted"]);
});

Deno.test("the broken pod that an ordered StatefulSet would wait for is replaced", async () => {
  const cluster = await sandbox.namespace();
  const db = (simulate?) => ({
    ...deployment("db", { simulate }),
    kind: "StatefulSet",
    spec: {
      ...deployment("db").spec,
      serviceName: "db",
      template: podTemplate("db", { simulate }),
    },
  });
  await apply(cluster, db(), ATOMIC);
  const { message } = await failureOf(apply(cluster, db("crash-loop"), ATOMIC));
  assert.match(message, /Reverted 1 object$/);
  const simulated = async () =>
    (await list(cluster, "pods")).map(({ metadata }) => metadata.annotations);
  assert.deepEqual(await simulated(), [undefined]);

  const { report } = await failureOf(
    apply(cluster, db("crash-loop"), { ...ATOMIC, atomic: false, wait: true }),
  );
  await revert(cluster, report);
  await revert(cluster, report, { wait: true, timeout: "1m" });
  assert.deepEqual(await simulated(), [undefined]);
});

Deno.test("a refused write is undone as well, and an atomic run must wait", async () => {
  const cluster = await sandbox.namespace();
  const input = [configMap("a"), deployment("web", { replicas: -1 })];
  assert.deepEqual(lines((await failureOf(apply(cluster, input, ATOMIC))).reverted), ["deleted a"]);
  assert.deepEqual(await snapshot(cluster), {});
  await assert.rejects(apply(cluster, input, { atomic: true, wait: false }), /has to wait/);
});
