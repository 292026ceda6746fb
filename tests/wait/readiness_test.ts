import assert from "node:assert/strict";
import * as fc from "fast-check";
import { check } from "../../lib/core/check.ts";
import { InputError } from "../../lib/core/errors.ts";
import type { Fields, KubeObject } from "../../lib/core/object.ts";
import { type ConditionGoal, judge } from "../../lib/wait/goal.ts";
import { GOAL } from "../../lib/wait/options.ts";
import { readiness } from "../../lib/wait/readiness.ts";
import vectors from "../vectors/readiness.json" with { type: "json" };

for (const { name, object, expected } of vectors) {
  Deno.test(`readiness finds ${name} ${expected}`, () => {
    assert.equal(readiness(object).state, expected);
  });
}

function object(type: string, status: Fields, spec: Fields = {}, metadata = {}): KubeObject {
  const [apiVersion = "", kind = ""] = type.split(" ");
  return { apiVersion, kind, metadata: { name: "x", generation: 2, ...metadata }, spec, status };
}
const is = (type: string, status = "True", more = {}) => ({
  conditions: [{ type, status, ...more }],
});
const seen = { observedGeneration: 2 };
const leaving = { deletionTimestamp: "2026-01-01T00:00:00Z" };
const waiting = (reason: string) => [{ name: "a", state: { waiting: { reason } } }];
const DEPLOYMENT = "apps/v1 Deployment";
const VM = "kubevirt.io/v1 VirtualMachine";
const VOLUME = "cdi.kubevirt.io/v1beta1 DataVolume";
const WIDGET = "example.com/v1 Widget";
const running = { created: true, ready: true, printableStatus: "Running" };
const always = { runStrategy: "Always" };

