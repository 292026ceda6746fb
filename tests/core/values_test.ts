import assert from "node:assert/strict";
import { maskSecret } from "../../lib/core/secrets.ts";
import { buildSecret, InputError, parseQuantity, secretText } from "../../mod.ts";

Deno.test("parseQuantity gives the nearest number, and refuses what is no quantity", () => {
  const given = ["100m", "1.5Gi", "2k", "1e3", "-1", 3, "123456789n", "7Pi"];
  const expected = [0.1, 1.5 * 2 ** 30, 2000, 1000, -1, 3, 0.123456789, 7 * 2 ** 50];
  assert.deepEqual(given.map(parseQuantity), expected);
  for (const slip of ["1GB", "", undefined, null, NaN]) {
    assert.throws(() => parseQuantity(slip), InputError);
  }
});

Deno.test("secretText gives a value exactly, and never a stand-in for one", async () => {
  const literals = { word: "\ufeffgröße\n", empty: "", key: new Uint8Array([0xff]) };
  const secret = await buildSecret({ name: "db", literals });
  assert.deepEqual([secretText(secret, "word"), secretText(secret, "empty")], [literals.word, ""]);
  assert.throws(() => secretText(secret, "key"), /not UTF-8/);
  assert.throws(() => secretText(secret, "toString"), /of Secret db: it has empty, key, word$/);
  assert.throws(() => secretText(maskSecret(secret), "word"), /masked/);
  assert.throws(() => secretText(undefined, "word"), /no such Secret/);
});
