import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { pathToFileURL } from "node:url";
import { buildConfigMap, buildSecret, CancelledError } from "../../mod.ts";
import { problemsOf } from "../manifests/problems.ts";
import { runKeelson } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";

const MIB = 2 ** 20;

Deno.test("buildSecret takes text, bytes, a file URL and an env file together", async () => {
  using folder = tempFolder({ "x=y/ca.crt": "ca", "a.env": "USER=ann\n" });
  const secret = await buildSecret({
    name: "db",
    namespace: "shop",
    labels: { app: "db" },
    type: "example.com/login",
    immutable: true,
    literals: { text: "é", bytes: new Uint8Array([9, 0xff, 0, 9]).subarray(1, 3) },
    files: [pathToFileURL(folder.join("x=y/ca.crt")), `other=${folder.join("x=y/ca.crt")}`],
    envFiles: folder.join("a.env"),
  });
  assert.deepEqual(secret, {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "db", namespace: "shop", labels: { app: "db" } },
    type: "example.com/login",
    immutable: true,
    data: { USER: "YW5u", bytes: "/wA=", "ca.crt": "Y2E=", other: "Y2E=", text: "w6k=" },
  });
});

Deno.test("an env file means the same with CRLF, a BOM or UTF-16, and a file keeps its bytes", async () => {
  using folder = tempFolder();
  const text = "\ufeff# Settings\r\nA=é\r\n\r\nB=2";
  for (const bytes of [Buffer.from(text), Buffer.from(text, "utf16le")]) {
    const path = folder.write("a.env", bytes);
    assert.deepEqual((await buildConfigMap({ name: "a", envFiles: path })).data, {
      A: "é",
      B: "2",
    });
    const { data } = await buildSecret({ name: "a", files: path });
    assert.deepEqual(Buffer.from(data["a.env"], "base64"), bytes);
  }
});

Deno.test("buildSecret lists every problem at once, and quotes no value", async () => {
  using folder = tempFolder({
    "a.env": "A=hunter2\nhunter2 and more\nexport B=hunter2\nA=hunter2\nC=1\rD=hunter2\n",
    "files/my notes": "hunter2",
  });
  const problems = await problemsOf(() =>
    buildSecret({
      name: "DB",
      namespace: "a.b",
      labels: { app: "a b" },
      literals: { "..a": "hunter2", pin: 904417, half: "hunter2\ud800" },
      files: [folder.join("absent"), folder.join("files"), `key=${folder.join("files")}`],
      envFiles: [folder.join("a.env")],
    })
  );
  const expected = [
    /Cannot use name "DB"/,
    /Cannot use namespace "a.b"/,
    /Cannot use labels.app "a b"/,
    /Cannot use the key "..a"/,
    /"pin" must be text or bytes, not a number/,
    /"half" holds half of a Unicode surrogate pair/,
    /absent: Cannot read it: no such file/,
    /my notes: Cannot use the key "my notes"/,
    /files: Cannot give a folder the key "key"/,
    /a.env:2: Expected KEY=value/,
    /a.env:3: .*remove the word "export"/,
    /a.env:5: Found a carriage return/,
    /a.env:4: The key "A" is given twice/,
  ];
  assert.equal(problems.length, expected.length, problems.join("\n"));
  expected.forEach((pattern, index) => assert.match(problems[index], pattern));
  assert.doesNotMatch(problems.join(), /hunter2|904417/);
});

Deno.test("the builders refuse options of the wrong shape, and heed a signal", async () => {
  const mistakes = [
    [undefined, /needs the field name/],
    [{ name: "a", type: "Opaque" }, /Unknown option "type"/],
    [{ name: "a", literals: ["a=b"] }, /literals: expected a map, received a list/],
    [{ name: "a", files: { a: "b" } }, /files: expected text or a URL or a list/],
    [{ name: "a".repeat(243), appendHash: true }, /up to 242/],
  ];
  for (const [options, message] of mistakes) {
    assert.match((await problemsOf(() => buildConfigMap(options)))[0], message);
  }
  await assert.rejects(buildConfigMap({ name: "a", signal: AbortSignal.abort() }), CancelledError);
});

