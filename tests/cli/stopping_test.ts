import assert from "node:assert/strict";
import { join } from "node:path";
import { get, list, withLock } from "../../mod.ts";
import { leaseSpec, startScript, stealLease, throughProxy } from "../lock/support.ts";
import { eventually } from "../support/eventually.ts";
import { configMap, deployment } from "../support/objects.ts";
import { ROOT, run, scriptArgs } from "../support/process.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

// Without controllers, a Deployment never becomes ready.
const sandbox = useSandbox({ controllers: false });

function keelson({ namespace }, line, objects?, { kubeconfig } = sandbox) {
  const stdin = objects?.map((object) => JSON.stringify(object)).join("\n");
  const args = [...line.split(" "), "-n", namespace];
  return startScript(join(ROOT, "cli/main.ts"), args, kubeconfig, { stdin });
}

async function outputOf(...args) {
  await using process = keelson(...args);
  return await process.ended;
}

const untilHeld = (cluster) =>
  eventually(async () => assert((await leaseSpec(cluster))?.holderIdentity));

for (const signal of ["SIGINT", "SIGTERM"]) {
  Deno.test(`${signal} in a wait prints what was done, releases the lock and exits 3`, async () => {
    const cluster = await sandbox.namespace();
    const objects = [configMap("a"), deployment("web")];
    await using process = keelson(cluster, "apply -f - --wait --lock job", objects);
    await process.printed(/Waiting for Deployment/);
    process.kill(signal);
    const { code, stdout, stderr } = await process.ended;
    const at = cluster.namespace;
    assert.deepEqual([code, stdout], [
      3,
      `created    ConfigMap ${at}/a\nfailed     Deployment ${at}/web (was written)\n`,
    ]);
    assert.match(stderr, new RegExp(`Error: Cancelled .*\\n  Stopped by ${signal}`));
    assert.equal((await leaseSpec(cluster)).holderIdentity, "");
  });

  Deno.test(`${signal} ends a script that asked for it, and releases its lock`, async () => {
    const cluster = await sandbox.namespace();
    using folder = tempFolder();
    const script = folder.write(
      "script.ts",
      `import { connect, waitFor, withLock } from "${new URL("../../mod.ts", import.meta.url)}";
      const cluster = await connect({ namespace: Deno.args[0], handleSignals: true });
      await withLock(cluster, "job", ({ cluster }) => waitFor(cluster, "cm/never"))
        .catch((error) => console.log(error.name));`,
    );
    await using process = startScript(script, [cluster.namespace], sandbox.kubeconfig);
    await untilHeld(cluster);
    process.kill(signal);
    assert.deepEqual(await process.ended, { code: 0, stdout: "CancelledError\n", stderr: "" });
    assert.equal((await leaseSpec(cluster)).holderIdentity, "");
  });
}

Deno.test("SIGTERM ends a run that is reading standard input, and releases the lock", async () => {
  const cluster = await sandbox.namespace();
  await using process = keelson(cluster, "apply -f - --lock job");
  await process.send(JSON.stringify(configMap("a")));
  await untilHeld(cluster);
  process.kill("SIGTERM");
  const stderr = "Error: Stopped by SIGTERM\n";
  assert.deepEqual(await process.ended, { code: 3, stdout: "", stderr });
  assert.equal((await leaseSpec(cluster)).holderIdentity, "");
  assert.equal(await get(cluster, "cm/a"), undefined);
});

Deno.test("SIGTERM between writes reports each object as it is", async () => {
  await using world = await throughProxy(sandbox, ({ method, body }) => {
    if (method === "POST" && body.metadata.name === "b") return "hang";
  });
  const objects = ["a", "b", "c"].map((name) => configMap(name));
  const line = "apply -f - --concurrency 1 -o json";
  await using process = keelson(world.admin, line, objects, world.proxy);
  await eventually(() => assert.equal(world.proxy.requests.at(-1)?.body?.metadata.name, "b"));
  process.kill("SIGTERM");
  const { code, stdout } = await process.ended;
  const actions = JSON.parse(stdout).results.map(({ action }) => action);
  assert.deepEqual([code, actions], [3, ["created", "failed", "skipped"]]);
});

