import assert from "node:assert/strict";
import { apply, connect, followLogs, get, readLogs, remove, waitFor } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { startProxy } from "../support/proxy.ts";
import { BUSYBOX, busyboxPod, node, realNodeTest } from "../support/real_node.ts";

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
