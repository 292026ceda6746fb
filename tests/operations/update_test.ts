import assert from "node:assert/strict";
import { annotate, label, setImage, update } from "../../lib/operations/mod.ts";
import {
  apply,
  computeApplyPatch,
  connect,
  InputError,
  list,
  patch,
  remove,
  restart,
  rollback,
  scale,
  TimeoutError,
} from "../../mod.ts";
import { shortBackoffs } from "../support/clock.ts";
import { actions, configMap, crd, deployment, failureOf, job, secret } from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { dropFirstReply, pod, read, rule, stateOf, workload } from "./support.ts";

shortBackoffs();
const sandbox = useSandbox({ controllers: false });

const increment = ({ data }) => void (data.count = String(Number(data.count) + 1));
const countIn = async (cluster) => (await read(cluster, "cm/counter")).data.count;
const kubectl = (cluster, line) =>
  sandbox.kubectl([...line.split(" "), "-n", cluster.namespace], { check: true });

async function withCounter() {
  const cluster = await sandbox.namespace();
  await apply(cluster, configMap("counter", { count: "0" }));
  return cluster;
}

Deno.test("concurrent updates of one counter lose nothing", async () => {
  const cluster = await withCounter();
  for (const [calls, total] of [[10, "10"], [25, "35"]]) {
    const reports = await Promise.all(
      Array.from({ length: calls }, () => update(cluster, "cm/counter", increment)),
    );
    assert.equal(await countIn(cluster), total);
    assert.equal(
      new Set(reports.map(({ results }) => results[0].diff.after.data.count)).size,
      calls,
    );
  }
});

Deno.test("update starts over after a rival's write, and keeps both changes", async () => {
  const cluster = await withCounter();
  const stale = await read(cluster, "cm/counter");
  await patch(cluster, stale, { data: { count: "5" } });
  const seen = [];
  const { results: [{ diff }] } = await update(cluster, stale, async (object) => {
    if (seen.push(object.data.count) === 1) {
      await patch(cluster, stale, { data: { count: "7", rival: "yes" } });
    }
    increment(object);
  });
  assert.deepEqual(seen, ["5", "7"]);
  assert.deepEqual(diff, { before: { data: { count: "7" } }, after: { data: { count: "8" } } });
  assert.deepEqual((await read(cluster, stale)).data, { count: "8", rival: "yes" });
});

Deno.test("update takes an altered object or a new one, and writes only a difference", async () => {
  const admin = await withCounter();
  const account = await sandbox.account(admin.namespace, [rule("", "configmaps", "get patch")]);
  await using proxy = await startProxy(account);
  await using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  const dataAfter = async (change, options?) => {
    const { changed } = await update(cluster, "cm/counter", change, options);
    return [changed, (await read(admin, "cm/counter")).data];
  };
  assert.deepEqual(await dataAfter(() => {}), [false, { count: "0" }]);
  assert.deepEqual(await dataAfter((map) => ({ ...map })), [false, { count: "0" }]);
  assert(proxy.requests.every(({ method }) => method === "GET"));
  assert.deepEqual(await dataAfter(increment, { dryRun: true }), [true, { count: "0" }]);
  assert.deepEqual(await dataAfter((map) => ({ ...map, data: { a: "1" } })), [true, { a: "1" }]);
  assert.deepEqual(await dataAfter((map) => map.data = { b: "2", c: "3" }), [true, {
    b: "2",
    c: "3",
  }]);
  assert.deepEqual(await dataAfter(({ data }) => delete data.b), [true, { c: "3" }]);
  assert.deepEqual(await dataAfter(({ data }) => data.c = null), [true, undefined]);
});

Deno.test("update writes nothing for a slip in the function", async () => {
  const cluster = await sandbox.namespace();
  const { results: [{ object: before }] } = await apply(
    cluster,
    deployment("web", { replicas: 3 }),
  );
  const slips = [
    [({ spec }) => spec.replicas += spec.missing, /spec.replicas is NaN/],
    [({ spec }) => spec.replicaz = 2, /unknown field "spec.replicaz"/],
    [() => ({ spec: { replicas: 2 } }), /alter the object or return all of it/],
    [({ metadata }) => metadata.name = "other", /name/],
  ];
  for (const [slip, message] of slips) {
    assert.match((await failureOf(update(cluster, "deploy/web", slip))).message, message);
  }
  await assert.rejects(update(cluster, "deploy/web", ({ sepc }) => sepc.paused), TypeError);
  await assert.rejects(update(cluster, "deploy/web", { spec: {} }), /expected a function/);
  await assert.rejects(update(cluster, "deploy", () => {}), /needs a name or a selector/);
  assert.equal((await failureOf(update(cluster, "deploy/none", () => {}))).cause.status, 404);
  const endless = update(cluster, "deploy/web", () => new Promise(() => {}), { timeout: "1s" });
  assert((await failureOf(endless)).cause instanceof TimeoutError);
  assert.deepEqual(await read(cluster, "deploy/web"), before);
});

