// The sandbox has no kubelet to ask, so a proxy answers for the logs.
import assert from "node:assert/strict";
import {
  ApiError,
  apply,
  buildCronJob,
  connect,
  FailedError,
  followLogs,
  get,
  InputError,
  JobFailedError,
  list,
  patch,
  readLogs,
  remove,
  runJob,
  TimeoutError,
} from "../../mod.ts";
import { shortBackoffs } from "../support/clock.ts";
import { eventually } from "../support/eventually.ts";
import { deployment, job, service } from "../support/objects.ts";
import { NON_ANSWERS, refuseResend, startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { dropFirstReply, pod, read, rule } from "./support.ts";

shortBackoffs();
const sandbox = useSandbox();
const texts = (lines) => lines.map(({ text }) => text);
const isLog = ({ path }) => path.endsWith("/log");
const serveLogs = (request) =>
  isLog(request) ? { status: 200, body: `from ${request.query.container}\n` } : undefined;

/** An account of one namespace, with the documented roles, behind the stand-in. */
async function standIn() {
  const admin = await sandbox.namespace();
  const proxy = await startProxy(
    await sandbox.account(admin.namespace, [
      rule("batch", "jobs", "create get list watch patch"),
      rule("batch", "cronjobs", "get"),
      rule("batch", "cronjobs/status", "patch"),
      rule("apps", "deployments", "get"),
      rule("", "services pods/log", "get"),
      rule("", "pods", "get list watch"),
    ]),
    { intercept: serveLogs },
  );
  const cluster = await connect({ kubeconfig: proxy.kubeconfig });
  return {
    admin,
    cluster,
    proxy,
    keelson: (line, stdin?) =>
      sandbox.keelson(line.split(" "), { stdin, env: { KUBECONFIG: proxy.kubeconfig } }),
    async [Symbol.asyncDispose]() {
      cluster[Symbol.dispose]();
      await proxy[Symbol.asyncDispose]();
    },
  };
}

function cronJob(name, more = {}, simulate?) {
  const jobTemplate = {
    metadata: { labels: { a: "b" }, annotations: { c: "d" } },
    spec: job("x", { simulate }).spec,
  };
  const spec = { schedule: "0 0 1 1 *", suspend: true, jobTemplate, ...more };
  return { apiVersion: "batch/v1", kind: "CronJob", metadata: { name }, spec };
}

Deno.test("runJob starts the same Job from a CronJob as kubectl does", async () => {
  await using test = await standIn();
  const { admin, cluster } = test;
  await apply(admin, [cronJob("backup"), cronJob("x".repeat(52))]);
  const rehearsal = await runJob(cluster, `cronjob/${"x".repeat(52)}`, { dryRun: true });
  assert.deepEqual([rehearsal.action, rehearsal.outcome, await list(admin, "jobs")], [
    "created",
    "unfinished",
    [],
  ]);

  const { ref, object, outcome, logs } = await runJob(cluster, "cronjob/backup");
  assert.match(ref.name, /^backup-manual-\w{5}$/);
  assert.deepEqual([outcome, texts(logs)], ["succeeded", ["from main"]]);
  await sandbox.kubectl(
    ["create", "job", "theirs", "--from=cronjob/backup", "-n", admin.namespace],
    { check: true },
  );
  const shape = ({ metadata: { name, uid, labels, annotations, ownerReferences }, spec }) =>
    JSON.parse(
      JSON.stringify({ labels, annotations, ownerReferences, spec }).replaceAll(name, "")
        .replaceAll(uid, ""),
    );
  assert.deepEqual(shape(object), shape(await read(admin, "job/theirs")));
});

Deno.test("runJob gives the outcome and logs of a Job that lives 0 s, and of one that fails", async () => {
  await using test = await standIn();
  const [good, bad] = [job("good"), job("bad", { simulate: "fail" })];
  for (const { spec } of [good, bad]) spec.ttlSecondsAfterFinished = 0;
  const result = await runJob(test.cluster, good);
  assert.deepEqual([result.outcome, texts(result.logs), result.warnings], ["succeeded", [
    "from main",
  ], []]);
  const error = await runJob(test.cluster, bad).catch((error) => error);
  assert(error instanceof JobFailedError && error instanceof FailedError);
  assert.match(error.message, /BackoffLimitExceeded[^]*ends:\n +from main/);
  assert.deepEqual([error.result.outcome, texts(error.result.logs)], ["failed", ["from main"]]);
  await eventually(async () => assert.deepEqual(await list(test.admin, "jobs"), []));
});

Deno.test("runJob gives the log of a CronJob that keeps no history, and then lets its Job go", async () => {
  await using test = await standIn();
  const limits = { successfulJobsHistoryLimit: 0, failedJobsHistoryLimit: 0 };
  await apply(test.admin, [cronJob("good", limits), cronJob("bad", limits, "fail")]);
  // Slow enough for the controller to delete a Job that it controls.
  test.proxy.intercept = async (request) => {
    if (request.path.endsWith("/pods") && !request.query.watch) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
    return serveLogs(request);
  };
  const { logs, warnings } = await runJob(test.cluster, "cronjob/good");
  assert.deepEqual([texts(logs), warnings], [["from main"], []]);
  const { result } = await runJob(test.cluster, "cronjob/bad").catch((error) => error);
  assert.deepEqual(texts(result.logs), ["from main"]);
  await eventually(async () => assert.deepEqual(await list(test.admin, "jobs"), []));
});

Deno.test("runJob starts no run beside another of a CronJob that allows no overlap", async () => {
  await using test = await standIn();
  const { admin, cluster } = test;
  for (const concurrencyPolicy of ["Forbid", "Replace", "Allow"]) {
    const name = concurrencyPolicy.toLowerCase();
    await apply(admin, cronJob(name, { concurrencyPolicy, suspend: false }, "run"));
    const start = (options?) => runJob(cluster, `cronjob/${name}`, { wait: false, ...options });
    const { warnings } = await start({ name });
    if (concurrencyPolicy === "Allow") assert((await start()).changed);
    else {
      assert.deepEqual(warnings, []);
      await assert.rejects(start(), new RegExp(`may not overlap, and Job ${name} has not ended`));
      assert.equal((await start({ name })).changed, false);
    }
  }
  assert.equal((await list(admin, "jobs")).length, 4);
});

Deno.test("runJob starts no run that it could not keep the schedule from overlapping", async () => {
  const admin = await sandbox.namespace();
  const accountThatMay = async (...more) => {
    const allow = ["create,get,list:jobs", "get:cronjobs", ...more];
    const built = await buildCronJob({ name: "a", schedule: "@daily", image: "a", allow });
    const { rules } = built.find(({ kind }) => kind === "Role");
    const { kubeconfig } = await sandbox.account(admin.namespace, rules);
    return await connect({ kubeconfig });
  };
  using limited = await accountThatMay();
  for (const concurrencyPolicy of ["Forbid", "Replace"]) {
    // One that is suspended may be resumed during the run.
    for (const [suspend, dryRun] of [[false, false], [true, false], [false, true]]) {
      await apply(admin, cronJob("a", { concurrencyPolicy, suspend }, "run"));
      await assert.rejects(
        runJob(limited, "cronjob/a", { wait: false, dryRun }),
        /may not overlap.* allow patch on cronjobs\/status/,
      );
    }
  }
  assert.deepEqual(await list(admin, "jobs"), []);
  await apply(admin, cronJob("b", {}, "run"));
  assert((await runJob(limited, "cronjob/b", { wait: false })).changed);

  using allowed = await accountThatMay("patch:cronjobs/status");
  const { ref } = await runJob(allowed, "cronjob/a", { wait: false });
  assert.deepEqual((await read(admin, "cronjob/a")).status.active.map(({ name }) => name), [
    ref.name,
  ]);
});

Deno.test("a run that could not be listed as active fails, and its repeat lists it", async () => {
  await using test = await standIn();
  await apply(test.admin, cronJob("a", { concurrencyPolicy: "Forbid" }, "run"));
  const start = () => runJob(test.cluster, "cronjob/a", { name: "once", wait: false });
  test.proxy.intercept = ({ path, query }) =>
    path.endsWith("/status") && !query.dryRun ? { status: 400, body: "no" } : undefined;
  await assert.rejects(start(), /Job \S+once has started, but a scheduled run may start beside it/);
  test.proxy.intercept = serveLogs;
  assert.equal((await start()).changed, false);
  assert.equal((await read(test.admin, "cronjob/a")).status.active[0].name, "once");
});

Deno.test("of two runs of a Forbid CronJob that are asked for at once, one starts", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, cronJob("a", { concurrencyPolicy: "Forbid" }, "run"));
  const start = () => runJob(cluster, "cronjob/a", { wait: false }).then(() => "started", String);
  const [refused, started] = (await Promise.all([start(), start()])).sort();
  assert.match(refused, /may not overlap/);
  assert.deepEqual([started, (await list(cluster, "jobs")).length], ["started", 1]);
});

