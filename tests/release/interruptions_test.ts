import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import {
  apply,
  connect,
  get,
  release,
  releaseHistory,
  remove,
  rollbackRelease,
} from "../../mod.ts";
import { snapshot } from "../apply/revert_support.ts";
import { leaseSpec, startScript, throughProxy } from "../lock/support.ts";
import { fakeClock } from "../support/clock.ts";
import { configMap, failureOf } from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { web } from "./support.ts";

const sandbox = useSandbox();
const LOCK = "keelson-set-shop";

const version = (mode, simulate?) => [web("web", { simulate }), configMap("settings", { mode })];
const CALLS = {
  "an atomic apply": (cluster, input, options) =>
    apply(cluster, input, { atomic: true, prune: "shop", ...options }),
  "a release": (cluster, input, options) => release(cluster, "shop", input, options),
};

for (const [name, call] of Object.entries(CALLS)) {
  for (
    const [signal, number] of Object.entries({ SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGTERM: 15 })
  ) {
    Deno.test(`${signal} reverts ${name} on a plain connection, and then ends the process`, async () => {
      const admin = await sandbox.namespace();
      await call(admin, version("safe"));
      const expected = await snapshot(admin);
      using folder = tempFolder({
        "job.ts": `import { apply, connect, release } from "@keelson/keelson";
          const cluster = await connect({ namespace: "${admin.namespace}" });
          const onEvent = ({ type }) => type === "wait" && console.error("waiting");
          const input = ${JSON.stringify(version("fast", "not-ready"))};
          await (${call})(cluster, input, { onEvent }).catch(() => {});
          console.log("went on");`,
      });
      await using script = startScript(folder.join("job.ts"), [], sandbox.kubeconfig);
      await script.printed(/waiting/);
      script.kill(signal);
      const { code, stdout, stderr } = await script.ended;
      assert.deepEqual([code, stdout], [128 + number, ""], stderr);
      assert.deepEqual(await snapshot(admin), expected);
      assert.equal(
        (await leaseSpec(admin, LOCK))?.holderIdentity,
        name === "a release" ? "" : undefined,
      );
    });
  }
}

/**
 * From the reply to the first write to `target`, the gateway answers 502 for two minutes and until
 * `meanwhile` is done. The clock runs fast then, and while the run waits for its own old Lease.
 */
async function throughOutage({ cluster, proxy }, call, target, meanwhile?) {
  using clock = fakeClock();
  let [endsAt, isDown, awaitsLock, isOver] = [Infinity, false, false, false];
  proxy.intercept = ({ method, path }) => {
    if (endsAt === Infinity && method === "PATCH" && path.endsWith(target)) {
      [endsAt, isDown] = [clock.elapsedMs + 120_000, true];
      return { status: 502, body: "Bad Gateway", carriedOut: true };
    }
    return isDown ? { status: 502, body: "Bad Gateway" } : "pass";
  };
  const onEvent = ({ type, ref, done }) => {
    if (type === "wait" && ref.kind === "Lease") awaitsLock = !done;
  };
  const failure = failureOf(call(cluster, version("fast"), { timeout: "10m", onEvent }));
  failure.catch(() => {}).finally(() => isOver = true);
  let ending;
  while (!isOver) {
    await pause(10);
    await clock.advance((isDown && !ending) || awaitsLock ? 250 : 10);
    if (clock.elapsedMs > endsAt) {
      ending ??= Promise.resolve(meanwhile?.()).finally(() => isDown = false);
    }
  }
  await ending;
  return await failure;
}

for (const [name, call] of Object.entries(CALLS)) {
  Deno.test(`${name} outlasts a gateway that answers 502 for two minutes, and reverts`, async () => {
    await using setting = await throughProxy(sandbox);
    const { admin } = setting;
    await call(admin, version("safe"));
    const expected = await snapshot(admin);
    const { message } = await throughOutage(setting, call, "/web");
    assert.match(message, /502[^]*\n {2}Reverted 2 objects$/);
    assert.deepEqual(await snapshot(admin), expected);
    assert(!(await leaseSpec(admin, LOCK))?.holderIdentity);
  });
}

Deno.test("a release that lost its lock with only its record written takes that back too", async () => {
  await using setting = await throughProxy(sandbox);
  await release(setting.admin, "shop", version("safe"));
  const expected = await snapshot(setting.admin);
  await throughOutage(setting, CALLS["a release"], `/${LOCK}`);
  assert.deepEqual(await snapshot(setting.admin), expected);
});

Deno.test("a release that lost its lock does not revert what the next holder has released", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin } = setting;
  await release(admin, "shop", version("safe"));
  const { message } = await throughOutage(setting, CALLS["a release"], "/web", async () => {
    await remove(admin, `lease/${LOCK}`);
    await release(admin, "shop", version("fast"));
  });
  assert.match(message, /Lost the lock/);
  assert.equal((await get(admin, "cm/settings")).data.mode, "fast");
  assert.equal((await releaseHistory(admin, "shop")).length, 2);
});

/** A release of which the cluster hears nothing more once it has marked the record as pending. */
async function killedRelease(admin, input) {
  let isDead = false;
  await using proxy = await startProxy(sandbox, {
    intercept({ method, path, query }) {
      if (method === "GET" || query.dryRun || path.includes("/leases")) return;
      if (isDead) return { status: 403 };
      isDead = path.endsWith(`/configmaps/${LOCK}`);
    },
  });
  using doomed = await connect({ kubeconfig: proxy.kubeconfig, namespace: admin.namespace });
  await failureOf(release(doomed, "shop", input));
}

Deno.test("a release that lost its lock does not take a killed run's record for its own", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin } = setting;
  await release(admin, "shop", version("safe"));
  await throughOutage(setting, CALLS["a release"], "/web", async () => {
    await remove(admin, `lease/${LOCK}`);
    await release(admin, "shop", version("fast"));
    await killedRelease(admin, version("third"));
  });
  assert.equal((await get(admin, "cm/settings")).data.mode, "fast");
  // The killed run is still on record, so this returns to the last completed revision.
  await rollbackRelease(admin, "shop");
  assert.equal((await get(admin, "cm/settings")).data.mode, "fast");
});

Deno.test("a release that lost its lock still reverts after a later one that failed and was reverted", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin } = setting;
  await release(admin, "shop", version("safe"));
  await throughOutage(setting, CALLS["a release"], "/web", async () => {
    await remove(admin, `lease/${LOCK}`);
    await failureOf(release(admin, "shop", version("fast", "crash-loop"), { stuckTimeout: 0 }));
  });
  assert.equal((await get(admin, "cm/settings")).data.mode, "safe");
});
