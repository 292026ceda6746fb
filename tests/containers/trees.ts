import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { copyFrom, copyTo } from "../../lib/containers/mod.ts";
import { seeded } from "../support/seeded.ts";

export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

export const ODD_NAMES = [
  ...["a b", "-rf", "é☃ā", "l1\nl2", "$(x);*", "q'\"", "b\\n", ".hidden", "..dots", " ", "\ufffd"],
  "n".repeat(200),
];

/** Each path's link target, or mode and contents. Staging folders are no real names. */
export function describeTree(path, name = ".", tree = {}) {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return tree;
  const mode = stats.mode.toString(8);
  if (stats.isSymbolicLink()) tree[name] = `-> ${fs.readlinkSync(path)}`;
  else tree[name] = stats.isFile() ? `${mode} ${sha256(fs.readFileSync(path))}` : mode;
  for (const child of stats.isDirectory() ? fs.readdirSync(path) : []) {
    if (!child.startsWith(".keelson-")) describeTree(join(path, child), `${name}/${child}`, tree);
  }
  return tree;
}

/** The seed decides the names and modes, and `version` the contents. Returns about its size. */
function writeTree(root, seed, version) {
  const random = seeded(seed * 7919);
  const pick = (...items) => items[Math.floor(random() * items.length)];
  let size = 0;
  const fill = (folder, depth) => {
    fs.mkdirSync(folder);
    for (const name of ODD_NAMES.filter(() => random() < 0.5 - depth * 0.15)) {
      const path = join(folder, name);
      const type = pick("file", "file", "link", "folder");
      size += 1024;
      if (type === "link") {
        fs.symlinkSync(pick(...ODD_NAMES.filter((it) => !it.includes("\\"))), path);
      } else if (type === "folder") fill(path, depth + 1);
      else {
        const content = version.repeat(pick(0, 1, 512, 3000, 100_000));
        size += content.length;
        fs.writeFileSync(path, content, { mode: pick(0o644, 0o600, 0o755, 0o400) });
      }
    }
    fs.chmodSync(folder, depth === 0 ? 0o755 : pick(0o755, 0o700, 0o555));
  };
  fill(root, 0);
  return size;
}

/**
 * Copies a random tree there and back, first with a cut and then without. `folder` is `remote` in
 * the pod. `cutAfter(bytes)` cuts the next connection that carries so many. Returns the failures.
 */
export async function checkCopies(seed, { cluster, pod, folder, remote, cutAfter }) {
  const [source, there, back] = ["source", "there", "back"].map((it) => join(folder, it + seed));
  const size = writeTree(source, seed, "new");
  const whole = describeTree(source);
  if (seed % 3 > 0) fs.mkdirSync(back, 0o755);
  if (seed % 3 === 1) fs.mkdirSync(there, 0o755);
  if (seed % 3 === 2) writeTree(there, seed, "o");
  const random = seeded(seed * 104_729);
  let failures = 0;
  const copies = [
    [there, () => copyTo(cluster, pod, source, `${remote}/there${seed}`)],
    [back, () => copyFrom(cluster, pod, `${remote}/there${seed}`, back)],
  ];
  for (const [destination, copy] of copies) {
    const before = describeTree(destination);
    cutAfter(Math.floor(random() * size * 1.1));
    const error = await copy().then(() => undefined, (error) => error);
    cutAfter(Infinity);
    if (error) {
      failures++;
      assert.match(error.message, /connection|cut short|WebSocket/i, `seed ${seed}: ${error}`);
      for (const [name, found] of Object.entries(describeTree(destination))) {
        assert([before[name], whole[name]].includes(found), `seed ${seed}: ${name} is partial`);
      }
      await copy();
    }
    assert.deepEqual(describeTree(destination), whole, `seed ${seed}`);
  }
  return failures;
}
