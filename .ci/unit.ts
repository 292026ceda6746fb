// Runs the quick tests that need nothing but Deno. Arguments go to deno test.
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../tests/support/process.ts";

const NEEDS_PROGRAMS =
  /^lib\/sandbox\/(mod|start_sandbox|install|binaries)\.ts$|^tests\/support\/real_node/;
/** These start one in another process, or download packages. */
const INDIRECT =
  /\/(demo|package\/(install|runtimes|tutorial)|real_node\/all|sandbox\/(egress|versions))_test\.ts$/;
/** These run the compiler, or read gigabytes. */
const SLOW = /\/(kinds\/(types|generate_kinds)|conformance\/kinds|manifests\/limits)_test\.ts$/;

function needsCluster(file: string, seen = new Set<string>()): boolean {
  if (NEEDS_PROGRAMS.test(file) || INDIRECT.test(file)) return true;
  if (!file.startsWith("tests/") || seen.has(file)) return false;
  seen.add(file);
  const imports = Deno.readTextFileSync(join(ROOT, file)).matchAll(
    /^(?:import .*|}) from "(\..+\.ts)";$/gm,
  );
  return [...imports].some(([, path]) => needsCluster(join(dirname(file), path!), seen));
}

const files = globSync("tests/**/*_test.ts", { cwd: ROOT })
  .filter((file) => !SLOW.test(file) && !needsCluster(file));
const args = ["test", "-A", "--no-check", "--parallel", ...Deno.args, ...files.sort()];
Deno.exit((await new Deno.Command(Deno.execPath(), { args, cwd: ROOT }).spawn().status).code);
