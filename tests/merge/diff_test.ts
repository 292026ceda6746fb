import assert from "node:assert/strict";
import {
  type Fields,
  type KubeObject,
  LAST_APPLIED,
  type Manifest,
} from "../../lib/core/object.ts";
import { refOf } from "../../lib/core/ref.ts";
import { diffObjects } from "../../lib/merge/diff.ts";
import { formatDiff } from "../../lib/report/format_diff.ts";
import { applied, configMap, object, running } from "./fixtures.ts";

const secret = (data: Fields) => applied(object("v1", "Secret", { data }));

function format(before: Manifest | undefined, after: Manifest | undefined, latest = after) {
  const diff = diffObjects(before, after);
  const ref = refOf(after ?? before ?? {});
  const object = latest as KubeObject;
  return formatDiff({ ref, action: "updated", changed: Boolean(diff), object, diff, warnings: [] });
}

const lines = (...lines: string[]) =>
  ["--- ConfigMap web (before)", "+++ ConfigMap web (after)", ...lines, ""].join("\n");

Deno.test("diffObjects() ignores status, bookkeeping and the last-applied record", () => {
  const metadata = { resourceVersion: "2", generation: 2, annotations: { [LAST_APPLIED]: "{}" } };
  const after = { ...configMap({ a: "1" }, metadata), status: { ready: true } };
  assert.equal(diffObjects(configMap({ a: "1" }), after), undefined);
});

Deno.test("diffObjects() gives differing fields only, and lists whole", () => {
  const widget = (spec: Fields) => object("example.com/v1", "Widget", { spec });
  assert.deepEqual(
    diffObjects(widget({ same: 1, gone: 1, list: [1, 2] }), widget({ same: 1, list: [1, 3] })),
    { before: { spec: { gone: 1, list: [1, 2] } }, after: { spec: { list: [1, 3] } } },
  );
});

Deno.test("diffObjects() shows which Secret keys differ, and no value", () => {
  const before = secret({ same: "c2FtZQ==", moved: "b2xk", gone: "Z29uZQ==" });
  const after = secret({ same: "c2FtZQ==", moved: "bmV3", added: "YWRk" });
  assert.deepEqual(diffObjects(before, after), {
    before: { data: { moved: "*** (before)", gone: "***" } },
    after: { data: { moved: "*** (after)", added: "***" } },
  });
  const masked = object("v1", "Secret", { data: { a: "***" } });
  assert.deepEqual(diffObjects(undefined, secret({ a: "YQ==" })), { before: null, after: masked });
  assert.deepEqual(diffObjects(secret({ a: "YQ==" }), undefined), { before: masked, after: null });
});

Deno.test("formatDiff() shows changes amid three lines of the object", async () => {
  assert.equal(
    await format(configMap({ a: "x", b: "old", c: "x" }), configMap({ a: "x", b: "new", d: "x" })),
    lines(
      "@@ -1,8 +1,8 @@",
      " apiVersion: v1",
      " data:",
      "   a: x",
      "-  b: old",
      "-  c: x",
      "+  b: new",
      "+  d: x",
      " kind: ConfigMap",
      " metadata:",
      "   name: web",
    ),
  );
});

Deno.test("formatDiff() shows a created or deleted object whole, and no change as nothing", async () => {
  const whole = ["apiVersion: v1", "kind: ConfigMap", "metadata:", "  name: web"];
  const bare = configMap(undefined);
  assert.equal(
    await format(undefined, bare),
    lines("@@ -0,0 +1,4 @@", ...whole.map((l) => `+${l}`)),
  );
  assert.equal(
    await format(bare, undefined),
    lines("@@ -1,4 +0,0 @@", ...whole.map((l) => `-${l}`)),
  );
  assert.equal(await format(bare, bare), "");
});

Deno.test("formatDiff() shows the write itself though the object has since moved on", async () => {
  const image = (image: string) => running({ image });
  const text = await format(image("one"), image("two"), image("three"));
  assert.deepEqual(text.match(/^[-+] .*/gm)?.map((line) => line.replace(/ +- /, " ")), [
    "- image: one",
    "+ image: two",
  ]);
});

Deno.test("formatDiff() masks Secret values in the context too", async () => {
  const text = await format(
    secret({ a: "c2FtZQ==", b: "b2xk" }),
    secret({ a: "c2FtZQ==", b: "bmV3" }),
  );
  assert.match(text, /^ {3}a: .\*\*\*/m);
  assert.doesNotMatch(text, /c2FtZQ|b2xk|bmV3/);
});

Deno.test("formatDiff() shows every line of a rewrite too long to search", async () => {
  const file = (word: string) => configMap({ file: `${word}\n`.repeat(1500) });
  const text = await format(file("old"), file("new"));
  assert.deepEqual([/^- +old$/gm, /^\+ +new$/gm].map((line) => text.match(line)?.length), [
    1500,
    1500,
  ]);
});
