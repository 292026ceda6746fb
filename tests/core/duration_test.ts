import assert from "node:assert/strict";
import * as fc from "fast-check";
import { formatDuration, toMilliseconds } from "../../lib/core/duration.ts";

Deno.test("toMilliseconds reads numbers and text with units", () => {
  const durations = [250, Infinity, "0", "500ms", "1.5s", "1h30m", "1m1ms", "2d"];
  assert.deepEqual(
    durations.map((duration) => toMilliseconds(duration)),
    [250, Infinity, 0, 500, 1500, 5_400_000, 60_001, 172_800_000],
  );
});

Deno.test("toMilliseconds refuses anything else, naming the option", () => {
  for (const bad of [-1, NaN, "", "90", "-5s", "5 s", "5sec", "1h30", "s", null as never]) {
    assert.throws(() => toMilliseconds(bad, "ttl"), {
      name: "InputError",
      message: /^Cannot use ttl/,
    });
  }
});

Deno.test("formatDuration gives at most two units", () => {
  assert.deepEqual(
    [0, 250, 1500, 59_999, 125_000, 10_800_000, 3_661_000, 90_000_000].map(formatDuration),
    ["0ms", "250ms", "1.5s", "1m", "2m5s", "3h", "1h1m", "1d1h"],
  );
});

Deno.test("toMilliseconds reads what formatDuration writes, to within 5%", async () => {
  const anyScale = fc.oneof(fc.nat(2000), fc.nat(4_000_000), fc.nat());
  const property = fc.property(anyScale, (ms) => {
    assert(Math.abs(toMilliseconds(formatDuration(ms)) - ms) <= ms * 0.05);
  });
  await fc.assert(property, { seed: 7, numRuns: 1000 });
});
