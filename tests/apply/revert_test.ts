import assert from "node:assert/strict";
import { inspect } from "node:util";
import { mapConcurrently } from "../../lib/core/concurrency.ts";
import { apply, connect, get, patch, remove, revert } from "../../mod.ts";
import { throughProxy } from "../lock/support.ts";
import { shortBackoffs } from "../support/clock.ts";
import {
  actions,
  configMap,
  crd,
  deployment,
  failureOf,
  job,
  secret,
  service,
} from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import { anchor, lines, prune, recorded, survives } from "./prune_support.ts";
import { releases, snapshot, STRATEGIES, thing } from "./revert_support.ts";
import { RIVAL, roundTrip, warningsOf } from "./round_trip.ts";
import { unreliable } from "./unreliable.ts";

const sandbox = useSandbox({ controllers: false });
Deno.test.beforeAll(async () => void await apply(sandbox.cluster, crd("Thing")));

const SEEDS = 4;
const REFUSAL = { status: 403, body: { kind: "Status", message: "not today" } };
const isWrite = ({ method }) => method !== "GET";

const seeds = (from) => Array.from({ length: SEEDS }, (_, i) => from + i);

for (const [i, strategy] of STRATEGIES.entries()) {
  Deno.test(`revert restores the state before a ${strategy} apply, and keeps a rival's fields`, async () => {
    await mapConcurrently(seeds(1000 * i + 1), 4, (seed) => roundTrip(sandbox, seed, strategy));
  });

  Deno.test(`so it does after a ${strategy} apply with a fifth of all requests faulty`, async () => {
    using _ = shortBackoffs();
    await mapConcurrently(
      seeds(1000 * i + 501),
      4,
      (seed) => roundTrip(sandbox, seed, strategy, unreliable),
    );
  });
}

Deno.test("after a revert, server-side apply can drop and change what came back", async () => {
  const cluster = await sandbox.namespace();
  const options = { strategy: "server-side", prune };
  await apply(cluster, [configMap("a", { x: "1", y: "1" }), configMap("b", { x: "1" })], options);
  await revert(cluster, await apply(cluster, configMap("a", { x: "2" }), options));
  await apply(cluster, [configMap("a", { x: "3" }), configMap("b", { z: "1" })], options);
  for (const [name, data] of [["a", { x: "3" }], ["b", { z: "1" }]]) {
    const live = await get(cluster, `cm/${name}`);
    assert.deepEqual(live.data, data);
    assert.deepEqual(live.metadata.managedFields.map(({ manager }) => manager), ["keelson"]);
  }
});

Deno.test("what a rival has set, deleted or replaced since stays so, with a warning", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [secret("set", { x: "1", y: "1" }), configMap("gone"), configMap("old")], {
    prune,
  });
  const next = [secret("set", { x: "2", y: "2" }), configMap("gone", {}), configMap("new")];
  const report = await apply(cluster, next, { prune });
  await patch(cluster, "secret/set", { stringData: { x: "3" } }, RIVAL);
  await remove(cluster, ["cm/gone", "cm/new"]);
  await apply(cluster, [configMap("new"), configMap("old", { by: "rival" })], RIVAL);

  assert.deepEqual(warningsOf(await revert(cluster, report)), [
    "Not reverted, as another writer changed it: data.x",
    "Another writer has deleted it since",
    "Another writer has replaced it since",
    "Another writer has created it again since",
  ]);
  assert.deepEqual((await get(cluster, "secret/set")).data, { x: btoa("3"), y: btoa("1") });
  assert.equal(await get(cluster, "cm/gone"), undefined);
  assert.deepEqual((await get(cluster, "cm/old")).data, { by: "rival" });
  await survives(cluster, "cm/new");
});

