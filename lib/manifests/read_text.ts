import { Deadline } from "../core/deadline.ts";
import { ApiError, type Problem } from "../core/errors.ts";
import { retry } from "../core/retry.ts";
import { type ParsedDocument, parseDocuments, parseEach } from "./documents.ts";
import { Allowance, noteProblem } from "./limits.ts";
import { fileSystem, reading, type Source, toSource, unreadable } from "./source.ts";
import { type DocumentText, splitDocuments } from "./split_documents.ts";

const DOWNLOAD_TIMEOUT = "2m";
const DOWNLOAD_ATTEMPTS = 3;
const LEAST_PIECE = 256 * 1024;

type Cancellable = { signal?: AbortSignal };

/** The text of a file, an http(s) URL or, for `-`, standard input. */
export async function readText(source: string | URL, options: Cancellable = {}): Promise<string> {
  return (await readPieces(toSource(source), new Allowance(), options.signal)).join("");
}

export async function readDocuments(
  source: string | URL,
  options?: Cancellable,
): Promise<ParsedDocument[]> {
  return parseDocuments(await readText(source, options), toSource(source).name);
}

/** Gives `use` each document of the files. Bad input, in `use` too, is noted and reading goes on. */
export async function visitDocuments(
  paths: readonly string[],
  { problems, ifEmpty }: { problems: Problem[]; ifEmpty: string },
  use: (value: unknown, document: DocumentText) => void,
): Promise<void> {
  const allowance = new Allowance();
  for (const source of paths.map(toSource)) {
    const pieces = await readPieces(source, allowance).catch((error) =>
      noteProblem(error, problems)
    );
    if (!pieces) continue;
    const documents = splitDocuments(pieces, source.name, allowance);
    if (documents.length === 0) problems.push({ file: source.name, message: ifEmpty });
    parseEach(documents, allowance, problems, use);
  }
}

/** The text, cut before some of its `---` lines, so that each piece is freed once it is parsed. */
export async function readPieces(
  source: Source,
  allowance: Allowance,
  signal?: AbortSignal,
): Promise<string[]> {
  const spend = (bytes: number): void => allowance.spendBytes(bytes, { file: source.name });
  const bytes = await reading(source, () => readBytes(source, spend, signal), signal);
  const { isUtf8 } = globalThis.process.getBuiltinModule("node:buffer");
  // A strict decoder would need memory for two more copies.
  if (isUtf8(bytes)) return cutAtSeparators(bytes).map((piece) => new TextDecoder().decode(piece));
  const { getBOMEncoding } = await import("@exodus/bytes/encoding-lite.js");
  try {
    return [new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes)];
  } catch {
    throw unreadable(source.name, "it is not valid UTF-8 or UTF-16; save it as UTF-8");
  }
}

function cutAtSeparators({ buffer, byteOffset, length }: Uint8Array): Uint8Array[] {
  const bytes = Buffer.from(buffer, byteOffset, length);
  const pieces: Uint8Array[] = [];
  for (let start = 0; start < length;) {
    const end = bytes.indexOf("\n---", start + LEAST_PIECE) + 1 || length;
    pieces.push(bytes.subarray(start, end));
    start = end;
  }
  return pieces;
}

/** `spend` hears of every piece before it is kept, and may throw to end the reading. */
export async function readBytes(
  source: Source,
  spend: (bytes: number) => void,
  signal: AbortSignal | undefined,
): Promise<Uint8Array> {
  if (source.type === "stdin") {
    const { addAbortSignal } = await import("node:stream");
    const { stdin } = globalThis.process;
    return await drain(signal ? addAbortSignal(signal, stdin) : stdin, spend);
  }
  if (source.type === "url") {
    using deadline = new Deadline(DOWNLOAD_TIMEOUT, signal);
    const body = await download(source.url, deadline.signal);
    return body ? await drain(body, spend) : new Uint8Array();
  }
  // Deno takes longer to load node:fs/promises than to read a file.
  const fs = fileSystem();
  const stats = fs.statSync(source.name);
  if (stats.isDirectory()) throw unreadable(source.name, "it is a folder, not a file");
  // A pipe or a device tells its size only by ending.
  if (!stats.isFile()) {
    return await drain(fs.createReadStream(source.name, { signal: signal ?? undefined }), spend);
  }
  spend(stats.size);
  return fs.readFileSync(source.name);
}

function download(url: URL, signal: AbortSignal): Promise<ReadableStream<Uint8Array> | null> {
  const attempt = async (): Promise<ReadableStream<Uint8Array> | null> => {
    const { ok, status, body } = await fetch(url, { signal });
    if (ok) return body;
    await body?.cancel();
    throw new ApiError(`the server answered HTTP ${status}`, { status });
  };
  // `fetch` reports a failed connection as a TypeError, or in Bun with a code.
  const mayPass = (error: unknown): boolean =>
    error instanceof ApiError
      ? error.status >= 500
      : error instanceof TypeError || typeof Object(error).code === "string";
  return retry(attempt, [{ matches: mayPass, attempts: DOWNLOAD_ATTEMPTS }], { signal });
}

async function drain(
  stream: AsyncIterable<Uint8Array>,
  spend: (bytes: number) => void,
): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of stream) {
    spend(chunk.length);
    // A short read is a view of a much larger buffer, which would be kept too.
    chunks.push(new Uint8Array(chunk));
  }
  return Buffer.concat(chunks);
}