Deno.test("update shows a Secret's values to the function alone", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, secret("db", { password: "old-hunter2" }));
  const report = await update(cluster, "secret/db", (db) => {
    db.stringData = { password: atob(db.data.password).replace("old", "new") };
  });
  assert.deepEqual((await read(cluster, "secret/db")).data, { password: btoa("new-hunter2") });
  const same = (db) => void (db.stringData = { password: "new-hunter2" });
  assert.deepEqual([report.changed, (await update(cluster, "secret/db", same)).changed], [
    true,
    false,
  ]);
  const error = await failureOf(update(cluster, "secret/db", (db) => {
    db.data.password = "not base64: hunter2";
  }));
  const shown = JSON.stringify([report, error.message, error.report]);
  for (const value of ["hunter2", btoa("old-hunter2"), btoa("new-hunter2")]) {
    assert(!shown.includes(value), shown);
  }
});

Deno.test("update refuses a status that the server would ignore, and reports any other", async () => {
  const cluster = await sandbox.namespace();
  const note = { apiVersion: "example.com/v1", kind: "Note", metadata: { name: "a" } };
  await apply(cluster, [crd("Note"), { ...note, big: 2n ** 60n + 1n }, deployment("web")]);
  const { report: { results } } = await failureOf(
    update(cluster, [note, "deploy/web"], (object) => {
      object.status = { ...object.status, replicas: 4 };
    }),
  );
  assert.deepEqual(results.map(({ action }) => action), ["updated", "failed"]);
  assert.deepEqual(results[0].diff.after, { status: { replicas: 4 } });
  assert.match(results[1].error.message, /ignores status/);
  assert.equal((await read(cluster, note)).big, 2n ** 60n + 1n);
});

Deno.test("a lost reply never makes an update happen twice", async () => {
  const admin = await withCounter();
  await using proxy = await startProxy(sandbox, { intercept: dropFirstReply("PATCH") });
  await using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: admin.namespace });
  const { changed, results } = await update(cluster, "cm/counter", increment);
  assert.deepEqual([changed, await countIn(admin)], [true, "1"]);
  assert.match(results[0].warnings[0], /reply was lost/);

  const rivalBetween = (verdict, body) => {
    let patches = 0;
    return async ({ method }) => {
      if (method !== "PATCH") return;
      if (++patches === 1) return verdict;
      if (patches === 2) await patch(admin, "cm/counter", body);
    };
  };
  proxy.intercept = rivalBetween("reset", { data: { other: "field" } });
  await update(cluster, "cm/counter", increment);
  assert.equal(await countIn(admin), "2");

  proxy.intercept = rivalBetween("drop-reply", { data: { count: "10" } });
  const { message } = await failureOf(update(cluster, "cm/counter", increment));
  assert.match(message, /Cannot tell whether ConfigMap .*counter was updated/);
  assert.equal(await countIn(admin), "10");

  proxy.intercept = rivalBetween("drop-reply", { metadata: { labels: { team: "rival" } } });
  const labelled = await label(cluster, "cm/counter", { team: "shop" });
  assert.deepEqual(labelled.results[0].object.metadata.labels, { team: "shop" });
});

Deno.test("update skips a selected object that is deleted or stops matching meanwhile", async () => {
  const cluster = await sandbox.namespace();
  const labels = { pick: "me" };
  await apply(cluster, ["a", "b", "c"].map((name) => configMap(name, { count: "0" }, { labels })));
  const report = await update(cluster, { kind: "cm", labelSelector: labels }, async (object) => {
    if (object.metadata.name === "a") await remove(cluster, object);
    if (object.metadata.name === "b") await label(cluster, object, { pick: null });
    increment(object);
  });
  assert.deepEqual(actions(report), ["skipped", "skipped", "updated"]);
  assert.deepEqual((await list(cluster, "cm")).map(({ data }) => data.count), ["0", "1"]);
});

