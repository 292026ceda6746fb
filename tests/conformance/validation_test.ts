import assert from "node:assert/strict";
import * as fc from "fast-check";
import { describeType } from "../../lib/core/json.ts";
import { parseManifests, pullSchemas, validateManifests } from "../../mod.ts";
import { conformanceTest, readData } from "../support/conformance.ts";
import { TestSandbox } from "../support/sandbox.ts";
import { edited, pathsIn, serverRefusal } from "../validation/server.ts";

// For a wider search: KEELSON_MUTATION_SEEDS=1,2,3
const SEEDS = (Deno.env.get("KEELSON_MUTATION_SEEDS") ?? "1").split(",").map(Number);
const VALUES = ["text", 7, 1.5, true, ["text"], { key: "text" }];

/** A misspelt key or a value of another type, anywhere in any object. */
function mutate(objects, [which, where, how, detail]) {
  // Half fall evenly on objects and half evenly on fields, most of which are in the CRDs.
  const pool = how % 4 < 2 ? objects : objects.filter(({ paths }) => paths.length > 500);
  const { object, paths } = pool[which % pool.length];
  const path = paths[where % paths.length];
  let change;
  const mutant = edited(object, path, (parent, key) => {
    if (how % 2 === 0 && typeof key === "string") {
      const at = detail % key.length;
      change = key.slice(0, at + 1) + key.slice(at);
      parent[change] = parent[key];
      delete parent[key];
    } else {
      const others = VALUES.filter((value) => describeType(value) !== describeType(parent[key]));
      parent[key] = change = others[detail % others.length];
    }
  });
  return { mutant, label: `${object.kind} ${path.join(".")} -> ${JSON.stringify(change)}` };
}

conformanceTest("Argo CD has no finding, and its mutations get the server's verdict", async () => {
  const sandbox = new TestSandbox();
  await sandbox.start({ controllers: false });
  await using _ = { [Symbol.asyncDispose]: () => sandbox.stop() };
  const schemas = await pullSchemas(sandbox.cluster);
  const manifests = parseManifests(await readData("argo-cd/install.yaml.gz"));
  assert.deepEqual(validateManifests(manifests, { schemas }), {
    valid: true,
    checked: 59,
    uncheckedRules: 0,
    findings: [],
  });

  const objects = manifests.map((object) => ({ object, paths: pathsIn(object) }));
  const dice = fc.noBias(fc.tuple(fc.nat(), fc.nat(), fc.nat(), fc.nat()));
  const wrong = [];
  for (const seed of SEEDS) {
    let accepted = 0;
    for (const roll of await fc.sample(dice, { seed, numRuns: 100 })) {
      const { mutant, label } = mutate(objects, roll);
      const refusal = await serverRefusal(sandbox.cluster, mutant);
      const { valid } = validateManifests(mutant, { schemas });
      if (valid !== !refusal) wrong.push(`Seed ${seed}, ${label}: ${refusal?.slice(0, 600)}`);
      if (valid) accepted++;
    }
    assert(accepted > 0 && accepted < 50, `Seed ${seed} must give both verdicts`);
  }
  assert.deepEqual(wrong, []);
});

conformanceTest("KubeVirt's CRDs catch a misspelt field of a VM", async () => {
  const crds = parseManifests(await readData("kubevirt/crds.json.gz"));
  const vm = {
    apiVersion: "kubevirt.io/v1",
    kind: "VirtualMachine",
    metadata: { name: "a" },
    spec: { template: { spec: { domain: { devices: {}, cpu: { coers: 2 } } } } },
  };
  const { findings } = validateManifests([...crds, vm], { allowMissingSchemas: true });
  assert.deepEqual(
    findings.filter(({ severity }) => severity === "error").map((
      { path, message },
    ) => [path, message]),
    [["spec.template.spec.domain.cpu.coers", 'Unknown field; did you mean "cores"?']],
  );
});
