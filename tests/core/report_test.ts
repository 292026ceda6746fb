import assert from "node:assert/strict";
import { ApiError, KeelsonError, TimeoutError } from "../../lib/core/errors.ts";
import { finishReport } from "../../lib/core/report.ts";

const result = (name, error?) => ({ ref: { kind: "Pod", name }, changed: !error, error });
const finish = (results, more = {}) =>
  finishReport({ verb: "apply", results, durationMs: 1, ...more });

Deno.test("a report has changed if any result has", () => {
  assert.deepEqual([finish([]).changed, finish([result("a")]).changed], [false, true]);
});

Deno.test("a failure outranks a timeout, each message is told once, and a bad manifest is located", () => {
  const [late, invalid] = [new TimeoutError("late"), new ApiError("invalid", { status: 422 })];
  const results = [result("a", late), result("b", invalid), result("c", late), result("d")];
  const origins = results.map((_, i) => ({ file: "x.yaml", line: i + 1 }));
  assert.throws(() => finish(results, { origins }), {
    message:
      "Could not apply 3 of 4 objects:\n  Pod a and 1 more: late\n  x.yaml:2: Pod b: invalid",
    cause: invalid,
  });
  const told = new TimeoutError("Pod a is late\n  It has no node");
  assert.throws(() => finish([result("a", told)]), { message: told.message });
  const error = new KeelsonError("no record");
  assert.throws(() => finish([result("a")], { error }), { message: "no record", cause: error });
});