Deno.test("label, annotate and setImage end where kubectl does, and repeats change nothing", async () => {
  const cronJob = {
    apiVersion: "batch/v1",
    kind: "CronJob",
    metadata: { name: "a" },
    spec: { schedule: "0 0 1 1 *", jobTemplate: { spec: job("a").spec } },
  };
  const web = deployment("a");
  web.spec.template.spec.initContainers = [{ name: "setup", image: "setup:1" }];
  const objects = [web, workload("StatefulSet", "a"), cronJob, pod("a")];
  const targets = ["deploy/a", "sts/a", "cronjob/a", "pod/a"];
  const [ours, theirs] = [await sandbox.namespace(), await sandbox.namespace()];
  const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } };
  for (const cluster of [ours, theirs]) {
    await apply(cluster, [account, ...objects.map((one) => structuredClone(one))]);
    await kubectl(cluster, `label ${targets.join(" ")} old=1 kept=1`);
  }
  const steps = [
    [label, { "example.com/a": "b", old: null, kept: "" }, "label", "example.com/a=b old- kept="],
    [annotate, { note: "é=1,2", none: null }, "annotate", "note=é=1,2 none-"],
    [setImage, { "*": "app:2" }, "set image", "*=app:2"],
    [setImage, { main: "app@sha256:12" }, "set image", "main=app@sha256:12"],
  ];
  for (const [call, changes, verb, words] of steps) {
    assert.deepEqual(actions(await call(ours, targets, changes)), Array(4).fill("updated"));
    assert.equal((await call(ours, targets, changes)).changed, false);
    const overwrite = call === setImage ? "" : " --overwrite";
    await kubectl(theirs, `${verb} ${targets.join(" ")} ${words}${overwrite}`);
  }
  for (const target of targets) {
    const [a, b] = [stateOf(await read(ours, target)), stateOf(await read(theirs, target))];
    // A pod's token volume has a random name.
    const plain = (state) => JSON.stringify(state).replace(/kube-api-access-\w+/g, "");
    assert.equal(plain(a), plain(b));
  }
});

Deno.test("label and setImage say why they refuse an object, and go on with the others", async () => {
  const cluster = await sandbox.namespace();
  const onDelete = workload("DaemonSet", "agent");
  onDelete.spec.updateStrategy = { type: "OnDelete" };
  await apply(cluster, [configMap("a", {}, { labels: { team: "x" } }), configMap("b"), onDelete]);
  const kept = await failureOf(
    label(cluster, ["cm/a", "cm/b"], { team: "y" }, { overwrite: false }),
  );
  assert.deepEqual(actions(kept.report), ["failed", "updated"]);
  assert.match(kept.message, /team has another value, and overwrite is off/);
  assert.equal((await annotate(cluster, "cm/b", { none: null })).changed, false);

  const { message } = await failureOf(setImage(cluster, ["ds/agent", "cm/a"], { mian: "app:2" }));
  assert.match(message, /no container "mian"; expected main\n.*it has no pod template/);
  const { results } = await setImage(cluster, "ds/agent", { main: "app:2" });
  assert.match(results[0].warnings[0], /OnDelete/);
});

Deno.test("operations select across namespaces, each object in its own", async () => {
  const [first, second] = [await sandbox.namespace(), await sandbox.namespace()];
  const far = { ...deployment("far"), metadata: { name: "far", labels: { reach: "all" } } };
  for (const cluster of [first, second]) await apply(cluster, [far, deployment("near")]);
  const selection = { kind: "Deployment", labelSelector: "reach=all" };
  const everywhere = { allNamespaces: true };
  for (
    const report of [
      await annotate(first, selection, { seen: "yes" }, everywhere),
      await scale(first, selection, 0, everywhere),
      await label(first, selection, { reach: null }, everywhere),
    ]
  ) {
    assert.deepEqual(
      report.results.map(({ ref, action }) => `${action} ${ref.namespace}/${ref.name}`).sort(),
      [first, second].map(({ namespace }) => `updated ${namespace}/far`).sort(),
    );
  }
  for (const [target, more] of [["deploy/far"], ["deploy"], [selection, { namespace: "a" }]]) {
    await assert.rejects(label(first, target, { a: "b" }, { ...everywhere, ...more }), InputError);
  }
});

