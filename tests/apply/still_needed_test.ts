// No deletion that Keelson decides on takes what is in use, or data that an object owns.
import assert from "node:assert/strict";
import { apply, connect, get, list, patch, remove, removeSet, revert } from "../../mod.ts";
import { throughProxy } from "../lock/support.ts";
import { eventually } from "../support/eventually.ts";
import { configMap, crd, deployment, failureOf, secret } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import { anchor, lines, prune, survives } from "./prune_support.ts";
import { thing } from "./revert_support.ts";
import { warningsOf } from "./round_trip.ts";

const sandbox = useSandbox();
Deno.test.beforeAll(async () => void await apply(sandbox.cluster, crd("Thing")));

const storage = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
const claim = (name, spec = {}) => ({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name },
  spec: { ...storage, ...spec },
});
const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "robot" } };
const CLAIMS = { allowDataLoss: ["PersistentVolumeClaim"] };

function web(spec, options = {}) {
  const object = deployment("web", options);
  Object.assign(object.spec.template.spec, spec);
  object.spec.template.spec.containers[0].readinessProbe = { tcpSocket: { port: 80 } };
  return object;
}
const reading = (name, options?) => web({ volumes: [{ name: "v", configMap: { name } }] }, options);

function database(replicas, policy) {
  const { spec, ...rest } = web({}, { replicas });
  const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: storage }];
  const more = { replicas, volumeClaimTemplates, persistentVolumeClaimRetentionPolicy: policy };
  return { ...rest, kind: "StatefulSet", spec: { ...spec, ...more } };
}

async function adopt(cluster, owner, dependent) {
  const { apiVersion, kind, metadata: { name, uid } } = await get(cluster, owner);
  const metadata = { ownerReferences: [{ apiVersion, kind, name, uid }] };
  await patch(cluster, dependent, { metadata }, { type: "merge" });
}

Deno.test("what a workload that stays still names is not pruned, until it lets go", async () => {
  const cluster = await sandbox.namespace();
  const user = web({
    serviceAccountName: "robot",
    volumes: [
      { name: "a", secret: { secretName: "login" } },
      { name: "b", persistentVolumeClaim: { claimName: "data" } },
      { name: "c", configMap: { name: "extra", optional: true } },
    ],
  }, { replicas: 0 });
  const options = { prune, ...CLAIMS };
  await apply(
    cluster,
    [user, secret("login"), claim("data"), account, configMap("extra")],
    options,
  );
  const report = await apply(cluster, user, options);
  assert.deepEqual(lines(report).slice(1).sort(), [
    "deleted extra",
    "skipped data",
    "skipped login",
    "skipped robot",
  ]);
  assert.match(warningsOf(report)[0], /Not pruned. Deployment .*web still needs it/);
  assert(lines(await apply(cluster, web({}, { replicas: 0 }), options)).includes("deleted login"));
});

Deno.test("what the old pods of an unfinished rollout need is not pruned", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [configMap("v1"), reading("v1")], { prune, wait: true });
  const stuck = [configMap("v2"), reading("v2", { simulate: "not-ready" })];
  for (const _ of [1, 2]) {
    assert.match(warningsOf(await apply(cluster, stuck, { prune }))[0], /A pod of .* still needs/);
  }
  const good = await apply(cluster, [configMap("v2"), reading("v2")], { prune, wait: true });
  assert.equal(lines(good).at(-1), "deleted v1");
});

Deno.test("an uninstall leaves what a spared workload needs", async () => {
  const cluster = await sandbox.namespace();
  const kept = reading("settings");
  kept.metadata.annotations = { "helm.sh/resource-policy": "keep" };
  await apply(cluster, [configMap("settings"), kept, anchor], { prune });
  assert.deepEqual(lines(await removeSet(cluster, prune)).slice(0, 3), [
    "skipped web",
    "deleted anchor",
    "skipped settings",
  ]);
});

Deno.test("a run whose write is undone while it waits fails, and prunes nothing", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [configMap("v1"), reading("v1")], { prune, wait: true });
  const next = [configMap("v2"), reading("v2", { simulate: "not-ready" })];
  const failure = failureOf(apply(cluster, next, { prune, atomic: true }));
  await eventually(async () => assert.equal((await list(cluster, "rs")).length, 2));
  await sandbox.kubectl(["rollout", "undo", "deploy/web", "-n", cluster.namespace], {
    check: true,
  });
  assert.match((await failure).message, /Another writer has undone what this run wrote/);
  await survives(cluster, "cm/v1");
});

Deno.test("what owns a claim, even through others, is guarded as the claim is", async () => {
  const cluster = await sandbox.namespace();
  const created = await apply(cluster, [anchor, thing("db")], { prune });
  await apply(cluster, [thing("instance"), claim("data")]);
  await adopt(cluster, "thing/db", "thing/instance");
  await adopt(cluster, "thing/instance", "pvc/data");
  const reports = [
    await apply(cluster, anchor, { prune }),
    await removeSet(cluster, prune),
    await revert(cluster, created),
  ];
  for (const report of reports) {
    assert.match(warningsOf(report)[0], /It owns PersistentVolumeClaim .*data, so deleting it/);
  }
  await survives(cluster, "thing/db");
  assert.equal(lines(await apply(cluster, anchor, { prune, ...CLAIMS })).at(-1), "deleted db");
});

