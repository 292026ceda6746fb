import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import {
  apply,
  connect,
  exportable,
  get,
  list,
  loadManifests,
  patch,
  release,
  releaseHistory,
  remove,
  removeSet,
  revert,
  rollbackRelease,
  toYaml,
} from "../../mod.ts";
import { isLease, throughProxy } from "../lock/support.ts";
import { configMap, deployment, failureOf, job, namespace } from "../support/objects.ts";
import { ROOT, run, scriptArgs } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { annotated, changes, inWave, podsOf, shop, web, withSettings } from "./support.ts";

const sandbox = useSandbox();
const revisions = async (cluster) =>
  (await releaseHistory(cluster, "shop")).map((one) => one.revision);
const modeOf = async (cluster) => (await get(cluster, "cm/settings")).data.mode;

Deno.test("a release creates its namespace, runs its waves in order, and repeats with no write", async () => {
  await using proxy = await startProxy(sandbox);
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: "fresh" });
  const seen = [];
  const onEvent = ({ type, title, text, result }) => {
    if (type === "step" || type === "log") seen.push(title ?? typeof text);
    if (type === "result" && /web|migrate/.test(result.ref.name)) seen.push(result.ref.name);
  };
  const report = await release(cluster, "shop", shop(), { onEvent });
  assert.deepEqual(changes(report), [
    "created web",
    "created migrate",
    "created settings",
    "created login",
  ]);
  assert.deepEqual(seen, ["Settings", "Wave -1", "migrate", "string", "Wave 0", "web"]);
  assert.equal(report.results[1].object.status.succeeded, 1);

  proxy.requests.length = 0;
  assert.equal((await release(cluster, "shop", shop())).changed, false);
  const writes = proxy.requests.filter(({ method, path }) =>
    method !== "GET" && !/leases/.test(path)
  );
  assert.deepEqual([writes, await revisions(cluster)], [[], [1]]);
});

Deno.test("a repeat with pods that have no probe writes only its lock, and gives them no time to settle", async () => {
  await using setting = await throughProxy(sandbox);
  const { cluster, proxy } = setting;
  const input = (mode) => shop({ mode }).with(0, withSettings(deployment("web")));
  const waitsOf = async (input) => {
    const reasons = [];
    const onEvent = ({ type, done, reason }) => type === "wait" && !done && reasons.push(reason);
    await release(cluster, "shop", input, { onEvent });
    return reasons.join();
  };
  await release(cluster, "shop", shop());
  assert.match(await waitsOf(input("fast")), /must stay up for 10s/);
  const pods = await podsOf(cluster, "web");

  proxy.requests.length = 0;
  assert.doesNotMatch(await waitsOf(input("fast")), /must stay/);
  assert.deepEqual(proxy.requests.filter((one) => one.method !== "GET" && !isLease(one)), []);
  assert.deepEqual(await podsOf(cluster, "web"), pods);
});

Deno.test("new settings roll the pods and rerun the Job, and a revert rolls back without it", async () => {
  const cluster = await sandbox.namespace();
  await release(cluster, "shop", shop());
  const [template, pods] = [
    (await get(cluster, "deploy/web")).spec.template,
    await podsOf(cluster, "web"),
  ];
  assert.equal(template.metadata.annotations, undefined);

  const report = await release(cluster, "shop", shop({ password: "second-password" }));
  assert.deepEqual(changes(report), ["updated web", "replaced migrate", "updated login"]);
  assert.notDeepEqual(await podsOf(cluster, "web"), pods);
  assert.match(
    report.results[0].object.spec.template.metadata.annotations["keelson.dev/settings"],
    /^Secret\/login=\d+$/,
  );
  assert.deepEqual(await revisions(cluster), [1, 2]);

  await revert(cluster, report);
  assert.deepEqual((await get(cluster, "deploy/web")).spec.template, template);
  assert.deepEqual([await get(cluster, "job/migrate"), await revisions(cluster)], [undefined, [1]]);
  assert.equal((await release(cluster, "shop", shop())).changed, false);
});

Deno.test("a plain apply restarts nothing, and the next atomic run makes up for a half-done one", async () => {
  const cluster = await sandbox.namespace();
  const input = (mode) => shop({ mode }).filter(({ kind }) => kind !== "Job");
  await apply(cluster, input("a"));
  assert.deepEqual(changes(await apply(cluster, input("b"))), ["updated settings"]);
  assert.deepEqual(changes(await apply(cluster, input("b"), { atomic: true })), []);
  assert.deepEqual(changes(await apply(cluster, input("c"), { atomic: true })), [
    "updated web",
    "updated settings",
  ]);
  assert.deepEqual(changes(await apply(cluster, input("c"))), []);
  assert.deepEqual(changes(await apply(cluster, input("c")[0], { atomic: true })), []);
  assert.deepEqual(changes(await apply(cluster, input("d"))), ["updated settings"]);
  assert.deepEqual(changes(await apply(cluster, input("d"), { atomic: true })), ["updated web"]);
});

