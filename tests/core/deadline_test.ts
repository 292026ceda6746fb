import assert from "node:assert/strict";
import {
  Deadline,
  graceAfter,
  sleep,
  throwIfAborted,
  untilAborted,
} from "../../lib/core/deadline.ts";
import { CancelledError, TimeoutError } from "../../lib/core/errors.ts";
import { fakeClock } from "../support/clock.ts";
import { runDeno } from "../support/process.ts";

Deno.test("Deadline fires with a TimeoutError, which its children pass on", async () => {
  using parent = new Deadline("5ms");
  using child = new Deadline("1h", undefined, null, parent.signal);
  await assert.rejects(sleep(Infinity, child.signal), new TimeoutError("Timed out after 5ms"));
  assert.equal(child.signal.reason, parent.signal.reason);
});

Deno.test("Deadline turns a caller's reason into the cause of a CancelledError", () => {
  const controller = new AbortController();
  using early = new Deadline("1h", controller.signal);
  controller.abort("enough");
  using late = new Deadline("1h", controller.signal);
  for (const { signal } of [early, late]) {
    assert.throws(() => throwIfAborted(signal), { name: "CancelledError", cause: "enough" });
  }
});

Deno.test("Deadline does not fire early when the time is too long for a timer", async () => {
  using deadline = new Deadline("30d");
  await sleep(10);
  assert.equal(deadline.signal.aborted, false);
});

Deno.test("Deadline ends its listeners when disposed of, and leaves its parent alone", async () => {
  using parent = new Deadline("1h");
  const child = new Deadline("1h", parent.signal);
  const sleeping = sleep(Infinity, child.signal);
  child[Symbol.dispose]();
  await assert.rejects(sleeping, CancelledError);
  assert.equal(parent.signal.aborted, false);
});

Deno.test("Deadline lets the process exit after unref", async () => {
  const script = `import { Deadline } from "./lib/core/deadline.ts";
    const deadline = new Deadline("5s");
    deadline.signal.onabort = () => console.log("kept alive");
    deadline.unref();`;
  assert.equal((await runDeno(["eval", script], { check: true })).stdout, "");
});

Deno.test("untilAborted settles as its promise does, unless the signal has fired", async () => {
  const { signal } = new AbortController();
  assert.equal(await untilAborted(Promise.resolve(1), signal), 1);
  await assert.rejects(untilAborted(Promise.reject(new Error("own")), signal), /own/);
  const late = Promise.reject(new Error("must not go unhandled"));
  await assert.rejects(untilAborted(late, AbortSignal.abort()), CancelledError);
});

Deno.test("abortAfter replaces the time limit, and graceAfter counts from the stop", async () => {
  using time = fakeClock();
  using stop = new Deadline("1m");
  using grace = graceAfter(stop.signal, () => 5000);
  stop.abortAfter(120_000, () => new TimeoutError("Later"));
  await assert.rejects(time.run(sleep(Infinity, grace.signal)), new TimeoutError("Later"));
  assert.equal(time.elapsedMs, 125_000);
});
