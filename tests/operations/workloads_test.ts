import assert from "node:assert/strict";
import {
  annotate,
  apply,
  connect,
  InputError,
  label,
  list,
  patch,
  remove,
  restart,
  rollback,
  scale,
  setImage,
  TimeoutError,
  waitFor,
} from "../../mod.ts";
import {
  actions,
  configMap,
  crd,
  deployment,
  failureOf,
  job,
  podTemplate,
} from "../support/objects.ts";
import { shortBackoffs } from "../support/clock.ts";
import { runDeno, scriptArgs } from "../support/process.ts";
import { NON_ANSWERS, refuseResend, startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { dropFirstReply, read, rule, stateOf, workload } from "./support.ts";

shortBackoffs();
const sandbox = useSandbox();
const KINDS = ["Deployment", "StatefulSet", "DaemonSet"];
const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";
const wait = { wait: true, timeout: "45s" };
const kubectl = (cluster, ...args) =>
  sandbox.kubectl([...args, "-n", cluster.namespace], { check: true });
const imageOf = async (cluster, target) =>
  (await read(cluster, target)).spec.template.spec.containers[0].image;

async function release(cluster, kind, ...images) {
  for (const image of images) {
    const manifest = workload(kind, kind.toLowerCase(), image);
    manifest.metadata.annotations = { "kubernetes.io/change-cause": image };
    if (image === "app:3") {
      manifest.metadata.annotations.added = "later";
      manifest.spec.template.spec.containers[0].env = [{ name: "ADDED", value: "later" }];
    }
    await apply(cluster, manifest, wait);
  }
  return `${kind}/${kind.toLowerCase()}`;
}

Deno.test("scale ends where kubectl does for each kind, and a repeat changes nothing", async () => {
  const subresources = {
    scale: { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" },
  };
  await apply(sandbox.cluster, crd("Herd", "example.com", { subresources }));
  const herd = (name, spec) => ({
    apiVersion: "example.com/v1",
    kind: "Herd",
    metadata: { name },
    spec,
  });
  const objects = [
    workload("Deployment", "a"),
    workload("StatefulSet", "b"),
    workload("ReplicaSet", "c"),
    {
      apiVersion: "v1",
      kind: "ReplicationController",
      metadata: { name: "d" },
      spec: { template: podTemplate("d") },
    },
    herd("e", { size: 1 }),
    herd("unset", {}),
  ];
  const names = objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
  const [ours, theirs] = [await sandbox.namespace(), await sandbox.namespace()];
  for (const cluster of [ours, theirs]) await apply(cluster, objects, wait);

  const updated = names.map(() => "updated");
  assert.deepEqual(actions(await scale(ours, names, 3, { dryRun: true })), updated);
  const report = await scale(ours, names, 3, wait);
  assert.deepEqual(actions(report), updated);
  assert.deepEqual(report.results[4].diff, {
    before: { spec: { size: 1 } },
    after: { spec: { size: 3 } },
  });
  for (const { object } of report.results.slice(0, 4)) assert.equal(object.status.readyReplicas, 3);

  await kubectl(theirs, "scale", "--replicas=3", ...names);
  await waitFor(theirs, names);
  for (const name of names) {
    assert.deepEqual(stateOf(await read(ours, name)), stateOf(await read(theirs, name)), name);
  }
  assert.equal((await scale(ours, names, 3)).changed, false);
  // A page in place of a Scale has no count, which must not pass for 0.
  const pages = [NON_ANSWERS[3]];
  await using proxy = await startProxy(sandbox, {
    intercept: ({ path }) => path.endsWith("/e/scale") ? pages.pop() : "pass",
  });
  using proxied = await connect({ kubeconfig: proxy.kubeconfig, namespace: ours.namespace });
  assert.deepEqual(actions(await scale(proxied, names, 0, wait)), updated);
  assert.equal((await scale(ours, names, 0)).changed, false);
});

Deno.test("scale sets a Job's parallelism, and waits for its pods and not its end", async () => {
  const cluster = await sandbox.namespace();
  const manifest = job("work", { simulate: "run" });
  manifest.spec.completions = 3;
  await apply(cluster, manifest);
  const [{ object }] = (await scale(cluster, "job/work", 5, wait)).results;
  assert.deepEqual([object.spec.parallelism, object.status.active], [5, 3]);
});

Deno.test("scale checks its input and its precondition", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [deployment("web", { simulate: "not-ready" }), configMap("c")]);
  for (const count of [-1, 1.5, "2", undefined, null, 2 ** 31]) {
    await assert.rejects(scale(cluster, "deploy/web", count), InputError);
  }
  await assert.rejects(scale(cluster, "deploy", 0), /needs a name or a selector/);
  await assert.rejects(scale(cluster, ["deploy/web", "cm/c"], 0), /ConfigMap .*scale subresource/);
  await assert.rejects(scale(cluster, "deploy/web", 0, { dryrun: true }), /did you mean "dryRun"/);
  await assert.rejects(
    scale(cluster, "deploy/web", 0, { currentReplicas: 2 }),
    /expected 2 replicas, found 1/,
  );
  await assert.rejects(scale(cluster, "deploy/none", 0), /not found/);
  assert.equal((await read(cluster, "deploy/web")).spec.replicas, 1);

  const late = await failureOf(
    scale(cluster, "deploy/web", 2, { currentReplicas: 1, wait: true, timeout: "2s" }),
  );
  assert(late.cause instanceof TimeoutError && late.report.changed);
  assert.equal((await scale(cluster, "deploy/web", 2, { currentReplicas: 1 })).changed, false);
});

