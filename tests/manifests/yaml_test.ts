import assert from "node:assert/strict";
import * as fc from "fast-check";
import { InputError } from "../../lib/core/errors.ts";
import { stringifyJson } from "../../lib/core/json.ts";
import { parseDocuments } from "../../lib/manifests/documents.ts";
import { loadManifests } from "../../lib/manifests/load_manifests.ts";
import { parseManifests } from "../../lib/manifests/parse_manifests.ts";
import { toYaml } from "../../lib/manifests/yaml.ts";
import { tempFolder } from "../support/temp.ts";
import { jsonValue } from "./arbitraries.ts";
import { problemsOf, refusalOf } from "./problems.ts";
import { FILES, HEAD, REFUSED, SCALARS } from "./yaml_cases.ts";

Deno.test("parseDocuments reads scalars as kubectl does", () => {
  for (const [text, v] of SCALARS) {
    assert.deepEqual(parseDocuments(`v: ${text}`), [{ value: { v }, line: 1 }], text);
  }
});

Deno.test("loadManifests reads merges, keys, encodings and streams as kubectl does", async () => {
  using folder = tempFolder();
  for (const [content, expected] of FILES) {
    const read = await loadManifests(folder.write("probe.yaml", content)).then(
      (objects) => objects.map(({ v }) => v),
      (error) => error instanceof InputError ? REFUSED : error,
    );
    assert.deepEqual([content, read], [content, expected]);
  }
});

Deno.test("parseDocuments refuses what kubectl would drop or garble", async () => {
  assert.deepEqual(
    await problemsOf(() => parseDocuments("a: 1\n...\nb: 2\n---\nc: !!binary /w==")),
    [
      "line 3: Cannot read the YAML: text follows the end marker ...; start a document with ---",
      "line 5: Cannot read the YAML: a !!binary value is not UTF-8 text in base64",
    ],
  );
});

Deno.test("parseDocuments gives the line where each document's content starts", () => {
  const text =
    '# title\n\na: 1\n---\n---\n\n# note\nb: 2\n\uFEFF---\n{"c": 3}\n\n{"d":\n4} # end\n';
  for (const ending of ["\n", "\r\n", "\r"]) {
    const lines = parseDocuments(text.replaceAll("\n", ending)).map(({ line }) => line);
    assert.deepEqual(lines, [3, 8, 10, 12]);
  }
});

Deno.test("parseDocuments copies what an alias refers to", () => {
  const [{ labels, selector }] = parseManifests(`${HEAD}labels: &l {a: [b]}\nselector: *l`) as [
    Record<string, { a: string[] }>,
  ];
  labels!.a.push("c");
  assert.deepEqual(selector, { a: ["b"] });
});

Deno.test("parseDocuments never quotes the source in an error", async () => {
  const values = ["*hunter2", "!hunter2^ x", "!hunter2!x y", "!%hunter2 x", "!<hunter2 é> x"]
    .concat('"hunter2', "hunter2: x", '"hunter2\\q"', "!!int hunter2", "[hunter2", "@hunter2");
  const texts = values.map((value) => `password: ${value}\n`)
    .concat('{"password": "hunter2" "a": 1}', "--- hunter2", "%TAG !a! %hunter2\na: 1");
  for (const text of texts) {
    const error = await refusalOf(() => parseDocuments(text, "secret.yaml"));
    assert.match(error.message, /^secret\.yaml:[12]: /, text);
    assert.doesNotMatch(Deno.inspect(error, { depth: 10 }), /hunter2/);
  }
});

Deno.test("parseDocuments names a template that was not rendered", async () => {
  const templates = [
    ["{{- if .Values.on }}\nkind: A\n{{- end }}\n", 1],
    ["metadata:\n  name: {{ .Release.Name }}\nspec: {}\n", 2],
    ['metadata:\n  name: {{ include "name" . }}-web\n', 2],
    ['metadata:\n  labels:\n    {{- include "labels" . | nindent 4 }}\n', 3],
    ["args:\n- {{ .Values.arg | quote }}\n", 2],
  ] as const;
  for (const [text, line] of templates) {
    const [problem] = await problemsOf(() => parseDocuments(text));
    assert.match(problem!, new RegExp(`^line ${line}: .*loadChart`), text);
  }
  assert.deepEqual(parseDocuments("a: |\n  {{ $value }}\n")[0]?.value, { a: "{{ $value }}\n" });
});

Deno.test("parseDocuments names what was pasted or typed by mistake", async () => {
  const cases = [
    ["```yaml\na: 1\n", /^line 1: .*Markdown code fence/],
    ["a:\u00a01\nb: 2\n", /^line 1: .*no-break space/],
    ['// note\n{\n  "a": 1\n}\n', /^line 1: .*comment/],
    ['{\n  "a": 1, // note\n  "b": 2\n}\n', /^line 2: Cannot read the JSON: .*comment/],
    ["a: 1\n<<<<<<< HEAD\nb: 2\n", /^line 2: .*merge conflict/],
    ["<!DOCTYPE html>\n<style>\n\np { a: b }\n", /^line 1: .*web page/],
    ["a:\n\tb: 1\n", /^line 2: .*tab characters/],
    ["a\0:\0 \x001\0", /^line 1: .*byte order mark/],
  ] as const;
  for (const [text, expected] of cases) {
    assert.match((await refusalOf(() => parseDocuments(text))).message, expected);
  }
});

Deno.test("parseManifests ends with objects or an InputError, whatever the text", async () => {
  const unit = fc.constantFrom(
    ..."\n\n\n  []{},\"'#|>\t1a~",
    ...[": ", "- ", "? ", "<<: ", "&a ", "*a", "!x ", "!!int ", "---", "...", '"items"', "items: "],
  );
  const property = fc.property(fc.string({ unit, maxLength: 14, size: "max" }), (text) => {
    try {
      assert(parseManifests(HEAD + text).every(({ kind }) => kind === "Probe"));
      assert.deepEqual(parseManifests(text), []);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 5000 });
});

Deno.test("parseDocuments reads back what toYaml or stringifyJson writes", async () => {
  const property = fc.property(jsonValue, (v) => {
    const text = `${toYaml({ v })}---\n${stringifyJson({ v }, 2)}${stringifyJson({ v })}`;
    assert.deepEqual(parseDocuments(text).map(({ value }) => value), [{ v }, { v }, { v }]);
  });
  await fc.assert(property, { seed: 7, numRuns: 2000 });
});

Deno.test("toYaml keeps the order of keys, and writes no alias and no folded line", () => {
  const shared = { on: "0644" };
  const long = "word ".repeat(30).trim();
  assert.equal(
    toYaml({ z: [shared, shared], gone: undefined, long, a: "1\n2\n", at: new Date(0) }),
    `z:\n- "on": "0644"\n- "on": "0644"\nlong: ${long}\na: |\n  1\n  2\n` +
      'at: "1970-01-01T00:00:00.000Z"\n',
  );
});

Deno.test("toYaml refuses what JSON cannot express", () => {
  const loop: unknown[] = [];
  loop.push(loop);
  for (const v of [NaN, new Map(), () => 1, loop]) assert.throws(() => toYaml({ v }), InputError);
});
