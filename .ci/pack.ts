// `deno task pack [FILE]` makes the npm tarball. `deno pack` alone leaves `using` as it is, which
// Node cannot parse before version 24.
import { execFileSync } from "node:child_process";
import { globSync } from "node:fs";
import { join, resolve } from "node:path";
import { stop, transform } from "esbuild";

const tarball = resolve(Deno.args[0] ?? "keelson.tgz");
const run = (program: string, ...args: string[]): void =>
  void execFileSync(program, args, { stdio: "inherit" });

const folder = await Deno.makeTempDir();
try {
  run(Deno.execPath(), "pack", "--quiet", "--allow-dirty", "--output", tarball);
  run("tar", "-xzf", tarball, "-C", folder);
  for (const name of globSync("package/**/*.js", { cwd: folder })) {
    const file = join(folder, name);
    const text = await Deno.readTextFile(file);
    if (!/\busing \w+ (=|of) /.test(text)) continue;
    const { code } = await transform(text, { supported: { using: false }, sourcemap: "inline" });
    await Deno.writeTextFile(file, code);
  }
  run("tar", "-czf", tarball, "-C", folder, "package");
} finally {
  await stop();
  await Deno.remove(folder, { recursive: true });
}
