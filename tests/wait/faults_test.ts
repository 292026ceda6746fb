import assert from "node:assert/strict";
import { connect } from "../../lib/cluster/connect.ts";
import { get } from "../../lib/cluster/get.ts";
import { resolveTarget } from "../../lib/cluster/target.ts";
import { mapConcurrently } from "../../lib/core/concurrency.ts";
import { ApiError, ConnectionError, InputError, TimeoutError } from "../../lib/core/errors.ts";
import type { KubeObject } from "../../lib/core/object.ts";
import type { Goal } from "../../lib/wait/goal.ts";
import { waitAll } from "../../lib/wait/wait_all.ts";
import { waitFor } from "../../lib/wait/wait_for.ts";
import { shortBackoffs } from "../support/clock.ts";
import { eventually } from "../support/eventually.ts";
import { startProxy, type Verdict } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import {
  change,
  configMap,
  counted,
  create,
  define,
  destroy,
  isWatch,
  progress,
  rejection,
  through,
} from "./fixtures.ts";

const sandbox = useSandbox({ controllers: false });
const isOn = ({ data }: KubeObject) => data?.on === "yes";
const ON = { data: { on: "yes" } };
const may = (
  verbs: string[],
  resourceNames?: string[],
) => [{ apiGroups: [""], resources: ["configmaps"], verbs, resourceNames }];

async function twoConfigMaps() {
  const admin = await sandbox.namespace();
  for (const name of ["a", "b"]) await create(admin, configMap(name));
  return admin;
}

/** Starts a wait, and gives a way to let its time run out at a chosen moment. */
async function startWait(cluster: Parameters<typeof waitAll>[0], goal: Goal = isOn) {
  const controller = new AbortController();
  const items = [{ scope: await resolveTarget(cluster, "cm/a") }];
  const outcomes = waitAll(cluster, items, { for: goal, signal: controller.signal });
  return async () => {
    controller.abort(new TimeoutError("Timed out"));
    return (await outcomes)[0]!;
  };
}

for (
  const [what, rules, watches] of [
    ["only get", may(["get"]), 0],
    ["only list", may(["list"]), 0],
    ["its objects by name", may(["list", "watch"], ["a", "b"]), 2],
  ] as const
) {
  Deno.test(`waitFor works for an account that is granted ${what}`, async () => {
    const admin = await twoConfigMaps();
    const { kubeconfig } = await sandbox.account(admin.namespace, rules);
    await using front = await through(kubeconfig, admin.namespace);
    const targets = ["cm/a", "cm/b"];
    const { onEvent, reasons } = progress();
    const waiting = waitFor(front.cluster, targets, { for: isOn, onEvent });
    await eventually(() => assert.equal(reasons.length, 2));
    for (const target of targets) await change(admin, target, ON);
    assert.deepEqual((await waiting).map(isOn), [true, true]);
    assert.equal(front.watches().filter(({ status }) => status === 200).length, watches);
    assert.equal((await waitFor(front.cluster, targets, { for: isOn, timeout: 0 })).length, 2);
  });
}

Deno.test("waitFor gives one error for an account that may read nothing", async () => {
  const admin = await twoConfigMaps();
  await using cluster = await connect(
    await sandbox.account(admin.namespace, may(["create"])).then(({ kubeconfig }) => ({
      kubeconfig,
    })),
  );
  for (const timeout of [0, "1m"]) {
    const error = await rejection(waitFor(cluster, ["cm/a", "cm/b"], { timeout }), ApiError);
    assert.match(error.message, /^Forbidden.*cannot (get|list) resource "configmaps".*$/);
  }
});

Deno.test("waitFor gives a connection error, not a timeout, if it never reaches the cluster", async () => {
  await using front = await through(sandbox.kubeconfig, "default", () => "reset");
  const error = await rejection(waitFor(front.cluster, "cm/a", { timeout: 0 }), ConnectionError);
  assert.match(error.message, /connection to https:\/\/127.0.0.1/);
});

Deno.test("waitAll takes a last look, which finds what a frozen stream hid", async () => {
  const admin = await twoConfigMaps();
  await using front = await through(
    sandbox.kubeconfig,
    admin.namespace,
    (request) => isWatch(request) ? "freeze" : "pass",
  );
  const expire = await startWait(front.cluster);
  await front.openWatch();
  const changed = await change(admin, "cm/a", ON);
  assert.deepEqual(await expire(), { objects: [changed] });
});

