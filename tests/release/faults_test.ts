import assert from "node:assert/strict";
import { join } from "node:path";
import { mapConcurrently } from "../../lib/core/concurrency.ts";
import { get, list, release, releaseHistory, remove, rollbackRelease } from "../../mod.ts";
import { snapshot } from "../apply/revert_support.ts";
import { unreliable } from "../apply/unreliable.ts";
import { isLease, startScript, throughProxy } from "../lock/support.ts";
import { shortBackoffs } from "../support/clock.ts";
import { configMap } from "../support/objects.ts";
import { ROOT } from "../support/process.ts";
import { useSandbox } from "../support/sandbox.ts";
import { seeded } from "../support/seeded.ts";
import { shop } from "./support.ts";

const sandbox = useSandbox();

/** Only settings change, so nothing but the marks can tell a run that the pods are behind. */
const version = (
  n,
) => [...shop({ mode: `m${n}`, password: `password-${n}` }), configMap(`only-${n}`)];

/** What two namespaces with the same story must share. A revert leaves out the Job. */
async function stateOf(cluster) {
  const objects = Object.entries(await snapshot(cluster, "cm,secrets,deploy"))
    .filter(([key]) => !key.includes("keelson-release"));
  for (const [, { metadata }] of objects) delete metadata.uid;
  const markOf = async (name) =>
    (await get(cluster, name)).metadata.annotations["keelson.dev/changed"];
  const [settings, login] = [await markOf("cm/settings"), await markOf("secret/login")];
  const text = JSON.stringify(Object.fromEntries(objects))
    .replaceAll(cluster.namespace, "NS").replace(/applyset-[\w-]+/g, "SET")
    .replaceAll(`ConfigMap/settings=${settings},Secret/login=${login}`, "the present marks")
    .replace(/(changed\\?":\\?")\d+/g, "$1MARK")
    // Fingerprints cover the namespace and the marks.
    .replace(/"[\w-]{22}\\"/g, '"FINGERPRINT\\"');
  const history = (await releaseHistory(cluster, "shop")).map(({ revision }) => revision);
  return { objects: JSON.parse(text), history };
}

/** The end of a story with no fault, and the writes of its last release. */
async function cleanRun(...versions) {
  await using setting = await throughProxy(sandbox);
  for (const n of versions) {
    setting.proxy.requests.length = 0;
    await release(setting.cluster, "shop", version(n));
  }
  return { state: await stateOf(setting.admin), writes: setting.proxy.requests.filter(isStep) };
}

function isStep(request) {
  const { method, path, query } = request;
  return method !== "GET" && !query.dryRun && !isLease(request) && !path.endsWith("reviews");
}

/** Kills the command once its write number `step` has landed, and clears its Lease to save time. */
async function killRelease({ admin, proxy }, objects, step) {
  const stdin = objects.map((object) => JSON.stringify(object)).join("\n");
  const args = ["release", "shop", "-f", "-", "-n", admin.namespace];
  await using command = startScript(join(ROOT, "cli/main.ts"), args, proxy.kubeconfig, { stdin });
  let count = 0;
  let landed;
  proxy.intercept = (request) => {
    if (landed) return "hang";
    if (!isStep(request) || count++ < step) return "pass";
    command.kill("SIGKILL");
    const { method, path, query, body, headers } = request;
    landed = admin.request(path, { method, query, body, contentType: headers["content-type"] });
    return "hang";
  };
  const { code, stderr } = await command.ended;
  assert.equal(code, 137, stderr);
  await landed;
  await remove(admin, "lease/keelson-set-shop");
}

for (const [occasion, earlier] of [["an install", []], ["an upgrade", [1]]]) {
  Deno.test(`after SIGKILL at each write of ${occasion}, the next release ends as a clean one`, async () => {
    const { state, writes } = await cleanRun(...earlier, 2);
    assert(writes.length >= 8);
    await mapConcurrently([...writes.keys()], 4, async (step) => {
      await using setting = await throughProxy(sandbox);
      const { admin } = setting;
      for (const n of earlier) await release(admin, "shop", version(n));
      const old = await get(admin, "job/migrate");
      await killRelease(setting, version(2), step);
      const [started] = (await list(admin, "jobs")).filter(({ metadata }) =>
        metadata.uid !== old?.metadata.uid
      );
      await release(admin, "shop", version(2));
      assert.deepEqual({ step, ...await stateOf(admin) }, { step, ...state });
      const { metadata: { uid }, status } = await get(admin, "job/migrate");
      assert.notEqual(uid, old?.metadata.uid);
      assert.deepEqual([uid, status.succeeded], [started?.metadata.uid ?? uid, 1]);
      assert.equal((await release(admin, "shop", version(2))).changed, false);
    });
  });
}

Deno.test("a rollback after SIGKILL goes to the last completed revision", async () => {
  const { state, writes } = await cleanRun(1, 2);
  const completion = writes.findIndex(({ body }) => body?.type === "keelson.dev/release.v1");
  await mapConcurrently(
    [...Array(completion).keys()].filter((step) => step % 2 === 0),
    4,
    async (step) => {
      await using setting = await throughProxy(sandbox);
      const { admin } = setting;
      for (const n of [1, 2]) await release(admin, "shop", version(n));
      await killRelease(setting, version(3), step);
      await rollbackRelease(admin, "shop");
      assert.deepEqual({ step, ...await stateOf(admin) }, { step, ...state });
    },
  );
});

Deno.test("with a fifth of all requests faulty, 25 seeded releases end as the new version or the old", async () => {
  const [before, after] = [await cleanRun(1), await cleanRun(1, 2)];
  using _ = shortBackoffs();
  const seen = new Set();
  const seeds = Array.from({ length: 25 }, (_, i) => i + 1);
  const failures = await mapConcurrently(seeds, 9, async (seed) => {
    await using setting = await throughProxy(sandbox, unreliable(seeded(seed * 7919), seen));
    const { admin, cluster } = setting;
    await release(admin, "shop", version(1));
    // Every third has to revert through the faults, too.
    const [web, ...rest] = version(2);
    const input = [seed % 3 ? web : shop({ simulate: "crash-loop" })[0], ...rest];
    const error = await release(cluster, "shop", input, { stuckTimeout: 0 })
      .then(() => undefined, (error) => error);
    const failure = error?.message;
    // On a very busy machine, the lock can be lost once all is done.
    const isLate = error?.name === "LockLostError" && await get(admin, "cm/only-2");
    const { state } = failure && !isLate ? before : after;
    assert.deepEqual({ seed, failure, ...await stateOf(admin) }, { seed, failure, ...state });
    return failure;
  });
  assert.equal(seen.size, 6);
  assert(failures.filter((failure) => !failure).length >= 12, failures.join("\n"));
});
