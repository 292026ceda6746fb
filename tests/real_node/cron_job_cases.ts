import assert from "node:assert/strict";
import { join } from "node:path";
import { apply, buildCronJob, buildSecret, exec, get, list, readLogs, runJob } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { configMap } from "../support/objects.ts";
import { ROOT, runKeelson } from "../support/process.ts";
import { busyboxPod, DENO_IMAGE, node, realNodeTest } from "../support/real_node.ts";
import { NPM_ENV } from "../support/registry.ts";
import { tempFolder } from "../support/temp.ts";

const NEVER = "0 0 30 2 *";

async function runNow(cluster, name: string): Promise<string> {
  const job = `${name}-now`;
  const run = runJob(cluster, `cronjob/${name}`, { name: job });
  const failure = await run.then(() => undefined, (error) => error);
  const log = (await readLogs(cluster, `job/${job}`)).map(({ text }) => text).join("\n");
  if (failure) throw new Error(log, { cause: failure });
  return log;
}

realNodeTest("sync.ts, built by build cronjob, does its work with its own account", async () => {
  const cluster = await node.namespace();
  const earlier = [configMap("settings", { CURRENCY: "DEM" }), configMap("old")];
  await apply(cluster, earlier, { prune: "shop" });
  const cwd = join(ROOT, "examples/cron");
  const comment = await Deno.readTextFile(join(cwd, "sync.ts"));
  const flags = comment.match(/--(script|from-file|allow) \S+/g).flatMap((flag) => flag.split(" "));
  const { stdout: stdin } = await runKeelson(
    ["build", "cronjob", "sync", ...flags, "--schedule", NEVER, "--image", DENO_IMAGE],
    { cwd, env: NPM_ENV, check: true },
  );
  await node.keelson(["apply", "-n", cluster.namespace, "-f", "-"], { stdin, check: true });

  const log = await runNow(cluster, "sync");
  assert.equal(log, "updated ConfigMap settings\ndeleted ConfigMap old");
  assert.deepEqual((await get(cluster, "cm/settings")).data, { CURRENCY: "EUR" });
  assert.equal(await get(cluster, "cm/old"), undefined);
});

realNodeTest("a CronJob's script has its Secrets and time zone, and no more rights", async () => {
  const cluster = await node.namespace();
  using folder = tempFolder({
    "deno.json": JSON.stringify({ links: [ROOT] }),
    "probe.ts": `import { connect, list } from "@keelson/keelson";
      const attempt = (work) => Promise.try(work).then(() => "allowed", (error) => error.message);
      await using cluster = await connect();
      if (import.meta.main) console.log(JSON.stringify({
        word: Deno.env.get("WORD"),
        plain: Deno.env.get("PLAIN"),
        hour: new Date(0).getHours(),
        user: Deno.uid(),
        nodes: (await list(cluster, "nodes")).length,
        deployments: await attempt(() => list(cluster, "deploy")),
        tmp: await attempt(() => Deno.writeTextFile("/tmp/a", "")),
        etc: await attempt(() => Deno.writeTextFile("/etc/a", "")),
      }));`,
  });
  const objects = await buildCronJob({
    name: "probe",
    namespace: cluster.namespace,
    script: folder.join("probe.ts"),
    schedule: NEVER,
    timeZone: "Asia/Tokyo",
    secrets: "words",
    env: { PLAIN: "$(HOME) $$ $" },
    allow: "list:nodes",
    image: DENO_IMAGE,
  });
  await apply(cluster, [...objects, await buildSecret({ name: "words", literals: { WORD: "é" } })]);

  const { deployments, etc, ...seen } = JSON.parse(await runNow(cluster, "probe"));
  assert.deepEqual(seen, {
    word: "é",
    plain: "$(HOME) $$ $",
    hour: 9,
    user: 1993,
    nodes: 1,
    tmp: "allowed",
  });
  assert.match(deployments, /^Forbidden.* --allow list:deployments\.apps\)$/);
  assert.match(etc, /Read-only file system/);
});