Deno.test("a Forbid CronJob's schedule holds off until a run by hand has ended", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, cronJob("a", { concurrencyPolicy: "Forbid", schedule: "@every 1s" }, "run"));
  await runJob(cluster, "cronjob/a", { name: "by-hand", wait: false });
  await patch(cluster, "cronjob/a", { spec: { suspend: false } });
  const reasons = async () => (await list(cluster, "events")).map(({ reason }) => reason);
  await eventually(async () => assert((await reasons()).includes("JobAlreadyActive")));
  assert.equal((await list(cluster, "jobs")).length, 1);
  await remove(cluster, "job/by-hand");
  await eventually(async () => assert((await read(cluster, "cronjob/a")).status.lastScheduleTime));
});

Deno.test("get shows a CronJob's last run and last success, with or without its Jobs", async () => {
  await using test = await standIn();
  const { admin } = test;
  const row = async () => (await test.keelson("get cronjob/a --no-headers")).stdout;
  await apply(admin, cronJob("a"));
  assert.match(await row(), / ready .* suspended; no run yet$/m);
  await runJob(test.cluster, "cronjob/a");
  assert.match(await row(), / ready .* last run \S+ ago succeeded; last success \S+ ago$/m);
  await apply(admin, cronJob("a", {}, "fail"));
  // Runs are ordered by times that have whole seconds.
  await new Promise((resolve) => setTimeout(resolve, 1000));
  await assert.rejects(runJob(test.cluster, "cronjob/a", { name: "b" }), JobFailedError);
  assert.match(
    await row(),
    / failed .* last run \S+ ago failed \(job\/b: exit code \d+\); last success \S+ ago$/m,
  );
  // Applying a fix must not fail for the last run's sake.
  await apply(admin, cronJob("a"), { wait: true });

  const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
  const status = { lastScheduleTime: hoursAgo(6), lastSuccessfulTime: hoursAgo(30) };
  await apply(admin, cronJob("c"));
  await patch(admin, "cronjob/c", { status }, { subresource: "status" });
  test.proxy.intercept = ({ path }) => path.endsWith("/jobs") ? { status: 403 } : "pass";
  assert.match(
    (await test.keelson("get cronjob/c")).stdout,
    / failed .* last run 6h\S* ago recorded no success; last success (30h|1d6h)/,
  );
});

