import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { get } from "../../mod.ts";
import { ROOT, run, runDeno } from "../support/process.ts";
import { NPM_ENV } from "../support/registry.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { startJsr } from "./jsr_stand_in.ts";

const sandbox = useSandbox();
const SCRIPT = `import { apply, loadManifests } from "@keelson/keelson";
  import { script } from "@keelson/keelson/script";
  await script(async (cluster) => {
    const report = await apply(cluster, await loadManifests("deploy/"), { wait: true });
    console.log(report.changed ? "deployed" : "up to date");
  });`;

Deno.test("the package works in an empty folder once it is published to a stand-in for JSR", async (t) => {
  await using jsr = startJsr();
  using folder = tempFolder({ "project/job.ts": SCRIPT, "lone/job.ts": SCRIPT });
  cpSync(join(ROOT, "examples/shop"), folder.join("project/deploy"), { recursive: true });
  const env = {
    ...NPM_ENV,
    JSR_URL: jsr.url,
    KUBECONFIG: sandbox.kubeconfig,
    DENO_INSTALL_ROOT: folder.join("home"),
    PATH: `${dirname(Deno.execPath())}:${Deno.env.get("PATH")}`,
  };
  const options = { cwd: folder.join("project"), env, check: true };
  const keelson = (line, cwd = options.cwd) =>
    run(folder.join("home/bin/keelson"), line.split(" "), { ...options, cwd });
  const deno = (line) => runDeno(line.split(" "), options);
  // `deno task check` does the type check.
  const publish = "publish --allow-dirty --no-check --no-provenance --token none".split(" ");
  await runDeno(publish, { ...options, cwd: ROOT });
  // An earlier run may have left other files in the cache, under the same port.
  const reload = `--reload=${jsr.url},jsr:@keelson/keelson`;

  await t.step("the library runs the main job, with types", async () => {
    await deno("add jsr:@keelson/keelson");
    assert.equal((await deno(`run ${reload} -A --check job.ts`)).stdout, "deployed\n");
    const web = await get(sandbox.cluster, "deploy/web", { namespace: "shop" });
    assert.equal(web.status.availableReplicas, 2);
  });

  await t.step("the installed command finds nothing left to do", async () => {
    await deno(`install ${reload} -g -A --name keelson jsr:@keelson/keelson/cli`);
    assert.match((await keelson("apply -f deploy/ --wait")).stderr, /^5 unchanged/m);
  });

  await t.step("a lone script becomes a CronJob, whose bundle runs", async () => {
    const line = "build cronjob a --schedule @daily --script job.ts -o json";
    const { items } = JSON.parse((await keelson(line, folder.join("lone"))).stdout);
    const { data } = items.find(({ kind }) => kind === "Secret");
    const bundle = folder.write("main.js", Buffer.from(data["main.js"], "base64").toString());
    assert.equal((await deno(`run -A --no-config --cached-only ${bundle}`)).stdout, "up to date\n");
  });

  await t.step("deno doc resolves every import of types", async () => {
    const { stdout, stderr } = await deno("doc jsr:@keelson/keelson");
    assert.match(stdout, /function apply/);
    assert.equal(/.*"@types\/.*/.exec(stderr)?.[0], undefined);
    const bare = await run("grep", ["-rE", '@ts-types="[^.n]', jsr.folder.path]);
    assert.equal(bare.stdout, "");
  });
});
