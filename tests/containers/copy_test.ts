import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { pack } from "tar-stream";
import { readPlace } from "../../cli/commands/containers/place.ts";
import { copyFrom, copyTo } from "../../lib/containers/mod.ts";
import { eventually } from "../support/eventually.ts";
import { run } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import {
  exitWith,
  fakeNode,
  replying,
  runningLocally,
  SUCCESS,
  withoutShell,
} from "./fake_node.ts";
import { checkCopies } from "./trees.ts";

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
  await run("mkfifo", [folder.join("pipe")], { check: true });
  const [ofFile, ofFolder] = [await archiveOf({ name: "data" }), await archiveOf(ROOT)];
  const cases = [
    [ofFolder, "full", /not an empty folder/],
    [ofFolder, "file", /not an empty folder/],
    [ofFile, "full", /which is a folder/],
    [ofFile, "pipe", /not a plain file/],
  ];
  for (const [archive, name, message] of cases) {
    await assert.rejects(receive(archive, folder.join(name)), { name: "InputError", message });
  }
  assert.deepEqual(fs.readdirSync(folder.path, { recursive: true }).sort(), [
    "file",
    "full",
    "full/kept",
    "pipe",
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

Deno.test("a random tree arrives whole or with an error, wherever the kubelet drops the connection", async () => {
  using folder = tempFolder();
  const cut = { after: Infinity };
  await using node = await fakeNode(runningLocally(cut));
  const rig = {
    cluster: node.cluster,
    pod: "a",
    folder: folder.path,
    remote: folder.path,
    cutAfter: (bytes) => cut.after = bytes,
  };
  let failures = 0;
  try {
    for (let seed = 1; seed <= 24; seed++) failures += await checkCopies(seed, rig);
    assert(failures > 24, `Only ${failures} copies were cut`);
    assert.equal((await run("find", [folder.path, "-name", ".keelson-*"])).stdout, "");
  } finally {
    await run("chmod", ["-R", "u+w", folder.path]);
  }
});

Deno.test("copyTo sends one version of a file that changes meanwhile, or fails", async () => {
  using folder = tempFolder({ file: "short", copy: "old" });
  const [file, copy] = [folder.join("file"), folder.join("copy")];
  let onSocket = () => fs.renameSync(folder.write("next", "much longer"), file);
  await using node = await fakeNode((socket, send, url) => {
    onSocket(socket, url);
    runningLocally()(socket, send, url);
  });
  await copyTo(node.cluster, "a", file, copy);
  assert.equal(fs.readFileSync(copy, "utf8"), "much longer");

  fs.truncateSync(file, 64 << 20);
  onSocket = (socket) =>
    socket.on("message", ({ length }) => length > 100_000 && fs.appendFileSync(file, "more"));
  await assert.rejects(copyTo(node.cluster, "a", file, copy), /it changed while it was read/);
  await eventually(() => assert.deepEqual(fs.readdirSync(folder.path).sort(), ["copy", "file"]));
  assert.equal(fs.readFileSync(copy, "utf8"), "much longer");
});

Deno.test("copyTo refuses a container with no shell, before anything is sent", async () => {
  using folder = tempFolder({ file: "new" });
  await using node = await fakeNode(withoutShell(runningLocally()));
  await assert.rejects(
    copyTo(node.cluster, "a", folder.join("file"), folder.join("copy")),
    /has no sh/,
  );
  assert.deepEqual(fs.readdirSync(folder.path), ["file"]);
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
