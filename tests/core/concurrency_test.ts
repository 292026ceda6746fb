import assert from "node:assert/strict";
import * as fc from "fast-check";
import { mapConcurrently } from "../../lib/core/concurrency.ts";

async function yieldTimes(count: number) {
  for (let turn = 0; turn < count; turn++) await Promise.resolve();
}

Deno.test("mapConcurrently keeps the order, and runs as many at once as it may", async () => {
  const property = fc.property(
    fc.array(fc.nat(20)),
    fc.integer({ min: 1, max: 5 }),
    async (turns, limit) => {
      let [running, most] = [0, 0];
      const results = await mapConcurrently(turns, limit, async (count) => {
        most = Math.max(most, ++running);
        await yieldTimes(count);
        running--;
        return `${count}`;
      });
      assert.deepEqual(results, turns.map(String));
      assert.equal(most, Math.min(limit, turns.length));
    },
  );
  await fc.assert(property, { seed: 7 });
});

Deno.test("mapConcurrently starts nothing after a failure, and lets the rest finish", async () => {
  const finished: number[] = [];
  const mapping = mapConcurrently([1, 50, 2, 3], 2, async (turns) => {
    await yieldTimes(turns);
    finished.push(turns);
    if (turns === 1) throw new Error("first");
  });
  await assert.rejects(mapping, /first/);
  assert.deepEqual(finished, [1, 50]);
});
