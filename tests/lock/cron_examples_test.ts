import assert from "node:assert/strict";
import { join } from "node:path";
import { fetchCatalog } from "../../lib/cluster/catalog.ts";
import { groupOf } from "../../lib/core/ref.ts";
import { apply, buildCronJob, type Cluster, connect, get, list, withLock } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { configMap, namespace } from "../support/objects.ts";
import { ROOT, run, scriptArgs } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { isLease, leaseSpec, startScript } from "./support.ts";

const sandbox = useSandbox({ controllers: false });
const EXAMPLES = join(ROOT, "examples/cron");
const CLI = join(ROOT, "cli/main.ts");

/** As an earlier run left it: one object has since changed, and one is no longer wanted. */
async function outdatedShop() {
  const cluster = await connect({ kubeconfig: sandbox.kubeconfig, namespace: "shop" });
  await apply(cluster, namespace("shop"));
  const objects = [configMap("settings", { CURRENCY: "DEM" }), configMap("old")];
  await apply(cluster, objects, { prune: "shop" });
  return cluster;
}

async function assertInStep(cluster: Cluster) {
  assert.deepEqual((await get(cluster, "cm/settings")).data, { CURRENCY: "EUR" });
  assert.equal(await get(cluster, "cm/old"), undefined);
  assert.equal((await leaseSpec(cluster, "shop")).holderIdentity, "");
}

Deno.test("What buildCronJob makes passes the restricted Pod Security level, and repeats", async () => {
  const labels = { "pod-security.kubernetes.io/warn": "restricted" };
  using cluster = await connect({ kubeconfig: sandbox.kubeconfig, namespace: "strict" });
  await apply(cluster, { ...namespace("strict"), metadata: { name: "strict", labels } });
  const objects = await buildCronJob({
    name: "a".repeat(52),
    namespace: "strict",
    script: join(EXAMPLES, "sync.ts"),
    schedule: "@daily",
    allow: "get:nodes",
    claims: ["a:/a", "a:/b:ro", "c:/c:ro"],
    env: { A: "b" },
    resources: { requests: { memory: "1Gi" }, limits: { cpu: "50m" } },
  });
  const { results } = await apply(cluster, objects);
  assert.doesNotMatch(results.flatMap(({ warnings }) => warnings).join(), /PodSecurity/);
  assert.equal((await apply(cluster, objects)).changed, false);
});

Deno.test("A CronJob's script and files are only in a Secret, and a ConfigMap of its name is left alone", async () => {
  using folder = tempFolder({
    "a.ts": 'import key from "./key.json" with { type: "json" }; console.log(key);',
    "key.json": '{ "key": "PRIVATE-1" }',
    "key.pem": "PRIVATE-2",
  });
  const [script, files] = [folder.join("a.ts"), folder.join("key.pem")];
  const objects = await buildCronJob({
    name: "a",
    schedule: "@daily",
    script,
    files,
    secrets: "a",
  });
  const cluster = await sandbox.namespace();
  await apply(cluster, configMap("a", { cursor: "7" }));
  await apply(cluster, objects);
  assert.deepEqual((await get(cluster, "cm/a")).data, { cursor: "7" });
  const viewable = [await list(cluster, "configmaps"), await list(cluster, "cronjobs")];
  assert(!JSON.stringify(viewable).includes("PRIVATE"));
  const [{ metadata, data }] = await list(cluster, "secrets");
  assert.notEqual(metadata.name, "a");
  assert.match(atob(data["main.js"]) + atob(data["key.pem"]), /PRIVATE-1[^]*PRIVATE-2/);
});

Deno.test("buildCronJob judges schedules and time zones as the server does", async () => {
  const plain = { name: "a", schedule: "@daily", image: "a" };
  const cronJob = (await buildCronJob(plain)).at(-1);
  const schedules =
    `*/5 * * * *|0 0 1,15 JAN-jun/2 mon-fri|5/10 0-23 ? 12 0| 0  0 * * * |@every 1h30m
    |@hourly|60 * * * *|* 24 * * *|* * 0 * *|* * * 13 *|* * * * 7|* * * *|0 * * * * *|*/0 * * * *
    |5-1 * * * *|* * L * *|* * * * monday|mon * * * *|* * * sun *|@reboot|@Daily|CRON_TZ=UTC 0 0 * * *`;
  const zones = "UTC utc Etc/GMT+1 Asia/Kolkata Europe/Kyiv europe/paris +01:00 Local Mars/Base";
  const cases = [
    ...schedules.split(/(?:\n +)?\|/).map((schedule) => ({ schedule })),
    ...zones.split(" ").map((timeZone) => ({ timeZone })),
  ];
  const passes = (work) => work.then(() => true, () => false);
  for (const given of cases) {
    const body = { ...cronJob, spec: { ...cronJob.spec, ...given } };
    const path = "/apis/batch/v1/namespaces/default/cronjobs?dryRun=All";
    const expected = await passes(sandbox.cluster.request(path, { method: "POST", body }));
    const built = await passes(buildCronJob({ ...plain, ...given }));
    assert.equal(built, expected, JSON.stringify(given));
  }
});

