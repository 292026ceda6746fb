import assert from "node:assert/strict";
import { parseManifests } from "../../mod.ts";

const map = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const list = (name) =>
  `apiVersion: v1\nitems:\n- {apiVersion: v1, kind: Pod, metadata: {name: ${name}}}\nkind: List\n`;
const json = (second) =>
  `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "x": [1, 2]},\n"metadata" : ${second}}`;

Deno.test("documents that have run together are refused at the line of the repeated key", () => {
  const cases = [
    [map("a") + map("b"), 7, "metadata"],
    [`# one\n---\n${map("a")}\n# two\n${map("a").replace("ConfigMap", "Secret")}`, 10, "kind"],
    [(map("a") + "\uFEFF" + map("b")).replaceAll("\n", "\r\n"), 7, "metadata"],
    [map("a") + map("b").replace("metadata", '"metadata"'), 7, "metadata"],
    [list("a") + list("b"), 6, "items"],
    ["{apiVersion: v1, kind: Pod,\n kind: Secret}", 2, "kind"],
    ['{"apiVersion": v1, "kind": Pod,\n "kind": Secret}', 2, "kind"],
    [json('{"name": "b"}'), 2, "metadata"],
  ];
  for (const [text, line, key] of cases) {
    assert.throws(
      () => parseManifests(text, { file: "all.yaml" }),
      new RegExp(`all.yaml:${line}: .*key ${key} is given twice`),
      text,
    );
  }
});

Deno.test("a repeat with the same value, or below the top level, keeps the last value", () => {
  const names = (text) => parseManifests(text).map(({ metadata }) => metadata.name);
  assert.deepEqual(names(map("a") + map("a")), ["a"]);
  assert.deepEqual(names(`${map("a")}  name: b\ndata: {kind: x, kind: z}\n`), ["b"]);
  assert.deepEqual(names(json('{"x":[1,2],"name":"a"}')), ["a"]);
  assert.deepEqual(names('{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","name":"b"}}'), [
    "b",
  ]);
});
