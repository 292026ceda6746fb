import assert from "node:assert/strict";
import { ApiError } from "../../lib/core/errors.ts";
import { readAndWrite } from "../../lib/run/conflicts.ts";
import { shortBackoffs } from "../support/clock.ts";

function againstRival(wins) {
  let writes = 0;
  return readAndWrite({
    name: "web",
    read: () => Promise.resolve(undefined),
    write: () =>
      ++writes > wins
        ? Promise.resolve(writes)
        : Promise.reject(new ApiError("Conflict", { status: 409 })),
  });
}

Deno.test("a write outlasts a rival that wins 99 races in a row, but not 100", async () => {
  using _ = shortBackoffs();
  assert.equal(await againstRival(99), 100);
  await assert.rejects(againstRival(100), { status: 409 });
});
