import { createReadStream, createWriteStream, type Stats } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import type { Sink } from "./run_command.ts";
import { IsFolderError, PERMISSIONS, STAGING_PREFIX } from "./transfer.ts";

/** A command's output on its way to a path. Unless it is committed, the path stays as it was. */
export interface Dump extends AsyncDisposable {
  write: Sink;
  commit(): Promise<void>;
}

/** A local path that is replaced only by something whole, and keeps its mode and owner. */
export class Destination implements AsyncDisposable {
  /** Where to write. It does not exist yet. */
  readonly staged: string;

  private constructor(readonly path: string, readonly existing: Stats | undefined) {
    const folder = existing?.isDirectory() ? path : dirname(path);
    this.staged = join(folder, STAGING_PREFIX + crypto.randomUUID());
  }

  /** A symbolic link stays, and stands for its target. */
  static async find(local: string): Promise<Destination> {
    const path = resolve(local);
    const existing = await fs.stat(path)
      .catch((error) => error.code === "ENOENT" ? undefined : Promise.reject(error));
    const target = (!existing || existing.isFile()) && await fs.readlink(path).catch(() => {});
    if (target) return Destination.find(resolve(await fs.realpath(dirname(path)), target));
    return new Destination(path, existing);
  }

  /** The mode to create the staged file with. Until it has the old one's owner, it is private. */
  modeFor(wanted: number): number {
    return this.existing ? 0o600 : wanted;
  }

  async commit(): Promise<void> {
    const { staged, path, existing } = this;
    if (!existing) return await fs.rename(staged, path);
    if (existing.isDirectory()) {
      for (const name of await fs.readdir(staged)) {
        await fs.rename(join(staged, name), join(path, name));
      }
    } else if (existing.nlink > 1 || !await this.#swapFor(existing)) await this.#fill(existing);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await fs.rm(this.staged, { recursive: true, force: true }).catch(() => {});
  }

  /** `false` for another user's file, or a mount point. */
  async #swapFor({ uid, gid, mode }: Stats): Promise<boolean> {
    await using file = await fs.open(this.staged, "r+");
    // Some file systems report a full disk only now.
    await file.sync();
    try {
      const own = await file.stat();
      if (own.uid !== uid || own.gid !== gid) await fs.chown(this.staged, uid, gid);
      await fs.chmod(this.staged, mode & PERMISSIONS);
      await fs.rename(this.staged, this.path);
      return true;
    } catch {
      return false;
    }
  }

  /** Writes into the file itself. It grows first, so that a full disk costs none of its bytes. */
  async #fill(old: Stats): Promise<void> {
    const { staged, path } = this;
    const copy = (start: number, end?: number): Promise<void> =>
      pipeline(
        createReadStream(staged, { start, end }),
        createWriteStream(path, { start, flags: "r+" }),
      );
    await copy(old.size).catch(async (error) => {
      await fs.truncate(path, old.size);
      throw error;
    });
    await copy(0, old.size);
    await fs.truncate(path, (await fs.stat(staged)).size);
  }
}

export async function openDump(location: string | URL): Promise<Dump> {
  const local = location instanceof URL ? fileURLToPath(location) : location;
  const destination = await Destination.find(local);
  const { path, staged, existing } = destination;
  if (existing?.isDirectory() || /[/\\]$/.test(local)) throw new IsFolderError(local);
  // A device or a pipe has no contents to keep.
  const isDirect = existing && !existing.isFile();
  if (!existing) await fs.mkdir(dirname(path), { recursive: true });
  const file = isDirect
    ? await fs.open(path, "w")
    : await fs.open(staged, "wx", destination.modeFor(0o666));
  return {
    write: (data) => file.writeFile(data),
    async commit(): Promise<void> {
      await file.close();
      if (!isDirect) await destination.commit();
    },
    async [Symbol.asyncDispose](): Promise<void> {
      await file.close().catch(() => {});
      await destination[Symbol.asyncDispose]();
    },
  };
}
