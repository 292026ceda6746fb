import assert from "node:assert/strict";
import * as fc from "fast-check";
import { changeTaints, parseTaints } from "../../lib/operations/taint.ts";

const taints = fc.uniqueArray(
  fc.record({
    key: fc.constantFrom("a", "b", "example.com/c", "constructor"),
    value: fc.constantFrom(undefined, "1", "x-y"),
    effect: fc.constantFrom("NoSchedule", "NoExecute"),
  }),
  { selector: ({ key, effect }) => key + effect },
);
const write = ({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`;

Deno.test("changeTaints adds what is given, keeps the rest, and settles at once", async () => {
  await fc.assert(
    fc.property(taints, taints, fc.boolean(), (present, added, replace) => {
      const changes = parseTaints(added.map(write));
      const next = changeTaints(present, changes, replace) ?? present;
      const expected = new Map(
        [...replace ? [] : present, ...added].map((t) => [t.key + t.effect, write(t)]),
      );
      assert.deepEqual(next.map(write).sort(), [...expected.values()].sort());
      assert.equal(changeTaints(next, changes, replace), undefined);
    }),
    { seed: 7 },
  );
});
