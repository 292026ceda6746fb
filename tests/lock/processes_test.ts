import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT } from "../support/process.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { leaseSpec, startScript } from "./support.ts";

const sandbox = useSandbox({ controllers: false });

for (const mode of ["skip", "wait"]) {
  Deno.test(`withLock lets no two of 10 processes overlap, in ${mode} mode`, async () => {
    const cluster = await sandbox.namespace();
    using folder = tempFolder();
    await using stack = new AsyncDisposableStack();
    const [script, log] = [join(ROOT, "tests/lock/contender.ts"), folder.join("log")];
    const contenders = Array.from(
      { length: 10 },
      () => stack.use(startScript(script, [cluster.namespace, log, mode], sandbox.kubeconfig)),
    );
    await Promise.all(contenders.map(({ printed }) => printed(/ready/)));
    await Promise.all(contenders.map(({ send }) => send("\n")));
    const outputs = await Promise.all(contenders.map(({ ended }) => ended));

    for (const { code, stderr } of outputs) assert.equal(code, 0, stderr);
    const ran = outputs.filter(({ stdout }) => stdout.endsWith("ran\n")).length;
    assert(mode === "wait" ? ran === 10 : ran >= 1 && ran < 10, `${ran} ran`);
    assert.match(
      await Deno.readTextFile(log),
      new RegExp(`^(?:enter (\\d+)\\nleave \\1\\n){${ran}}$`),
    );
    const { holderIdentity, leaseTransitions } = await leaseSpec(cluster);
    assert.deepEqual([holderIdentity, leaseTransitions], ["", ran - 1]);
  });
}
