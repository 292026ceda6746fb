import assert from "node:assert/strict";
import { join } from "node:path";
import {
  apply,
  connect,
  exec,
  followLogs,
  get,
  list,
  readLogs,
  remove,
  waitFor,
} from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { ROOT, scriptArgs } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { BUSYBOX, busyboxPod, busyboxTemplate, node, realNodeTest } from "../support/real_node.ts";

const texts = (lines) => lines.map(({ text }) => text);
const isFollow = ({ query }) => query.follow === "true";

/** Its script knows which run it is in as `$run`, and stops at `hold` until `release` is called. */
function countingPod(name, script, restartPolicy) {
  const prelude = `echo >>/runs/all; run=$(wc -l </runs/all)
    hold() { until [ -e /runs/$run ]; do sleep 0.1; done; }`;
  const volumes = [{ name: "runs", emptyDir: {} }];
  const pod = busyboxPod(name, `${prelude}\n${script}`, { restartPolicy, volumes });
  pod.spec.containers[0].volumeMounts = [{ name: "runs", mountPath: "/runs" }];
  return pod;
}

/** The container may exit before the command does, so its exit code says nothing. */
function release({ namespace }, run) {
  return node.kubectl(["exec", "a", "-n", namespace, "--", "touch", `/runs/${run}`]);
}

realNodeTest("readLogs gives the same lines as kubectl", async () => {
  const cluster = await node.namespace();
  const script = String.raw`[ $run = 2 ] || { echo first run; exit 1; }
    printf '10%%\r50%%\n\né\n'; seq -s '' 9000; echo last; exec sleep 9999`;
  const pod = countingPod("a", script, "Always");
  pod.spec.initContainers = [{ name: "setup", image: BUSYBOX, command: ["echo", "set up"] }];
  await apply(cluster, pod);
  await eventually(async () => assert.equal((await readLogs(cluster, "a")).at(-1).text, "last"));
  const cases = [
    [{}, [], 5],
    [{ tail: 1, timestamps: true }, ["--tail=1", "--timestamps"], 1],
    [{ previous: true }, ["--previous"], 1],
    [{ container: "setup", since: "1h" }, ["-c", "setup", "--since=1h"], 1],
    [{ since: new Date("2999-01-01") }, ["--since-time=2999-01-01T00:00:00Z"], 0],
  ];
  await Promise.all(cases.map(async ([options, flags, count]) => {
    const args = ["logs", "a", "-n", cluster.namespace, ...flags];
    const { stdout } = await node.kubectl(args, { check: true });
    const lines = texts(await readLogs(cluster, "a", options));
    assert.deepEqual([lines, lines.length], [stdout.split("\n").slice(0, -1), count]);
  }));
  const { stdout } = await node.keelson(["logs", "a", "-n", cluster.namespace, "--tail=-1"]);
  assert.equal(stdout.split("\n").length, 6);
});

realNodeTest("followLogs loses and doubles no line when its connection is cut", async () => {
  const admin = await node.namespace();
  await using proxy = await startProxy(node);
  await using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: admin.namespace });
  const burst = "seq $((i * 500 + 1)) $((i * 500 + 500)); yes same | head -n 20; sleep 0.3";
  const script = `echo begin; hold; for i in $(seq 0 7); do ${burst}; done; printf 'no ending'`;
  await apply(admin, countingPod("a", script, "Never"));
  const [seen, warnings] = [[], []];
  const onEvent = (event) => event.type === "warning" && warnings.push(event.message);
  for await (const { text } of followLogs(cluster, "a", { onEvent, timeout: "3m" })) {
    if (seen.push(text) % 700 === 1) proxy.requests.findLast(isFollow).reset();
    if (text === "begin") await release(admin, 1);
  }
  assert.deepEqual(seen, texts(await readLogs(admin, "a")));
  assert.deepEqual([seen.length, warnings], [8 * 520 + 2, []]);
  assert(proxy.requests.filter(isFollow).length > 1);
});

realNodeTest("followLogs goes on through restarts, and ends with the last run", async () => {
  const cluster = await node.namespace();
  const script = "echo $run.1; hold; echo $run.2; printf $run.3; [ $run = 3 ]";
  await apply(cluster, countingPod("a", script, "OnFailure"));
  const seen = [];
  for await (const { text } of followLogs(cluster, "a", { timeout: "3m" })) {
    seen.push(text);
    if (text.endsWith(".1")) await release(cluster, text[0]);
  }
  assert.equal(seen.join(" "), "1.1 1.2 1.3 2.1 2.2 2.3 3.1 3.2 3.3");
});

