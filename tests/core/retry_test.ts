import assert from "node:assert/strict";
import { Deadline, sleep } from "../../lib/core/deadline.ts";
import { ApiError, CancelledError, hasStatus } from "../../lib/core/errors.ts";
import type { KeelsonEvent } from "../../lib/core/result.ts";
import { backoffMs, retry } from "../../lib/core/retry.ts";
import { fakeClock } from "../support/clock.ts";

const rule = (status: number, attempts: number) => ({
  matches: (error: unknown) => hasStatus(error, status),
  attempts,
  delayMs: () => 1,
});

/** Fails with each status in turn, and then succeeds. */
const failing = (statuses: number[], retryAfterMs?: number) => () => {
  const status = statuses.shift();
  if (status === undefined) return Promise.resolve("done");
  return Promise.reject(new ApiError(`HTTP ${status}`, { status, retryAfterMs }));
};

Deno.test("backoffMs doubles up to its ceiling, less at most a quarter", () => {
  for (const [failures, most] of [[1, 250], [2, 500], [4, 2000], [5000, 10_000]] as const) {
    const delay = backoffMs(failures);
    assert(delay <= most && delay >= most * 0.75, `${delay} after ${failures}`);
  }
});

Deno.test("retry counts the attempts of each rule apart", async () => {
  const rules = [rule(409, 3), rule(503, 2)];
  assert.equal(await retry(failing([409, 503, 409]), rules), "done");
  await assert.rejects(retry(failing([503, 409, 503]), rules), /HTTP 503/);
  await assert.rejects(retry(failing([403]), rules), /HTTP 403/);
});

Deno.test("retry waits as long as the server asks, and says so", async () => {
  const events: KeelsonEvent[] = [];
  await retry(failing([429], 7), [rule(429, 2)], { onEvent: (event) => events.push(event) });
  assert.deepEqual(events, [
    { type: "retry", message: "HTTP 429; trying again in 7ms", delayMs: 7 },
  ]);
});

Deno.test("retry ends with its signal, during a delay or before the first attempt", async () => {
  const controller = new AbortController();
  const options = { signal: controller.signal, onEvent: () => controller.abort() };
  await assert.rejects(retry(failing([429], 3_600_000), [rule(429, 2)], options), CancelledError);
  await assert.rejects(retry(failing([]), [], options), CancelledError);
});

Deno.test("retry sleeps through Retry-After on the clock", async () => {
  using time = fakeClock();
  assert.equal(await time.run(retry(failing([429, 429], 90_000), [rule(429, 3)])), "done");
  assert.equal(time.elapsedMs, 180_000);
});

Deno.test("a timeout quotes the last error, whether it ends a pause or an attempt", async () => {
  using time = fakeClock();
  for (const retryAfterMs of [600_000, 0]) {
    using deadline = new Deadline("5m");
    const first = failing([503], retryAfterMs);
    const attempt = () => first().then(() => sleep(Infinity, deadline.signal));
    await assert.rejects(time.run(retry(attempt, [rule(503, 9)], deadline)), {
      name: "TimeoutError",
      message: "Timed out after 5m (last error: HTTP 503)",
    });
  }
});
