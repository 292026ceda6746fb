import assert from "node:assert/strict";
import * as fc from "fast-check";
import { InputError, KeelsonError } from "../../lib/core/errors.ts";
import { progressListener } from "../../lib/report/progress_listener.ts";
import { formatRef } from "../../lib/core/ref.ts";
import { formatReport } from "../../lib/report/format_report.ts";

function result(name, action, more = {}) {
  const ref = { apiVersion: "v1", kind: "ConfigMap", namespace: "shop", name };
  const changed = !["unchanged", "failed"].includes(action);
  return { ref, action, changed, warnings: [], ...more };
}
const reportOf = (...results) => ({ changed: true, results, durationMs: 1500 });
const change = (before, after) => ({ diff: { before: { data: before }, after: { data: after } } });

const REPORT = reportOf(
  result("a", "updated", { ...change({ mode: "fast" }, { mode: "slow" }), warnings: ["Old"] }),
  result("b", "unchanged"),
  result("c", "failed", { error: new KeelsonError("Refused:\n  one\n  two") }),
);

Deno.test("formatReport gives a line for each object, its remarks, and the totals", () => {
  assert.deepEqual(formatReport(REPORT).split("\n"), [
    "updated    ConfigMap shop/a",
    "  Warning: Old",
    "unchanged  ConfigMap shop/b",
    "failed     ConfigMap shop/c",
    "  Error: Refused:",
    "    one",
    "    two",
    "1 updated, 1 unchanged, 1 failed in 1.5s",
  ]);
  assert.match(
    formatReport(REPORT, { diff: true }),
    /^ {2}- {2}mode: fast\n {2}\+ {2}mode: slow$/m,
  );
  assert.equal(formatReport(result("a", "created")), "created    ConfigMap shop/a");
  assert.equal(formatReport(reportOf()), "No objects in 1.5s");
});

Deno.test("formatReport marks a dry run, and when quiet gives only news", () => {
  const results = REPORT.results.map((result) => ({ ...result, dryRun: true }));
  const text = formatReport({ ...REPORT, dryRun: true, results }, { quiet: true });
  assert.match(text, /^updated {4}ConfigMap shop\/a \(dry run\)\n[^]*1.5s \(dry run\)$/);
  assert.doesNotMatch(text, /shop\/b/);
  assert.equal(formatReport(reportOf(result("b", "unchanged")), { quiet: true }), "");
});

Deno.test("formatReport reads the report that the command printed as JSON", () => {
  assert.equal(formatReport(JSON.parse(JSON.stringify(REPORT))), formatReport(REPORT));
});

Deno.test("formatReport writes Markdown with a folded diff for each change", () => {
  assert.deepEqual(formatReport(REPORT, { format: "markdown" }).split("\n"), [
    "**1 updated, 1 unchanged, 1 failed in 1.5s**",
    "",
    "- updated `ConfigMap shop/a`",
    "  - Warning: `Old`",
    "",
    "  <details><summary>Diff</summary>",
    "",
    "  ```diff",
    "  --- ConfigMap shop/a (before)",
    "  +++ ConfigMap shop/a (after)",
    "  @@ -1,2 +1,2 @@",
    "   data:",
    "  -  mode: fast",
    "  +  mode: slow",
    "  ```",
    "",
    "  </details>",
    "",
    "- unchanged `ConfigMap shop/b`",
    "- failed `ConfigMap shop/c`",
    "  - Error:",
    "    ```text",
    "    Refused:",
    "      one",
    "      two",
    "    ```",
  ]);
});

Deno.test("text from the cluster stays inside code in Markdown, and on its line as text", () => {
  const unit = fc.constantFrom(
    "`",
    "```",
    "\n",
    "\n  ",
    "\r",
    "\x1b",
    " ",
    "\\",
    "|",
    "@all",
    "<b>",
  );
  const hostile = fc.string({ unit }).map((text) => `${text}@all${text}`);
  fc.assert(
    fc.property(hostile, (text) => {
      const more = { warnings: [text], error: new KeelsonError(text), ...change({}, { text }) };
      const report = reportOf(result(text, "failed", more));
      const prose = formatReport(report, { format: "markdown" })
        .replace(/^ *(`{3,})\w+\n[^]*?^ *\1`* *$/gm, "")
        .replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "");
      assert.doesNotMatch(prose, /@all|<b>|`/);
      const lines = formatReport(report, { diff: true }).split("\n");
      assert.equal(lines.filter((line) => !line.startsWith("  ")).length, 2);
      assert.doesNotMatch(lines.join(), /\p{Cc}/u);
    }),
    { seed: 1 },
  );
});

Deno.test("Markdown fits a comment, with failures and changes kept before the rest", () => {
  const large = change({}, { text: "line\n".repeat(4000) });
  const diffs = formatReport(
    reportOf(...["a", "b"].map((name) => result(name, "updated", large))),
    {
      format: "markdown",
    },
  );
  assert.equal(diffs.match(/<details>/g).length, 1);
  assert.match(diffs, /shop\/b`\n\nLeft out for length: 1 diff$/);

  const many = Array.from({ length: 5000 }, (_, i) => result(`same-${i}`, "unchanged"));
  const list = formatReport(reportOf(...many, ...REPORT.results), { format: "markdown" });
  assert(list.length < 65_536 && diffs.length < 65_536);
  assert.match(list, /mode: slow[^]*failed `ConfigMap shop\/c`[^]*for length: \d+ objects$/);
});

Deno.test("formatReport and formatRef refuse anything else, in our words", () => {
  for (const given of [undefined, null, "text", {}, [REPORT], Promise.resolve(REPORT)]) {
    assert.throws(() => formatReport(given), InputError);
    assert.throws(() => formatRef(given), InputError);
  }
  assert.throws(() => formatReport(REPORT, { format: "html" }), /expected text or markdown/);
});

Deno.test("progressListener writes warnings and waits, and says done only after waiting", () => {
  const lines = [];
  const onEvent = progressListener((line) => lines.push(line));
  const wait = (name, done, reason) =>
    onEvent({ type: "wait", ref: result(name).ref, done, reason, stuck: false });
  wait("a", false, "0 of 1\nforged");
  wait("b", true, "exists");
  onEvent({ type: "retry", message: "503", delayMs: 1 });
  onEvent({ type: "warning", message: "\x1b[2J" });
  wait("a", true, "1 of 1");
  assert.deepEqual(lines, [
    "Waiting for ConfigMap shop/a: 0 of 1\\nforged",
    "Warning: \\u001b[2J",
    "Done with ConfigMap shop/a: 1 of 1",
  ]);
  assert.throws(() => progressListener("stderr"), InputError);
});
