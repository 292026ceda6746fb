import assert from "node:assert/strict";
import { OVERSIZED } from "../manifests/oversized.ts";
import { runDeno, scriptArgs } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { inTurns } from "./rig.ts";

/** How long `keelson apply` takes to refuse each oversized input with a 512 MiB heap, slowest first. */
export async function timeRefusals(kubeconfig: string) {
  const deno = scriptArgs("cli/main.ts").toSpliced(1, 0, "--v8-flags=--max-old-space-size=512");
  const times = [];
  for (const [name, [limit, build]] of Object.entries(OVERSIZED)) {
    using folder = tempFolder();
    build().forEach((content, index) => folder.write(`${index}.yaml`, content));
    const [ms] = await inTurns(3, async () => {
      const started = performance.now();
      const args = ["apply", "-f", folder.path, "--kubeconfig", kubeconfig];
      assert.match((await runDeno([...deno, ...args])).stderr, limit);
      return performance.now() - started;
    });
    times.push({ name, ms });
  }
  return times.sort((a, b) => b.ms - a.ms);
}
