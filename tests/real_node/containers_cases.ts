import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import net from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { spawn } from "node:child_process";
import { copyFrom, copyTo, exec, portForward } from "../../lib/containers/mod.ts";
import { apply, connect, list, remove, withLock } from "../../mod.ts";
import { describeTree, ODD_NAMES, sha256 } from "../containers/trees.ts";
import { startCutter } from "../support/cutter.ts";
import { eventually } from "../support/eventually.ts";
import { ROOT, run, runDeno, runKeelson, scriptArgs } from "../support/process.ts";
import { BUSYBOX, busyboxPod, busyboxTemplate, node, realNodeTest } from "../support/real_node.ts";
import { tempFolder } from "../support/temp.ts";

const CLI = scriptArgs(join(ROOT, "cli/main.ts"));

/** `web` answers with its pod's name on the port `http`, echoes on 7000, and sends 30 MB on 7001. */
function workloads() {
  const serve = "mkdir -p /tmp/www; hostname > /tmp/www/index.html; httpd -p 8080 -h /tmp/www; " +
    "nc -ll -p 7001 -e head -c 30000000 /dev/zero & exec nc -ll -p 7000 -e cat";
  const template = busyboxTemplate("web", serve);
  Object.assign(template.spec.containers[0], {
    ports: [{ name: "http", containerPort: 8080 }],
    readinessProbe: { exec: { command: ["test", "-f", "/tmp/www/index.html"] }, periodSeconds: 1 },
  });
  const box = busyboxPod("box", undefined, {
    volumes: [{ name: "settings", configMap: { name: "settings" } }],
  });
  box.metadata.annotations = { "kubectl.kubernetes.io/default-container": "main" };
  box.spec.containers[0].volumeMounts = [{ name: "settings", mountPath: "/settings" }];
  box.spec.containers.unshift({
    name: "bare",
    image: BUSYBOX,
    command: ["/bin/sleep", "9999"],
    env: [{ name: "PATH", value: "/tmp/bin" }],
  });
  const metadata = { name: "web" };
  const selector = { app: "web" };
  return [
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { mode: "fast" } },
    box,
    busyboxPod("victim"),
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { selector: { matchLabels: selector }, template },
    },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector, ports: [{ port: 80, targetPort: "http" }] },
    },
  ];
}

let prepared;
function shop() {
  return prepared ??= node.namespace().then(async (cluster) => {
    await apply(cluster, workloads(), { wait: true, timeout: "3m" });
    return cluster;
  });
}

const flags = ({ namespace }) => ["-n", namespace, "--kubeconfig", node.kubeconfig];
const shell = async (cluster, script) => (await exec(cluster, "box", ["sh", "-c", script])).stdout;

realNodeTest("exec gives exit codes, both outputs and its arguments as they are", async () => {
  const cluster = await shop();
  const words = ["a b", "", "$HOME;*", "é&command=x", "l1\nl2"];
  const { stdout } = await exec(cluster, "box", ["printf", "[%s]", ...words]);
  assert.equal(stdout, words.map((word) => `[${word}]`).join(""));
  const failing = ["sh", "-c", "echo out; echo err >&2; exit 42"];
  for (const stdin of [undefined, ""]) {
    const result = await exec(cluster, "box", failing, { check: false, stdin });
    assert.deepEqual(result, { code: 42, stdout: "out\n", stderr: "err\n" });
    await assert.rejects(exec(cluster, "box", failing, { stdin }), /exited with code 42: err$/);
    await assert.rejects(
      exec(cluster, "box", ["absent"], { stdin, check: false }),
      /no such program/,
    );
  }
  for (const target of ["deploy/web", "svc/web"]) {
    assert.match((await exec(cluster, target, ["hostname"])).stdout, /^web-/);
  }
});

realNodeTest("exec ends stdin, and a command may end before its input", async () => {
  const cluster = await shop();
  const bytes = randomBytes(40 << 20);
  const hashed = await exec(cluster, "box", ["sha256sum"], { stdin: bytes });
  assert.equal(hashed.stdout, `${sha256(bytes)}  -\n`);
  const stdin = new ReadableStream({ start: (queue) => queue.enqueue(Buffer.alloc(100, "y")) });
  assert.equal((await exec(cluster, "box", ["head", "-c", "3"], { stdin })).stdout, "yyy");
});