// deno-fmt-ignore
const CASES: [KubeObject, string][] = [
  [object(DEPLOYMENT, { observedGeneration: 1 }), "progressing: generation 2, controller saw 1"],
  [object(DEPLOYMENT, { ...seen, replicas: 4, updatedReplicas: 1, availableReplicas: 3 }, { replicas: 3 }), "progressing: 1 of 3 updated, 3 of 3 available, 3 old left"],
  [object(DEPLOYMENT, { ...seen, replicas: 4, updatedReplicas: 3, availableReplicas: 3 }, { replicas: 3 }), "progressing: 3 of 3 updated, 3 of 3 available, 1 old left"],
  [object(DEPLOYMENT, { ...seen, replicas: 3, updatedReplicas: 2, availableReplicas: 3 }, { replicas: 3 }), "progressing: 2 of 3 updated, 3 of 3 available, 1 old left"],
  [object(DEPLOYMENT, { ...seen, ...is("ReplicaFailure") }), "stuck: 0 of 1 updated, 0 of 1 available; ReplicaFailure=True"],
  [object(DEPLOYMENT, { ...seen, replicas: 1, updatedReplicas: 1, availableReplicas: 1 }, { paused: true }), "ready: 1 of 1 available"],
  [object(DEPLOYMENT, seen, { paused: true }), "progressing: 0 of 1 updated, 0 of 1 available; paused"],
  [object(DEPLOYMENT, { ...seen, conditions: [{ type: "Progressing", reason: "ProgressDeadlineExceeded" }, ...is("ReplicaFailure").conditions] }, { strategy: { type: "Recreate" } }), "failed: 0 of 1 updated, 0 of 1 available; ProgressDeadlineExceeded"],
  [object("example.com/v1 Deployment", is("Ready")), "ready: Ready=True"],
  [object("apps/v1 StatefulSet", { ...seen, replicas: 3, availableReplicas: 3 }, { replicas: 3, updateStrategy: { rollingUpdate: { partition: 1 } } }), "progressing: 0 of 2 updated, 3 of 3 available"],
  [object("apps/v1 DaemonSet", seen), "ready: no node is eligible, so it runs no pod"],
  [object("apps/v1 ReplicaSet", { ...seen, replicas: 2, availableReplicas: 1 }), "progressing: 1 of 1 available, 1 too many"],
  [object("v1 ReplicationController", { replicas: 0 }), "progressing: generation 2, controller saw none"],
  [object("v1 ReplicationController", { ...seen, replicas: 1 }), "progressing: 0 of 1 available"],
  [object("policy/v1 PodDisruptionBudget", { ...seen, disruptionsAllowed: 0 }), "ready: observed by its controller"],
  [object("v1 Pod", { phase: "Pending", initContainerStatuses: waiting("InvalidImageName") }), "failed: init container a is waiting: InvalidImageName"],
  [object("v1 Pod", { phase: "Pending", containerStatuses: [...waiting("ErrImagePull"), ...waiting("ErrImageNeverPull")] }), "failed: container a is waiting: ErrImageNeverPull"],
  ...["CrashLoopBackOff", "ImagePullBackOff", "CreateContainerConfigError"].map((reason): [KubeObject, string] =>
    [object("v1 Pod", { phase: "Running", containerStatuses: waiting(reason) }), `stuck: container a is waiting: ${reason}`]),
  [object("v1 Pod", { phase: "Pending", containerStatuses: waiting("ErrImagePull") }), "stuck: container a is waiting: ErrImagePull"],
  [object("v1 Pod", { phase: "Pending", ...is("PodScheduled", "False", { reason: "Unschedulable", message: "no\n\x1b[31mroom" }) }), "stuck: not scheduled: Unschedulable: no [31mroom"],
  [object("v1 Pod", { phase: "Succeeded" }, {}, leaving), "ready: completed"],
  [object("batch/v1 Job", { succeeded: 1, ...is("Complete") }, {}, leaving), "ready: complete, 1 of 1 succeeded"],
  [object("batch/v1 Job", { failed: 2, active: 1 }), "progressing: 0 of 1 succeeded, 1 active, 2 failed"],
  [object("batch/v1 Job", is("FailureTarget")), "failed: 0 of 1 succeeded; FailureTarget=True"],
  [object("v1 PersistentVolumeClaim", { phase: "Lost" }), "failed: phase Lost"],
  [object("v1 Namespace", { phase: "Terminating" }, {}, leaving), "failed: it is being deleted"],
  [object(VM, { ...running, observedGeneration: 1, desiredGeneration: 2, ...is("RestartRequired") }, always), "ready: running; a change awaits a restart"],
  [object(VM, { ...running, desiredGeneration: 1 }, always), "progressing: generation 2, controller saw 1"],
  [object(VM, { ...running, stateChangeRequests: [{ action: "Stop" }] }, always), "progressing: a Stop request is pending"],
  [object(VM, running, { running: false }), "progressing: status Running, strategy Halted"],
  [object(VM, { printableStatus: "Stopped" }, { runStrategy: "Manual" }), "ready: stopped"],
  [object(VM, { printableStatus: "CrashLoopBackOff" }, { running: true }), "stuck: status CrashLoopBackOff, strategy Always"],
  [object(VM, { printableStatus: "CrashLoopBackOff" }, { runStrategy: "Once" }), "failed: it crashed, and strategy Once does not start it again"],
  [object("kubevirt.io/v1 VirtualMachineInstanceReplicaSet", is("ReplicaPaused")), "stuck: 0 of 1 ready; ReplicaPaused=True"],
  [object(VOLUME, { phase: "PendingPopulation" }), "ready: phase PendingPopulation: it is filled when something uses it"],
  [object(VOLUME, { phase: "ImportInProgress", ...is("Running", "False", { reason: "Error" }) }), "stuck: phase ImportInProgress; Running=False (Error)"],
  [object(WIDGET, { observedGeneration: "1", ...is("Ready") }), "progressing: generation 2, controller saw 1"],
  [object(WIDGET, { observedGeneration: "1e0", ...is("Ready") }), "ready: Ready=True"],
  [object(WIDGET, is("Ready", "True", { observedGeneration: 1 })), "progressing: Ready is out of date: generation 2, controller saw 1"],
  [object(WIDGET, is("Stalled", "True", { observedGeneration: 1 })), "progressing: Stalled is out of date: generation 2, controller saw 1"],
  [object(WIDGET, { url: "a" }), "ready: assumed ready: its status shows nothing pending"],
  [object("batch/v1 Job", is("Failed"), {}, leaving), "failed: 0 of 1 succeeded; Failed=True"],
  [object(WIDGET, is("Reconciling")), "progressing: Reconciling=True"],
  [object(WIDGET, { phase: "Failed", ...is("Available") }), "failed: phase Failed"],
  [object(WIDGET, is("Available", "False")), "progressing: Available=False"],
  [object("rbac.authorization.k8s.io/v1 Role", {}), "ready: exists"],
];

