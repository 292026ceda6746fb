// The sets of docs/reference/permissions.md. Those for proxies, plugins, OIDC and the pod's account are in
// tests/cluster, and those for Google's credentials in tests/gke.

import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import * as keelson from "../../mod.ts";
import { adminOf, certify, kubeconfigOf } from "../cluster/auth_support.ts";
import { startTunnel } from "../cluster/auth_tunnels.ts";
import { confinedEnv } from "../gke/programs.ts";
import { serviceAccountKey, startGke } from "../gke/stand_in.ts";
import { configMap } from "../support/objects.ts";
import { ROOT, runDeno, type RunOptions } from "../support/process.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox({ controllers: false });
const manual = Deno.readTextFileSync(join(ROOT, "docs/reference/permissions.md"));
const CLI = join(ROOT, "cli/main.ts");
const SETTINGS = JSON.stringify(configMap("web"));

const IMPURE = `
  loadChart loadManifests loadNodePools loadSchemas saveSchemas buildCronJob
  connect get list watch patch waitFor apply remove revert removeSet withLock pullSchemas canI
  release releaseHistory rollbackRelease update label annotate setImage
  scale restart rollback runJob readLogs followLogs cordon uncordon taint drain replaceNodePool
  exec copyFrom copyTo portForward
  startVm stopVm restartVm pauseVm unpauseVm migrateVm
  getNodePool listNodePools applyNodePool applyNodePools resizeNodePool removeNodePool`.match(
  /\w+/g,
);

function runWith(permissions: string[], args: string[], options?: RunOptions) {
  const config = ["--config", join(ROOT, "deno.json")];
  return runDeno(["run", "--quiet", "--no-prompt", ...config, ...permissions, ...args], options);
}

/** Asserts that these permissions are enough, and that leaving out any one names its flag. */
async function assertNeeds(permissions: string[], args: string[], output: RegExp, options = {}) {
  for (const missing of permissions) {
    const others = permissions.filter((permission) => permission !== missing);
    const { code, stdout, stderr } = await runWith(others, args, options);
    assert.notEqual(code, 0, `${missing} is not needed`);
    assert.match(stdout + stderr, new RegExp(missing.replace(/=.*/, "")));
    if (args[0] === CLI) assert.doesNotMatch(stdout + stderr, /^\s+at |\.ts:\d/m);
  }
  const { stdout, stderr } = await runWith(permissions, args, { ...options, check: true });
  assert.match(stdout + stderr, output);
}

const cli = (line: string) => [CLI, ...line.split(" ")];
const reachSandbox = () => `--allow-net=${new URL(sandbox.running.server).host}`;
const importOf = (names: string, file: string) =>
  `import { ${names} } from "${pathToFileURL(join(ROOT, file))}";`;

Deno.test("every export is called with no permission, or is listed as needing one", async () => {
  const { stdout } = await runWith([], ["tests/package/pure_calls.ts"], { check: true });
  const called = stdout.match(/\w+/g);
  assert.deepEqual([...called, ...IMPURE].sort(), Object.keys(keelson).sort());

  const section = manual.split(/^##+ /m).find((text) => text.startsWith("No permission"));
  const unlisted = called.filter((name) => !section.includes(`\`${name}\``));
  assert.deepEqual(unlisted.filter((name) => !name.endsWith("Error")), []);
});

Deno.test("the commands that read no file and reach no cluster need no permission", async () => {
  const commands = {
    "--help": /nodepool/,
    "version": /^\d+\.\d+/,
    "completion bash": /complete /,
    "validate -f - --allow-missing-schemas": /0 errors/,
    "build secret db --from-literal k=v": /k: dg==/,
    "vm build web --image fedora": /kind: VirtualMachine/,
    "scheduler policy --deployment-type origin --version 3.11": /kind: Policy/,
    "scheduler convert --profile NoScoring": /kind: KubeSchedulerConfiguration/,
  };
  for (const [line, output] of Object.entries(commands)) {
    await assertNeeds([], cli(line), output, { stdin: SETTINGS });
  }
});

Deno.test("a file, a folder, a URL and a variable each need only their own permission", async () => {
  using folder = tempFolder({ "deploy/sub/web.json": SETTINGS, "db.env": "PIN\n" });
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(SETTINGS),
  );
  const host = `127.0.0.1:${server.addr.port}`;
  const validate = "validate --allow-missing-schemas -R -f";
  for (
    const [permissions, line, output] of [
      [["--allow-read=deploy/sub/web.json"], `${validate} deploy/sub/web.json`, /ConfigMap web/],
      [["--allow-read=deploy"], `${validate} deploy`, /ConfigMap web/],
      [[`--allow-net=${host}`], `${validate} http://${host}/web.json`, /ConfigMap web/],
      [["--allow-read=deploy/sub"], "build configmap db --from-file deploy/sub", /web.json:/],
      [
        ["--allow-read=db.env", "--allow-env=PIN"],
        "build configmap db --from-env-file db.env",
        /PIN: abc/,
      ],
    ]
  ) await assertNeeds(permissions, cli(line), output, { cwd: folder.path, env: { PIN: "abc" } });
});

Deno.test("each way of finding a kubeconfig needs only what the manual lists", async () => {
  using folder = tempFolder({
    ".kube/config": Deno.readFileSync(sandbox.kubeconfig),
    "named": kubeconfigOf(adminOf(sandbox).cluster, { tokenFile: "token" }),
    "token": adminOf(sandbox).token,
  });
  const get = "get namespace/default -o name";
  const home = folder.join(".kube/config");
  for (
    const [permissions, line, env] of [
      [["--allow-read=named", "--allow-read=token"], `${get} --kubeconfig named`, {}],
      [[`--allow-read=${home}`, "--allow-env=KUBECONFIG"], get, { KUBECONFIG: home }],
      [[`--allow-read=${home}`, "--allow-env=KUBECONFIG,HOME"], get, { HOME: folder.path }],
    ]
  ) {
    const options = { cwd: folder.path, env };
    await assertNeeds([...permissions, reachSandbox()], cli(line), /^namespace\/default/, options);
  }
});

