import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { pack } from "tar-stream";
import { readPlace } from "../../cli/commands/containers/place.ts";
import { copyFrom, copyTo } from "../../lib/containers/mod.ts";
import { tempFolder } from "../support/temp.ts";
import { exitWith, fakeNode, replying, SUCCESS } from "./fake_node.ts";

const ROOT = { name: "./data/", type: "directory" };
const link = (name, linkname, type = "symlink") => ({ name, linkname, type });

async function archiveOf(...headers) {
  const archive = pack();
  for (const header of headers) archive.entry(header, header.type ? "" : "new");
  archive.finalize();
  return Buffer.concat(await Array.fromAsync(archive));
}

async function receive(archive, local, status = SUCCESS) {
  await using node = await fakeNode(replying([1, archive], ...status ? [[3, status]] : []));
  return await copyFrom(node.cluster, "a", "/data", local);
}

Deno.test("copyFrom writes nothing outside the destination, by path or by link", async () => {
  using folder = tempFolder({ "kept": "old" });
  const archives = [
    [{ name: "data/../kept" }],
    [{ name: "data/../../kept" }],
    [{ name: folder.join("kept") }],
    [{ name: "kept" }],
    [link("data/up", ".."), { name: "data/up/kept" }],
    [link("data/up", folder.path), { name: "data/up/kept" }],
    [link("data/a", "."), link("data/a/b", ".."), { name: "data/b/kept" }],
    [link("data/a", "b"), { name: "data/a" }],
    [link("data/a", "../kept", "link"), { name: "data/a" }],
    [link("data/a", folder.join("kept"), "link")],
    [link("data", folder.path)],
  ];
  for (const headers of archives) {
    const archive = await archiveOf(ROOT, ...headers);
    await assert.rejects(receive(archive, folder.join("copy")), /nothing was copied|EEXIST/);
    assert.deepEqual(fs.readdirSync(folder.path), ["kept"]);
    assert.equal(fs.readFileSync(folder.join("kept"), "utf8"), "old");
  }
});

Deno.test("copyFrom keeps the links that stay inside, and drops devices and set-ID bits", async () => {
  using folder = tempFolder();
  const archive = await archiveOf(
    ROOT,
    { name: "data/sub", type: "directory" },
    { name: "data/run", mode: 0o4755 },
    link("data/sub/up", ".."),
    link("data/sub/out", "../.."),
    link("data/chained", "sub/up/.."),
    link("data/absolute", folder.path),
    { name: "data/pipe", type: "fifo" },
  );
  const { files, bytes, warnings } = await receive(archive, folder.join("copy"));
  assert.deepEqual([files, bytes], [1, 3]);
  const skipped = warnings.map((warning) => /^Left out (.*?):/.exec(warning)[1]);
  assert.deepEqual(skipped, ["sub/out", "chained", "absolute", "pipe"]);
  assert.deepEqual(fs.readdirSync(folder.join("copy")).sort(), ["run", "sub"]);
  assert.equal(fs.statSync(folder.join("copy/sub/up/run")).mode & 0o7777, 0o755);
});

Deno.test("copyFrom leaves the destination as it was unless the archive is whole and tar succeeds", async () => {
  using folder = tempFolder({ "copy": "old" });
  const whole = await archiveOf({ name: "./data" });
  const cases = [
    ...[0, 100, 512, 514, 1024, 1536].map((length) => [whole.subarray(0, length), SUCCESS]),
    [Buffer.from("x".repeat(2048)), SUCCESS],
    [whole, exitWith(1)],
    [whole, null],
  ];
  for (const [archive, status] of cases) {
    await assert.rejects(
      receive(archive, folder.join("copy"), status),
      /copy|copied|Lost the conn/,
    );
    assert.deepEqual(fs.readdirSync(folder.path), ["copy"]);
    assert.equal(fs.readFileSync(folder.join("copy"), "utf8"), "old");
  }
  await receive(whole, folder.join("copy"));
  assert.equal(fs.readFileSync(folder.join("copy"), "utf8"), "new");
});

Deno.test("a copy never replaces a folder that holds anything, and checks its paths first", async () => {
  using folder = tempFolder({ "full/kept": "old", "file": "old" });
  fs.symlinkSync("file", folder.join("link"));
  const [ofFile, ofFolder] = [await archiveOf({ name: "data" }), await archiveOf(ROOT)];
  const cases = [
    [ofFolder, "full", /not an empty folder/],
    [ofFolder, "file", /not an empty folder/],
    [ofFile, "full", /which is a folder/],
    [ofFile, "link", /not a plain file/],
  ];
  for (const [archive, name, message] of cases) {
    await assert.rejects(receive(archive, folder.join(name)), { name: "InputError", message });
  }
  assert.deepEqual(fs.readdirSync(folder.path, { recursive: true }).sort(), [
    "file",
    "full",
    "full/kept",
    "link",
  ]);
  await using node = await fakeNode(replying());
  await assert.rejects(
    copyTo(node.cluster, "a", folder.join("absent"), "/a"),
    /InputError.*ENOENT/,
  );
  await assert.rejects(copyFrom(node.cluster, "a", "/a", ""), /local "": expected a path/);
  await assert.rejects(copyFrom(node.cluster, "a", "/a"), /local: expected a path/);
  assert.deepEqual(node.urls, []);
});

Deno.test("cp tells a path in a container from a local one", () => {
  const targets = {
    "a": [undefined, undefined],
    "jobs/a": ["jobs", undefined],
    "job/a": [undefined, "job"],
    "job/pod/a": ["job", "pod"],
  };
  for (const [owner, [namespace, kind]] of Object.entries(targets)) {
    assert.deepEqual(readPlace(`${owner}:/b:c`), {
      target: { namespace, kind, name: "a" },
      path: "/b:c",
    });
  }
  for (const local of ["a", "./a:b", "/a:b", "C:\\a"]) assert.equal(readPlace(local), undefined);
  for (const wrong of ["web:", "a//b:c", "a/b/c/d:e"]) {
    assert.throws(() => readPlace(wrong), /expected POD:PATH/);
  }
});