Deno.test("scale's precondition holds against a change between the read and the write", async () => {
  const admin = await sandbox.namespace();
  await apply(admin, deployment("web"), wait);
  await using proxy = await startProxy(sandbox, {
    async intercept({ method }) {
      if (method === "PATCH") await scale(admin, "deploy/web", 4);
    },
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: admin.namespace });
  await assert.rejects(scale(cluster, "deploy/web", 0, { currentReplicas: 1 }), /found 4/);
});

Deno.test("restart ends where kubectl does, and every call replaces the pods", async () => {
  const [ours, theirs] = [await sandbox.namespace(), await sandbox.namespace()];
  const releaseAll = (cluster) => Promise.all(KINDS.map((kind) => release(cluster, kind, "app:1")));
  const [names] = await Promise.all([ours, theirs].map(releaseAll));
  assert((await restart(ours, names, { dryRun: true })).changed);
  await restart(ours, names, wait);
  await kubectl(theirs, "rollout", "restart", ...names);
  await waitFor(theirs, names);
  for (const name of names) {
    const [a, b] = [await read(ours, name), await read(theirs, name)];
    for (const { spec: { template: { metadata } } } of [a, b]) {
      assert(Date.parse(metadata.annotations[RESTARTED_AT]) > 0);
      metadata.annotations[RESTARTED_AT] = "";
    }
    assert.deepEqual(stateOf(a), stateOf(b), name);
  }
  const uids = async () =>
    (await list(ours, "pods")).filter((pod) => !pod.metadata.deletionTimestamp).map((pod) =>
      pod.metadata.uid
    );
  const before = await uids();
  await restart(ours, names, wait);
  assert.deepEqual((await uids()).map((uid) => before.includes(uid)), [false, false, false]);
});

Deno.test("restart and rollback refuse a paused Deployment, and warn of OnDelete", async () => {
  const cluster = await sandbox.namespace();
  const name = await release(cluster, "Deployment", "app:1", "app:2");
  await patch(cluster, name, { spec: { paused: true } });
  await assert.rejects(restart(cluster, name), /paused/);
  await assert.rejects(rollback(cluster, name), /paused/);
  await assert.rejects(restart(cluster, "job/x"), /expected a Deployment, DaemonSet or/);
  const lazy = workload("DaemonSet", "lazy");
  lazy.spec.updateStrategy = { type: "OnDelete" };
  await apply(cluster, lazy);
  assert.match((await restart(cluster, lazy)).results[0].warnings[0], /OnDelete/);
});

