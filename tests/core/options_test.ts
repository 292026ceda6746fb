import assert from "node:assert/strict";
import { checkChoice, checkWriteOptions } from "../../lib/core/options.ts";

Deno.test("checkChoice lists the choices for a value that is not one", () => {
  for (const value of ["b", undefined]) checkChoice("mode", value, ["a", "b", "c"]);
  assert.throws(() => checkChoice("mode", "d", ["a", "b", "c"]), {
    name: "InputError",
    message: 'Cannot use mode "d": expected a, b or c',
  });
});

Deno.test("checkWriteOptions does not let a misspelt dryRun pass for a real run", () => {
  checkWriteOptions({ dryRun: true, force: true } as never, ["force"]);
  assert.throws(() => checkWriteOptions({ dry_run: true } as never, []), /did you mean "dryRun"/);
});