Deno.test("a created object stays if a rival has put data in it", async () => {
  const cluster = await sandbox.namespace();
  const report = await apply(cluster, [secret("filled", {}), configMap("labelled")]);
  await patch(cluster, "secret/filled", { stringData: { key: "the-rival's" } });
  await patch(cluster, "cm/labelled", { metadata: { labels: { seen: "yes" } } });
  const reverted = await revert(cluster, report);
  assert.deepEqual(actions(reverted), ["skipped", "deleted"]);
  assert.deepEqual(warningsOf(reverted), ["Not deleted. Another writer has since put data in it"]);
});

Deno.test("a repeated revert leaves a later release alone", async () => {
  const cluster = await sandbox.namespace();
  const [first, second] = releases();
  await apply(cluster, first, { prune });
  const report = await apply(cluster, second, { prune });
  await revert(cluster, report);
  await apply(cluster, second, { prune });
  const later = await snapshot(cluster);
  assert.equal((await revert(cluster, report)).changed, false);
  assert.deepEqual(await snapshot(cluster), later);
});

Deno.test("runs that are reverted newest first are all undone, though one pruned another's work", async () => {
  const cluster = await sandbox.namespace();
  const first = [anchor, configMap("changed", { v: "1" })];
  await apply(cluster, first, { prune });
  const older = await apply(
    cluster,
    [anchor, configMap("changed", { v: "2" }), configMap("added")],
    { prune },
  );
  await revert(cluster, await apply(cluster, anchor, { prune }));
  const reverted = await revert(cluster, older);
  assert.deepEqual(lines(reverted), ["updated changed", "deleted added"]);
  assert.deepEqual(warningsOf(reverted), []);
  assert.equal((await apply(cluster, first, { prune })).changed, false);
});

Deno.test("a dry run of a revert predicts it, and neither shows a Secret's values", async () => {
  const cluster = await sandbox.namespace();
  const [first, second] = releases();
  await apply(cluster, first, { prune });
  const report = await apply(cluster, second, { prune });
  const released = await snapshot(cluster);
  const events = [];
  const onEvent = (event) => events.push(event);
  const preview = await revert(cluster, report, { dryRun: true, wait: true, onEvent });
  assert.deepEqual(await snapshot(cluster), released);
  const real = await revert(cluster, report, { onEvent });
  assert.deepEqual(lines(preview), lines(real));
  assert.deepEqual(lines(real), [
    "updated login",
    "updated settings",
    "updated web",
    "updated web",
    "deleted added",
    "created dropped",
  ]);
  const shown = inspect([report, preview, real, events], { depth: Infinity, showHidden: true });
  for (const value of ["first-password", "second-password", "second-token"]) {
    assert(!shown.includes(value) && !shown.includes(btoa(value)), value);
  }
});

Deno.test("a copy of a report is refused, and that of a dry run has nothing to undo", async () => {
  const cluster = await sandbox.namespace();
  const preview = await apply(cluster, anchor, { dryRun: true, prune });
  const report = await apply(cluster, anchor, { prune });
  const others = [JSON.parse(JSON.stringify(report)), { ...report }, undefined, "report"];
  for (const other of others) {
    await assert.rejects(revert(cluster, other), { name: "InputError", message: /Secret values/ });
  }
  assert.deepEqual((await revert(cluster, preview)).results, []);
  await survives(cluster, "cm/anchor");
});

Deno.test("a report is reverted through another address of its cluster, but on no other", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin, cluster, proxy } = setting;
  const report = await apply(admin, anchor);
  proxy.intercept = ({ path }) =>
    path.endsWith("/anchor")
      ? { edit: (body) => ({ ...body, metadata: { ...body.metadata, uid: "other" } }) }
      : "pass";
  await assert.rejects(revert(cluster, report), /none of its objects is here/);
  proxy.intercept = undefined;
  assert.deepEqual(lines(await revert(cluster, report)), ["deleted anchor"]);
});

