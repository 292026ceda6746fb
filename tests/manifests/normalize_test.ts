import assert from "node:assert/strict";
import { formatProblem } from "../../lib/core/errors.ts";
import type { Fields } from "../../lib/core/object.ts";
import { normalizeManifests } from "../../lib/manifests/normalize.ts";
import { originOf } from "../../lib/core/origin.ts";
import { parseManifests } from "../../lib/manifests/parse_manifests.ts";
import { configMap, problemsOf } from "./problems.ts";

const problemsIn = (...values: unknown[]) => normalizeManifests(values).problems.map(formatProblem);

Deno.test("normalizeManifests passes on a sound object itself, with or without apiVersion", () => {
  const object = { kind: "Pod", metadata: { labels: { dropped: null, unset: undefined } }, n: 1n };
  const { manifests, problems } = normalizeManifests([object]);
  assert.equal(manifests[0], object);
  assert.deepEqual(problems, []);
});

Deno.test("normalizeManifests writes a Date as the server does, copying only its path", () => {
  const object = { kind: "A", kept: {}, spec: { at: [new Date(0), new Date(1500)] } };
  const before = structuredClone(object);
  const [plain] = normalizeManifests([object], { namespace: "shop" }).manifests;
  assert.deepEqual(plain?.spec.at, ["1970-01-01T00:00:00Z", "1970-01-01T00:00:01.500Z"]);
  assert.equal(plain?.kept, object.kept);
  assert.deepEqual(object, before);
});

Deno.test("normalizeManifests keeps the origin of an object that it copies", () => {
  const parsed = parseManifests(`\n${configMap("a")}`, { file: "a.yaml" });
  const [copy] = normalizeManifests(parsed, { namespace: "shop" }).manifests;
  assert.equal(copy?.metadata?.namespace, "shop");
  assert.deepEqual(originOf(copy!), { file: "a.yaml", line: 2 });
});

Deno.test("normalizeManifests reports what JSON would garble, and goes on", () => {
  const loop: Fields = { kind: "A", spec: {} };
  loop.spec.self = [loop];
  const values = [NaN, new Map(), new Uint8Array(), () => 1, new Date("never")];
  assert.deepEqual(problemsIn(loop, ...values.map((v) => ({ kind: "A", spec: { v } }))), [
    "A: spec.self.0 refers to an object that contains it, which JSON cannot express",
    "A: spec.v is NaN, which JSON cannot express",
    "A: spec.v is a Map, which JSON cannot express",
    "A: spec.v is a Uint8Array, which JSON cannot express",
    "A: spec.v is a function, which JSON cannot express",
    "A: spec.v is an invalid Date",
  ]);
});

Deno.test("normalizeManifests says what a script passed instead of an object", () => {
  const found = problemsIn(undefined, [], Promise.resolve()).map((text) => text.split("found ")[1]);
  assert.deepEqual(found, [
    "undefined",
    "a list; spread it into the outer list",
    "a Promise; await it",
  ]);
});

Deno.test("normalizeManifests reports a limit as a problem", () => {
  const list: Fields = { kind: "List", items: [] };
  list.items.push(list);
  assert.match(problemsIn(list).join(), /limit of 200 levels/);
  const many = normalizeManifests(new Array(50_001).fill({ kind: "A" }));
  assert.match(many.problems[0]!.message, /limit of 50,000 objects/);
  let shared: unknown = "x".repeat(1000);
  for (let level = 0; level < 60; level++) shared = [shared, shared];
  assert.match(problemsIn({ kind: "A", shared }).join(), /limit of 64 MiB/);
});

const SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n";

Deno.test("a Secret's key with nothing after its colon is refused, since it would erase the value", async () => {
  for (
    const text of [
      "stringData:\n  password:\n",
      "stringData:\n  password: \n  user: shop\n",
      'stringData:\r\n  user: shop\r\n  "password":   # from the vault\r\ntype: Opaque',
      "stringData: {password: , user: shop}",
      "shared: &login\n  password:\nstringData: *login",
      "shared: &login\n  password:\nstringData:\n  <<: *login",
    ]
  ) {
    assert.deepEqual(await problemsOf(() => parseManifests(SECRET + text, { file: "db.yaml" })), [
      'db.yaml:1: Secret db: stringData.password has no value; give it one, "" if empty, or null to remove it',
    ]);
  }
});

Deno.test("a Secret's key may be null by name or empty, and a ConfigMap's may be blank", () => {
  const [secret] = parseManifests(`${SECRET}type:\ndata:\n  a: null\n  b: ~\n  c: ''\n`);
  assert.deepEqual(secret.data, { a: null, b: null, c: "" });
  assert.deepEqual(parseManifests(`${configMap("a")}data:\n  a:\n`)[0].data, { a: null });
});
