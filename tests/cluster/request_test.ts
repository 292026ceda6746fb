import assert from "node:assert/strict";
import { toApiError } from "../../lib/cluster/refusal.ts";
import {
  apply,
  CancelledError,
  connect,
  ConnectionError,
  get,
  patch,
  TimeoutError,
} from "../../mod.ts";
import { configMap } from "../support/objects.ts";
import { runDeno, scriptArgs } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox({ controllers: false });

const REFUSALS = [
  // [what the first try meets, whether a GET is repeated, whether a POST is]
  [{ status: 429, headers: { "retry-after": "0" } }, true, true],
  [{ status: 503, headers: { "retry-after": "0" } }, true, true],
  [{ status: 503 }, true, false],
  [{ status: 500, body: "plain text" }, true, false],
  ["reset", true, false],
  [{ status: 400 }, false, false],
  [{ status: 403 }, false, false],
  [{ status: 422 }, false, false],
  [
    {
      status: 429,
      body: { kind: "Status", details: { causes: [{ reason: "DisruptionBudget" }] } },
    },
    false,
    false,
  ],
];

Deno.test("a request is sent again only where that is safe", async () => {
  await using proxy = await startProxy(sandbox);
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  for (const [fault, ...repeats] of REFUSALS) {
    for (const [i, method] of ["GET", "POST"].entries()) {
      proxy.requests.length = 0;
      proxy.intercept = () => proxy.requests.length === 1 ? fault : { status: 200 };
      const succeeded = await cluster.request("/any", { method }).then(() => true, () => false);
      assert.deepEqual(
        [succeeded, proxy.requests.length],
        [repeats[i], repeats[i] ? 2 : 1],
        JSON.stringify([method, fault]),
      );
    }
  }
});

Deno.test("a retry comes no sooner than Retry-After, and the deadline still holds", async () => {
  await using proxy = await startProxy(sandbox, {
    intercept: () => ({ status: 429, headers: { "retry-after": "600" } }),
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, timeout: "2s" });
  const delays = [];
  await assert.rejects(
    cluster.request("/version", { onEvent: (event) => delays.push(event.delayMs) }),
    TimeoutError,
  );
  assert.deepEqual(delays, [600_000]);
});

Deno.test("a JSON patch with no test is not repeated after a lost reply", async () => {
  const direct = await sandbox.namespace();
  await apply(direct, configMap("a", {}, { finalizers: ["example.com/a"] }));
  await using proxy = await startProxy(sandbox, {
    intercept: ({ method }) => method === "PATCH" ? "drop-reply" : "pass",
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: direct.namespace });
  const append = [{ op: "add", path: "/metadata/finalizers/-", value: "example.com/b" }];
  await assert.rejects(patch(cluster, "cm/a", append, { type: "json" }), ConnectionError);
  assert.deepEqual((await get(direct, "cm/a")).metadata.finalizers, [
    "example.com/a",
    "example.com/b",
  ]);
});

Deno.test("a reply that never comes, or never ends, is given up on", async () => {
  for (const fault of ["hang", "freeze"]) {
    await using proxy = await startProxy(sandbox, { intercept: () => fault });
    using cluster = await connect({ kubeconfig: proxy.kubeconfig });
    await assert.rejects(
      cluster.request("/version", { timeout: 300, retry: "never" }),
      /No reply from .* within 300ms/,
    );
    await assert.rejects(
      cluster.request("/version", { signal: AbortSignal.timeout(300) }),
      CancelledError,
    );
  }
});

Deno.test("a 404 for a kind that is no longer served does not pass for a missing object", async () => {
  await using proxy = await startProxy(sandbox, {
    intercept: ({ path }) =>
      path.endsWith("/configmaps/a") ? { status: 404, body: "404 page not found" } : "pass",
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  await assert.rejects(get(cluster, "cm/a"), /404 page not found/);
});

Deno.test("a server that is not Kubernetes is named as such", async () => {
  await using proxy = await startProxy(sandbox, {
    intercept: () => ({ status: 200, body: "<html>" }),
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  await assert.rejects(get(cluster, "cm/a"), /does not answer as a Kubernetes API server/);
});

Deno.test("a refusal keeps its reason and drops the object that it echoes", () => {
  const echo = JSON.stringify(JSON.stringify({ data: { a: "b: c], ".repeat(30) } }));
  const said = (message, context) =>
    toApiError(422, { kind: "Status", reason: "Invalid", message }, context).message;
  assert.equal(
    said(`patch: Invalid value: ${echo}: unknown field "x"`),
    'Invalid (422): patch: Invalid value: unknown field "x"',
  );
  assert.equal(
    said("spec.replicas: Invalid value: -1: too low"),
    "Invalid (422): spec.replicas: Invalid value: -1: too low",
  );
  assert.equal(
    said('data[k]: Invalid value: "pin": no', { aboutSecret: true }),
    "Invalid (422): data[k]: Invalid value: no",
  );
});

Deno.test("a script that never disposes of its connection still exits", async () => {
  using folder = tempFolder({
    "script.ts": `import { connect, get } from "@keelson/keelson";
      const cluster = await connect({ timeout: "1h", handleSignals: true });
      console.log((await get(cluster, "ns/default")).status.phase);`,
  });
  const { stdout } = await runDeno(scriptArgs(folder.join("script.ts")), {
    env: { KUBECONFIG: sandbox.kubeconfig },
    check: true,
  });
  assert.equal(stdout, "Active\n");
});
