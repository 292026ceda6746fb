import { Buffer } from "node:buffer";
import * as fs from "node:fs/promises";
import { join, sep } from "node:path";
import { extract, type Header } from "tar-stream";
import { FailedError } from "../core/errors.ts";
import type { Tally } from "./tally.ts";

const BLOCK_BYTES = 512;
/** Set-user-ID and the like are dropped, since the file gets another owner here. */
const PERMISSIONS = 0o777;
/** A container's output comes in small pieces, and each write is a trip to another thread. */
const BATCH_BYTES = 1 << 18;

export interface UnpackOptions {
  /** The name in the archive of the one file or folder that it should hold. */
  name: string;
  /** Its new path, which does not exist yet. */
  path: string;
  tally: Tally;
  /** Sees the first entry before anything is written, and may throw. */
  onRoot(header: Header): void;
}

/**
 * Unpacks an archive that is not trusted. Each entry is created anew, in a folder that an earlier
 * one created, so none can be written through a link or over anything.
 */
export class Unpacker {
  readonly #options: UnpackOptions;
  readonly #archive = extract();
  readonly #done: Promise<void>;
  /** Their modes are set last, since one may forbid writing. */
  readonly #folders = new Map<string, number>();
  readonly #files = new Set<string>();
  #wake = (): void => {};
  #received = 0;
  #entriesEnd = Infinity;

  constructor(options: UnpackOptions) {
    this.#options = options;
    this.#done = this.#unpackAll();
    this.#done.catch(() => this.#wake());
    this.#archive.on("drain", () => this.#wake());
  }

  async write(data: Buffer): Promise<void> {
    this.#received += data.length;
    if (this.#archive.destroyed) return await this.#done;
    if (!this.#archive.write(data)) await new Promise<void>((resolve) => this.#wake = resolve);
  }

  /** Throws unless the archive was whole. */
  async finish(): Promise<void> {
    this.#archive.end(undefined);
    await this.#done;
    // Two empty blocks end an archive. Without them, it may have been cut between two files.
    if (this.#received < this.#entriesEnd + 2 * BLOCK_BYTES) throw refusal("is cut short");
    for (const [path, mode] of [...this.#folders].reverse()) await fs.chmod(path, mode);
  }

  /** Resolves once nothing more is being written. */
  async stop(): Promise<void> {
    this.#archive.destroy(new Error("Stopped"));
    await this.#done.catch(() => {});
  }

  async #unpackAll(): Promise<void> {
    for await (const entry of this.#archive) {
      const { header } = entry;
      const steps = this.#stepsTo(header.name);
      if (this.#entriesEnd === Infinity && steps.length === 0) this.#options.onRoot(header);
      else if (!this.#folders.has(this.#pathOf(steps.slice(0, -1))) || steps.length === 0) {
        throw refusal(`has ${JSON.stringify(header.name)}, which is in none of its folders`);
      }
      this.#entriesEnd = entry.offset + BLOCK_BYTES * (1 + Math.ceil(header.size / BLOCK_BYTES));
      await this.#create(header, steps, entry as AsyncIterable<Buffer>);
      entry.resume();
    }
  }

  async #create(header: Header, steps: string[], content: AsyncIterable<Buffer>): Promise<void> {
    const { tally } = this.#options;
    const { type, linkname, mode, size } = header;
    const path = this.#pathOf(steps);
    if (type === "directory") {
      await fs.mkdir(path, 0o700);
      this.#folders.set(path, mode & PERMISSIONS);
    } else if (type === "file" || type === "contiguous-file") {
      await writeNewFile(path, content, mode & PERMISSIONS);
      this.#files.add(path);
      tally.addFile(size);
    } else if (type === "link") {
      const original = this.#pathOf(this.#stepsTo(linkname));
      if (!this.#files.has(original)) throw refusal("has a hard link to a file that it lacks");
      await fs.link(original, path);
      tally.addFile(0);
    } else if (type !== "symlink") tally.skip(steps.join("/"), "it is not a file or a folder");
    else if (staysInside(linkname, steps.length - 1)) await fs.symlink(linkname, path);
    else tally.skip(steps.join("/"), `it links to ${linkname}, which may be outside the copy`);
  }

  /** The way from the root of the copy to an entry. */
  #stepsTo(name: string): string[] {
    const steps = name.split("/").filter((step) => step !== "" && step !== ".");
    const isInside = !name.startsWith("/") &&
      steps.every((step) => step !== ".." && !step.includes(sep)) &&
      (this.#options.name === "." || steps.shift() === this.#options.name);
    if (isInside) return steps;
    throw refusal(`has ${JSON.stringify(name)}, which is outside what was asked for`);
  }

  #pathOf(steps: string[]): string {
    return join(this.#options.path, ...steps);
  }
}

async function writeNewFile(
  path: string,
  content: AsyncIterable<Buffer>,
  mode: number,
): Promise<void> {
  const file = await fs.open(path, "wx", 0o600);
  try {
    await fs.writeFile(file, inBatches(content));
    await file.chmod(mode);
  } finally {
    await file.close();
  }
}

async function* inBatches(content: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let batch: Buffer[] = [];
  let size = 0;
  for await (const piece of content) {
    batch.push(piece);
    size += piece.length;
    if (size < BATCH_BYTES) continue;
    yield Buffer.concat(batch);
    [batch, size] = [[], 0];
  }
  yield Buffer.concat(batch);
}

/** Only a leading `..` can be judged: one after a name depends on where that name links to. */
function staysInside(target: string | null, depth: number): boolean {
  if (!target || /^\/|^\w:|\\/.test(target)) return false;
  const steps = target.split("/").filter((step) => step !== "" && step !== ".");
  const climbs = steps.lastIndexOf("..") + 1;
  return climbs <= depth && steps.slice(0, climbs).every((step) => step === "..");
}

function refusal(fault: string): FailedError {
  return new FailedError(`The archive from the container ${fault}, so nothing was copied`);
}