realNodeTest("exec holds a command back for a slow reader, and loses nothing", async () => {
  const cluster = await shop();
  const script = "head -c 200000000 /dev/zero; touch /tmp/sent";
  let size = 0;
  const stdout = new WritableStream({
    async write({ length }) {
      const isFirst = size === 0;
      const isNearEnd = size < 199_900_000 && size + length >= 199_900_000;
      size += length;
      if (isFirst || isNearEnd) await new Promise((resolve) => setTimeout(resolve, 2000));
      if (isFirst) assert.equal(await shell(cluster, "ls /tmp/sent; true"), "");
    },
  });
  await exec(cluster, "box", ["sh", "-c", script], { stdout });
  assert.equal(size, 200_000_000);
});

realNodeTest("exec fails when its pod is killed mid-stream", async () => {
  const cluster = await shop();
  const endless = ["sh", "-c", "while echo more; do sleep 0.1; done"];
  const outcomes = [];
  for (const stdin of [undefined, new ReadableStream()]) {
    const { promise: started, resolve: write } = Promise.withResolvers();
    const stdout = new WritableStream({ write });
    outcomes.push(exec(cluster, "victim", endless, { stdin, stdout }).catch(String));
    await Promise.race([started, outcomes.at(-1)]);
  }
  await remove(cluster, "pod/victim", { gracePeriodSeconds: 0 });
  for (const outcome of await Promise.all(outcomes)) {
    assert.match(outcome, /code 137|Lost the conn/);
  }
});

realNodeTest("exec and portForward obey a lock and RBAC", async () => {
  const cluster = await shop();
  const { value: ended } = await withLock(cluster, "backup", async ({ cluster }) => {
    assert.equal(await shell(cluster, "echo held"), "held\n");
    return cluster;
  });
  await assert.rejects(shell(ended, "true"), /under the lock has ended/);

  const role = ["create", "role", "look", "--verb=get", "--resource=pods"];
  const binding = ["create", "rolebinding", "look", "--role=look", "--user=jane"];
  for (const args of [role, binding]) {
    await node.kubectl([...args, ...flags(cluster)], { check: true });
  }
  using jane = await connect({
    kubeconfig: node.kubeconfig,
    namespace: cluster.namespace,
    as: "jane",
  });
  await eventually(() => assert.rejects(shell(jane, "true"), /403.*pods\/exec/));
  await assert.rejects(portForward(jane, "box", 80), /403.*pods\/portforward/);
});

realNodeTest("a folder with odd names, modes and links goes there and back", async () => {
  const cluster = await shop();
  using folder = tempFolder();
  for (const name of ODD_NAMES) folder.write(`from/${name}/${name}`, randomBytes(700));
  folder.write("from/empty", "");
  folder.write("from/large", randomBytes(3 << 20));
  fs.chmodSync(folder.write("from/run", "#!/bin/sh"), 0o755);
  fs.chmodSync(folder.write("from/secret", "s"), 0o400);
  fs.mkdirSync(folder.join("from/none"), 0o500);
  fs.symlinkSync("../run", folder.join("from/a b/link"));
  const sent = await copyTo(cluster, "box", folder.join("from"), "/tmp/-odd name");
  const received = await copyFrom(cluster, "box", "/tmp/-odd name/", folder.join("new/back"));
  assert.deepEqual(describeTree(folder.join("new/back")), describeTree(folder.join("from")));
  assert.deepEqual(received, sent);
  assert.deepEqual([sent.files, sent.warnings], [16, []]);

  await shell(
    cluster,
    "mkdir -m 1777 /tmp/shared; echo 1 > /tmp/shared/a; ln /tmp/shared/a /tmp/shared/b",
  );
  await copyTo(cluster, "box", folder.join("from/-rf"), "/tmp/shared");
  assert.equal(await shell(cluster, "stat -c %a /tmp/shared; ls /tmp/shared"), "1777\n-rf\na\nb\n");
  assert.equal((await copyFrom(cluster, "box", "/tmp/shared/.", folder.join("shared"))).files, 3);
  assert.equal(fs.statSync(folder.join("shared/b")).nlink, 2);
});

