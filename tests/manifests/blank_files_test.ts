import assert from "node:assert/strict";
import { basename } from "node:path";
import { blankFileProblems } from "../../lib/manifests/blank_files.ts";
import { loadManifests } from "../../lib/manifests/load_manifests.ts";
import { normalizeManifests } from "../../lib/manifests/normalize.ts";

Deno.test("blank files are remembered with the objects beside them, and deliberate ones are not", async () => {
  const folder = await Deno.makeTempDir();
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => Deno.remove(folder, { recursive: true }));
  const files = {
    "a.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\n",
    "b.json": '{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"v1","kind":"Secret"}]}',
    "comment.yaml": "---\n# Nothing for now\n",
    "empty-list.yaml": "{apiVersion: v1, kind: List, items: []}",
    "mark.yaml": "\uFEFF\r\n",
    "no-items.yaml": "apiVersion: v1\nkind: List\nitems:\n",
    "null.json": "null\n",
    "separator.yaml": "---\n",
    "zero.json": "",
  };
  for (const [name, text] of Object.entries(files)) {
    await Deno.writeTextFile(`${folder}/${name}`, text);
  }
  const loaded = await loadManifests(folder);
  const copied = normalizeManifests(loaded, { namespace: "shop" }).manifests;
  for (const input of [loaded, copied, [null, { kind: "Pod" }, loaded[1]]]) {
    const names = blankFileProblems(input).map(({ file }) => basename(file!));
    assert.deepEqual(names, [
      "mark.yaml",
      "no-items.yaml",
      "null.json",
      "separator.yaml",
      "zero.json",
    ]);
  }
  assert.deepEqual(blankFileProblems(await loadManifests(`${folder}/a.yaml`)), []);
});
