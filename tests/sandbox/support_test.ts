import assert from "node:assert/strict";
import { connect } from "../../lib/cluster/connect.ts";
import { get } from "../../lib/cluster/get.ts";
import { list } from "../../lib/cluster/list.ts";
import { ConnectionError, TimeoutError } from "../../lib/core/errors.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox({ controllers: false });

Deno.test("a sandbox without controllers has no node", async () => {
  assert.deepEqual(await list(sandbox.cluster, "nodes"), []);
});

Deno.test("an account may do only what its rules allow, through the proxy too", async () => {
  const { namespace } = await sandbox.namespace();
  const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["list"] }];
  await using proxy = await startProxy(await sandbox.account(namespace, rules));
  await using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  assert.deepEqual(await list(cluster, "pods"), []);
  await assert.rejects(list(cluster, "secrets"), { status: 403 });
});

Deno.test("the proxy records requests under a path prefix, and injects faults", async () => {
  const direct = await sandbox.namespace();
  await using proxy = await startProxy(sandbox.running, { pathPrefix: "/k8s/c-1" });
  await using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  const path = `/api/v1/namespaces/${direct.namespace}/configmaps`;
  const create = (name: string, timeout = "30s") =>
    cluster.request(path, {
      method: "POST",
      body: { metadata: { name } },
      retry: "never",
      timeout,
    });

  await create("passed");
  const seen = proxy.requests.map(({ method, path, body, status }) => [method, path, body, status]);
  assert.deepEqual(seen, [["POST", path, { metadata: { name: "passed" } }, 201]]);

  proxy.intercept = () => ({ status: 503, body: "Busy" });
  await assert.rejects(create("answered"), { status: 503 });
  proxy.intercept = () => "reset";
  await assert.rejects(create("reset"), ConnectionError);
  proxy.intercept = () => "hang";
  await assert.rejects(create("hung", "200ms"), ConnectionError);
  proxy.intercept = () => "drop-reply";
  await assert.rejects(create("dropped"), ConnectionError);
  const names = (await list(direct, "configmaps")).map(({ metadata }) => metadata.name);
  assert.deepEqual(names, ["dropped", "passed"]);
});

Deno.test("the proxy streams a watch until it is frozen", async () => {
  const direct = await sandbox.namespace();
  const path = `/api/v1/namespaces/${direct.namespace}/configmaps`;
  const create = (name: string) =>
    direct.request(path, { method: "POST", body: { metadata: { name } } });
  await using proxy = await startProxy(sandbox.running);
  await using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  const stop = new AbortController();
  const stream = cluster.stream(path, { query: { watch: true }, signal: stop.signal });
  const pieces = stream[Symbol.asyncIterator]();

  await create("first");
  assert.match((await pieces.next()).value, /"first"/);
  proxy.requests[0]!.freeze();
  await create("second");
  assert(await get(cluster, `cm/second`, { namespace: direct.namespace }));
  setTimeout(() => stop.abort(new TimeoutError("Silent")), 200);
  await assert.rejects(pieces.next(), /Silent/);
});
