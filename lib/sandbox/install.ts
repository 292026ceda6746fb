import { basename, dirname, join } from "node:path";
import { sleep } from "../core/deadline.ts";
import { KeelsonError, messageOf } from "../core/errors.ts";
import { Workspace } from "./workspace.ts";

export function condaArgs(version: string): string[] {
  const packages = [`kubernetes-server=${version}`, `kubernetes-client=${version}`, "etcd"];
  return ["--override-channels", "--channel=conda-forge", ...packages];
}

const LOCK_POLL_MS = 100;

export interface InstallOptions {
  signal: AbortSignal;
  onProgress?: (message: string) => void;
}

/**
 * Installs beside `prefix` and renames, so that `prefix` is either whole or absent. A file lock,
 * which the system releases if its holder is killed, lets one process do the work for all.
 */
export async function install(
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
