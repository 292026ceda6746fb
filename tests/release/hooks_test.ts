import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import {
  apply,
  get,
  list,
  patch,
  release,
  releaseHistory,
  remove,
  removeSet,
  rollbackRelease,
  waitFor,
} from "../../mod.ts";
import { throughProxy } from "../lock/support.ts";
import { configMap, crd, failureOf, job, secret } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import { annotated, changes, hook, podsOf, web } from "./support.ts";

const sandbox = useSandbox();

/** The names of what a call changes, in the order in which that happens. */
async function orderOf(call): Promise<string[]> {
  const names = [];
  await call({ onEvent: ({ result }) => result?.changed && names.push(result.ref.name) });
  return names;
}

const chart = (mode, { simulate = undefined, image = "app:1" } = {}) => [
  configMap("settings", { mode }),
  hook("post-install", job("seed", { simulate })),
  hook("pre-install,pre-upgrade", job("migrate", { image }), { weight: "1" }),
  hook("pre-install,pre-upgrade", configMap("z-first"), { "delete-policy": "hook-succeeded" }),
  hook("pre-delete", job("backup")),
  hook("post-delete", configMap("farewell")),
];

const CALLS = {
  "a release": (cluster, input, options) => release(cluster, "shop", input, options),
  "an apply with a set": (cluster, input, options) =>
    apply(cluster, input, { ...options, prune: "shop" }),
  "an apply with no set": apply,
};

for (const [name, call] of Object.entries(CALLS)) {
  Deno.test(`${name} runs install hooks once, and upgrade hooks only when something changes`, async () => {
    const cluster = await sandbox.namespace();
    const run = (input, more?) =>
      orderOf((options) => call(cluster, input, { ...options, ...more }));
    const install = ["z-first", "migrate", "settings", "seed"];
    assert.deepEqual(await run(chart("a"), { dryRun: true }), install);
    assert.deepEqual(await run(chart("a")), install);
    assert.equal(await get(cluster, "cm/z-first"), undefined);
    assert.equal(
      (await get(cluster, "job/migrate")).metadata.labels["applyset.kubernetes.io/part-of"],
      undefined,
    );
    assert.deepEqual([await run(chart("a"), { dryRun: true }), await run(chart("a"))], [[], []]);
    assert.deepEqual(await run(chart("b")), ["z-first", "migrate", "settings"]);
  });
}

Deno.test("a hook that alone has changed runs, a rollback runs none, and an uninstall runs its own", async () => {
  const cluster = await sandbox.namespace();
  await release(cluster, "shop", chart("a"));
  assert.deepEqual(changes(await release(cluster, "shop", chart("a", { image: "app:2" }))), [
    "created migrate",
    "created z-first",
  ]);
  await release(cluster, "shop", chart("b"));
  assert.deepEqual(changes(await rollbackRelease(cluster, "shop")), ["updated settings"]);
  assert.deepEqual(await orderOf((options) => removeSet(cluster, "shop", options)), [
    "backup",
    "settings",
    "farewell",
    "keelson-set-shop",
  ]);
});

Deno.test("install hooks run until an install has completed", async () => {
  const cluster = await sandbox.namespace();
  await failureOf(apply(cluster, chart("a", { simulate: "fail" }), { prune: "shop" }));
  assert.deepEqual(
    await orderOf((options) => apply(cluster, chart("a"), { ...options, prune: "shop" })),
    ["z-first", "migrate", "seed"],
  );
});

Deno.test("a failed hook holds back every write, and its policy decides what is left", async () => {
  const cluster = await sandbox.namespace();
  const input = [
    configMap("settings"),
    hook("pre-install", configMap("a"), { "delete-policy": "hook-succeeded" }),
    hook("pre-install", configMap("b")),
    hook("pre-install", job("c", { simulate: "fail" }), { "delete-policy": "hook-failed" }),
    hook("pre-install", configMap("d")),
  ];
  assert.match((await failureOf(release(cluster, "shop", input))).message, /waiting for Job \S*c /);
  const left = (await list(cluster, "cm,jobs")).map(({ metadata }) => metadata.name);
  assert.deepEqual(left.filter((name) => name !== "kube-root-ca.crt"), ["b"]);
});

Deno.test("a failed pre-delete hook keeps the release, and a failed post-delete hook does not", async () => {
  for (const [event, isKept] of [["pre-delete", true], ["post-delete", false]]) {
    const cluster = await sandbox.namespace();
    await release(cluster, "shop", [
      configMap("settings"),
      hook(event, job("last", { simulate: "fail" })),
    ]);
    await failureOf(removeSet(cluster, "shop"));
    for (const name of ["cm/settings", "cm/keelson-set-shop", "secret/keelson-release-shop.v1"]) {
      assert.equal(!!await get(cluster, name), isKept, `${event} ${name}`);
    }
  }
});

