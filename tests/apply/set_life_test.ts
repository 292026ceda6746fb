import assert from "node:assert/strict";
import { apply, connect, get, list, removeSet, revert, update } from "../../mod.ts";
import {
  actions,
  configMap,
  crd,
  deployment,
  failureOf,
  namespace,
  secret,
} from "../support/objects.ts";
import { run } from "../support/process.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { anchor, lines, prune, recorded, survives } from "./prune_support.ts";
import { thing } from "./revert_support.ts";

const sandbox = useSandbox();
const KEEP = { annotations: { "helm.sh/resource-policy": "keep" } };
const inside = (namespace, name) => configMap(name, undefined, { namespace });

Deno.test("a set over two new namespaces is the same from any context, from install to uninstall", async () => {
  const [one, other] = [await sandbox.namespace(), await sandbox.namespace()];
  const input = [inside("left", "a"), inside("right", "b")];
  const options = { prune: "home/app", createNamespace: true };
  const installed = ["created left", "created right", "created home", "created a", "created b"];
  assert.deepEqual(lines(await apply(one, input, { ...options, dryRun: true })), installed);
  assert.equal(await get(one, "ns/left"), undefined);
  assert.deepEqual(lines(await apply(one, input, options)), installed);
  assert.deepEqual(lines(await apply(other, input[0], options)), ["unchanged a", "deleted b"]);

  assert.deepEqual(lines(await apply(other, input[0], { prune: "app" })), ["unchanged a"]);
  const { message } = await failureOf(apply(other, input[0], { prune: "rival" }));
  assert.match(message, /another set, home\/app, whose record is ConfigMap home\/keelson-set-app/);

  const removed = ["deleted a", "deleted keelson-set-app"];
  assert.deepEqual(lines(await removeSet(other, "home/app", { dryRun: true })), removed);
  assert.deepEqual(
    lines(await removeSet(other, "app", { namespace: "home", wait: true })),
    removed,
  );
  const { changed, results: [{ warnings }] } = await removeSet(other, "home/app");
  assert.deepEqual([changed, warnings], [false, ["There is no set home/app"]]);
  await survives(one, "ns/left");
});

Deno.test("a missing namespace names the option that creates it", async () => {
  const advice = 'namespaces "absent" not found: create it, or use the option createNamespace$';
  await assert.rejects(apply(sandbox.cluster, inside("absent", "a")), { message: RegExp(advice) });
  await assert.rejects(apply(sandbox.cluster, anchor, { prune: "absent/app" }), {
    message: RegExp(`^Cannot record the set: .*${advice}`),
  });
});

Deno.test("a set's name is NAME or NAMESPACE/NAME", async () => {
  for (const name of ["", "/app", "shop/", "a/b/c", "Shop/app", "../app", 1]) {
    const refusal = { name: "InputError", message: /NAME or NAMESPACE\/NAME/ };
    await assert.rejects(apply(sandbox.cluster, anchor, { prune: name }), refusal);
    await assert.rejects(removeSet(sandbox.cluster, name), refusal);
  }
});

Deno.test("a revert keeps a namespace that the run created, unless that loss is allowed", async () => {
  const { cluster } = sandbox;
  const report = await apply(cluster, inside("fresh", "a"), { createNamespace: true });
  assert.deepEqual(lines(await revert(cluster, report)), ["skipped fresh", "deleted a"]);
  const rest = await revert(cluster, report, { allowDataLoss: ["Namespace"] });
  assert.deepEqual(lines(rest), ["deleted fresh", "unchanged a"]);
});

Deno.test("an account that may not read namespaces can still ask for them", async () => {
  const admin = await sandbox.namespace();
  const rule = { apiGroups: [""], resources: ["configmaps"], verbs: ["get", "create"] };
  const { kubeconfig } = await sandbox.account(admin.namespace, [rule]);
  using cluster = await connect({ kubeconfig });
  assert.deepEqual(actions(await apply(cluster, anchor, { createNamespace: true })), ["created"]);
});

Deno.test("an uninstall has pruning's guards, and keeps the record for what they spare", async () => {
  using cluster = await connect({ kubeconfig: sandbox.kubeconfig, namespace: "own" });
  const kept = configMap("kept", {}, KEEP);
  await apply(cluster, [namespace("own"), secret("login"), kept], { prune });
  const allowDataLoss = ["Namespace"];
  assert.deepEqual(lines(await removeSet(cluster, prune, { allowDataLoss })).sort(), [
    "deleted login",
    "skipped keelson-set-app",
    "skipped kept",
    "skipped own",
  ]);
  assert.deepEqual(await recorded(cluster), ["kept", "own"]);

  await apply(cluster, configMap("kept"));
  assert.deepEqual(actions(await removeSet(cluster, prune)), ["deleted", "skipped", "skipped"]);
  const last = await removeSet(cluster, prune, { allowDataLoss });
  assert.equal(lines(last)[0], "deleted own");
  assert.equal(await get(cluster, `cm/keelson-set-${prune}`), undefined);
});

