import { InputError } from "../core/errors.ts";
import { type Allowance, LimitError } from "./limits.ts";
import { countLines, type DocumentText } from "./split_documents.ts";
import { findSuspects } from "./suspects.ts";
import { parseYaml } from "./yaml.ts";

/** Less YAML than this is parsed so soon that looking ahead would gain nothing. */
const LEAST_TEXT = 4 * 2 ** 20;
/** The part of the text that may be parsed twice. */
const SHARE = 1 / 20;

/**
 * Parses the few places of a large input where a limit is likeliest to be passed, so that a bomb
 * at its end does not first cost the time to parse all the rest. Only the parser refuses, so a
 * wrong guess costs a little time, and whatever is missed is refused later.
 */
export function lookAhead(documents: readonly DocumentText[], allowance: Allowance): void {
  const yaml = documents.filter(({ jsonLines }) => !jsonLines);
  const size = yaml.reduce((total, { text }) => total + text.length, 0);
  if (size < LEAST_TEXT) return;
  const suspects = yaml.map((document) => ({ document, ...findSuspects(document.text) }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight);
  const trial = allowance.copy();
  let room = size * SHARE;
  for (const { document, offsets } of suspects) {
    const excerpt = new Excerpt(document.text, offsets, room);
    try {
      parseYaml({ ...document, text: excerpt.text }, trial);
    } catch (error) {
      if (!(error instanceof InputError) || error instanceof LimitError) throw error;
    }
    room = excerpt.room;
    if (room <= 0) return;
  }
}

const PIECE = 4096;
const DEEPEST_CUT = 8;
const FIRST_ENTRY = /( *)(?:(-)|[\w./-]+:)\s/y;
const BARE_KEY = / *[\w./-]+: *\r?\n/y;

/** A document less the entries of its maps and lists that hold no suspect. Lines keep their numbers. */
class Excerpt {
  text = "";
  /** How many more characters may be kept. */
  room: number;
  readonly #source: string;
  readonly #offsets: readonly number[];
  #next = 0;

  constructor(source: string, offsets: readonly number[], room: number) {
    this.#source = source;
    this.#offsets = offsets;
    this.room = room;
    this.#thin(0, source.length, 0);
  }

  /** Takes the lines of one map or list. Anything else is kept whole. */
  #thin(start: number, end: number, depth: number): void {
    FIRST_ENTRY.lastIndex = start;
    const [, indent, dash] = FIRST_ENTRY.exec(this.#source) ?? [];
    if (indent === undefined || end - start <= PIECE || depth > DEEPEST_CUT) {
      return this.#keep(start, end);
    }
    const entry = new RegExp(`\\n${indent}${dash ? "-\\s" : "[\\w\"']"}`, "g");
    const entryAfter = (at: number, until: number): number | undefined => {
      entry.lastIndex = at;
      const match = entry.exec(this.#source.slice(0, until));
      return match ? match.index + 1 : undefined;
    };
    let singlyUntil = start;
    for (let from = start; from < end && this.#next < this.#offsets.length && this.room > 0;) {
      // Far from any suspect, many entries go in one step.
      const inBulk = from >= singlyUntil && !this.#hasSuspectBefore(from + PIECE);
      // An entry that outlasts the piece ends where the step in bulk did: no need to search again.
      const to = from < singlyUntil
        ? entryAfter(from, Math.min(singlyUntil, from + 2 * PIECE)) ?? singlyUntil
        : entryAfter(inBulk ? from + PIECE : from, end) ?? end;
      if (inBulk && this.#hasSuspectBefore(to)) {
        singlyUntil = to;
        continue;
      }
      BARE_KEY.lastIndex = from;
      if (!this.#hasSuspectBefore(to)) this.#drop(from, to);
      else if (!BARE_KEY.test(this.#source)) this.#keep(from, to);
      else {
        const body = BARE_KEY.lastIndex;
        this.#keep(from, body);
        this.#thin(body, to, depth + 1);
      }
      from = to;
    }
  }

  #hasSuspectBefore(offset: number): boolean {
    return (this.#offsets[this.#next] ?? Infinity) < offset;
  }

  #keep(start: number, end: number): void {
    this.text += this.#source.slice(start, Math.min(end, start + Math.max(this.room, 0)));
    this.room -= end - start;
    while (this.#hasSuspectBefore(end)) this.#next++;
  }

  #drop(start: number, end: number): void {
    const lines = countLines(this.#source.slice(start, end));
    // The comment ends a block scalar, which could take the blank lines for its own.
    this.text += `#${"\n".repeat(lines)}`;
  }
}
