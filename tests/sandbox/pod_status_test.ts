import assert from "node:assert/strict";
import * as fc from "fast-check";
import { nextPodStatus } from "../../lib/sandbox/pod_status.ts";

const SIMULATE = "sandbox.keelson.dev/simulate";
const address = () => "10.244.0.1";

function pod(simulate?: string, spec = {}, status = {}) {
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "p", annotations: simulate ? { [SIMULATE]: simulate } : undefined },
    spec: {
      nodeName: "a",
      restartPolicy: "Always",
      containers: [{ name: "app", image: "app:1" }],
      ...spec,
    },
    status: { phase: "Pending", ...status },
  };
}

function ready(status: ReturnType<typeof nextPodStatus>) {
  return status?.conditions.find(({ type }: { type: string }) => type === "Ready");
}

Deno.test("nextPodStatus settles after one write and leaves its input alone", () => {
  const scenarios = [
    "run",
    "not-ready",
    "succeed",
    "fail",
    "pending",
    "crash-loop",
    "other",
    undefined,
  ];
  const containers = fc.array(fc.record({
    name: fc.string(),
    image: fc.string(),
    restartPolicy: fc.constantFrom("Always", undefined),
  }));
  const specs = fc.record({
    restartPolicy: fc.constantFrom("Always", "Never", "OnFailure"),
    containers,
    initContainers: fc.option(containers, { nil: undefined }),
    readinessGates: fc.constantFrom(undefined, [{ conditionType: "example.com/gate" }]),
  });
  const settles = fc.property(fc.constantFrom(...scenarios), specs, (fate, spec) => {
    const before = pod(fate, spec);
    const status = nextPodStatus(before, address);
    assert(status);
    assert.deepEqual(before, pod(fate, spec));
    const stored = JSON.parse(JSON.stringify(status));
    assert.equal(nextPodStatus(pod(fate, spec, stored), assert.fail), undefined);
  });
  return fc.assert(settles, { seed: 1, numRuns: 300 });
});

Deno.test("nextPodStatus holds readiness back until every gate is open", () => {
  const spec = { readinessGates: [{ conditionType: "example.com/gate" }] };
  const shut = nextPodStatus(pod(undefined, spec), address);
  assert.equal(ready(shut).reason, "ReadinessGatesNotReady");
  const gate = { type: "example.com/gate", status: "True" };
  const open = nextPodStatus(pod(undefined, spec, { ...shut, conditions: [gate] }), address);
  assert.equal(ready(open).status, "True");
  assert(open?.conditions.includes(gate));
});

Deno.test("nextPodStatus never revives a pod that has ended", () => {
  for (const phase of ["Succeeded", "Failed"]) {
    assert.equal(nextPodStatus(pod("run", {}, { phase }), address), undefined);
  }
});

Deno.test("nextPodStatus lists the choices when the annotation is none of them", () => {
  const status = nextPodStatus(pod("constructor"), address);
  assert.equal(status?.phase, "Pending");
  assert.match(
    status?.containerStatuses[0].state.waiting.message,
    /"constructor": use one of run,/,
  );
});

Deno.test("nextPodStatus leaves alone a pod with no node, and a deleted one that nothing keeps", () => {
  assert.equal(nextPodStatus(pod("run", { nodeName: undefined }), address), undefined);
  const deleted = (finalizers) => ({
    ...pod(),
    metadata: { deletionTimestamp: "now", finalizers },
  });
  assert.equal(nextPodStatus(deleted([]), address), undefined);
  assert.equal(nextPodStatus(deleted(["example.com/hold"]), address).phase, "Failed");
});

Deno.test("nextPodStatus keeps running only a pod that always restarts", () => {
  const phaseOf = (restartPolicy) => nextPodStatus(pod("", { restartPolicy }), address).phase;
  const phases = ["Always", "OnFailure", "Never"].map(phaseOf);
  assert.deepEqual(phases, ["Running", "Succeeded", "Succeeded"]);
});
