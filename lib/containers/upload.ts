import { constants, createReadStream, type Stats } from "node:fs";
import * as fs from "node:fs/promises";
import { join } from "node:path";
import { type Header, type Pack, pack } from "tar-stream";
import { throwIfAborted } from "../core/deadline.ts";
import { InputError, messageOf } from "../core/errors.ts";
import {
  IsFolderError,
  noTarError,
  runTar,
  splitRemote,
  type Transfer,
  tryCommand,
} from "./transfer.ts";

const READ_BYTES = 1 << 18;
/** containerd may never report the exit of a command that left its input unread, as a failed tar does. */
const DRAINING = ["sh", "-c", '"$@"; code=$?; cat > /dev/null; exit $code', "sh"];

interface Entry extends Pick<Header, "type" | "mode" | "size"> {
  /** On this machine. */
  path: string;
  /** From the root of the copy: `""`, or `/a/b`. */
  name: string;
  linkname?: string;
}

/** Lists everything first, so that a wrong path is found before anything is sent. */
export async function upload(transfer: Transfer, local: string, remote: string): Promise<void> {
  const entries: Entry[] = [];
  try {
    const stats = await fs.stat(local);
    if (!stats.isFile() && !stats.isDirectory()) throw new Error("it is not a file or a folder");
    await addEntries(entries, local, "", stats, transfer);
  } catch (cause) {
    throwIfAborted(transfer.options.signal);
    throw new InputError(`Cannot copy ${local}: ${messageOf(cause)}`, { cause });
  }
  const { hasShell, isFolder, isFile } = await survey(transfer, remote);
  if (entries[0]!.type === "file" && (isFolder || remote.endsWith("/"))) {
    throw new IsFolderError(remote);
  }
  // tar would delete the file, and busybox's then fails as well.
  if (entries[0]!.type === "directory" && isFile) {
    throw new InputError(`Cannot copy a folder to ${remote}: it exists, and is not a folder`);
  }
  // A folder that exists keeps its own mode and owner.
  if (isFolder) entries.shift();
  if (entries.length === 0) return;
  const { folder, name } = isFolder ? { folder: remote, name: "." } : splitRemote(remote);
  const archive = pack();
  // A failure reaches the caller through the reader of the archive.
  archive.on("error", () => {});
  packAll(archive, entries, name).catch((error) => archive.destroy(error));
  try {
    const stdin = archive as AsyncIterable<Uint8Array>;
    const tar = ["tar", "-xmpf", "-", "-C", folder];
    await runTar(transfer, hasShell ? [...DRAINING, ...tar] : tar, { stdin });
  } finally {
    archive.destroy();
  }
}

async function addEntries(
  entries: Entry[],
  path: string,
  name: string,
  stats: Stats,
  transfer: Transfer,
): Promise<void> {
  throwIfAborted(transfer.options.signal);
  const entry = { path, name, mode: stats.mode & 0o777, size: 0 };
  if (stats.isFile()) {
    entries.push({ ...entry, type: "file", size: stats.size });
    transfer.tally.addFile(stats.size);
  } else if (stats.isSymbolicLink()) {
    entries.push({ ...entry, type: "symlink", linkname: await fs.readlink(path) });
  } else if (stats.isDirectory()) {
    entries.push({ ...entry, type: "directory" });
    for (const child of await fs.readdir(path)) {
      const inner = join(path, child);
      await addEntries(entries, inner, `${name}/${child}`, await fs.lstat(inner), transfer);
    }
  } else transfer.tally.skip(path, "it is not a file or a folder");
}

async function packAll(archive: Pack, entries: Entry[], root: string): Promise<void> {
  for (const { path, name, mode, ...header } of entries) {
    const packed = Promise.withResolvers<Error | null | undefined>();
    // The bit of a plain file keeps a mode of 0 from passing for one that was left out.
    const full = { ...header, name: root + name, mode: mode | constants.S_IFREG };
    const sink = archive.entry(full, packed.resolve).on("error", () => {});
    if (header.size > 0) {
      // A file that grows is sent as it was listed, and one that shrinks is an error.
      const content = createReadStream(path, { end: header.size - 1, highWaterMark: READ_BYTES });
      for await (const piece of content) {
        if (sink.destroyed) return;
        if (sink.write(piece)) continue;
        await new Promise((resolve) => {
          sink.once("drain", () => resolve(undefined));
          packed.promise.then(resolve);
        });
      }
    }
    sink.end(undefined);
    const error = await packed.promise;
    if (error) throw error;
  }
  archive.finalize();
}

/** Asks before anything is sent. GNU tar would replace an empty folder with a file of its name. */
async function survey(
  transfer: Transfer,
  remote: string,
): Promise<{ hasShell: boolean; isFolder: boolean; isFile: boolean }> {
  const path = remote.replace(/(?<=.)\/+$/s, "");
  const [tar, asked] = await Promise.all([
    tryCommand(transfer, ["tar", "--help"]),
    tryCommand(transfer, ["sh", "-c", 'test -e "$1" || exit 2; test -d "$1"', "sh", path]),
  ]);
  if (!tar) throw noTarError(await transfer.container());
  if (asked) return { hasShell: true, isFolder: asked.code === 0, isFile: asked.code === 1 };
  const [isFolder = false, exists = false] = await Promise.all(
    ["-d", "-e"].map(async (flag) =>
      (await tryCommand(transfer, ["test", flag, path]))?.code === 0
    ),
  );
  return { hasShell: false, isFolder, isFile: exists && !isFolder };
}
