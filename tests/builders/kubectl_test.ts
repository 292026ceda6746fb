import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { buildConfigMap, buildSecret, get, parseManifests } from "../../mod.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { serverRefusal } from "../validation/server.ts";

const sandbox = useSandbox({ controllers: false });
const KINDS = [["configmap", ["configmap"]], ["secret", ["secret", "generic"]]];

async function samples() {
  const folder = tempFolder({
    "site/bom.txt": "\ufeffa\r\nb",
    "site/utf16.txt": Buffer.from("\ufeffa", "utf16le"),
    "site/surrogate": new Uint8Array([0xed, 0xa0, 0x80]),
    "site/.hidden": "",
    "site/10": "\t<a>&\0\x1b\x7f\x85\u2028 \n",
    "site/__proto__": "no",
    "site/zz": "blank lines\n\n\n",
    "site/inner/skipped": "a",
    "a.env": '\ufeff  A=1 \r\n # note\n\nB="q" # b\nC==x\nd.e-f=\nSET\n\u00a0Z=é',
    "b.env": "LAST=1\n",
  });
  Deno.symlinkSync("bom.txt", folder.join("site/link"));
  const content = fc.oneof(fc.uint8Array(), fc.string({ unit: "binary" }), fc.string());
  const contents = await fc.sample(content, { seed: 1, numRuns: 60 });
  contents.forEach((each, index) => folder.write(`random/file-${index}`, each));
  return folder;
}

Deno.test("keelson build --strict=false gives what kubectl create gives", async () => {
  using folder = await samples();
  const options = { cwd: folder.path, env: { SET: "from the environment" }, check: true };
  const lines = [
    ["--append-hash"],
    ["--from-literal=a=b=c,d", "--from-literal=empty=", '--from-literal=q="é"', "-n", "shop"],
    ["--from-file=site", "--from-file=random/", "--append-hash"],
    ["--from-file=key=site/link,site/utf16.txt", "--from-literal=a=1"],
    ["--from-env-file=a.env", "--from-env-file=b.env", "--append-hash"],
  ];
  for (const [kind, words] of KINDS) {
    for (const line of lines) {
      const flags = kind === "secret" && line.length > 2 ? [...line, "--type=a.io/b"] : line;
      const [ours, theirs] = await Promise.all([
        sandbox.keelson(["build", kind, "x", "--strict=false", ...flags], options),
        sandbox.kubectl(["create", ...words, "x", ...flags, "--dry-run=client", "-ojson"], options),
      ]);
      assert.deepEqual(parseManifests(ours.stdout), [JSON.parse(theirs.stdout)], flags.join(" "));
    }
  }
});

Deno.test("keelson build pipes into apply, which stores every byte and repeats as no change", async () => {
  using folder = await samples();
  const files = ["--from-file", folder.join("site")];
  for (const [kind, words] of KINDS) {
    const { stdout: stdin } = await sandbox.keelson([
      "build",
      kind,
      "ours",
      "--strict=false",
      ...files,
    ]);
    const apply = async () =>
      JSON.parse((await sandbox.keelson(["apply", "-f-", "-ojson"], { stdin })).stdout).changed;
    assert.deepEqual([await apply(), await apply()], [true, false]);
    await sandbox.kubectl(["create", ...words, "theirs", ...files], { check: true });
    const ours = await get(sandbox.cluster, `${kind}/ours`);
    const theirs = await get(sandbox.cluster, `${kind}/theirs`);
    assert.deepEqual([ours.data, ours.binaryData], [theirs.data, theirs.binaryData]);
  }
});

Deno.test("the builders' size limit is the server's, to the byte", async () => {
  for (const build of [buildConfigMap, buildSecret]) {
    const literals = { a: new Uint8Array(2 ** 20 - 2).fill(0xff), b: "é" };
    const full = await build({ name: "full", literals });
    assert.equal(await serverRefusal(sandbox.cluster, full), undefined);
    await assert.rejects(build({ name: "a", literals: { ...literals, c: "1" } }), /1 MiB/);
    const over = { ...full, data: { ...full.data, c: build === buildSecret ? "MQ==" : "1" } };
    assert.match(await serverRefusal(sandbox.cluster, over), /Too long/);
  }
});