for (const kind of ["StatefulSet", "DaemonSet"]) {
  Deno.test(`a wait for the new template of a ${kind} fails under OnDelete, until its pods go`, async () => {
    const cluster = await sandbox.namespace();
    const lazy = workload(kind, "lazy");
    lazy.spec.updateStrategy = { type: "OnDelete" };
    await apply(cluster, lazy, wait);
    const why = /Failed after .* 0 of \d updated; its update strategy is OnDelete/;
    const upgrade = () => setImage(cluster, lazy, { "*": "app:2" }, wait);
    await assert.rejects(upgrade(), why);
    await assert.rejects(upgrade(), why);
    await rollback(cluster, lazy, wait);
    await assert.rejects(restart(cluster, lazy, wait), why);
    lazy.spec.template.spec.containers[0].image = "app:2";
    await assert.rejects(apply(cluster, lazy, wait), why);
    await assert.rejects(apply(cluster, lazy, wait), why);
    await label(cluster, lazy, { tier: "db" }, wait);

    await remove(cluster, await list(cluster, "pods"), wait);
    await waitFor(cluster, lazy, {
      for: ({ status }) => (status.updatedReplicas ?? status.updatedNumberScheduled) > 0,
    });
    await upgrade();
    await assert.rejects(rollback(cluster, lazy, wait), why);
  });
}

Deno.test("rollback, setImage and restart replace the bad pod that a StatefulSet is stuck on", async (t) => {
  const broken = { annotations: { "sandbox.keelson.dev/simulate": "image-pull-error" } };
  const cures = {
    rollback: (cluster, options) => rollback(cluster, "sts/db", options),
    setImage: (cluster, options) => setImage(cluster, "sts/db", { "*": "app:3" }, options),
    restart: (cluster, options) => restart(cluster, "sts/db", options),
  };
  for (const [name, cure] of Object.entries(cures)) {
    await t.step(name, async () => {
      const cluster = await sandbox.namespace();
      const db = workload("StatefulSet", "db");
      db.spec.replicas = 2;
      await apply(cluster, db, wait);
      await setImage(cluster, db, { "*": "app:2" }, wait);
      // The first pod is updated last, so the controller would wait for it for ever.
      await patch(cluster, "pod/db-0", { metadata: broken });
      await waitFor(cluster, db, { for: ({ status }) => status.readyReplicas === 1 });
      const { uid } = (await read(cluster, "pod/db-0")).metadata;

      await cure(cluster, { ...wait, dryRun: true });
      const brief = { ...wait, stuckTimeout: 0 };
      await Promise.all([
        label(cluster, db, { tier: "db" }, brief),
        annotate(cluster, db, { note: "db" }, brief),
        scale(cluster, db, 2, brief),
      ].map((call) => assert.rejects(call, /ImagePull/)));
      assert.equal((await read(cluster, "pod/db-0")).metadata.uid, uid);
      await cure(cluster, wait);
      const { readyReplicas, updatedReplicas } = (await read(cluster, db)).status;
      assert.deepEqual([readyReplicas, updatedReplicas], [2, 2]);
    });
  }
});

Deno.test("an atomic apply of the fix, or a rollback, mends a StatefulSet with a bad image", async () => {
  const version = (image, simulate?) => {
    const db = { ...deployment("db", { image, simulate, replicas: 2 }), kind: "StatefulSet" };
    db.spec.template.spec.containers[0].readinessProbe = { tcpSocket: { port: 80 } };
    return db;
  };
  const cures = {
    "app:3": (cluster) => apply(cluster, version("app:3"), { ...wait, atomic: true }),
    "app:1": (cluster) => rollback(cluster, "sts/db", wait),
  };
  await Promise.all(
    Object.entries(cures).map(async ([image, cure]) => {
      const cluster = await sandbox.namespace();
      await apply(cluster, version("app:1"), wait);
      const bad = version("app:2", "image-pull-error");
      await assert.rejects(apply(cluster, bad, { ...wait, stuckTimeout: 500 }), /ImagePullBackOff/);
      await cure(cluster);
      const pods = await list(cluster, "pods");
      assert.deepEqual(pods.map(({ spec }) => spec.containers[0].image), [image, image]);
    }),
  );
});

