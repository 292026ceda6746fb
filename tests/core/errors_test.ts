import assert from "node:assert/strict";
import {
  ApiError,
  hasStatus,
  InputError,
  throwIfProblems,
  TimeoutError,
} from "../../lib/core/errors.ts";
import { ReportError } from "../../lib/core/result.ts";

Deno.test("InputError gives each problem with as much of its place as is known", () => {
  assert.equal(new InputError([{ file: "a.yaml", line: 3, message: "A" }]).message, "a.yaml:3: A");
  const problems = [{ file: "f", message: "A" }, { line: 2, message: "B\nC" }, { message: "D" }];
  assert.throws(() => throwIfProblems(problems), {
    message: "Found 3 problems:\n  f: A\n  line 2: B\\nC\n  D",
    problems,
  });
  assert.doesNotThrow(() => throwIfProblems([]));
});

Deno.test("InputError lists 100 problems and keeps them all", () => {
  const error = new InputError(new Array(130).fill({ message: "A" }));
  assert.deepEqual(error.message.split("\n").slice(100), ["  A", "  and 30 more"]);
  assert.equal(error.problems.length, 130);
});

Deno.test("KeelsonError keeps its name and message in JSON, and not its cause", () => {
  const error = new TimeoutError("Late", { cause: "detail" });
  assert.equal(JSON.stringify(error), '{"name":"TimeoutError","message":"Late"}');
});

Deno.test("hasStatus matches only an ApiError with one of the statuses", () => {
  const error = new ApiError("Gone", { status: 410 });
  assert(hasStatus(error, 404, 410));
  assert(!hasStatus(error, 404));
  assert(!hasStatus({ status: 410 }, 410));
});

Deno.test("ReportError holds its report without printing it", () => {
  const report = { changed: false, results: [], durationMs: 1 };
  const error = new ReportError("Failed", report);
  assert.equal(error.report, report);
  assert.doesNotMatch(Deno.inspect(error), /durationMs/);
});
