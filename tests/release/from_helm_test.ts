import assert from "node:assert/strict";
import { join } from "node:path";
import {
  apply,
  connect,
  get,
  list,
  loadChart,
  patch,
  release,
  releaseHistory,
  remove,
  removeSet,
  rollbackRelease,
  waitFor,
} from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { failureOf } from "../support/objects.ts";
import { ROOT, run } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { changes, podsOf } from "./support.ts";

const sandbox = useSandbox();
const version = await run("helm", ["version", "--short"]).then(({ stdout }) => stdout, () => "");
const test = (name, body) => Deno.test(name, { ignore: !version }, body);

const CHART = join(ROOT, "tests/release/charts/store");
const METHODS = version.startsWith("v3.")
  ? { "client-side": [] }
  : { "client-side": ["--server-side=false"], "server-side": ["--server-side=true"] };
const INSTALL = ["upgrade", "--install", "shop", CHART, "--set=extras=true"];

const helm = ({ namespace }, args, check = true) =>
  run("helm", [...args, "-n", namespace], { env: { KUBECONFIG: sandbox.kubeconfig }, check });
const listed = async (cluster) => (await helm(cluster, ["list", "-q"])).stdout.trim();
const takeOver = async (cluster, values = {}, options = {}) =>
  await release(cluster, "shop", await loadChart(cluster, "shop", CHART, { values }), {
    fromHelm: true,
    ...options,
  });
const isHelms = ({ metadata }) => metadata.labels.owner === "helm";
const helmRecords = async (cluster) =>
  (await list(cluster, "secrets")).filter(({ type }) => type === "helm.sh/release.v1");

/** A namespace in which Helm has released the chart, with its extras. */
async function madeByHelm(flags = []) {
  const cluster = await sandbox.namespace();
  await helm(cluster, [...INSTALL, ...flags]);
  await waitFor(cluster, ["deploy/web", "job/seed"]);
  return cluster;
}

/** What a takeover must not change. */
async function identityOf(cluster) {
  const names = ["secret/login", "secret/keys", "svc/web", "deploy/web", "job/seed"];
  const objects = await Promise.all(names.map((name) => get(cluster, name)));
  return {
    uids: objects.map(({ metadata }) => metadata.uid),
    password: objects[0].data.password,
    pods: await podsOf(cluster, "web"),
  };
}

async function extrasOf(cluster) {
  const names = ["secret/keys", "svc/web", "deploy/web", "cm/extra"];
  const [keys, service, web, extra] = await Promise.all(names.map((name) => get(cluster, name)));
  return [
    keys.data.extra,
    service.metadata.labels.extra,
    service.spec.ports[1],
    web.spec.revisionHistoryLimit === 3,
    extra,
  ].filter(Boolean).length;
}

async function assertTakenOver(cluster, before, note = "") {
  assert.deepEqual(await identityOf(cluster), before, note);
  assert.equal(await extrasOf(cluster), 0, note);
  assert.deepEqual(
    (await releaseHistory(cluster, "shop")).map(({ revision }) => revision),
    [1, 2],
    note,
  );
  assert.deepEqual(await list(cluster, { kind: "Secret", labelSelector: "owner=helm" }), [], note);
}