Deno.test("runJob starts one Job when a reply is lost, and logs that fail are a warning", async () => {
  await using test = await standIn();
  const drop = dropFirstReply("POST");
  test.proxy.intercept = (request) => isLog(request) ? { status: 403 } : drop(request);
  const result = await runJob(test.cluster, {
    ...job("once"),
    metadata: { generateName: "once-" },
  });
  assert.deepEqual([result.action, result.outcome], ["created", "succeeded"]);
  assert.match(result.warnings.join(), /Cannot read its logs/);
  assert.equal((await list(test.admin, "jobs")).length, 1);
});

Deno.test("runJob reports what a lost reply did, whatever the resend is answered", async () => {
  await using test = await standIn();
  const start = async (manifest, intercept) => {
    test.proxy.intercept = intercept;
    return (await runJob(test.cluster, manifest, { wait: false })).action;
  };
  assert.equal(await start(job("named"), refuseResend()), "created");
  await assert.rejects(start(job("named"), dropFirstReply("POST")), /exists from an earlier run/);
  const generated = { ...job("x"), metadata: { generateName: "x-" } };
  assert.equal(await start(generated, refuseResend()), "created");
  const faults = ["reset", { status: 403 }];
  await assert.rejects(
    start(job("never"), ({ method }) => method === "POST" ? faults.shift() : "pass"),
    { status: 403 },
  );
  assert.equal((await list(test.admin, "jobs")).length, 2);
});

Deno.test("readLogs does not take a proxy's page for a log", async () => {
  await using test = await standIn();
  await apply(test.admin, pod("a"), { wait: true });
  const pages = [NON_ANSWERS[0]];
  test.proxy.intercept = (request) => isLog(request) ? pages.pop() ?? serveLogs(request) : "pass";
  assert.deepEqual(texts(await readLogs(test.cluster, "a")), ["from main"]);
});

