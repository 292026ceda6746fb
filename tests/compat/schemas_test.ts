import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { loadSchemas, validateManifests } from "../../mod.ts";

// These releases saved no CEL rules.
const pullAgain = "run keelson schema pull again";

for (const release of ["0.1.0", "f915068"]) {
  Deno.test(`a schema file that ${release} pulled opens whole, and judges as it did`, async () => {
    const file = fileURLToPath(new URL(`${release}/cluster.schemas`, import.meta.url));
    const schemas = await loadSchemas(file);
    const { kubernetesVersion, kinds, definitions } = JSON.parse(await Deno.readTextFile(file));
    assert.deepEqual({ ...schemas, kubernetesVersion, kinds, definitions }, schemas);

    const faults = (apiVersion, kind, spec) =>
      validateManifests([{ apiVersion, kind, metadata: { name: "a" }, spec }], { schemas })
        .findings.map(({ path, message }) => path || message.split("; ").at(-1)).sort();
    assert.deepEqual(faults("v1", "Service", { ports: [{ port: 80, targetPort: "http" }] }), []);
    assert.deepEqual(faults("v1", "Service", { ports: [{ port: "80" }] }), ["spec.ports[0].port"]);
    assert.deepEqual(faults("example.com/v1", "Widget", { even: 2 }), [pullAgain]);
    assert.deepEqual(faults("example.com/v1", "Widget", { mode: "idle", even: 3 }), [
      pullAgain,
      "spec.even",
      "spec.mode",
    ]);
  });
}