Deno.test("waitAll says so when the time runs out during an outage", async () => {
  const admin = await twoConfigMaps();
  await using front = await through(sandbox.kubeconfig, admin.namespace);
  const expire = await startWait(front.cluster);
  const watch = await front.openWatch();
  front.proxy.intercept = () => ({ status: 503, body: "upstream is down" });
  watch.reset();
  await eventually(() => assert.equal(front.proxy.requests.at(-1)?.status, 503));
  const { error } = await expire();
  assert.match(
    String(error),
    /^TimeoutError.*predicate is false\n.*out of date.*upstream is down$/,
  );
});

Deno.test("waitFor reconnects with a token that was rotated during the wait", async () => {
  const admin = await twoConfigMaps();
  const old = await sandbox.account(admin.namespace, may(["list", "watch"]));
  const fresh = await sandbox.account(admin.namespace, may(["list", "watch"]));
  await using proxy = await startProxy(old);
  using folder = tempFolder();
  const config = JSON.parse(await Deno.readTextFile(proxy.kubeconfig));
  config.users[0].user = { tokenFile: folder.write("token", old.token) };
  await using cluster = await connect({
    kubeconfig: folder.write("config", JSON.stringify(config)),
  });
  const waiting = waitFor(cluster, "cm/a", { for: isOn });
  const watch = await eventually(() =>
    proxy.requests.find((one) => isWatch(one) && one.status) ?? assert.fail()
  );

  folder.write("token", fresh.token);
  // The server would go on accepting a revoked token from its cache for ten seconds.
  proxy.intercept = ({ headers }) =>
    headers.authorization === `Bearer ${old.token}` ? { status: 401 } : "pass";
  watch.reset();
  await change(admin, "cm/a", ON);
  assert.ok(isOn(await waiting));
  assert.equal(proxy.requests.at(-1)?.headers.authorization, `Bearer ${fresh.token}`);
});

Deno.test("waitFor outlasts a restart of the API server", async () => {
  const admin = await twoConfigMaps();
  const { kubeconfig } = await sandbox.account(admin.namespace, may(["list", "watch"]));
  await using front = await through(kubeconfig, admin.namespace);
  const waiting = waitFor(front.cluster, "cm/a", { for: isOn });
  await front.openWatch();
  await sandbox.running.restartApiServer();
  await change(admin, "cm/a", ON);
  assert.ok(isOn(await waiting));
  assert.ok(front.watches().length > 1);
});

Deno.test("a 403 is outlasted just after an outage, and believed at once otherwise", async () => {
  using _ = shortBackoffs();
  const admin = await twoConfigMaps();
  await change(admin, "cm/a", ON);
  const message = 'configmaps is forbidden: User "ci" cannot get resource "configmaps"';
  const forbidden = { status: 403, body: { kind: "Status", reason: "Forbidden", message } };
  let answers: Verdict[] = [];
  await using front = await through(
    sandbox.kubeconfig,
    admin.namespace,
    ({ path }) => path.includes("/configmaps") && answers.shift() || "pass",
  );
  answers = [forbidden];
  await assert.rejects(get(front.cluster, "cm/a"), { status: 403 });
  answers = ["reset", forbidden, forbidden, forbidden];
  assert.ok(isOn(await waitFor(front.cluster, "cm/a", { for: isOn })));
  answers = [forbidden];
  assert.ok(isOn((await get(front.cluster, "cm/a"))!));
});

Deno.test("waitFor doubts a 403 for what was allowed, even if it saw no outage", async () => {
  using _ = shortBackoffs();
  const admin = await twoConfigMaps();
  const forbidden = { status: 403 };
  // The list passes and the watch ends cleanly, as when a server shuts down in good order.
  const answers: Verdict[] = ["pass", { status: 200, body: "" }, forbidden, forbidden, forbidden];
  await using front = await through(sandbox.kubeconfig, admin.namespace, async ({ path }) => {
    if (!path.includes("/configmaps")) return "pass";
    if (answers.length === 1) await change(admin, "cm/a", ON);
    return answers.shift() ?? "pass";
  });
  assert.ok(isOn(await waitFor(front.cluster, "cm/a", { for: isOn })));
  assert.deepEqual(answers, []);
});

