import { basename, dirname, join, resolve } from "node:path";
import { sleep } from "../core/deadline.ts";
import { KeelsonError, messageOf } from "../core/errors.ts";
import { Workspace } from "./workspace.ts";

const INSTALLERS = ["micromamba", "mamba", "conda"];
const VERSION = "1.34";
const LOCK_POLL_MS = 100;

export interface InstallOptions {
  signal: AbortSignal;
  onProgress?: (message: string) => void;
}

/** The path of each program, from `KUBEBUILDER_ASSETS` and `PATH`, or else all from the cache. */
export async function findBinaries<Name extends string>(
  names: readonly Name[],
  options: InstallOptions,
): Promise<Record<Name, string>> {
  const assets = Deno.env.get("KUBEBUILDER_ASSETS");
  let folders = assets ? [assets, ...searchPath()] : searchPath();
  const missing = missingFrom(folders, names);
  if (missing) {
    const problem = `Cannot find ${missing} in KUBEBUILDER_ASSETS (${assets || "unset"}) or PATH`;
    if (assets) options.onProgress?.(`${problem}; turning to the cache`);
    folders = [await cachedBinaries(VERSION, names, problem, options)];
  }
  const entries = names.map((name) => [name, findProgram(name, folders)]);
  return Object.fromEntries(entries);
}

/** The folder that holds one version's programs, installed if need be. `problem` begins an error. */
export async function cachedBinaries(
  version: string,
  names: readonly string[],
  problem: string,
  options: InstallOptions,
): Promise<string> {
  const prefix = join(cacheFolder(problem), `kubernetes-${version}`);
  const folder = join(prefix, "bin");
  const missing = (): string => missingFrom([folder], names);
  if (!missing()) return folder;
  const installer = INSTALLERS.map((name) => findProgram(name, searchPath())).find(Boolean);
  if (!installer) {
    throw new KeelsonError(
      `${problem}. Put micromamba, mamba or conda on PATH and the sandbox installs them, ` +
        "or set KUBEBUILDER_ASSETS to a folder that has them, such as DIR/bin after: " +
        `micromamba create --prefix DIR ${condaArgs(version).join(" ")}`,
    );
  }
  await install(installer, version, prefix, () => !missing(), options);
  if (missing()) throw new KeelsonError(`The installation in ${prefix} lacks ${missing()}`);
  return folder;
}

function searchPath(): string[] {
  return (Deno.env.get("PATH") ?? "").split(":").filter(Boolean);
}

function missingFrom(folders: readonly string[], names: readonly string[]): string {
  return names.filter((name) => !findProgram(name, folders)).join(", ");
}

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

function condaArgs(version: string): string[] {
  const packages = [`kubernetes-server=${version}`, `kubernetes-client=${version}`, "etcd"];
  return ["--override-channels", "--channel=conda-forge", ...packages];
}

/**
 * Installs beside `prefix` and renames, so that `prefix` is either whole or absent. A file lock,
 * which the system releases if its holder is killed, lets one process do the work for all.
 */
async function install(
  installer: string,
  version: string,
  prefix: string,
  isInstalled: () => boolean,
  { signal, onProgress }: InstallOptions,
): Promise<void> {
  const cache = dirname(prefix);
  try {
    await Deno.mkdir(cache, { recursive: true });
    using lock = await Deno.open(`${prefix}.lock`, { create: true, write: true });
    for (let tries = 0; !await lock.tryLock(true); tries++) {
      if (tries === 0) onProgress?.(`Waiting for another process to install ${prefix}`);
      await sleep(LOCK_POLL_MS, signal);
    }
    if (isInstalled()) return;

    onProgress?.(`Installing Kubernetes and etcd into ${prefix} with ${basename(installer)}`);
    await removeRemains(prefix);
    await using staging = new Workspace({ dir: cache, prefix: `${basename(prefix)}-installing-` });
    const staged = join(staging.folder, "env");
    const args = ["create", "--yes", "--prefix", staged, ...condaArgs(version)];
    const program = staging.run(installer, args, {
      // A package cache of its own cannot have been left half-written by an earlier try.
      env: { CONDA_PKGS_DIRS: join(staging.folder, "packages") },
    });
    await program.until(() => program.succeeded, signal);
    await Deno.rename(staged, prefix);
  } catch (cause) {
    if (cause instanceof KeelsonError) throw cause;
    throw new KeelsonError(`Cannot install into ${cache}: ${messageOf(cause)}`, { cause });
  }
}

/** A damaged installation, and what a power cut left of an unfinished one. */
async function removeRemains(prefix: string): Promise<void> {
  for await (const { name } of Deno.readDir(dirname(prefix))) {
    if (name !== basename(prefix) && !name.startsWith(`${basename(prefix)}-`)) continue;
    // Another process may be removing the same folder. If `prefix` stays, the rename says so.
    await Deno.remove(join(dirname(prefix), name), { recursive: true }).catch(() => {});
  }
}