Deno.test("a label on the settings rolls nothing, nor do new settings roll what reloads them", async () => {
  const cluster = await sandbox.namespace();
  const input = (mode, labels) => [
    web(),
    annotated(web("proxy"), { "keelson.dev/restart": "false" }),
    configMap("settings", { mode }, { labels }),
  ];
  await release(cluster, "shop", input("a", {}));
  assert.deepEqual(changes(await release(cluster, "shop", input("a", { a: "b" }))), [
    "updated settings",
  ]);
  assert.deepEqual(changes(await release(cluster, "shop", input("b", {}))), [
    "updated web",
    "updated settings",
  ]);
  await remove(cluster, "cm/settings");
  assert.deepEqual(changes(await release(cluster, "shop", input("c", {}))), [
    "updated web",
    "created settings",
  ]);
});

Deno.test("a failing migration never touches the Deployment, and adds no revision", async () => {
  const cluster = await sandbox.namespace();
  await release(cluster, "shop", shop());
  const { generation } = (await get(cluster, "deploy/web")).metadata;
  const broken = shop({ mode: "fast", image: "app:2", migration: "fail" });
  const error = await failureOf(release(cluster, "shop", broken));
  assert.match(error.message, /Job \S*migrate[^]*Reverted 2 objects$/);
  assert.equal((await get(cluster, "deploy/web")).metadata.generation, generation);
  assert.deepEqual([await modeOf(cluster), await revisions(cluster)], ["safe", [1]]);
  assert.equal((await release(cluster, "shop", shop())).changed, false);
});

Deno.test("a Job that its time to live removed runs again only after an uninstall", async () => {
  const cluster = await sandbox.namespace();
  const input = [job("once"), configMap("settings")];
  await release(cluster, "shop", input);
  await remove(cluster, "job/once", { wait: true });
  assert.deepEqual(changes(await release(cluster, "shop", [...input, configMap("more")])), [
    "created more",
  ]);
  await removeSet(cluster, "shop");
  assert.deepEqual(changes(await release(cluster, "shop", input)), [
    "created once",
    "created settings",
  ]);
});

