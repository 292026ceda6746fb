import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { LAST_APPLIED } from "../../lib/core/object.ts";
import { scrub, scrubber } from "../../lib/core/scrub.ts";
import { maskSecret, secretsOf } from "../../lib/core/secrets.ts";
import { diffObjects } from "../../lib/merge/diff.ts";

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

Deno.test("scrub hides a value as text, base64 and JSON", async () => {
  const value = fc.string({ minLength: 1 }).map((middle) => `pass${middle}word`);
  const property = fc.property(value, (text) => {
    const base64 = Buffer.from(text).toString("base64");
    const message = `Refused: ${text} | ${base64} | ${JSON.stringify(text)}`;
    for (const holder of [{ data: { a: base64 } }, { stringData: { a: text } }]) {
      assert.equal(
        scrub(message, secretsOf({ kind: "Secret", ...holder })),
        'Refused: *** | *** | "***"',
      );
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
    assert.equal(
      scrub(message, secretsOf({ kind: "Secret", ...holder })),
      'Refused: *** | "***" | ***.',
    );
  }
});

Deno.test("scrub leaves nothing of two values that overlap", () => {
  assert.equal(scrub("a top-secret-word b", ["top-secret", "secret-word"]), "a *** b");
});

Deno.test("scrub hides a value however a URL or a header encodes it", () => {
  const password = "p@ss w/örd+1";
  const encoded = encodeURIComponent(password);
  const spellings = [
    encoded,
    encoded.replace(/%../g, (escape) => escape.toLowerCase()),
    encoded.replace("%2F", "/"),
    encoded.replace("%20", "+"),
    Buffer.from(password).toString("hex"),
    ...["a", "ab", "abc"].map((user) => Buffer.from(`${user}:${password}`).toString("base64")),
  ];
  for (const spelling of spellings) {
    const secret = Buffer.from(password).toString("base64");
    // The base64 of the user name "ab:" stands apart from that of the password.
    assert.match(scrub(`sent ${spelling} at 100%`, [secret]), /^sent (YWI6)?\*\*\* at 100%$/);
  }
});

Deno.test("scrub hides the password alone of a value that is a URL or a file of settings", () => {
  const secrets = ["pg://app:hun%40ter2@db/shop", "#cloud-config\npassword: opensesame\n"];
  assert.equal(scrub("tried hun@ter2, opensesame", secrets), "tried ***, ***");
});

Deno.test("scrub hides tokens and the passwords of URLs that it was not told of", () => {
  assert.equal(
    scrub("pg://app:a@b@db/x redis://:pw@r jdbc:pg://db?password=x1&a=b sha256~abc", []),
    "pg://app:***@db/x redis://:***@r jdbc:pg://db?password=***&a=b ***",
  );
  const harmless = "http://db:5432/a@b docker://app:1.2@sha256:ab /a%20b tokens-of-the-day";
  assert.equal(scrub(harmless, []), harmless);
});

Deno.test("a scrubber finds one line of a file of 20,000", () => {
  const lines = Array.from({ length: 20_000 }, (_, i) => `${i}-of-the-file`);
  const mask = scrubber([lines.join("\n")]);
  assert(lines.every((line) => mask(`read ${line}`) === "read ***"));
});

const instanceSpec = (userData: string, before: object[] = []) => ({
  volumes: [...before, { name: "init", cloudInitNoCloud: { userData } }],
});
const vmOf = (spec: object) => {
  const vm = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachine", spec: { template: { spec } } };
  return { ...vm, metadata: { name: "a", annotations: { [LAST_APPLIED]: JSON.stringify(vm) } } };
};
const CARRIERS = {
  "a VM": (data) => vmOf(instanceSpec(data)),
  "an instance": (data) => ({
    spec: { volumes: [{ cloudInitConfigDrive: { userDataBase64: data } }] },
  }),
  "a pool": (data) => ({ spec: { virtualMachineTemplate: vmOf(instanceSpec(data)) } }),
  "a Template": (data) => ({ objects: [vmOf(instanceSpec("x")), vmOf(instanceSpec(data))] }),
  "a Template's parameter": (value) => ({ parameters: [{ name: "CLOUD_USER_PASSWORD", value }] }),
  "a Template's Secret": (a) => ({ objects: [{ kind: "Secret", stringData: { a } }] }),
  "an Ignition annotation": (data) => ({
    metadata: { annotations: { "kubevirt.io/ignitiondata": data } },
  }),
};

for (const [name, carrier] of Object.entries(CARRIERS)) {
  Deno.test(`the user data of ${name} is masked, and a change in it shows in a diff`, () => {
    const [old, now] = [carrier("hunter2"), carrier("hunter3")];
    const diff = diffObjects(old, now);
    const shown = [maskSecret(old), diff, diffObjects(undefined, now), diffObjects(old, undefined)];
    assert.doesNotMatch(JSON.stringify(shown), /hunter/);
    assert.match(JSON.stringify(diff), /\*\*\* \(before\).*\*\*\* \(after\)/);
    assert.equal(diffObjects(old, carrier("hunter2")), undefined);
    assert.deepEqual(old, carrier("hunter2"));
  });
}

Deno.test("a diff marks user data only if it changed, also when its volume has moved", () => {
  const marks = (data: string) =>
    JSON.stringify(diffObjects(vmOf(instanceSpec("a")), vmOf(instanceSpec(data, [{ name: "x" }]))))
      .match(/\*\*\*[^"]*/g);
  assert.deepEqual(marks("a"), ["***", "***"]);
  assert.deepEqual(marks("b"), ["*** (before)", "*** (after)"]);
});

Deno.test("user data that only the last-applied annotation still holds is masked", () => {
  const vm = { ...vmOf(instanceSpec("hunter2")), spec: {} };
  assert.doesNotMatch(JSON.stringify(maskSecret(vm)), /hunter2/);
});
