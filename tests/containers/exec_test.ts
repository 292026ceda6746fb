import assert from "node:assert/strict";
import { inspect } from "node:util";
import { exec, portForward } from "../../lib/containers/mod.ts";
import { podPort } from "../../lib/containers/pod_port.ts";
import { exitWith, fakeNode, readyPod, replying, SUCCESS } from "./fake_node.ts";

function recorder() {
  const log = [];
  const stream = new WritableStream({
    write: (bytes) => void log.push(new TextDecoder().decode(bytes)),
    close: () => void log.push("closed"),
    abort: () => void log.push("aborted"),
  });
  return { log, stream };
}

Deno.test("exec takes nothing but a well-formed status for an exit, and never sends again", async () => {
  const endings = [
    replying([1, "half"]),
    replying([1, "half"], [3, '{"status":"Succ']),
    replying([1, "half"], [3, {}]),
    (socket, send) => {
      send(1, "half");
      socket.ping();
      socket.on("pong", () => socket.terminate());
    },
  ];
  for (const ending of endings) {
    await using node = await fakeNode(ending);
    const { log, stream } = recorder();
    await assert.rejects(exec(node.cluster, "a", ["dump"], { check: false, stdout: stream }), {
      name: "ConnectionError",
      message: /Lost the connection to dump in Pod shop\/a before its exit code/,
    });
    assert.deepEqual([log, node.urls.length], [["half", "aborted"], 1]);
  }
});