Deno.test("a rollback releases an earlier revision as the next, and ten are kept", async () => {
  const cluster = await sandbox.namespace();
  const input = (n) => [configMap("settings", { mode: `m${n}` }), configMap(`only-${n}`)];
  await assert.rejects(rollbackRelease(cluster, "shop"), /has no history/);
  for (let n = 1; n <= 10; n++) await release(cluster, "shop", input(n));
  assert.deepEqual(changes(await rollbackRelease(cluster, "shop")), [
    "created only-9",
    "updated settings",
    "deleted only-10",
  ]);
  assert.deepEqual(await revisions(cluster), [2, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
  await assert.rejects(
    rollbackRelease(cluster, "shop", { toRevision: 1 }),
    /no revision 1: its revisions are numbered 2, 3/,
  );
  await rollbackRelease(cluster, "shop", { toRevision: 2 });
  assert.equal(await modeOf(cluster), "m2");
});

Deno.test("a release that is larger than a Secret is rolled back whole", async () => {
  const cluster = await sandbox.namespace();
  const large = ["a", "b", "c"].map((name) =>
    configMap(name, { noise: randomBytes(500_000).toString("base64") })
  );
  await release(cluster, "shop", large);
  assert((await list(cluster, "secrets")).length > 1);
  await release(cluster, "shop", configMap("small"));
  await rollbackRelease(cluster, "shop");
  for (const object of large) assert.deepEqual((await get(cluster, object)).data, object.data);
});

Deno.test("a damaged or deleted history loses only the way back", async () => {
  const cluster = await sandbox.namespace();
  const releasing = (mode) => release(cluster, "shop", configMap("settings", { mode }));
  await releasing("a");
  await patch(cluster, "secret/keelson-release-shop.v1", { stringData: { content: "garbage" } });
  await releasing("b");
  await assert.rejects(rollbackRelease(cluster, "shop"), /revision 1: Secret \S+ is damaged/);
  await remove(cluster, "secrets", { all: true });
  await releasing("c");
  assert.deepEqual([await modeOf(cluster), await revisions(cluster)], ["c", [1]]);
});

Deno.test("a damaged revision is listed as such, and the others stay usable", async () => {
  const cluster = await sandbox.namespace();
  for (const mode of "abc") await release(cluster, "shop", configMap("settings", { mode }));
  await patch(cluster, "secret/keelson-release-shop.v2", { stringData: { content: "garbage" } });
  const damage = /Secret \S+\/keelson-release-shop\.v2 is damaged/;
  const history = await releaseHistory(cluster, "shop");
  assert.deepEqual(history.map(({ objects }) => objects.length), [1, 0, 1]);
  assert.deepEqual(history.map(({ unreadable = "" }) => damage.test(unreadable)), [
    false,
    true,
    false,
  ]);

  const keelson = (...line) => sandbox.keelson([...line, "-n", cluster.namespace], { check: true });
  const { stdout, stderr } = await keelson("history", "shop");
  assert.match(stdout, /^REVISION +RELEASED +OBJECTS\n1 .* 1\n2 .* -\n3 .* 1\n$/);
  assert.match(stderr, damage);
  assert.match((await keelson("history")).stdout, /shop +3 /);

  await assert.rejects(rollbackRelease(cluster, "shop"), /is damaged.*--to-revision.* 1, 3$/);
  await rollbackRelease(cluster, "shop", { toRevision: 1 });
  assert.equal(await modeOf(cluster), "a");
});

Deno.test("an uninstall takes the waves in reverse, and leaves no pod, history, record or Lease", async () => {
  const cluster = await sandbox.namespace();
  await release(cluster, "shop", [...shop(), inWave(-2, web("db"))]);
  assert.deepEqual(
    changes(await removeSet(cluster, "shop")).map((line) => line.slice("deleted ".length)),
    ["web", "migrate", "db", "settings", "login", "keelson-set-shop"],
  );
  const left = await list(cluster, "pods,secrets,cm,leases");
  assert.deepEqual(
    left.map(({ metadata }) => metadata.name).filter((name) => name !== "kube-root-ca.crt"),
    [],
  );
});

Deno.test("two releases at once take turns", async () => {
  const cluster = await sandbox.namespace();
  await Promise.all(
    ["a", "b"].map((mode) => release(cluster, "shop", configMap("settings", { mode }))),
  );
  assert.deepEqual(await revisions(cluster), [1, 2]);
});

Deno.test("a release of bad input writes nothing, not even its namespace", async () => {
  const refusals = [
    [inWave(NaN, web()), {}, /annotation keelson.dev\/wave must be a whole number/],
    [annotated(web(), { "keelson.dev/restart": "no" }), {}, /must be "true" or "false"/],
    [annotated(web(), { "keelson.dev/wait": "no" }), {}, /must be "false" or a goal/],
    [[], {}, /empty input/],
    [web(), { namespace: "other" }, /both absent and other/],
    [web(), { wait: false }, /has to wait/],
    [web(), { fromHelm: true }, /Helm has no release shop in the namespace absent/],
  ];
  for (const [input, options, message] of refusals) {
    await assert.rejects(release(sandbox.cluster, "absent/shop", input, options), {
      name: "InputError",
      message,
    });
  }
  assert.equal(await get(sandbox.cluster, "ns/absent"), undefined);
});

Deno.test("the commands preview a release with its plan, make it, list it and roll it back", async () => {
  const keelson = async (line, input = []) => {
    const stdin = input.map((object) => JSON.stringify(object)).join("\n");
    return (await sandbox.keelson([...line.split(" "), "-n", "commands"], { stdin, check: true }))
      .stdout;
  };
  const preview = await keelson("release shop -f - --dry-run", shop());
  assert.match(
    preview,
    /Settings:\n.*\n.*\nWave -1:\n.*migrate.*\nWave 0:\n.*web[^]*\+ +mode: safe/,
  );
  assert(!preview.includes("first-password") && !await get(sandbox.cluster, "ns/commands"));
  await keelson("release shop -f -", shop());
  await keelson("release shop -f -", shop({ mode: "fast" }));
  await keelson("rollback --set shop");
  assert.match(
    await keelson("history shop"),
    /^REVISION +RELEASED +OBJECTS\n1 .* 4\n2 .*\n3 .*\n$/,
  );
  assert.match(await keelson("history"), /\ncommands +shop +3 /);
  assert.equal(await keelson("get --set shop -o jsonpath={.items[0].data.mode}"), "safe");
});

Deno.test("an export of a namespace leaves out a release's record and history", async () => {
  const cluster = await sandbox.namespace();
  await release(cluster, "shop", configMap("settings"));
  const exported = exportable(await list(cluster, "cm,secrets"));
  assert.deepEqual(exported.map(({ metadata }) => metadata.name), ["settings"]);
});

Deno.test("a plain dry run finds no drift in what a release has marked", async () => {
  const cluster = await sandbox.namespace();
  await release(cluster, "shop", shop());
  await release(cluster, "shop", shop({ mode: "fast" }));
  const preview = await apply(cluster, shop({ mode: "fast" }), { prune: "shop", dryRun: true });
  assert.deepEqual(changes(preview), []);
});

Deno.test("a typo in the last wave is refused before the migration runs or a setting changes", async () => {
  const cluster = await sandbox.namespace();
  await release(cluster, "shop", shop());
  const next = shop({ mode: "fast", image: "app:2" });
  next[0].spec.replcas = 2;
  const { message, report } = await failureOf(release(cluster, "shop", next));
  assert.match(message, /replcas[^]*nothing to revert/);
  assert.deepEqual([report.changed, await modeOf(cluster)], [false, "safe"]);
});

Deno.test("settings that were first written by hand still reach the pods, once", async () => {
  const cluster = await sandbox.namespace();
  await release(cluster, "shop", shop());
  await patch(cluster, "cm/settings", { data: { mode: "fast" } });
  const releasing = async () => changes(await release(cluster, "shop", shop({ mode: "fast" })));
  assert.deepEqual(await releasing(), ["updated web", "replaced migrate", "updated settings"]);
  assert.deepEqual(await releasing(), []);
});

Deno.test("a rollback leaves a claim at the size that it has grown to", async () => {
  const cluster = await sandbox.namespace();
  const input = (mode, storage) => [configMap("settings", { mode }), {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "data" },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } },
  }];
  await release(cluster, "shop", input("a", "1Gi"));
  await release(cluster, "shop", input("b", "2Gi"));
  assert.deepEqual(changes(await rollbackRelease(cluster, "shop")), ["updated settings"]);
});

