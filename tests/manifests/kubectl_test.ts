import assert from "node:assert/strict";
import * as fc from "fast-check";
import { mapConcurrently } from "../../lib/core/concurrency.ts";
import { parseJson } from "../../lib/core/json.ts";
import { appendHash } from "../../lib/manifests/append_hash.ts";
import { parseManifests } from "../../lib/manifests/parse_manifests.ts";
import { toYaml } from "../../lib/manifests/yaml.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { jsonValue } from "./arbitraries.ts";
import { FILES, HEAD, REFUSED, SCALARS } from "./yaml_cases.ts";

const sandbox = useSandbox({ controllers: false });

/** The field `v` of each object that kubectl finds in a file. */
async function readByKubectl(content: string | Uint8Array) {
  using folder = tempFolder({ "probe.yaml": content });
  const file = folder.join("probe.yaml");
  const { code, stdout } = await sandbox.kubectl(["label", "--local", "-f", file, "a=b", "-ojson"]);
  return code === 0 ? stdout.split(/^(?=\{)/m).map((object) => parseJson(object).v) : REFUSED;
}

const listOf = (scalars: string[]) => `${HEAD}v:\n${scalars.map((text) => `- ${text}\n`).join("")}`;

Deno.test("kubectl gives each scalar the value that parseManifests is held to", async () => {
  const read = await readByKubectl(listOf(SCALARS.map(([text]) => text)));
  assert(read !== REFUSED);
  assert.deepEqual(SCALARS.map(([text], index) => [text, read[0][index]]), SCALARS);
});

Deno.test("kubectl reads each file as loadManifests is held to", async () => {
  const read = await mapConcurrently(FILES, 3, async ([file]) => [file, await readByKubectl(file)]);
  assert.deepEqual(read, FILES);
});

Deno.test("parseManifests agrees with kubectl on text that looks like a number", async () => {
  const unit = fc.constantFrom(..."000117899+-._eExXoOb");
  const texts = await fc.sample(fc.string({ unit, minLength: 2, maxLength: 6, size: "max" }), {
    seed: 7,
    numRuns: 20_000,
  });
  const file = listOf(texts);
  const read = await readByKubectl(file);
  assert(read !== REFUSED);
  const ours = parseManifests(file)[0]!.v;
  // kubectl prints a large float as an integer.
  const differs = (a: unknown, b: unknown) => a !== (typeof b === "bigint" ? Number(b) : b);
  assert.deepEqual(texts.filter((_, index) => differs(ours[index], read[0][index])), []);
});

Deno.test("kubectl reads what toYaml writes as the same value", async () => {
  const v = await fc.sample(jsonValue, { seed: 7, numRuns: 2000 });
  assert.deepEqual(await readByKubectl(HEAD + toYaml({ v })), [v]);
});

Deno.test("appendHash gives the name that kubectl gives", async () => {
  const value = "<é> & \u2028\t\\";
  const flags = ["demo", `--from-literal=9=${value}`, "--from-literal=10=x", "--append-hash"];
  const objects = [
    [["configmap"], { kind: "ConfigMap", data: { 9: value, 10: "x" } }],
    [["secret", "generic"], { kind: "Secret", stringData: { 9: value, 10: "x" } }],
  ] as const;
  for (const [command, object] of objects) {
    const args = [
      "create",
      ...command,
      ...flags,
      "--dry-run=client",
      "-ojsonpath={.metadata.name}",
    ];
    const { stdout } = await sandbox.kubectl(args, { check: true });
    assert.equal(appendHash({ ...object, metadata: { name: "demo" } }).metadata.name, stdout);
  }
});
