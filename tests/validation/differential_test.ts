import assert from "node:assert/strict";
import { stringifyJson } from "../../lib/core/json.ts";
import { UNENFORCED } from "../../lib/validation/built_in.ts";
import {
  apply,
  connect,
  loadManifests,
  loadSchemas,
  pullSchemas,
  validateManifests,
} from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { BUILT_IN_CASES, CODED_CASES, CUSTOM_CASES } from "./cases.ts";
import { edited, pathsIn, serverRefusal } from "./server.ts";

const sandbox = useSandbox({ controllers: false });
const [crd] = await loadManifests(new URL("widget_crd.yaml", import.meta.url));
let schemas;

Deno.test.beforeAll(async () => {
  await apply(sandbox.cluster, crd, { wait: true });
  await eventually(async () => {
    schemas = await pullSchemas(sandbox.cluster);
    assert(schemas.kinds["example.com/v1"]?.Widget);
  });
});

/** `validate(object, strict)` must blame the expected fields, and agree with the server. */
async function compare(cases, validate) {
  const wrong = [];
  for (const [object, expected] of cases) {
    const paths = [...new Set(validate(object, true).findings.map(({ path }) => path))];
    if (paths.join() !== expected.join()) wrong.push(`${stringifyJson(object)}: blames ${paths}`);
    for (const [strict, mode] of [[true, "Strict"], [false, "Warn"]]) {
      const refusal = await serverRefusal(sandbox.cluster, object, mode);
      if (validate(object, strict).valid === !refusal) continue;
      wrong.push(`${stringifyJson(object)}: ${mode} server says ${refusal}`);
    }
  }
  assert.deepEqual(wrong, []);
}

Deno.test("validateManifests judges built-in kinds as the server does", async () => {
  await compare(BUILT_IN_CASES, (object, strict) => validateManifests(object, { schemas, strict }));
});

Deno.test("validateManifests judges selectors, images, mounts, ports and requests as the server does", async () => {
  await compare(CODED_CASES, (object, strict) => validateManifests(object, { schemas, strict }));
});

Deno.test("a nodePort out of range is refused, as by the server when it is no dry run", async () => {
  const spec = { type: "NodePort", ports: [{ port: 1, nodePort: 65536 }] };
  const service = { apiVersion: "v1", kind: "Service", metadata: { name: "a" }, spec };
  await assert.rejects(apply(sandbox.cluster, service), /nodePort/);
  assert.equal(validateManifests(service, { schemas }).findings[0].path, "spec.ports[0].nodePort");
});

Deno.test("validateManifests judges custom resources by pulled schemas as the server does", async () => {
  await compare(CUSTOM_CASES, (object, strict) => validateManifests(object, { schemas, strict }));
});

Deno.test("validateManifests judges custom resources by a CRD in the input as the server does", async () => {
  await compare(CUSTOM_CASES, (object, strict) => {
    const report = validateManifests([object, crd], { strict, allowMissingSchemas: true });
    return { ...report, findings: report.findings.filter(({ ref }) => ref.kind === "Widget") };
  });
});

/** The name of the definition that holds the last key of the path. */
function holderOf({ apiVersion, kind }, path) {
  let schema = { $ref: schemas.kinds[apiVersion][kind].definition };
  for (const step of path.slice(0, -1)) {
    const { properties, items, additionalProperties } = schemas.definitions[schema.$ref] ?? schema;
    schema = properties?.[step] ?? items ?? additionalProperties ?? {};
  }
  return schema.$ref;
}

Deno.test("a field that a built-in schema calls required is missed only if the server misses it", async () => {
  const wrong = [];
  const tried = new Set();
  for (const sample of await loadManifests(new URL("built_in_samples.yaml", import.meta.url))) {
    assert.equal(await serverRefusal(sandbox.cluster, sample), undefined);
    assert.deepEqual(validateManifests(sample, { schemas }).findings, []);
    for (const path of pathsIn(sample).filter((path) => typeof path.at(-1) === "string")) {
      const object = edited(sample, path, (parent, key) => delete parent[key]);
      const { valid } = validateManifests(object, { schemas });
      const holder = holderOf(sample, path);
      tried.add(`${holder?.split(".").at(-1)}.${path.at(-1)}`);
      // The server also has rules in code, so it may refuse more than the schema does.
      if (valid && !schemas.definitions[holder]?.required?.includes(path.at(-1))) continue;
      const refusal = await serverRefusal(sandbox.cluster, object);
      if (valid !== !refusal) wrong.push(`${sample.kind} without ${path.join(".")}: ${refusal}`);
    }
  }
  assert.deepEqual(wrong, []);
  const excused = Object.entries(UNENFORCED).flatMap(([name, keys]) =>
    keys.map((key) => `${name}.${key}`)
  );
  assert.deepEqual(excused.filter((field) => !tried.has(field)), []);
});

