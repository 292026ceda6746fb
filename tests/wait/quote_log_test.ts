import assert from "node:assert/strict";
import type { Fields } from "../../lib/core/object.ts";
import { logMasker } from "../../lib/wait/log_masker.ts";
import { quoteLog } from "../../lib/wait/quote_log.ts";

const CRASHED = { state: { waiting: {} }, lastState: { terminated: { exitCode: 1 } } };
const secret = (value: string) => ({ kind: "Secret", data: { key: btoa(value) } });

async function quote(log: string, containerStatuses: Fields[], spec = {}, known: Fields[] = []) {
  const asked: Fields[] = [];
  const cluster = {
    request: (path: string) => ({ body: secret(`value-of-${path.split("/").at(-1)}`) }),
  };
  const related = {
    logOf: (_pod, query) => (asked.push(query), log),
    maskerOf: (pod) => logMasker(cluster as never, pod, { known }),
  };
  const pod = { metadata: { name: "web", namespace: "a" }, spec, status: { containerStatuses } };
  return { lines: await quoteLog([pod as never], related as never), asked };
}

Deno.test("quoteLog reads one container, the one that crashed, and the run that did", async () => {
  const slow = { name: "slow", state: { running: {} } };
  const choice = async (...statuses: Fields[]) =>
    (await quote("x", statuses)).asked.map(({ container, previous }) => [container, previous]);
  assert.deepEqual(await choice(slow, { name: "app", ...CRASHED }), [["app", false]]);
  assert.deepEqual(await choice({ ...CRASHED, ...slow }), [["slow", true]]);
  assert.deepEqual(await choice(slow), [["slow", false]]);
  assert.deepEqual(await choice({ ...slow, ready: true }, { state: { waiting: {} } }), []);
});

Deno.test("quoteLog bounds the lines, and keeps them from steering the terminal", async () => {
  const log = `${"old\n".repeat(50)}${"x".repeat(999)}\r\n\x1b[2Jcannot\rreach db\n\n`;
  const { lines } = await quote(log, [{ name: "app", ...CRASHED }]);
  assert.equal(lines.length, 11);
  assert.equal(lines[0], "The log of container app in Pod web ends:");
  assert.deepEqual(lines.slice(-2), [`  ${"x".repeat(200)}…`, "  \\u001b[2Jcannot\\u000dreach db"]);
  assert.deepEqual((await quote("x".repeat(4 * 2 ** 20), [CRASHED])).lines, []);
});

Deno.test("quoteLog masks the Secrets of the run and of the pod, even where a line is cut", async () => {
  const spec = {
    containers: [{
      env: [{ valueFrom: { secretKeyRef: { name: "a" } } }],
      envFrom: [{ secretRef: { name: "b" } }],
    }],
    volumes: [{ secret: { secretName: "c" } }, {
      projected: { sources: [{ secret: { name: "d" } }] },
    }],
  };
  const log = `value-of-a value-of-b value-of-c value-of-d\n${"x".repeat(195)}hunter2-hunter2`;
  const { lines } = await quote(log, [CRASHED], spec, [secret("hunter2-hunter2")]);
  assert.deepEqual(lines.slice(1), ["  *** *** *** ***", `  ${"x".repeat(195)}***`]);
});