for (const [method, flags] of Object.entries(METHODS)) {
  for (const strategy of ["three-way", "server-side"]) {
    test(`a ${strategy} takeover of a ${method} Helm release keeps uids, pods and passwords, and drops the rest`, async () => {
      const cluster = await madeByHelm(flags);
      const before = await identityOf(cluster);
      const preview = await takeOver(cluster, {}, { strategy, dryRun: true });
      assert.equal(await extrasOf(cluster), 5);
      assert.deepEqual(changes(await takeOver(cluster, {}, { strategy })), changes(preview));
      await assertTakenOver(cluster, before);
      assert.deepEqual(changes(await takeOver(cluster, {}, { strategy })), []);

      await rollbackRelease(cluster, "shop", { toRevision: 1 });
      assert.equal(await extrasOf(cluster), 5);
      assert.deepEqual(await identityOf(cluster), before);
    });
  }

  test(`a failed takeover leaves a ${method} release with Helm, which can upgrade it`, async () => {
    const cluster = await madeByHelm(flags);
    const before = await identityOf(cluster);
    await failureOf(takeOver(cluster, { pods: "crash-loop" }, { stuckTimeout: 0 }));
    assert.deepEqual(await identityOf(cluster), before);
    assert.equal(await extrasOf(cluster), 5);
    assert.equal(await get(cluster, "cm/keelson-set-shop"), undefined);
    await helm(cluster, ["upgrade", "shop", CHART, "--set=pods=not-ready", ...flags]);
    assert.equal(await get(cluster, "cm/extra"), undefined);
    assert.equal((await get(cluster, "svc/web")).spec.ports.length, 1);
  });

  test(`a takeover of a ${method} release that is killed at any write is healed by running it again`, async () => {
    const rendered = await loadChart(sandbox.cluster, "shop", CHART);
    const isKilledAt = async (write) => {
      const cluster = await madeByHelm(flags);
      const before = await identityOf(cluster);
      // As it would be rendered here, which would take a second each time.
      const objects = rendered.map((one) => ({
        ...one,
        metadata: { ...one.metadata, namespace: cluster.namespace },
        ...one.data?.password && { data: { password: before.password } },
      }));
      // To the cluster, a client of which it hears nothing more has been killed.
      let seen = 0;
      await using proxy = await startProxy(sandbox, {
        intercept({ method, path, query }) {
          if (method !== "GET" && !query.dryRun && !/\/leases|reviews$/.test(path)) seen++;
          if (seen > write) return { status: 403 };
        },
      });
      using doomed = await connect({ kubeconfig: proxy.kubeconfig, namespace: cluster.namespace });
      const first = release(doomed, "shop", objects, { fromHelm: true, concurrency: 1 });
      await first.catch((error) => assert(seen > write, error));
      if (seen <= write) return false;
      // A dead holder's Lease would take 15 s to expire.
      await remove(cluster, "lease/keelson-set-shop");
      if (await get(cluster, "secret/sh.helm.release.v1.shop.v1").then(isHelms)) {
        await assert.rejects(release(cluster, "shop", objects), /--from-helm/);
      }
      await release(cluster, "shop", objects, { fromHelm: true });
      await assertTakenOver(cluster, before, `killed at write ${write}`);
      return true;
    };
    let write = 0;
    while (
      (await Promise.all([write++, write++, write++, write++].map(isKilledAt))).every(Boolean)
    );
    assert(write > 10);
  });
}

test("without fromHelm a set refuses Helm's objects, and with it a release that nobody has", async () => {
  const cluster = await madeByHelm();
  const objects = await loadChart(cluster, "shop", CHART);
  const refusal = {
    name: "InputError",
    message: /belongs to the Helm release \S+\/shop.*--from-helm/,
  };
  await assert.rejects(release(cluster, "shop", objects), refusal);
  await assert.rejects(apply(cluster, objects, { prune: "other" }), refusal);
  await assert.rejects(
    release(cluster, "shpo", objects, { fromHelm: true }),
    /Helm has no release shpo/,
  );
  assert.deepEqual(
    await list(cluster, {
      kind: "cm,secret,svc,deploy",
      labelSelector: "applyset.kubernetes.io/part-of",
    }),
    [],
  );
});

test("after release --from-helm, Helm cannot reach the release, and its records last until the uninstall", async () => {
  const cluster = await madeByHelm();
  await helm(cluster, INSTALL);
  const [before, records] = [await identityOf(cluster), await helmRecords(cluster)];
  assert.equal(await listed(cluster), "shop");
  const line = ["release", "shop", "--chart", CHART, "-n", cluster.namespace, "--from-helm"];
  await sandbox.keelson([...line, "--values=-", "--", "--set=extras=false"], {
    stdin: "extras: true",
    check: true,
  });

  assert.equal(await listed(cluster), "");
  for (const args of [["uninstall", "shop"], ["rollback", "shop", "1"], INSTALL]) {
    assert.equal((await helm(cluster, args, false)).code, 1, args[0]);
  }
  await assertTakenOver(cluster, before);
  const dataOf = (secrets) => secrets.map(({ data }) => data);
  assert.deepEqual(dataOf(await helmRecords(cluster)), dataOf(records));
  await removeSet(cluster, "shop");
  assert.deepEqual(await list(cluster, "secrets,svc,deploy,jobs,pods"), []);
});