Deno.test("a custom resource stays while a workload needs the Secret that it owns", async () => {
  const cluster = await sandbox.namespace();
  const user = web({ imagePullSecrets: [{ name: "made" }] }, { replicas: 0 });
  await apply(cluster, [user, thing("maker")], { prune });
  await apply(cluster, secret("made"));
  await adopt(cluster, "thing/maker", "secret/made");
  assert.match(warningsOf(await apply(cluster, user, { prune }))[0], /It owns Secret made/);
});

Deno.test("neither an owner of data nor a claim in use is re-created", async () => {
  const cluster = await sandbox.namespace();
  const frozen = (v) => ({ ...configMap("frozen", { v }), immutable: true });
  const user = web({ volumes: [{ name: "v", persistentVolumeClaim: { claimName: "data" } }] });
  await apply(cluster, [frozen("1"), claim("data"), user]);
  await adopt(cluster, "cm/frozen", "pvc/data");
  await assert.rejects(apply(cluster, frozen("2"), { recreate: true }), /It owns Persistent/);
  const other = claim("data", { accessModes: ["ReadWriteMany"] });
  await assert.rejects(apply(cluster, [other, user], { recreate: true, ...CLAIMS }), /still needs/);
  await survives(cluster, "pvc/data");
});

Deno.test("an account that may not list claims prunes all but custom resources, and is told why", async () => {
  const admin = await sandbox.namespace();
  const { kubeconfig } = await sandbox.account(admin.namespace, [{
    apiGroups: ["", "example.com"],
    resources: ["configmaps", "things"],
    verbs: ["get", "create", "patch", "delete"],
  }]);
  using cluster = await connect({ kubeconfig });
  await apply(cluster, [anchor, configMap("old"), thing("db")], { prune });
  const report = await apply(cluster, anchor, { prune });
  assert.deepEqual(lines(report), ["unchanged anchor", "skipped db", "deleted old"]);
  assert.match(warningsOf(report)[0], /permission to list persistentvolumeclaims/);
});

Deno.test("the guards cost no request on a run that deletes nothing", async () => {
  await using setting = await throughProxy(sandbox);
  const { cluster, proxy } = setting;
  await apply(cluster, [thing("db"), reading("v1")], { prune });
  proxy.requests.length = 0;
  await apply(cluster, [thing("db", { size: 2 }), reading("v2")], { prune });
  assert.deepEqual(
    proxy.requests.filter(({ path }) => !/things|deploy|keelson-set/.test(path)),
    [],
  );
});

Deno.test("a scale-down that deletes claims needs consent, in an apply and in a revert", async () => {
  const cluster = await sandbox.namespace();
  const policy = { whenScaled: "Delete" };
  const size = async () => (await get(cluster, "sts/web")).spec.replicas;
  await apply(cluster, database(1, policy));
  const grown = await apply(cluster, database(3, policy));
  for (const replicas of [undefined, 2]) {
    await assert.rejects(apply(cluster, database(replicas, policy)), /claims .*data-web-2: to acc/);
  }
  assert.match(warningsOf(await revert(cluster, grown))[0], /Left at its present size/);
  assert.equal(await size(), 3);
  await apply(cluster, database(1, policy), CLAIMS);
  assert.equal(await size(), 1);
});

Deno.test("an object that was read stands for its uid, in remove and in apply", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, configMap("a"));
  const listed = await list(cluster, "cm/a");
  await remove(cluster, "cm/a");
  await apply(cluster, configMap("a", { by: "another" }));
  assert.deepEqual(lines(await remove(cluster, listed)), ["unchanged a"]);
  await assert.rejects(apply(cluster, listed), /has been replaced since this copy was read/);
  assert.deepEqual((await get(cluster, "cm/a")).data, { by: "another" });
  // A backup is restored over a namesake.
  assert.deepEqual(lines(await apply(cluster, structuredClone(listed))), ["updated a"]);
});

for (const strategy of ["three-way", "server-side", "patch", "replace"]) {
  Deno.test(`a stale copy cannot bring back a rotated password under ${strategy}`, async () => {
    const cluster = await sandbox.namespace();
    const options = { strategy, forceConflicts: strategy === "server-side" };
    await apply(cluster, secret("db", { password: "old", user: "a" }), options);
    const copy = structuredClone(await get(cluster, "secret/db"));
    await patch(cluster, "secret/db", { stringData: { password: "new" } });
    copy.data.user = btoa("b");
    await assert.rejects(apply(cluster, copy, options), /has changed since .* use update/);
    const fresh = await get(cluster, "secret/db");
    assert.equal(fresh.data.password, btoa("new"));
    fresh.data.user = btoa("b");
    assert((await apply(cluster, fresh, options)).changed);
    assert(!(await apply(cluster, fresh, options)).changed);
  });
}
