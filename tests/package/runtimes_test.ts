// The packed tarball, installed with npm, under each runtime. Node and Bun come from PATH.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { apply, get, remove } from "../../mod.ts";
import { fakeNode, replying, SUCCESS } from "../containers/fake_node.ts";
import { namespace } from "../support/objects.ts";
import { ROOT, run, runDeno } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { NPM_ENV } from "../support/registry.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { testConnections } from "./runtime_connections.ts";

const sandbox = useSandbox();
const read = (path: string) => Deno.readTextFileSync(join(ROOT, path));
const SHOP = { namespace: "shop" };
let folder;

Deno.test.beforeAll(async () => {
  folder = tempFolder({
    "package.json": '{ "type": "module", "private": true }',
    "jobs.js": read("tests/package/runtime_jobs.js"),
    "pure.js": read("tests/package/pure_calls.ts").replace("../../mod.ts", "@keelson/keelson"),
  });
  cpSync(join(ROOT, "examples/shop"), folder.join("deploy"), { recursive: true });
  await runDeno(["task", "pack", folder.join("keelson.tgz")], { check: true });
  const install = ["install", "--no-audit", "--no-fund", "./keelson.tgz"];
  await run("npm", install, { cwd: folder.path, env: NPM_ENV, check: true });
  await apply(sandbox.cluster, namespace("shop"));
});
Deno.test.afterAll(() => folder?.[Symbol.dispose]());

function majorVersion(program: string): number {
  return parseInt(spawnSync(program, ["--version"]).stdout?.toString().replace(/^v/, ""));
}

const RUNTIMES = [
  { name: "Deno", command: [Deno.execPath(), "run", "-A"], isHere: true },
  { name: "Node 22 or later", command: ["node"], isHere: majorVersion("node") >= 22 },
  { name: "Bun", command: ["bun"], isHere: majorVersion("bun") >= 1 },
];

for (const { name, command: [program, ...flags], isHere } of RUNTIMES) {
  if (!isHere) {
    const ignore = !Deno.env.get("KEELSON_REQUIRE_RUNTIMES");
    Deno.test(`${name} is on PATH`, { ignore }, () => assert.fail(`Install ${name}`));
    continue;
  }
  const start = (args: string[], { kubeconfig = sandbox.kubeconfig, check = true } = {}) =>
    run(program, [...flags, ...args], { cwd: folder.path, env: { KUBECONFIG: kubeconfig }, check });
  const job = (name: string, options?) => start(["jobs.js", name], options);

  Deno.test(`${name}: the main job deploys, and then finds nothing to do`, async () => {
    for (const target of ["deploy/web", "secret/database"]) {
      await remove(sandbox.cluster, target, { ...SHOP, wait: true });
    }
    assert.deepEqual(await job("deploy"), { code: 0, stdout: "deployed\n", stderr: "" });
    assert.equal((await job("deploy")).stdout, "already up to date\n");
  });

  Deno.test(`${name}: every call that needs no cluster gives its answer`, async () => {
    assert.match((await start(["pure.js"])).stdout, /^buildVm$/m);
  });

  Deno.test(`${name}: a watch hears of an update, and ends`, async () => {
    assert.match((await job("follow")).stdout, /\+ +checkout: é/);
  });

  Deno.test(`${name}: SIGTERM cancels the work and releases the lock`, async () => {
    assert.equal((await job("stop")).stdout, "CancelledError\n");
    assert.equal((await get(sandbox.cluster, "lease/stop", SHOP)).spec.holderIdentity, "");
  });

  Deno.test(`${name}: exec gives a command's output, or says that it cannot run`, async () => {
    await using node = await fakeNode(replying([1, "é"], [3, SUCCESS]));
    const { stdout, stderr } = await start(["jobs.js", "exec", node.cluster.server], {
      check: false,
    });
    if (name === "Bun") {
      assert.match(stderr, /^ConnectionError: Cannot reach into a container under Bun/m);
    } else assert.equal(stdout, "é\n", stderr);
  });

  Deno.test(`${name}: a write whose reply is lost is sent once`, async () => {
    await using proxy = await startProxy(sandbox, {
      intercept: ({ method }) => method === "POST" ? "drop-reply" : "pass",
    });
    const { stderr } = await job("post", { kubeconfig: proxy.kubeconfig, check: false });
    assert.match(stderr, /Error\]?: Lost the connection/);
    assert.deepEqual(proxy.requests.map(({ method }) => method), ["GET", "POST"]);
  });

  // tests/cluster does this and more for Deno.
  if (name === "Deno") continue;
  testConnections(
    name,
    (text, args, env) =>
      run(program, [folder.write("ask.js", text), ...args], { cwd: folder.path, env, check: true }),
  );
}

Deno.test("the tarball's command runs under Deno", async () => {
  const args = ["run", "-A", "npm:@keelson/keelson/cli", "apply", "-f", "deploy/", "--wait"];
  const env = { KUBECONFIG: sandbox.kubeconfig };
  const { stdout } = await runDeno(args, { cwd: folder.path, env, check: true });
  assert.match(stdout, /Deployment shop\/web$/m);
});

Deno.test("the tarball types its calls", async () => {
  const script = `import { apply, connect, list } from "@keelson/keelson";
    import { Pod } from "@keelson/keelson/kinds";
    const cluster = await connect();
    // @ts-expect-error: the option is misspelt
    await apply(cluster, [], { dryrun: true });
    // @ts-expect-error: so is the field
    (await list(cluster, Pod)).map(({ status }) => status.phaze);`;
  const options = { cwd: folder.path, env: NPM_ENV, check: true };
  await runDeno(["check", folder.write("typed.ts", script)], options);
});

Deno.test("the library names nothing of Deno's, and nothing newer than Node 22", async () => {
  const { imports, compilerOptions } = JSON.parse(read("deno.json"));
  const lib = "es2024 esnext.array esnext.collection esnext.disposable esnext.iterator " +
    "dom dom.iterable dom.asynciterable";
  using settings = tempFolder({
    "deno.lock": read("deno.lock"),
    "deno.json": JSON.stringify({
      imports,
      compilerOptions: { ...compilerOptions, lib: lib.split(" ") },
    }),
  });
  const config = settings.join("deno.json");
  await runDeno(["check", "--config", config, "mod.ts", "lib/kinds/mod.ts"], { check: true });
});
