import assert from "node:assert/strict";
import { LARGEST_VALID, OVERSIZED } from "../manifests/oversized.ts";
import { runDeno } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { inTurns } from "./rig.ts";

const LOAD = `import { loadManifests } from "./lib/manifests/load_manifests.ts";
  await loadManifests(Deno.args).then(() => console.log("read"), (error) => console.log(error.message));`;

async function timeLoading(files: string[], outcome: RegExp): Promise<number> {
  using folder = tempFolder();
  files.forEach((content, index) => folder.write(`${index}.yaml`, content));
  const [ms] = await inTurns(1, async () => {
    const started = performance.now();
    assert.match((await runDeno(["eval", LOAD, folder.path])).stdout, outcome);
    return performance.now() - started;
  });
  return ms;
}

/** How long it takes to read a large valid input, and to refuse each oversized one, slowest first. */
export async function timeRefusals() {
  const times = [];
  for (const [name, [limit, build]] of Object.entries(OVERSIZED)) {
    times.push({ name, ms: await timeLoading(build(), limit) });
  }
  const valid = await timeLoading(LARGEST_VALID(), /^read$/m);
  return { valid, times: times.sort((a, b) => b.ms - a.ms) };
}
