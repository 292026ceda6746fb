import assert from "node:assert/strict";
import { parseJson } from "../../lib/core/json.ts";
import { originOf } from "../../lib/core/origin.ts";
import { parseManifests } from "../../lib/manifests/parse_manifests.ts";
import { toYaml } from "../../lib/manifests/yaml.ts";
import { conformanceTest, readData } from "../support/conformance.ts";
import { TestSandbox } from "../support/sandbox.ts";

const ARGO_CD = "argo-cd/install.yaml.gz";

conformanceTest("parseManifests reads Argo CD's installer exactly as kubectl does", async () => {
  const stdin = await readData(ARGO_CD);
  const sandbox = new TestSandbox();
  try {
    await sandbox.start({ controllers: false });
    const args = ["patch", "--local", "-f", "-", "--type=merge", "-p", "{}", "-ojson"];
    const { stdout } = await sandbox.kubectl(args, { stdin, check: true });
    assert.deepEqual(parseManifests(stdin), stdout.split(/^(?=\{)/m).map(parseJson));
  } finally {
    await sandbox.stop();
  }
});

conformanceTest("parseManifests finds the line of each of Argo CD's 59 objects", async () => {
  const text = await readData(ARGO_CD);
  const starts = text.split("\n").flatMap((line, at) => /^apiVersion:/.test(line) ? [at + 1] : []);
  assert.equal(starts.length, 59);
  assert.deepEqual(parseManifests(text).map((object) => originOf(object).line), starts);
});

conformanceTest("toYaml writes Argo CD's objects so that they read back the same", async () => {
  const objects = parseManifests(await readData(ARGO_CD));
  assert.deepEqual(parseManifests(objects.map(toYaml).join("---\n")), objects);
});