Deno.test("a hook that holds data or a generated value is never deleted", async () => {
  const cluster = await sandbox.namespace();
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const claim = hook("pre-install,pre-upgrade", {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "data" },
    spec,
  });
  const first = await release(cluster, "shop", [
    claim,
    hook("pre-install", secret("key")),
    configMap("a"),
  ]);
  await release(cluster, "shop", [claim, configMap("b")]);
  for (const { object } of first.results.slice(0, 2)) {
    assert.equal(
      (await get(cluster, `${object.kind}/${object.metadata.name}`)).metadata.uid,
      object.metadata.uid,
    );
  }
});

Deno.test("a hook may have a generated name, and one with an unknown event is left out as by Helm", async () => {
  const cluster = await sandbox.namespace();
  const nameless = hook("post-install", { ...job("x"), metadata: { generateName: "seed-" } });
  const { results } = await apply(cluster, [
    configMap("a"),
    nameless,
    hook("pre-install,pre-instal", configMap("b")),
  ]);
  assert.match(results[1].object.metadata.name, /^seed-\w{5}$/);
  assert.match(results[2].warnings[0], /hook for pre-install,pre-instal, which/);
});

Deno.test("two releases share a CRD, which is kept up to date and outlives both", async () => {
  const cluster = await sandbox.namespace();
  const shared = (version?) =>
    annotated(crd("Share", "example.com", version), { "keelson.dev/shared": "true" });
  await release(cluster, "one", [shared(), configMap("one")]);
  assert.deepEqual(
    changes(await release(cluster, "two", [shared({ deprecated: true }), configMap("two")])),
    ["updated shares.example.com", "created two"],
  );
  for (const name of ["one", "two"]) {
    await removeSet(cluster, name, { allowDataLoss: ["CustomResourceDefinition"] });
  }
  assert(await get(cluster, shared()));
});

Deno.test("an apply with no hooks completes the install that follows an uninstall", async () => {
  const cluster = await sandbox.namespace();
  const kept = annotated(configMap("kept"), { "helm.sh/resource-policy": "keep" });
  await apply(cluster, kept, { prune: "shop" });
  await removeSet(cluster, "shop");
  await apply(cluster, kept, { prune: "shop" });
  const order = await orderOf((options) =>
    release(cluster, "shop", [kept, ...chart("a")], options)
  );
  assert.deepEqual(order, ["z-first", "migrate", "settings"]);
});

Deno.test("the log of a hook is shown if it ends while a search that found no pod is on its way", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin, cluster, proxy } = setting;
  proxy.intercept = async ({ path }) => {
    if (!path.endsWith("/pods")) return;
    proxy.intercept = undefined;
    await waitFor(admin, "job/quick");
    await pause(500);
    return { edit: (body) => ({ ...body, items: [] }) };
  };
  const logged = new Set();
  const onEvent = ({ type, ref }) => type === "log" && logged.add(ref.name);
  await release(cluster, "shop", [configMap("a"), hook("pre-install", job("quick"))], { onEvent });
  assert.deepEqual([...logged], ["quick"]);
});

const damage = (cluster, revision) =>
  patch(cluster, `secret/keelson-release-shop.v${revision}`, {
    stringData: { content: "garbage" },
  });

Deno.test("an uninstall does not skip delete hooks that it cannot read, and says how to go on", async () => {
  const input = (
    mode,
  ) => [configMap("settings", { mode }), hook("pre-delete", job(`save-${mode}`))];
  const ways = {
    "save-b": (cluster) => release(cluster, "shop", input("b")),
    "save-a": (_, advice) => sandbox.keelson(advice.split(" "), { check: true }),
  };
  for (const [expected, goOn] of Object.entries(ways)) {
    const cluster = await sandbox.namespace();
    for (const mode of ["a", "b"]) await release(cluster, "shop", input(mode));
    await damage(cluster, 2);
    const { message } = await removeSet(cluster, "shop").catch((error) => error);
    assert(await get(cluster, "cm/settings"));
    await goOn(cluster, /keelson (delete .*)/.exec(message)?.[1]);
    assert.equal((await orderOf((options) => removeSet(cluster, "shop", options)))[0], expected);
  }
});