Deno.test("an operation's wait goes by the annotation, and quotes a failing log", async () => {
  const admin = await sandbox.namespace();
  await apply(admin, pod("a"));
  const state = { terminated: { exitCode: 3 } };
  const status = { phase: "Failed", containerStatuses: [{ name: "main", state }] };
  await patch(admin, "pod/a", { status }, { subresource: "status", type: "merge" });
  await using proxy = await startProxy(sandbox, {
    intercept: ({ path }) => path.endsWith("/log") ? { status: 200, body: "no db\n" } : "pass",
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: admin.namespace });
  const setTag = (more?) => setImage(cluster, "pod/a", { main: "app:2" }, { wait: true, ...more });
  await assert.rejects(setTag(), /log of container main in Pod a ends:\s+no db/);
  await assert.rejects(setTag({ quoteLogs: false }), /^(?![^]*no db)[^]*Failed/);
  const [quoted, bare] = await Promise.all(
    [[], ["--no-logs"]].map((flags) =>
      sandbox.keelson(["label", "pod/a", "a=b", "--wait", "-n", admin.namespace, ...flags], {
        env: { KUBECONFIG: proxy.kubeconfig },
      })
    ),
  );
  const saysWhy = ({ code, stdout, stderr }) => [code, (stdout + stderr).includes("no db")];
  assert.deepEqual([quoted, bare].map(saysWhy), [[3, true], [3, false]]);
  await annotate(cluster, "pod/a", { "keelson.dev/wait": "false" });
  assert.equal((await setTag()).changed, false);
});

Deno.test("the label, annotate and set image commands pass on their words and flags", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, { ...deployment("web"), metadata: { name: "web", labels: { by: "cli" } } });
  const keelson = (line) => sandbox.keelson(line.split(" "));
  const here = `-n ${cluster.namespace}`;
  const outputs = await Promise.all([
    "label deploy -A -l by=cli tier=front --overwrite",
    `annotate deploy web note=a=b- gone- ${here}`,
    `set image deploy/web main=app:2 ${here}`,
    `label deploy --all by=other --overwrite=false ${here}`,
  ].map(keelson));
  assert.deepEqual(outputs.map(({ code }) => code), [0, 0, 0, 3], JSON.stringify(outputs));
  const { metadata, spec } = await read(cluster, "deploy/web");
  assert.deepEqual(
    [metadata.labels, metadata.annotations.note, spec.template.spec.containers[0].image],
    [{ by: "cli", tier: "front" }, "a=b-", "app:2"],
  );
});

Deno.test("no write through an object that was read reaches a later namesake", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, deployment("web"));
  const old = await read(cluster, "deploy/web");
  await remove(cluster, "deploy/web");
  await apply(cluster, deployment("web"));
  const namesake = await read(cluster, "deploy/web");
  const writes = [
    (web) => patch(cluster, web, { spec: { minReadySeconds: 3 } }),
    (web) => patch(cluster, web, { spec: { replicas: 4 } }, { subresource: "scale" }),
    (web) =>
      patch(cluster, web, [{ op: "add", path: "/spec/replicas", value: 5 }], { type: "json" }),
    (web) => update(cluster, web, ({ spec }) => void spec.replicas++),
    (web) => label(cluster, web, { a: "b" }),
    (web) => scale(cluster, web, 0),
    (web) => setImage(cluster, web, { "*": "other:2" }),
    (web) => restart(cluster, web),
  ];
  for (const write of [...writes, (web) => rollback(cluster, web)]) {
    await assert.rejects(write(old), /that was read is gone, and another has its name/);
  }
  assert.deepEqual(await read(cluster, old), namesake);
  for (const write of writes) assert((await write(namesake)).changed);
});

Deno.test("a patch or update spares a namesake that appears between its read and its write", async () => {
  const admin = await withCounter();
  const intercept = async ({ method }) => {
    if (method !== "PATCH") return;
    await remove(admin, "cm/counter");
    await apply(admin, configMap("counter", { count: "0" }));
  };
  await using proxy = await startProxy(sandbox, { intercept });
  await using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  for (
    const write of [
      (map) => patch(cluster, map, { data: { count: "1" } }),
      (map) => patch(cluster, map, [{ op: "remove", path: "/data" }], { type: "json" }),
      (map) => update(cluster, map, increment),
    ]
  ) {
    await assert.rejects(write(await read(admin, "cm/counter")), /uid|rejected|was read is gone/i);
    assert.equal(await countIn(admin), "0");
  }
});

Deno.test("an undefined value in a Secret or ConfigMap is refused by its key, in every write", async () => {
  const cluster = await sandbox.namespace();
  const places = [["Secret", "stringData"], ["Secret", "data"], ["ConfigMap", "data"]];
  for (const [kind, field] of places) {
    const object = { apiVersion: "v1", kind, metadata: { name: "db" }, data: { pass: "b2xk" } };
    await apply(cluster, object);
    const unset = { [field]: { pass: undefined } };
    const json = (path, value) =>
      patch(cluster, object, [{ op: "add", path, value }], { type: "json" });
    for (
      const write of [
        () => apply(cluster, { ...object, ...unset }),
        () => patch(cluster, object, unset),
        () => json(`/${field}/pass`, undefined),
        () => json(`/${field}`, unset[field]),
        () => update(cluster, object, (live) => ({ ...live, ...unset })),
        async () => computeApplyPatch(await read(cluster, object), { ...object, ...unset }),
      ]
    ) await assert.rejects(write, /[dD]ata.pass is undefined/);
    assert.deepEqual((await read(cluster, object)).data, { pass: "b2xk" });
  }
});

