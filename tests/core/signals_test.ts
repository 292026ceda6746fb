import assert from "node:assert/strict";
import { runDeno } from "../support/process.ts";

Deno.test("stopOnSignals fires the deadline at the first signal, and yields to the second", async () => {
  const script = `import { Deadline, sleep } from "./lib/core/deadline.ts";
    import { stopOnSignals } from "./lib/core/signals.ts";
    const deadline = new Deadline("20s");
    stopOnSignals(deadline);
    Deno.kill(Deno.pid, "SIGTERM");
    await sleep(Infinity, deadline.signal).catch((error) => console.log(error.message));
    Deno.kill(Deno.pid, "SIGTERM");
    await sleep(20_000);`;
  const { code, stdout } = await runDeno(["eval", script]);
  assert.deepEqual([code, stdout], [143, "Stopped by SIGTERM\n"]);
});
