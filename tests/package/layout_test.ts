import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../support/process.ts";

// A folder imports only from its own level's folder and from earlier levels.
const LEVELS = [
  ["lib/core"],
  ["lib/manifests"],
  ["lib/merge"],
  ["lib/validation", "lib/builders", "lib/report"],
  ["lib/patch.ts"],
  ["lib/scheduler", "lib/gke", "lib/kinds"],
  ["lib/cluster"],
  ["lib/wait", "lib/lock"],
  ["lib/run"],
  ["lib/containers"],
  ["lib/apply"],
  ["lib/release", "lib/operations", "lib/kubevirt"],
  ["lib/sandbox"],
  ["lib/calls.ts"],
  ["lib/deferred_calls.ts"],
  ["mod.ts", "cli"],
];

const read = (file) => Deno.readTextFileSync(join(ROOT, file));
const sources = globSync(["mod.ts", "lib/**/*.ts", "cli/**/*.ts"], { cwd: ROOT });
const importsOf = new Map(sources.map((file) => [
  file,
  [...read(file).matchAll(/(?:from |import\(|@ts-types=)"(\.[^"]+\.ts)"/g)].map(([, path]) =>
    join(dirname(file), path)
  ),
]));
const areaOf = (file) => LEVELS.flat().find((area) => file === area || file.startsWith(`${area}/`));
const levelOf = (file) => LEVELS.findIndex((areas) => areas.includes(areaOf(file)));

Deno.test("every folder imports only from those above it", () => {
  assert(sources.length > 100 && sources.every(areaOf));
  const upward = [...importsOf].flatMap(([file, imports]) =>
    imports.filter((other) => areaOf(other) !== areaOf(file) && levelOf(other) >= levelOf(file))
      .map((other) => `${file} -> ${other}`)
  );
  assert.deepEqual(upward, []);
});

Deno.test("no import leads round in a circle, and every file is reached from an entry point", () => {
  const done = new Set();
  const cycles = [];
  const visit = (file, trail) => {
    if (trail.includes(file)) {
      return cycles.push([...trail.slice(trail.indexOf(file)), file].join(" -> "));
    }
    if (done.has(file)) return;
    for (const other of importsOf.get(file)) visit(other, [...trail, file]);
    done.add(file);
  };
  for (const entry of Object.values(JSON.parse(read("deno.json")).exports)) visit(join(entry), []);
  assert.deepEqual(cycles, []);
  assert.deepEqual(sources.filter((file) => !done.has(file)), []);
});

Deno.test("no two folders need each other, at any depth", () => {
  // An import counts between the two entries of the deepest folder that holds both files.
  const needs = new Map();
  for (const [file, imports] of importsOf) {
    for (const other of imports) {
      const [from, to] = [file.split("/"), other.split("/")];
      const depth = from.findIndex((part, i) => part !== to[i]) + 1;
      const [a, b] = [from, to].map((parts) => parts.slice(0, depth).join("/"));
      needs.set(a, (needs.get(a) ?? new Set()).add(b));
    }
  }
  const isInCycle = (entry) => {
    const reached = new Set(needs.get(entry));
    for (const one of reached) needs.get(one)?.forEach((next) => reached.add(next));
    return reached.has(entry);
  };
  assert(needs.get("lib/apply/execute").has("lib/apply/plan"));
  assert.deepEqual([...needs.keys()].filter(isInCycle), []);
});

Deno.test("the library never prints", () => {
  const code = (file) => read(file).replace(/\/\*\*[^]*?\*\//g, "");
  assert.deepEqual(
    sources.filter((file) => file.startsWith("lib/") && /console\.|Deno\.stdout/.test(code(file))),
    [],
  );
});

Deno.test("every link between the docs leads to a page and a heading, and the index lists every page", () => {
  const anchors = (file) =>
    [...read(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")
    );
  const pages = globSync(["README.md", "docs/**/*.md"], { cwd: ROOT });
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(
      ([, path, anchor]) => {
        const file = path ? join(dirname(page), path) : page;
        return globSync(file, { cwd: ROOT }).length === 0 ||
          (anchor && !anchors(file).includes(anchor));
      },
    ).map(([link]) => `${page} ${link}`)
  );
  assert.deepEqual(broken, []);
  const index = read("docs/README.md");
  const isListed = (page) => page.endsWith("README.md") || index.includes(`(${page.slice(5)})`);
  assert.deepEqual(pages.filter((page) => !isListed(page)), []);
});

Deno.test("every example is run by a test", () => {
  const tests = globSync("tests/**/*_{test,cases}.ts", { cwd: ROOT }).map(read).join();
  const examples = globSync(["examples/*.ts", "examples/cron/*"], { cwd: ROOT }).map((file) =>
    file.replace(/.*\//, "")
  );
  assert.deepEqual(examples.filter((name) => name !== "demo.ts" && !tests.includes(name)), []);
});
