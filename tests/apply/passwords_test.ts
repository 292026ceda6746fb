// While a claim keeps a database's data, no deletion that Keelson decides on takes its Secret.
import assert from "node:assert/strict";
import {
  apply,
  connect,
  get,
  release,
  remove,
  removeSet,
  revert,
  scale,
  waitFor,
} from "../../mod.ts";
import { throughProxy } from "../lock/support.ts";
import { deployment, failureOf, secret } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import { anchor, lines, prune, survives } from "./prune_support.ts";
import { warningsOf } from "./round_trip.ts";

const sandbox = useSandbox();

const storage = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
const login = secret("login", { password: "generated" });
const claim = {
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name: "files" },
  spec: storage,
};

function reader(name, secretName, claimName?) {
  const object = deployment(name, { replicas: 1 });
  const { spec } = object.spec.template;
  spec.containers[0].envFrom = [{ secretRef: { name: secretName } }];
  spec.containers[0].readinessProbe = { tcpSocket: { port: 80 } };
  spec.volumes = claimName && [{ name: "v", persistentVolumeClaim: { claimName } }];
  return object;
}

function database(more = {}) {
  const { spec, ...rest } = reader("db", "login");
  const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: storage }];
  return { ...rest, kind: "StatefulSet", spec: { ...spec, volumeClaimTemplates, ...more } };
}

async function dropClaim(cluster) {
  await waitFor(cluster, "pod/db-0", { for: "deleted" });
  await remove(cluster, "pvc/data-db-0", { wait: true });
}

Deno.test("an uninstall leaves a database's Secret for as long as its claim is there", async () => {
  const cluster = await sandbox.namespace();
  await release(cluster, "shop", [login, database(), secret("token"), reader("web", "token")]);
  const preview = await removeSet(cluster, "shop", { dryRun: true });
  assert(!JSON.stringify(await get(cluster, "secret/login")).includes("kept-for"));

  const report = await removeSet(cluster, "shop");
  assert.deepEqual(lines(report), lines(preview));
  assert.deepEqual(lines(report).toSorted(), [
    "deleted db",
    "deleted token",
    "deleted web",
    "skipped keelson-set-shop",
    "skipped login",
  ]);
  assert.match(warningsOf(report).join(), /data-db-0 stays.*delete that claim first/);
  assert.equal((await removeSet(cluster, "shop")).changed, false);
  assert.equal(atob((await get(cluster, "secret/login")).data.password), "generated");

  await dropClaim(cluster);
  assert.deepEqual(lines(await removeSet(cluster, "shop")), [
    "deleted login",
    "deleted keelson-set-shop",
  ]);
});

Deno.test("a reinstall finds the Secret that an uninstall left", async () => {
  const cluster = await sandbox.namespace();
  await release(cluster, "shop", [login, database()]);
  await scale(cluster, "sts/db", 0);
  await removeSet(cluster, "shop");
  assert.deepEqual(lines(await release(cluster, "shop", [login, database()])), [
    "unchanged login",
    "created db",
  ]);
});

Deno.test("an install cannot give a new password to the data that is left", async () => {
  for (const takeAway of [revert, (cluster) => removeSet(cluster, "shop")]) {
    const cluster = await sandbox.namespace();
    await takeAway(cluster, await release(cluster, "shop", [login, database()]));
    const input = [secret("login", { password: "another" }), database()];
    const { message } = await failureOf(release(cluster, "shop", input));
    assert.match(message, /It exists with other values. The data in .* data-db-0 stays/);
    assert.equal(atob((await get(cluster, "secret/login")).data.password), "generated");

    // Once it is installed again, the password can be rotated.
    await release(cluster, "shop", [
      secret("login", { password: "generated", user: "a" }),
      database(),
    ]);
    await release(cluster, "shop", input);
    assert.equal(atob((await get(cluster, "secret/login")).data.password), "another");
  }
});

Deno.test("the claims that a scale-down or a rename left behind count too", async () => {
  const cluster = await sandbox.namespace();
  await release(cluster, "shop", [login, database({ replicas: 2 })]);
  await release(cluster, "shop", [login, database()]);
  await release(cluster, "shop", [login, { ...database(), metadata: { name: "renamed" } }]);
  await removeSet(cluster, "shop");
  await remove(cluster, ["pvc/data-renamed-0", "pvc/data-db-0"], { wait: true });
  assert.match(warningsOf(await removeSet(cluster, "shop")).join(), /data-db-1 stays/);
});

Deno.test("an account that may not list claims keeps the Secret, and is told why", async () => {
  const admin = await sandbox.namespace();
  await apply(admin, [anchor, login, database()], { prune, wait: true });
  const resources = ["configmaps", "secrets", "statefulsets"];
  const { kubeconfig } = await sandbox.account(admin.namespace, [
    { apiGroups: ["", "apps"], resources, verbs: ["*"] },
  ]);
  await using cluster = await connect({ kubeconfig, namespace: admin.namespace });
  assert.match(warningsOf(await apply(cluster, anchor, { prune })).join(), /allow list on claims/);
  await survives(admin, "secret/login");
});