Deno.test("the builders stop at the first value that passes 1 MiB", async () => {
  using folder = tempFolder({ a: new Uint8Array(MIB), b: "b" });
  const options = { name: "a", literals: { one: "1" }, files: folder.path };
  const [problem, ...others] = await problemsOf(() => buildSecret(options));
  assert.match(problem, /a: The values add up to more than the limit of 1 MiB/);
  assert.deepEqual(others, []);
  const piped = await runKeelson(["build", "secret", "a", "--from-file", "a=-"], {
    stdin: new Uint8Array(2 * MIB),
  });
  assert.deepEqual([piped.code, piped.stdout], [2, ""]);
});

Deno.test("keelson build secret does not echo a value typed in the wrong place", async () => {
  for (const words of [["hunter2"], ["key=open", "hunter2"], ["a=1", "--from-literal=a=hunter2"]]) {
    const { code, stderr } = await runKeelson(["build", "secret", "a", "--from-literal", ...words]);
    assert.equal(code, 2);
    assert.doesNotMatch(stderr, /hunter2/);
  }
});

Deno.test("an env file that was written for a shell is refused, unless --strict=false keeps its values", async () => {
  const stdin = 'A="hunter2"\nB=hunter2 # old\nC=hunter2 \nD=a#b "c"\n';
  const args = ["build", "configmap", "a", "--from-env-file", "-", "-o", "json"];
  const kept = await runKeelson([...args, "--strict=false"], { stdin, check: true });
  assert.equal(JSON.parse(kept.stdout).data.A, '"hunter2"');
  assert.equal(kept.stderr.match(/Warning/g).length, 3);
  const { code, stdout, stderr } = await runKeelson(args, { stdin });
  assert.deepEqual([code, stdout], [2, ""]);
  assert.deepEqual(stderr.match(/\d: The value \w+ \w+ \w*/g), [
    "1: The value keeps its quotes",
    "2: The value includes what follows",
    "3: The value keeps the white",
  ]);
  assert.doesNotMatch(stderr, /hunter2/);
});

Deno.test("a key whose variable is unset is refused, and named unless it may be a secret", async () => {
  using folder = tempFolder({ "a.env": "A=1\nNOT_SET_ANYWHERE\nhuNter2\n" });
  const options = { name: "a", envFiles: folder.join("a.env"), literals: { pass: undefined } };
  const problems = (await problemsOf(() => buildSecret(options))).join("\n");
  assert.match(problems, /a.env:2: .*the variable NOT_SET_ANYWHERE is not set/);
  assert.match(problems, /a.env:3: .*a variable of that name is not set/);
  assert.match(problems, /"pass" must be text/);
});

Deno.test("what a failed export leaves is refused, so that it cannot empty a live key", async () => {
  using folder = tempFolder({ empty: "", "none/sub/a": "a", "live/README": "a", "cert1.pem": "a" });
  Deno.symlinkSync("../cert1.pem", folder.join("live/cert.pem"));
  for (
    const [sources, message] of [
      [{ envFiles: folder.join("empty") }, /empty: It is empty/],
      [{ files: folder.join("empty") }, /empty: It is empty/],
      [{ files: folder.join("none") }, /none: It holds no file/],
      [{ files: folder.join("live") }, /live: Its links are left out \(cert.pem\)/],
    ]
  ) {
    const options = { name: "a", literals: { a: "b" }, ...sources };
    await assert.rejects(buildSecret(options), message);
    const warnings = [];
    await buildSecret({ ...options, strict: false, onEvent: (one) => warnings.push(one.message) });
    assert.match(warnings.join(), message);
  }
  for (const flag of ["--from-literal=password=", "--from-file=password=-"]) {
    const { code, stdout, stderr } = await runKeelson(["build", "secret", "a", flag], {
      stdin: "",
    });
    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, /is empty.*--strict=false/);
  }
});

Deno.test("files that give no key are refused, and so is a misuse of standard input", async () => {
  using folder = tempFolder({ "a.env": "", "none/sub/a": "a" });
  for (const sources of [{ envFiles: folder.join("a.env") }, { files: folder.join("none") }]) {
    await assert.rejects(buildSecret({ name: "a", strict: false, ...sources }), /hold no key/);
  }

  const build = async (...flags) =>
    (await runKeelson(["build", "secret", "a", ...flags], { stdin: "A=b" })).stderr;
  assert.match(await build("--from-file=k=-", "--from-env-file=-"), /can be read only once/);
  assert.match(await build("--from-file=-"), /give KEY=-/);
});
