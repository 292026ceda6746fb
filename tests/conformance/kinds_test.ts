import assert from "node:assert/strict";
import { buildVm, generateKinds, parseManifests } from "../../mod.ts";
import { assertCompiles, assertTidy } from "../kinds/support.ts";
import { VECTORS } from "../kubevirt/build_support.ts";
import { conformanceTest, readData } from "../support/conformance.ts";

function asLiterals(module: string, objects) {
  const calls = objects.map((object) =>
    `kinds.${object.kind}(${JSON.stringify(object, null, 1)});`
  );
  return [`import * as kinds from "${module}";`, ...calls].join("\n");
}

conformanceTest("Argo CD's objects and every VM vector compile as literals", async () => {
  const argo = parseManifests(await readData("argo-cd/install.yaml.gz"));
  const vms = VECTORS.filter(({ error }) => !error).map(({ options }) => buildVm(options));
  const kubevirt = generateKinds(parseManifests(await readData("kubevirt/crds.json.gz")));
  assert.equal(argo.length, 59);
  assert(vms.length > 10);
  await assertTidy(kubevirt);
  await assertCompiles({
    "argo.ts": asLiterals("@keelson/keelson/kinds", argo),
    "argo_kinds.ts": generateKinds(argo),
    "kubevirt.ts": kubevirt,
    "vms.ts": asLiterals("./kubevirt.ts", vms),
  });
});
