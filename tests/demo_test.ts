import assert from "node:assert/strict";
import { runDeno } from "./support/process.ts";

Deno.test("the demo applies, shows a masked diff, applies the edit and then changes nothing", async () => {
  const { stdout, stderr } = await runDeno(["task", "demo"], { check: true });
  assert.match(stderr, /5 created[^]*2 updated, 3 unchanged[^]*\n5 unchanged/);
  assert.match(stdout, /^\+.*image: nginx:1.28$/m);
  assert.doesNotMatch(stdout, /an-example|another-example/);
});