Deno.test("an https proxy needs only its own host", async () => {
  using folder = tempFolder();
  const authority = await certify(folder, "ca");
  const signed = { signer: "ca", extensions: "subjectAltName=IP:127.0.0.1" };
  const identity = await certify(folder, "proxy", signed);
  await using tunnel = await startTunnel("https", sandbox.running.server, identity);
  const { cluster, token, ca } = adminOf(sandbox);
  const route = {
    "proxy-url": `https://${tunnel.host}`,
    "certificate-authority-data": btoa(ca + authority.cert),
  };
  folder.write("config", kubeconfigOf({ ...cluster, ...route }, { token }));
  await assertNeeds(
    [
      "--allow-read=config",
      `--allow-net=${tunnel.host}`,
    ],
    cli("get namespace/default -o name --kubeconfig config"),
    /^namespace\/default/,
    { cwd: folder.path },
  );
});

Deno.test("a write, its wait, its lock and its signal handlers need only the connection", async () => {
  const permissions = [`--allow-read=${sandbox.kubeconfig}`, reachSandbox()];
  const line = "apply -f - --wait --diff --prune shop --lock deploy --kubeconfig";
  const args = [...cli(line), sandbox.kubeconfig];
  await assertNeeds(permissions, args, /1 created/, { stdin: SETTINGS });
  assert(await keelson.get(sandbox.cluster, "lease/deploy"));
});

Deno.test("a lock names its holder's host only with --allow-sys=hostname", async () => {
  using folder = tempFolder({
    "main.ts": `${importOf("connect, get, withLock", "mod.ts")}
      using cluster = await connect({ kubeconfig: Deno.args[0], handleSignals: true });
      const { value } = await withLock(cluster, "named", () => get(cluster, "lease/named"));
      console.log(value.spec.holderIdentity);`,
  });
  const connection = [`--allow-read=${sandbox.kubeconfig}`, reachSandbox()];
  const args = [folder.join("main.ts"), sandbox.kubeconfig];
  for (const [more, host] of [[[], "keelson"], [["--allow-sys=hostname"], Deno.hostname()]]) {
    const { stdout } = await runWith([...connection, ...more], args, { check: true });
    assert(stdout.startsWith(`${host}_`), stdout);
  }
});

Deno.test("cluster.kubeConfig needs the environment", async () => {
  using folder = tempFolder({
    "main.ts": `${importOf("connect", "mod.ts")}
      using cluster = await connect({ kubeconfig: Deno.args[0] });
      console.log((await cluster.kubeConfig()).getCurrentCluster().server);`,
  });
  await assertNeeds(
    [`--allow-read=${sandbox.kubeconfig}`, "--allow-env"],
    [folder.join("main.ts"), sandbox.kubeconfig],
    /^https:\/\/127/,
  );
});

Deno.test("schemas need their folder to be saved, and only their file to be loaded", async () => {
  using folder = tempFolder({ config: Deno.readFileSync(sandbox.kubeconfig), "out/all.json": "" });
  const options = { cwd: folder.path, stdin: SETTINGS };
  await assertNeeds(
    ["--allow-read=config", reachSandbox(), "--allow-read=out", "--allow-write=out"],
    cli("schema pull out/all.json --kubeconfig config"),
    /Saved \d+ kinds/,
    options,
  );
  assert.deepEqual([...Deno.readDirSync(folder.join("out"))].map(({ name }) => name), ["all.json"]);
  const validate = cli("validate -f - --schemas out/all.json");
  await assertNeeds(["--allow-read=out/all.json"], validate, /1 object: 0 errors/, options);
});

Deno.test("nodepool names each permission that its credentials lack", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "web" });
  using folder = tempFolder({
    "token": "ready-made-token",
    "key.json": JSON.stringify(serviceAccountKey()),
  });
  const [, auth] = manual.match(/^AUTH=(.*)$/m);
  const env = confinedEnv(standIn, { GCP_ACCESS_TOKEN: "ready-made-token" });
  for (
    const [permissions, flags] of [
      [["--allow-env=GCP_*"], []],
      [["--allow-read=token"], ["--access-token-file=token"]],
      [["--allow-read=key.json", `--allow-env=${auth}`], ["--key-file=key.json"]],
    ]
  ) {
    await assertNeeds(
      [...permissions, `--allow-net=${new URL(standIn.url).host}`],
      [...cli("nodepool list"), ...standIn.flags, ...flags],
      /^web +RUNNING/m,
      { cwd: folder.path, env },
    );
  }
});

Deno.test("the sandbox starts with the permissions in the manual", async () => {
  using folder = tempFolder({
    "main.ts": `${importOf("startSandbox", "lib/sandbox/mod.ts")}
      await using sandbox = await startSandbox();
      console.log(sandbox.server);`,
  });
  const { binaries } = sandbox.running;
  await assertNeeds(
    [
      "--allow-env=PATH,KUBEBUILDER_ASSETS",
      `--allow-read=${binaries},${folder.path}`,
      `--allow-write=${folder.path}`,
      "--allow-net=127.0.0.1",
      "--allow-run=/bin/sh",
    ],
    [folder.join("main.ts")],
    /^https:\/\/127/,
    { env: { KUBEBUILDER_ASSETS: binaries, TMPDIR: folder.path } },
  );
});
