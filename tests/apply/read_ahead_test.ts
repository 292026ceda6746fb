import assert from "node:assert/strict";
import { ReadAhead } from "../../lib/run/read_ahead.ts";
import { resourceOf } from "../../lib/cluster/definitions.ts";
import { taskFor } from "../../lib/run/run.ts";
import { ApiError, ConnectionError } from "../../mod.ts";

const resource = resourceOf("v1", "ConfigMap", true);
const tasksFor = (length) =>
  Array.from({ length }, (_, i) => taskFor({ resource, namespace: "shop", name: `a${i}` }));

/** A cluster whose first page holds the first 100 tasks, and whose second waits for the test. */
function twoPages(tasks) {
  const second = Promise.withResolvers();
  const pageOf = (some, metadata) => ({
    body: { metadata, items: some.map(({ ref }) => ({ metadata: ref })) },
  });
  const request = (_, { query }) =>
    query.continue
      ? second.promise.then((some) => pageOf(some, {}))
      : Promise.resolve(pageOf(tasks.slice(0, 100), { continue: "more" }));
  return { cluster: { request }, second };
}

Deno.test("ReadAhead yields a page before the next arrives, and absence only at the end", async () => {
  const tasks = tasksFor(300);
  const { cluster, second } = twoPages(tasks);
  const ahead = await ReadAhead.start(cluster, tasks, {});
  const batches = ahead.inBatches(tasks);
  assert.deepEqual((await batches.next()).value, tasks.slice(0, 100));
  assert.equal(ahead.state.size, 100);

  const last = ahead.take(tasks[299]);
  second.resolve(tasks.slice(100, 299));
  assert.deepEqual(await Array.fromAsync(batches), [tasks.slice(100)]);
  assert.equal(await last, undefined);
  assert.deepEqual(tasks.filter((task) => !ahead.state.get(task)), [tasks[299]]);
});

Deno.test("ReadAhead leaves to single reads what a refused page would have held", async () => {
  const tasks = tasksFor(300);
  const { cluster, second } = twoPages(tasks);
  const ahead = await ReadAhead.start(cluster, tasks, {});
  const batches = ahead.inBatches(tasks);
  await batches.next();
  second.reject(new ApiError("Expired", { status: 410 }));
  assert.deepEqual(await Array.fromAsync(batches), [tasks.slice(100)]);
  assert.equal(ahead.state.size, 100);
});

Deno.test("ReadAhead throws a lost connection to whoever waits", async () => {
  const tasks = tasksFor(300);
  const { cluster, second } = twoPages(tasks);
  const batches = (await ReadAhead.start(cluster, tasks, {})).inBatches(tasks);
  await batches.next();
  second.reject(new ConnectionError("Lost"));
  await assert.rejects(batches.next(), /Lost/);
});

Deno.test("ReadAhead keeps the order of a small input, and under a concurrency", async () => {
  for (const [length, options] of [[150, {}], [300, { concurrency: 1 }]]) {
    const tasks = tasksFor(length);
    const { cluster, second } = twoPages(tasks);
    setTimeout(() => second.resolve(tasks.slice(100)), 20);
    const ahead = await ReadAhead.start(cluster, tasks, options);
    assert.deepEqual(await Array.fromAsync(ahead.inBatches(tasks)), [tasks]);
  }
});
