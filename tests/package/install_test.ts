import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { get, remove } from "../../mod.ts";
import { ROOT, run, runDeno } from "../support/process.ts";
import { NPM_ENV } from "../support/registry.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox();
const readme = await Deno.readTextFile(join(ROOT, "README.md"));
const README_SCRIPT = /```ts[^\n]*\n([^]*?)```/.exec(readme)[1];

/** A user's folder outside the checkout, with the README's script and something to deploy. */
async function usersFolder() {
  const folder = tempFolder({ "deploy.ts": README_SCRIPT });
  cpSync(join(ROOT, "examples/shop"), folder.join("deploy"), { recursive: true });
  await remove(sandbox.cluster, "deploy/web", { namespace: "shop", wait: true });
  return {
    folder,
    options: { cwd: folder.path, env: { KUBECONFIG: sandbox.kubeconfig }, check: true },
  };
}

async function assertDeployed() {
  assert.equal(
    (await get(sandbox.cluster, "deploy/web", { namespace: "shop" })).status.availableReplicas,
    2,
  );
}

Deno.test("the README's script compiles and prints the output shown through a link, and then finds nothing to do", async () => {
  const { folder, options } = await usersFolder();
  using _ = folder;
  Deno.removeSync(folder.join("deploy/namespace.yaml")); // The release creates it.
  const config = /```json\n(.*"links".*)\n```/.exec(readme)[1];
  folder.write("deno.json", config.replace("../keelson", relative(folder.path, ROOT)));
  // A new project has no lock file, so its first run asks the registry.
  const deploy = () =>
    runDeno(["run", "-A", "--check", "deploy.ts"], {
      ...options,
      env: { ...NPM_ENV, ...options.env },
    });
  const untimed = (text) => text.replace(/ in \S+\n$/, "");
  assert.equal(untimed((await deploy()).stdout), untimed(/```text\n([^]*?)```/.exec(readme)[1]));
  await assertDeployed();
  assert.match((await deploy()).stdout, /^4 unchanged/m);
});

Deno.test("the main job runs from a command installed out of a clone", async () => {
  const { folder, options } = await usersFolder();
  using _ = folder;
  const clone = folder.join("keelson");
  await run("git", ["clone", "--quiet", pathToFileURL(ROOT).href, clone], { check: true });
  const install = /^deno (install .*?)(?: +#.*)?$/m.exec(readme)[1].split(" ");
  await runDeno(install, {
    cwd: clone,
    env: { DENO_INSTALL_ROOT: folder.join("home") },
    check: true,
  });
  const env = { ...options.env, PATH: `${dirname(Deno.execPath())}:${Deno.env.get("PATH")}` };
  const keelson = folder.join("home/bin/keelson");
  // The command does not take over the lock file, so its first run asks the registry.
  await run(keelson, ["version"], { ...options, env: { ...NPM_ENV, ...env } });
  await run(keelson, ["apply", "-f", "deploy/", "--wait"], { ...options, env });
  await assertDeployed();
});

Deno.test("results are typed with no casts, by client-node's models too", async () => {
  const { code, stderr } = await runDeno(["check", "tests/package/typed_script.ts"]);
  assert.equal(code, 0, stderr);
});
