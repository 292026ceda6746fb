import { Buffer } from "node:buffer";
import { basename, join } from "node:path";
import { throwIfAborted } from "../core/deadline.ts";
import { formatProblem, InputError, type Problem } from "../core/errors.ts";
import { describeType, toArray } from "../core/json.ts";
import type { Origin } from "../core/origin.ts";
import { noteProblem } from "../manifests/limits.ts";
import { readBytes, readText } from "../manifests/read_text.ts";
import { fileSystem, isFolder, reading, type Source, toSource } from "../manifests/source.ts";
import type { BuildConfigMapOptions } from "./options.ts";

const MOST_CONTENT_BYTES = 2 ** 20;
const DATA_KEY = /^(?!\.$|\.\.)[-.\w]{1,253}$/;
const EMPTY = "It is empty, as after a failed export";
const IF_MEANT = "If that is meant, use strict: false (--strict=false)";

interface Assignment {
  key: string;
  value: string;
  line: number;
  /** Why the value may not be what its writer meant. */
  doubt?: string;
}

const VARIABLE = /^[-._a-zA-Z][-.\w]*$/;

// A shell and dotenv drop these, so a file that was written for them means something else here.
const DOUBTS: [RegExp, string][] = [
  [/^(["']).*\1$/, "keeps its quotes; remove them"],
  [/\s#/, 'includes what follows its "#"; put a comment on a line of its own'],
  [/^\s|\s$/, "keeps the white space at its start or end; remove it"],
];

/** The values that the options give, in the order of their keys. Adds to `problems`. */
export async function readContents(
  options: BuildConfigMapOptions,
  problems: Problem[],
): Promise<[key: string, bytes: Buffer][]> {
  const { literals = {}, files = [], envFiles = [], signal } = options;
  const contents = new Contents(options, problems);
  const steps = [
    ...Object.entries(literals).map(([key, value]) => () => contents.addValue(key, value, {})),
    ...toArray(files).map((file) => () => contents.addPath(file)),
    ...toArray(envFiles).map((file) => () => contents.addEnvFile(file)),
  ];
  throwIfAborted(signal);
  for (const step of steps) await contents.attempt(step);
  // Applied, the result would empty the live object, and a failed export is the likely cause.
  if (steps.length > 0 && contents.values.size === 0 && problems.length === 0) {
    problems.push({ message: "The files hold no key; for an empty object, give no file" });
  }
  return [...contents.values].sort(([a], [b]) => a < b ? -1 : 1);
}

class Contents {
  readonly values = new Map<string, Buffer>();
  #bytesLeft = MOST_CONTENT_BYTES;
  #hasReadStdin = false;

  constructor(readonly options: BuildConfigMapOptions, readonly problems: Problem[]) {}

  /** Notes a failure and goes on, except that nothing more is read once past the limit. */
  async attempt(step: () => unknown): Promise<void> {
    if (this.#bytesLeft < 0) return;
    try {
      await step();
    } catch (error) {
      noteProblem(error, this.problems);
    }
  }

  addValue(key: string, value: unknown, origin: Origin): void {
    if (typeof value !== "string" && !(value instanceof Uint8Array)) {
      refuse(origin, `The value of "${key}" must be text or bytes, not ${describeType(value)}`);
    }
    if (typeof value === "string" && !value.isWellFormed()) {
      refuse(origin, `The value of "${key}" holds half of a Unicode surrogate pair`);
    }
    this.#spend(Buffer.byteLength(value), origin);
    this.#set(key, Buffer.from(value), origin);
  }

  async addPath(given: string | URL): Promise<void> {
    const [, key, path] = typeof given === "string" && /^([^=/\\]*)=(.*)$/s.exec(given) || [];
    const source = this.#open(path ?? given);
    if (source.type === "stdin" && key === undefined) {
      refuse({}, "Standard input has no name to use as its key; give KEY=-");
    }
    if (!await isFolder(source)) {
      const size = await this.#addFile(key ?? basename(source.name), source);
      if (size === 0) this.#doubt({ file: source.name, message: EMPTY });
      return;
    }
    if (key !== undefined) {
      refuse(
        { file: source.name },
        `Cannot give a folder the key "${key}": its files are the keys`,
      );
    }
    // kubectl takes only a folder's regular files.
    const entries = await reading(
      source,
      () => fileSystem().promises.readdir(source.name, { withFileTypes: true }),
    );
    const names = entries.filter((entry) => entry.isFile()).map(({ name }) => name).sort();
    for (const name of names) {
      const file: Source = { type: "path", name: join(source.name, name) };
      await this.attempt(() => this.#addFile(name, file));
    }
    const links = entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => name).sort();
    if (links.length === 0 && names.length > 0) return;
    const message = links.length > 0
      ? `Its links are left out (${links.join(", ")}); give each file by name`
      : "It holds no file";
    this.#doubt({ file: source.name, message });
  }

  async addEnvFile(path: string | URL): Promise<void> {
    const file = this.#open(path).name;
    const text = await readText(path, this.options);
    const assignments = parseEnvFile(text, file, this.problems);
    if (text.trim() === "") this.#doubt({ file, message: EMPTY });
    for (const { key, value, line, doubt } of assignments) {
      await this.attempt(() => this.addValue(key, value, { file, line }));
      // The key is not named: on a line with no "=", it may be part of a secret.
      if (doubt) this.#doubt({ file, line, message: `The value ${doubt}` });
    }
  }

  /** For input that kubectl takes, but that would likely put a wrong value over a live one. */
  #doubt(problem: Problem): void {
    const { strict = true, onEvent } = this.options;
    if (strict) this.problems.push({ ...problem, message: `${problem.message}. ${IF_MEANT}` });
    else onEvent?.({ type: "warning", message: formatProblem(problem) });
  }

  #open(path: string | URL): Source {
    const source = toSource(path);
    if (source.type !== "stdin") return source;
    if (this.#hasReadStdin) refuse({}, "Standard input can be read only once");
    this.#hasReadStdin = true;
    return source;
  }

  async #addFile(key: string, source: Source): Promise<number> {
    const origin = { file: source.name };
    const spend = (count: number): void => this.#spend(count, origin);
    const { signal } = this.options;
    const bytes = await reading(source, () => readBytes(source, spend, signal), signal);
    this.#set(key, Buffer.from(bytes), origin);
    return bytes.length;
  }

  #set(key: string, bytes: Buffer, origin: Origin): void {
    if (!DATA_KEY.test(key)) {
      refuse(
        origin,
        `Cannot use the key "${key}": a key has 1 to 253 letters, digits, "-", "_" and ".", ` +
          'is not "." and does not start with ".."',
      );
    }
    if (this.values.has(key)) refuse(origin, `The key "${key}" is given twice; rename or drop one`);
    this.values.set(key, bytes);
  }

  #spend(count: number, origin: Origin): void {
    this.#bytesLeft -= count;
    if (this.#bytesLeft >= 0) return;
    refuse(origin, "The values add up to more than the limit of 1 MiB; split them over objects");
  }
}

function refuse(origin: Origin, message: string): never {
  throw new InputError([{ ...origin, message }]);
}

/** Reads `KEY=value` lines as kubectl does: quotes, `#` and spaces after the `=` are the value's. */
function parseEnvFile(text: string, file: string, problems: Problem[]): Assignment[] {
  return text.split("\n").flatMap((written, index) => {
    const line = index + 1;
    const content = written.replace(/\r$/, "").replace(/^\p{White_Space}+/u, "");
    const [key = ""] = content.split("=", 1);
    // No message quotes the line, which may be part of a secret that runs over several.
    const refuse = (message: string): [] => (problems.push({ file, line, message }), []);
    if (content.includes("\r")) {
      return refuse("Found a carriage return inside a line; save the file with LF or CRLF endings");
    }
    if (content === "" || content.startsWith("#")) return [];
    if (/^export\s/.test(key)) return refuse('Expected KEY=value; remove the word "export"');
    if (!VARIABLE.test(key)) {
      return refuse(
        'Expected KEY=value, where KEY has only letters, digits, "-", "_" and "." and does not ' +
          "start with a digit",
      );
    }
    if (content === key) {
      const value = globalThis.process.env[key];
      if (typeof value === "string") return [{ key, value, line }];
      // In any other form, the word may be the last line of a secret.
      const name = /^([A-Z_][A-Z\d_]*|[-._a-z]+)$/.test(key)
        ? `the variable ${key}`
        : "a variable of that name";
      return refuse(`The key has no value, and ${name} is not set; for an empty one, add "="`);
    }
    const value = content.slice(key.length + 1);
    return [{ key, value, line, doubt: DOUBTS.find(([pattern]) => pattern.test(value))?.[1] }];
  });
}
