import assert from "node:assert/strict";
import { didYouMean } from "../../lib/core/suggest.ts";

const WORDS = ["apply", "delete", "diff", "dryRun"];

Deno.test("didYouMean forgives a slip, a swap, case and separators", () => {
  const cases = { aply: "apply", dfif: "diff", deletee: "delete", "DRY-RUN": "dryRun" };
  for (const [typed, word] of Object.entries(cases)) {
    assert.equal(didYouMean(typed, WORDS), `; did you mean "${word}"?`);
  }
});

Deno.test("didYouMean offers the closest word, or none", () => {
  assert.equal(didYouMean("replicaz", ["replicate", "replicas"]), '; did you mean "replicas"?');
  for (const typed of ["", "rollout", "x".repeat(1e6)]) assert.equal(didYouMean(typed, WORDS), "");
});