Deno.test("rollback ends where kubectl does, to the previous revision or a given one", async () => {
  const [ours, theirs] = [await sandbox.namespace(), await sandbox.namespace()];
  await Promise.all(KINDS.map(async (kind) => {
    const [name] = await Promise.all(
      [ours, theirs].map((cluster) => release(cluster, kind, "app:1", "app:2", "app:3")),
    );
    assert((await rollback(ours, name, { dryRun: true })).changed);
    assert.equal((await rollback(ours, name, { toRevision: 3 })).changed, false);
    for (const [toRevision, image] of [[0, "app:2"], [1, "app:1"]]) {
      assert((await rollback(ours, name, { toRevision, wait: true })).changed);
      await kubectl(theirs, "rollout", "undo", name, `--to-revision=${toRevision}`);
      await waitFor(theirs, name);
      assert.equal(await imageOf(ours, name), image);
      assert.deepEqual(stateOf(await read(ours, name)), stateOf(await read(theirs, name)), name);
    }
    await assert.rejects(
      rollback(ours, name, { toRevision: 9 }),
      /no revision 9 \(revisions kept: 3, 4, 5\)/,
    );
    // A Deployment's ReplicaSet remembers its earlier numbers.
    if (kind === "Deployment") {
      assert.equal((await rollback(ours, name, { toRevision: 1 })).changed, false);
    }
  }));
});

Deno.test("rollback needs an earlier revision, and finds it straight after a change", async () => {
  const cluster = await sandbox.namespace();
  const held = deployment("web");
  held.spec.strategy = { type: "Recreate" };
  await apply(cluster, held, wait);
  await assert.rejects(rollback(cluster, held), /no earlier revision/);
  await patch(cluster, held, { spec: { template: podTemplate("web", { image: "app:2" }) } }, {
    type: "merge",
  });
  await rollback(cluster, held);
  assert.equal(await imageOf(cluster, held), "app:1");
});

Deno.test("a lost reply neither repeats nor hides a change, for an account of one namespace", async () => {
  const admin = await sandbox.namespace();
  const names = await Promise.all(KINDS.map((kind) => release(admin, kind, "app:1", "app:2")));
  const account = await sandbox.account(admin.namespace, [
    rule("apps", "deployments statefulsets daemonsets", "get list watch patch"),
    rule("apps", "deployments/scale", "patch"),
    rule("apps", "replicasets controllerrevisions", "list"),
  ]);
  await using proxy = await startProxy(account);
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  const operations = [
    ...names.map((name) => () => rollback(cluster, name, wait)),
    () => restart(cluster, names[1], wait),
    () => scale(cluster, names[0], 2, { currentReplicas: 1, wait: true }),
  ];
  for (const [i, operate] of operations.entries()) {
    proxy.requests.length = 0;
    proxy.intercept = i % 2 === 0 ? refuseResend() : dropFirstReply("PATCH");
    assert((await operate()).changed);
    assert.equal(
      proxy.requests.filter(({ method, status }) => method === "PATCH" && status === 200).length,
      1,
    );
  }
  for (const name of names) assert.equal(await imageOf(admin, name), "app:1");
});

Deno.test("restart is not repeated when a rival's follows its lost reply", async () => {
  const admin = await sandbox.namespace();
  await apply(admin, deployment("web"), wait);
  let patches = 0;
  await using proxy = await startProxy(sandbox, {
    async intercept({ method }) {
      if (method !== "PATCH") return;
      if (++patches === 1) return "drop-reply";
      if (patches === 2) await restart(admin, "deploy/web");
    },
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: admin.namespace });
  assert((await restart(cluster, "deploy/web")).changed);
  assert.equal(patches, 2);
});

