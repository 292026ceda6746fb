import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { eventually } from "../support/eventually.ts";
import { bareEnv, scriptArgs } from "../support/process.ts";
import { type TempFolder, tempFolder } from "../support/temp.ts";

const EXECUTABLE = { mode: 0o755 };
const INSTALLED = "cache/keelson/kubernetes-1.34/bin/etcd";

/** A machine with nothing on PATH but the shell's tools and, if its script is given, an installer. */
function machine(installer?: string) {
  const folder = tempFolder({
    "find.ts": `
      import { findBinaries } from "${import.meta.resolve("../../lib/sandbox/binaries.ts")}";
      const options = { signal: new AbortController().signal, onProgress: console.log };
      console.log(await findBinaries(["etcd"], options).then(({ etcd }) => etcd, String));`,
  });
  if (installer !== undefined) {
    const script = `#!/bin/sh
      PATH=/usr/bin:/bin; cd '${folder.path}'; echo "$@" >> calls
      mkdir -p "$4/bin"; touch "$4/bin/etcd"; chmod +x "$4/bin/etcd"; ${installer}`;
    folder.write("bin/mamba", script, EXECUTABLE);
  }
  return folder;
}

function find(folder: TempFolder, KUBEBUILDER_ASSETS?: string) {
  const env = {
    PATH: folder.join("bin"),
    XDG_CACHE_HOME: folder.join("cache"),
    KUBEBUILDER_ASSETS,
  };
  const child = new Deno.Command(Deno.execPath(), {
    args: scriptArgs(folder.join("find.ts")),
    clearEnv: true,
    env: bareEnv(folder.path, env),
    stdout: "piped",
  }).spawn();
  const found = { child, printed: "", ended: Promise.resolve("") };
  found.ended = (async () => {
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      found.printed += text;
    }
    await child.status;
    return found.printed.trim();
  })();
  return found;
}

const cached = (folder: TempFolder) =>
  [...Deno.readDirSync(folder.join("cache/keelson"))].map(({ name }) => name).sort();

Deno.test("findBinaries prefers KUBEBUILDER_ASSETS to PATH", async () => {
  using folder = machine();
  const onPath = folder.write("bin/etcd", "", EXECUTABLE);
  const asset = folder.write("assets/etcd", "", EXECUTABLE);
  assert.equal(await find(folder, folder.join("assets")).ended, asset);
  assert.equal(await find(folder).ended, onPath);
});

Deno.test("findBinaries says what to install when it has no installer", async () => {
  using folder = machine();
  assert.match(await find(folder).ended, /Cannot find etcd .*micromamba create .*server=1\.34/);
});

Deno.test("findBinaries installs once, from conda-forge, for processes that race", async () => {
  using folder = machine("until [ -e go ]; do sleep 0.05; done");
  const racers = [find(folder), find(folder)];
  await eventually(() => assert(racers.some(({ printed }) => printed.startsWith("Waiting"))));
  folder.write("go", "");
  for (const { ended } of racers) assert((await ended).endsWith(`\n${folder.join(INSTALLED)}`));
  assert.equal(await find(folder).ended, folder.join(INSTALLED));
  const calls = await Deno.readTextFile(folder.join("calls"));
  assert.match(calls, /^create .* --override-channels --channel=conda-forge .*\n$/);
});

Deno.test("findBinaries starts afresh after an installation that was killed", async () => {
  using folder = machine("[ -e tried ] || { touch tried; sleep 600; }");
  const killed = find(folder);
  await eventually(() => assert(existsSync(folder.join("tried"))));
  killed.child.kill("SIGKILL");
  await killed.ended;
  assert(!existsSync(folder.join(INSTALLED)));
  assert.match(await find(folder).ended, /^Installing .* with mamba\n.*\/bin\/etcd$/);
  await eventually(() => {
    assert.deepEqual(cached(folder), ["kubernetes-1.34", "kubernetes-1.34.lock"]);
  }, 10_000);
});

Deno.test("findBinaries quotes an installer that fails, and keeps none of its work", async () => {
  using folder = machine("echo No space left >&2; exit 3");
  assert.match(await find(folder).ended, /mamba ended with exit code 3.*\n {2}No space left$/);
  assert.deepEqual(cached(folder), ["kubernetes-1.34.lock"]);
});