realNodeTest("followLogs fetches the end of a run that restarted while it was away", async () => {
  const admin = await node.namespace();
  await using proxy = await startProxy(node);
  await using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: admin.namespace });
  const script = "echo $run.1; hold; echo 1.2; echo 1.3; exit 1";
  await apply(admin, countingPod("a", script, "Always"));
  const seen = [];
  for await (const { text } of followLogs(cluster, "a", { timeout: "3m" })) {
    if (seen.push(text) === 1) {
      const away = Promise.withResolvers<void>();
      proxy.intercept = () => away.promise;
      proxy.requests.findLast(isFollow).reset();
      await release(admin, 1);
      await waitFor(admin, "pod/a", {
        for: ({ status: { containerStatuses: [main] } }) => main.restartCount === 1 && main.ready,
      });
      away.resolve();
    }
    if (text === "2.1") await remove(admin, "pod/a");
  }
  assert.deepEqual(seen, ["1.1", "1.2", "1.3", "2.1"]);
  await eventually(async () => assert.equal(await get(admin, "pod/a"), undefined));
});

realNodeTest("followLogs keeps what a pod writes while it is being deleted", async () => {
  const admin = await node.namespace();
  await using proxy = await startProxy(node);
  await using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: admin.namespace });
  const script = `trap 'echo stopping; hold; echo bye; run=2; hold; exit' TERM
    echo started; sleep 9999 & wait`;
  const pod = countingPod("a", script, "Always");
  pod.spec.terminationGracePeriodSeconds = 300;
  await apply(admin, pod);
  const seen = [];
  for await (const { text } of followLogs(cluster, "a", { timeout: "3m" })) {
    seen.push(text);
    if (text === "started") await remove(admin, "pod/a", { wait: false });
    if (text === "stopping") proxy.requests.findLast(isFollow).reset();
    if (text !== "started") await release(admin, seen.length - 1);
  }
  assert.deepEqual(seen, ["started", "stopping", "bye"]);
});

realNodeTest(
  "a follower that is held up while the log rotates repeats no line, and says so",
  async () => {
    const cluster = await node.namespace();
    // Each burst is more than the kubelet keeps in one file, and it looks at the size every 3 s.
    const script = `echo begin; hold; pad=$(printf %03000d 0)
    for i in 0 1 2 3; do seq $((i * 5000 + 1)) $((i * 5000 + 5000)) | sed "s/$/ $pad/"; sleep 4; done
    seq 20001 20100; touch /runs/written; run=2; hold; echo 20101`;
    await apply(cluster, countingPod("a", script, "Never"));
    const [seen, warnings] = [[], []];
    const onEvent = (event) => event.type === "warning" && warnings.push(event.message);
    for await (const { text } of followLogs(cluster, "a", { onEvent, timeout: "3m" })) {
      if (text === "begin") {
        await release(cluster, 1);
        await exec(cluster, "a", ["sh", "-c", "until [ -e /runs/written ]; do sleep 0.2; done"]);
      } else seen.push(parseInt(text));
      if (text === "20100") await release(cluster, 2);
    }
    assert.deepEqual(seen.filter((number, i) => number <= seen[i - 1]), []);
    assert.deepEqual([seen.at(-1), seen.length < 20_101], [20_101, true]);
    assert.match(warnings[0], /^Lines of main in Pod .* may be missing/);
  },
);

realNodeTest("a log that is not UTF-8 keeps its bytes in a pipe", async () => {
  const cluster = await node.namespace();
  const script = String.raw`printf 'é\n\351\237\n☃\n'`;
  await apply(cluster, busyboxPod("a", script, { restartPolicy: "Never" }));
  const lines = await Array.fromAsync(followLogs(cluster, "a"));
  assert.deepEqual(lines.map(({ text, bytes }) => bytes?.toHex() ?? text), ["é", "e99f", "☃"]);
  const args = [...scriptArgs(join(ROOT, "cli/main.ts")), "logs", "a", "-n", cluster.namespace]
    .concat("--kubeconfig", node.kubeconfig);
  const { stdout } = await new Deno.Command(Deno.execPath(), { args }).output();
  assert.equal(stdout.toHex(), "c3a90ae99f0ae298830a");
});

