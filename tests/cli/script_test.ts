import assert from "node:assert/strict";
import { apply, get, withLock } from "../../mod.ts";
import { leaseSpec, startScript } from "../lock/support.ts";
import { configMap, deployment } from "../support/objects.ts";
import { ROOT } from "../support/process.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox();
const json = JSON.stringify;
const STACK = /^\s+at /m;

/** Starts a script whose `work` has this body. It prints "after" if `script` returns. */
function start(body, options = {}, prelude = "") {
  const folder = tempFolder({
    "job.ts": `import * as k from "@keelson/keelson";
      import { script } from "@keelson/keelson/script";
      ${prelude}
      const value = await script(async (cluster) => { ${body} }, ${json(options)});
      console.log("after", value);`,
  });
  const running = startScript(folder.join("job.ts"), [], sandbox.kubeconfig);
  running.ended.finally(() => folder[Symbol.dispose]());
  return running;
}

async function run(...args) {
  await using running = start(...args);
  return await running.ended;
}

Deno.test("script shows progress and warnings on stderr, and returns what its work did", async () => {
  const web = deployment("web");
  web.spec.template.spec.nodeSelector = { "beta.kubernetes.io/os": "linux" };
  const body = `await k.apply(cluster, ${json(web)});
    await k.apply(cluster, ${json(deployment("api"))}, { wait: true });
    return 7;`;
  const loud = await run(body, { namespace: (await sandbox.namespace()).namespace });
  assert.deepEqual([loud.code, loud.stdout], [0, "after 7\n"]);
  assert.match(
    loud.stderr,
    /^Warning: Deployment \S+web: .*deprecated[^]*^Waiting for Deployment/m,
  );
  const quiet = await run(body, { namespace: (await sandbox.namespace()).namespace, quiet: true });
  assert.match(quiet.stderr, /^Warning: .*\n$/);
});

Deno.test("script prints a Keelson error once with no stack, and exits as the command does", async () => {
  const { namespace } = await sandbox.namespace();
  const objects = [configMap("a"), deployment("web", { simulate: "image-pull-error" })];
  const cases = [
    [`await k.loadManifests("missing/")`, {}, 2, /^Error: missing\/: Cannot read it.*\n$/],
    ["", { namespase: "a" }, 2, /^Error: .*did you mean "namespace"/],
    [
      `await k.waitFor(cluster, "cm/never")`,
      { timeout: "1s", quiet: true },
      4,
      /^Error: Timed out/,
    ],
    [
      `await k.apply(cluster, ${json(objects)}, { wait: true, stuckTimeout: "1s" })`,
      { namespace, quiet: true },
      3,
      /^created +ConfigMap \S+\nfailed +Deployment .*\nError: .*ImagePullBackOff/,
    ],
  ];
  for (const [body, options, expected, message] of cases) {
    const { code, stdout, stderr } = await run(body, options);
    assert.deepEqual([code, stdout, stderr.match(/^Error/gm).length], [expected, "", 1], stderr);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, STACK);
  }
});

Deno.test("a bug in a script keeps its stack and exits 3, even from a callback", async () => {
  const forever = "await new Promise(() => setInterval(() => {}, 1000))";
  const bugs = [
    "null.a",
    `setTimeout(() => null.a); ${forever}`,
    `(async () => null.a)(); ${forever}`,
  ];
  for (const body of bugs) {
    const { code, stderr } = await run(body);
    assert.equal(code, 3, stderr);
    assert.match(stderr, /^TypeError: .*\n\s+at .*job\.ts:4/);
  }
});

Deno.test("a script whose lock is held exits 5, and its own exit code stands otherwise", async () => {
  const cluster = await sandbox.namespace();
  const locked = () =>
    run(`return k.withLock(cluster, "job", () => { Deno.exitCode = 1; })`, {
      namespace: cluster.namespace,
    });
  const { value: skipped } = await withLock(cluster, "job", locked);
  assert.equal(skipped.code, 5);
  assert.match(skipped.stderr, /^Skipped: the lock is held by ".+"$/m);
  assert.equal((await locked()).code, 1);
});

Deno.test("SIGTERM makes a script run its finally blocks, release its lock and exit 3", async () => {
  const cluster = await sandbox.namespace();
  await using running = start(
    `try { await k.withLock(cluster, "job", ({ cluster }) => k.waitFor(cluster, "cm/never")); }
     finally { console.log("cleaned up"); }`,
    { namespace: cluster.namespace },
  );
  await running.printed(/Waiting for ConfigMap/);
  running.kill("SIGTERM");
  const { code, stdout, stderr } = await running.ended;
  assert.deepEqual([code, stdout], [3, "cleaned up\n"]);
  assert.match(stderr, /Stopped by SIGTERM/);
  assert.equal((await leaseSpec(cluster)).holderIdentity, "");
});

Deno.test("a script that ignores SIGTERM is ended after a grace period", async () => {
  const hurry = `import { clock } from ${json(`${ROOT}lib/core/clock.ts`)};
    const { setTimer } = clock; clock.setTimer = (ms, fire) => setTimer(ms / 100, fire);`;
  const body = `console.log("busy"); await new Promise((end) => setTimeout(end, 600_000));`;
  await using running = start(body, {}, hurry);
  await running.printed(/busy/);
  running.kill("SIGTERM");
  const { code, stderr } = await running.ended;
  assert.deepEqual([code, stderr], [3, "Error: Stopped by SIGTERM\n"]);
});

Deno.test("a script that fails lets an atomic run beside it revert before it exits", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, configMap("a", { key: "old" }));
  const objects = [configMap("a", { key: "new" }), deployment("web", { simulate: "pending" })];
  const { code } = await run(
    `await Promise.all([
      k.apply(cluster, ${json(objects)}, { atomic: true }),
      k.waitFor(cluster, "deploy/web", { for: "exists" }).then(() => null.a),
    ]);`,
    { namespace: cluster.namespace },
  );
  assert.deepEqual([code, (await get(cluster, "cm/a")).data], [3, { key: "old" }]);
});
