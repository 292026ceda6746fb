import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { ExitMark } from "../../lib/containers/exit_mark.ts";
import { copyTo, exec, portForward } from "../../lib/containers/mod.ts";
import { podPort } from "../../lib/containers/port_forward.ts";
import { tempFolder } from "../support/temp.ts";
import {
  exitWith,
  fakeNode,
  readyPod,
  replying,
  runningLocally,
  SUCCESS,
  withoutShell,
} from "./fake_node.ts";
import { sha256 } from "./trees.ts";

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
  await using node = await fakeNode(withoutShell((_, send) => send(1, "started")));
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

Deno.test("exec sends each piece of its input as it is, whatever was sent before", async () => {
  await using node = await fakeNode(runningLocally());
  const pieces = [300_000, 5, 70_000, 1, 0, 600_000, 9].map((size) => randomBytes(size));
  const stdin = ReadableStream.from(pieces);
  const { stdout } = await exec(node.cluster, "a", ["sha256sum"], { stdin });
  assert.equal(stdout, `${sha256(Buffer.concat(pieces))}  -\n`);
});

Deno.test("exec does not believe the success that follows a dropped connection with input", async () => {
  await using node = await fakeNode(runningLocally({ after: 1000 }));
  const cases = [[["wc", "-c"], "y".repeat(2000)], [["head", "-c2000", "/dev/zero"], ""]];
  for (const [command, stdin] of cases) {
    await assert.rejects(exec(node.cluster, "a", command, { stdin, check: false }), {
      name: "ConnectionError",
      message: /input and output may be cut short/,
    });
  }
});

Deno.test("exec warns of input that a command left unread, and fails if no shell can tell why", async () => {
  await using node = await fakeNode(runningLocally());
  // Discovery, which this does, has a warning of its own for so small a server.
  await exec(node.cluster, "a", ["true"]);
  const events = [];
  const options = { onEvent: ({ message }) => events.push(message) };
  const idle = () => new ReadableStream({ start: (queue) => queue.enqueue(Uint8Array.of(1)) });
  const head = (stdin) => exec(node.cluster, "a", ["head", "-c1"], { ...options, stdin });
  for (const stdin of ["y", idle()]) await head(stdin);
  assert.deepEqual(events, []);
  await head(new ReadableStream({ pull: (queue) => queue.enqueue(new Uint8Array(1 << 20)) }));
  assert.deepEqual(events, [
    "The command head in Pod shop/a ended before all of its input was sent",
  ]);

  await using bare = await fakeNode(withoutShell(runningLocally()));
  assert.equal((await exec(bare.cluster, "a", ["cat"], { stdin: "y" })).stdout, "y");
  await assert.rejects(
    exec(bare.cluster, "a", ["head", "-c1"], { stdin: idle() }),
    /before all of its input was sent, and the container has no sh/,
  );
});

Deno.test("a command's mark is taken out of its output, wherever the messages break", () => {
  const bytes = Buffer.from("a\xffi\xff\xffid042b\xff", "latin1");
  for (let first = 0; first <= bytes.length; first++) {
    for (let second = first; second <= bytes.length; second++) {
      const mark = new ExitMark("id");
      const output = [[0, first], [first, second], [second]]
        .map((range) => mark.strip(bytes.subarray(...range)).toString("latin1"));
      assert.deepEqual([output.join(""), mark.code], ["a\xffi\xffb\xff", 42]);
    }
  }
  assert.equal(new ExitMark("id").strip(Buffer.of(1, 0xff), false).length, 2);
});

Deno.test("input on a cluster that knows no v5 is said to need Kubernetes 1.30", async () => {
  await using node = await fakeNode(runningLocally(), undefined, {
    verifyClient: ({ req }, done) =>
      done(!req.headers["sec-websocket-protocol"].includes("v5"), 403),
  });
  using folder = tempFolder({ a: "" });
  await assert.rejects(exec(node.cluster, "a", ["cat"], { stdin: "y" }), /needs Kubernetes 1.30/);
  await assert.rejects(copyTo(node.cluster, "a", folder.join("a"), folder.join("b")), /1\.30/);
});

Deno.test("a path as stdout is replaced only by the whole output of a command that succeeds", async () => {
  using folder = tempFolder();
  const stdout = folder.write("dump", "yesterday", { mode: 0o640 });
  const dump = async (status, options) => {
    await using node = await fakeNode(replying([1, [0xff]], [1, "new"], [3, status]));
    return await exec(node.cluster, "a", ["x"], { stdout, ...options });
  };
  await assert.rejects(dump({}), /Lost the connection/);
  await assert.rejects(dump(exitWith(1)), /exited with code 1/);
  assert.equal((await dump(exitWith(1), { check: false })).code, 1);
  await assert.rejects(dump(SUCCESS, { stdout: folder.path }), /which is a folder/);
  assert.deepEqual([fs.readdirSync(folder.path), fs.readFileSync(stdout, "utf8")], [
    ["dump"],
    "yesterday",
  ]);
  await dump(SUCCESS);
  await dump(SUCCESS, { stdout: pathToFileURL(folder.join("new/a b")) });
  for (const path of [stdout, folder.join("new/a b")]) {
    assert.equal(fs.readFileSync(path, "latin1"), "\xffnew");
  }
  assert.equal(fs.statSync(stdout).mode & 0o777, 0o640);
  await assert.rejects(
    dump(SUCCESS, { stdout: undefined }),
    /is not UTF-8: give the option stdout/,
  );
});

Deno.test("exec reports a full disk, and refuses the stream that would hide one", {
  ignore: !fs.existsSync("/dev/full"),
}, async () => {
  await using node = await fakeNode(replying([1, "out"], [3, SUCCESS]));
  const stdout = Writable.toWeb(fs.createWriteStream("/dev/full", { flags: "r+" }));
  await assert.rejects(exec(node.cluster, "a", ["x"], { stdout }), /no space left/i);
  using file = await Deno.open("/dev/full", { write: true });
  await assert.rejects(exec(node.cluster, "a", ["x"], { stdout: file.writable }), /give its path/);
  assert.equal(node.urls.length, 1);
});

Deno.test("exec and portForward refuse wrong arguments before any command runs", async () => {
  await using node = await fakeNode(replying());
  const { cluster } = node;
  const cases = [
    [() => exec(cluster, "a", "ls -l"), /expected a list such as/],
    [() => exec(cluster, "a", []), /expected a list such as/],
    [() => exec(cluster, "a", ["sleep", 1]), /command\[1\]: expected text/],
    [() => exec(cluster, "a", ["x"], { stdout: "" }), /stdout "": expected a path/],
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
    readyPod("ownerless", { creationTimestamp: "2030-01-09T00:00:00Z" }),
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