realNodeTest("a copy follows a volume's link, and explains a missing path or tar", async () => {
  const cluster = await shop();
  using folder = tempFolder({ large: randomBytes(8 << 20) });
  await copyFrom(cluster, "box", "/settings/mode", folder.join("mode"));
  assert.equal(fs.readFileSync(folder.join("mode"), "utf8"), "fast");
  const [large, copy, bare] = [folder.join("large"), folder.join("copy"), { container: "bare" }];
  await assert.rejects(copyFrom(cluster, "box", "/absent", copy), /absent: No such file/);
  await assert.rejects(copyTo(cluster, "box", large, "/absent/a"), /absent.*No such file/);
  await assert.rejects(copyTo(cluster, "box", large, "/settings/a"), /Read-only/);
  await assert.rejects(copyTo(cluster, "box", large, "/tmp"), /which is a folder/);
  await copyTo(cluster, "box", folder.join("mode"), "/tmp/kept");
  for (const path of ["/tmp/kept", "/tmp/kept/"]) {
    await assert.rejects(copyTo(cluster, "box", folder.path, path), /exists, and is not a folder/);
  }
  assert.equal((await exec(cluster, "box", ["cat", "/tmp/kept"])).stdout, "fast");
  await assert.rejects(
    copyFrom(cluster, "box", "/bin", copy, bare),
    /container bare .* has no tar/,
  );
  await assert.rejects(copyTo(cluster, "box", large, "/tmp/a", bare), /has no tar/);
  // The container `bare` finds only what is put in /tmp/bin.
  const inBare = (script) => exec(cluster, "box", ["/bin/sh", "-c", `PATH=/bin; ${script}`], bare);
  await inBare("mkdir /tmp/bin; ln -s /bin/sh /tmp/bin/sh");
  await assert.rejects(copyTo(cluster, "box", large, "/tmp/a", bare), /has no tar/);
  await inBare("mv /tmp/bin/sh /tmp/bin/tar");
  await copyTo(cluster, "box", folder.join("mode"), "/tmp/a", bare);
  assert.equal((await inBare("cat /tmp/a")).stdout, "fast");
  assert.deepEqual(fs.readdirSync(folder.path).sort(), ["large", "mode"]);
});

realNodeTest("portForward carries 50 connections at once, and says why one failed", async () => {
  const cluster = await shop();
  await using echo = await portForward(cluster, "deploy/web", 7000);
  const clients = [];
  // Each is open and in use before the next, since nc has a short queue of connections.
  for (let i = 0; i < 50; i++) {
    clients.push(net.connect(echo.port, "127.0.0.1"));
    clients[i].write("!");
    await once(clients[i], "readable");
  }
  await Promise.all(clients.map(async (client) => {
    const bytes = randomBytes(200_000);
    client.write(bytes);
    let echoed = Buffer.alloc(0);
    for await (const piece of client) {
      echoed = Buffer.concat([echoed, piece]);
      if (echoed.length > bytes.length) break;
    }
    assert.equal(sha256(echoed.subarray(1)), sha256(bytes));
  }));

  const { promise: event, resolve: onEvent } = Promise.withResolvers();
  await using closed = await portForward(cluster, "box", 9, { onEvent });
  await assert.rejects(fetch(closed.url));
  assert.match((await event).message, /Cannot forward a connection: .*refused/);
  await assert.rejects(portForward(cluster, "box", 9, { localPort: echo.port }), /EADDRINUSE/);
});

realNodeTest(
  "portForward serves a half-closed client that pauses, and resets one that is cut",
  async () => {
    const { namespace } = await shop();
    // Each has a cutter of its own, or the last bytes of one connection could use up the next one's cut.
    const receive = async (pauseMs, cutAt = Infinity) => {
      using cutter = await startCutter(node);
      using cluster = await connect({ kubeconfig: cutter.kubeconfig, namespace });
      await using forward = await portForward(cluster, "deploy/web", 7001);
      cutter.cutAfter(cutAt);
      const client = net.connect({ host: "127.0.0.1", port: forward.port, allowHalfOpen: true })
        .end();
      let size = 0;
      for await (const { length } of client) {
        if (size === 0) await new Promise((resolve) => setTimeout(resolve, pauseMs));
        size += length;
      }
      return size;
    };
    // Longer than the pod may be silent.
    assert.equal(await receive(6000), 30_000_000);
    await assert.rejects(receive(0, 5_000_000), { code: "ECONNRESET" });
  },
);