Deno.test("an uninstall does not skip a delete hook that is malformed", async () => {
  const cluster = await sandbox.namespace();
  const input = (wave) => [
    configMap("settings"),
    annotated(job("save"), { "helm.sh/hook": "pre-delete", "keelson.dev/wave": wave }),
  ];
  await release(cluster, "shop", input("first"));
  await assert.rejects(removeSet(cluster, "shop"), /Cannot run a delete hook: Job save: .*wave/);
  assert(await get(cluster, "cm/settings"));
  await release(cluster, "shop", input("1"));
  assert.equal((await orderOf((options) => removeSet(cluster, "shop", options)))[0], "save");
});

Deno.test("an uninstall that was cut short inside a revision is finished by the next", async () => {
  await using setting = await throughProxy(sandbox);
  const { admin, cluster, proxy } = setting;
  await release(admin, "shop", configMap("settings"));
  proxy.intercept = ({ method, path }) =>
    method === "DELETE" && path.includes("/secrets/") ? { status: 403 } : "pass";
  await failureOf(removeSet(cluster, "shop"));
  await patch(admin, "secret/keelson-release-shop.v1", { stringData: { parts: "2" } });
  await removeSet(admin, "shop");
  assert.deepEqual(await list(admin, "secrets"), []);
});

const UPGRADES = "pre-install,pre-upgrade";

/** A Deployment whose settings are hooks, as they are when a migration needs them too. */
const hookedSettings = (value, simulate = undefined) => [
  hook(UPGRADES, configMap("settings", { value, [value]: "" })),
  hook(`${UPGRADES},post-upgrade`, secret("login", { value })),
  web("web", { simulate }),
];

async function settingsOf(cluster) {
  const [settings, login] = [await get(cluster, "cm/settings"), await get(cluster, "secret/login")];
  assert.deepEqual(Object.keys(settings.data), [settings.data.value, "value"]);
  return [settings.data.value, atob(login.data.value)];
}

Deno.test("settings that are hooks roll the pods, and come back with a revert or a rollback", async () => {
  const cluster = await sandbox.namespace();
  await release(cluster, "shop", hookedSettings("a"));
  const first = await podsOf(cluster, "web");
  assert.deepEqual(changes(await release(cluster, "shop", hookedSettings("b"))), [
    "updated settings",
    "updated login",
    "updated web",
  ]);
  assert.notDeepEqual(await podsOf(cluster, "web"), first);
  assert.deepEqual(changes(await release(cluster, "shop", hookedSettings("b"))), []);

  await failureOf(release(cluster, "shop", hookedSettings("c", "crash-loop"), { stuckTimeout: 0 }));
  assert.deepEqual(await settingsOf(cluster), ["b", "b"]);
  assert.deepEqual(changes(await release(cluster, "shop", hookedSettings("b"))), []);

  const second = await podsOf(cluster, "web");
  await rollbackRelease(cluster, "shop");
  assert.deepEqual(await settingsOf(cluster), ["a", "a"]);
  assert.notDeepEqual(await podsOf(cluster, "web"), second);
  assert.deepEqual(changes(await release(cluster, "shop", hookedSettings("a"))), []);
});

Deno.test("a hook Secret that alone has changed is written, with or without a release", async () => {
  const input = (value) => [hook(UPGRADES, secret("login", { value })), configMap("plain")];
  for (const call of Object.values(CALLS)) {
    const cluster = await sandbox.namespace();
    await call(cluster, input("a"));
    assert.deepEqual(changes(await call(cluster, input("b"), { dryRun: true })), ["updated login"]);
    assert.deepEqual(changes(await call(cluster, input("b"))), ["updated login"]);
    assert.equal(atob((await get(cluster, "secret/login")).data.value), "b");
    assert.deepEqual(changes(await call(cluster, input("b"))), []);
  }
});

Deno.test("a release notices a new value in a hook Secret that it has deleted", async () => {
  const cluster = await sandbox.namespace();
  const input = (value) => [
    hook(UPGRADES, secret("login", { value }), { "delete-policy": "hook-succeeded" }),
    hook(UPGRADES, job("set-password")),
    configMap("plain"),
  ];
  await release(cluster, "shop", input("a"));
  assert.deepEqual(changes(await release(cluster, "shop", input("a"))), []);
  assert.deepEqual(changes(await release(cluster, "shop", input("b"))), [
    "created login",
    "created set-password",
  ]);
});

