import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { CancelledError } from "../../lib/core/errors.ts";
import { gatherManifests, loadManifests } from "../../lib/manifests/load_manifests.ts";
import { originOf } from "../../lib/core/origin.ts";
import { readDocuments, readText } from "../../lib/manifests/read_text.ts";
import { toYaml } from "../../lib/manifests/yaml.ts";
import { ROOT, runDeno } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { configMap, problemsOf, refusalOf } from "./problems.ts";

const namesIn = async (...args: Parameters<typeof loadManifests>) =>
  (await loadManifests(...args)).map(({ metadata }) => metadata?.name);

const serve = (handler: Deno.ServeHandler<Deno.NetAddr>) =>
  Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, handler);

Deno.test("loadManifests reads a folder's manifests in name order", async () => {
  using folder = tempFolder({
    "z.YML": configMap("z"),
    "9.yaml": configMap("nine"),
    "10.Json": '{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "ten"}}',
    "blank.yaml": "# later\n",
    "notes.txt": configMap("notes"),
    "sub.yaml/a.yaml": configMap("sub"),
  });
  assert.deepEqual(await namesIn(folder.path), ["ten", "nine", "z"]);
  assert.deepEqual(await namesIn(folder.path, { recursive: true }), ["ten", "nine", "sub", "z"]);
  const files = [folder.join("notes.txt"), pathToFileURL(folder.join("9.yaml"))];
  assert.deepEqual((await loadManifests(files)).map(originOf), [
    { file: folder.join("notes.txt"), line: 1 },
    { file: folder.join("9.yaml"), line: 1 },
  ]);
});

Deno.test("loadManifests reads a ConfigMap volume once, and follows no link out or round", async () => {
  using folder = tempFolder({
    "volume/..2030_02/a.yaml": configMap("a"),
    "volume/..2030_02/sub/b.yaml": configMap("b"),
    "volume/..2030_01/a.yaml": configMap("stale"),
    "outside.yaml": configMap("outside"),
  });
  const links = {
    "..data": "..2030_02",
    "a.yaml": "..data/a.yaml",
    "again.yaml": "a.yaml",
    sub: "..data/sub",
    self: ".",
    up: "..",
    stray: "nowhere",
  };
  for (const [name, target] of Object.entries(links)) {
    Deno.symlinkSync(target, folder.join("volume", name));
  }
  assert.deepEqual(await namesIn(folder.join("volume")), ["a"]);
  assert.deepEqual(await namesIn(folder.join("volume"), { recursive: true }), ["a", "b"]);
});

Deno.test("loadManifests reports the problems of every path at once", async () => {
  using folder = tempFolder({
    "good.yaml": configMap("good"),
    "blank.yaml": "---\n{kind: List, items: []}",
    "nested/sub/a.yaml": configMap("a"),
    "bad/latin1.yaml": new Uint8Array([0x61, 0x3a, 0x20, 0xe9, 0x0a]),
    "bad/kustomization.yaml": "resources: [a.yaml]",
    "bad/Chart.yaml": "apiVersion: v2\nname: shop",
  });
  Deno.symlinkSync("nowhere", folder.join("bad/link.yaml"));
  const paths = ["good.yaml", "missing.yaml", "blank.yaml", "nested", "bad"]
    .map((name) => folder.join(name));
  const problems = await problemsOf(() => loadManifests(paths));
  assert.deepEqual(problems.map((text) => text.slice(folder.path.length + 1)), [
    "missing.yaml: Cannot read it: no such file or folder",
    "blank.yaml: Found no objects: there are only blank documents or empty lists",
    "nested: Found no objects: the folder has no .yaml, .yml or .json file; to read its subfolders, use -R or recursive: true",
    "bad/link.yaml: Cannot read it: no such file or folder",
    "bad/Chart.yaml:1: This is a Helm chart, not an object; use loadChart, or `keelson release --chart`",
    "bad/kustomization.yaml:1: This is a kustomization, not an object; pass the output of `kubectl kustomize`",
    "bad/latin1.yaml: Cannot read it: it is not valid UTF-8 or UTF-16; save it as UTF-8",
  ]);
  const gathered = await gatherManifests(paths);
  assert.deepEqual([gathered.manifests.length, gathered.problems.length], [1, 7]);
});

Deno.test("loadManifests takes Flux's Kustomization for the object that it is", async () => {
  using folder = tempFolder({
    "kustomization.yaml":
      "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}}",
  });
  assert.deepEqual(await namesIn(folder.path), ["apps"]);
});