Deno.test("an uninstall and a revert leave an operator running until its finalizers are done", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, crd("Thing"));
  const held = { ...thing("db"), metadata: { name: "db", finalizers: ["example.com/clean-up"] } };
  for (const undo of [removeSet, revert]) {
    const report = await apply(cluster, [deployment("operator"), held], { prune });
    const { promise: isWaiting, resolve } = Promise.withResolvers();
    const onEvent = ({ type, ref }) => type === "wait" && ref.name === "db" && resolve();
    const undone = undo(cluster, undo === revert ? report : prune, { wait: true, onEvent });
    await isWaiting;
    const operator = await get(cluster, "deploy/operator");
    await update(cluster, "thing/db", ({ metadata }) => metadata.finalizers = null);
    await undone;
    assert.ok(operator, undo.name);
    assert.equal(await get(cluster, "deploy/operator"), undefined);
  }
});

Deno.test("an uninstall that runs out of time keeps the record, so that it can be resumed", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, configMap("held", {}, { finalizers: ["example.com/hold"] }), { prune });
  const stop = new AbortController();
  const onEvent = ({ type }) => type === "wait" && stop.abort();
  await failureOf(removeSet(cluster, prune, { wait: true, onEvent, signal: stop.signal }));
  assert.deepEqual(await recorded(cluster), ["held"]);
});

Deno.test("delete --set takes no other target", async () => {
  for (const more of ["cm/a", "--all", "--selector=a=b"]) {
    const { code, stderr } = await sandbox.keelson(["delete", "--set", "app", more]);
    assert.deepEqual([code, /takes a whole set/.test(stderr)], [2, true], stderr);
  }
});

const RELEASE_HOOKS = ["pre-install", "post-install", "pre-upgrade", "post-upgrade"];
const OTHER_HOOKS = ["pre-delete", "post-delete", "pre-rollback", "post-rollback", "test"];
const MIXED_HOOKS = { "install-and-delete": "post-install, pre-delete", "two": "test,post-delete" };

const CHART = {
  "Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
  "values.yaml": JSON.stringify({
    image: "app:1",
    extras: true,
    hooks: {
      ...Object.fromEntries([...RELEASE_HOOKS, ...OTHER_HOOKS].map((event) => [event, event])),
      ...MIXED_HOOKS,
    },
  }),
  "templates/hooks.yaml": `{{- range $name, $events := .Values.hooks }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  annotations:
    "helm.sh/hook": {{ $events }}
    "helm.sh/hook-weight": "1"
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{ name: main, image: "{{ $.Values.image }}" }]
{{- end }}`,
  "templates/web.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: {{ .Release.Namespace }} }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers: [{ name: main, image: "{{ .Values.image }}" }]`,
  "templates/extras.yaml": `{{- if .Values.extras }}
apiVersion: v1
kind: Secret
metadata: { name: extra }
---
apiVersion: v1
kind: Secret
metadata: { name: kept, annotations: { helm.sh/resource-policy: keep } }
{{- end }}`,
};

const hasHelm = await run("helm", ["version"]).then(() => true, () => false);

Deno.test("a chart that real Helm rendered installs, upgrades and uninstalls", {
  ignore: !hasHelm,
}, async () => {
  using chart = tempFolder(CHART);
  using cluster = await connect({ kubeconfig: sandbox.kubeconfig, namespace: "shop" });
  const release = async (...values) => {
    const args = ["template", "shop", chart.path, "-n", "shop", ...values];
    const { stdout: stdin } = await run("helm", args, { check: true });
    const line = "apply -f - -n shop --create-namespace --prune shop --atomic --recreate --lock a";
    return await sandbox.keelson(line.split(" "), { stdin, check: true });
  };
  const names = async (kinds) =>
    (await list(cluster, kinds)).map(({ metadata }) => metadata.name).sort();
  const jobs = [...RELEASE_HOOKS, "install-and-delete"].sort();

  const { stderr } = await release();
  assert.deepEqual(await names("jobs"), jobs.filter((name) => name.includes("install")));
  const warned = [...stderr.matchAll(/Job shop\/(.*): It is a Helm hook/g)].map(([, name]) => name);
  assert.deepEqual(warned.sort(), [...OTHER_HOOKS, "two"].sort());

  const upgrade = await release("--set", "image=app:2,extras=false");
  assert.deepEqual(upgrade.stdout.match(/(?<=^created +Job shop\/).*/gm).sort(), [
    "post-upgrade",
    "pre-upgrade",
  ]);
  assert.match(upgrade.stderr, /kept: Not pruned.*resource-policy: keep/);
  assert.deepEqual(await names("secrets"), ["kept"]);

  await sandbox.keelson(["delete", "--set", "shop/shop"], { check: true });
  assert.deepEqual(await names("jobs,deploy,secrets"), [...jobs, "kept"].sort());
});