Deno.test("update refuses a copy from an earlier read, which would undo another writer's change", async () => {
  const cluster = await withCounter();
  const stale = await read(cluster, "cm/counter");
  await update(cluster, "cm/counter", increment);
  for (const change of [() => stale, (live) => Object.assign(live, stale)]) {
    await assert.rejects(update(cluster, stale, change), /a copy from another read/);
  }
  assert.equal(await countIn(cluster), "1");
});

function withClaims(whenScaled) {
  const db = workload("StatefulSet", "db");
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  db.spec.volumeClaimTemplates = [{ metadata: { name: "data" }, spec }];
  db.spec.persistentVolumeClaimRetentionPolicy = { whenScaled };
  return db;
}

Deno.test("scale deletes a StatefulSet's claims only with consent", async () => {
  const cluster = await sandbox.namespace();
  const db = withClaims("Delete");
  await apply(cluster, db);
  await scale(cluster, db, 3);
  await assert.rejects(scale(cluster, db, 1), /would delete the claims data-db-1, data-db-2/);
  assert.equal((await read(cluster, db)).spec.replicas, 3);
  const line = "scale sts/db --replicas 1 --allow-data-loss PersistentVolumeClaim -n";
  await sandbox.keelson([...line.split(" "), cluster.namespace]);
  assert.equal((await read(cluster, db)).spec.replicas, 1);
});

const patching = (body, how?) => (cluster, options) =>
  patch(cluster, "sts/db", body, { ...how, ...options });
const updating = (change) => (cluster, options) => update(cluster, "sts/db", change, options);
const ONE = { spec: { replicas: 1 } };
const TO_ONE = [{ op: "replace", path: "/spec/replicas", value: 1 }];

for (
  const [way, shrink] of Object.entries({
    "a merge patch": patching(ONE),
    "a strategic patch": patching(ONE, { type: "strategic" }),
    "a JSON patch": patching(TO_ONE, { type: "json" }),
    "a patch that drops the count": patching({ spec: { replicas: null } }),
    "a patch of the ordinals": patching({ spec: { ordinals: { start: 2 } } }),
    "a patch of the scale": patching(ONE, { subresource: "scale" }),
    "a patch of the scale to 0": patching({ spec: { replicas: 0 } }, { subresource: "scale" }),
    "a JSON patch of the scale": patching(TO_ONE, { type: "json", subresource: "scale" }),
    "an update": updating(({ spec }) => spec.replicas = 1),
    "an update that drops the count": updating(({ spec }) => delete spec.replicas),
  })
) {
  Deno.test(`${way} deletes a StatefulSet's claims only with consent`, async () => {
    const cluster = await sandbox.namespace();
    const generation = async () => (await read(cluster, "sts/db")).metadata.generation;
    await apply(cluster, withClaims("Delete"));
    await patch(cluster, "sts/db", { spec: { replicas: 3 } });
    const before = await generation();
    for (const dryRun of [true, false]) {
      await assert.rejects(shrink(cluster, { dryRun }), /would delete the claims .*data-db-1/);
    }
    assert.equal(await generation(), before);
    assert((await shrink(cluster, { allowDataLoss: ["PersistentVolumeClaim"] })).changed);

    await remove(cluster, "sts/db");
    await apply(cluster, withClaims("Retain"));
    await scale(cluster, "sts/db", 3);
    assert((await shrink(cluster, {})).changed);
  });
}

Deno.test("a write that sets whenScaled: Delete as it scales down needs consent too", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, withClaims("Retain"));
  await scale(cluster, "sts/db", 3);
  const spec = { replicas: 1, persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" } };
  await assert.rejects(updating((db) => Object.assign(db.spec, spec))(cluster, {}), /the claims/);
  const line = ["patch", "sts/db", "-p", JSON.stringify({ spec }), "-n", cluster.namespace];
  assert.match((await sandbox.keelson(line)).stderr, /would delete the claims/);
  await sandbox.keelson([...line, "--allow-data-loss", "PersistentVolumeClaim"]);
  assert.equal((await read(cluster, "sts/db")).spec.replicas, 1);
});
