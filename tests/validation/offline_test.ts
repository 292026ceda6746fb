import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import * as fc from "fast-check";
import { Findings } from "../../lib/validation/findings.ts";
import { loadManifests, loadSchemas, saveSchemas, validateManifests } from "../../mod.ts";
import { problemsOf } from "../manifests/problems.ts";
import { runKeelson } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { edited, pathsIn } from "./server.ts";

// Frozen: files of a released format must open for good. A new format gets a new fixture.
const FORMAT_1 = fileURLToPath(new URL("format_1.schemas", import.meta.url));
const saved = await Deno.readTextFile(FORMAT_1);
const schemas = await loadSchemas(FORMAT_1);
const [crd] = await loadManifests(new URL("widget_crd.yaml", import.meta.url));

const PULL_AGAIN = "warning : Cannot check CEL rules of this kind: an earlier release saved the " +
  "schemas without them; run keelson schema pull again";

const named = (apiVersion, kind, others?) => ({
  apiVersion,
  kind,
  metadata: { name: "a" },
  ...others,
});
const found = (manifests, options?) =>
  validateManifests(manifests, { schemas, ...options }).findings
    .map(({ severity, path, message }) => `${severity} ${path}: ${message}`);

Deno.test("loadSchemas opens a file of format 1, and each of its parts keeps its meaning", () => {
  const gadget = (size) => named("example.com/v1", "Gadget", { spec: { size }, status: 1 });
  assert.deepEqual(
    found([
      gadget(9007199254740993n),
      gadget(9007199254740994n),
      gadget(null),
      named("v1", "Secret", { data: { a: null, b: "?" } }),
      named("extension.example.com/v1", "Route"),
      named("metrics.k8s.io/v1beta1", "PodMetrics"),
    ]),
    [
      PULL_AGAIN,
      "error spec.size: Expected at most 9007199254740993",
      "error spec.size: Missing required field",
      "error data.b: Expected base64 text, with its padding",
      "warning host: Missing required field",
      "error : No schema for metrics.k8s.io/v1beta1 PodMetrics: that API was unavailable when " +
      "the schemas were pulled; pull them again",
    ],
  );
});

Deno.test("loadSchemas refuses a newer, damaged or foreign file by name", async () => {
  using folder = tempFolder();
  const files = [
    ['{"format":"keelson-schemas","formatVersion":2}', /format 2, .* up to 1; upgrade Keelson/],
    [saved.slice(0, 500), /not JSON, or is cut short/],
    ['{"openapi":"3.0.0"}', /not a schema file/],
    [saved.replace('["size"]', '"size"'), /definition com.example.v1.Gadget is damaged/],
    [saved.replace('ObjectMeta":{', 'Other":{'), /definition com.example.api.Route is damaged/],
    [saved.replace('Secret":{"type', 'Other":{"type'), /entry for v1 is damaged/],
  ];
  for (const [text, cause] of files) {
    const [problem] = await problemsOf(() => loadSchemas(folder.write("s.json", text)));
    assert.match(problem, /s\.json: Cannot use the schemas/);
    assert.match(problem, cause);
  }
});

Deno.test("saveSchemas replaces the file that a link leads to, and leaves nothing else", async () => {
  using folder = tempFolder({ "real.json": "old" });
  await Deno.symlink(folder.join("real.json"), folder.join("link.json"));
  using reader = await Deno.open(folder.join("real.json"));
  await saveSchemas(folder.join("link.json"), schemas);
  assert.deepEqual(await loadSchemas(folder.join("real.json")), schemas);
  assert.equal((await reader.stat()).size, "old".length, "the old file was not written into");
  await assert.rejects(saveSchemas(folder.path, schemas), /not a regular file/);
  await assert.rejects(saveSchemas(folder.join("no", "a"), schemas), /no such file or folder/);
  const names = [...Deno.readDirSync(folder.path)].map(({ name }) => name);
  assert.deepEqual(names.sort(), ["link.json", "real.json"]);
});

Deno.test("a kind with no schema is an error with advice, or a warning if allowed", () => {
  assert.match(found(named("v1", "Secert"))[0], /^error .*did you mean "Secret"/);
  assert.match(found(named("v2", "Secret"))[0], /use the apiVersion v1$/);
  assert.match(found(named("v1", "Secret"), { schemas: undefined })[0], /keelson schema pull/);
  const report = validateManifests(named("a.io/v1", "constructor"), { allowMissingSchemas: true });
  assert.deepEqual([report.valid, report.checked, report.findings[0].reason], [
    true,
    0,
    "no-schema",
  ]);
  assert.deepEqual(found({ kind: "Secret", metadata: { name: "a" } }), []);
});

Deno.test("a CRD in the input replaces every saved version of its kind", () => {
  const newer = structuredClone(crd);
  newer.spec.names.kind = "Gadget";
  newer.spec.versions[0].name = "v2";
  const gadgets = ["v1", "v2"].map((version) => named(`example.com/${version}`, "Gadget"));
  assert.deepEqual(found([...gadgets, newer]).slice(0, -1), [
    "error : No schema for example.com/v1 Gadget: use the apiVersion example.com/v2",
  ]);
});

Deno.test("a misspelt required field is one error, and when lenient is missed too", () => {
  const gadget = named("example.com/v1", "Gadget", { spec: { szie: 1 } });
  assert.deepEqual(found(gadget).slice(1), [
    'error spec.szie: Unknown field; did you mean "size"?',
  ]);
  assert.deepEqual(found(gadget, { strict: false }).slice(1), [
    'warning spec.szie: Unknown field, which the server drops; did you mean "size"?',
    "error spec.size: Missing required field",
  ]);
});

