import type * as fs from "node:fs";
import { throwIfAborted, untilAborted } from "../core/deadline.ts";
import { InputError, messageOf } from "../core/errors.ts";
import { describeType } from "../core/json.ts";

/** Somewhere to read from. `name` is safe to show: a URL loses its credentials and query. */
export type Source =
  | { type: "stdin"; name: string }
  | { type: "path"; name: string }
  | { type: "url"; name: string; url: URL };

/** Loaded on first use, because importing it would slow the start of every program. */
export function fileSystem(): typeof fs {
  return globalThis.process.getBuiltinModule("node:fs");
}

export function toSource(given: string | URL): Source {
  if (given === "-") return { type: "stdin", name: "<stdin>" };
  if (!(given instanceof URL) && (typeof given !== "string" || given === "")) {
    const received = given === "" ? "an empty string" : describeType(given);
    throw new InputError(`Expected a path, a URL or -, received ${received}`);
  }
  if (typeof given === "string" && !/^\s*[a-z][a-z\d+.-]+:\/\//i.test(given)) {
    return { type: "path", name: given };
  }
  const url = URL.parse(given);
  if (!url) throw new InputError("Cannot read a malformed URL; percent-encode any password in it");
  const name = `${url.protocol}//${url.host}${url.pathname}`;
  if (url.protocol === "http:" || url.protocol === "https:") return { type: "url", name, url };
  if (url.protocol !== "file:") {
    throw unreadable(name, "only http, https and file URLs are supported");
  }
  const { fileURLToPath } = globalThis.process.getBuiltinModule("node:url");
  try {
    return { type: "path", name: fileURLToPath(url) };
  } catch (error) {
    throw unreadable(name, error);
  }
}

export async function isFolder(source: Source): Promise<boolean> {
  if (source.type !== "path") return false;
  return (await reading(source, () => fileSystem().statSync(source.name))).isDirectory();
}

/** Runs `read`, and names the source if that fails. */
export function reading<T>(
  source: Source,
  read: () => T | Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  throwIfAborted(signal);
  return untilAborted(Promise.resolve().then(read), signal).catch((error) => {
    throwIfAborted(signal);
    throw error instanceof InputError ? error : unreadable(source.name, error);
  });
}

/** Takes the cause as words or as an error. An error is not kept, since it may hold a whole URL. */
export function unreadable(file: string, cause: unknown): InputError {
  return new InputError([{ file, message: `Cannot read it: ${explain(cause)}` }]);
}

export function explain(cause: unknown): string {
  const { code } = Object(cause);
  if (code === "ENOENT") return "no such file or folder";
  if (cause instanceof Error && cause.cause instanceof Error) return explain(cause.cause);
  return messageOf(cause)
    .replace(/(?: for url)? ?\(?['"]?\w+:\/\/\S*?(?=:?(?:\s|$))/g, "")
    .replace(/^E[A-Z]+: ([^,]+), .*/s, "$1")
    .replace(/ \(os error \d+\).*/s, "");
}