Deno.test("an account that cannot annotate the Secret deletes neither it nor its workload", async () => {
  const admin = await sandbox.namespace();
  await apply(admin, [anchor, login, database()], { prune, wait: true });
  const { kubeconfig } = await sandbox.account(admin.namespace, [
    { apiGroups: ["", "apps"], resources: ["*"], verbs: ["get", "list", "delete"] },
    { apiGroups: [""], resources: ["configmaps"], verbs: ["*"] },
  ]);
  await using cluster = await connect({ kubeconfig, namespace: admin.namespace });
  assert.match((await failureOf(removeSet(cluster, prune))).message, /cannot patch .*secrets/);
  await survives(admin, "secret/login");
  await survives(admin, "sts/db");
});

Deno.test("leave to delete a namespace is not enough for a Secret whose claim it holds", async () => {
  const cluster = await sandbox.namespace();
  const home = { apiVersion: "v1", kind: "Namespace", metadata: { name: cluster.namespace } };
  await apply(cluster, [home, login, database()], { prune, wait: true });
  await removeSet(cluster, prune, { allowDataLoss: ["Namespace"] });
  await survives(cluster, "secret/login");
  await survives(cluster, `ns/${cluster.namespace}`);
  const allowDataLoss = ["Namespace", "PersistentVolumeClaim"];
  assert(
    lines(await removeSet(cluster, prune, { allowDataLoss })).includes(
      `deleted ${cluster.namespace}`,
    ),
  );
});

for (const strategy of ["three-way", "server-side", "replace"]) {
  Deno.test(`a database that is switched off and on keeps its password under ${strategy}`, async () => {
    const cluster = await sandbox.namespace();
    const run = (...input) => apply(cluster, [anchor, ...input], { prune, strategy, wait: true });
    await run(login, database());
    await run(login);
    assert.equal((await run(login)).changed, false);
    assert.deepEqual(lines(await run()), ["unchanged anchor", "skipped login"]);
    for (const values of [{ password: "another" }, { pass: "generated" }]) {
      const { message } = await failureOf(run(secret("login", values), database()));
      assert.match(message, /It exists with other values/);
    }
    // As a YAML block gives it.
    const { stringData: _, ...bare } = login;
    await run({ ...bare, data: { password: `${btoa("generated")}\n` } }, database());
    assert.equal(atob((await get(cluster, "secret/login")).data.password), "generated");
  });
}

Deno.test("pruning leaves it too, though the run is cut off after the workload has gone", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin, cluster, proxy } = setting;
  await apply(admin, [anchor, login, database()], { prune, wait: true });
  proxy.intercept = ({ method }) =>
    method === "DELETE" ? { status: 403, carriedOut: true } : "pass";
  await failureOf(apply(cluster, anchor, { prune }));
  await waitFor(admin, "sts/db", { for: "deleted" });

  assert.deepEqual(lines(await apply(admin, anchor, { prune })), [
    "unchanged anchor",
    "skipped login",
  ]);
  await dropClaim(admin);
  assert.deepEqual(lines(await apply(admin, anchor, { prune })), [
    "unchanged anchor",
    "deleted login",
  ]);
});

Deno.test("what a revert left for its claim is not taken by the next uninstall", async () => {
  const cluster = await sandbox.namespace();
  await revert(cluster, await release(cluster, "shop", [login, database()]));
  await removeSet(cluster, "shop");
  await survives(cluster, "secret/login");
});

Deno.test("a Secret is pruned if the claim goes on with a workload that does without it", async () => {
  const cluster = await sandbox.namespace();
  const rest = [claim, secret("token"), reader("web", "token", "files")];
  await apply(cluster, [...rest, login, reader("worker", "login", "files")], { prune, wait: true });
  assert.deepEqual(lines(await apply(cluster, rest, { prune })).slice(3), [
    "deleted worker",
    "deleted login",
  ]);
});

for (
  const [kind, input] of Object.entries({
    PersistentVolumeClaim: [claim, reader("db", "login", "files")],
    StatefulSet: [database({ persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } })],
  })
) {
  Deno.test(`the Secret goes with the data if data loss is allowed for ${kind}`, async () => {
    const cluster = await sandbox.namespace();
    await apply(cluster, [login, ...input], { prune, wait: true });
    const report = await removeSet(cluster, prune, { allowDataLoss: [kind] });
    assert(lines(report).includes("deleted login"));
    assert.deepEqual(lines(report).filter((line) => line.startsWith("skipped")), []);
  });
}
