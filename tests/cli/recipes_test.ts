// The scripts of docs/guides/recipes.md, as they stand there.
import assert from "node:assert/strict";
import { join } from "node:path";
import { apply, get, list, loadManifests } from "../../mod.ts";
import { actions, configMap, deployment, secret, service } from "../support/objects.ts";
import { ROOT, runDeno, scriptArgs } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox();
const page = Deno.readTextFileSync(join(ROOT, "docs/guides/recipes.md"));
const RECIPES = Object.fromEntries(
  [...page.matchAll(/^## (\w+)[^]*?```ts\n([^]*?)```/gm)].map(([, word, code]) => [word, code]),
);

const namespace = (name, labels = {}) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, labels },
});

/** Runs the recipe whose heading starts with `word`, in `folder`. */
function cook(word, folder, { args = [], prelude = "", ...options } = {}) {
  const script = folder.write("recipe.ts", prelude + RECIPES[word]);
  const env = { KUBECONFIG: sandbox.kubeconfig };
  return runDeno([...scriptArgs(script), ...args], {
    cwd: folder.path,
    check: true,
    env,
    ...options,
  });
}

async function openShop() {
  const web = deployment("web", { replicas: 2 });
  web.spec.template.spec.initContainers = [{ name: "setup", image: "setup:1" }];
  const objects = [web, service("web", { type: "NodePort" }), configMap("settings"), secret("key")];
  await apply(sandbox.cluster, [namespace("shop"), ...objects], { namespace: "shop", wait: true });
}

Deno.test("every recipe is short, passes the type check and is run below", async () => {
  const source = Deno.readTextFileSync(new URL(import.meta.url));
  using folder = tempFolder();
  const files = Object.entries(RECIPES).map(([word, code]) => {
    assert(code.split("\n").length <= 14 && source.includes(`cook("${word}"`), word);
    return folder.write(`${word}.ts`, code);
  });
  assert.equal(files.length, page.match(/^## /gm).length);
  await runDeno(["check", "--config", join(ROOT, "deno.json"), ...files], { check: true });
});

Deno.test("only previews that are over a week old expire", async () => {
  await apply(sandbox.cluster, [namespace("pr-1", { preview: "true" }), namespace("kept")]);
  using folder = tempFolder();
  const after = (days) => `const now = Date.now; Date.now = () => now() + ${days * 86_400_000};\n`;
  assert.equal((await cook("Expire", folder, { prelude: after(6) })).stdout, "");
  const { stdout } = await cook("Expire", folder, { prelude: after(8) });
  assert.match(stdout, /^deleted {4}Namespace pr-1\n1 deleted in \S+\n$/);
});

Deno.test("a Secret is copied to each team without its owner, and its value is not printed", async () => {
  const { cluster } = sandbox;
  const teams = ["red", "blue"].map((team) => namespace(team, { team }));
  const { results } = await apply(cluster, [namespace("platform"), ...teams]);
  const registry = secret("registry", { token: "hunter2" });
  const { uid } = results[0].object.metadata;
  registry.metadata.ownerReferences = [{
    apiVersion: "v1",
    kind: "Namespace",
    name: "platform",
    uid,
  }];
  await apply(cluster, registry, { namespace: "platform" });
  using folder = tempFolder();
  const { stdout } = await cook("Copy", folder);
  assert.match(
    stdout,
    /^created {4}Secret blue\/registry\ncreated {4}Secret red\/registry\n2 cr.*\n$/,
  );
  const { data, metadata } = await get(cluster, "secret/registry", { namespace: "red" });
  assert.deepEqual([atob(data.token), metadata.ownerReferences], ["hunter2", undefined]);
  assert.match((await cook("Copy", folder)).stdout, /^2 unchanged/m);
});

Deno.test("images are counted, those of init containers too", async () => {
  await openShop();
  using folder = tempFolder();
  assert.equal((await cook("List", folder)).stdout, "2\tsetup:1\n2\tapp:1\n");
});

Deno.test("a backup restores to another namespace, and then repeats as unchanged", async () => {
  await openShop();
  await apply(sandbox.cluster, configMap("kept"), { namespace: "shop", prune: "shop" });
  using folder = tempFolder();
  await cook("Back", folder);
  const copy = await sandbox.namespace();
  const backup = await loadManifests(folder.join("shop.yaml"));
  await apply(copy, backup, { wait: true, prune: "shop" });
  assert.deepEqual(
    actions(await apply(copy, backup, { prune: "shop" })),
    backup.map(() => "unchanged"),
  );
  assert.equal((await list(copy, "pods")).length, 2);
  assert.equal((await get(copy, "secret/key")).data.key, btoa("value"));
});

Deno.test("a job on several clusters goes on when one fails", async () => {
  const clusters = [await sandbox.namespace(), await sandbox.namespace()];
  await apply(clusters[1], deployment("web"));
  const config = JSON.parse(await Deno.readTextFile(sandbox.kubeconfig));
  config.contexts.push(...["empty", "eu"].map((name, i) => ({
    name,
    context: { ...config.contexts[0].context, namespace: clusters[i].namespace },
  })));
  using folder = tempFolder({ config: JSON.stringify(config) });
  const env = { KUBECONFIG: folder.join("config") };
  const { code, stdout } = await cook("Do", folder, { args: ["empty", "eu"], env, check: false });
  assert.equal(code, 1);
  assert.match(stdout, /^empty: ReportError: .*web/m);
  assert.match(stdout, /^eu: updated {4}Deployment \S+\/web\neu: 1 updated/m);
  assert.equal(
    (await get(clusters[1], "deploy/web")).spec.template.spec.containers[0].image,
    "web:2",
  );
});

Deno.test("a Secret is read once it has its value", async () => {
  await openShop();
  await apply(sandbox.cluster, secret("db", {}), { namespace: "shop" });
  const watching = Promise.withResolvers();
  await using proxy = await startProxy(sandbox, {
    intercept: ({ query }) => {
      if (query.watch) watching.resolve();
      return "pass";
    },
  });
  using folder = tempFolder();
  const done = cook("Wait", folder, { env: { KUBECONFIG: proxy.kubeconfig } });
  await Promise.race([watching.promise, done]);
  await apply(sandbox.cluster, secret("db", { password: "größe" }), { namespace: "shop" });
  await done;
  assert.equal(await Deno.readTextFile(folder.join("password")), "größe");
});