Deno.test("a release reports the namespace in its input as created, though its lock needed it first", async () => {
  const { results } = await release(sandbox.cluster, "own/shop", namespace("own"));
  assert.deepEqual(results.map(({ action, warnings }) => [action, warnings]), [["created", []]]);
});

Deno.test("a release that forgets to read subfolders does not prune what they hold", async () => {
  const cluster = await sandbox.namespace();
  using folder = tempFolder({
    "a.yaml": toYaml(configMap("a")),
    "sub/b.yaml": toYaml(configMap("b")),
  });
  const releasing = async (recursive?) =>
    changes(await release(cluster, "shop", await loadManifests(folder.path, { recursive })));
  await releasing(true);
  await assert.rejects(releasing(), /b\.yaml:1: ConfigMap b would be pruned, since subfolders/);
  assert.deepEqual(await releasing(false), ["deleted b"]);
  assert.deepEqual(await releasing(), []);
});

Deno.test("on a terminal, progress shows the wave, what it waits for, and the Job's log", async () => {
  const cluster = await sandbox.namespace();
  const items = shop({ simulate: "crash-loop" });
  using folder = tempFolder({
    "shop.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  });
  const command = [Deno.execPath(), ...scriptArgs(join(ROOT, "cli/main.ts"))].join(" ") +
    ` release shop -f shop.json -n ${cluster.namespace} --stuck-timeout 2s`;
  const env = { KUBECONFIG: sandbox.kubeconfig };
  const { stdout } = await run("script", ["-qec", command, "/dev/null"], { env, cwd: folder.path });
  assert.match(stdout, /\[migrate\] [^]* Wave 0: Waiting for 1 \(.*\s+Deployment \S+web: /);
  assert.doesNotMatch(stdout.slice(stdout.indexOf("Warning: Reverting")), /Wave 0|of 8 done/);
});

Deno.test("a rollback or deletion of a bare name points to --set", async () => {
  for (const command of ["rollback", "delete"]) {
    const { code, stderr } = await sandbox.keelson([command, "shop"]);
    assert.equal(code, 2);
    assert.match(stderr, /--set shop for a release/);
  }
});

Deno.test("a set that was never released has an empty history", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, configMap("a"), { prune: "plain" });
  assert.deepEqual(await releaseHistory(cluster, "plain"), []);
  await assert.rejects(rollbackRelease(cluster, "plain"), /has no history/);
});