realNodeTest("a CronJob's script copies a folder with a link out of another pod", async () => {
  const cluster = await node.namespace();
  using folder = tempFolder({
    "copy.ts": `import { connect, copyFrom, exec } from "@keelson/keelson";
      await using cluster = await connect();
      await exec(cluster, "pod/db", ["sh", "-c", "mkdir /d; echo rows > /d/a; ln -s a /d/b"]);
      await copyFrom(cluster, "pod/db", "/d", "/tmp/d");
      console.log(Deno.readTextFileSync("/tmp/d/b").trim());`,
  });
  const objects = await buildCronJob({
    name: "copy",
    script: folder.join("copy.ts"),
    schedule: NEVER,
    allow: "get:pods,pods/exec",
    image: DENO_IMAGE,
  });
  await apply(cluster, [...objects, busyboxPod("db", "sleep 600")], { wait: true });
  assert.equal(await runNow(cluster, "copy"), "rows");
});

realNodeTest("a CronJob past its deadline ends on SIGTERM, and keeps its pod and log", async () => {
  const cluster = await node.namespace();
  using folder = tempFolder({ "hang.ts": 'console.log("halfway"); setInterval(() => {}, 1000);' });
  const script = folder.join("hang.ts");
  const options = { name: "hang", script, schedule: NEVER, deadline: "20s", image: DENO_IMAGE };
  await apply(cluster, await buildCronJob(options));
  await assert.rejects(runJob(cluster, "cronjob/hang"), /DeadlineExceeded/);
  const [{ status }] = await list(cluster, "pods");
  assert.equal(status.containerStatuses[0].state.terminated.exitCode, 143);
  const logs = await node.keelson(["logs", "cronjob/hang", "-n", cluster.namespace]);
  assert.match(logs.stdout, /^halfway$/m, logs.stderr);
  const row = await node.keelson(["get", "cronjob/hang", "-n", cluster.namespace]);
  assert.match(row.stdout, / failed \(job\/\S+: DeadlineExceeded\)/);
});

realNodeTest(
  "a CronJob dumps to a claim, and get and logs show when and why it failed",
  async () => {
    const cluster = await node.namespace();
    const { namespace } = cluster;
    const keelson = (line, stdin?) =>
      node.keelson([...line.split(" "), "-n", namespace], { stdin, env: NPM_ENV, cwd: ROOT });
    // Owned by root, as a new disk is. The kubelet gives a local volume to the pod's group.
    using disk = tempFolder();
    Deno.chmodSync(disk.path, 0o755);
    const shape = { accessModes: ["ReadWriteOnce"], storageClassName: namespace };
    const onNode = { key: "kubernetes.io/hostname", operator: "Exists" };
    await apply(cluster, [{
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name: namespace },
      spec: {
        ...shape,
        capacity: { storage: "1Gi" },
        local: { path: disk.path },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } },
      },
    }, {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: "dumps" },
      spec: { ...shape, resources: { requests: { storage: "1Gi" } } },
    }, busyboxPod("db", "sleep 600")], { wait: true });
    const installDumper = (body) =>
      exec(cluster, "pod/db", [
        "sh",
        "-c",
        `echo '#!/bin/sh\n${body}' > /bin/pg_dump; chmod +x /bin/pg_dump`,
      ]);
    const comment = await Deno.readTextFile(join(ROOT, "examples/cron/dump.ts"));
    const flags = comment.match(/--(claim|env|allow) \S+/g).join(" ").replace("sts/db", "pod/db");
    const built = await keelson(
      `build cronjob dump --script examples/cron/dump.ts --schedule @yearly --image ${DENO_IMAGE} ${flags}`,
    );
    assert.equal((await keelson("apply -f -", built.stdout)).code, 0, built.stderr);

    await installDumper("seq 100000");
    await runJob(cluster, "cronjob/dump");
    const dump = () => Deno.readTextFileSync(disk.join("shop.sql"));
    const whole = dump();
    assert(whole.startsWith("1\n") && whole.endsWith("\n100000\n"));

    await installDumper("seq 10; echo connection lost >&2; exit 1");
    await runJob(cluster, "cronjob/dump", { wait: false });
    await eventually(async () =>
      assert.match(
        (await keelson("get cronjob/dump")).stdout,
        / failed .* last run \S+ ago failed \(\S+ exit code 3\); last success \S+ ago$/m,
      )
    );
    const { stdout } = await keelson("logs cronjob/dump");
    assert.match(stdout, /^Error: [^]*connection lost/m);
    assert.doesNotMatch(stdout, /^\s+at /m);
    assert.equal(dump(), whole);
    assert.deepEqual([...Deno.readDirSync(disk.path)].map(({ name }) => name), ["shop.sql"]);
  },
);