Deno.test("buildCronJob knows each kind that the server serves, as the server names it", async () => {
  const { resources } = await fetchCatalog(sandbox.cluster, {});
  assert(resources.length > 50);
  for (const { apiVersion, plural, aliases, namespaced } of resources) {
    if (apiVersion.startsWith("events.")) continue;
    const allow = `get:${[plural, ...aliases]}`;
    const options = { name: "a", namespace: "a", schedule: "@daily", image: "a", allow };
    const role = (await buildCronJob(options)).findLast(({ rules }) => rules);
    const rule = { apiGroups: [groupOf(apiVersion)], resources: [plural], verbs: ["get"] };
    assert.deepEqual([role.kind, role.rules], [namespaced ? "Role" : "ClusterRole", [rule]]);
  }
});

Deno.test("The crontab's command prints only when there is news", async () => {
  using cluster = await outdatedShop();
  const crontab = await Deno.readTextFile(join(EXAMPLES, "crontab"));
  const command = /^(?:[\d*/]+ ){5}(.*)$/m.exec(crontab)[1].replace("/etc/shop", "examples/cron");
  using bin = tempFolder();
  const program = [Deno.execPath(), ...scriptArgs(CLI)].map((word) => `'${word}'`).join(" ");
  bin.write("keelson", `#!/bin/sh\nexec ${program} "$@"\n`, { mode: 0o755 });
  const env = { PATH: bin.path, KUBECONFIG: sandbox.kubeconfig };
  const tick = () => run("/bin/sh", ["-c", command], { env, cwd: ROOT });

  const stdout = "updated    ConfigMap shop/settings\ndeleted    ConfigMap shop/old\n";
  assert.deepEqual(await tick(), { code: 0, stdout, stderr: "" });
  await assertInStep(cluster);
  assert.deepEqual(await tick(), { code: 0, stdout: "", stderr: "" });
  assert.deepEqual((await withLock(cluster, "shop", tick)).value, {
    code: 5,
    stdout: "",
    stderr: "",
  });
});

// Registers the job with the real Deno.cron, and also runs it at once.
const RUN_JOB_NOW = `const cron = Deno.cron;
  let job;
  Object.defineProperty(Deno, "cron", { value: (...args) => (job = args.at(-1), cron(...args)) });
  await import("${new URL("../../examples/cron/deno_cron.ts", import.meta.url)}");
  await job().catch(console.error);
  console.log("idle");`;

function startScheduler(script: string, kubeconfig: string) {
  return startScript(script, [], kubeconfig, { denoFlags: ["--unstable-cron"] });
}

Deno.test("The Deno.cron script's job converges, and SIGTERM ends it between runs", async () => {
  using cluster = await outdatedShop();
  using folder = tempFolder({ "now.js": RUN_JOB_NOW });
  await using process = startScheduler(folder.join("now.js"), sandbox.kubeconfig);
  assert.equal(await Promise.race([process.printed(/idle/), process.ended]), undefined);
  await assertInStep(cluster);
  process.kill("SIGTERM");
  const { code, stdout } = await process.ended;
  assert.equal(code, 143);
  assert.match(stdout, /^updated ConfigMap settings\ndeleted ConfigMap old$/m);
});

Deno.test("SIGTERM in the Deno.cron script's job releases the lock and ends the process", async () => {
  using cluster = await outdatedShop();
  using folder = tempFolder({ "now.js": RUN_JOB_NOW });
  await using proxy = await startProxy(sandbox, {
    intercept: (request) => isLease(request) ? "pass" : "hang",
  });
  await using process = startScheduler(folder.join("now.js"), proxy.kubeconfig);
  await eventually(() => assert(!proxy.requests.every(isLease)));
  process.kill("SIGTERM");
  assert.equal((await process.ended).code, 1);
  assert.equal((await leaseSpec(cluster, "shop")).holderIdentity, "");
});