test("a takeover removes what a failed Helm upgrade added, and starts from the deployed revision", async () => {
  const cluster = await sandbox.namespace();
  await helm(cluster, ["install", "shop", CHART]);
  const failing = ["--set=pods=not-ready,variable=EXTRA", "--wait", "--timeout=1s"];
  assert.equal((await helm(cluster, [...INSTALL, ...failing], false)).code, 1);
  assert.equal(await extrasOf(cluster), 5);
  await takeOver(cluster);
  assert.equal(await extrasOf(cluster), 0);
  assert.equal((await get(cluster, "deploy/web")).spec.template.spec.containers[0].env, undefined);
  assert.equal((await releaseHistory(cluster, "shop")).length, 1);
});

/** Starts a Helm command that cannot finish, and kills it when the result is disposed of. */
async function helmUnderWay(cluster, args, status) {
  const child = new Deno.Command("helm", {
    args: [...args, "--wait", "-n", cluster.namespace],
    env: { KUBECONFIG: sandbox.kubeconfig },
    stdout: "null",
    stderr: "null",
  }).spawn();
  const kill = async () => (child.kill("SIGKILL"), await child.status);
  const records = { kind: "Secret", labelSelector: { owner: "helm", status } };
  await eventually(async () => assert.equal((await list(cluster, records)).length, 1))
    .catch(async (error) => (await kill(), Promise.reject(error)));
  return { [Symbol.asyncDispose]: kill };
}

const NOT_READY = [...INSTALL, "--set=pods=not-ready"];
const UNFINISHED = {
  "pending-install": { earlier: [], args: NOT_READY },
  "pending-upgrade": { earlier: [["install", "shop", CHART]], args: NOT_READY },
  "pending-rollback": {
    earlier: [NOT_READY, ["upgrade", "shop", CHART, "--set=pods=run"]],
    args: ["rollback", "shop", "1"],
  },
  uninstalling: { earlier: [INSTALL], args: ["uninstall", "shop"] },
};

for (const [status, { earlier, args }] of Object.entries(UNFINISHED)) {
  test(`a takeover is refused while Helm is ${status}, and its advice gets past a killed Helm`, async () => {
    const cluster = await sandbox.namespace();
    const hold = (finalizers) =>
      patch(cluster, "secret/keys", { metadata: { finalizers } }, { type: "merge" });
    const isUninstall = status === "uninstalling";
    for (const line of earlier) await helm(cluster, line);
    if (isUninstall) await hold(["example.com/hold"]);
    let advice;
    {
      await using _helm = await helmUnderWay(cluster, args, status);
      await eventually(async () => assert.equal(!await get(cluster, "cm/extra"), isUninstall));
      for (const dryRun of [true, false]) {
        await assert.rejects(takeOver(cluster, {}, { dryRun }), ({ name, message }) => {
          [, advice] = /keelson (label .*)/.exec(message) ?? [];
          return name === "InputError" && message.includes(status);
        });
      }
      assert.equal(await get(cluster, "cm/keelson-set-shop"), undefined);
    }
    if (isUninstall) await hold(null);
    await sandbox.keelson(advice.split(" "), { check: true });
    await takeOver(cluster);
    assert.equal(await extrasOf(cluster), 0);
    assert.deepEqual((await helmRecords(cluster)).filter(isHelms), []);
  });
}

for (const args of [INSTALL, ["uninstall", "shop", "--keep-history"]]) {
  test(`a takeover during which helm ${args[0]} runs fails, and a repeat finishes it`, async () => {
    const cluster = await madeByHelm();
    let meddling;
    await using proxy = await startProxy(sandbox, {
      async intercept({ body }) {
        if (body?.type === "keelson.dev/release.v1") {
          await (meddling ??= helm(cluster, args, false));
        }
      },
    });
    using slow = await connect({ kubeconfig: proxy.kubeconfig, namespace: cluster.namespace });
    assert.match((await failureOf(takeOver(slow))).message, /Helm changed the release .* again/);
    await takeOver(cluster);
    assert.equal(await extrasOf(cluster), 0);
    assert.equal(await listed(cluster), "");
  });
}

test("a blank item in what kubectl once applied does not hold up the takeover", async () => {
  const cluster = await madeByHelm();
  const service = { apiVersion: "v1", kind: "Service", metadata: { name: "web" } };
  const applied = JSON.stringify({ ...service, spec: { externalIPs: [null] } });
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": applied };
  await patch(cluster, "svc/web", { metadata: { annotations } });
  await takeOver(cluster, { extras: true });
  assert.equal(await listed(cluster), "");
});
