import { Buffer, isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { dirname, join, sep } from "node:path";
import { extract, type Header } from "tar-stream";
import { FailedError, InputError } from "../core/errors.ts";
import { Destination } from "./destination.ts";
import {
  IsFolderError,
  notUtf8Error,
  OWNER_ACCESS,
  PERMISSIONS,
  runTar,
  splitRemote,
  STAGING_PREFIX,
  type Tally,
  type Transfer,
} from "./transfer.ts";

const MOST_LINKS = 8;

const BLOCK_BYTES = 512;

interface UnpackOptions {
  /** The name in the archive of the one file or folder that it should hold. */
  name: string;
  destination: Destination;
  tally: Tally;
  /** Sees the first entry before anything is written, and may throw. */
  onRoot(header: Header): void;
}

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
  const isEmptyFolder = existing?.isDirectory() && (await fs.promises.readdir(path))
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
  if (!existing) await fs.promises.mkdir(dirname(path), { recursive: true });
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

/**
 * Unpacks an archive that is not trusted. Each entry is created anew, in a folder that an earlier
 * one created, so none can be written through a link or over anything. It writes synchronously:
 * for a small piece, a trip to another thread costs more than the write.
 */
class Unpacker {
  readonly #archive = extract({ filenameEncoding: "latin1" } as object);
  readonly #done: Promise<void>;
  /** What has come so far, by its path from the root of the copy. */
  readonly #entries = new Map<string, Header>();
  #wake = (): void => {};
  #received = 0;
  #entriesEnd = Infinity;

  constructor(readonly options: UnpackOptions) {
    this.#done = this.#unpackAll();
    this.#done.catch(() => this.#wake());
    this.#archive.on("drain", () => this.#wake());
  }

  async write(data: Buffer): Promise<void> {
    this.#received += data.length;
    if (this.#archive.destroyed) return await this.#done;
    if (!this.#archive.write(data)) await new Promise<void>((resolve) => this.#wake = resolve);
  }

  /** Puts the copy in place, if the archive was whole. */
  async finish(): Promise<void> {
    this.#archive.end(undefined);
    await this.#done;
    // Two empty blocks end an archive. Without them, it may have been cut between two files.
    if (this.#received < this.#entriesEnd + 2 * BLOCK_BYTES) throw refusal("is cut short");
    const { destination } = this.options;
    await destination.commit();
    // Only root can fill or move a folder that is read-only, so those get their modes last.
    for (const [name, { type, mode }] of [...this.#entries].reverse()) {
      const denied = type === "directory" && (name || !destination.existing) &&
        ~mode & OWNER_ACCESS;
      const path = join(destination.path, name);
      if (denied) fs.chmodSync(path, fs.statSync(path).mode & ~fs.constants.S_IFMT & ~denied);
    }
  }

  /** Resolves once nothing more is being written. */
  async stop(): Promise<void> {
    this.#archive.destroy(new Error("Stopped"));
    await this.#done.catch(() => {});
  }

  async #unpackAll(): Promise<void> {
    for await (const entry of this.#archive) {
      const header = withDecodedNames(entry.header);
      const steps = this.#stepsTo(header.name);
      if (this.#entriesEnd === Infinity && steps.length === 0) this.options.onRoot(header);
      else if (!this.#isFolder(steps.slice(0, -1)) || steps.length === 0) {
        throw refusal(`has ${JSON.stringify(header.name)}, which is in none of its folders`);
      }
      this.#entriesEnd = entry.offset + BLOCK_BYTES * (1 + Math.ceil(header.size / BLOCK_BYTES));
      await this.#create(header, steps, entry as AsyncIterable<Buffer>);
      entry.resume();
    }
  }

  async #create(header: Header, steps: string[], content: AsyncIterable<Buffer>): Promise<void> {
    const { tally, destination } = this.options;
    const [name, path] = [steps.join("/"), join(destination.staged, ...steps)];
    if (this.#entries.has(name)) throw refusal(`has ${JSON.stringify(name)} twice`);
    const original = header.type === "link" ? this.#stepsTo(header.linkname) : undefined;
    const described = original ? this.#entries.get(original.join("/")) : header;
    if (!described || original && described.type === "directory") {
      throw refusal("has a hard link to a file that it lacks");
    }
    this.#entries.set(name, described);
    const { type, linkname } = described;
    // Each is created with its mode, so that the umask applies.
    const mode = header.mode & PERMISSIONS;
    if (type === "directory") fs.mkdirSync(path, mode | OWNER_ACCESS);
    else if (type === "file" || type === "contiguous-file") {
      if (original) fs.linkSync(join(destination.staged, ...original), path);
      else await writeNewFile(path, content, name ? mode : destination.modeFor(mode));
      tally.addFile(header.size);
    } else if (type !== "symlink") tally.skip(name, "it is not a file or a folder");
    else if (staysInside(linkname, steps.length - 1)) fs.symlinkSync(linkname, path);
    else tally.skip(name, `it links to ${linkname}, which may be outside the copy`);
  }

  /** The way from the root of the copy to an entry. */
  #stepsTo(name: string): string[] {
    const steps = name.split("/").filter((step) => step !== "" && step !== ".");
    const isInside = !name.startsWith("/") &&
      steps.every((step) => step !== ".." && !step.includes(sep)) &&
      (this.options.name === "." || steps.shift() === this.options.name);
    if (isInside) return steps;
    throw refusal(`has ${JSON.stringify(name)}, which is outside what was asked for`);
  }

  #isFolder(steps: string[]): boolean {
    return this.#entries.get(steps.join("/"))?.type === "directory";
  }
}

async function writeNewFile(
  path: string,
  content: AsyncIterable<Buffer>,
  mode: number,
): Promise<void> {
  const file = fs.openSync(path, "wx", mode);
  try {
    for await (const piece of content) fs.writeFileSync(file, piece);
  } finally {
    fs.closeSync(file);
  }
}

/** Names are read a byte to a character, but tar-stream has decoded those of a pax header. */
function withDecodedNames(header: Header): Header {
  const pax = header.pax as { path?: string; linkpath?: string } | undefined;
  const decode = (name: string, decoded?: string): string => {
    const bytes = Buffer.from(name, "latin1");
    if (decoded ? decoded.includes("\ufffd") : !isUtf8(bytes)) {
      throw notUtf8Error(decoded ?? String(bytes));
    }
    return decoded ?? String(bytes);
  };
  const linkname = decode(header.linkname ?? "", pax?.linkpath);
  return { ...header, name: decode(header.name, pax?.path), linkname };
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
