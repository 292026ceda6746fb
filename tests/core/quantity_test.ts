import assert from "node:assert/strict";
import * as fc from "fast-check";
import { compareQuantities, toBillionths } from "../../lib/core/quantity.ts";

const ONE = 1_000_000_000n;

Deno.test("toBillionths() reads every suffix and notation exactly", () => {
  const cases: [unknown, bigint][] = [
    ["1n", 1n],
    ["1u", 1000n],
    ["500m", ONE / 2n],
    [0.5, ONE / 2n],
    [".5", ONE / 2n],
    ["+2.", 2n * ONE],
    ["-1.5k", -1500n * ONE],
    ["1M", 10n ** 6n * ONE],
    ["1E", 10n ** 18n * ONE],
    ["1E3", 1000n * ONE],
    [1e-7, 100n],
    ["1.5Ki", 1536n * ONE],
    ["1Ei", 2n ** 60n * ONE],
    [9007199254740993n, 9007199254740993n * ONE],
  ];
  for (const [text, value] of cases) assert.equal(toBillionths(text), value, String(text));
});

Deno.test("toBillionths() rounds what is finer than a billionth away from zero", () => {
  assert.deepEqual(["0.1n", "-0.1n", "0.0n"].map(toBillionths), [1n, -1n, 0n]);
});

Deno.test("toBillionths() gives undefined for what is no quantity", () => {
  const texts = ["", ".", "Gi", "1K", "1ki", "1GB", "1 Gi", "1\n", "0x10", "1e", "1e999999999"];
  for (const value of [...texts, NaN, Infinity, null, undefined, true, ["1"]]) {
    assert.equal(toBillionths(value), undefined, String(value));
  }
});

Deno.test("compareQuantities() orders by value, beyond the precision of a number", () => {
  assert.equal(compareQuantities("1024Mi", "1Gi"), 0);
  assert.equal(compareQuantities("1G", "1Gi"), -1);
  assert.equal(compareQuantities("9007199254740993", "9007199254740992"), 1);
  assert.equal(compareQuantities("many", "many"), undefined);
});

Deno.test("compareQuantities() agrees with integer arithmetic across units", () => {
  return fc.assert(
    fc.property(fc.nat(5000), fc.nat(5), (mebi, gibi) => {
      assert.equal(compareQuantities(`${mebi}Mi`, `${gibi}Gi`), Math.sign(mebi - gibi * 1024));
      assert.equal(compareQuantities(`${mebi}m`, mebi / 1000), 0);
    }),
    { seed: 1 },
  );
});
