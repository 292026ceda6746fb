import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { findBinaries } from "../../lib/sandbox/binaries.ts";
import { type SandboxOptions, startSandbox } from "../../lib/sandbox/mod.ts";
import { eventually } from "../support/eventually.ts";
import { bareEnv, run, scriptArgs } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";

const MODULE = import.meta.resolve("../../lib/sandbox/mod.ts");

/** Slim Linux images have no ps, and may leave zombies unreaped. */
async function livingGroups() {
  const { stdout } = Deno.build.os === "linux"
    ? await run("sh", ["-c", "cat /proc/[0-9]*/stat | sed 's/.*) //'"])
    : await run("ps", ["-A", "-o", "stat=,ppid=,pgid="]);
  const rows = stdout.trim().split("\n").map((row) => row.trim().split(/\s+/));
  return rows.filter(([state]) => !state!.startsWith("Z")).map(([, , group]) => group!);
}

/** A script with a sandbox whose programs record their ids, and a temp folder of its own. */
async function launch(then: string, options: SandboxOptions = {}, beforeApiServer = "") {
  const names = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
  const real = await findBinaries(names, { signal: new AbortController().signal });
  const folder = tempFolder({ pids: "" });
  for (const name of names) {
    const before = name === "kube-apiserver" ? beforeApiServer : "";
    const record = `echo $$ >> '${folder.join("pids")}'`;
    folder.write(name, `#!/bin/sh\n${record}\n${before}\nexec '${real[name]}' "$@"`, {
      mode: 0o755,
    });
  }
  const script = folder.write(
    "script.ts",
    `import { startSandbox } from "${MODULE}";
    const sandbox = await startSandbox(${JSON.stringify({ controllers: false, ...options })})
      .catch((error) => void console.log(JSON.stringify(error)));
    if (sandbox) { ${then} }`,
  );
  const TMPDIR = folder.join("with space and 'quote'", "long".repeat(30));
  await Deno.mkdir(TMPDIR, { recursive: true });
  const child = new Deno.Command(Deno.execPath(), {
    args: scriptArgs(script),
    clearEnv: true,
    env: bareEnv(folder.path, { TMPDIR, KUBEBUILDER_ASSETS: folder.path, ETCD_NAME: "stray" }),
    stdout: "piped",
    stderr: "null",
  }).spawn();
  const lines = createInterface(Readable.from(child.stdout))[Symbol.asyncIterator]();
  const files = () => [...Deno.readDirSync(TMPDIR)].map(({ name }) => name);
  const pids = () => Deno.readTextFileSync(folder.join("pids")).trim().split("\n");
  // Each program leads a group, which also holds the shell that watches over it.
  const running = async () => (await livingGroups()).filter((id) => pids().includes(id));
  return {
    child,
    files,
    nextLine: async () => (await lines.next()).value ?? "",
    running,
    async assertNothingLeft(programs = 2) {
      // More, if a port was taken.
      assert(pids().length >= programs);
      await eventually(async () => {
        assert.deepEqual(await running(), []);
        assert.deepEqual(files(), []);
      }, 20_000);
    },
    async [Symbol.asyncDispose]() {
      await child[Symbol.asyncDispose]();
      await folder[Symbol.asyncDispose]();
    },
  };
}

Deno.test("stop removes everything, may be repeated, and lets the process end", async () => {
  await using script = await launch(
    `const restart = sandbox.restartApiServer().catch((error) => error.name);
    await Promise.all([sandbox.stop(), sandbox.stop()]);
    console.log(await restart, await sandbox.restartApiServer().catch((error) => error.message));`,
    { controllers: true },
  );
  assert.equal(await script.nextLine(), "CancelledError Cannot restart a sandbox that is stopped");
  assert.deepEqual(script.files(), []);
  assert.equal((await script.child.status).code, 0);
  await script.assertNothingLeft(4);
});

Deno.test("sandboxes that start at once leave nothing, however their process ends", async () => {
  const endings: [string, Deno.Signal | undefined, number][] = [
    ["Deno.exit(7);", undefined, 7],
    ["throw new Error();", undefined, 1],
    ["", "SIGINT", 130],
    ["", "SIGTERM", 143],
    ["", "SIGKILL", 137],
  ];
  await Promise.all(endings.map(async ([code, signal, expected]) => {
    await using script = await launch(`console.log("up"); ${code}`);
    assert.equal(await script.nextLine(), "up");
    if (signal) {
      assert.equal(new Set(await script.running()).size, 2);
      script.child.kill(signal);
    }
    assert.equal((await script.child.status).code, expected);
    await script.assertNothingLeft();
  }));
});

Deno.test("handleSignals: false leaves signals to the caller, with the sandbox up", async () => {
  await using script = await launch(
    `Deno.addSignalListener("SIGINT", async () => {
      await sandbox.restartApiServer();
      await sandbox.stop();
      Deno.exit(9);
    });
    console.log("up");`,
    { handleSignals: false },
  );
  assert.equal(await script.nextLine(), "up");
  script.child.kill("SIGINT");
  assert.equal((await script.child.status).code, 9);
  await script.assertNothingLeft(3);
});

Deno.test("startSandbox moves to another port when its first choice is taken", async () => {
  using taken = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const once = `[ -e tried ] || { : > tried; set -- "$@" --secure-port=${taken.addr.port}; }`;
  await using script = await launch(`console.log("up"); await sandbox.stop();`, {}, once);
  assert.equal(await script.nextLine(), "up");
  await script.assertNothingLeft(3);
});

const FAILURES: [string, SandboxOptions, RegExp, number][] = [
  ["a bad flag", { apiServerArgs: ["--nope"] }, /kube-apiserver ended .*unknown flag: --nope/s, 2],
  [
    "a bad scheduler configuration",
    { controllers: true, schedulerConfig: { profiles: [{ plugins: { nope: {} } }] } },
    /kube-scheduler ended .*unknown field.*nope/s,
    4,
  ],
];
for (const [what, options, message, programs] of FAILURES) {
  Deno.test(`startSandbox quotes the log after ${what}, and leaves nothing`, async () => {
    await using script = await launch("", options);
    const error = JSON.parse(await script.nextLine());
    assert.equal(error.name, "FailedError");
    assert.match(error.message, message);
    assert.deepEqual(script.files(), []);
    assert.equal((await script.child.status).code, 0);
    await script.assertNothingLeft(programs);
  });
}

Deno.test("startSandbox ends when its signal fires or its time is up", async () => {
  await assert.rejects(startSandbox({ signal: AbortSignal.timeout(200) }), {
    name: "CancelledError",
  });
  await assert.rejects(startSandbox({ timeout: 200 }), { name: "TimeoutError" });
});
