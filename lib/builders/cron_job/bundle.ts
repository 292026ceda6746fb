import { execFile } from "node:child_process";
import { dirname, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { promisify, stripVTControlCharacters } from "node:util";
import { gzipSync } from "node:zlib";
import project from "../../../deno.json" with { type: "json" };
import { throwIfAborted } from "../../core/deadline.ts";
import { InputError, KeelsonError, messageOf } from "../../core/errors.ts";
import { isFolder, toSource, unreadable } from "../../manifests/source.ts";

const OWN_CONFIG = new URL("../../../deno.json", import.meta.url);
const MOST_BYTES = 2 ** 20;

// Only `cluster.kubeConfig()` loads this, and it alone is larger than a Secret. Publishing
// rewrites the first form into the last.
const LEFT_OUT = [
  "@kubernetes/client-node/dist/config.js",
  "npm:@kubernetes/client-node@*/dist/config.js",
  "npm:/@kubernetes/client-node@*/dist/config.js",
];

// A CommonJS package, such as the one behind `exec`, loads `node:` modules through this.
const REQUIRE =
  'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);\n';

/** The script and all that it imports, as one module. Deno does the work, in any runtime. */
export async function bundle(script: string | URL, signal?: AbortSignal): Promise<string> {
  const source = toSource(script);
  if (source.type !== "path") throw unreadable(source.name, "a script must be a local file");
  if (await isFolder(source)) throw unreadable(source.name, "it is a folder, not a file");
  const path = resolve(source.name);
  let code: string;
  try {
    code = await runBundler(path, [], signal).catch((error) => {
      if (typeof error.code !== "number") throw error;
      const lacksKeelson = /Import "@keelson\/keelson.*not a dependency/.test(error.stderr);
      return runBundler(path, findingKeelson(), signal).catch((second) =>
        Promise.reject(typeof second.code === "number" && !lacksKeelson ? error : second)
      );
    });
  } catch (error) {
    throwIfAborted(signal);
    throw explain(source.name, error as Error);
  }
  if (Buffer.byteLength(code) > MOST_BYTES) code = packed(code);
  if (Buffer.byteLength(code) > MOST_BYTES) throw tooLarge(source.name);
  return code;
}

/** The flags that give this very Keelson to a lone script, which has no deno.json to name one. */
function findingKeelson(): string[] {
  if (OWN_CONFIG.protocol === "file:") return ["--config", fileURLToPath(OWN_CONFIG)];
  const { name, version } = project;
  const imports = { [name]: `jsr:${name}@${version}`, [`${name}/`]: `jsr:/${name}@${version}/` };
  return ["--import-map", `data:application/json,${JSON.stringify({ imports })}`];
}

async function runBundler(path: string, flags: string[], signal?: AbortSignal): Promise<string> {
  const deno = process.versions.deno ? process.execPath : "deno";
  const external = LEFT_OUT.map((id) => `--external=${id}`);
  const args = ["bundle", "--quiet", "--minify", "--keep-names", ...external, ...flags, path];
  // The folder decides which deno.json applies, as it does for `deno run`.
  const options = { cwd: dirname(path), maxBuffer: 16 * MOST_BYTES, signal: signal ?? undefined };
  const { stdout } = await promisify(execFile)(deno, args, options);
  return REQUIRE + stdout.replace(/^#!.*\n/, "");
}

/** A module that unpacks `code` and runs it, with its own `import.meta` so that files are found. */
function packed(code: string): string {
  const bytes = gzipSync(code.replaceAll("import.meta", "globalThis.keelsonMeta"));
  return `import { gunzipSync } from "node:zlib";
globalThis.keelsonMeta = import.meta;
const code = gunzipSync(Buffer.from("${bytes.toString("base64")}", "base64"));
await import(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));\n`;
}

function tooLarge(file: string): InputError {
  const message = "Its bundle is larger than the 1 MiB of a Secret, even compressed: put the " +
    "script in an image of your own, and give that image and no script";
  return new InputError([{ file, message }]);
}

function explain(file: string, error: Error & { code?: unknown; stderr?: string }): Error {
  if (error.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") return tooLarge(file);
  if (typeof error.code !== "number") {
    return new KeelsonError(`Cannot run deno bundle, which needs Deno: ${messageOf(error)}`);
  }
  const [report = ""] = stripVTControlCharacters(error.stderr ?? "").split("Stack backtrace:");
  const lines = report.split("\n").map((line) => line.trimEnd()).filter(Boolean);
  return new InputError([`Cannot bundle ${file}:`, ...lines].join("\n  "));
}
