import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { parseCidr, parseIp } from "../../lib/validation/addresses.ts";
import { validateManifests } from "../../mod.ts";
import { crd } from "../support/objects.ts";
import { ROOT, runDeno, runKeelson } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";

const TEXT = { type: "string" };
const NUMBERS = { type: "array", items: { type: "integer" } };
const EMBEDDED = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const numbers = (length) => Array.from({ length }, (_, i) => i);

/** A CRD whose `spec` has this schema and these rules, and an object of it. */
function input(schema, spec, ...rules) {
  const properties = { spec: { ...schema, "x-kubernetes-validations": rules } };
  return [
    crd("Probe", "example.com", { schema: { openAPIV3Schema: { type: "object", properties } } }),
    { apiVersion: "example.com/v1", kind: "Probe", metadata: { name: "a" }, spec },
  ];
}

const messages = (manifests) =>
  validateManifests(manifests, { allowMissingSchemas: true }).findings
    .filter(({ ref }) => ref.kind === "Probe").map(({ message }) => message);

Deno.test("keelson validate counts and names each rule that it cannot evaluate", async () => {
  const rules = ["self.novel()", "self ~ 1", "type(self) == net.IP", "self == 'a'"];
  const manifests = input(TEXT, "a", ...rules.map((rule) => ({ rule })));
  const { stdout, stderr } = await runKeelson(["validate", "-f-", "--allow-missing-schemas"], {
    stdin: manifests.map((it) => JSON.stringify(it)).join("\n---\n"),
    check: true,
  });
  assert.deepEqual(stdout.match(/warning: Probe a: .*/g).map((line) => line.slice(24)), [
    "Cannot check the rule self.novel() offline: Keelson has no function novel",
    "Cannot check the rule self ~ 1 offline: it cannot be parsed",
    "Cannot check the rule type(self) == net.IP offline: a name is unknown",
  ]);
  assert.equal(stderr, "Checked 1 object: 0 errors, 4 warnings, 3 rules not checked\n");
});

Deno.test("a rule is stopped at the cost limit, even where its outcome is known otherwise", () => {
  for (
    const rule of [
      "self.all(a, self.all(b, self.all(c, true))) || true",
      "self.all(a, self.all(b, a in self))",
      "self.all(a, sets.contains(self, self))",
    ]
  ) {
    const [message, ...others] = messages(
      input(NUMBERS, numbers(5000), { rule }, { rule: "false" }),
    );
    assert.match(message, /^Stopped at the server's cost limit of 1000000 for a rule/);
    assert.deepEqual(others, []);
  }
});

Deno.test("the rules of one object share a cost limit", () => {
  const rules = (count) => Array(count).fill({ rule: "self.all(a, a in self)" });
  assert.deepEqual(messages(input(NUMBERS, numbers(1300), ...rules(10))), []);
  assert.match(messages(input(NUMBERS, numbers(1300), ...rules(13))).join(), /^Stopped at/);
});

Deno.test("a rule can map and filter a long list", () => {
  const rule = "self.map(x, x + 1).filter(x, x % 2 == 0).sum() == 25000 * 25001";
  assert.deepEqual(messages(input(NUMBERS, numbers(50_000), { rule })), []);
});

Deno.test("a rule that fails quotes no value", () => {
  const rules = ["int(self) > 0", "bool(self)", "timestamp(self) != null", "{'a': true}[self]"]
    .concat("isURL(self) || ip(self).family() == 4", "'a'.matches(self + '(')");
  const found = messages(input(TEXT, "hunter2", ...rules.map((rule) => ({ rule }))));
  assert.equal(found.filter((it) => it.startsWith("The rule fails on this value")).length, 6);
  assert.match(found[4], /\(the text is no IP address\)/);
  assert.doesNotMatch(found.join(), /hunter2/);
});

Deno.test("messageExpression reveals no value of a Secret in the input or inside the object", () => {
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "a" } };
  const quoting = (what) => ({
    rule: "false",
    messageExpression: `'Bad ' + ${what}`,
    message: "Bad",
  });
  const copied = input(TEXT, "hunter2", quoting("self"));
  assert.deepEqual(messages(copied), ["Bad hunter2"]);
  assert.deepEqual(messages([...copied, { ...secret, data: { a: btoa("hunter2") } }]), ["Bad ***"]);
  const inner = { ...secret, stringData: { a: "pin" } };
  assert.deepEqual(messages(input(EMBEDDED, inner, quoting("self.stringData.a"))), ["Bad"]);
});

Deno.test("rules see an object as it is now, though it was validated before", () => {
  const manifests = input(EMBEDDED, { inner: { size: 1 } }, { rule: "self.inner.size == 1" });
  assert.deepEqual(messages(manifests), []);
  manifests[1].spec.inner.size = 2;
  assert.deepEqual(messages(manifests), ["Failed rule: self.inner.size == 1"]);
});

Deno.test("no text in a rule, and no value, makes validation throw", async () => {
  const token = fc.constantFrom(...`self .? [? ] [ { } ( ) , ? : a 1 'a' " // . all( or( has( ip(
    == + constructor __proto__ toString( optional.of( oldSelf`.split(/\s+/));
  await fc.assert(
    fc.property(fc.array(token, { maxLength: 6 }), fc.jsonValue({ maxDepth: 2 }), (tokens, a) => {
      const rule = tokens.join("");
      assert(messages(input(EMBEDDED, { a }, { rule, messageExpression: rule })).length <= 1);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

Deno.test("an address keeps its bits through its canonical spelling", async () => {
  await fc.assert(
    fc.property(fc.oneof(fc.ipV4(), fc.ipV6()), (text) => {
      const ip = parseIp(text);
      fc.pre(ip !== undefined);
      assert.deepEqual(parseIp(ip.value), ip);
      assert.equal(parseCidr(`${text}/8`).bits, ip.bits);
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("a bundled script runs rules, with the versions that deno.json names", async () => {
  const manifests = JSON.stringify(input(TEXT, "b", { rule: "self.trim().matches('a')" }));
  using folder = tempFolder({
    "check.ts": `import { validateManifests } from ${JSON.stringify(join(ROOT, "mod.ts"))};
      console.log(validateManifests(${manifests}).findings.at(-1).message);`,
  });
  const [script, bundle] = [folder.join("check.ts"), folder.join("bundle.js")];
  const flags = ["--quiet", "--minify", "--frozen", "--config", join(ROOT, "deno.json")];
  await runDeno(["bundle", ...flags, "--output", bundle, script], { check: true });
  const { stdout } = await runDeno(["run", "--no-config", bundle], {
    cwd: folder.path,
    check: true,
  });
  assert.equal(stdout, "Failed rule: self.trim().matches('a')\n");

  const read = (file) => Deno.readTextFileSync(join(ROOT, file));
  const { imports } = JSON.parse(read("deno.json"));
  assert.deepEqual(
    new Set(read("lib/validation/validate_manifests.ts").match(/npm:.*@[\d.]+/g)),
    new Set([imports["@bufbuild/cel"], imports.re2js]),
  );
});
