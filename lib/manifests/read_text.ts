import { Buffer } from "node:buffer";
import { Deadline } from "../core/deadline.ts";
import { ApiError } from "../core/errors.ts";
import { retry } from "../core/retry.ts";
import { type Document, parseDocuments } from "./documents.ts";
import { Allowance } from "./limits.ts";
import { reading, type Source, toSource, unreadable } from "./source.ts";

const DOWNLOAD_TIMEOUT = "2m";
const DOWNLOAD_ATTEMPTS = 3;

type Cancellable = { signal?: AbortSignal };

/** The text of a file, an http(s) URL or, for `-`, standard input. */
export async function readText(source: string | URL, options: Cancellable = {}): Promise<string> {
  return await readSource(toSource(source), new Allowance(), options.signal);
}

export async function readDocuments(
  source: string | URL,
  options?: Cancellable,
): Promise<Document[]> {
  return parseDocuments(await readText(source, options), toSource(source).name);
}

export async function readSource(
  source: Source,
  allowance: Allowance,
  signal: AbortSignal | undefined,
): Promise<string> {
  const spend = (bytes: number): void => allowance.spendBytes(bytes, { file: source.name });
  const [bytes, { getBOMEncoding }] = await Promise.all([
    reading(source, () => readBytes(source, spend, signal), signal),
    import("@exodus/bytes/encoding-lite.js"),
  ]);
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw unreadable(source.name, "it is not valid UTF-8 or UTF-16; save it as UTF-8");
  }
}

/** `spend` hears of every piece before it is kept, and may throw to end the reading. */
export async function readBytes(
  source: Source,
  spend: (bytes: number) => void,
  signal: AbortSignal | undefined,
): Promise<Uint8Array> {
  if (source.type === "stdin") return await drain(Deno.stdin.readable, spend, signal);
  if (source.type === "url") {
    using deadline = new Deadline(DOWNLOAD_TIMEOUT, signal);
    const body = await download(source.url, deadline.signal);
    return body ? await drain(body, spend, deadline.signal) : new Uint8Array();
  }
  const { isFile, isDirectory, size } = await Deno.stat(source.name);
  if (isDirectory) throw new Deno.errors.IsADirectory();
  // A pipe or a device tells its size only by ending.
  if (!isFile) return await drain((await Deno.open(source.name)).readable, spend, signal);
  spend(size);
  return await Deno.readFile(source.name);
}

function download(url: URL, signal: AbortSignal): Promise<ReadableStream<Uint8Array> | null> {
  const attempt = async (): Promise<ReadableStream<Uint8Array> | null> => {
    const { ok, status, body } = await fetch(url, { signal });
    if (ok) return body;
    await body?.cancel();
    throw new ApiError(`the server answered HTTP ${status}`, { status });
  };
  // `fetch` reports a failed connection as a TypeError.
  const mayPass = (error: unknown): boolean =>
    error instanceof ApiError ? error.status >= 500 : error instanceof TypeError;
  return retry(attempt, [{ matches: mayPass, attempts: DOWNLOAD_ATTEMPTS }], { signal });
}

async function drain(
  stream: ReadableStream<Uint8Array>,
  spend: (bytes: number) => void,
  signal: AbortSignal | undefined,
): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  const write = (chunk: Uint8Array): void => {
    spend(chunk.length);
    // A short read is a view of a much larger buffer, which would be kept too.
    chunks.push(chunk.slice());
  };
  await stream.pipeTo(new WritableStream({ write }), { signal });
  return Buffer.concat(chunks);
}
