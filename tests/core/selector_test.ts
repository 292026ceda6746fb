import assert from "node:assert/strict";
import * as fc from "fast-check";
import { InputError } from "../../lib/core/errors.ts";
import { labelMatcher, selectorFieldText, selectorText } from "../../lib/core/selector.ts";

Deno.test("labelMatcher judges each operator as the server does", () => {
  const labels = { app: "web", n: "5", blank: "" };
  const matching = ["app", "!x", "!constructor", "app=web", "app == web", "x!=a", "blank=", "n>4"]
    .concat("app in (db, web),n<6", "x notin (a)");
  const others = ["x", "!app", "app=db", "app!=web", "x=", "n>5", "x<1", "app>1", "app notin (web)"]
    .concat("app=web,x");
  assert.deepEqual([...matching, ...others].filter((text) => labelMatcher(text)(labels)), matching);
  assert(labelMatcher("!app")(undefined));
});

Deno.test("selectorText refuses a selector that is empty or malformed", () => {
  const texts = ["", " ", "a=b,", "=b", "!a=b", "a in b", "a=b c", "a in (b"];
  for (const selector of [...texts, {}, { a: "b,c=d" }, { "a,b": "c" }, { a: 1 as never }]) {
    assert.throws(() => selectorText(selector as never), InputError, JSON.stringify(selector));
  }
});

Deno.test("selectorText of labels matches just the objects that have them all", async () => {
  const key = fc.constantFrom<string>("a", "in", "x.io/b", "constructor");
  const labels = fc.dictionary(key, fc.constantFrom("", "1", "v.2"), { minKeys: 1, maxKeys: 3 });
  const property = fc.property(labels, labels, (wanted, actual) => {
    const hasAll = Object.entries(wanted).every(([name, value]) => actual[name] === value);
    assert.equal(labelMatcher(selectorText(wanted))(actual), hasAll);
  });
  await fc.assert(property, { seed: 7, numRuns: 500 });
});

Deno.test("selectorFieldText writes a workload's selector as text", () => {
  const matchExpressions = [
    { key: "b", operator: "In", values: ["1", "2"] },
    { key: "c", operator: "NotIn", values: ["3"] },
    { key: "d", operator: "Exists" },
    { key: "e", operator: "DoesNotExist" },
  ];
  assert.equal(
    selectorFieldText({ matchLabels: { a: "0" }, matchExpressions }),
    "a=0,b in (1,2),c notin (3),d,!e",
  );
  assert.equal(selectorFieldText({}), "");
});
