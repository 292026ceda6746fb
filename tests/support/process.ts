import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type TempFolder, tempFolder } from "./temp.ts";

/** The root of the repository. */
export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export interface RunOptions {
  stdin?: string | Uint8Array;
  /** Added to a bare environment. `undefined` unsets a variable, such as `NO_COLOR`. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Throw unless the exit code is 0. */
  check?: boolean;
}

export interface Output {
  code: number;
  stdout: string;
  stderr: string;
}

const INHERITED = ["PATH", "TMPDIR", "KUBEBUILDER_ASSETS", "NPM_CONFIG_REGISTRY", "DENO_CERT"];
let denoDir: string | undefined;

/** An environment that leads to no real cluster, but still to the modules and binaries cached. */
export function bareEnv(home: string, extra: RunOptions["env"] = {}): Record<string, string> {
  denoDir ??= JSON.parse(new TextDecoder().decode(
    new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync().stdout,
  )).denoDir;
  const env = {
    ...Object.fromEntries(INHERITED.map((name) => [name, Deno.env.get(name)])),
    XDG_CACHE_HOME: Deno.env.get("XDG_CACHE_HOME") ?? join(Deno.env.get("HOME") ?? home, ".cache"),
    DENO_DIR: denoDir,
    DENO_NO_UPDATE_CHECK: "1",
    HOME: home,
    NO_COLOR: "1",
    ...extra,
  };
  const isSet = (entry: [string, unknown]): entry is [string, string] => entry[1] !== undefined;
  return Object.fromEntries(Object.entries(env).filter(isSet));
}

/** Runs a program to its end, with a throw-away home folder. */
export async function run(
  program: string,
  args: readonly string[],
  { stdin, env, cwd, check }: RunOptions = {},
): Promise<Output> {
  using home = tempFolder();
  const child = new Deno.Command(program, {
    args: [...args],
    cwd,
    clearEnv: true,
    env: bareEnv(home.path, env),
    stdin: stdin === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  // A program may end without reading all of its input.
  const fed = stdin !== undefined &&
    new Blob([stdin as BlobPart]).stream().pipeTo(child.stdin).catch(() => {});
  const [{ code, ...bytes }] = await Promise.all([child.output(), fed]);
  const stdout = new TextDecoder().decode(bytes.stdout);
  const stderr = new TextDecoder().decode(bytes.stderr);
  if (check && code !== 0) throw new Error(`${program} ${args.join(" ")}: exit ${code}\n${stderr}`);
  return { code, stdout, stderr };
}

/** `deno` with these arguments, by default in the root of the repository. */
export function runDeno(args: readonly string[], options?: RunOptions): Promise<Output> {
  return run(Deno.execPath(), args, { ...options, cwd: options?.cwd ?? ROOT });
}

/** The arguments of `deno` that run a script with every permission and the project's imports. */
export function scriptArgs(script: string, root = ROOT): string[] {
  return ["run", "--quiet", "-A", "--config", join(root, "deno.json"), script];
}

/** The command line tool. It has no kubeconfig unless `args` or `env` gives one. */
export function runKeelson(args: readonly string[], options?: RunOptions): Promise<Output> {
  return runDeno([...scriptArgs(join(ROOT, "cli/main.ts")), ...args], options);
}

/** Puts a `keelson` program into `folder`, and returns a `PATH` that finds it. */
export function keelsonOnPath(folder: TempFolder): string {
  const words = [Deno.execPath(), ...scriptArgs(join(ROOT, "cli/main.ts"))];
  const script = `#!/bin/sh\nexec ${words.map((word) => `'${word}'`).join(" ")} "$@"\n`;
  folder.write("bin/keelson", script, { mode: 0o755 });
  return `${folder.join("bin")}:${Deno.env.get("PATH")}`;
}
