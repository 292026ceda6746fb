import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { apply, type Cluster, connect, get, loadManifests, withLock } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { configMap, namespace } from "../support/objects.ts";
import { ROOT, run, runDeno, scriptArgs } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { isLease, leaseSpec, startScript } from "./support.ts";

const sandbox = useSandbox({ controllers: false });
const EXAMPLES = join(ROOT, "examples/cron");
const MANIFESTS = join(EXAMPLES, "manifests");
const CLI = join(ROOT, "cli/main.ts");
const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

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

Deno.test("The CronJob's arguments work with just its own account and permissions", async () => {
  using cluster = await outdatedShop();
  await apply(cluster, await loadManifests(join(EXAMPLES, "cronjob.yaml")));
  const pod = (await get(cluster, "cronjob/shop-sync")).spec.jobTemplate.spec.template.spec;
  const { body } = await cluster.request(
    `/api/v1/namespaces/shop/serviceaccounts/${pod.serviceAccountName}/token`,
    { method: "POST", body: { spec: {} } },
  );
  const as = `--as=system:serviceaccount:shop:${pod.serviceAccountName}`;
  await eventually(() =>
    sandbox.kubectl(["auth", "can-i", "create", "leases", "-n", "shop", as], { check: true })
  );

  // The pod's files. A ConfigMap volume holds links into a hidden folder.
  using root = tempFolder({
    "account/token": body.status.token,
    "account/namespace": "shop",
    "account/ca.crt": Deno.readFileSync(
      join(dirname(sandbox.kubeconfig), "certificates/apiserver.crt"),
    ),
    "manifests/..2030/settings.yaml": Deno.readFileSync(join(MANIFESTS, "settings.yaml")),
  });
  await Deno.symlink("..2030", root.join("manifests/..data"));
  await Deno.symlink("..data/settings.yaml", root.join("manifests/settings.yaml"));
  // A test cannot write where the account is mounted, so a copy of one module looks elsewhere.
  const original = new URL("../../lib/cluster/config/in_cluster.ts", import.meta.url);
  const moved = Deno.readTextFileSync(original).replace(ACCOUNT, root.join("account"))
    .replaceAll('from ".', `from "${new URL(".", original)}.`);
  const { imports } = JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.json")));
  imports[original.href] = root.write("in_cluster.ts", moved);
  const config = root.write("deno.json", JSON.stringify({ imports }));
  root.write("deno.lock", Deno.readTextFileSync(join(ROOT, "deno.lock")));

  const { hostname, port } = new URL(cluster.server);
  const env = { HOME: root.path, KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  const places = {
    "/manifests": root.join("manifests"),
    "/tmp": root.path,
    [ACCOUNT]: root.join("account"),
  };
  const args = pod.containers[0].args.map((arg) =>
    arg.startsWith("jsr:") ? CLI : arg
      .replace(/\$\((\w+)\)/g, (_, name) => env[name])
      .replace(new RegExp(Object.keys(places).join("|"), "g"), (path) => places[path])
  ).toSpliced(1, 0, "--quiet", "--cached-only", `--config=${config}`);

  const first = await runDeno(args, { env, check: true });
  assert.equal(first.stdout, "updated    ConfigMap shop/settings\ndeleted    ConfigMap shop/old\n");
  await assertInStep(cluster);
  const second = await runDeno(args, { env, check: true });
  assert.equal(second.stdout, "unchanged  ConfigMap shop/settings\n");
  assert.doesNotMatch(first.stderr + second.stderr, /Warning/);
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
