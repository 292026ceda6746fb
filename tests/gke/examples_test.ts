import assert from "node:assert/strict";
import { apply, list, remove } from "../../mod.ts";
import { runDeno } from "../support/process.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { confinedArgs, confinedEnv } from "./programs.ts";
import { startGke } from "./stand_in.ts";

const POOL = "cloud.google.com/gke-nodepool";
const sandbox = useSandbox({
  nodes: ["old", "new"].map((name) => ({ name, labels: { [POOL]: name } })),
});

async function runExample(standIn, name, ...args) {
  using folder = tempFolder({ "gke.json": JSON.stringify(standIn.options) });
  const program = confinedArgs(`examples/${name}.ts`, ["-E", "-R", "-S"]);
  const env = confinedEnv(standIn, { KUBECONFIG: sandbox.kubeconfig });
  return await runDeno([...program, folder.join("gke.json"), ...args], { env });
}

Deno.test("night_pool.ts empties a pool at night, once, and fills it by day", async () => {
  await using standIn = await startGke("us-central1");
  standIn.seed({ name: "batch", initialNodeCount: 3 });
  for (
    const [hour, size, stdout] of [
      ["22", 0, "batch: Change nodeCount from 3 to 0\n"],
      ["3", 0, ""],
      ["8", 3, "batch: Change nodeCount from 0 to 3\n"],
    ]
  ) {
    const output = await runExample(standIn, "night_pool", "batch", hour);
    assert.deepEqual(output, { code: 0, stdout, stderr: "" });
    assert.deepEqual(standIn.sizes("batch"), [size, size, size]);
  }
});

Deno.test("retire_pool.ts deletes a pool only once its pods have moved", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "old", autoscaling: { enabled: true, maxNodeCount: 3 } });
  const { cluster } = sandbox;
  const labels = { app: "web" };
  const spec = { containers: [{ name: "web", image: "web" }] };
  const bare = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "bare" },
    spec: { ...spec, nodeName: "old" },
  };
  await sandbox.kubectl(["cordon", "new"], { check: true });
  await apply(cluster, [bare, {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: {
      replicas: 2,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec },
    },
  }], { wait: true });
  await sandbox.kubectl(["uncordon", "new"], { check: true });
  const onOld = () => list(cluster, { kind: "Pod", fieldSelector: "spec.nodeName=old" });
  assert.equal((await onOld()).length, 3);

  const refused = await runExample(standIn, "retire_pool", "old");
  assert.match(refused.stderr, /Pod default\/bare/);
  assert.deepEqual(standIn.writes, ["setAutoscaling"]);

  await remove(cluster, bare, { wait: true });
  const retired = await runExample(standIn, "retire_pool", "old");
  assert.equal(retired.stdout, "Retired old\n", retired.stderr);
  assert.deepEqual([await onOld(), standIn.writes], [[], ["setAutoscaling", "delete"]]);

  await remove(cluster, "node/old");
  assert.equal((await runExample(standIn, "retire_pool", "old")).stdout, "There is no pool old\n");
});

Deno.test("retire_pool.ts does not delete a pool whose nodes are in another cluster", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "elsewhere", initialNodeCount: 2 });
  const { stderr } = await runExample(standIn, "retire_pool", "elsewhere");
  assert.match(stderr, /the cluster of KUBECONFIG has none of them/);
  assert.deepEqual(standIn.writes, []);
});
