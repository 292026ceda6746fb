// The cases in this folder share one node, which is slow to start. `deno test` also takes any one
// of their files by itself.
import { readdirSync } from "node:fs";

for (const name of readdirSync(import.meta.dirname!).sort()) {
  if (name.endsWith("_cases.ts")) await import(`./${name}`);
}
