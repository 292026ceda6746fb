import { jsonEqual, parseJson } from "../core/json.ts";
import { MOST_LEVELS, MOST_OBJECTS } from "./limits.ts";
import { IDENTITY_KEYS } from "./repeated_keys.ts";

/** One JSON object within a longer text. */
export interface JsonSpan {
  end: number;
  /** Where the object and each item of its lists start, in the order written. */
  starts: number[];
  /** How many of those are not lists themselves. */
  objects: number;
  /** Its top-level members that are among `IDENTITY_KEYS`. */
  identity: Member[];
}

/** The last one of an object has no `end` of its own. */
type Member = { key: string; start: number; end?: number };

const OPENING = /\{\s*["}]/y;

/**
 * Finds the end of the JSON object at `start` without building it, or the limit that it passes.
 * Gives `undefined` for what can only be YAML.
 */
export function scanJsonObject(
  text: string,
  start: number,
): JsonSpan | "levels" | "objects" | undefined {
  OPENING.lastIndex = start;
  if (!OPENING.test(text)) return undefined;
  const starts: number[] = [];
  const identity: Member[] = [];
  let lists = 0;
  let depth = 0;
  let itemsDepth = 0;
  let lastString = start;
  let lastStringEnd = start;
  for (let at = start; at < text.length; at++) {
    switch (text[at]) {
      case '"':
        lastString = at;
        at = lastStringEnd = closingQuote(text, at);
        break;
      case ":":
        if (depth === 1) {
          const key = text.slice(lastString + 1, lastStringEnd);
          if (IDENTITY_KEYS.includes(key)) identity.push({ key, start: lastString });
        }
        break;
      case ",":
        if (depth === 1 && identity.length > 0) identity.at(-1)!.end ??= at;
        break;
      case "{":
        if (depth === itemsDepth && starts.push(at) - lists > MOST_OBJECTS) return "objects";
        if (++depth > MOST_LEVELS) return "levels";
        break;
      case "[":
        if (++depth > MOST_LEVELS) return "levels";
        if (depth === itemsDepth + 2 && text.startsWith('"items"', lastString)) {
          itemsDepth = depth;
          lists++;
        }
        break;
      case "]":
      case "}":
        if (depth === itemsDepth) itemsDepth -= 2;
        if (--depth === 0) {
          return { end: at + 1, starts, identity, objects: Math.max(starts.length - lists, 1) };
        }
        break;
      case "'":
      case "#":
        return undefined;
    }
  }
  return undefined;
}

/** The first member of a scanned object that gives one of `IDENTITY_KEYS` a second value. */
export function findRepeatedKey(text: string, span: JsonSpan): Member | undefined {
  const valueOf = ({ start, end = span.end - 1 }: Member): unknown =>
    parseJson(`{${text.slice(start, end)}}`);
  const latest = new Map<string, Member>();
  try {
    return span.identity.find((member) => {
      const earlier = latest.get(member.key);
      latest.set(member.key, member);
      return earlier && !jsonEqual(valueOf(earlier), valueOf(member));
    });
  } catch {
    // It is YAML in braces, whose parser makes the same check.
    return undefined;
  }
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text[before] === "\\") before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}
