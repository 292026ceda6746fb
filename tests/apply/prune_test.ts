import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { apply, connect, get, InputError, patch, remove, waitFor } from "../../mod.ts";
import {
  actions,
  configMap,
  deployment,
  failureOf,
  job,
  namespace,
  service,
} from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { anchor, lines, prune, survives } from "./prune_support.ts";

const sandbox = useSandbox();
const KEY = "applyset.kubernetes.io/";

Deno.test("pruning deletes what the set had and no longer has, last and in reverse order", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, configMap("stranger"));
  await apply(cluster, [anchor, configMap("old"), deployment("web")], { prune });
  const expected = ["unchanged anchor", "created new", "deleted web", "deleted old"];
  assert.deepEqual(
    lines(await apply(cluster, [anchor, configMap("new")], { prune, dryRun: true })),
    expected,
  );
  await survives(cluster, "cm/old");
  assert.deepEqual(lines(await apply(cluster, [anchor, configMap("new")], { prune })), expected);
  assert.deepEqual([await get(cluster, "cm/old"), await get(cluster, "deploy/web")], [
    undefined,
    undefined,
  ]);
  await survives(cluster, "cm/stranger");
  const { annotations } = (await get(cluster, "cm/keelson-set-app")).metadata;
  assert.equal(annotations[`${KEY}contains-group-kinds`], "ConfigMap");
});

Deno.test("the parent is written before any member, by the ApplySet standard, and not again", async () => {
  const [home, away] = [await sandbox.namespace(), await sandbox.namespace()];
  await using proxy = await startProxy(sandbox);
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: home.namespace });
  const input = [deployment("web"), configMap("far", {}, { namespace: away.namespace })];
  const { results } = await apply(cluster, input, { prune: `${home.namespace}/app` });
  const { metadata } = proxy.requests.find(({ method }) => method !== "GET").body;
  const id = `applyset-${
    createHash("sha256").update(`keelson-set-app.${home.namespace}.ConfigMap.`).digest("base64url")
  }-v1`;
  assert.deepEqual(metadata.labels, { [`${KEY}id`]: id });
  assert.equal(metadata.annotations[`${KEY}contains-group-kinds`], "ConfigMap,Deployment.apps");
  assert.equal(metadata.annotations[`${KEY}additional-namespaces`], away.namespace);
  assert.equal(results[0].object.metadata.labels[`${KEY}part-of`], id);

  proxy.requests.length = 0;
  await apply(cluster, input, { prune });
  assert(proxy.requests.every(({ method }) => method === "GET"));
  await apply(cluster, input[0], { prune });
  assert.equal(await get(away, "cm/far"), undefined);
});

Deno.test("a set stored in format v1 opens whole", async () => {
  await apply(sandbox.cluster, namespace("stored"));
  using cluster = await connect({ kubeconfig: sandbox.kubeconfig, namespace: "stored" });
  const id = `applyset-${
    createHash("sha256").update("keelson-set-app.stored.ConfigMap.").digest("base64url")
  }-v1`;
  await apply(cluster, [
    configMap("keelson-set-app", {
      members: '{"ConfigMap":{"stored":["old"]},"Gone.example.org":{"":["x"]}}',
    }, {
      labels: { [`${KEY}id`]: id },
      annotations: { [`${KEY}tooling`]: "keelson/v1" },
    }),
    configMap("old", {}, { labels: { [`${KEY}part-of`]: id } }),
  ]);
  assert.deepEqual(lines(await apply(cluster, anchor, { prune })), [
    "created anchor",
    "deleted old",
  ]);
});

Deno.test("a set may create its own namespace, and never prunes it", async () => {
  using cluster = await connect({ kubeconfig: sandbox.kubeconfig, namespace: "fresh" });
  const input = [anchor, namespace("fresh")];
  assert.deepEqual(actions(await apply(cluster, input, { prune, dryRun: true })), [
    "created",
    "created",
  ]);
  assert.deepEqual(actions(await apply(cluster, input, { prune })), ["created", "created"]);
  await apply(cluster, configMap("far", {}, { namespace: "default" }), {
    prune,
    allowDataLoss: ["Namespace"],
  });
  await survives(cluster, "ns/fresh");
});

Deno.test("nothing is pruned after a failure or a failed wait, on empty input or with a selector", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [anchor, configMap("old")], { prune });
  await failureOf(
    apply(cluster, [anchor, configMap("bad", { "a b": "" })], { prune, continueOnError: true }),
  );
  await failureOf(
    apply(cluster, [anchor, job("doomed", { simulate: "fail" })], { prune, wait: true }),
  );
  await failureOf(
    apply(cluster, [anchor, deployment("slow", { simulate: "pending" })], {
      prune,
      wait: true,
      timeout: "2s",
    }),
  );
  await assert.rejects(apply(cluster, [], { prune }), /empty input/);
  await assert.rejects(
    apply(cluster, { apiVersion: "v1", kind: "List", items: [] }, { prune }),
    /empty input/,
  );
  await assert.rejects(apply(cluster, anchor, { prune, labelSelector: "!x" }), /label selector/);
  await survives(cluster, "cm/old");
  // What the failed runs created was recorded, so it goes now.
  assert.deepEqual(lines(await apply(cluster, anchor, { prune })).sort(), [
    "deleted doomed",
    "deleted old",
    "deleted slow",
    "unchanged anchor",
  ]);
});

