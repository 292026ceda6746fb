import assert from "node:assert/strict";
import { originOf } from "../../lib/core/origin.ts";
import { parseManifests } from "../../lib/manifests/parse_manifests.ts";
import { runDeno } from "../support/process.ts";
import { configMap, problemsOf } from "./problems.ts";

const summarize = (text: string) =>
  parseManifests(text).map((object) =>
    `${originOf(object).line} ${object.apiVersion} ${object.kind} ${object.metadata?.name}`
  );

Deno.test("parseManifests flattens nested and typed lists, with the line of each item", () => {
  const yaml = `kind: List
items:
- {apiVersion: v1, kind: Pod, metadata: {name: a}}
# note
- items:
  - metadata: {name: b}

  -
    metadata: {name: c}
  apiVersion: apps/v1
  kind: DeploymentList
- {kind: list}
- {apiVersion: v1, kind: PodList, items: null}
`;
  const json = `{"kind": "List", "items": [

{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"items": [{}]}},

{"apiVersion": "apps/v1", "kind": "DeploymentList", "items": [
  {"metadata": {"name": "b"}},


  {"metadata": {"name": "c"}}]}]}`;
  const expected = ["3 v1 Pod a", "6 apps/v1 Deployment b", "9 apps/v1 Deployment c"];
  assert.deepEqual(summarize(yaml), expected);
  assert.deepEqual(summarize(json), expected);
});

Deno.test("parseManifests keeps an object that only resembles a list", () => {
  const text = "{apiVersion: a/v1, kind: AllowList, metadata: {name: a}}\n---\n" +
    "{apiVersion: a/v1, kind: Cart, metadata: {name: b}, items: [{sku: 1}]}";
  assert.deepEqual(summarize(text), ["1 a/v1 AllowList a", "3 a/v1 Cart b"]);
});

Deno.test("parseManifests fills only the gaps from defaults", () => {
  const defaults = { apiVersion: "v1", kind: "Secret", name: "given", namespace: "shop" };
  const text = `{}\n---\n${configMap("own")}  namespace: own\n---\nmetadata: {generateName: a-}`;
  const objects = parseManifests(text, { defaults, file: "in.yaml" });
  assert.deepEqual(objects, [
    { apiVersion: "v1", kind: "Secret", metadata: { name: "given", namespace: "shop" } },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "own", namespace: "own" } },
    { apiVersion: "v1", kind: "Secret", metadata: { generateName: "a-", namespace: "shop" } },
  ]);
  assert.deepEqual(originOf(objects[2]!), { file: "in.yaml", line: 9 });
});

Deno.test("parseManifests reports every problem at once, in order", async () => {
  const text = [
    "a: b: c",
    "just words",
    "- kind: Pod",
    "{apiversion: v1, kind: Pod, metadata: {name: web}}",
    "{apiVersion: v1, kind: Pod, metadata: {name: 1, labels: {v: 1.10}, annotations: {a: no}}}",
    "{apiVersion: v1, kind: Pod, metadata: {name: web, labels: [a]}}",
    "kind: List\nitems:\n- {apiVersion: v1}",
    "{kind: List, items: 1}",
    '{"kind": "Pod",\n"a": 1\n"b": 2}',
  ].join("\n---\n");
  assert.deepEqual(await problemsOf(() => parseManifests(text, { file: "f" })), [
    "f:1: Cannot read the YAML: bad indentation, or a value that needs quotes",
    "f:3: Expected an object with apiVersion and kind, found text",
    "f:5: Expected an object with apiVersion and kind, found a list; separate objects with ---, or make them the items of a List",
    'f:7: Pod web has no apiVersion; correct the spelling of "apiversion"',
    "f:9: Pod: metadata.name must be text, not a number; put it in quotes",
    'f:9: Pod: label "v" must be text, not a number; put it in quotes',
    'f:9: Pod: annotation "a" must be text, not a boolean; put it in quotes',
    "f:11: Pod web: metadata.labels must be a map, not a list",
    "f:15: The object has no kind",
    "f:17: The items of a List must be a list, not a number",
    "f:21: Cannot read the JSON: missed comma between flow collection entries",
  ]);
});

Deno.test("parseManifests refuses a value that is not text", async () => {
  assert.deepEqual(await problemsOf(() => parseManifests(new Uint8Array() as never)), [
    "Cannot parse manifests: expected text, received a Uint8Array",
  ]);
});

Deno.test("parseManifests refuses a misspelt default", () => {
  const defaults = { nameSpace: "shop" } as never;
  assert.throws(() => parseManifests("", { defaults }), /did you mean "namespace"/);
});

Deno.test("parseManifests and appendHash need no permission", async () => {
  const stdin = `import { appendHash } from "./lib/manifests/append_hash.ts";
    import { parseManifests } from "./lib/manifests/parse_manifests.ts";
    console.log(appendHash(parseManifests(${
    JSON.stringify(configMap("demo"))
  })[0]).metadata.name);`;
  const { stdout } = await runDeno(["run", "--no-prompt", "-"], { stdin, check: true });
  assert.equal(stdout, "demo-7ch27tb5h9\n");
});
