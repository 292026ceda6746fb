// Prints a line of JSON for each oversized input: its name, and how it was refused.
import { loadManifests } from "../../lib/manifests/load_manifests.ts";
import { parseManifests } from "../../lib/manifests/parse_manifests.ts";
import { tempFolder } from "../support/temp.ts";
import { OVERSIZED } from "./oversized.ts";

async function read(texts: string[]) {
  if (texts.length === 1) return parseManifests(texts[0]);
  using folder = tempFolder();
  texts.splice(0).forEach((text, index) => folder.write(`${index}.yaml`, text));
  return await loadManifests(folder.path);
}

for (const [name, [, build]] of Object.entries(OVERSIZED)) {
  const outcome = await read(build()).then(() => "Accepted", String);
  console.log(JSON.stringify([name, outcome]));
}
