import assert from "node:assert/strict";
import { runDeno } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { confinedArgs, confinedEnv } from "./programs.ts";
import { startGke } from "./stand_in.ts";

async function runExample(standIn, name, ...args) {
  using folder = tempFolder({ "gke.json": JSON.stringify(standIn.options) });
  const program = confinedArgs(`examples/${name}.ts`, ["-E", "-R", "-S"]);
  const env = confinedEnv(standIn);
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
