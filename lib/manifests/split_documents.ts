import { findRepeatedKey, scanJsonObject } from "./json_text.ts";
import { type Allowance, LimitError } from "./limits.ts";
import { originAt } from "../core/origin.ts";
import { repeatedKeyFault } from "./repeated_keys.ts";

/** The text of one document, from its first line of content. */
export interface DocumentText {
  text: string;
  file?: string;
  line: number;
  /** Present if it looks like JSON: the lines of the object and its list items, in order. */
  jsonLines?: number[];
  /** Why it cannot be read, if that is plain before parsing. */
  fault?: string;
}

const SEPARATOR = /(?:^|\n)\uFEFF?---([^\n]*)/g;
const CONTENT_LINE = /(?:^|\n)[ \t\uFEFF]*[^ \t\uFEFF\r\n#]/;
const NO_VALUE = /^(?:null|~|\.\.\.)\s*$/;
const NOT_SPACE = /\S/g;

/**
 * Cuts a stream where kubectl does: at lines that start with `---`, and between JSON objects. Each
 * document can then fail by itself, and too many objects are refused before any time goes on parsing.
 * Every piece of the stream but the first must start with `---`.
 */
export function splitDocuments(
  pieces: readonly string[],
  file: string | undefined,
  allowance: Allowance,
): DocumentText[] {
  let nextLine = (): number => 1;
  return pieces.map(withoutLoneReturns).flatMap((text) => {
    const lineAt = lineCounter(text, nextLine());
    nextLine = () => lineAt(text.length);
    return splitPiece(text, lineAt, file, allowance);
  });
}

function splitPiece(
  text: string,
  lineAt: (offset: number) => number,
  file: string | undefined,
  allowance: Allowance,
): DocumentText[] {
  const documents: DocumentText[] = [];

  const add = (document: DocumentText, objects: number): void => {
    allowance.spendObjects(objects, originAt(file, document.line));
    documents.push(document);
  };

  const addSection = (offset: number, end: number): void => {
    const section = text.slice(offset, end);
    const content = CONTENT_LINE.exec(section);
    if (!content) return;
    let start = content.index + Number(section[content.index] === "\n");
    for (let at = nextToken(section, start); section[at] === "{"; at = nextToken(section, start)) {
      const span = scanJsonObject(section, at);
      if (span === undefined) break;
      const line = lineAt(offset + at);
      if (typeof span === "string") throw new LimitError(span, originAt(file, line));
      const repeat = findRepeatedKey(section, span);
      if (repeat) {
        const fault = `Cannot read the JSON: ${repeatedKeyFault(repeat.key)}`;
        add({ text: "", file, line: lineAt(offset + repeat.start), fault }, 1);
      } else {
        const jsonLines = span.starts.map((item) => lineAt(offset + item));
        add({ text: section.slice(at, span.end), file, line, jsonLines }, span.objects);
      }
      start = nextToken(section, span.end);
    }
    const yaml = section.slice(start);
    if (!CONTENT_LINE.test(yaml) || NO_VALUE.test(yaml)) return;
    add({ text: yaml, file, line: lineAt(offset + start) }, countObjects(yaml));
  };

  let start = 0;
  const separators = text.includes("---") ? text.matchAll(SEPARATOR) : [];
  for (const { 0: separator, 1: rest = "", index } of separators) {
    if (index > start) addSection(start, index + 1);
    start = index + separator.length;
    if (rest === "" || /^\s*(?:#|$)/.test(rest)) continue;
    const fault = "Only a comment may follow --- on its line; move the rest to the next line";
    add({ text: "", file, line: lineAt(index + 1), fault }, 1);
  }
  addSection(start, text.length);
  return documents;
}

/** In place, since `replace` runs out of memory on millions of matches. CRLF is left to the parser. */
function withoutLoneReturns(text: string): string {
  if (!text.includes("\r") || !/\r(?!\n)/.test(text)) return text;
  // Encoding would hide half of a surrogate pair, which is refused later.
  if (!text.isWellFormed()) return text;
  const bytes = Buffer.from(text);
  for (let at = 0, end = bytes.length; at < end; at++) {
    if (bytes[at] === 0x0d && bytes[at + 1] !== 0x0a) bytes[at] = 0x0a;
  }
  return bytes.toString();
}

function nextToken(text: string, from: number): number {
  NOT_SPACE.lastIndex = from;
  return NOT_SPACE.exec(text)?.index ?? text.length;
}

/** Gives the line of each offset. Offsets must not decrease. */
function lineCounter(text: string, line: number): (offset: number) => number {
  let next = text.indexOf("\n");
  return (offset) => {
    for (; next >= 0 && next < offset; next = text.indexOf("\n", next + 1)) line++;
    return line;
  };
}

/** Stops counting at `most`. */
export function countLines(text: string, most = text.length): number {
  let lines = 0;
  for (let at = text.indexOf("\n"); at >= 0 && lines < most; at = text.indexOf("\n", at + 1)) {
    lines++;
  }
  return lines;
}

/** At least how many objects a YAML document holds: a long list takes seconds to parse. */
function countObjects(yaml: string): number {
  if (!yaml.includes("List") || !/^kind: ["']?\w*List\b/m.test(yaml)) return 1;
  const first = /^items: *\r?(\n *- )/m.exec(yaml);
  if (!first) return 1;
  const dash = first[1]!;
  const rest = yaml.slice(first.index);
  const items = rest.slice(0, /\n[^\s#-]/.exec(rest)?.index);
  let count = 0;
  for (let at = items.indexOf(dash); at >= 0; at = items.indexOf(dash, at + 1)) count++;
  return count;
}
