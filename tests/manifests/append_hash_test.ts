import assert from "node:assert/strict";
import { appendHash } from "../../lib/manifests/append_hash.ts";
import { originOf } from "../../lib/core/origin.ts";
import { parseManifests } from "../../lib/manifests/parse_manifests.ts";
import vectors from "../vectors/append-hash.json" with { type: "json" };
import { configMap, problemsOf } from "./problems.ts";

Deno.test("appendHash gives kubectl's name for every vector, and leaves its input alone", () => {
  assert.equal(vectors.length, 12);
  for (const { object, expectedName } of vectors) {
    const before = structuredClone(object);
    assert.deepEqual(appendHash(object), { ...object, metadata: { name: expectedName } });
    assert.deepEqual(object, before);
  }
});

Deno.test("appendHash hashes a Secret's content, however it is spelt", () => {
  const secret = {
    kind: "Secret",
    metadata: { name: "demo" },
    data: { user: "YWRt\naW4=\n", word: "b2xk", dropped: null },
    stringData: { word: "pä<ss>" },
  };
  assert.equal(appendHash(secret).metadata.name, "demo-6dt92h8ff4");
});

Deno.test("appendHash keeps the name of any other kind", () => {
  for (const [apiVersion, kind] of [["v1", "Pod"], ["example.com/v1", "Secret"]]) {
    const object = { apiVersion, kind, metadata: { name: "demo" } };
    assert.deepEqual(appendHash(object), object);
  }
});

Deno.test("appendHash keeps the origin, and gives it with a problem", async () => {
  const [good, bad] = parseManifests(`${configMap("a")}---\n${configMap("b")}data: {port: 80}`);
  assert.deepEqual(originOf(appendHash(good!)), { line: 1 });
  assert.deepEqual(await problemsOf(() => appendHash(bad!)), [
    "line 6: Cannot append a hash to ConfigMap b: data.port must be text, not a number; put it in quotes",
  ]);
  assert.deepEqual(await problemsOf(() => appendHash({ kind: "Secret" })), [
    "Cannot append a hash to Secret: it has no name",
  ]);
});
