// What a run may conclude from a lost reply, a rival's write or a kind that is not served.
import assert from "node:assert/strict";
import { apply, connect, get, InputError, loadManifests, patch, remove } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import {
  actions,
  configMap,
  crd,
  deployment,
  failureOf,
  job,
  service,
} from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { anchor, lines, prune, recorded, survives } from "./prune_support.ts";

const sandbox = useSandbox({ controllers: false });
const PART_OF = "applyset.kubernetes.io/part-of";
const FORBIDDEN = { status: 403, body: { kind: "Status", message: "exceeded quota" } };

const instance = (group) => ({ apiVersion: `${group}/v1`, kind: "Thing", metadata: { name: "t" } });

/** A fresh namespace, reached both directly and through a proxy. */
async function throughProxy() {
  const direct = await sandbox.namespace();
  const stack = new AsyncDisposableStack();
  const proxy = stack.use(await startProxy(sandbox));
  const { namespace } = direct;
  const cluster = stack.use(await connect({ kubeconfig: proxy.kubeconfig, namespace }));
  return { direct, proxy, cluster, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

/** Runs `act` before the first request that `matches`, which then gets its verdict. */
function once(matches, act) {
  let done = false;
  return async (request) => {
    if (done || !matches(request)) return;
    done = true;
    return await act();
  };
}

Deno.test("members are pruned although discovery leaves out their kinds", async () => {
  await using rig = await throughProxy();
  await apply(rig.direct, crd("Thing", "lagging.test"));
  await apply(rig.direct, [anchor, instance("lagging.test"), deployment("web")], { prune });
  const body = { kind: "APIGroupList", apiVersion: "v1", groups: [] };
  rig.proxy.intercept = ({ path }) => path === "/apis" ? { status: 200, body } : "pass";
  const report = await apply(rig.cluster, anchor, { prune });
  assert.deepEqual(lines(report), ["unchanged anchor", "deleted t", "deleted web"]);
});

Deno.test("a member stays recorded while its CRD serves no version, and is pruned afterwards", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, crd("Thing", "paused.test"));
  await apply(cluster, [anchor, instance("paused.test")], { prune });
  await apply(cluster, crd("Thing", "paused.test", { served: false }));
  await eventually(() => assert.rejects(cluster.request("/apis/paused.test/v1")));
  const { results } = await apply(cluster, anchor, { prune });
  assert.match(results[1].warnings[0], /Not pruned. The cluster does not serve its kind/);
  assert.deepEqual(await recorded(cluster), ["anchor", "t"]);

  await apply(cluster, crd("Thing", "paused.test"));
  await eventually(() => get(cluster, instance("paused.test")));
  assert.deepEqual(actions(await apply(cluster, anchor, { prune })), ["unchanged", "deleted"]);
});

Deno.test("a member whose CRD has gone leaves the record, but only for an account that can tell", async () => {
  const cluster = await sandbox.namespace();
  const rule = { apiGroups: ["*"], resources: ["*"], verbs: ["*"] };
  const { kubeconfig } = await sandbox.account(cluster.namespace, [rule]);
  using confined = await connect({ kubeconfig });
  await apply(cluster, crd("Thing", "gone.test"));
  await apply(cluster, [anchor, instance("gone.test")], { prune });
  await remove(cluster, crd("Thing", "gone.test"), { wait: true });
  assert.deepEqual(actions(await apply(confined, anchor, { prune })), ["unchanged", "skipped"]);
  await eventually(async () => {
    assert.deepEqual(actions(await apply(cluster, anchor, { prune })), ["unchanged"]);
  });
  assert.deepEqual(await recorded(cluster), ["anchor"]);
});

Deno.test("a blank file stops a pruning run, and one with a comment does not", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [anchor, configMap("web")], { prune });
  using folder = tempFolder({ "anchor.json": JSON.stringify(anchor), "web.yaml": "" });
  const input = await loadManifests(folder.path);
  await assert.rejects(apply(cluster, input, { prune }), /web\.yaml: .*blank/);
  const args = ["apply", "-f", folder.path, "-n", cluster.namespace, "--prune", prune];
  assert.equal((await sandbox.keelson(args)).code, 2);
  assert.deepEqual(actions(await apply(cluster, input)), ["unchanged"]);
  folder.write("web.yaml", "# retired\n");
  const report = await apply(cluster, await loadManifests(folder.path), { prune });
  assert.deepEqual(lines(report), ["unchanged anchor", "deleted web"]);
});

