import { join } from "node:path";
import { gunzipSync } from "node:zlib";

const folder = Deno.env.get("KEELSON_CONFORMANCE_DIR");

export const hasConformanceData = Boolean(folder);

/** A test that needs other projects' files. It is ignored without `KEELSON_CONFORMANCE_DIR`. */
export function conformanceTest(name: string, fn: Deno.TestDefinition["fn"]): void {
  Deno.test({ name, ignore: !hasConformanceData, fn });
}

/** The text of a file in that folder, unzipped if its name ends in `.gz`. */
export async function readData(relativePath: string): Promise<string> {
  if (!folder) throw new Error("Set KEELSON_CONFORMANCE_DIR, or declare a conformanceTest");
  const bytes = await Deno.readFile(join(folder, relativePath));
  return new TextDecoder().decode(relativePath.endsWith(".gz") ? gunzipSync(bytes) : bytes);
}