Deno.test("scale skips what left its selection, and reports a write that it cannot read back", async () => {
  const admin = await sandbox.namespace();
  const workers = ["gone", "kept", "moved"].map((name) => deployment(name));
  for (const { metadata } of workers) metadata.labels = { tier: "worker" };
  await apply(admin, workers, wait);
  let rival;
  await using proxy = await startProxy(sandbox, {
    async intercept({ method, path }) {
      if (method === "GET" && path.endsWith("/kept")) return { status: 403 };
      if (method !== "PATCH") return;
      await (rival ??= Promise.all([
        remove(admin, "deploy/gone"),
        patch(admin, "deploy/moved", { metadata: { labels: { tier: "web" } } }),
      ]));
    },
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: admin.namespace });
  const report = await scale(cluster, { kind: "deploy", labelSelector: "tier=worker" }, 0);
  assert.deepEqual(actions(report), ["skipped", "updated", "skipped"]);
  assert.match(report.results[1].warnings.join(), /Cannot read it back/);
  assert.deepEqual((await list(admin, "deploy")).map(({ spec }) => spec.replicas), [0, 1]);
});

Deno.test("the scale, restart and rollback commands pass on their flags", async () => {
  const cluster = await sandbox.namespace();
  const name = await release(cluster, "Deployment", "app:1", "app:2", "app:3");
  const keelson = (line) => sandbox.keelson([...line.split(" "), "-n", cluster.namespace]);
  assert.equal((await keelson(`scale ${name}`)).code, 2);
  assert.equal((await keelson(`scale ${name} --replicas 2 --current-replicas 7`)).code, 3);
  for (
    const line of [
      "scale deploy --all --replicas 2",
      `rollback ${name} --to-revision 1`,
      `restart ${name} --wait`,
    ]
  ) {
    const { stdout, stderr } = await keelson(line);
    assert.match(stdout, /^updated +Deployment/, stderr);
  }
  assert.equal(await imageOf(cluster, name), "app:1");
  assert.equal((await read(cluster, name)).status.updatedReplicas, 2);
});

Deno.test("night_scale.ts restores every count, after repeats and after a cut at any write", async () => {
  const cluster = await sandbox.namespace();
  const objects = [
    deployment("web", { replicas: 3 }),
    deployment("off", { replicas: 0 }),
    workload("StatefulSet", "db"),
  ];
  await apply(cluster, objects, wait);
  await using proxy = await startProxy(sandbox);
  const night = async (direction, writesPerObject = Infinity) => {
    const writes = new Map();
    proxy.intercept = ({ method, path }) => {
      if (method !== "PATCH") return;
      const object = path.replace(/\/scale$/, "");
      writes.set(object, (writes.get(object) ?? 0) + 1);
      if (writes.get(object) > writesPerObject) return { status: 403 };
    };
    const args = [...scriptArgs("examples/night_scale.ts"), direction, cluster.namespace];
    const { code, stderr } = await runDeno(args, { env: { KUBECONFIG: proxy.kubeconfig } });
    assert.equal(code === 0, writesPerObject === Infinity, stderr);
    return await Promise.all(
      objects.map(async (object) => (await read(cluster, object)).spec.replicas),
    );
  };
  assert.deepEqual(await night("down", 1), [3, 0, 1]);
  assert.deepEqual(await night("down"), [0, 0, 0]);
  assert.deepEqual(await night("down"), [0, 0, 0]);
  await night("up", 1);
  assert.deepEqual(await night("up"), [3, 0, 1]);
  assert.deepEqual(await night("up"), [3, 0, 1]);
  assert.doesNotMatch(
    JSON.stringify((await read(cluster, "deploy/web")).metadata.annotations),
    /day-replicas/,
  );
});