Deno.test("a skipped input stops the pruning", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [anchor, configMap("old")], { prune });
  const report = await apply(cluster, [anchor, configMap("new")], { prune, create: false });
  assert.deepEqual(lines(report), ["unchanged anchor", "skipped new", "skipped old"]);
  assert.match(report.results[2].warnings[0], /Not pruned. ConfigMap \S+new was skipped/);
  await survives(cluster, "cm/old");
});

Deno.test("a write that lost its reply is judged by reading, whatever its resend is answered", async () => {
  await using rig = await throughProxy();
  const { cluster, proxy } = rig;
  for (const resend of ["pass", FORBIDDEN]) {
    const losing = async (verb, write) => {
      const verdicts = ["drop-reply", resend];
      proxy.intercept = ({ method, query }) =>
        method === verb && !query.dryRun ? verdicts.shift() : "pass";
      const { results: [result] } = await write();
      assert.deepEqual(verdicts, []);
      return result.action;
    };
    const recreate = (image) => apply(cluster, job("it", { image }), { recreate: true });
    assert.equal(await losing("POST", () => apply(cluster, job("it"))), "created");
    assert.equal(await losing("POST", () => recreate("app:2")), "replaced");
    assert.equal(await losing("DELETE", () => recreate("app:3")), "replaced");
    assert.equal(await losing("DELETE", () => remove(cluster, "job/it")), "deleted");
    assert.equal(await losing("POST", () => apply(cluster, anchor, { prune })), "created");
    assert.equal(await losing("PATCH", () => apply(cluster, configMap("anchor", {}))), "updated");
    await remove(rig.direct, [anchor, "cm/keelson-set-app"]);
  }
});

Deno.test("the refusal of a resend stands if the first copy never arrived", async () => {
  await using rig = await throughProxy();
  const verdicts = ["reset", FORBIDDEN];
  rig.proxy.intercept = ({ method }) => method === "POST" ? verdicts.shift() : "pass";
  const { report, cause } = await failureOf(apply(rig.cluster, anchor));
  assert.deepEqual([report.changed, cause.status], [false, 403]);
});

Deno.test("a deletion is bound to the version that was judged", async () => {
  await using rig = await throughProxy();
  const { cluster, direct, proxy } = rig;
  const whileHeld = (target, labels) => {
    proxy.intercept = once(({ method }) => method === "DELETE", async () => {
      await patch(direct, target, { metadata: { labels } });
      return { status: 429 };
    });
  };
  await apply(direct, [anchor, configMap("moved")], { prune });
  whileHeld("cm/moved", { [PART_OF]: "another" });
  assert.deepEqual(actions(await apply(cluster, anchor, { prune })), ["unchanged", "skipped"]);
  await survives(direct, "cm/moved");

  await apply(direct, [anchor, configMap("touched")], { prune });
  whileHeld("cm/touched", { any: "label" });
  assert.deepEqual(actions(await apply(cluster, anchor, { prune })), ["unchanged", "deleted"]);

  const expired = { kind: "cm", labelSelector: "expired=yes" };
  for (const [labels, action] of [[{ expired: "no" }, "skipped"], [{ a: "b" }, "deleted"]]) {
    await apply(direct, configMap("picked", {}, { labels: { expired: "yes" } }));
    whileHeld("cm/picked", labels);
    assert.deepEqual(actions(await remove(cluster, expired)), [action]);
  }
});

Deno.test("two unlocked runs of one set leave no orphan, whichever writes the record last", async () => {
  await using rig = await throughProxy();
  const { cluster, direct, proxy } = rig;
  const both = [anchor, configMap("x")];
  await apply(direct, both, { prune });
  const meanwhile = (input) => async () => void await apply(direct, input, { prune });
  proxy.intercept = once(({ method }) => method === "PATCH", meanwhile(both));
  await apply(cluster, anchor, { prune });
  assert.deepEqual(await recorded(direct), ["anchor", "x"]);

  await remove(direct, "cm/x");
  proxy.intercept = once(({ method }) => method === "POST", meanwhile(anchor));
  await apply(cluster, both, { prune });
  assert.deepEqual(await recorded(direct), ["anchor", "x"]);
});