Deno.test("runJob takes up a Job only under the option name, and only if that runs the same pods", async () => {
  await using test = await standIn();
  const { cluster } = test;
  assert.equal((await runJob(cluster, job("migrate"), { wait: false })).outcome, "unfinished");
  const name = "migrate";
  await assert.rejects(runJob(cluster, job(name), { dryRun: true }), /exists from an earlier run/);
  const second = await test.keelson("run -f -", JSON.stringify(job(name)));
  assert.deepEqual([second.code, second.stdout], [3, ""]);
  const again = await runJob(cluster, { ...job(name), kind: "job" }, { name });
  assert.deepEqual([again.changed, again.outcome], [false, "succeeded"]);
  await assert.rejects(
    runJob(cluster, job("migrate", { image: "app:2" }), { name }),
    /has a different pod spec/,
  );
  for (
    const slip of [
      "job/migrate",
      "cronjob",
      deployment("web"),
      { ...job("x"), metadata: { name: null } },
      undefined,
    ]
  ) {
    await assert.rejects(runJob(cluster, slip), InputError);
  }
});

Deno.test("runJob leaves a Job running when it gives up, and says what holds it", async () => {
  await using test = await standIn();
  const stuck = job("stuck", { simulate: "image-pull-error" });
  await assert.rejects(
    runJob(test.cluster, stuck, { stuckTimeout: "1s" }),
    (error) => !(error instanceof JobFailedError) && /ImagePullBackOff/.test(error.message),
  );
  await assert.rejects(runJob(test.cluster, stuck, { name: "stuck", timeout: "2s" }), TimeoutError);
  assert(await get(test.admin, stuck));
});

Deno.test("readLogs asks for the same container and lines as kubectl does", async () => {
  await using test = await standIn();
  const { admin, cluster, proxy } = test;
  const containers = ["proxy", "app"].map((name) => ({ name, image: "app:1" }));
  const annotations = { "kubectl.kubernetes.io/default-container": "app" };
  const initContainers = [{ name: "setup", image: "app:1" }];
  await apply(admin, [
    pod("a", { containers, initContainers }, { annotations }),
    pod("b", { containers }),
  ], { wait: true });
  const time = "2024-01-02T03:04:05Z";
  const cases = [
    ["a", {}, []],
    ["b", { tail: 0, since: "90s" }, ["--tail=0", "--since=90s"]],
    ["pod/a", { container: "setup", previous: true }, ["-c", "setup", "-p"]],
    ["a", { since: new Date(time), timestamps: true }, [`--since-time=${time}`, "--timestamps"]],
    ["a", { allContainers: true }, ["--all-containers"]],
  ];
  const asked = () =>
    proxy.requests.splice(0).filter(isLog).map(({ path, query }) => ({ path, ...query }))
      .sort((a, b) => a.container.localeCompare(b.container));
  for (const [target, options, flags] of cases) {
    const lines = await readLogs(cluster, target, options);
    const ours = asked();
    const { stdout } = await sandbox.kubectl(["logs", target, ...flags], {
      env: { KUBECONFIG: proxy.kubeconfig },
      check: true,
    });
    assert.deepEqual(ours, asked());
    assert.deepEqual(texts(lines).sort(), stdout.trim().split("\n").sort());
  }
  await assert.rejects(
    readLogs(cluster, "a", { container: "ap" }),
    /expected setup or proxy or app/,
  );
  for (
    const options of [{ tail: -1 }, { since: "5" }, { since: new Date("x") }, { since: Infinity }, {
      follow: true,
    }]
  ) {
    await assert.rejects(readLogs(cluster, "a", options), InputError);
  }
});

Deno.test("readLogs reads every pod of a workload, past one that has no log", async () => {
  await using test = await standIn();
  const { admin, cluster, proxy } = test;
  await apply(admin, [
    deployment("web", { replicas: 2 }),
    service("web"),
    pod("other"),
    cronJob("c"),
  ], { wait: true });
  const selection = { kind: "Pod", labelSelector: "app=web" };
  const names = (await list(admin, selection)).map((pod) => pod.metadata.name);
  for (const target of ["deploy/web", "svc/web", selection]) {
    assert.deepEqual((await readLogs(cluster, target)).map(({ pod }) => pod).sort(), names);
  }
  await assert.rejects(readLogs(admin, "ns/default"), /selects no pods/);

  proxy.intercept = (request) =>
    request.path.endsWith(`${names[0]}/log`)
      ? { status: 400, body: "waiting to start" }
      : serveLogs(request);
  const events = [];
  assert.equal(
    (await readLogs(cluster, "deploy/web", { onEvent: (event) => events.push(event) })).length,
    1,
  );
  assert.match(events[0].message, /waiting to start/);
  await assert.rejects(readLogs(cluster, names[0]), ApiError);
});

