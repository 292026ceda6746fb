import type { Stats } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Header } from "tar-stream";
import { FailedError, InputError } from "../core/errors.ts";
import { IsFolderError, runTar, splitRemote, type Transfer } from "./transfer.ts";
import { Unpacker } from "./unpack.ts";

const MOST_LINKS = 8;

/** What was asked for is a symbolic link, as each file of a ConfigMap's volume is. */
class RootLink extends FailedError {
  constructor(readonly target: string) {
    super("Cannot copy: there are too many levels of symbolic links");
  }
}

/** Unpacks beside the destination, and renames the result once it is known to be whole. */
export async function download(transfer: Transfer, remote: string, local: string): Promise<void> {
  const destination = resolve(local);
  const existing = await fs.lstat(destination).catch((error) =>
    error.code === "ENOENT" ? undefined : Promise.reject(error)
  );
  const isOccupied = existing?.isDirectory() && (await fs.readdir(destination)).length > 0;
  const onRoot = (header: Header): void => {
    if (header.type === "symlink") throw new RootLink(header.linkname);
    if (header.type !== "file" && header.type !== "directory") {
      throw new InputError(`Cannot copy ${remote}: it is not a file or a folder`);
    }
    checkDestination(local, header.type, existing, isOccupied);
  };
  await transfer.container();
  await fs.mkdir(dirname(destination), { recursive: true });
  const path = join(dirname(destination), `.keelson-${crypto.randomUUID()}`);
  for (let source = remote, links = 0;; links++) {
    const { folder, name } = splitRemote(source);
    const unpacker = new Unpacker({ name, path, tally: transfer.tally, onRoot });
    try {
      const tar = ["tar", "-cf", "-", "-C", folder, name === "." ? name : `./${name}`];
      await runTar(transfer, tar, { stdout: (data) => unpacker.write(data) });
      await unpacker.finish();
      return await fs.rename(path, destination);
    } catch (error) {
      await unpacker.stop();
      await fs.rm(path, { recursive: true, force: true });
      if (!(error instanceof RootLink) || links === MOST_LINKS) throw error;
      source = error.target.startsWith("/") ? error.target : folder + error.target;
    }
  }
}

function checkDestination(
  local: string,
  type: "file" | "directory",
  existing: Stats | undefined,
  isOccupied = false,
): void {
  if (type === "file") {
    if (existing ? existing.isDirectory() : /[/\\]$/.test(local)) throw new IsFolderError(local);
    if (!existing || existing.isFile()) return;
    throw new InputError(`Cannot copy a file to ${local}: it exists, and is not a plain file`);
  }
  if (!existing || (existing.isDirectory() && !isOccupied)) return;
  throw new InputError(
    `Cannot copy a folder to ${local}: it exists, and is not an empty folder; remove it, or give ` +
      "a new path",
  );
}
