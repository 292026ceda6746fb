import assert from "node:assert/strict";
import * as fc from "fast-check";
import { escapeControls, escapeLine, escapeMessage } from "../../lib/core/escape.ts";

const SEEDED = { seed: 1 };
const hostile = fc.string({
  unit: fc.constantFrom(...'a \\"\t\n\r\v\f\0\x1b\x7f\x85\x9b\u2028\u2029\u202eö😀'),
});

Deno.test("escapeLine shows a line feed as \\n, and leaves ordinary text alone", () => {
  assert.equal(escapeLine("a\r\nb\x1b[2J\u2028"), "a\\u000d\\nb\\u001b[2J\\u2028");
  assert.equal(escapeLine("größe\t😀 C:\\new"), "größe\t😀 C:\\new");
});

Deno.test("escapeLine gives one line with no control, and a second pass changes nothing", () => {
  fc.assert(
    fc.property(hostile, (text) => {
      const line = escapeLine(text);
      assert.doesNotMatch(line.replaceAll("\t", ""), /[\p{Cc}\p{Zl}\p{Zp}\u202e]/u);
      assert.equal(escapeLine(line), line);
    }),
    SEEDED,
  );
});

Deno.test("escapeControls keeps what a JSON document means", () => {
  fc.assert(
    fc.property(hostile, (text) => {
      const json = escapeControls(JSON.stringify([text], null, 2));
      assert.doesNotMatch(json.replaceAll("\n", ""), /\p{Cc}/u);
      assert.deepEqual(JSON.parse(json), [text]);
    }),
    SEEDED,
  );
});

Deno.test("escapeMessage keeps only the line feeds that start an indented line", () => {
  assert.equal(
    escapeMessage("Failed:\n  a\n    b\ncreated  c"),
    "Failed:\n  a\n    b\\ncreated  c",
  );
});

Deno.test("escapeLine shows the marks that reverse or break a line", () => {
  assert.equal(
    escapeLine("a\u202eb\u2067c\u2069d\u2028"),
    String.raw`a\u202eb\u2067c\u2069d\u2028`,
  );
});
