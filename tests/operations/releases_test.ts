import assert from "node:assert/strict";
import {
  apply,
  cordon,
  drain,
  followLogs,
  list,
  patch,
  readLogs,
  restart,
  rollback,
  runJob,
  scale,
  taint,
  uncordon,
} from "../../mod.ts";
import { actions, configMap, deployment, job } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox({
  nodes: ["old", "new"].map((name) => ({ name, labels: { pool: name } })),
});

Deno.test("rollback refuses a revision that needs a ConfigMap, Secret, claim or account that is gone", async () => {
  const cluster = await sandbox.namespace();
  const old = deployment("web");
  const { spec } = old.spec.template;
  spec.containers[0].envFrom = [{ configMapRef: { name: "a" } }, {
    configMapRef: { name: "kept" },
  }];
  spec.containers[0].env = [
    { name: "B", valueFrom: { secretKeyRef: { name: "b", key: "k" } } },
    { name: "C", valueFrom: { secretKeyRef: { name: "spare", key: "k", optional: true } } },
    { name: "D", value: "plain" },
  ];
  spec.volumes = [
    { name: "c", secret: { secretName: "c" } },
    { name: "d", projected: { sources: [{ configMap: { name: "d" } }] } },
    { name: "e", persistentVolumeClaim: { claimName: "e" } },
  ];
  spec.serviceAccountName = "f";
  spec.imagePullSecrets = [{ name: "spare" }];
  old.spec.replicas = 0;
  await apply(cluster, [configMap("kept"), old], { wait: true });
  await apply(cluster, deployment("web"), { wait: true });
  await assert.rejects(
    rollback(cluster, "deploy/web"),
    /without ConfigMap a, Secret b, Secret c, ConfigMap d, PersistentVolumeClaim e, ServiceAccount f;/,
  );
  assert.equal((await list(cluster, "deploy"))[0].spec.template.spec.volumes, undefined);
  const { kubeconfig } = await sandbox.account(cluster.namespace, [
    { apiGroups: ["apps"], resources: ["*"], verbs: ["get", "list", "patch"] },
  ]);
  const { stdout } = await sandbox.keelson(["rollback", "deploy/web", "--kubeconfig", kubeconfig]);
  assert.match(stdout, /^updated /);
});

Deno.test("an apply after a rollback removes what only the earlier revision has", async () => {
  const runs = [["Deployment"], ["StatefulSet"], ["Deployment", "server-side"]];
  await Promise.all(runs.map(async ([kind, strategy]) => {
    const cluster = await sandbox.namespace();
    const target = `${kind}/web`;
    const version = (name) => {
      const web = { ...deployment("web"), kind };
      web.spec.template.spec.containers.push({ name, image: name });
      web.spec.template.spec.containers[0].env = [{ name, value: "on" }];
      return web;
    };
    const options = { wait: true, strategy };
    const template = async () => (await list(cluster, kind))[0].spec.template;
    await apply(cluster, version("proxy"), options);
    const containers = [{ name: "injected", image: "foreign" }];
    await patch(cluster, target, { spec: { template: { spec: { containers } } } }, {
      type: "strategic",
    });
    await restart(cluster, target, { wait: true });
    const first = await template();
    await apply(cluster, version("mesh"), options);
    const second = await template();
    assert.equal(second.spec.containers.length, 3);
    for (const [name, wanted] of [["mesh", second], ["proxy", first]]) {
      await rollback(cluster, target, { wait: true });
      assert.deepEqual(await template(), first);
      await apply(cluster, version(name), options);
      assert.deepEqual(await template(), wanted, `${kind} ${strategy} ${name}`);
    }
  }));
});

Deno.test("runJob takes a list of one, and runs a Job from the cluster again", async () => {
  const cluster = await sandbox.namespace();
  const quiet = { tail: 0 };
  const { object } = await runJob(cluster, [job("first")], quiet);
  await assert.rejects(runJob(cluster, object, quiet), /exists from an earlier run/);
  const again = await runJob(cluster, object, { ...quiet, name: "again" });
  assert.deepEqual([again.action, again.outcome], ["created", "succeeded"]);
  await assert.rejects(runJob(cluster, [job("a"), job("b")]), /Expected one Job or one CronJob/);
  const { stderr } = await sandbox.keelson(["run", "backup"]);
  assert.match(stderr, /Cannot run "backup": expected a Job's manifest or "cronjob\/NAME"/);
});

Deno.test("a selection of nodes or of pods needs no kind, and an empty one is refused", async () => {
  const cluster = await sandbox.namespace();
  const old = { labelSelector: { pool: "old" } };
  for (const call of [cordon, uncordon, drain]) {
    const { results } = await call(cluster, old, { dryRun: true });
    assert.deepEqual([results[0].ref.name, results[1]?.ref.kind === "Node"], ["old", false]);
    await assert.rejects(call(cluster, { name: undefined }), /needs a name or a selector/);
  }
  const tainted = await taint(cluster, {}, "a:NoSchedule", { all: true, dryRun: true });
  assert.deepEqual(actions(tainted), ["updated", "updated"]);

  const events = [];
  const onEvent = (event) => events.push(event);
  assert.deepEqual(await readLogs(cluster, { labelSelector: "app=none" }, { onEvent }), []);
  assert.deepEqual(events, [{ type: "warning", message: "Found no pod, and so no logs" }]);
});

Deno.test('the text "false" is not taken for true', async () => {
  const cluster = await sandbox.namespace();
  const calls = {
    "force ignoreDaemonSets deleteEmptyDirData disableEviction": (o) => drain(cluster, "old", o),
    "replace overwrite": (o) => taint(cluster, "old", "a:NoSchedule", o),
    "all wait dryRun": (o) => scale(cluster, "deploy", 0, o),
    "wait dryRun": (o) => runJob(cluster, job("a"), o),
    "previous allContainers timestamps": (o) => followLogs(cluster, "a", o).next(),
  };
  for (const [options, call] of Object.entries(calls)) {
    for (const name of options.split(" ")) {
      const message = new RegExp(`^Cannot use ${name}: expected true or false`);
      await assert.rejects(call({ [name]: "false" }), { message });
    }
  }
});

Deno.test("logs --since-time takes only a time with an offset", async () => {
  const run = (time) => sandbox.keelson(["logs", "-l", "app=none", "--since-time", time]);
  for (const time of ["5", "2030-01-02 15:04"]) {
    assert.match((await run(time)).stderr, /Cannot use --since-time/);
  }
  const { code, stderr } = await run("2030-01-02T15:04:05+02:00");
  assert.deepEqual([code, stderr], [0, "Warning: Found no pod, and so no logs\n"]);
});

Deno.test("rollback refuses a revision that needs a key which its ConfigMap has lost", async () => {
  const cluster = await sandbox.namespace();
  const version = (variable, file) => {
    const web = deployment("web", { replicas: 0 });
    const { spec } = web.spec.template;
    const valueFrom = { configMapKeyRef: { name: "app", key: variable } };
    spec.containers[0].env = [{ name: "A", valueFrom }];
    spec.volumes = [{ name: "v", configMap: { name: "app", items: [{ key: file, path: "f" }] } }];
    return web;
  };
  await apply(cluster, version("a", "b"), { wait: true });
  await apply(cluster, [configMap("app", { c: "", d: "" }), version("c", "d")], { wait: true });
  await assert.rejects(
    rollback(cluster, "deploy/web"),
    /without the key a of ConfigMap app, the key b of ConfigMap app;/,
  );
  await apply(cluster, configMap("app", { a: "", b: "" }));
  assert((await rollback(cluster, "deploy/web")).changed);
});
