// `deno run` checks no types, so a misspelt or misplaced option must be refused when it is met.
import assert from "node:assert/strict";
import { startSandbox } from "../../lib/sandbox/mod.ts";
import * as keelson from "../../mod.ts";
import { configMap } from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox({ controllers: false });

const WITHOUT_OPTIONS = [
  "appendHash",
  "computeApplyPatch",
  "formatDiff",
  "formatRef",
  "parseQuantity",
  "parseDocuments",
  "progressListener",
  "readiness",
  "saveSchemas",
  "secretText",
  "stringifyJson",
  "threeWayMerge",
  "toYaml",
  "vmToInstance",
];

/** By export: its arguments, ending with sound options. */
function soundCalls(cluster, { kubeconfig, server }) {
  const place = { project: "shop", location: "us-east1", cluster: "main" };
  const endpoints = { container: server, compute: server };
  const google = { ...place, endpoints, credentials: { accessToken: "unused" } };
  const gke = keelson.connectGke(google);
  const release = { deploymentType: "origin", version: "3.11" };
  const common = { deployment_type: "origin", short_version: "3.11" };
  const facts = { openshift: { master: {}, common } };
  const vm = keelson.buildVm({ name: "web", image: "fedora" });
  const all = (names, ...args) => Object.fromEntries(names.split(" ").map((name) => [name, args]));
  return {
    connect: [{ kubeconfig }],
    ...all("get list watch waitFor remove restart rollback", cluster, "deploy/web", {}),
    ...all("readLogs followLogs", cluster, "pod/web", {}),
    exec: [cluster, "web", ["ls"], {}],
    ...all("copyFrom copyTo", cluster, "web", "a", "b", {}),
    portForward: [cluster, "web", 80, {}],
    ...all("cordon uncordon drain", cluster, "node-1", {}),
    ...all("startVm stopVm restartVm pauseVm unpauseVm migrateVm", cluster, "web", {}),
    apply: [cluster, configMap("web"), {}],
    revert: [cluster, { changed: false, results: [], durationMs: 0 }, {}],
    ...all("removeSet releaseHistory rollbackRelease", cluster, "web", {}),
    release: [cluster, "web", configMap("web"), {}],
    patch: [cluster, "deploy/web", {}, {}],
    update: [cluster, "deploy/web", () => {}, {}],
    ...all("label annotate setImage", cluster, "deploy/web", { main: "app" }, {}),
    scale: [cluster, "deploy/web", 1, {}],
    taint: [cluster, "node-1", "a=b:NoSchedule", {}],
    runJob: [cluster, "cronjob/backup", {}],
    withLock: [cluster, "web", () => {}, {}],
    canI: [cluster, "get", "pods", {}],
    buildCronJob: [{ name: "web", schedule: "@daily", image: "web" }],
    loadChart: [cluster, "web", "./chart", {}],
    pullSchemas: [cluster, {}],
    parseManifests: ["", {}],
    generateKinds: [[], {}],
    formatReport: [{ changed: false, dryRun: false, results: [] }, {}],
    exportable: [configMap("web"), {}],
    validateManifests: [configMap("web"), {}],
    ...all("loadManifests loadSchemas loadNodePools", kubeconfig, {}),
    ...all("buildConfigMap buildSecret buildVm", { name: "web" }),
    ...all("vmToPool vmToReplicaSet", vm, { replicas: 1 }),
    wrapInTemplate: [vm, "web", {}],
    processTemplate: [keelson.wrapInTemplate(vm, "web"), {}],
    ...all("schedulerPolicy schedulerPredicates schedulerPriorities", release),
    ...all("schedulerPolicyFromFacts schedulerPredicatesFromFacts", facts, {}),
    schedulerPrioritiesFromFacts: [facts, {}],
    schedulerProfile: ["NoScoring", {}],
    convertSchedulerPolicy: [keelson.schedulerPolicy(release), { drop: ["Region"] }],
    connectGke: [google],
    planNodePool: [undefined, { name: "web" }, {}],
    applyNodePool: [gke, { name: "web" }, {}],
    applyNodePools: [gke, [{ name: "web" }], {}],
    ...all("getNodePool removeNodePool", gke, "web", {}),
    listNodePools: [gke, {}],
    replaceNodePool: [gke, cluster, "web", { name: "web-2" }, {}],
    resizeNodePool: [gke, "web", 1, {}],
  };
}

