// The local half of an upload.
import { Buffer, isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { type Header, type Pack, pack } from "tar-stream";
import { throwIfAborted } from "../core/deadline.ts";
import { FailedError } from "../core/errors.ts";
import { notUtf8Error, PERMISSIONS, type Tally, type Transfer } from "./transfer.ts";

/** Each piece of the archive costs a message, and a trip through the event loop. */
const PIECE_BYTES = 1 << 18;

export interface Entry extends Pick<Header, "name" | "type" | "mode"> {
  /** On this machine. */
  path?: string;
  linkname?: string;
}

/** A folder comes before what it holds. Names start at the root: `""`, then `/a` and `/a/b`. */
export async function listEntries(root: string, { options, tally }: Transfer): Promise<Entry[]> {
  const entries: Entry[] = [];
  const add = async (path: string, name: string, stats: fs.Stats): Promise<void> => {
    throwIfAborted(options.signal);
    const entry = { path, name, mode: stats.mode & PERMISSIONS };
    if (stats.isFile()) entries.push({ ...entry, type: "file" });
    else if (stats.isSymbolicLink()) {
      const target = Buffer.from(fs.readlinkSync(path, "buffer"));
      if (!isUtf8(target)) throw notUtf8Error(String(target));
      entries.push({ ...entry, type: "symlink", linkname: String(target) });
    } else if (stats.isDirectory()) {
      entries.push({ ...entry, type: "directory" });
      for (const child of await readdir(path)) {
        const inner = join(path, child);
        const isGarbled = child.includes("\ufffd") &&
          !fs.lstatSync(inner, { throwIfNoEntry: false });
        if (isGarbled) throw notUtf8Error(inner);
        await add(inner, `${name}/${child}`, fs.lstatSync(inner));
      }
    } else if (name) tally.skip(path, "it is not a file or a folder");
    else throw new Error("it is not a file or a folder");
  };
  await add(root, "", fs.statSync(root));
  return entries;
}

export async function* archiveOf(entries: Entry[], tally: Tally): AsyncGenerator<Buffer> {
  // A failure reaches the caller through the reader of the archive.
  const archive = pack().on("error", () => {});
  packAll(archive, entries, tally).catch((error) => archive.destroy(error));
  let [batch, size]: [Buffer[], number] = [[], 0];
  for await (const piece of archive as AsyncIterable<Buffer>) {
    batch.push(piece);
    size += piece.length;
    if (size < PIECE_BYTES) continue;
    yield batch.length === 1 ? piece : Buffer.concat(batch);
    [batch, size] = [[], 0];
  }
  yield Buffer.concat(batch);
}

/** It reads synchronously: for a small file, a trip to another thread costs more than the read. */
async function packAll(archive: Pack, entries: Entry[], tally: Tally): Promise<void> {
  for (const { path, mode, ...header } of entries) {
    const file = path && header.type === "file" ? fs.openSync(path, "r") : undefined;
    try {
      const before = file === undefined ? undefined : fs.fstatSync(file);
      const packed = Promise.withResolvers<Error | null | undefined>();
      // The bit of a plain file keeps a mode of 0 from passing for one that was left out.
      const full = { ...header, size: before?.size, mode: mode | fs.constants.S_IFREG };
      const sink = archive.entry(full, packed.resolve).on("error", () => {});
      for (const piece of before ? readWhole(file!, before, path!) : []) {
        if (sink.destroyed) return;
        if (sink.write(piece)) continue;
        await new Promise((resolve) => {
          sink.once("drain", () => resolve(undefined));
          packed.promise.then(resolve);
        });
      }
      sink.end(undefined);
      const error = await packed.promise;
      if (error) throw error;
      if (before) tally.addFile(before.size);
    } finally {
      if (file !== undefined) fs.closeSync(file);
    }
  }
  archive.finalize();
}

/** One version of an open file. */
function* readWhole(file: number, { size, mtimeMs }: fs.Stats, path: string): Generator<Buffer> {
  let left = size;
  while (left > 0) {
    const piece = Buffer.allocUnsafe(Math.min(left, PIECE_BYTES));
    const length = fs.readSync(file, piece);
    if (length === 0) break;
    left -= length;
    yield piece.subarray(0, length);
  }
  const after = fs.fstatSync(file);
  if (left === 0 && after.size === size && after.mtimeMs === mtimeMs) return;
  throw new FailedError(`Cannot copy ${path}: it changed while it was read, so nothing was copied`);
}
