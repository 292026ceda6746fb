import assert from "node:assert/strict";
import {
  apply,
  drain,
  get,
  JobFailedError,
  list,
  readiness,
  remove,
  runJob,
  uncordon,
  waitFor,
} from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { BUSYBOX, busyboxPod, busyboxTemplate, node, realNodeTest } from "../support/real_node.ts";

const texts = (lines) => lines.map(({ container, text }) => `${container}: ${text}`);

function job(name, script, spec = {}) {
  const template = busyboxTemplate(name, script, { restartPolicy: "Never" });
  return { apiVersion: "batch/v1", kind: "Job", metadata: { name }, spec: { template, ...spec } };
}

function deployment(name, script?) {
  const spec = {
    selector: { matchLabels: { app: name } },
    template: busyboxTemplate(name, script),
  };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec };
}

realNodeTest("runJob gives what a real Job wrote, whether it succeeds or fails", async () => {
  const cluster = await node.namespace();
  const good = job("good", "echo done", { ttlSecondsAfterFinished: 0 });
  good.spec.template.spec.initContainers = [{ name: "setup", image: BUSYBOX, command: ["pwd"] }];
  const [result, error] = await Promise.all([
    runJob(cluster, good),
    runJob(cluster, job("bad", "echo no such table >&2; exit 3", { backoffLimit: 0 }))
      .catch((error) => error),
  ]);
  assert.deepEqual([result.outcome, texts(result.logs)], ["succeeded", ["setup: /", "main: done"]]);
  assert(error instanceof JobFailedError, error);
  assert.deepEqual(texts(error.result.logs), ["main: no such table"]);
  await waitFor(cluster, "job/good", { for: "deleted" });
});

realNodeTest("runJob gives the log of a failed Job whose pod Kubernetes deletes", async () => {
  const cluster = await node.namespace();
  const script = "echo no table for $PASSWORD; trap 'exit 3' TERM; sleep $PAUSE & wait; exit 3";
  const stringData = { PASSWORD: "hunter2" };
  await apply(cluster, { apiVersion: "v1", kind: "Secret", metadata: { name: "db" }, stringData });
  const crashing = job("crashing", script.replace("$PAUSE", "1"), { backoffLimit: 1 });
  crashing.spec.template.spec.restartPolicy = "OnFailure";
  const late = job("late", script.replace("$PAUSE", "600"), { activeDeadlineSeconds: 20 });
  await Promise.all([crashing, late].map(async (manifest) => {
    manifest.spec.template.spec.containers[0].envFrom = [{ secretRef: { name: "db" } }];
    const { message, result } = await runJob(cluster, manifest, { tail: 1 }).catch((error) =>
      error
    );
    assert.match(message, /ends:\n +no table for \*\*\*/);
    assert.deepEqual([texts(result.logs), result.warnings], [["main: no table for hunter2"], []]);
  }));
});

realNodeTest("readiness reads the statuses that a real kubelet writes", async () => {
  const cluster = await node.namespace();
  const withMain = (name, fields, script?, spec?) => {
    const pod = busyboxPod(name, script, spec);
    Object.assign(pod.spec.containers[0], fields);
    return pod;
  };
  const readinessProbe = { exec: { command: ["false"] } };
  const envFrom = [{ secretRef: { name: "none" } }];
  const initContainers = [{ name: "setup", image: BUSYBOX, command: ["false"] }];
  const never = { restartPolicy: "Never" };
  const cases = [
    [busyboxPod("running"), "ready", /running and ready/],
    [busyboxPod("succeeded", "true", never), "ready", /completed/],
    [busyboxPod("failed", "exit 3", never), "failed", /Failed/],
    [busyboxPod("crashing", "exit 1"), "progressing", /CrashLoopBackOff/],
    [busyboxPod("init", undefined, { initContainers }), "progressing", /CrashLoopBackOff/],
    [
      busyboxPod("nowhere", undefined, { nodeSelector: { a: "b" } }),
      "progressing",
      /Unschedulable/,
    ],
    [withMain("unready", { readinessProbe }), "progressing", /running, but Ready=False/],
    [withMain("no-secret", { envFrom }), "progressing", /CreateContainerConfigError/],
    [withMain("no-image", { image: "none:1", imagePullPolicy: "Never" }), "failed", /NeverPull/],
    [withMain("bad-name", { image: "UPPER/Case:" }), "failed", /InvalidImageName/],
  ];
  await apply(cluster, cases.map(([pod]) => pod));
  for (const [pod, state, reason] of cases) {
    await eventually(async () => {
      const verdict = readiness(await get(cluster, pod));
      assert.equal(verdict.state, state, `${pod.metadata.name}: ${verdict.reason}`);
      assert.match(verdict.reason, reason);
    }, 180_000);
  }
  await remove(cluster, "pods", { all: true });
});

realNodeTest("drain keeps a budget, and then waits until the container has stopped", async () => {
  const cluster = await node.namespace();
  const web = deployment("drained", "trap 'sleep 1; exit' TERM; sleep 9999 & wait");
  web.spec.template.spec.terminationGracePeriodSeconds = 300;
  const budget = {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "drained" },
    spec: { minAvailable: 1, selector: web.spec.selector },
  };
  await apply(cluster, [web, budget], { wait: true });
  const [pod] = await list(cluster, "pods");
  let lifted;
  const onEvent = (event) => {
    if (event.stuck && /disruption budget/.test(event.reason)) lifted ??= remove(cluster, budget);
  };
  try {
    const { results } = await drain(cluster, "node-1", { podSelector: "app=drained", onEvent });
    assert.equal((await lifted).changed, true);
    assert.deepEqual(results.map(({ action }) => action), ["updated", "deleted"]);
    assert.equal(await get(cluster, pod), undefined);
  } finally {
    await uncordon(cluster, "node-1", { wait: true });
  }
  await waitFor(cluster, web);
});