Deno.test("every function refuses an option that it does not know, before any request", async () => {
  await using proxy = await startProxy(sandbox);
  using cluster = await keelson.connect({ kubeconfig: proxy.kubeconfig });
  const calls = soundCalls(cluster, { kubeconfig: proxy.kubeconfig, server: cluster.server });
  const functions = Object.keys(keelson).filter((name) => !name.endsWith("Error"));
  assert.deepEqual([...Object.keys(calls), ...WITHOUT_OPTIONS].sort(), functions.sort());

  const lenient = [];
  for (const [name, args] of Object.entries(calls)) {
    try {
      const answer = await keelson[name](...args.with(-1, { ...args.at(-1), misspelt: true }));
      await answer?.next?.();
      lenient.push(name);
    } catch (error) {
      const isRefusal = error instanceof keelson.InputError && error.message.includes("misspelt");
      if (!isRefusal) lenient.push(`${name}: ${error.message}`);
    }
  }
  assert.deepEqual(lenient, []);
  assert.deepEqual(proxy.requests, []);
  await assert.rejects(startSandbox({ node: [] }), /Unknown option "node".*nodes/);
});

Deno.test("connect() does not take an empty name for the default", async () => {
  for (const name of ["context", "namespace"]) {
    const options = { kubeconfig: sandbox.kubeconfig, [name]: "" };
    await assert.rejects(keelson.connect(options), new RegExp(`${name}.*text that is not empty`));
  }
});

Deno.test("a raw request does not pass for a dry run", async () => {
  const cluster = await sandbox.namespace();
  await keelson.apply(cluster, configMap("web"));
  const path = `/api/v1/namespaces/${cluster.namespace}/configmaps/web`;
  await assert.rejects(cluster.request(path, { method: "DELETE", dryRun: true }), /query/);
  await cluster.request(path, { method: "DELETE", query: { dryRun: "All" } });
  assert.equal((await keelson.get(cluster, "cm/web")).metadata.name, "web");
});

Deno.test("options that are no plain map are refused, and nothing is written", async () => {
  const cluster = await sandbox.namespace();
  const dryRun = { dryRun: true };
  const slips = [
    Promise.resolve(dryRun),
    true,
    1,
    [dryRun],
    () => dryRun,
    new Map([["dryRun", true]]),
  ];
  for (const options of [...slips, Object.create(dryRun), "dryRun", null, false]) {
    await assert.rejects(keelson.apply(cluster, configMap("web"), options), keelson.InputError);
  }
  assert.equal(await keelson.get(cluster, "cm/web"), undefined);
  assert.throws(() => ["", ""].map(keelson.parseManifests), /expected a map, received a number/);
});

Deno.test("the text false does not pass for consent", async () => {
  const cluster = await sandbox.namespace();
  await keelson.apply(cluster, configMap("web"));
  const calls = {
    all: (options) => keelson.remove(cluster, "cm", options),
    recreate: (options) => keelson.apply(cluster, configMap("web"), options),
    dryRun: (options) => keelson.patch(cluster, "cm/web", {}, options),
    allNamespaces: (options) => keelson.list(cluster, "cm", options),
    recursive: (options) => keelson.loadManifests("examples", options),
  };
  for (const [name, call] of Object.entries(calls)) {
    const message = `Cannot use ${name}: expected true or false, received text`;
    await assert.rejects(call({ [name]: "false" }), { name: "InputError", message });
  }
  assert.equal((await keelson.get(cluster, "cm/web")).metadata.name, "web");
});