Deno.test("validateManifests judges a CRD that lacks any one key as the server does", async () => {
  const fresh = structuredClone(crd);
  fresh.metadata.name = "widgets.example.org";
  fresh.spec.group = "example.org";
  const wrong = [];
  for (const path of pathsIn(fresh).filter((path) => typeof path.at(-1) === "string")) {
    const object = edited(fresh, path, (parent, key) => delete parent[key]);
    const refusal = await serverRefusal(sandbox.cluster, object);
    if (validateManifests(object, { schemas }).valid === !refusal) continue;
    wrong.push(`without ${path.join(".")}: ${refusal}`);
  }
  assert.deepEqual(wrong, []);
});

Deno.test("keelson schema pull needs no role, and saves the same bytes each time", async () => {
  using folder = tempFolder();
  const { kubeconfig } = await sandbox.account("default", []);
  const file = folder.join("schemas.json");
  const { stderr } = await sandbox.keelson(["schema", "pull", file, "--kubeconfig", kubeconfig]);
  assert.match(stderr, /^Saved \d+ kinds of Kubernetes v1\.\S+ to \S+\n$/);
  assert.deepEqual(await loadSchemas(file), schemas);
  assert.equal((await sandbox.keelson(["schema", "pull"])).stdout, Deno.readTextFileSync(file));
  assert(Deno.statSync(file).size < 300_000);
});

Deno.test("keelson schema pull leaves the old file alone when there is no OpenAPI v3", async () => {
  using folder = tempFolder({ "schemas.json": "old" });
  await using proxy = await startProxy(sandbox, {
    intercept: ({ path }) => path.startsWith("/openapi") ? { status: 404 } : "pass",
  });
  const args = ["schema", "pull", folder.join("schemas.json"), "--kubeconfig", proxy.kubeconfig];
  const { code, stderr } = await sandbox.keelson(args);
  assert.deepEqual([code, Deno.readTextFileSync(folder.join("schemas.json"))], [3, "old"]);
  assert.match(stderr, /publishes no OpenAPI v3/);
});

Deno.test("keelson schema pull warns of a broken API, and validation then names it", async () => {
  await apply(sandbox.cluster, {
    apiVersion: "apiregistration.k8s.io/v1",
    kind: "APIService",
    metadata: { name: "v1.broken.example.com" },
    spec: {
      group: "broken.example.com",
      version: "v1",
      groupPriorityMinimum: 1,
      versionPriority: 1,
      service: { namespace: "default", name: "absent" },
    },
  });
  await eventually(async () => assert((await pullSchemas(sandbox.cluster)).unavailable.length));
  const { stdout, stderr } = await sandbox.keelson(["schema", "pull"], { check: true });
  assert.equal(
    stderr,
    "Warning: Left out schemas of broken.example.com/v1: the API is unavailable\n",
  );
  const heard = [];
  using listening = await connect({
    kubeconfig: sandbox.kubeconfig,
    onEvent: ({ message }) => heard.push(`Warning: ${message}\n`),
  });
  await pullSchemas(listening);
  assert.deepEqual(heard, [stderr]);
  const pulled = JSON.parse(stdout);
  assert.deepEqual(pulled.kinds, schemas.kinds);
  const object = { apiVersion: "broken.example.com/v1", kind: "Thing" };
  const { findings } = validateManifests(object, { schemas: pulled });
  assert.match(findings[0].message, /was unavailable when the schemas were pulled/);
});

Deno.test("pullSchemas reads documents labelled as plain text, as Kubernetes 1.25 serves them", async () => {
  const { body } = await sandbox.cluster.request("/openapi/v3/api/v1");
  const plain = {
    status: 200,
    headers: { "content-type": "text/plain; charset=utf-8" },
    body: JSON.stringify(body),
  };
  await using proxy = await startProxy(sandbox, {
    intercept: ({ path }) =>
      path === "/openapi/v3/api/v1"
        ? plain
        : path.startsWith("/openapi")
        ? { status: 404 }
        : "pass",
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  assert.deepEqual((await pullSchemas(cluster)).kinds, { v1: schemas.kinds.v1 });
});

Deno.test("pullSchemas warns of each API that publishes no schemas", async () => {
  const replies = {
    "/openapi/v3/api/v1": { status: 200, body: { components: { schemas: {} } } },
    "/openapi/v3/apis/apps/v1": { status: 200, body: "<html>" },
  };
  await using proxy = await startProxy(sandbox, {
    intercept: ({ path }) =>
      path.startsWith("/openapi") ? replies[path] ?? { status: 404 } : "pass",
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  let warnings = "";
  await pullSchemas(cluster, { onEvent: ({ message }) => warnings += `${message}\n` });
  assert.match(warnings, /of v1: none is published for .*ConfigMap/);
  assert.match(warnings, /of apps\/v1: its reply is not an OpenAPI document/);
  assert.match(warnings, /of batch\/v1: the server answered 404/);
});
