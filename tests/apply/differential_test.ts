import assert from "node:assert/strict";
import { apply } from "../../lib/apply/apply.ts";
import type { Cluster } from "../../lib/cluster/cluster.ts";
import { connect } from "../../lib/cluster/connect.ts";
import { get } from "../../lib/cluster/get.ts";
import { patch } from "../../lib/operations/patch.ts";
import { type Fields, LAST_APPLIED, type Manifest } from "../../lib/core/object.ts";
import { contentOf } from "../../lib/merge/diff.ts";
import {
  configMap,
  container,
  deployment,
  env,
  object,
  podOf,
  running,
} from "../merge/fixtures.ts";
import { type Proxy, startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { type Case, OBJECT_CASES } from "./differential_cases.ts";
import { POD_CASES, SIDECAR } from "./differential_pod_cases.ts";

const sandbox = useSandbox({ controllers: false });

type Tool = (cluster: Cluster, manifest: Manifest) => Promise<unknown>;

const keelson: Tool = (cluster, manifest) => apply(cluster, manifest);

function runKubectl(verb: string, cluster: Cluster, manifest: Manifest) {
  const stdin = JSON.stringify(manifest);
  return sandbox.kubectl([verb, "-n", cluster.namespace, "-f", "-"], { stdin, check: true });
}

const kubectl: Tool = (cluster, manifest) => runKubectl("apply", cluster, manifest);

async function read(cluster: Cluster, { kind }: Manifest) {
  return await get(cluster, `${kind}/web`) ?? assert.fail(`There is no ${kind}`);
}

function content(live: Manifest) {
  const { metadata, ...fields } = contentOf(live);
  return { ...fields, metadata: { ...metadata, namespace: undefined } };
}

async function play(tool: Tool, { first, created, foreign, second = first }: Case) {
  const cluster = await sandbox.namespace();
  await (created ? runKubectl("create", cluster, first) : tool(cluster, first));
  if (foreign) {
    await patch(cluster, `${first.kind}/web`, foreign, {
      type: "strategic",
      fieldManager: "other",
    });
  }
  await tool(cluster, second);
  return { cluster, live: await read(cluster, first) };
}

const connectThrough = ({ kubeconfig }: Proxy, { namespace }: Cluster) =>
  connect({ kubeconfig, namespace });

async function assertSettled(direct: Cluster, manifest: Manifest) {
  await using proxy = await startProxy(sandbox.running);
  await using cluster = await connectThrough(proxy, direct);
  const { results } = await apply(cluster, manifest);
  assert.deepEqual(results.map(({ action }) => action), ["unchanged"]);
  assert.deepEqual(proxy.requests.filter(({ method }) => method !== "GET"), []);
}

for (const [name, row] of Object.entries({ ...OBJECT_CASES, ...POD_CASES })) {
  const { look, expected, first, second = first } = row;
  const beside = row.kubectl === "right" ? "as kubectl does" : "where kubectl does not";
  Deno.test(`apply() ${name}, ${beside}`, async () => {
    const ours = await play(keelson, row);
    assert.deepEqual(look(ours.live), expected);
    await assertSettled(ours.cluster, second);

    if (row.kubectl === "right") {
      const theirs = await play(kubectl, row);
      assert.deepEqual(content(ours.live), content(theirs.live));
      await assertSettled(theirs.cluster, second);
    } else {
      const outcome = await play(kubectl, row).then(({ live }) => look(live), (error) => {
        assert.match(error.message, /is invalid|Conflict/);
        return "refused";
      });
      assert.notDeepEqual(outcome, expected);
    }
  });
}

const definition = (description: string) =>
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", {
    metadata: { name: "giants.example.com" },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "Giant", plural: "giants" },
      versions: [{
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", description } },
      }],
    },
  });

Deno.test("apply() writes objects too large for the annotation, where kubectl does not", async () => {
  const cluster = await sandbox.namespace();
  const big = "x".repeat(300_000);
  for (const manifest of [definition(big.slice(30_000)), configMap({ big, dropped: "1" })]) {
    await assert.rejects(kubectl(cluster, manifest), /Too long/);
    assert.equal((await apply(cluster, manifest)).results[0]?.action, "created");
    await assertSettled(cluster, manifest);
  }
  await apply(cluster, configMap({ big }));
  assert.deepEqual(Object.keys((await read(cluster, configMap({}))).data), ["big"]);
});

Deno.test("apply() keeps a sidecar that arrives between its read and its patch", async () => {
  const direct = await sandbox.namespace();
  await apply(direct, deployment());
  await using proxy = await startProxy(sandbox.running);
  await using cluster = await connectThrough(proxy, direct);
  proxy.intercept = async ({ method }) => {
    if (method !== "PATCH") return;
    proxy.intercept = undefined;
    await patch(direct, "deployment/web", SIDECAR, { type: "strategic" });
  };
  await apply(cluster, running({ image: "app:2" }));

  const patches = proxy.requests.filter(({ method }) => method === "PATCH");
  assert.deepEqual(patches.map(({ status }) => status), [409, 200]);
  const { containers } = podOf(await read(direct, deployment()));
  assert.deepEqual(containers.map(({ image }: Fields) => image), ["sidecar:1", "app:2"]);
});

const TAKEOVERS = {
  "apply() takes over from kubectl": [kubectl, keelson],
  "kubectl takes over from apply()": [keelson, kubectl],
} satisfies Record<string, [Tool, Tool]>;

for (const [name, [from, to]] of Object.entries(TAKEOVERS)) {
  Deno.test(`${name} and removes dropped fields`, async () => {
    const full = deployment({
      containers: [container({ env: env("A=<é> B=2"), args: ["-v"] }), { name: "b", image: "b" }],
      nodeSelector: { disk: "ssd" },
    }, { minReadySeconds: 5 });
    full.metadata = { name: "web", labels: { tier: "1" }, annotations: { note: "1" } };
    const trimmed = running({ env: env("A=<é>") });

    const [taken, fresh] = [await sandbox.namespace(), await sandbox.namespace()];
    await from(taken, full);
    await to(taken, trimmed);
    await to(fresh, trimmed);
    assert.deepEqual(content(await read(taken, full)), content(await read(fresh, full)));
  });
}

Deno.test("apply() removes a stringData key that kubectl applied, and the reverse", async () => {
  const secret = (stringData: Fields) => object("v1", "Secret", { stringData });
  for (const [from, to] of Object.values(TAKEOVERS)) {
    const cluster = await sandbox.namespace();
    await from(cluster, secret({ a: "1", b: "2" }));
    await to(cluster, secret({ a: "3" }));
    assert.deepEqual((await read(cluster, secret({}))).data, { a: btoa("3") });
  }
});

Deno.test("apply() and kubectl do not take turns rewriting the annotation", async () => {
  const cluster = await sandbox.namespace();
  const manifest = configMap({ a: "<é>" });
  await apply(cluster, manifest);
  await kubectl(cluster, manifest);
  assert.match((await read(cluster, manifest)).metadata.annotations?.[LAST_APPLIED] ?? "", /\n$/);
  await assertSettled(cluster, manifest);
  assert.match((await runKubectl("apply", cluster, manifest)).stdout, /unchanged/);
});