Deno.test("readLogs and followLogs keep lines whole, wherever the pieces break", async () => {
  await using test = await standIn();
  await apply(test.admin, pod("a"), { wait: true });
  const lines = [
    "",
    "dos",
    "10%\r50%",
    "a\u2028b\u2029c\u0085d\ve",
    "€".repeat(100_000),
    ...Array.from({ length: 20_000 }, (_, i) => `é ${i}`),
    "",
    "no ending",
  ];
  const body = lines.join("\n").replace("dos", "dos\r");
  test.proxy.intercept = (request) => isLog(request) ? { status: 200, body } : undefined;
  assert.deepEqual(texts(await readLogs(test.cluster, "a")), lines);
  assert.deepEqual(texts(await Array.fromAsync(followLogs(test.cluster, "a"))), lines);
});

Deno.test("followLogs waits for a pending pod while it yields the others", async () => {
  await using test = await standIn();
  const { admin, cluster, proxy } = test;
  const simulate = (value) => ({
    labels: { app: "x" },
    annotations: { "sandbox.keelson.dev/simulate": value },
  });
  await apply(admin, [pod("a", {}, simulate("pending")), pod("b", {}, simulate("run"))]);
  const seen = [];
  for await (const { pod } of followLogs(cluster, { kind: "Pod", labelSelector: "app=x" })) {
    seen.push(pod);
    await patch(admin, "pod/a", { metadata: simulate("run") });
  }
  assert.deepEqual(seen, ["b", "a"]);
  assert.deepEqual(proxy.requests.filter(isLog).map(({ query }) => query.follow), ["true", "true"]);
});

Deno.test("followLogs ends with a break or a timeout, or a cut in a log with no timestamps", async () => {
  await using test = await standIn();
  const { admin, cluster, proxy } = test;
  await apply(admin, pod("a"), { wait: true });
  // A length that is never reached keeps the reply open.
  const headers = { "content-length": "1000" };
  proxy.intercept = (request) =>
    isLog(request) ? { status: 200, body: "one\ntwo\n", headers } : undefined;
  for await (const { text } of followLogs(cluster, "a")) if (text === "one") break;
  await assert.rejects(Array.fromAsync(followLogs(cluster, "a", { timeout: "1s" })), TimeoutError);
  await assert.rejects(async () => {
    for await (const _ of followLogs(cluster, "a")) proxy.requests.findLast(isLog).reset();
  }, /Lost the connection/);
});

Deno.test("followLogs sits out an outage that is longer than a request would", async () => {
  await using test = await standIn();
  const { admin, cluster, proxy } = test;
  await apply(admin, pod("a"), { wait: true });
  let [body, resetsLeft] = ["2030-01-01T00:00:00Z one\n", 0];
  proxy.intercept = (request) => {
    if (resetsLeft-- > 0) return "reset";
    if (isLog(request)) return { status: 200, body, headers: { "content-length": "1000" } };
  };
  const seen = [];
  for await (const { text } of followLogs(cluster, "a")) {
    if (seen.push(text) === 2) break;
    [body, resetsLeft] = [`${body}2030-01-01T00:00:01Z two\n`, 20];
    proxy.requests.findLast(isLog).reset();
  }
  assert.deepEqual(seen, ["one", "two"]);
});

Deno.test("the run and logs commands print logs, and a failed Job exits 3", async () => {
  await using test = await standIn();
  const manifest = (simulate) =>
    JSON.stringify({ ...job("j", { simulate }), metadata: { generateName: "j-" } });
  const good = await test.keelson("run -f - --name good", manifest("succeed"));
  assert.match(good.stdout, /^created +Job .*good\nfrom main\n$/, good.stderr);
  const bad = await test.keelson("run -f - -q", manifest("fail"));
  assert.equal(bad.code, 3);
  assert.match(bad.stdout, /^failed +Job .*\nfrom main\n$/);
  assert.equal((await test.keelson("logs job/good -f")).stdout, "from main\n");
  assert.match(
    (await test.keelson("logs -l app=j")).stdout,
    /^(\[pod\/\S+\/main\] from main\n){2}$/,
  );
});
