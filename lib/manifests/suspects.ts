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
const BEFORE_NODE = " \t\n[{,";
const NAME_START = /[^\s*&/.,'"\]}]/;

export function findSuspects(text: string): Suspects {
  const offsets: number[] = [];
  let [anchors, aliases, others] = [0, 0, 0];
  let [brackets, innerMaps, indentation] = [0, 0, 0];
  for (let at = 0; at < text.length && offsets.length < MOST_OFFSETS; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x20 || code === 0x2d || code === 0x3f) { // Space, - or ?
      if (++indentation === DEEP) others = offsets.push(at);
      continue;
    }
    indentation = code === 0x0a ? 0 : DEEP;
    switch (code) {
      case 0x7b: // {
        if (brackets > 0 && ++innerMaps === MOST_OBJECTS) others = offsets.push(at);
      // falls through
      case 0x5b: // [
        if (++brackets === DEEP) others = offsets.push(at);
        break;
      case 0x5d: // ]
      case 0x7d: // }
        if (brackets > 0) brackets--;
        break;
      case 0x26: // &
      case 0x2a: // *
        if (!BEFORE_NODE.includes(text.charAt(at - 1)) || !NAME_START.test(text.charAt(at + 1))) {
          break;
        }
        offsets.push(at);
        if (code === 0x26) anchors++;
        else aliases++;
    }
  }
  return { offsets, weight: others > 0 ? MOST_OFFSETS : anchors > 0 ? aliases : 0 };
}