Deno.test("waitFor over many namespaces keeps within 100 connections", async () => {
  const { cluster: admin } = sandbox;
  const namespaces = Array.from({ length: 130 }, (_, i) => `many-${i}`);
  const targets = await mapConcurrently(namespaces, 16, async (namespace) => {
    await create(admin, { kind: "Namespace", metadata: { name: namespace } });
    return await create(admin, configMap("a", { namespace }));
  });
  for (const mayListAll of [true, false]) {
    await using front = await through(
      sandbox.kubeconfig,
      "default",
      ({ path }) => !mayListAll && path === "/api/v1/configmaps" ? { status: 403 } : "pass",
    );
    const { cluster, most } = counted(front.cluster);
    const round = `${mayListAll}`;
    const { onEvent, reasons } = progress();
    const waiting = waitFor(cluster, targets, {
      for: ({ data }) => data?.round === round,
      onEvent,
    });
    await eventually(() => assert.equal(reasons.length, targets.length));
    await mapConcurrently(targets, 16, (target) => change(admin, target, { data: { round } }));
    assert.equal((await waiting).length, targets.length);
    await assert.rejects(
      waitFor(cluster, targets, { for: isOn, timeout: 0 }),
      /^TimeoutError: 130/,
    );
    assert.ok(most() <= 100, `${most()} at once`);
    if (mayListAll) assert.equal(front.watches().length, 1);
  }
});

for (
  const [what, reply] of [
    ["a page", { status: 200, body: "<html></html>" }],
    ["JSON that is no list", { status: 200, body: {} }],
  ] as const
) {
  Deno.test(`waitFor does not take ${what} for a deletion, and quotes it on timing out`, async () => {
    using _ = shortBackoffs();
    const admin = await twoConfigMaps();
    await using front = await through(sandbox.kubeconfig, admin.namespace);
    const expire = await startWait(front.cluster, "deleted");
    const watch = await front.openWatch();
    front.proxy.intercept = () => reply;
    watch.reset();
    const reads = () =>
      front.proxy.requests.filter((one) => !isWatch(one) && one.query.fieldSelector);
    await eventually(() => assert.ok(reads().length > 2));
    front.proxy.intercept = (request) => request.query.fieldSelector ? reply : "pass";
    assert.match(
      String((await expire()).error),
      /^TimeoutError.*it exists.*\n.*last error that was retried/,
    );
  });
}

Deno.test("waitFor does not take a kind that is no longer served for deleted while its CRD stays", async () => {
  const cluster = await sandbox.namespace();
  await define(cluster, "hidden.example.com", "Relic");
  const relic = { apiVersion: "hidden.example.com/v1", kind: "Relic", metadata: { name: "a" } };
  await create(cluster, relic);
  const { onEvent, until } = progress();
  const ending = rejection(waitFor(cluster, relic, { for: "deleted", onEvent }), ApiError);
  await until(/it exists/);
  const crd = "crd/relics.hidden.example.com";
  const [version] = (await get(cluster, crd))!.spec.versions;
  await change(cluster, crd, { spec: { versions: [{ ...version, served: false }] } });
  assert.equal((await ending).status, 404);
  await assert.rejects(waitFor(cluster, relic, { for: "deleted" }), InputError);
  await change(cluster, crd, { spec: { versions: [version] } });
  await destroy(cluster, crd);
  await waitFor(cluster, crd, { for: "deleted" });
  await waitFor(cluster, relic, { for: "deleted" });
});

Deno.test("waitFor waits for the kind of a manifest to be installed", async () => {
  const cluster = await sandbox.namespace();
  const late = { apiVersion: "late.example.com/v1", kind: "Late", metadata: { name: "a" } };
  await assert.rejects(waitFor(cluster, late, { timeout: 0 }), /^InputError.*no kind "Late"/);
  const { onEvent, until } = progress();
  const waiting = waitFor(cluster, late, { onEvent });
  await until(/does not serve Late/);
  await define(cluster, "late.example.com", "Late");
  assert.deepEqual(await create(cluster, late), await waiting);
});
