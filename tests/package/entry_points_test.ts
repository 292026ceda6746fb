import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { deferred, deferredGenerator } from "../../lib/core/deferred.ts";
import { originOf, setOrigin } from "../../lib/core/origin.ts";
import * as keelson from "../../mod.ts";
import { ROOT, runDeno } from "../support/process.ts";

const { exports } = JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.json")));
const load = (file) => import(pathToFileURL(join(ROOT, file)).href);

/** The files and packages that an import loads before the script's first line. */
async function loadedWith(file) {
  const { stdout } = await runDeno(["info", "--json", file], { cwd: ROOT, check: true });
  const { roots, modules } = JSON.parse(stdout);
  const loaded = new Set(roots);
  for (const specifier of loaded) {
    const { dependencies = [] } = modules.find((module) => module.specifier === specifier) ?? {};
    for (const { code, isDynamic } of dependencies) {
      if (code && !isDynamic) loaded.add(code.specifier);
    }
  }
  return [...loaded].map((specifier) => specifier.replace(pathToFileURL(ROOT).href, ""));
}

for (
  const [entry, area] of Object.entries({
    patch: "patch|merge|report",
    kubevirt: "",
    scheduler: "",
    gke: "",
  })
) {
  Deno.test(`./${entry} loads one area, and the main module exports all of it`, async () => {
    const names = await load(exports[`./${entry}`]);
    assert(Object.keys(names).some((name) => !name.endsWith("Error")));
    for (const name of Object.keys(names)) assert.equal(keelson[name], names[name], name);
    const own = new RegExp(`^lib/(core|manifests|${area || entry})[/.]`);
    const loaded = await loadedWith(exports[`./${entry}`]);
    assert.deepEqual(
      loaded.filter((file) => !own.test(file) && !file.startsWith("npm:/diff@")),
      [],
    );
  });
}

Deno.test("the main module loads no client and no module of Node's", async () => {
  const loaded = await loadedWith("mod.ts");
  assert(loaded.includes("lib/merge/compute_apply_patch.ts"));
  assert.deepEqual(loaded.filter((file) => /^node:|^lib\/(cluster|run|apply)\//.test(file)), []);
});

Deno.test("keelson apply loads nothing for waits, locks, sets or releases until it needs it", async () => {
  const loaded = await loadedWith("cli/commands/apply.ts");
  assert(loaded.includes("lib/apply/write/converge.ts"));
  const unneeded = /^node:(fs|crypto|zlib)|^lib\/(lock|release|wait\/readiness)|apply_set|atomic/;
  assert.deepEqual(loaded.filter((file) => unneeded.test(file)), []);
});

Deno.test("scripts run the calls whose types they see", async () => {
  for (const folder of ["lib", "lib/gke", "lib/kubevirt"]) {
    const typed = await load(`${folder}/calls.ts`);
    const run = await load(`${folder}/deferred_calls.ts`);
    assert.deepEqual(Object.keys(run), Object.keys(typed));
    for (const name of Object.keys(typed)) {
      const isGenerator = (module) => module[name].constructor.name === "AsyncGeneratorFunction";
      assert.equal(isGenerator(run), isGenerator(typed), name);
      assert.equal(run[name].name, name);
      if (name.endsWith("Error")) assert.equal(run[name], typed[name]);
    }
  }
});

Deno.test("calls made while their module loads keep the options that each was given", async () => {
  const echo = deferred(
    () => Promise.resolve({ echo: (...args) => structuredClone(args) }),
    "echo",
  );
  const [options, names, calls] = [{}, [], []];
  for (const namespace of ["a", "b"]) {
    options.namespace = names[0] = namespace;
    calls.push(echo(names, options));
  }
  assert.deepEqual(await Promise.all(calls), [
    [["a"], { namespace: "a" }],
    [["b"], { namespace: "b" }],
  ]);
});

Deno.test("a manifest keeps its file and line through the first call", async () => {
  const manifest = { kind: "Pod" };
  setOrigin(manifest, { file: "pod.yaml", line: 3 });
  const origin = await deferred(() => Promise.resolve({ originOf }), "originOf")(manifest);
  assert.deepEqual(origin, { file: "pod.yaml", line: 3 });
});

Deno.test("leaving a deferred generator ends the real one", async () => {
  let hasEnded = false;
  async function* count() {
    try {
      yield* [1, 2];
    } finally {
      hasEnded = true;
    }
  }
  for await (const _ of deferredGenerator(() => Promise.resolve({ count }), "count")()) break;
  assert(hasEnded);
});