Deno.test("an unserved kind fails alone with continueOnError, and otherwise names that option", async () => {
  const cluster = await sandbox.namespace();
  const input = [instance("later.test"), deployment("operator")];
  await assert.rejects(
    apply(cluster, input),
    (error) => error instanceof InputError && error.message.includes("--continue-on-error"),
  );
  for (const dryRun of [true, false]) {
    const error = await failureOf(apply(cluster, input, { continueOnError: true, prune, dryRun }));
    assert.deepEqual(actions(error.report), ["failed", "created"]);
    assert.match(error.message, /no kind "Thing" in later.test/);
  }
  await apply(cluster, crd("Thing", "later.test"));
  const report = await eventually(() => apply(cluster, input, { prune }));
  assert.deepEqual(actions(report), ["created", "unchanged"]);
});

Deno.test("remove takes an object with no CRD as gone, and a misspelt built-in kind as a mistake", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [anchor, configMap("other")]);
  const report = await remove(cluster, [instance("never.test"), anchor], { wait: true });
  assert.deepEqual(actions(report), ["unchanged", "deleted"]);
  const input = [{ ...deployment("web"), kind: "Deploymnet" }, configMap("other")];
  await assert.rejects(remove(cluster, input), InputError);
  const error = await failureOf(remove(cluster, input, { continueOnError: true }));
  assert.deepEqual(actions(error.report), ["failed", "deleted"]);
});

function guard(namespace, webhook) {
  // Nothing listens on a port that has just been closed.
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    metadata: { name: namespace },
    webhooks: [{
      name: "guard.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { url: `https://127.0.0.1:${listener.addr.port}` },
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
      rules: [{
        apiGroups: [""],
        apiVersions: ["v1"],
        operations: ["CREATE", "UPDATE"],
        resources: ["configmaps"],
      }],
      ...webhook,
    }],
  };
}

Deno.test("a webhook that is down does not keep the input from relaxing it", async () => {
  const blocked = async () => {
    const cluster = await sandbox.namespace();
    await apply(cluster, [anchor, guard(cluster.namespace)], { prune });
    const probe = { method: "POST", query: { dryRun: "All" }, body: configMap("probe") };
    const path = `/api/v1/namespaces/${cluster.namespace}/configmaps`;
    await eventually(() => assert.rejects(cluster.request(path, probe), /failed calling webhook/));
    return cluster;
  };
  const edited = configMap("anchor", { key: "new" });
  // The second input must first change the set's record, which the webhook guards too.
  const relaxing = [[edited], [edited, configMap("added")]].map(async (input) => {
    const cluster = await blocked();
    const relaxed = guard(cluster.namespace, { failurePolicy: "Ignore" });
    const report = await apply(cluster, [relaxed, ...input], { prune });
    assert.deepEqual(actions(report).slice(0, 2), ["updated", "updated"]);
  });
  const dropping = blocked().then(async (cluster) => {
    const { message } = await failureOf(apply(cluster, edited, { prune }));
    assert.match(message, /ValidatingWebhookConfiguration \S+ refuses it, and is due for pruning/);
  });
  await Promise.all([...relaxing, dropping]);
});

Deno.test("a refused node port is traced to the member due for pruning that holds it", async () => {
  const cluster = await sandbox.namespace();
  const spec = { type: "NodePort", ports: [{ port: 80, nodePort: 30099 }] };
  await apply(cluster, service("old", spec), { prune });
  const { message, cause } = await failureOf(apply(cluster, service("new", spec), { prune }));
  assert.match(message, /Service \S+\/old holds node port 30099, and is due for pruning/);
  assert.equal(cause.status, 422);
});

Deno.test("an object given twice is applied once, unless the two differ", async () => {
  const cluster = await sandbox.namespace();
  const placed = configMap("anchor", undefined, { namespace: cluster.namespace });
  assert.deepEqual(actions(await apply(cluster, [anchor, placed])), ["created"]);
  await assert.rejects(apply(cluster, [anchor, configMap("anchor", {})]), /given twice/);
});

Deno.test("diff -o name lists only what would change, and delete reports only its progress", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, anchor);
  const stdin = [anchor, configMap("new")].map((one) => JSON.stringify(one)).join("\n");
  const common = ["-n", cluster.namespace, "-f", "-"];
  const diff = await sandbox.keelson(["diff", "-o", "name", ...common], { stdin });
  assert.deepEqual([diff.code, diff.stdout], [1, "configmap/new\n"]);
  const { stderr } = await sandbox.keelson(["delete", ...common], { stdin, check: true });
  assert.doesNotMatch(stderr, /Waiting/);
});
