import assert from "node:assert/strict";
import { generateKinds, parseManifests, toYaml } from "../../mod.ts";
import { runDeno, runKeelson, scriptArgs } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { assertCompiles, assertTidy, crdOf } from "./support.ts";

const text = { type: "string" };
const namesIn = (module: string) =>
  [...module.matchAll(/^export const (\w+).*\n.*\("(.*)", "(.*)"\)/gm)].map((m) =>
    m.slice(1).join(" ")
  );

const NAMESAKES = [
  crdOf("Widget", {}, { versions: ["v1alpha1", "v1", "v2beta1"] }),
  crdOf("WidgetV1alpha1", {}),
  crdOf("Issuer", {}, { group: "a-b.io" }),
  crdOf("Issuer", {}, { group: "a.b.io", versions: ["v1", "v2"] }),
];

Deno.test("one kind in several versions and groups gets a name for each", () => {
  assert.deepEqual(namesIn(generateKinds(NAMESAKES)), [
    "IssuerABIo a-b.io/v1 Issuer",
    "IssuerABIoV1 a.b.io/v1 Issuer",
    "IssuerABIo_2 a.b.io/v2 Issuer",
    "Widget example.com/v1 Widget",
    "WidgetV1alpha1 example.com/v1 WidgetV1alpha1",
    "WidgetV1alpha1_2 example.com/v1alpha1 Widget",
    "WidgetV2beta1 example.com/v2beta1 Widget",
  ]);
});

Deno.test("the output depends on no order, no repeat and no other object", () => {
  const pair = (a, b) => crdOf("Pair", { properties: { [a]: text, [b]: text } });
  const other = { apiVersion: "v1", kind: "Namespace", metadata: { name: "a" } };
  assert.equal(
    generateKinds([pair("b", "a"), ...NAMESAKES.toReversed(), other, pair("a", "b")]),
    generateKinds([...NAMESAKES, pair("a", "b")]),
  );
});

Deno.test("text from a schema stays text", async () => {
  const odd = [
    "*/ throw 1; /*",
    '"; throw 2; "',
    "${a}`\\",
    "line\nbreak\r\u2028\u2029",
    "\u202e\u00a0\u0000\u001b[2J",
    "// @ts-expect-error",
    "@ts-nocheck\n@deprecated\n/@ts-expect-error",
    "/",
    "ends in *",
    "__proto__",
    "constructor",
    "new",
    "0",
    "a.b",
    "größe",
    "",
  ];
  const field = (word) => [word, { ...text, description: word, enum: [word], default: word }];
  const spec = { type: "object", properties: Object.fromEntries(odd.map(field)) };
  const kinds = ["Object", "Partial", "Kind", "kinds", "NaN", "Array", "my-kind", "9*/", "Symbol"];
  const module = generateKinds([
    crdOf("Odd", { description: odd.join("\n"), properties: { spec } }, { group: 'a".io' }),
    ...kinds.map((kind) => ({ ...crdOf(kind, {}), metadata: { name: "any" } })),
  ]);
  assert.doesNotMatch(module.replaceAll("\n", ""), /\p{C}/u);
  const literal = JSON.stringify(Object.fromEntries(odd.map((word) => [word, word])));
  const script = `import * as all from "./kinds.ts";
    all.Odd({ metadata: { name: "a" }, spec: ${literal} });
    all.Odd({ metadata: { name: "a" }, spec: { new: "new" } });
    all.Object({ metadata: { name: "a" } });
    console.log(JSON.stringify(Object.values(all).map(({ kind }) => kind).sort()));`;
  const files = { "kinds.ts": module, "script.ts": script };
  await Promise.all([assertCompiles(files), assertTidy(module)]);
  using folder = tempFolder(files);
  const { stdout } = await runDeno(scriptArgs(folder.join("script.ts")), { check: true });
  assert.deepEqual(JSON.parse(stdout), ["Odd", ...kinds].sort());
});

Deno.test("descriptions are doc comments", () => {
  const size = { type: "integer", description: "One.\r\n\r\nTwo." };
  const module = generateKinds(crdOf("Widget", { description: "A widget.", properties: { size } }));
  assert(module.includes("/** A widget. */\nexport const Widget"), module);
  assert(module.includes("  /**\n   * One.\n   *\n   * Two.\n   */\n  size?: number;"), module);
});

Deno.test("bad CRDs are refused at once, each with its place", () => {
  const widget = crdOf("Widget", {});
  const changed = (spec) => ({ ...widget, spec: { ...widget.spec, ...spec } });
  const cases = [
    [{ ...widget, apiVersion: "apiextensions.k8s.io/v1beta1" }, /expected the apiVersion/],
    [changed({ names: {} }), /needs spec.group, spec.names.kind/],
    [changed({ group: "a.io", versions: [{ name: "v1", served: true }] }), /v1 has no schema/],
    [
      changed({ group: "b.io", scope: "namespaced" }),
      /Namespaced or Cluster, received "namespaced"/,
    ],
    [crdOf("Gadget", { required: "spec" }), /malformed "required"/],
    [crdOf("Widget", { properties: { a: text } }), /defines the same kind differently/],
  ];
  const input = parseManifests(
    [widget, ...cases.map(([crd]) => crd)].map((crd) => toYaml(crd)).join("---\n"),
  );
  assert.throws(() => generateKinds(input), ({ problems }) => {
    assert.equal(problems.length, cases.length);
    cases.forEach(([, message], index) => assert.match(problems[index].message, message));
    return problems.every(({ line }) => line > 1);
  });
  const unserved = changed({ versions: [{ name: "v1", served: false }] });
  for (const input of [[], unserved]) assert.throws(() => generateKinds(input), /has no CRD/);
});

Deno.test("schema types reads CRDs with no cluster, however they were saved", async () => {
  const stdin = `\ufeff# Widgets\n---\n---\n${NAMESAKES.map((crd) => toYaml(crd)).join("---\n")}`
    .replaceAll("\n", "\r\n");
  const { stdout } = await runKeelson(["schema", "types", "-f", "-"], { stdin, check: true });
  assert.equal(stdout, generateKinds(NAMESAKES));
});