for (const [object, expected] of CASES) {
  Deno.test(`readiness says of a ${object.kind} "${expected}"`, () => {
    const { state, stuck, reason } = readiness(object);
    assert.equal(`${stuck ? "stuck" : state}: ${reason}`, expected);
  });
}

Deno.test("readiness gives a one-line verdict whatever replaces a part of the object", () => {
  const spoil = (value: unknown, path: number[], junk: unknown): unknown => {
    const keys = typeof value === "object" && value ? Object.keys(value) : [];
    const key = keys[(path[0] ?? NaN) % keys.length];
    if (key === undefined) return junk;
    const copy = structuredClone(value) as Fields;
    return Object.assign(copy, { [key]: spoil(copy[key], path.slice(1), junk) });
  };
  const samples = fc.constantFrom<Fields>(
    ...vectors.map((v) => v.object),
    ...CASES.map(([o]) => o),
  );
  const junk = fc.oneof(
    fc.jsonValue(),
    fc.constantFrom<unknown>(null, [null], { toString: 1 }, 2n ** 60n),
  );
  const part = fc.constantFrom("status", "status", "spec", "metadata");
  return fc.assert(
    fc.property(
      samples,
      part,
      fc.array(fc.nat(), { maxLength: 5 }),
      junk,
      (sample, part, path, junk) => {
        const { state, reason, stuck } = readiness({
          ...sample,
          [part]: spoil(sample[part], path, junk),
        });
        assert.match(reason, /^.+$/);
        assert.ok(!stuck || state === "progressing");
      },
    ),
    { seed: 2, numRuns: 10_000 },
  );
});

Deno.test("readiness refuses what is not an object of some kind", () => {
  for (const value of [undefined, null, "deploy/web", {}]) {
    assert.throws(() => readiness(value as never), InputError);
  }
});

Deno.test("a condition goal needs the status, the reason and a current generation", () => {
  const state = (status: Fields, goal: Partial<ConditionGoal> = {}, type = WIDGET) =>
    judge(object(type, status), { condition: "synced", ...goal }).state;
  assert.equal(state(is("Synced")), "ready");
  assert.equal(state(is("Synced", "Unknown"), { status: "Unknown" }), "ready");
  assert.equal(
    state(is("Synced", "False", { reason: "A" }), { status: false, reason: "A" }),
    "ready",
  );
  assert.equal(state(is("Synced", "True", { reason: "A" }), { reason: "B" }), "progressing");
  assert.equal(state({}, { status: false }), "progressing");
  assert.equal(state(is("Synced", "True", { observedGeneration: 1 })), "progressing");
  assert.equal(state({ observedGeneration: 1, ...is("Synced") }), "progressing");
  assert.equal(state({ observedGeneration: 1, ...is("Synced") }, {}, VM), "ready");
});

Deno.test("a condition goal fails once the object can no longer meet it", () => {
  const state = (status: Fields, condition: string) =>
    judge(object("batch/v1 Job", status), { condition }).state;
  assert.equal(state(is("FailureTarget"), "Complete"), "failed");
  assert.equal(state(is("Complete"), "Failed"), "failed");
  assert.equal(state(is("FailureTarget"), "Failed"), "progressing");
});

Deno.test("a goal that could never be met is refused", () => {
  const goals = ["Ready", null, {}, { condition: "A", status: "yes" }, {
    condition: "A",
    why: "B",
  }];
  for (const goal of goals) assert.throws(() => check("for", goal, GOAL), InputError);
});

Deno.test("a bound claim is not ready until it has the size that it asks for", () => {
  const verdictOn = (storage: string, condition?: string) => {
    const conditions = condition ? [{ type: condition, status: "True" }] : [];
    const { state, stuck } = readiness({
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      spec: { resources: { requests: { storage: "2Gi" } } },
      status: { phase: "Bound", capacity: { storage }, conditions },
    });
    return stuck ? "stuck" : state;
  };
  assert.equal(verdictOn("1Gi"), "progressing");
  assert.equal(verdictOn("1Gi", "FileSystemResizePending"), "progressing");
  assert.equal(verdictOn("1Gi", "ControllerResizeError"), "stuck");
  assert.deepEqual([verdictOn("2048Mi"), verdictOn("3Gi")], ["ready", "ready"]);
});
