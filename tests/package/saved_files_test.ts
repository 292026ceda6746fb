import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { dirname } from "node:path";
import { parseDocuments } from "../../lib/manifests/documents.ts";
import { adminOf } from "../cluster/auth_support.ts";
import { nodepool } from "../gke/programs.ts";
import { startGke } from "../gke/stand_in.ts";
import { configMap } from "../support/objects.ts";
import { runKeelson } from "../support/process.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox({ controllers: false });
const DRY_RUN = ["--dry-run", "-o", "json"];

/** Each has `word` in a comment and a value. `found` picks from the output what `wanted` gives. */
const KINDS = {
  "A folder of manifests": {
    yaml: (word) =>
      `apiVersion: v1
kind: ConfigMap
metadata:
  name: web # ${word}
data:
  motd: |
    ${word}
    bye
`,
    // In a folder, the extension decides whether a file is read.
    run: (path) => sandbox.keelson(["apply", "-f", dirname(path), ...DRY_RUN]),
    found: ({ results }) => results.map(({ ref, object }) => [ref.name, object.data]),
    wanted: (word) => [["web", { motd: `${word}\nbye\n` }]],
  },
  "A kubeconfig": {
    yaml: (word) =>
      `current-context: ${word} # ${word}
clusters:
  - name: main
    cluster: ${JSON.stringify(adminOf(sandbox).cluster)}
users:
  - name: me
    user:
      token: ${adminOf(sandbox).token}
contexts:
  - name: other
    context: { cluster: main, user: me }
  - name: ${word}
    context: { cluster: main, user: me, namespace: kube-public }
`,
    run: (path) =>
      runKeelson(["apply", "-f", "-", ...DRY_RUN], {
        env: { KUBECONFIG: path },
        stdin: JSON.stringify(configMap("web")),
      }),
    found: ({ results }) => results.map(({ object }) => object.metadata.namespace),
    wanted: () => ["kube-public"],
  },
  "A file of VM options": {
    yaml: (word) =>
      `name: web # ${word}
cloudInit:
  userData: |
    #cloud-config
    final_message: ${word}
`,
    run: (path) => runKeelson(["vm", "build", "-f", path, "-o", "json"]),
    found: ({ metadata, spec }) => [metadata.name, spec.template.spec.volumes[0].cloudInitNoCloud],
    wanted: (word) => ["web", { userData: `#cloud-config\nfinal_message: ${word}\n` }],
  },
  "A scheduler Policy": {
    yaml: (word) =>
      `kind: Policy # ${word}
apiVersion: v1
priorities:
  - name: ImageLocalityPriority
    weight: 7
extenders:
  - urlPrefix: http://127.0.0.1/${word}
    filterVerb: filter
`,
    run: (path) => runKeelson(["scheduler", "convert", "-f", path, "-o", "json"]),
    found: ({ profiles, extenders }) => [profiles[0].plugins.score.enabled, extenders[0].urlPrefix],
    wanted: (word) => [[{ name: "ImageLocality", weight: 7 }], `http://127.0.0.1/${word}`],
  },
  "A file of node pools": {
    yaml: (word) =>
      `name: web # ${word}
config:
  metadata:
    motd: |
      ${word}
      bye
`,
    async run(path) {
      await using standIn = await startGke();
      return await nodepool(standIn, ["apply", "-f", path, ...DRY_RUN]);
    },
    found: ({ results }) => results.map(({ steps }) => steps[0].body.nodePool),
    wanted: (word) => [{ name: "web", config: { metadata: { motd: `${word}\nbye\n` } } }],
  },
};

const SCRIPTS = "Привет世界مرحباनमस्ते🚀";
const crlf = (text) => text.replaceAll("\n", "\r\n");
const bom = (text) => `\uFEFF${text}`;
const littleEndian = (text) => Buffer.from(text, "utf16le");
const bigEndian = (text) => littleEndian(text).swap16();
const json = (text) => `${JSON.stringify(parseDocuments(text, "clean")[0].value, null, 2)}\n`;
const blanks = (text) => `---\n\n---\n# Nothing yet\n---\n${text}---\n  \n---\n`;

/** A way with a `refusal` must give that message. Any other must give the clean file's result. */
const WAYS = {
  "as it should be": {},
  "with CRLF": { save: crlf },
  "with a BOM": { save: bom },
  "as UTF-16 LE": { save: (text) => littleEndian(bom(text)), word: SCRIPTS },
  "as UTF-16 BE": { save: (text) => bigEndian(bom(text)), word: SCRIPTS },
  "in other scripts": { word: SCRIPTS, name: `${SCRIPTS}/${SCRIPTS} 1.yaml` },
  "among blank documents": { save: blanks },
  "with an upper-case extension": { name: "SAVED.YAML" },
  "as JSON with a BOM and CRLF": { save: (text) => bom(crlf(json(text))), name: "SAVED.JSON" },
  "in all those ways at once": {
    save: (text) => littleEndian(bom(crlf(blanks(text)))),
    word: SCRIPTS,
    name: `${SCRIPTS}.YML`,
  },
  "as UTF-16 LE with no BOM": { save: littleEndian, refusal: /UTF-16/ },
  "as UTF-16 BE with no BOM": { save: bigEndian, refusal: /UTF-16/ },
  "as JSON in UTF-16 with no BOM": { save: (text) => littleEndian(json(text)), refusal: /UTF-16/ },
  "in other scripts as UTF-16 with no BOM": { save: bigEndian, word: SCRIPTS, refusal: /UTF-16/ },
  "as Latin-1": { save: (text) => Buffer.from(text, "latin1"), word: "café", refusal: /UTF-8/ },
};

for (const [kind, { yaml, run, found, wanted }] of Object.entries(KINDS)) {
  Deno.test(`${kind} gives the clean result however it is saved, or a message that says why`, async (t) => {
    for (const [way, settings] of Object.entries(WAYS)) {
      const { save = String, word = "hello", name = "saved.yaml", refusal } = settings;
      await t.step(way, async () => {
        using folder = tempFolder();
        const path = folder.write(name, save(yaml(word)));
        const { code, stdout, stderr } = await run(path);
        assert.equal(code, refusal ? 2 : 0, stderr);
        if (!refusal) return assert.deepEqual(found(JSON.parse(stdout)), wanted(word));
        assert.equal(stdout, "");
        assert(stderr.startsWith(`Error: ${path}:`), stderr);
        assert.match(stderr, refusal);
      });
    }
  });
}