Deno.test("reverting a first install leaves only what holds data, until that is allowed", async () => {
  const cluster = await sandbox.namespace();
  const claim = {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "data" },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  };
  const report = await apply(cluster, [anchor, claim, job("migrate")], { prune });
  const reverted = await revert(cluster, report);
  assert.deepEqual(actions(reverted), ["deleted", "skipped", "deleted"]);
  assert.match(
    warningsOf(reverted).join("\n"),
    /would lose its data.*\n.*while it ran is not undone/,
  );
  assert.deepEqual(await recorded(cluster), ["data"]);

  const allowDataLoss = ["PersistentVolumeClaim"];
  const rest = await revert(cluster, report, { allowDataLoss });
  assert.deepEqual(actions(rest), ["unchanged", "deleted", "unchanged"]);
  assert.equal(await get(cluster, `cm/keelson-set-${prune}`), undefined);
});

Deno.test("re-created and pruned objects come back, with a word on what cannot", async () => {
  const cluster = await sandbox.namespace();
  const frozen = (data) => ({ ...configMap("frozen", data), immutable: true });
  const first = [
    frozen({ v: "1" }),
    job("migrate"),
    service("web", {}),
    crd("Gadget"),
  ];
  const options = { prune, recreate: true, allowDataLoss: ["CustomResourceDefinition"] };
  const spec = job("done").spec.template.spec;
  const done = { apiVersion: "v1", kind: "Pod", metadata: { name: "done" }, spec };
  await apply(cluster, [...first, done], options);
  await patch(cluster, done, { status: { phase: "Succeeded" } }, { subresource: "status" });
  const { clusterIP } = (await get(cluster, "svc/web")).spec;
  const second = [frozen({ v: "2" }), job("migrate", { image: "app:2" })];
  const reverted = await revert(cluster, await apply(cluster, second, options));
  assert.deepEqual(actions(reverted), ["replaced", "replaced", "unchanged", "created", "created"]);
  assert.match(
    warningsOf(reverted).join("\n"),
    /starts afresh\n.*would run again\n.*cannot bring back/,
  );
  assert.equal((await get(cluster, "svc/web")).spec.clusterIP, clusterIP);
  assert.equal((await apply(cluster, first, options)).changed, false);
});

Deno.test("a token comes back after its account, and only with an account that it is good for", async () => {
  const cluster = await sandbox.namespace();
  const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "ci" } };
  const { uid } = (await apply(cluster, account, { prune })).results[0].object.metadata;
  const named = { "kubernetes.io/service-account.name": "ci" };
  const annotations = { ...named, "kubernetes.io/service-account.uid": uid };
  const token = {
    ...secret("token", { token: "signed" }),
    metadata: { name: "token", annotations },
    type: "kubernetes.io/service-account-token",
  };
  await apply(cluster, [account, token], { prune });
  await revert(cluster, await apply(cluster, account, { prune }));
  assert.equal((await get(cluster, "secret/token")).data.token, btoa("signed"));

  await revert(cluster, await apply(cluster, anchor, { prune }));
  const { data, metadata } = await get(cluster, "secret/token");
  assert.deepEqual([data, metadata.annotations["kubernetes.io/service-account.uid"]], [
    undefined,
    undefined,
  ]);
  assert.ok(
    Number(metadata.resourceVersion) >
      Number((await get(cluster, "sa/ci")).metadata.resourceVersion),
  );
});

Deno.test("a revert brings back the fields that the run's change to a CRD had hidden", async () => {
  const cluster = await sandbox.namespace();
  const release = (field, ...names) => {
    const spec = { type: "object", required: [field], properties: { [field]: { type: "string" } } };
    const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
    const dial = (name) => ({ ...thing(name, { [field]: name }), kind: "Dial" });
    return [crd("Dial", undefined, { schema }), ...names.map(dial)];
  };
  await apply(cluster, release("size", "changed", "pruned"), { prune });
  const report = await apply(cluster, release("capacity", "changed", "added"), { prune });
  assert.deepEqual(warningsOf(await revert(cluster, report)), []);
  const specs = Object.values(await snapshot(cluster, "dials")).map(({ spec }) => spec);
  assert.deepEqual(specs, [{ size: "changed" }, { size: "pruned" }]);
});