Deno.test("a pattern has Go's syntax and takes linear time, and a broken one is a warning", () => {
  const judge = (pattern, code) => {
    const odd = structuredClone(crd);
    odd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.code.pattern = pattern;
    return found([named("example.com/v1", "Widget", { spec: { code } }), odd]).slice(0, -1).join();
  };
  assert.equal(judge("^\\Qa.\\E$", "a."), "");
  assert.match(judge("^\\Qa.\\E$", "ab"), /^error spec.code: Expected text that matches/);
  assert.match(judge("^(a+)+$", `${"a".repeat(200)}!`), /^error spec.code/);
  assert.match(judge("(?=a)", "a"), /^warning spec.code: Cannot check the pattern/);
});

Deno.test("validateManifests refuses wrong options", async () => {
  assert.match((await problemsOf(() => found([], { shemas: 1 })))[0], /did you mean "schemas"/);
  assert.match((await problemsOf(() => found([], { schemas: "a.json" })))[0], /received text/);
  assert.match(
    (await problemsOf(() => found([], { strict: "no" })))[0],
    /strict: expected true or false/,
  );
});

Deno.test("validateManifests neither throws nor alters its input, whatever a CRD holds", async () => {
  const spec = { ports: [{ port: 1 }], source: { git: "a" }, code: "a", even: 2, tags: ["a"] };
  const input = [crd, named("example.com/v1", "Widget", { spec })];
  const bare = JSON.parse(saved);
  bare.kinds[crd.apiVersion] = { [crd.kind]: { definition: "anything" } };
  bare.definitions.anything = {};
  const place = fc.constantFrom(...pathsIn(input).filter((path) => path.length > 1));
  await fc.assert(
    fc.property(place, fc.jsonValue({ maxDepth: 2 }), (path, value) => {
      const mutant = edited(input, path, (parent, key) => parent[key] = value);
      const before = structuredClone(mutant);
      validateManifests(mutant, { schemas: bare });
      assert.deepEqual(structuredClone(mutant), before);
    }),
    { seed: 1, numRuns: 500 },
  );
});

const FAULTY = `# Secrets
apiVersion: v1
kind: Secret
metadata: {name: db, namespace: shop}
data: {tls.key: hunter2!}
stringData: {pin: 904417}
---
apiVersion: v1
kind: Secret
metadata: {name: api}
stringDta: {token: hunter2}
`;

Deno.test("keelson validate gives file, line and path, quotes no value, and exits 2", async () => {
  using folder = tempFolder({ "a.yaml": FAULTY, "b.yaml": "kind: Secret\n" });
  const args = ["validate", "-f", "a.yaml", "-f", "b.yaml", "--schemas", FORMAT_1];
  assert.deepEqual(await runKeelson(args, { cwd: folder.path }), {
    code: 2,
    stdout: `b.yaml:1: error: Secret has no apiVersion
a.yaml:2: error: Secret shop/db: data["tls.key"]: Expected base64 text, with its padding
a.yaml:2: error: Secret shop/db: stringData.pin: Expected text, found a number; put it in quotes
a.yaml:8: error: Secret api: stringDta: Unknown field; did you mean "stringData"?
`,
    stderr: "Checked 2 objects: 4 errors, 0 warnings\n",
  });
});

Deno.test("keelson validate --strict=false -o json exits 0 with the warnings as data", async () => {
  const args = ["validate", "-f-", "--schemas", FORMAT_1, "--strict=false", "-o", "json"];
  const { stdout } = await runKeelson(args, { stdin: FAULTY.split("---\n")[1], check: true });
  assert.deepEqual(JSON.parse(stdout), {
    valid: true,
    checked: 1,
    uncheckedRules: 0,
    findings: [{
      file: "<stdin>",
      line: 1,
      ref: { apiVersion: "v1", kind: "Secret", name: "api" },
      severity: "warning",
      reason: "unknown-field",
      path: "stringDta",
      message: 'Unknown field, which the server drops; did you mean "stringData"?',
    }],
  });
});

Deno.test("an unknown field that even a strict server drops is only a warning", () => {
  const findings = new Findings(true);
  findings.unknown(["items"], "colour", [], true);
  findings.unknown([], "colour", []);
  assert.deepEqual(findings.all.map(({ severity }) => severity), ["warning", "error"]);
});

Deno.test("validateManifests refuses the values of Keelson's annotations that apply does", () => {
  const withValue = (key, value, kind = "Gadget") =>
    named("example.com/v1", kind, {
      metadata: { name: "a", annotations: { [key]: value } },
      spec: { size: 1 },
    });
  const errors = (manifests) => found(manifests).filter((line) => line !== PULL_AGAIN);
  const cases = {
    "keelson.dev/wave": [["-1", " +2 "], ["first", "1.5", ""]],
    "keelson.dev/restart": [["true", "False"], ["no", ""]],
    "keelson.dev/shared": [["true", "false"], ["yes"]],
    "keelson.dev/wait": [
      ["False", "true", "exists", "condition=Ready=false", "jsonpath={.status.a}=b"],
      ["no", "", "condition=", "jsonpath=a"],
    ],
    // Helm lets these pass, and so does apply.
    "helm.sh/hook": [["pre-instal"], []],
    "helm.sh/hook-weight": [["heavy"], []],
  };
  for (const [key, [good, bad]] of Object.entries(cases)) {
    assert.deepEqual(errors(good.map((value) => withValue(key, value))), []);
    for (const value of bad) {
      assert.match(errors(withValue(key, value)).join(), RegExp(`^error .*${key}.*: Expected `));
      const options = { allowMissingSchemas: true };
      assert.equal(validateManifests(withValue(key, value, "Unknown"), options).valid, false);
    }
  }
});
