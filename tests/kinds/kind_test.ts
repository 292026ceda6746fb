import assert from "node:assert/strict";
import { toSelection } from "../../lib/cluster/target.ts";
import { Deployment } from "../../lib/kinds/mod.ts";
import { runDeno } from "../support/process.ts";

const type = { apiVersion: "apps/v1", kind: "Deployment" };

Deno.test("calling a kind gives a plain manifest, and leaves its argument alone", () => {
  const fields = Object.freeze({ metadata: { name: "web" }, kind: undefined });
  assert.deepEqual(
    Object.entries(Deployment(fields)),
    Object.entries({ ...type, metadata: fields.metadata }),
  );
  assert.deepEqual(Deployment({ ...type, metadata: {} }), { ...type, metadata: {} });
});

Deno.test("a kind, one name and a filter are targets", () => {
  assert.deepEqual(toSelection(Deployment), type);
  assert.deepEqual(toSelection(Deployment.named("web")), { ...type, name: "web" });
  assert.deepEqual(Deployment.named("a", { namespace: "b" }), {
    ...type,
    name: "a",
    namespace: "b",
  });
  assert.deepEqual(["a", "b"].map((name) => Deployment.named(name)).map(({ name }) => name), [
    "a",
    "b",
  ]);
  const filter = { labelSelector: { app: "web" }, fieldSelector: "a=b", namespace: "shop" };
  assert.deepEqual(toSelection(Deployment.where(filter)), { ...type, ...filter });
});

Deno.test("with no type check, a slip is refused and never means every object", () => {
  const slips = [
    [() => Deployment.named(undefined), /name: expected text/],
    [() => Deployment.named(""), /not empty/],
    [() => Deployment.named("web", "shop"), /expected a map/],
    [() => Deployment.named("web", { kind: "Secret" }), /Unknown option "kind"/],
    [() => Deployment.where("app=web"), /expected a map/],
    [() => Deployment.where(), /expected a map/],
    [() => Deployment.where({ labelSelecter: "a" }), /did you mean "labelSelector"/],
    [() => Deployment.where({ name: "web" }), /use named/],
    [() => Deployment.where({ allNamespaces: true }), /belongs in the options/],
    [() => Deployment.where({ dryRun: true }), /belongs in the options/],
    [() => Deployment.named("web", { timeout: "1m" }), /belongs in the options/],
    [() => Deployment.named("web", { labelSelector: "a" }), /use where/],
    [() => Deployment("web"), /Cannot make a Deployment: expected a map, received/],
    [() => Deployment({ kind: "Service" }), /the kind "Service": expected Deployment/],
    [() => Deployment({ apiVersion: "v1" }), /the apiVersion "v1": expected apps\/v1/],
  ];
  for (const [slip, message] of slips) assert.throws(slip, { name: "InputError", message });
});

Deno.test("the kinds load no dependency and need no permission", async () => {
  const stdin = `import { Pod } from "@keelson/keelson/kinds";
    console.log(Pod({ metadata: { name: "a" } }).kind, Pod.named("a").name, Pod.where({}).kind);`;
  const { stdout } = await runDeno(["run", "--no-prompt", "-"], { stdin, check: true });
  assert.equal(stdout, "Pod a Pod\n");

  const graph = JSON.parse((await runDeno(["info", "--json", "lib/kinds/mod.ts"])).stdout);
  const modules = new Map(graph.modules.map((module) => [module.specifier, module]));
  const loaded = new Set(graph.roots);
  for (const specifier of loaded) {
    for (const { code } of modules.get(specifier)?.dependencies ?? []) {
      if (code) loaded.add(code.specifier);
    }
  }
  assert(loaded.size > 5);
  assert.deepEqual([...loaded].filter((specifier) => !specifier.startsWith("file:")), []);
});