Deno.test("loadManifests refuses paths that name nothing", async () => {
  assert.match((await refusalOf(() => loadManifests([]))).message, /at least one path/);
  assert.match((await refusalOf(() => loadManifests(""))).message, /an empty string/);
  assert.match((await refusalOf(() => loadManifests(undefined as never))).message, /undefined/);
  assert.match((await refusalOf(() => loadManifests(["-", "-"]))).message, /only once/);
});

Deno.test("loadManifests reads standard input, and a folder with permission for it alone", async () => {
  using folder = tempFolder({
    "deploy/a.yaml": configMap("a"),
    "main.ts": `import { loadManifests } from "${
      pathToFileURL(ROOT)
    }lib/manifests/load_manifests.ts";
      console.log((await loadManifests(["-", "deploy"])).map((o) => o.metadata.name).join());`,
  });
  const args = ["run", "--allow-read=deploy", "--config", `${ROOT}deno.json`, "main.ts"];
  const { stdout } = await runDeno(args, { cwd: folder.path, stdin: configMap("in"), check: true });
  assert.equal(stdout, "in,a\n");
});

Deno.test("loadManifests sends a URL's credentials, and tries again after a 503", async () => {
  const seen: string[] = [];
  await using server = serve(({ url, headers }) => {
    seen.push(`${new URL(url).search} ${headers.get("authorization")}`);
    return new Response(configMap("a"), { status: seen.length === 1 ? 503 : 200 });
  });
  const host = `127.0.0.1:${server.addr.port}`;
  const [object] = await loadManifests(`http://me:hunter2@${host}/a.yaml?token=t`);
  assert.deepEqual(originOf(object!), { file: `http://${host}/a.yaml`, line: 1 });
  assert.deepEqual(seen, new Array(2).fill(`?token=t Basic ${btoa("me:hunter2")}`));
});

Deno.test("loadManifests keeps a URL's credentials and query out of every error", async () => {
  await using server = serve(({ url }) => {
    if (url.includes("/loop")) return Response.redirect(url);
    return new Response("a: b: c", { status: url.includes("/broken") ? 200 : 404 });
  });
  const host = `me:hunter2@127.0.0.1:${server.addr.port}`;
  const cases = [
    [`http://${host}/missing`, /missing: Cannot read it: the server answered HTTP 404$/],
    [`http://${host}/broken`, /broken:1: Cannot read the YAML/],
    [`http://${host}/loop`, /loop: Cannot read it: .*redirects/],
    [`https://${host}/not-tls`, /not-tls: Cannot read it: \w/],
    [`ftp://${host}/a`, /only http, https and file/],
    [`http://${host}x/a`, /malformed URL/],
  ] as const;
  await Promise.all(cases.map(async ([url, expected]) => {
    const error = await refusalOf(() => loadManifests(`${url}?token=hunter2#hunter2`));
    assert.match(error.message, expected);
    assert.doesNotMatch(Deno.inspect(error, { depth: 10 }), /hunter2/);
  }));
});

Deno.test("loadManifests ends a stalled download when its signal fires", async () => {
  const controller = new AbortController();
  await using server = serve(() => {
    setTimeout(() => controller.abort(), 20);
    return new Response(new ReadableStream());
  });
  const { signal } = controller;
  const loading = loadManifests(`http://127.0.0.1:${server.addr.port}`, { signal });
  await assert.rejects(loading, CancelledError);
});

Deno.test("readDocuments reads any values, and readText refuses a folder", async () => {
  using folder = tempFolder({ "options.yaml": "\uFEFF- on\n" });
  assert.deepEqual(await readDocuments(folder.join("options.yaml")), [{ value: [true], line: 1 }]);
  assert.match((await refusalOf(() => readText(folder.path))).message, /it is a folder/);
});

Deno.test("loadManifests reads a large file whole and counts its lines, whatever ends them", async () => {
  using folder = tempFolder();
  const text = "é line\n".repeat(20_000);
  const objects = [..."abcde"].map((name) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name },
    data: { text, note: "some more words" },
  }));
  const stream = objects.map(toYaml).join("---\n");
  const line = stream.split("\n").length + 1;
  for (const end of ["\n", "\r\n", "\r"]) {
    const write = (yaml) => folder.write("a.yaml", `\uFEFF${yaml}`.replaceAll("\n", end));
    assert.deepEqual(await loadManifests(write(stream)), objects);
    await assert.rejects(loadManifests(write(`${stream}---\nkind: Pod\n`)), ({ problems }) => {
      assert.deepEqual(problems.map((problem) => problem.line), [line]);
      return true;
    });
  }
});