realNodeTest("the logs of a workload are those of its own pods", async () => {
  const cluster = await node.namespace();
  const workloads = ["Deployment", "DaemonSet"].map((kind) => ({
    apiVersion: "apps/v1",
    kind,
    metadata: { name: "ctl" },
    spec: {
      selector: { matchLabels: { app: "ctl" } },
      template: busyboxTemplate("ctl", `echo ${kind}; exec sleep 9999`),
    },
  }));
  await apply(cluster, workloads, { wait: true });
  const everywhere = () => readLogs(cluster, { labelSelector: "app=ctl" }, { allNamespaces: true });
  await eventually(async () => {
    const namespaces = (await everywhere()).map(({ namespace }) => namespace);
    assert.deepEqual(namespaces, [cluster.namespace, cluster.namespace]);
  });
  const { stdout } = await node.keelson(["logs", "-A", "-l", "app=ctl"]);
  assert.match(stdout, new RegExp(`^\\[${cluster.namespace}/pod/ctl-.*/main] DaemonSet$`, "m"));
  assert.deepEqual(texts(await readLogs(cluster, "deploy/ctl")), ["Deployment"]);
  assert.deepEqual(texts(await readLogs(cluster, "ds/ctl")), ["DaemonSet"]);
});

realNodeTest(
  "the logs of a CronJob show why its newest run failed, from whatever is left",
  async () => {
    const cluster = await node.namespace();
    const template = busyboxTemplate("nightly", "hostname; exit 3", { restartPolicy: "Never" });
    template.spec.containers[0].terminationMessagePolicy = "FallbackToLogsOnError";
    const jobTemplate = { spec: { backoffLimit: 0, template } };
    const spec = { schedule: "0 3 * * *", suspend: true, failedJobsHistoryLimit: 2, jobTemplate };
    await apply(cluster, {
      apiVersion: "batch/v1",
      kind: "CronJob",
      metadata: { name: "nightly" },
      spec,
    });
    const inNamespace = ["-n", cluster.namespace];
    const logs = (...flags) => node.keelson(["logs", "cronjob/nightly", ...inNamespace, ...flags]);
    assert.match((await logs()).stderr, /CronJob .*nightly has not run/);
    for (const name of ["older", "newer"]) {
      await node.kubectl(["create", "job", name, "--from=cronjob/nightly", ...inNamespace]);
      await waitFor(cluster, `job/${name}`, {
        for: ({ status }) => status?.conditions?.some(({ type }) => type === "Failed"),
      });
    }
    const [pod] = await list(cluster, { kind: "Pod", labelSelector: "job-name=newer" });
    const { stdout, stderr } = await logs();
    assert.equal(stdout, `${pod.metadata.name}\n`);
    const why = /Job .*newer failed at 2\S+ \(BackoffLimitExceeded/;
    assert.match(stderr, why);

    await using proxy = await startProxy(node);
    await using through = await connect({
      kubeconfig: proxy.kubeconfig,
      namespace: cluster.namespace,
    });
    const body = `unable to retrieve container logs for ${
      pod.status.containerStatuses[0].containerID
    }`;
    for (
      const answer of [{ status: 200, body }, { status: 400, body: "container is terminated" }]
    ) {
      proxy.intercept = ({ path }) => path.endsWith("/log") ? answer : "pass";
      for (const read of [readLogs, (...args) => Array.fromAsync(followLogs(...args))]) {
        const warnings = [];
        const onEvent = ({ message }) => warnings.push(message);
        assert.deepEqual(texts(await read(through, "cronjob/nightly", { onEvent })), [
          pod.metadata.name,
        ]);
        assert.match(warnings.at(-1), /log of main .* is gone; it exited with code 3/);
      }
    }
    await remove(cluster, pod);
    assert.match((await logs("-f")).stderr, why);
  },
);

realNodeTest("followLogs gives up on a pod that stays stuck, if asked to", async () => {
  const cluster = await node.namespace();
  const containers = [{ name: "main", image: "localhost/absent:1", imagePullPolicy: "Never" }];
  await apply(cluster, busyboxPod("a", undefined, { containers }));
  await assert.rejects(
    followLogs(cluster, "a", { stuckTimeout: 0, timeout: "2m" }).next(),
    (error) => {
      assert.match(error.message, /ErrImageNeverPull/);
      return error.name !== "TimeoutError";
    },
  );
});
