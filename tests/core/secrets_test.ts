import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { LAST_APPLIED } from "../../lib/core/object.ts";
import { maskSecret, scrub, secretValues } from "../../lib/core/secrets.ts";

const secretOf = (value: string) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "db", annotations: { [LAST_APPLIED]: value, note: "kept" } },
  data: { a: value },
  stringData: value,
});

Deno.test("maskSecret hides every copy of a Secret's values, and leaves its input alone", () => {
  const secret = secretOf("hunter2");
  assert.deepEqual(maskSecret(secret), secretOf("***"));
  assert.deepEqual(secret, secretOf("hunter2"));
});

Deno.test("maskSecret passes other kinds through", () => {
  for (const change of [{ kind: "ConfigMap" }, { apiVersion: "example.com/v1" }]) {
    const object = { ...secretOf("hunter2"), ...change };
    assert.equal(maskSecret(object), object);
  }
});

Deno.test("scrub hides a value as text, base64 and JSON, from a Secret or a patch", async () => {
  const value = fc.string({ minLength: 1 }).map((middle) => `pass${middle}word`);
  const property = fc.property(value, (text) => {
    const base64 = Buffer.from(text).toString("base64");
    const message = `Refused: ${text} | ${base64} | ${JSON.stringify(text)}`;
    const holders = [{ data: { a: base64 } }, { stringData: { a: text } }, [{ value: { base64 } }]];
    for (const holder of holders) {
      assert.equal(scrub(message, secretValues(holder, undefined)), 'Refused: *** | *** | "***"');
    }
  });
  await fc.assert(property, { seed: 7 });
});

Deno.test("scrub hides the longest value first, and skips one too short to hide", () => {
  assert.equal(scrub("a hunter22 a", ["hunter", "hunter22", "a"]), "a *** a");
});

Deno.test("scrub hides each line of a value that has several", () => {
  const text = 'user=admin\r\n  password="a<b"\r\n';
  const message = 'Refused: password="a<b" | "password=\\"a\\u003cb\\"" | user=admin.';
  for (const holder of [{ data: { a: btoa(text) } }, { stringData: { a: text } }]) {
    assert.equal(scrub(message, secretValues(holder)), 'Refused: *** | "***" | ***.');
  }
});