Deno.test("exec quotes the end of stderr as text, and neither the arguments nor the output", async () => {
  const noise = "noise\n".repeat(500_000);
  await using node = await fakeNode(
    replying([1, "hunter2"], [2, noise], [2, "\x1b[2Jdenied\n"], [3, exitWith(3)]),
  );
  const error = await exec(node.cluster, "a", ["psql", "hunter2"]).catch((error) => error);
  assert.deepEqual([error.name, error.code, error.stdout], ["CommandFailedError", 3, "hunter2"]);
  assert.match(
    error.message,
    /psql in Pod shop\/a exited with code 3:(\n {2}noise){9}\n {2}\\u001b\[2Jdenied$/,
  );
  assert.equal(error.stderr.length, 1 << 20);
  assert.doesNotMatch(inspect(error), /hunter2/);
});

Deno.test("exec says that a command line is no program, and does not quote its arguments", async () => {
  const message = 'exec: "psql -W hunter2": executable file not found in $PATH';
  await using node = await fakeNode(replying([3, { status: "Failure", message }]));
  const error = await exec(node.cluster, "a", ["psql -W hunter2"]).catch((error) => error);
  assert.match(error.message, /^Cannot run psql … in .*no such program; give each argument/);
  assert.doesNotMatch(inspect(error), /hunter2/);
});

Deno.test("exec joins a character that is split, and refuses to capture over 16 MiB", async () => {
  await using split = await fakeNode(replying([1, [0xc3]], [1, [0xa9]], [3, SUCCESS]));
  assert.deepEqual(await exec(split.cluster, "a", ["x"]), { code: 0, stdout: "é", stderr: "" });
  await using large = await fakeNode(
    replying([1, new Uint8Array(16 << 20)], [1, "x"], [3, SUCCESS]),
  );
  await assert.rejects(exec(large.cluster, "a", ["x"]), /over 16 MiB: give the option stdout/);
});

Deno.test("exec closes its streams once, unless asked not to, and lets go of them", async () => {
  await using node = await fakeNode(replying([1, "out"], [2, "err"], [3, SUCCESS]));
  const { log, stream } = recorder();
  await exec(node.cluster, "a", ["x"], { stdout: stream, preventClose: true });
  const result = await exec(node.cluster, "a", ["x"], { stdout: stream, stderr: stream });
  assert.deepEqual(log, ["out", "out", "err", "closed"]);
  assert.deepEqual(result, { code: 0, stdout: "", stderr: "" });
  for (const step of ["write", "close"]) {
    const stdout = new WritableStream({ [step]: () => Promise.reject(new Error("disk full")) });
    await assert.rejects(exec(node.cluster, "a", ["x"], { stdout }), /write the output.*disk full/);
  }
  const stdout = new WritableStream({ write: (_, sink) => sink.error(new Error("disk full")) });
  await assert.rejects(exec(node.cluster, "a", ["x"], { stdout }), /write the output.*disk full/);
});

Deno.test("exec ends with a signal, a deadline or a broken input, whatever it waits for", async () => {
  await using node = await fakeNode((_, send) => send(1, "started"));
  const controller = new AbortController();
  const cancelled = Promise.withResolvers();
  const stuck = {
    signal: controller.signal,
    stdin: new ReadableStream({ cancel: cancelled.resolve }),
    stdout: new WritableStream({ write: () => new Promise(() => controller.abort()) }),
  };
  await assert.rejects(exec(node.cluster, "a", ["x"], stuck), { name: "CancelledError" });
  await cancelled.promise;
  await assert.rejects(exec(node.cluster, "a", ["x"], { timeout: 50 }), { name: "TimeoutError" });
  const stdin = new ReadableStream({ pull: (queue) => queue.error(new Error("bad disk")) });
  await assert.rejects(exec(node.cluster, "a", ["x"], { stdin }), /read the input of x.*bad disk/);
});

Deno.test("exec warns of a success that left input unsent, but not of input that is idle", async () => {
  await using node = await fakeNode((socket, send) =>
    socket.once("message", () => replying([3, SUCCESS])(socket, send))
  );
  // Discovery, which this does, has a warning of its own for so small a server.
  await exec(node.cluster, "a", ["x"], { stdin: "y" });
  const events = [];
  const options = { onEvent: ({ message }) => events.push(message) };
  const idle = new ReadableStream({ start: (queue) => queue.enqueue(Uint8Array.of(1)) });
  for (const stdin of ["y", idle]) await exec(node.cluster, "a", ["x"], { ...options, stdin });
  assert.deepEqual(events, []);
  const stdin = new ReadableStream({ pull: (queue) => queue.enqueue(new Uint8Array(1 << 20)) });
  await exec(node.cluster, "a", ["x"], { ...options, stdin });
  assert.deepEqual(events, ["The command x in Pod shop/a ended before all of its input was sent"]);
});

Deno.test("exec and portForward refuse wrong arguments before any command runs", async () => {
  await using node = await fakeNode(replying());
  const { cluster } = node;
  const cases = [
    [() => exec(cluster, "a", "ls -l"), /expected a list such as/],
    [() => exec(cluster, "a", []), /expected a list such as/],
    [() => exec(cluster, "a", ["sleep", 1]), /command\[1\]: expected text/],
    [() => exec(cluster, "a", ["x"], { stdout: "file" }), /stdout: expected a WritableStream/],
    [() => exec(cluster, "a", ["x"], { dryRun: true }), /Unknown option "dryRun"/],
    [() => exec(cluster, "a", ["x"], { container: "db" }), /no container "db": expected main/],
    [() => exec(cluster, {}, ["x"]), /needs a name or a selector/],
    [() => portForward(cluster, "a", 70000), /port 70000: expected a whole number/],
    [() => portForward(cluster, "a", "http"), /has no TCP port http/],
  ];
  for (const [call, message] of cases) await assert.rejects(call, { name: "InputError", message });
  assert.deepEqual(node.urls, []);
});

Deno.test("a workload gives its own oldest ready pod", async () => {
  const spec = { selector: { matchLabels: { app: "web" } } };
  const metadata = { name: "web", namespace: "shop", uid: "1" };
  const of = (owner, day, more = {}) => ({
    ownerReferences: [{ name: `${owner}-abc`, uid: "2" }],
    labels: { "pod-template-hash": "abc" },
    creationTimestamp: `2030-01-0${day}T00:00:00Z`,
    ...more,
  });
  const objects = [
    { apiVersion: "apps/v1", kind: "Deployment", metadata, spec },
    { apiVersion: "apps/v1", kind: "StatefulSet", metadata, spec },
    readyPod("canary", of("web-canary", 1)),
    readyPod("leaving", of("web", 2, { deletionTimestamp: "2030-02-01T00:00:00Z" })),
    readyPod("unready", of("web", 3), "False"),
    readyPod("newer", of("web", 5)),
    readyPod("wanted", of("web", 4)),
  ];
  await using node = await fakeNode(replying([3, SUCCESS]), objects);
  await exec(node.cluster, objects[0], ["x"]);
  await exec(node.cluster, "unready", ["x"]);
  await exec(node.cluster, { labelSelector: "app=web" }, ["x"]);
  const pods = node.urls.map(({ pathname }) => pathname.split("/").at(-2));
  assert.deepEqual(pods, ["wanted", "unready", "canary"]);
  await assert.rejects(exec(node.cluster, objects[1], ["x"]), /StatefulSet\/web has no ready pod/);
});

Deno.test("podPort maps a Service's TCP port, by number or name, to the pod's", () => {
  const pod = readyPod("a");
  pod.spec.containers.push({ ports: [{ name: "web", containerPort: 8080 }] });
  const ports = [
    { name: "dns", port: 53, protocol: "UDP", targetPort: 5353 },
    { name: "http", port: 80, targetPort: "web" },
    { name: "admin", port: 81, targetPort: 9000 },
  ];
  const through = { apiVersion: "v1", kind: "Service", metadata: { name: "s" }, spec: { ports } };
  const mapped = [80, "80", "http", 81].map((port) => podPort({ pod, through }, port));
  assert.deepEqual(mapped, [8080, 8080, 8080, 9000]);
  assert.throws(() => podPort({ pod, through }, 53), /expected 80 \(http\) or 81 \(admin\)/);
  assert.deepEqual([80, "web"].map((port) => podPort({ pod, through: pod }, port)), [80, 8080]);
});
