import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { RequestPool } from "../../lib/cluster/request_pool.ts";
import { readAhead } from "../../lib/cluster/watch_stream.ts";

Deno.test("readAhead reads up to its limit while the consumer is busy, and throws last", async () => {
  let read = 0;
  async function* megabytes(): AsyncGenerator<[number, number]> {
    while (read < 100) yield [read++, 2 ** 20];
    throw new Error("broken");
  }
  const items = readAhead(megabytes());
  const taken = [(await items.next()).value];
  await setImmediate();
  assert.equal(read, 33);
  await assert.rejects(async () => {
    for await (const item of items) taken.push(item);
  }, /broken/);
  assert.deepEqual(taken, [...Array(100).keys()]);
});

Deno.test("a pool queues reads beyond 16 and refuses watches beyond 48", async () => {
  const pool = new RequestPool();
  let [open, most] = [0, 0];
  await Promise.allSettled(Array.from({ length: 50 }, () =>
    pool.read(async () => {
      most = Math.max(most, ++open);
      await setImmediate();
      throw new Error(`${open--} were open`);
    })));
  assert.deepEqual([open, most], [0, 16]);
  const places = Array.from({ length: 50 }, () => pool.reserveWatch()).filter(Boolean);
  assert.equal(places.length, 48);
  places[0]?.[Symbol.dispose]();
  assert.ok(pool.reserveWatch());
});
