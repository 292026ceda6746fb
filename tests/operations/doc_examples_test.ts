// The examples that `deno test --doc` must skip, because they need a server or a file.
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { apply, pullSchemas, saveSchemas, toYaml } from "../../mod.ts";
import { startGke } from "../gke/stand_in.ts";
import { SMALL_CRDS, StandIn, vm } from "../kubevirt/lifecycle_stand_in.ts";
import { configMap, deployment, job } from "../support/objects.ts";
import { ROOT, runDeno } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox({ nodes: [{ name: "node-1" }, { name: "b", labels: { pool: "old" } }] });

function examplesIn(...patterns) {
  return patterns.flatMap((pattern) => globSync(pattern, { cwd: ROOT }).sort()).flatMap((file) =>
    [...Deno.readTextFileSync(join(ROOT, file)).matchAll(/```ts ignore\n([^]*?) \* ```/g)]
      .map(([, code]) => code.replace(/^ \* ?/gm, ""))
  );
}

/** Type-checks and runs each in turn. Whatever they ask for, they reach only the given servers. */
async function runExamples(examples, { cluster = {}, gke = {}, folder }) {
  const library = JSON.stringify(pathToFileURL(join(ROOT, "mod.ts")).href);
  folder.write(
    "keelson.ts",
    `import * as real from ${library};
    export * from ${library};
    export const connect: typeof real.connect = () => real.connect(${JSON.stringify(cluster)});
    export const connectGke: typeof real.connectGke = () =>
      real.connectGke(JSON.parse(${JSON.stringify(JSON.stringify(gke))}));`,
  );
  const imports = examples.map((code, i) => {
    folder.write(`${i}.ts`, code.replace(/"@keelson\/keelson(\/gke)?"/g, '"./keelson.ts"'));
    return `await import("./${i}.ts");`;
  });
  assert(imports.length > 0);
  const main = folder.write("main.ts", imports.join("\n"));
  const flags = ["--check", "--no-prompt", "-ERWS", "--allow-net=127.0.0.1"];
  const config = ["--config", join(ROOT, "deno.json")];
  await runDeno(["run", ...flags, ...config, main], { cwd: folder.path, check: true });
}

Deno.test("the examples of operations and validation run", async () => {
  const cluster = await sandbox.namespace();
  const spec = { schedule: "0 0 1 1 *", suspend: true, jobTemplate: { spec: job("a").spec } };
  const backup = { apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "backup" }, spec };
  await apply(cluster, [deployment("web"), backup], { wait: true });
  await using proxy = await startProxy(sandbox, {
    intercept: ({ path }) => path.endsWith("/log") ? { status: 200, body: "listening\n" } : "pass",
  });
  const settings = toYaml(configMap("settings"));
  using folder = tempFolder({ "settings.yaml": settings, "deploy/settings.yaml": settings });
  await saveSchemas(folder.join("schemas.json"), await pullSchemas(cluster));
  await runExamples(
    examplesIn("lib/operations/*.ts", "lib/containers/logs.ts", "lib/validation/*.ts")
      // Replacing a pool needs nodes that GKE's stand-in adds, as in tests/gke/replace_test.ts.
      .filter((code) => !code.includes("replaceNodePool")),
    {
      cluster: { kubeconfig: proxy.kubeconfig, namespace: cluster.namespace },
      folder,
    },
  );
});

Deno.test("the examples of a VM's lifecycle run", async () => {
  await apply(sandbox.cluster, SMALL_CRDS);
  await using standIn = await StandIn.start(sandbox, vm("web", "Always", {}, { hours: "office" }));
  standIn.run();
  using folder = tempFolder();
  await runExamples(examplesIn("lib/kubevirt/lifecycle/*.ts"), {
    cluster: { kubeconfig: standIn.proxy.kubeconfig, namespace: standIn.cluster.namespace },
    folder,
  });
  assert.deepEqual(standIn.done, ["pause", "unpause", "restart", "stop"]);
  assert.equal((await standIn.list("migration")).length, 1);
});

Deno.test("the examples of node pools run", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "batch", initialNodeCount: 1 });
  using folder = tempFolder({ "pools.yaml": "name: workers\nnodeCount: 1\n" });
  await runExamples(examplesIn("lib/gke/*.ts"), { gke: standIn.options, folder });
  assert.deepEqual(standIn.writes, ["create", "create", "setSize", "delete"]);
});