Deno.test("a revert puts back a stored null, and removes a field of any name", async () => {
  const cluster = await sandbox.namespace();
  const options = { strategy: "replace" };
  await apply(cluster, thing("a", { limit: null }), options);
  const expected = await snapshot(cluster, "things");
  assert.deepEqual(expected["Thing/a"].spec, { limit: null });
  const next = { ...thing("a", { limit: 1 }), "constructor": 1, "a/b~c": 1 };
  await revert(cluster, await apply(cluster, next, options));
  assert.deepEqual(await snapshot(cluster, "things"), expected);
});

Deno.test("a revert that falls short says what is left in which state, and can be resumed", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin, cluster, proxy } = setting;
  const [first, second] = releases();
  await apply(admin, first, { prune });
  const report = await apply(admin, second, { prune });
  proxy.intercept = (request) =>
    isWrite(request) && /configmaps(\/settings|\/added)?$/.test(request.path) ? REFUSAL : "pass";
  const foreseen = await failureOf(revert(cluster, report, { dryRun: true }));
  assert.doesNotMatch(foreseen.message, /Left/);
  const { message } = await failureOf(revert(cluster, report));
  assert.match(
    message,
    /settings is as the run wrote it\n.*added is as the run created it\n.*dropped is deleted$/,
  );
  assert.deepEqual(await recorded(admin), ["added", "dropped", "login", "settings", "web", "web"]);
  proxy.intercept = undefined;
  await revert(cluster, report);
  assert.equal((await apply(admin, first, { prune })).changed, false);
});

Deno.test("a Secret stays while a workload that could not be put back needs it", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin, cluster, proxy } = setting;
  await apply(admin, deployment("web"));
  const next = deployment("web");
  next.spec.template.spec.containers[0].envFrom = [{ secretRef: { name: "new" } }];
  const report = await apply(admin, [secret("new"), next]);
  proxy.intercept = ({ method }) => method === "PATCH" ? REFUSAL : "pass";
  assert.deepEqual(actions((await failureOf(revert(cluster, report))).report), [
    "skipped",
    "failed",
  ]);
  await survives(admin, "secret/new");
});

Deno.test("a write with no answer is undone if it arrived, and kept out if it comes late", async () => {
  for (const arrives of ["early", "late"]) {
    await using setting = await throughProxy(sandbox);
    const { admin, cluster, proxy } = setting;
    await apply(admin, configMap("a", { v: "1" }));
    const stop = new AbortController();
    let send;
    proxy.intercept = async ({ method, path, query, body, headers }) => {
      if (method === "GET") return "pass";
      send = () =>
        admin.request(path, { method, query, body, contentType: headers["content-type"] });
      if (arrives === "early") await send();
      stop.abort();
      return "hang";
    };
    const { report } = await failureOf(
      apply(cluster, configMap("a", { v: "2" }), { signal: stop.signal }),
    );
    await revert(admin, report);
    if (arrives === "late") await assert.rejects(send(), { status: 409 });
    assert.deepEqual((await get(admin, "cm/a")).data, { v: "1" });
  }
});

Deno.test("a revert needs no permission beyond those of the apply", async () => {
  const admin = await sandbox.namespace();
  const verbs = ["get", "create", "patch", "delete"];
  const rule = { apiGroups: ["", "apps"], resources: ["*"], verbs };
  const { kubeconfig } = await sandbox.account(admin.namespace, [rule]);
  using cluster = await connect({ kubeconfig });
  const [first, second] = releases();
  await apply(cluster, first, { prune });
  await revert(cluster, await apply(cluster, second, { prune }));
  assert.equal((await apply(cluster, first, { prune })).changed, false);
});