Deno.test("a member of another set is neither taken over nor pruned", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, configMap("theirs", { owner: "other" }), { prune: "other" });
  const stdin = JSON.stringify(configMap("kubectls", { owner: "other" }));
  const applySet = ["apply", "-n", cluster.namespace, "--prune", "--applyset=k", "-f", "-"];
  await sandbox.kubectl(applySet, { stdin, env: { KUBECTL_APPLYSET: "true" }, check: true });
  const { report, message } = await failureOf(
    apply(cluster, [configMap("theirs"), configMap("kubectls")], { prune }),
  );
  assert.deepEqual(actions(report), ["failed", "failed"]);
  assert.match(message, /another set/);
  assert.deepEqual(lines(await apply(cluster, anchor, { prune })), ["created anchor"]);
  for (const name of ["theirs", "kubectls"]) {
    assert.deepEqual((await get(cluster, `cm/${name}`)).data, { owner: "other" });
  }
});

Deno.test("a parent of another tool, a newer format or no tool is left alone", async () => {
  const cluster = await sandbox.namespace();
  for (
    const [tooling, why] of [["kubectl/v1.34.3", /belongs to kubectl/], ["keelson/v2", /newer/], [
      null,
      /no tool/,
    ]]
  ) {
    await apply(
      cluster,
      configMap("keelson-set-app", {}, { annotations: { [`${KEY}tooling`]: tooling } }),
    );
    await assert.rejects(
      apply(cluster, anchor, { prune }),
      (error) => error instanceof InputError && why.test(error.message),
    );
  }
  assert.equal(await get(cluster, "cm/anchor"), undefined);
});

Deno.test("an object that merely inherited or copied the label survives", async () => {
  const cluster = await sandbox.namespace();
  const manual = { apiVersion: "v1", kind: "Endpoints", metadata: { name: "manual" } };
  const { results } = await apply(cluster, [service("web"), manual, anchor], { prune });
  const { labels } = results[0].object.metadata;
  const inherited = await waitFor(cluster, "endpoints/web", { for: "exists" });
  assert.equal(inherited.metadata.labels[`${KEY}part-of`], labels[`${KEY}part-of`]);
  await apply(cluster, configMap("copy", {}, { labels }));
  assert.deepEqual(lines(await apply(cluster, [service("web"), anchor], { prune })).slice(2), [
    "deleted manual",
  ]);
  assert.equal((await get(cluster, "endpoints/web")).metadata.uid, inherited.metadata.uid);
  await survives(cluster, "cm/copy");
});

Deno.test("a member that was released, replaced or adopted survives", async () => {
  const cluster = await sandbox.namespace();
  const names = ["released", "replaced", "adopted"];
  const { results } = await apply(cluster, [anchor, ...names.map((name) => configMap(name))], {
    prune,
  });
  await patch(cluster, "cm/released", { metadata: { labels: null } });
  await remove(cluster, "cm/replaced");
  await apply(cluster, configMap("replaced"));
  const owner = {
    apiVersion: "v1",
    kind: "ConfigMap",
    name: "anchor",
    uid: results[0].object.metadata.uid,
    controller: true,
  };
  await patch(cluster, "cm/adopted", { metadata: { ownerReferences: [owner] } }, { type: "merge" });
  assert.deepEqual(lines(await apply(cluster, anchor, { prune })), [
    "unchanged anchor",
    "skipped adopted",
  ]);
  for (const name of names) await survives(cluster, `cm/${name}`);
});

Deno.test("a namesake that appears just before the DELETE survives", async () => {
  const direct = await sandbox.namespace();
  await apply(direct, [anchor, configMap("old")], { prune });
  await using proxy = await startProxy(sandbox, {
    async intercept({ method }) {
      if (method !== "DELETE") return;
      await remove(direct, "cm/old");
      await apply(direct, configMap("old"));
    },
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: direct.namespace });
  await apply(cluster, anchor, { prune });
  await survives(direct, "cm/old");
});

Deno.test("a member stays in its set through an apply that names none", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [anchor, configMap("fixed")], { prune });
  assert.equal((await apply(cluster, anchor)).changed, false);
  await apply(cluster, configMap("fixed", { key: "hotfix" }));
  assert.deepEqual(lines(await apply(cluster, anchor, { prune })), [
    "unchanged anchor",
    "deleted fixed",
  ]);
});

Deno.test("diff shows what pruning would delete", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [anchor, configMap("old")], { prune });
  const args = ["diff", "-n", cluster.namespace, "--prune", prune, "-f", "-"];
  const { code, stdout } = await sandbox.keelson(args, { stdin: JSON.stringify(anchor) });
  assert.equal(code, 1);
  assert.match(stdout, /^- {2}name: old$/m);
  await survives(cluster, "cm/old");
});

for (const verbs of [["list", "watch"], []]) {
  Deno.test(`an account of one namespace applies, waits, prunes and removes ${verbs[0] ? "with" : "without"} list and watch`, async () => {
    const { namespace } = await sandbox.namespace();
    const rule = {
      apiGroups: ["", "apps"],
      resources: ["configmaps", "deployments"],
      verbs: ["get", "create", "patch", "delete", ...verbs],
    };
    using cluster = await connect({
      kubeconfig: (await sandbox.account(namespace, [rule])).kubeconfig,
    });
    const many = Array.from({ length: 12 }, (_, i) => configMap(`c-${i}`));
    await apply(cluster, [deployment("web"), ...many], { prune, wait: true });
    const refused = await failureOf(apply(cluster, [deployment("web"), service("web")], { prune }));
    assert.match(refused.message, /cannot get resource "services"/);
    const report = await apply(cluster, deployment("web", { image: "app:2" }), {
      prune,
      wait: true,
    });
    assert.deepEqual(actions(report), ["updated", ...many.map(() => "deleted"), "skipped"]);
    assert.deepEqual(actions(await remove(cluster, "deploy/web", { wait: true })), ["deleted"]);
  });
}
