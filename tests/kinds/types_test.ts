import assert from "node:assert/strict";
import { generateKinds, loadManifests } from "../../mod.ts";
import { typeErrors } from "./support.ts";

const read = (name: string) => Deno.readTextFile(new URL(name, import.meta.url));

Deno.test("each slip is refused where it is, and right code compiles", async () => {
  const slips = await read("slips_script.ts");
  const { errors, stderr } = await typeErrors({
    "kinds.ts": generateKinds(await loadManifests(new URL("gadget_crd.yaml", import.meta.url))),
    "slips.ts": slips,
    "docs.ts": /```ts\n([^]*?)```/.exec(await read("../../docs/guides/types.md"))[1],
    "right.ts": await read("right_script.ts"),
  });
  const expected = slips.split("\n").flatMap((line, index) => {
    const [, code] = /; \/\/ (.+)$/.exec(line) ?? [];
    return code ? `slips.ts:${index + 1}: ${code}` : [];
  });
  assert(expected.length > 50);
  assert.deepEqual(errors.filter((error) => !error.startsWith("slips")), [], stderr);
  assert.deepEqual(errors, expected.sort());
});
