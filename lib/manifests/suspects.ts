import { MOST_LEVELS, MOST_OBJECTS } from "./limits.ts";

/** Where a YAML document may pass a limit, guessed from its characters alone. */
export interface Suspects {
  /** In order: anchors, aliases, deep nesting, and very many maps in brackets. */
  offsets: number[];
  /** Greater for a likelier document, and 0 for one that needs no look. */
  weight: number;
}

// To pass the limit, either the indentation or the brackets must make up half of it.
const DEEP = MOST_LEVELS / 2;
const MOST_OFFSETS = 100_000;

const ANCHOR = /(?<![^ \t\n[{,])&[^\s*&/.,'"\]}]/g;
const ALIAS = /(?<![^ \t\n[{,])\*[^\s*&/.,'"\]}]/g;
const DEEP_INDENT = new RegExp(`\\n[ ?-]{${DEEP}}`, "g");
const HALF_INDENT = new RegExp(`[ ?-]{${DEEP / 2}}`, "y");
const BRACKET = /[[\]{}]/g;

/** By native searches, since a loop over 64 MiB of characters takes seconds. */
export function findSuspects(text: string): Suspects {
  const anchors = endsOf(ANCHOR, text, text.indexOf("&"));
  const aliases = anchors.length > 0 ? endsOf(ALIAS, text, text.indexOf("*")) : [];
  const others = [...endsOf(DEEP_INDENT, text, nearDeepIndent(text)), ...crowdedBrackets(text)];
  return {
    offsets: anchors.concat(aliases, others).sort((a, b) => a - b),
    weight: others.length > 0 ? MOST_OFFSETS : aliases.length,
  };
}

/** The offset of each match's last character, from `start` on. There is none if that is -1. */
function endsOf(pattern: RegExp, text: string, start: number): number[] {
  const ends: number[] = [];
  if (start < 0) return ends;
  pattern.lastIndex = start;
  while (ends.length < MOST_OFFSETS && pattern.test(text)) ends.push(pattern.lastIndex - 1);
  return ends;
}

/** Where the first may start, or -1. It is long enough to be found by samples. */
function nearDeepIndent(text: string): number {
  for (let at = 0; at < text.length; at += DEEP / 2) {
    HALF_INDENT.lastIndex = at;
    if (HALF_INDENT.test(text)) return Math.max(at - DEEP, 0);
  }
  return -1;
}

function crowdedBrackets(text: string): number[] {
  const offsets: number[] = [];
  const openings = [text.indexOf("["), text.indexOf("{")].filter((at) => at >= 0);
  if (openings.length === 0) return offsets;
  let depth = 0;
  let innerMaps = 0;
  BRACKET.lastIndex = Math.min(...openings);
  while (depth <= MOST_LEVELS && offsets.length < MOST_OFFSETS && BRACKET.test(text)) {
    const at = BRACKET.lastIndex - 1;
    const bracket = text[at];
    if (bracket === "]" || bracket === "}") depth = Math.max(depth - 1, 0);
    else if (bracket === "{" && depth > 0 && ++innerMaps === MOST_OBJECTS) return [...offsets, at];
    else if (++depth === DEEP) offsets.push(at);
  }
  return offsets;
}
