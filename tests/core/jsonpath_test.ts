// tests/cli/get_test.ts holds the same code to kubectl's output.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { compileTemplate } from "../../cli/commands/get/jsonpath_template.ts";
import { InputError, KeelsonError } from "../../lib/core/errors.ts";
import { compileJsonPath } from "../../lib/core/jsonpath.ts";

const pod = {
  metadata: { name: "web", labels: { "app.kubernetes.io/name": "shop" } },
  status: {
    conditions: [
      { type: "Ready", status: "True", age: 3 },
      { type: "a]'b", status: "False", age: 10 },
      { status: "Unknown" },
    ],
  },
};

Deno.test("compileJsonPath reads kubectl's dialect", () => {
  const cases = {
    ".metadata.name": ["web"],
    "{$.metadata.name}": ["web"],
    "{.metadata.labels.app\\.kubernetes\\.io/name}": ["shop"],
    "{.metadata.labels['app\\.kubernetes\\.io/name']}": ["shop"],
    "{.status.conditions[].type}": ["Ready"],
    "{.status.conditions[-1].status}": ["Unknown"],
    "{.status.conditions[1:].status}": ["False", "Unknown"],
    "{.status.conditions[*]['age','type']}": [3, 10, "Ready", "a]'b"],
    '{.status.conditions[?(@.type=="Ready")].status}': ["True"],
    "{.status.conditions[?(@.type != 'Ready')].status}": ["False"],
    [`{.status.conditions[?(@.type=="a]'b")].age}`]: [10],
    "{.status.conditions[?(@.age>=10)].age}": [10],
    "{.status.conditions[?(@.age)].status}": ["True", "False"],
    "{.status.conditions[2:9].status}": ["Unknown"],
    "{..age}": [3, 10],
    "{.status.absent[3].more}": [],
    "{.status.conditions[9]}": [],
    "{.metadata.constructor}": [],
    "{.status.conditions.length}": [],
  };
  for (const [path, found] of Object.entries(cases)) {
    assert.deepEqual(compileJsonPath(path)(pod), found, path);
  }
});

Deno.test("compileJsonPath descends as deep as a manifest may go", () => {
  let nested = { leaf: 1 };
  for (let i = 0; i < 199; i++) nested = { nested };
  assert.deepEqual(compileJsonPath("{..leaf}")(nested), [1]);
});

Deno.test("compileJsonPath refuses what kubectl has no meaning for, code included", () => {
  const paths = [
    "metadata.name",
    ".items[0",
    ".metadata.name,.kind",
    ".items | length",
    ".items[(@.length-1)]",
    ".items[?(@.a==1 && @.b==2)]",
    '.items[?(@.a=="x" || @.b=="y")]',
    ".items[?(@.a=~/x/)]",
    ".items[?(@.a=1)]",
    ".items[?(Deno.exit(1))]",
    ".items[?(@.a==Ready)]",
  ];
  for (const path of paths) assert.throws(() => compileJsonPath(path), InputError, path);
});

Deno.test("a template names its mistake", () => {
  const mistakes = {
    ".metadata.name": /put each path in braces/,
    "{.metadata.name": /not closed/,
    '{"\\n}': /not closed/,
    '{"\\q"}': /unknown escape/,
    "{.a}{end}": /has no \{range\}/,
  };
  for (const [text, message] of Object.entries(mistakes)) {
    assert.throws(() => compileTemplate(text), message, text);
  }
  assert.throws(() => compileTemplate("{.items[0].a}")({ items: [] }), /no item \[0\] in a list/);
});

Deno.test("a template prints an int64 whole", () => {
  const text = compileTemplate("{.n} {@}")({ n: 9007199254740993n });
  assert.equal(text, '9007199254740993 {"n":9007199254740993}');
});

Deno.test("any template either runs or is refused in our words", () => {
  const unit = fc.constantFrom(
    ..."{}[]().,:*@$?'\"\\ -01".split(""),
    ...["{.status", ".conditions", "[?(@.age", "==", "<", ")]", "range ", "{end}", "..", "1e999"],
  );
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      try {
        assert.equal(typeof compileTemplate(`{${text}}`)(pod), "string");
      } catch (error) {
        if (!(error instanceof KeelsonError)) throw error;
      }
    }),
    { seed: 1, numRuns: 3000 },
  );
});
