import assert from "node:assert/strict";
import * as fc from "fast-check";
import { check } from "../../lib/core/check.ts";
import { InputError } from "../../lib/core/errors.ts";
import { checkOptions, WRITE_OPTIONS } from "../../lib/core/options.ts";
import { anyOf, choice, closed, COUNT, LABELS, list, TEXT, text } from "../../lib/core/rules.ts";

const RULES = {
  ...WRITE_OPTIONS,
  mode: choice("a", "b", "c"),
  files: anyOf(TEXT, list(TEXT)),
  labels: LABELS,
  limits: closed({ most: COUNT }),
  token: { ...text("one word", /^\S+$/), secret: true },
};

function problemsOf(options) {
  try {
    checkOptions(options, RULES);
    return [];
  } catch (error) {
    assert(error instanceof InputError, error.stack);
    return error.problems.map(({ message }) => message);
  }
}

Deno.test("checkOptions has one wording for each mistake", () => {
  const cases = [
    [null, "Cannot use the options: expected a map, received null"],
    ["web", "Cannot use the options: expected a map, received text"],
    [{ dry_run: true }, 'Unknown option "dry_run"; did you mean "dryRun"?'],
    [{ dryRun: "false" }, "Cannot use dryRun: expected true or false, received text"],
    [{ dryRun: null }, "Cannot use dryRun: expected true or false, received null"],
    [{ mode: "d" }, 'Cannot use mode "d": expected a, b or c'],
    [{ files: ["a", {}] }, "Cannot use files[1]: expected text, received a map"],
    [{ files: {} }, "Cannot use files: expected text or a list, received a map"],
    [{ limits: { most: 1.5 } }, "Cannot use limits.most 1.5: expected a whole number from 0"],
    [{ limits: { mots: 1 } }, 'Unknown option "limits.mots"; did you mean "most"?'],
    [{ token: "s3 cret" }, "Cannot use token: expected one word"],
    [
      { timeout: "5" },
      'Cannot use timeout "5": expected a duration with a unit, such as 90s or 5m',
    ],
    [
      { signal: new AbortController() },
      "Cannot use signal: expected an AbortSignal, received an AbortController",
    ],
  ];
  for (const [options, message] of cases) assert.deepEqual(problemsOf(options), [message]);
});

Deno.test("checkOptions lists every problem at once", () => {
  const labels = { "a b": "c", unset: undefined };
  const problems = problemsOf({ colour: 1, dryRun: 1, mode: "d", labels });
  const names = problems.map((message) =>
    /^(?:Unknown option|Cannot use) (.+?)[:;]/.exec(message)[1]
  );
  assert.deepEqual(names, ['"colour"', "dryRun", "labels.unset", 'mode "d"', 'labels["a b"]']);
});

Deno.test("checkOptions passes what is left out, and null where that means the same", () => {
  const { signal } = new AbortController();
  const unset = { namespace: null, signal: null, onEvent: null, timeout: null, mode: undefined };
  for (const options of [{}, unset, { signal, timeout: Infinity, files: "a" }]) {
    assert.deepEqual(problemsOf(options), []);
  }
});

Deno.test("checkOptions neither alters any input nor fails on it with another error", () => {
  const keys = fc.constantFrom(...Object.keys(RULES), "__proto__", "constructor");
  fc.assert(
    fc.property(
      fc.dictionary(keys, fc.anything({ withBigInt: true, withMap: true })),
      (options) => {
        const before = fc.stringify(options);
        problemsOf(options);
        assert.equal(fc.stringify(options), before);
      },
    ),
    { seed: 13 },
  );
});

Deno.test("check names the argument", () => {
  check("replicas", undefined, COUNT);
  assert.throws(() => check("replicas", -1, COUNT), {
    message: "Cannot use replicas -1: expected a whole number from 0",
  });
});

Deno.test("a count may be either end of its range, and nothing beyond", () => {
  const isTaken = (most) => problemsOf({ limits: { most } }).length === 0;
  assert.deepEqual([0, 2 ** 31 - 1].map(isTaken), [true, true]);
  assert.deepEqual([-1, 2 ** 31, 0.5, NaN].filter(isTaken), []);
});

Deno.test("an option in the wrong place says where it belongs", () => {
  const [selector, context] = problemsOf({ labelSelector: "app=web", context: "staging" });
  assert.match(selector, /^Unknown option "labelSelector"; it belongs in a target, as in \{/);
  assert.equal(context, 'Unknown option "context"; it is an option of connect');
  // A call that reaches no cluster has neither.
  assert.throws(() => checkOptions({ kind: "Pod" }, { mode: TEXT }), /"kind"; expected mode$/);
});
