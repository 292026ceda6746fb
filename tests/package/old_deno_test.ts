// Older Denos come from npm.
import assert from "node:assert/strict";
import { join } from "node:path";
import { OLDEST_DENO } from "../../lib/core/runtime.ts";
import { get } from "../../mod.ts";
import { bareEnv, ROOT, run } from "../support/process.ts";
import { NPM_ENV } from "../support/registry.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox();
const SCRIPT = `import { apply, loadManifests } from "@keelson/keelson";
  import { script } from "@keelson/keelson/script";
  await script(async (cluster) => {
    await apply(cluster, await loadManifests("examples/shop"), { wait: true });
  });`;

/** Gives `deno run` of that version. It shares the npm packages, but not the caches of compiled code. */
async function denoRun(version, folder) {
  const DENO_DIR = folder.join("cache");
  Deno.mkdirSync(DENO_DIR);
  Deno.symlinkSync(join(bareEnv(folder.path).DENO_DIR, "npm"), join(DENO_DIR, "npm"));
  const env = { ...NPM_ENV, DENO_DIR, KUBECONFIG: sandbox.kubeconfig };
  const find = ["-y", `deno@${version}`, "eval", "console.log(Deno.execPath())"];
  const deno = (await run("npx", find, { cwd: folder.path, env, check: true })).stdout.trim();
  const flags = ["--quiet", "-A", "--no-lock", "--config", join(ROOT, "deno.json")];
  return (...args) => run(deno, ["run", ...flags, ...args], { cwd: ROOT, env });
}

Deno.test("the README names the oldest Deno that Keelson accepts", async () => {
  const readme = await Deno.readTextFile(join(ROOT, "README.md"));
  assert.equal(/Deno (\d+\.\d+)\s+or\s+later/.exec(readme)?.[1], OLDEST_DENO);
});

Deno.test("the main job runs on the oldest Deno, as a script and as a command", async () => {
  using folder = tempFolder({ "job.ts": SCRIPT });
  const oldest = await denoRun(`${OLDEST_DENO}.0`, folder);
  const first = await oldest(folder.join("job.ts"));
  assert.equal(first.code, 0, first.stderr);
  const web = await get(sandbox.cluster, "deploy/web", { namespace: "shop" });
  assert.equal(web.status.availableReplicas, 2);
  const again = await oldest("cli/main.ts", "apply", "-f", "examples/shop");
  assert.match(again.stderr, /^5 unchanged/m);
});

Deno.test("an older Deno is refused in one sentence", async () => {
  using folder = tempFolder({
    "job.ts": SCRIPT,
    "plain.ts": 'import { connect } from "@keelson/keelson"; await connect();',
  });
  const older = await denoRun("2.5.7", folder);
  const refusal = `Keelson needs Deno ${OLDEST_DENO} or later, and this is 2.5.7\n`;
  for (const args of [[folder.join("job.ts")], ["cli/main.ts", "get", "pods"]]) {
    const { code, stderr } = await older(...args);
    assert.deepEqual([code, stderr], [3, `Error: ${refusal}`]);
  }
  assert((await older(folder.join("plain.ts"))).stderr.includes(refusal));
});
