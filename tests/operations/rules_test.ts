// What the operations decide with no server.
import assert from "node:assert/strict";
import { readLogs } from "../../lib/containers/logs.ts";
import { InputError } from "../../lib/core/errors.ts";
import { containerNames, defaultContainer, podSelectorOf } from "../../lib/core/pods.ts";
import { podChecker } from "../../lib/operations/drain_rules.ts";
import { drawName } from "../../lib/operations/job_source.ts";
import * as operations from "../../lib/operations/mod.ts";
import { tolerates } from "../../lib/operations/nodes.ts";
import { judgeScaled } from "../../lib/operations/scale.ts";

Deno.test("an operation lists all that is wrong with its options, before any request", async () => {
  const { cordon, drain, restart, rollback, runJob, scale, taint, uncordon } = operations;
  const calls = [
    [(options) => cordon(null, "a", options), { all: 1 }],
    [(options) => uncordon(null, "a", options), { wait: "false" }],
    [(options) => restart(null, "deploy/a", options), { timeout: "5" }],
    [(options) => rollback(null, "deploy/a", options), { toRevision: -1 }],
    [(options) => scale(null, "deploy/a", 1, options), { currentReplicas: "1" }],
    [(options) => taint(null, "a", "b-", options), { overwrite: "no" }],
    [(options) => drain(null, "a", options), { skipOverdueAfter: "soon" }],
    [(options) => runJob(null, "cronjob/a", options), { tail: 1.5 }],
    [(options) => readLogs(null, "a", options), { since: new Date("x") }],
  ];
  for (const [call, options] of calls) {
    const error = await call({ ...options, signl: 1 }).catch((error) => error);
    assert(error instanceof InputError, error);
    assert.equal(error.problems.length, 2, error.message);
    assert(error.message.includes(`Cannot use ${Object.keys(options)[0]}`), error.message);
  }
  for (const count of [undefined, null, -1, "2"]) {
    await assert.rejects(scale(null, "deploy/a", count), /Cannot use replicas/);
  }
});

Deno.test("a drain refuses, skips or warns of each kind of pod as its options say", async () => {
  const owned = {
    ownerReferences: [{ apiVersion: "apps/v1", kind: "ReplicaSet", controller: true }],
  };
  const scratch = { volumes: [{ emptyDir: {} }] };
  const mirror = { annotations: { "kubernetes.io/config.mirror": "" } };
  const leaving = { ...owned, deletionTimestamp: new Date(Date.now() - 600_000).toISOString() };
  const cases = [
    [{ metadata: owned }, {}, "evict"],
    [{ metadata: { ownerReferences: [{ kind: "ReplicaSet" }] } }, {}, "refuse"],
    [{}, { force: true }, "warn"],
    [{ metadata: owned, spec: scratch }, { force: true }, "refuse"],
    [{ metadata: owned, spec: scratch }, { deleteEmptyDirData: true }, "warn"],
    [{ spec: scratch, status: { phase: "Failed" } }, {}, "evict"],
    [{ status: { phase: "Pending" } }, {}, "refuse"],
    [{ metadata: mirror }, { force: true }, "skip"],
    [{ metadata: leaving }, { skipOverdueAfter: "5m" }, "skip"],
    [{ metadata: leaving }, { skipOverdueAfter: "1h" }, "evict"],
  ];
  for (const [pod, options, expected] of cases) {
    const check = await podChecker({ options })({ metadata: {}, spec: {}, ...pod });
    const { skipped, refusals: [refusal], warnings: [warning] } = check;
    const found = skipped ? "skip" : refusal ? "refuse" : warning ? "warn" : "evict";
    assert.equal(found, expected, JSON.stringify([pod, options]));
  }
});

Deno.test("a toleration must match a taint's key, effect and value", () => {
  const taint = { key: "a", value: "1", effect: "NoExecute" };
  const matches = (toleration) => tolerates({ spec: { tolerations: [toleration] } }, taint);
  const matching = [{ operator: "Exists" }, { key: "a", value: "1" }, taint];
  const others = [{ key: "a" }, { ...taint, effect: "NoSchedule" }, {
    key: "b",
    operator: "Exists",
  }];
  assert.deepEqual([matching.every(matches), others.some(matches)], [true, false]);
});

Deno.test("a Job has been scaled once it runs as many pods as it has work for", () => {
  const state = (spec, status) =>
    judgeScaled({ apiVersion: "batch/v1", kind: "Job", metadata: {}, spec, status }, 3).state;
  assert.equal(state({ parallelism: 3 }, { active: 2 }), "progressing");
  assert.equal(state({ parallelism: 3 }, { active: 4 }), "progressing");
  assert.equal(state({ parallelism: 3 }, { active: 2, succeeded: 1 }), "ready");
  assert.equal(state({ parallelism: 3, completions: 5 }, { active: 2, succeeded: 3 }), "ready");
  assert.equal(state({ parallelism: 3, completions: 5 }, { active: 2 }), "progressing");
});

Deno.test("a Job's drawn name fits in a label", () => {
  assert.match(drawName("x".repeat(70)), /^x{58}[^aeiou]{5}$/);
});

Deno.test("pods and containers are chosen as kubectl chooses them", () => {
  const selectorOf = (selector) => podSelectorOf({ spec: { selector } });
  const matchExpressions = [{ key: "b", operator: "NotIn", values: ["c"] }];
  assert.equal(selectorOf({ app: "a" }), "app=a");
  assert.equal(selectorOf({ matchLabels: { app: "a" }, matchExpressions }), "app=a,b notin (c)");
  assert.equal(selectorOf(undefined), "");

  const spec = { initContainers: [{ name: "i" }], containers: [{ name: "a" }, { name: "b" }] };
  const pod = (name) => ({
    metadata: { annotations: { "kubectl.kubernetes.io/default-container": name } },
    spec,
  });
  assert.deepEqual(containerNames(pod()), ["i", "a", "b"]);
  assert.deepEqual([undefined, "b", "gone"].map(pod).map(defaultContainer), ["a", "b", "a"]);
});