realNodeTest("portForward maps a Service's port, and moves to a new pod", async () => {
  const cluster = await shop();
  const web = await portForward(cluster, "svc/web", 80);
  const ask = async () => (await (await fetch(web.url)).text()).trim();
  const first = await ask();
  await remove(cluster, `pod/${first}`, { wait: false });
  const second = await ask();
  const pods = await list(cluster, { kind: "Pod", labelSelector: "app=web" });
  assert(second !== first && pods.some(({ metadata }) => metadata.name === second), second);
  await web[Symbol.asyncDispose]();
  await assert.rejects(ask());
});

realNodeTest("the commands exec, cp and port-forward work as kubectl's do", async () => {
  const cluster = await shop();
  using folder = tempFolder({ "note": "hello" });
  const keelson = (args, options) => runKeelson([...flags(cluster), ...args], options);
  const command = ["exec", "-i", "box", "--", "sh", "-c", "cat; echo $0 >&2; exit 7", "-h"];
  const output = await keelson(command, { stdin: "\x1b[1m\0" });
  assert.deepEqual(output, { code: 7, stdout: "\x1b[1m\0", stderr: "-h\n" });
  const yes = [Deno.execPath(), ...CLI, "exec", ...flags(cluster), "box", "--", "yes"];
  const piped = await run("bash", ["-o", "pipefail", "-c", '"$@" | head -1', "-", ...yes]);
  assert.deepEqual(piped, { code: 0, stdout: "y\n", stderr: "" });

  await keelson(["cp", folder.join("note"), "deploy/web:/tmp/www"], { check: true });
  folder.write("sub/a", "");
  for (const path of ["/tmp/new", "/tmp/new"]) {
    await keelson(["cp", folder.join("sub"), `box:${path}`], { check: true });
  }
  assert.equal(await shell(cluster, "cd /tmp/new; ls -d a sub/a"), "a\nsub/a\n");
  const forward = spawn(Deno.execPath(), [
    ...CLI,
    "port-forward",
    ...flags(cluster),
    "svc/web",
    ":80",
  ]);
  const exited = once(forward, "exit");
  try {
    const [line] = await once(createInterface(forward.stdout), "line");
    const [, address] = /^Forwarding from (127.0.0.1:\d+) -> 80$/.exec(line);
    assert.equal(await (await fetch(`http://${address}/note`)).text(), "hello");
  } finally {
    // After its own `kill`, Deno reports the signal however the child ended.
    Deno.kill(forward.pid, "SIGINT");
  }
  assert.deepEqual(await exited, [0, null]);

  await keelson(["cp", `${cluster.namespace}/box:/settings/mode`, folder.path], { check: true });
  assert.equal(fs.readFileSync(folder.join("mode"), "utf8"), "fast");
});

realNodeTest(
  "backup.ts saves a file and keeps seven, with the permissions in the manual",
  async () => {
    const cluster = await shop();
    using folder = tempFolder({ unrelated: "" });
    for (let day = 1; day <= 7; day++) folder.write(`backup-2020-01-0${day}`, "old");
    const permissions = [
      "--allow-net=127.0.0.1",
      "--allow-env=KUBECONFIG,WS_NO_BUFFER_UTIL",
      `--allow-read=${node.kubeconfig},${folder.path}`,
      `--allow-write=${folder.path}`,
    ];
    const backUp = (file) =>
      runDeno(
        [
          "run",
          "--no-prompt",
          ...permissions,
          "examples/backup.ts",
          cluster.namespace,
          "box",
          file,
          folder.path,
        ],
        { env: { KUBECONFIG: node.kubeconfig } },
      );
    assert.match((await backUp("/absent")).stderr, /No such file/);
    assert.equal(fs.readdirSync(folder.path).length, 8);
    const { stdout, stderr } = await backUp("/settings/mode");
    assert.match(stdout, /^Saved 4 bytes/, stderr);
    const names = fs.readdirSync(folder.path).sort();
    assert.deepEqual([names.length, names[0], names[7]], [8, "backup-2020-01-02", "unrelated"]);
    assert.equal(fs.readFileSync(folder.join(names[6]), "utf8"), "fast");
  },
);
