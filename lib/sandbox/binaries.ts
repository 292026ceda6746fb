import { join, resolve } from "node:path";
import { KeelsonError } from "../core/errors.ts";
import { CONDA_ARGS, install, type InstallOptions } from "./install.ts";

const INSTALLERS = ["micromamba", "mamba", "conda"];
const CACHED_NAME = "kubernetes-1.34";

/** The path of each program, from `KUBEBUILDER_ASSETS` and `PATH`, or else all from the cache. */
export async function findBinaries<Name extends string>(
  names: readonly Name[],
  options: InstallOptions,
): Promise<Record<Name, string>> {
  const path = (Deno.env.get("PATH") ?? "").split(":").filter(Boolean);
  const assets = Deno.env.get("KUBEBUILDER_ASSETS");
  let folders = assets ? [assets, ...path] : path;
  const missing = (): string => names.filter((name) => !findProgram(name, folders)).join(", ");

  if (missing()) {
    const problem = `Cannot find ${missing()} in KUBEBUILDER_ASSETS (${assets || "unset"}) or PATH`;
    const prefix = join(cacheFolder(problem), CACHED_NAME);
    if (assets) options.onProgress?.(`${problem}; turning to ${prefix}`);
    folders = [join(prefix, "bin")];
    if (missing()) {
      const installer = INSTALLERS.map((name) => findProgram(name, path)).find(Boolean);
      if (!installer) throw new KeelsonError(`${problem}. ${ADVICE}`);
      await install(installer, prefix, () => !missing(), options);
    }
    if (missing()) throw new KeelsonError(`The installation in ${prefix} lacks ${missing()}`);
  }
  const entries = names.map((name) => [name, findProgram(name, folders)]);
  return Object.fromEntries(entries);
}

const ADVICE = "Put micromamba, mamba or conda on PATH and the sandbox installs them, " +
  `or set KUBEBUILDER_ASSETS to a folder that has them, such as DIR/bin after: ` +
  `micromamba create --prefix DIR ${CONDA_ARGS.join(" ")}`;

function cacheFolder(problem: string): string {
  const home = Deno.env.get("HOME");
  const cache = Deno.env.get("XDG_CACHE_HOME") || (home && join(home, ".cache"));
  if (cache) return resolve(cache, "keelson");
  throw new KeelsonError(`${problem}, and have nowhere to install: set HOME or XDG_CACHE_HOME`);
}

function findProgram(name: string, folders: readonly string[]): string | undefined {
  return folders.map((folder) => resolve(folder, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    const { isFile, mode } = Deno.statSync(path);
    return isFile && ((mode ?? 0) & 0o111) !== 0;
  } catch (error) {
    if (error instanceof Deno.errors.NotCapable) throw error;
    return false;
  }
}
