import * as fs from "node:fs/promises";
import { dirname } from "node:path";
import type { Header } from "tar-stream";
import { FailedError, InputError } from "../core/errors.ts";
import { Destination } from "./destination.ts";
import { IsFolderError, runTar, splitRemote, STAGING_PREFIX, type Transfer } from "./transfer.ts";
import { Unpacker } from "./unpack.ts";

const MOST_LINKS = 8;

/** What was asked for is a symbolic link, as each file of a ConfigMap's volume is. */
class RootLink extends FailedError {
  constructor(readonly target: string) {
    super("Cannot copy: there are too many levels of symbolic links");
  }
}

/** Unpacks under another name, and puts the result in place once it is known to be whole. */
export async function download(transfer: Transfer, remote: string, local: string): Promise<void> {
  await using destination = await Destination.find(local);
  const { existing, path } = destination;
  const isEmptyFolder = existing?.isDirectory() && (await fs.readdir(path))
    .every((name) => name === "lost+found" || name.startsWith(STAGING_PREFIX));
  const onRoot = ({ type, linkname }: Header): void => {
    if (type === "symlink") throw new RootLink(linkname);
    if (type === "directory") {
      if (!existing || isEmptyFolder) return;
      throw new InputError(
        `Cannot copy a folder to ${local}: it exists, and is not an empty folder; remove it, or ` +
          "give a new path",
      );
    }
    if (type !== "file") {
      throw new InputError(`Cannot copy ${remote}: it is not a file or a folder`);
    }
    if (existing ? existing.isDirectory() : /[/\\]$/.test(local)) throw new IsFolderError(local);
    if (!existing || existing.isFile()) return;
    throw new InputError(`Cannot copy a file to ${local}: it exists, and is not a plain file`);
  };
  await transfer.container();
  if (!existing) await fs.mkdir(dirname(path), { recursive: true });
  for (let source = remote, links = 0;; links++) {
    const { folder, name } = splitRemote(source);
    const unpacker = new Unpacker({ name, destination, tally: transfer.tally, onRoot });
    // GNU tar would read `\n` in a name as a line feed, and busybox's knows no such flag.
    const env = source.includes("\\") ? ["env", "TAR_OPTIONS=--no-unquote"] : [];
    try {
      const tar = [...env, "tar", "-cf", "-", "-C", folder, name === "." ? name : `./${name}`];
      await runTar(transfer, tar, { stdout: (data) => unpacker.write(data) });
      return await unpacker.finish();
    } catch (error) {
      await unpacker.stop();
      if (!(error instanceof RootLink) || links === MOST_LINKS) throw error;
      source = error.target.startsWith("/") ? error.target : folder + error.target;
    }
  }
}
