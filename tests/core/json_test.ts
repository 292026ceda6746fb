import assert from "node:assert/strict";
import * as fc from "fast-check";
import { getOwn, jsonEqual, parseJson, setOwn, stringifyJson } from "../../lib/core/json.ts";

Deno.test("getOwn and setOwn treat the names of Object's members as ordinary keys", () => {
  for (const key of ["__proto__", "constructor", "toString"]) {
    const fields = {};
    assert.equal(getOwn(fields, key), undefined);
    setOwn(fields, key, { a: 1 });
    assert.equal(JSON.stringify(fields), `{"${key}":{"a":1}}`);
    assert.deepEqual(getOwn(fields, key), { a: 1 });
    assert.equal(Object.getPrototypeOf(fields), Object.prototype);
  }
});

Deno.test("jsonEqual ignores key order and undefined members, and nothing else", () => {
  assert(jsonEqual({ a: 1, b: [2n], c: undefined }, { b: [2n], a: 1, d: undefined }));
  const distinct = [null, 0, "0", "", false, [], {}, [null], [0, 1], [1, 0], { 0: 0 }, { a: null }];
  for (const a of distinct) {
    for (const b of distinct) assert.equal(jsonEqual(a, structuredClone(b)), a === b);
  }
});

Deno.test("parseJson and stringifyJson agree with JSON on ordinary values", async () => {
  const property = fc.property(fc.jsonValue(), (value) => {
    const text = JSON.stringify(value);
    assert.equal(stringifyJson(value), text);
    assert.equal(stringifyJson(parseJson(text)), text);
  });
  await fc.assert(property, { seed: 7, numRuns: 500 });
});

Deno.test("parseJson and stringifyJson keep every int64 exact", async () => {
  const int64 = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
  const property = fc.property(int64, fc.nat(2), (exact, indent) => {
    const n = Number.isSafeInteger(Number(exact)) ? Number(exact) : exact;
    for (const value of [{ n }, [n], [`:${exact},`, n]]) {
      assert.deepEqual(parseJson(stringifyJson(value, indent)), value);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 500 });
});

Deno.test("parseJson leaves a float, and an integer beyond int64, as a number", () => {
  assert.deepEqual(parseJson("[9223372036854775808, 1e18, 1.5]"), [2 ** 63, 1e18, 1.5]);
});
