// Real controllers and the real scheduler; the sandbox's simulated node reports on the pods.
import assert from "node:assert/strict";
import { apply } from "../../lib/apply/apply.ts";
import type { Cluster } from "../../lib/cluster/cluster.ts";
import { get } from "../../lib/cluster/get.ts";
import { FailedError, TimeoutError } from "../../lib/core/errors.ts";
import { waitFor } from "../../lib/wait/wait_for.ts";
import { eventually } from "../support/eventually.ts";
import { useSandbox } from "../support/sandbox.ts";
import {
  change,
  configMap,
  create,
  deployment,
  destroy,
  isWatch,
  podTemplate,
  progress,
  rejection,
  through,
} from "./fixtures.ts";

const sandbox = useSandbox();

/** Controllers write events in their own time, so this looks until the report has all of it. */
function reportOn(cluster: Cluster, targets: string | string[], ...patterns: RegExp[]) {
  return eventually(async () => {
    const error = await rejection(waitFor(cluster, targets, { timeout: 0 }), TimeoutError);
    for (const pattern of patterns) assert.match(error.message, pattern);
    return error;
  }, 30_000);
}

function job(name: string, simulate: string, spec = {}) {
  const template = podTemplate(name, simulate, { restartPolicy: "Never" });
  return { kind: "Job", metadata: { name }, spec: { template, backoffLimit: 0, ...spec } };
}

Deno.test("waitFor ends when kubectl agrees that each workload has rolled out", async () => {
  const cluster = await sandbox.namespace();
  const workloads = await Promise.all(
    ["Deployment", "StatefulSet", "DaemonSet"].map((kind) =>
      create(cluster, { ...deployment(kind.toLowerCase()), kind })
    ),
  );
  await waitFor(cluster, workloads);
  for (const { kind, metadata: { name } } of workloads) {
    const args = ["rollout", "status", "--watch=false", "-n", cluster.namespace, `${kind}/${name}`];
    assert.match((await sandbox.kubectl(args)).stdout, /successfully rolled out|complete/);
  }
});

Deno.test("a timeout names the unmet rule and why at most five pods are unready", async () => {
  const cluster = await sandbox.namespace();
  await create(
    cluster,
    deployment("web", { replicas: 7, template: podTemplate("web", "crash-loop") }),
  );
  const { message, object } = await reportOn(
    cluster,
    "deploy/web",
    /^Timed out after \S+ waiting for Deployment test-\d+\/web to be ready: 7 of 7 updated, 0 of 7 available\n/,
    /Pod web-\S+ container app is waiting: CrashLoopBackOff: .*, restarted 3 times, last exited with code 1 \(Error\)/,
    /and 2 more unready pods/,
  );
  assert.equal(message.match(/^ {2}Pod /gm)?.length, 5);
  assert.equal(object?.status.updatedReplicas, 7);
});

Deno.test("a timeout gives the scheduler's message and its events", async () => {
  const cluster = await sandbox.namespace();
  const template = podTemplate("web", undefined, { nodeSelector: { disk: "none" } });
  await create(cluster, deployment("web", { template }));
  await reportOn(
    cluster,
    "deploy/web",
    /not scheduled: Unschedulable: 0\/1 nodes/,
    /Warning on Pod web-\S+ FailedScheduling/,
  );
});

Deno.test("a timeout gives the quota warning from the ReplicaSet, once", async () => {
  const cluster = await sandbox.namespace();
  await create(cluster, {
    kind: "ResourceQuota",
    metadata: { name: "none" },
    spec: { hard: { pods: "0" } },
  });
  await waitFor(cluster, "quota/none", { for: ({ status }) => status.used });
  await create(cluster, deployment("web"));
  const { message } = await reportOn(
    cluster,
    "deploy/web",
    /Warning on ReplicaSet web-\S+ FailedCreate.*exceeded quota/,
  );
  assert.equal(message.match(/Warning on/g)?.length, 1);
});

Deno.test("a timeout of many objects reads their pods and events once", async () => {
  const admin = await sandbox.namespace();
  const names = ["a", "b", "c", "d", "e", "f"];
  for (const name of names) {
    await create(admin, deployment(name, { template: podTemplate(name, "image-pull-error") }));
  }
  const targets = names.map((name) => `deploy/${name}`);
  await reportOn(
    admin,
    targets,
    /^6 targets/,
    ...names.map((name) => RegExp(`/${name} to be.*\n +Pod ${name}-.*ImagePullBackOff`)),
  );
  await using front = await through(sandbox.kubeconfig, admin.namespace);
  await reportOn(front.cluster, targets);
  const read = front.proxy.requests.filter(({ path }) => path.includes("/namespaces/")).map((
    { path },
  ) => path.split("/").at(-1));
  assert.deepEqual(read.sort(), ["deployments", "events", "pods", "replicasets"]);
});

Deno.test("a timeout says what keeps a namespace from going", async () => {
  const cluster = await sandbox.namespace();
  const target = `ns/${cluster.namespace}` as const;
  await create(cluster, configMap("a", { finalizers: ["example.com/hold"] }));
  await destroy(cluster, target);
  await eventually(() =>
    assert.rejects(
      waitFor(cluster, target, { for: "deleted", timeout: 0 }),
      /NamespaceFinalizersRemaining=True.*example.com\/hold/,
    )
  );
});