Deno.test("--timeout bounds a run against a server that never answers, or endless input", async () => {
  await using world = await throughProxy(sandbox, () => "hang");
  const waiting = outputOf(world.admin, "wait cm/a --timeout 1s", [], world.proxy);
  const runs = [
    ["apply -f -", [configMap("a")]],
    ["apply -f - --lock job", [configMap("a")]],
    ["delete cm/a"],
    ["get cm"],
    ["apply -f -"],
    ["wait -f -"],
  ];
  await Promise.all(runs.map(async ([line, objects]) => {
    const { code, stderr } = await outputOf(
      world.admin,
      `${line} --timeout 1s`,
      objects,
      world.proxy,
    );
    assert.equal(code, 4, `${line}: ${stderr}`);
    assert.match(stderr, /Timed out after [15]s/);
  }));
  const { stderr } = await waiting;
  assert.match(stderr, /No reply from the cluster|Timed out/);
});

Deno.test("a stderr that is full or never read stops neither the writes nor --timeout", async () => {
  using folder = tempFolder();
  const objects = [configMap("a"), deployment("web")].map((object) => JSON.stringify(object));
  const fill = "mkfifo unread; exec 3<>unread; dd if=/dev/zero of=unread oflag=nonblock 2>&-";
  await Promise.all(['"$@" 2>/dev/full', `${fill}; "$@" 2>&3`].map(async (line) => {
    const { namespace } = await sandbox.namespace();
    const args = `apply -f - --wait --timeout 8s -n ${namespace} -o name`.split(" ");
    const program = [Deno.execPath(), ...scriptArgs(join(ROOT, "cli/main.ts")), ...args];
    const { code, stdout } = await run("bash", ["-c", line, "-", ...program], {
      cwd: folder.path,
      env: { KUBECONFIG: sandbox.kubeconfig },
      stdin: objects.join("\n"),
    });
    assert.deepEqual([code, stdout], [4, "configmap/a\ndeployment.apps/web\n"], line);
  }));
});

Deno.test("--lock exits 5 while it is held, and --wait-for-lock waits within --timeout", async () => {
  const cluster = await sandbox.namespace();
  const attempt = (flags) => outputOf(cluster, `apply -f - --lock job${flags}`, [configMap("a")]);
  await using stack = new AsyncDisposableStack();
  const { value: waiter } = await withLock(cluster, "job", async () => {
    const holder = (await leaseSpec(cluster)).holderIdentity;
    const waiter = stack.use(
      keelson(cluster, "apply -f - --lock job --wait-for-lock", [configMap("a")]),
    );
    const [skipped, quiet, late] = await Promise.all(
      ["", " --quiet", " --wait-for-lock --timeout 4s"].map(attempt),
    );
    const stderr = `Skipped: the lock ${cluster.namespace}/job is held by "${holder}"\n`;
    assert.deepEqual(skipped, { code: 5, stdout: "", stderr });
    assert.deepEqual(quiet, { code: 5, stdout: "", stderr: "" });
    assert.equal(late.code, 4);
    assert.match(late.stderr, new RegExp(`Error: Timed out .* held by "${holder}"`));
    await waiter.printed(/Waiting for Lease .*held by/);
    assert.equal(await get(cluster, "cm/a"), undefined);
    return waiter;
  });
  assert.equal((await waiter.ended).code, 0);
  assert(await get(cluster, "cm/a"));
});

Deno.test("--lock prints what was done and exits 3 when the lock proves lost at the end", async () => {
  await using world = await throughProxy(sandbox, async ({ body }) => {
    if (body?.spec?.holderIdentity === "") await stealLease(world.admin);
  });
  const line = "apply -f - --lock job";
  const { code, stdout, stderr } = await outputOf(world.admin, line, [configMap("a")], world.proxy);
  assert.deepEqual([code, stdout], [3, `created    ConfigMap ${world.admin.namespace}/a\n`]);
  assert.match(stderr, /Error: Lost the lock .*"thief" has taken it/);
});

Deno.test("--lock writes no Lease in a dry run or after bad usage", async () => {
  const cluster = await sandbox.namespace();
  const codes = await Promise.all(
    ["--lock job --dry-run", "--lock No_Name --dry-run", "--wait-for-lock"].map(async (flags) =>
      (await outputOf(cluster, `apply -f - ${flags}`, [configMap("a")])).code
    ),
  );
  assert.deepEqual(codes, [0, 2, 2]);
  assert.deepEqual([await list(cluster, "leases"), await get(cluster, "cm/a")], [[], undefined]);
});
