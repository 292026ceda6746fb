import assert from "node:assert/strict";
import { parseManifests } from "../../lib/manifests/parse_manifests.ts";
import { bareEnv, ROOT, runDeno, scriptArgs } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { OVERSIZED } from "./oversized.ts";
import { configMap } from "./problems.ts";

const LOAD_IN_512_MB = [
  "eval",
  "--v8-flags=--max-old-space-size=512",
  `import { loadManifests } from "./lib/manifests/load_manifests.ts";
  await loadManifests(Deno.args).catch((error) => console.log(error.name, error.message));`,
];

const in512Mb = (script: string) =>
  scriptArgs(script).toSpliced(1, 0, "--v8-flags=--max-old-space-size=512,--single-threaded-gc");

async function refusalIn512Mb(path: string) {
  const { stdout } = await runDeno([...LOAD_IN_512_MB, path], { check: true });
  assert.match(stdout, /^InputError /);
  return stdout;
}

function endless() {
  const chunk = new TextEncoder().encode("# more\n".repeat(10_000));
  return new ReadableStream({ pull: (controller) => controller.enqueue(chunk) });
}

Deno.test("oversized input is refused within 512 MB, naming the limit", async (t) => {
  const { stdout, stderr } = await runDeno(in512Mb("tests/manifests/refuse_oversized.ts"));
  const outcomes = new Map(stdout.split("\n").filter(Boolean).map((line) => JSON.parse(line)));
  for (const [name, [limit]] of Object.entries(OVERSIZED)) {
    await t.step(name, () => {
      assert.match(outcomes.get(name) ?? stderr, /^InputError: /);
      assert.match(outcomes.get(name), limit);
    });
  }
});

Deno.test("loadManifests refuses one large file within 512 MB", async () => {
  using folder = tempFolder({ "a.yaml": "" });
  await Deno.truncate(folder.join("a.yaml"), 2 ** 30);
  assert.match(await refusalIn512Mb(folder.path), /limit of 64 MiB/);
});

Deno.test("loadManifests reads 60 MiB of CRLF within 512 MB", async () => {
  using folder = tempFolder({ "a.yaml": "\r\n".repeat(30 * 2 ** 20) });
  assert.match(await refusalIn512Mb(folder.path), /Found no objects/);
});

Deno.test("loadManifests refuses an endless download within 512 MB", async () => {
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(endless()),
  );
  assert.match(await refusalIn512Mb(`http://127.0.0.1:${server.addr.port}`), /limit of 64 MiB/);
});

Deno.test("loadManifests refuses endless standard input within 512 MB", async () => {
  using home = tempFolder();
  const child = new Deno.Command(Deno.execPath(), {
    args: [...LOAD_IN_512_MB, "-"],
    cwd: ROOT,
    clearEnv: true,
    env: bareEnv(home.path),
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const [{ stdout }] = await Promise.all([
    child.output(),
    assert.rejects(endless().pipeTo(child.stdin)),
  ]);
  assert.match(new TextDecoder().decode(stdout), /^InputError <stdin>: .*limit of 64 MiB/);
});

Deno.test("parseManifests takes exactly 200 levels", () => {
  const brackets = (levels: number) => `${"[".repeat(levels - 1)}1${"]".repeat(levels - 1)}`;
  const spellings = [
    (levels: number) => `${configMap("a")}v:\n  ${brackets(levels)}`,
    (levels: number) => `${configMap("a")}v:\n${"- ".repeat(levels - 1)}1`,
    (levels: number) => `{"apiVersion": "v1", "kind": "A", "v": ${brackets(levels)}}`,
  ];
  for (const spell of spellings) {
    assert.equal(parseManifests(spell(200)).length, 1);
    assert.throws(() => parseManifests(spell(201)), /limit of 200 levels/);
  }
});

Deno.test("parseManifests takes exactly 50,000 objects", () => {
  const object = '{"apiVersion": "v1", "kind": "A"}';
  const spellings = [
    (count: number) => "apiVersion: v1\nkind: A\n---\n".repeat(count),
    (count: number) => `kind: List\nitems:\n${`- ${object}\n`.repeat(count)}other:\n- 1\n`,
    (count: number) => `{"kind": "List", "items": [${new Array(count).fill(object)}]}`,
  ];
  for (const spell of spellings) {
    assert.equal(parseManifests(spell(50_000)).length, 50_000);
    assert.throws(() => parseManifests(spell(50_001)), /limit of 50,000 objects/);
  }
});

Deno.test("parseManifests counts its text in bytes", () => {
  assert.deepEqual(parseManifests("#".repeat(64 * 2 ** 20)), []);
  assert.throws(() => parseManifests(`#${"é".repeat(32 * 2 ** 20)}`), /limit of 64 MiB/);
});

Deno.test("keelson apply exits 2 past each limit within 512 MB", async () => {
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(null, { status: 404 }),
  );
  const kubeconfig = JSON.stringify({
    "current-context": "a",
    contexts: [{ name: "a", context: { cluster: "a" } }],
    clusters: [{ name: "a", cluster: { server: `http://127.0.0.1:${server.addr.port}` } }],
  });
  for (const name of ["one large file", "a long JSON stream", "deep blocks", "an alias bomb"]) {
    const [limit, build] = OVERSIZED[name];
    using folder = tempFolder({ kubeconfig });
    const args = [
      ...in512Mb("cli/main.ts"),
      "apply",
      "-f",
      "-",
      "--kubeconfig",
      folder.join("kubeconfig"),
    ];
    const { code, stderr } = await runDeno(args, { stdin: build()[0] });
    assert.equal(code, 2, stderr);
    assert.match(stderr, limit);
  }
});

const BRACKETS = `${"[".repeat(300)}${"]".repeat(300)}`;

Deno.test("parseManifests names the line of a bomb, whatever ends the lines", () => {
  const aliases = `a: &a ${"x".repeat(10_000)}\n  b: &b [${"*a,".repeat(100)}]\n  c: [${
    "*b,".repeat(100)
  }]`;
  const bombs = [[`v: ${BRACKETS}`, 102, "200 levels"], [aliases, 104, "aliases expand"]];
  for (const [bomb, line, limit] of bombs) {
    for (const lineEnd of ["\n", "\r\n", "\r"]) {
      const text = `data:\n${"  key: value\n".repeat(100)}  ${bomb}\n`.replaceAll("\n", lineEnd);
      assert.throws(() => parseManifests(text), new RegExp(`\\b${line}: .*${limit}`));
    }
  }
});

Deno.test("parseManifests takes text that only looks like a bomb", () => {
  const body = `    v: ${BRACKETS}\n`;
  for (const value of [`|\n${body}`, `\n    '\n${body}    '\n`, `&a |\n${body}  b: *a\n`]) {
    const [{ data }] = parseManifests(`${configMap("a")}data:\n  a: ${value}`);
    assert(data.a.includes(BRACKETS));
  }
});
