import assert from "node:assert/strict";
import { stringifyJson } from "../../lib/core/json.ts";
import { apply, pullSchemas, validateManifests } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { crd } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import { EXPRESSIONS } from "./expressions.ts";

const sandbox = useSandbox({ controllers: false });
const RULES = "x-kubernetes-validations";
const definitions = [];

Deno.test.beforeAll(() => apply(sandbox.cluster, definitions, { wait: true }));

/** Defines a kind, and gives the faults that the server and Keelson find in an object of it. */
function define(schema) {
  const kind = `Probe${definitions.length}`;
  const definition = crd(kind, "example.com", { schema: { openAPIV3Schema: schema } });
  definitions.push(definition);
  return async (content, options?) => {
    const body = { apiVersion: "example.com/v1", kind, metadata: { name: "a" }, ...content };
    const path = `/apis/example.com/v1/namespaces/default/${definition.spec.names.plural}`;
    const request = { method: "POST", body, query: { dryRun: "All" } };
    const theirs = await sandbox.cluster.request(path, request).then(() => [], (error) => {
      if (error.status !== 422) throw error;
      return error.causes;
    });
    const input = options ? [body] : [definition, body];
    const { findings } = validateManifests(input, { allowMissingSchemas: true, ...options });
    return { theirs, ours: findings.filter(({ ref }) => ref.kind === kind) };
  };
}

