import { check } from "../core/check.ts";
import { InputError, type Problem, throwIfProblems } from "../core/errors.ts";
import { isFields, parseJson } from "../core/json.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { TEXT } from "../core/rules.ts";
import { Allowance, noteProblem } from "./limits.ts";
import { originAt, setOrigin } from "../core/origin.ts";
import { type DocumentText, splitDocuments } from "./split_documents.ts";
import { parseYaml } from "./yaml.ts";

/** One document of a YAML or JSON stream. */
export interface ParsedDocument {
  /** What it holds. */
  value: Untyped;
  /** Where its content starts, counted from 1. */
  line: number;
}

/**
 * Reads YAML or JSON that holds no manifests, such as a scheduler Policy, by kubectl's rules.
 *
 * @example Read the options of a VM
 * ```ts
 * import { parseDocuments } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * assert.deepEqual(parseDocuments("running: no"), [{ value: { running: false }, line: 1 }]);
 * ```
 *
 * @param text Any number of documents.
 * @param file The name to give in errors.
 * @returns The documents that are not blank.
 * @throws {InputError} With every syntax error and its line.
 */
export function parseDocuments(text: string, file?: string): ParsedDocument[] {
  check("text", text ?? null, TEXT);
  check("file", file, TEXT);
  const allowance = new Allowance();
  const documents: ParsedDocument[] = [];
  const problems: Problem[] = [];
  parseEach(splitText(text, file, allowance), allowance, problems, (value, { line }) => {
    if (value !== null) documents.push({ value, line });
  });
  throwIfProblems(problems);
  return documents;
}

/** `splitDocuments` for text whose size has not been counted yet. */
export function splitText(
  text: string,
  file: string | undefined,
  allowance: Allowance,
): DocumentText[] {
  allowance.spendBytes(Buffer.byteLength(text), file === undefined ? {} : { file });
  return splitDocuments([text], file, allowance);
}

/**
 * Gives `use` the value of each document, which is `null` if it is blank. Bad input, in `use` too,
 * is noted and reading goes on. Empties `documents` as it goes, so that their text can be freed.
 */
export function parseEach(
  documents: DocumentText[],
  allowance: Allowance,
  problems: Problem[],
  use: (value: unknown, document: DocumentText) => void,
): void {
  documents.reverse();
  for (let document; (document = documents.pop());) {
    try {
      use(parseDocument(document, allowance), document);
    } catch (error) {
      noteProblem(error, problems);
    }
  }
}

function parseDocument(document: DocumentText, allowance: Allowance): unknown {
  const { text, file, line, jsonLines, fault } = document;
  if (fault) throw new InputError([{ ...originAt(file, line), message: fault }]);
  if (!jsonLines) return parseYaml(document, allowance);
  let object: Fields;
  try {
    object = parseJson(text);
  } catch {
    // YAML in braces looks the same at first. Its errors also have a line, and quote nothing.
    return parseYaml(document, allowance);
  }
  setItemOrigins(object, file, jsonLines.values());
  return object;
}

function setItemOrigins(object: Fields, file: string | undefined, lines: Iterator<number>): void {
  setOrigin(object, originAt(file, lines.next().value));
  if (!Array.isArray(object.items)) return;
  for (const item of object.items) if (isFields(item)) setItemOrigins(item, file, lines);
}