Deno.test("a hook Secret that is generated once, or filled in later, is no change and outlives a rollback", async () => {
  const cluster = await sandbox.namespace();
  const once = (value) => hook("pre-install", secret("once", { value }));
  const placeholder = hook(UPGRADES, secret("cert", { crt: "" }));
  const untilFound = hook(UPGRADES, secret("looked-up"));
  await release(cluster, "shop", [once("a"), placeholder, untilFound, configMap("plain")]);
  const repeat = await release(cluster, "shop", [once("b"), placeholder, configMap("plain")]);
  assert.deepEqual(changes(repeat), []);
  assert.equal((await releaseHistory(cluster, "shop")).length, 1);

  await release(cluster, "shop", [secret("once", { value: "a" }), placeholder, configMap("other")]);
  await patch(cluster, "secret/cert", { stringData: { crt: "filled" } });
  const back = await rollbackRelease(cluster, "shop");
  assert.deepEqual(changes(back), ["created plain", "deleted other"]);
  assert.deepEqual(back.results.flatMap(({ warnings }) => warnings), []);
  assert.equal(atob((await get(cluster, "secret/cert")).data.crt), "filled");
  assert.equal(atob((await get(cluster, "secret/once")).data.value), "a");
});

function database() {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const set = { ...web("db"), kind: "StatefulSet" };
  set.spec.volumeClaimTemplates = [{ metadata: { name: "data" }, spec }];
  return set;
}

Deno.test("a failed install keeps the Secret of a database whose volume stays", async () => {
  const cluster = await sandbox.namespace();
  const input = (simulate?) => [
    configMap("settings"),
    secret("login"),
    secret("unrelated"),
    database(),
    hook("post-install", job("seed", { simulate })),
  ];
  const { message } = await failureOf(release(cluster, "shop", input("fail")));
  assert.match(message, /Reverted 3 objects, and left Secret \S+login$/);
  const { metadata: { uid } } = await get(cluster, "secret/login");
  assert(changes(await release(cluster, "shop", input())).includes("created seed"));
  assert.equal((await get(cluster, "secret/login")).metadata.uid, uid);
  await removeSet(cluster, "shop");
  assert.deepEqual((await list(cluster, "secrets")).map(({ metadata }) => metadata.uid), [uid]);
});

Deno.test("an install that is tried again keeps the generated hook Secret of a volume that stayed", async () => {
  const cluster = await sandbox.namespace();
  const input = (password, simulate?) => [
    configMap("settings"),
    hook("pre-install", secret("login", { password })),
    database(),
    hook("post-install", job("seed", { simulate })),
  ];
  await failureOf(release(cluster, "shop", input("first", "fail")));
  const { message } = await failureOf(release(cluster, "shop", input("second")));
  assert.match(message, /It exists with other values. The data in PersistentVolumeClaim data-db-0/);
  assert.equal(atob((await get(cluster, "secret/login")).data.password), "first");

  // Both ways on that the error names.
  assert(changes(await release(cluster, "shop", input("first"))).includes("created seed"));
  await removeSet(cluster, "shop");
  await remove(cluster, "secret/login");
  await release(cluster, "shop", input("second"));
  assert.equal(atob((await get(cluster, "secret/login")).data.password), "second");
});

Deno.test("a Secret that is a member and a short-lived hook too outlives a failure, and rolls no pods", async () => {
  const cluster = await sandbox.namespace();
  const input = (value, simulate?, more = []) => [
    hook(UPGRADES, secret("login", { value }), { "delete-policy": "hook-succeeded" }),
    hook(UPGRADES, job("migrate", { simulate }), { weight: "1" }),
    secret("login", { value }),
    configMap("settings"),
    web(),
    ...more,
  ];
  await release(cluster, "shop", input("a"));
  await release(cluster, "shop", input("b"));
  const pods = await podsOf(cluster, "web");
  await failureOf(release(cluster, "shop", input("c", "fail")));
  assert.equal(atob((await get(cluster, "secret/login")).data.value), "b");
  assert.deepEqual(changes(await release(cluster, "shop", input("b"))), []);
  await release(cluster, "shop", input("b", undefined, [configMap("unrelated")]));
  assert.deepEqual(await podsOf(cluster, "web"), pods);
});

Deno.test("a hook's settings are written again for a new label, or once they have been deleted", async () => {
  const input = (team) => [
    hook(UPGRADES, configMap("settings", {}, { labels: { team } })),
    secret("login"),
    web(),
  ];
  for (const call of Object.values(CALLS)) {
    const cluster = await sandbox.namespace();
    await call(cluster, input("a"));
    assert.deepEqual(changes(await call(cluster, input("b"))), ["updated settings"]);
    await remove(cluster, "cm/settings");
    assert.equal(changes(await call(cluster, input("b")))[0], "created settings");
    assert.deepEqual(changes(await call(cluster, input("b"))), []);
  }
});