for (const [subject, [schema, values, expressions]] of Object.entries(EXPRESSIONS)) {
  // A rule that is false or fails, and whose message is the result of the expression.
  const field = (expression) => {
    const rule = `size([${expression}\n]) == 0`;
    const rules = [{ rule, messageExpression: `string(${expression}\n)`, message: "(empty)" }];
    return { type: "array", maxItems: 64, items: { ...schema, [RULES]: rules } };
  };
  const byName = (make) => Object.fromEntries(expressions.map((it, i) => [`e${i}`, make(it)]));
  const judge = define({ type: "object", properties: byName(field) });

  Deno.test(`CEL gives the server's results for ${subject}`, async () => {
    const { theirs, ours } = await judge(byName(() => values));
    const wrong = expressions.flatMap((expression, e) =>
      values.flatMap((value, v) => {
        const expected = theirs.find(({ field }) => field === `e${e}[${v}]`).message
          .replace(/.*(evaluating rule|signature for rule).*/s, "(error)")
          .replace(/^Invalid value(: ("(\\.|[^"])*"|-?\d+))?: /, "");
        const found = ours.find(({ path }) => path === `e${e}[${v}]`)?.message
          .replace(/^The rule fails.*/, "(error)");
        return found === expected
          ? []
          : `${expression} of ${stringifyJson(value)} is ${expected}, not ${found}`;
      })
    );
    assert.deepEqual(wrong, []);
  });
}

const text = { type: "string", maxLength: 9 };
const ruled = (schema, ...rules) => ({ ...schema, [RULES]: rules });
const RANGE = ruled(
  {
    type: "object",
    properties: {
      min: { type: "integer", default: 1 },
      max: ruled({ type: "integer", minimum: 0 }, { rule: "self != 13" }),
      mode: { ...text, enum: ["a"] },
      note: ruled({ ...text, nullable: true }, { rule: "false", message: " No notes " }),
      fixed: ruled(text, { rule: "self == oldSelf" }, {
        rule: "oldSelf.hasValue() || self != 'old'",
        optionalOldSelf: true,
        message: "Not for new ones",
      }),
      tags: {
        type: "object",
        maxProperties: 5,
        additionalProperties: ruled(text, { rule: "self != ''", message: "Empty tag" }),
      },
    },
  },
  { rule: "self.min <= self.max", message: "Too small", fieldPath: ".max" },
  { rule: "self.min != 2", messageExpression: "'%d is out'.format([self.min])" },
  { rule: "self.min != 3", messageExpression: "self.mode", message: "After an error" },
  { rule: "self.min != 4", messageExpression: "'a\\nb'", message: "After two lines" },
  { rule: "self.min != 5", messageExpression: "' '", message: "After blanks" },
  { rule: "self.min != 6", message: "In a tag", fieldPath: ".tags['a.b']" },
);
const judgeRange = define(ruled({ type: "object", properties: { spec: RANGE } }, {
  rule: "self.metadata.name.size() < 8 && self.kind != ''",
  message: "Long name",
}));

Deno.test("CEL rules give the server's messages and fields, from a CRD or from pulled schemas", async () => {
  let schemas;
  await eventually(async () => {
    schemas = await pullSchemas(sandbox.cluster);
    assert.equal(Object.keys(schemas.kinds["example.com/v1"]).length, definitions.length);
  });
  const spec = (fields) => ({ spec: { max: 9, ...fields } });
  const cases = [
    [spec({ note: null, fixed: "a", tags: { a: "b" } })],
    [spec({ max: 0 }), "spec.max: Too small"],
    [spec({ max: -1 }), "spec.max: Expected at least 0", "spec.max: Too small"],
    [spec({ max: 13 }), "spec.max: Failed rule: self != 13"],
    [spec({ max: 0, mode: "b" }), 'spec.mode: Expected one of "a"'],
    [{ spec: {} }, "spec: The rule fails on this value (no such key: max): Too small"],
    [spec({ note: "a" }), "spec.note: No notes"],
    [spec({ fixed: "old" }), "spec.fixed: Not for new ones"],
    [spec({ tags: { a: "" } }), "spec.tags.a: Empty tag"],
    [spec({ min: 2 }), "spec: 2 is out"],
    [spec({ min: 3 }), "spec: After an error"],
    [spec({ min: 4 }), "spec: After two lines"],
    [spec({ min: 5 }), "spec: After blanks"],
    [spec({ min: 6 }), 'spec.tags["a.b"]: In a tag'],
    [{ metadata: { generateName: "a-" } }],
    [{ metadata: { generateName: "ab-" } }, ": Long name"],
  ];
  for (const [content, ...expected] of cases) {
    for (const options of [undefined, { schemas }]) {
      const { theirs, ours } = await judgeRange(content, options);
      const found = ours.map(({ path, message }) => `${path}: ${message.split(";")[0]}`);
      assert.deepEqual(found, expected);
      const faults = theirs.filter(({ message }) => !message.includes("were not checked"));
      assert.equal(faults.length, ours.length);
      for (const { message } of ours.filter(({ message }) => !message.startsWith("Expected"))) {
        assert(faults.some((it) => it.message.endsWith(message.split(": ").at(-1))), message);
      }
    }
  }
});

const UUIDS = ["3aaa-7", "4aaa-7", "4aaa-B", "5aaa-8"].map((it) =>
  `123e4567-e89b-${it}456-426614174000`
);
const SAMPLES = {
  ...Object.fromEntries(["uuid", "uuid3", "uuid4", "uuid5"].map((it) => [it, [...UUIDS, "a"]])),
  "k8s-short-name": ["Kubernetes 1.34 ignores this format"],
  ipv4: ["1.2.3.4", "01.2.3.4", "::ffff:1.2.3.4", "::1", "1.2.3"],
  duration: ["1s", "2 days", "1x", "", "5"],
  datetime: ["2030-01-31T12:00:00Z", "2030"],
  email: ["a@b.io", "A <a@b>", "a", "a@", "@b", "a@b@c"],
  hostname: ["a", "a-b", "ab-c", "ab-c.io", "a.b", "a.io.", "a_b.io", "É.io", "1.2.3.4", ""],
  mac: ["00:1a:2B:3c:4d:5e", "00-1a-2b-3c-4d-5e-6f-70", "001a.2b3c.4d5e", "00:1a-2b:3c:4d:5e", "0"],
  uri: ["https://a", "/a", "a"],
};
const formats = Object.keys(SAMPLES);
const properties = Object.fromEntries(formats.map((it) => [it, { type: "string", format: it }]));
const judgeFormats = define({ type: "object", properties });

Deno.test("the formats of a schema refuse what the server refuses", async () => {
  const wrong = [];
  for (const format of formats) {
    for (const value of SAMPLES[format]) {
      const { theirs, ours } = await judgeFormats({ [format]: value });
      if (theirs.length !== ours.length) wrong.push(`${format} ${value}: ${theirs.length} faults`);
    }
  }
  assert.deepEqual(wrong, []);
});