Deno.test("stuckTimeout fails a rollout whose current pods stay stuck, but not its fix", async () => {
  const cluster = await sandbox.namespace();
  const broken = await create(
    cluster,
    deployment("web", { template: podTemplate("web", "image-pull-error") }),
  );
  const error = await rejection(waitFor(cluster, broken, { stuckTimeout: 300 }), FailedError);
  assert.match(error.message, /stuck for .*Pod web-\S+ container app is waiting: ImagePullBackOff/);

  // The old pod stays stuck beside the new one, which is only slow.
  await change(cluster, "deploy/web", { spec: { template: podTemplate("web", "pending") } });
  await waitFor(cluster, "deploy/web", { for: ({ status }) => status.replicas === 2 });
  const slow = await rejection(
    waitFor(cluster, "deploy/web", { stuckTimeout: 0, timeout: 700 }),
    TimeoutError,
  );
  assert.match(slow.message, /ContainerCreating\n.*ImagePullBackOff/);
});

Deno.test("waitFor stops at a failed Job without waiting for the other targets", async () => {
  const cluster = await sandbox.namespace();
  const doomed = await create(cluster, job("doomed", "fail"));
  const error = await rejection(waitFor(cluster, ["cm/never", doomed]), FailedError);
  assert.match(
    error.message,
    /^Failed after .*Job test-\d+\/doomed.*BackoffLimitExceeded[^]*exited with code 1/,
  );
});

Deno.test("waitFor sees a Job complete that is removed at once", async () => {
  const cluster = await sandbox.namespace();
  const [named, selected] = [progress(), progress()];
  const byName = waitFor(cluster, "job/brief", {
    for: { condition: "complete" },
    onEvent: named.onEvent,
  });
  const bySelector = waitFor(cluster, { kind: "Job", labelSelector: "app=brief" }, {
    onEvent: selected.onEvent,
  });
  await Promise.all([named.until(/not found/), selected.until(/nothing matches/)]);
  await create(cluster, job("brief", "succeed", { ttlSecondsAfterFinished: 0 }));
  assert.deepEqual([await byName, ...await bySelector].map(({ status }) => status.succeeded), [
    1,
    1,
  ]);
});

Deno.test("apply fails on a missed deadline, but not on one that the last rollout missed", async () => {
  const cluster = await sandbox.namespace();
  const web = (simulate?: string, progressDeadlineSeconds = 600) =>
    deployment("web", { progressDeadlineSeconds, template: podTemplate("web", simulate) });
  await apply(cluster, web(), { wait: true });
  const bad = web("crash-loop", 1);
  await assert.rejects(apply(cluster, bad, { wait: true }), /Failed .*ProgressDeadlineExceeded/);
  await assert.rejects(apply(cluster, bad, { wait: true }), /Failed .*ProgressDeadlineExceeded/);

  const { reasons, onEvent } = progress();
  await apply(cluster, web(), { wait: true, onEvent });
  assert.equal(reasons.at(-1), "1 of 1 available");

  // A wait that did not make the change must see through the old condition too.
  await assert.rejects(apply(cluster, bad, { wait: true }), /ProgressDeadlineExceeded/);
  const seen = progress();
  const { results: [fix] } = await apply(cluster, web());
  // The states since the write are played back, as for a wait that was quick to start.
  const { apiVersion, kind, metadata: { resourceVersion } } = fix!.object!;
  const list = { apiVersion, kind: `${kind}List`, metadata: { resourceVersion } };
  await using front = await through(
    sandbox.kubeconfig,
    cluster.namespace,
    (request) =>
      request.path.endsWith("/deployments") && !isWatch(request)
        ? { status: 200, body: { ...list, items: [fix!.object] } }
        : "pass",
  );
  await waitFor(front.cluster, "deploy/web", { onEvent: seen.onEvent });
  assert.match(seen.reasons.join("\n"), /ProgressDeadlineExceeded/);
});

/** Runs `apply` with a wait that begins only once the Job has ended and gone. */
async function applyBriefJob(simulate: string, others: number, hasHistory = true) {
  const admin = await sandbox.namespace();
  let isHeld = false;
  await using front = await through(sandbox.kubeconfig, admin.namespace, async (request) => {
    if (!request.path.endsWith("/jobs")) return "pass";
    if (isHeld) await eventually(async () => assert.ok(!await get(admin, "job/brief")), 60_000);
    isHeld ||= request.method === "POST";
    return isWatch(request) && !hasHistory ? { status: 410 } : "pass";
  });
  const objects = Array.from({ length: others }, (_, n) => configMap(`other-${n}`));
  const brief = job("brief", simulate, { ttlSecondsAfterFinished: 0 });
  return await apply(front.cluster, [brief, ...objects], { wait: true });
}

Deno.test("apply learns how a Job ended that was removed before the wait began", async () => {
  const [{ results }, forgotten] = await Promise.all([
    applyBriefJob("succeed", 300),
    applyBriefJob("succeed", 0, false),
    assert.rejects(applyBriefJob("fail", 0), /Job \S+brief.*BackoffLimitExceeded/),
  ]);
  assert.deepEqual([results[0]?.action, results[0]?.object?.status.succeeded], ["created", 1]);
  assert.equal(forgotten.results[0]?.action, "created");
});
