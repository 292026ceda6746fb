import assert from "node:assert/strict";
import { parseJson } from "../../lib/core/json.ts";
import { validateManifests } from "../../mod.ts";
import { conformanceTest, readData } from "../support/conformance.ts";

conformanceTest("objects under CEL rules get the verdict that a real server gave", async () => {
  const { crds, cases } = parseJson(await readData("cel/cases.json.gz"));
  const matrix = { valid: { passed: 0, refused: 0 }, invalid: { passed: 0, refused: 0 } };
  const wrong = [];
  let unchecked = 0;
  for (const { crd, object, valid, message } of cases) {
    const input = [crds.find(({ metadata }) => metadata.name === crd), object];
    const report = validateManifests(input, { strict: false, allowMissingSchemas: true });
    matrix[valid ? "valid" : "invalid"][report.valid ? "passed" : "refused"]++;
    unchecked += report.uncheckedRules;
    const error = report.findings.find(({ severity }) => severity === "error");
    if (report.valid !== valid) wrong.push(`${crd}: ${message ?? error.message}`);
  }
  console.table(matrix);
  console.log(`Rules not checked: ${unchecked}`);
  assert(matrix.valid.passed > 400 && matrix.invalid.refused > 400);
  assert.deepEqual({ wrong, unchecked }, { wrong: [], unchecked: 0 });
});
