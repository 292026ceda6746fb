import type { Fields } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import type { Problems } from "../../core/problems.ts";

const GROUP = /\[([a-zA-Z\d\\-]+)\]\{(\d+)\}/g;
const MEMBER = /\\[wdaA]|\w-\w|./g;
const LONGEST_GROUP = 255;

function range(first: string, last: string): string {
  const start = first.charCodeAt(0);
  const length = Math.max(0, last.charCodeAt(0) - start + 1);
  return String.fromCharCode(...Array.from({ length }, (_, offset) => start + offset));
}

/** The characters that a member of a group stands for. None means that it is malformed. */
function charactersOf(member: string): string {
  const digits = range("0", "9");
  const alphanumerics = range("a", "z") + range("A", "Z") + digits;
  if (member === "\\d") return digits;
  if (member === "\\a") return alphanumerics;
  if (member === "\\w") return `${alphanumerics}_`;
  if (member === "\\A") return range("!", "~").replace(/[a-z\d]/gi, "");
  if (member.length === 3) return range(member[0]!, member[2]!).replace(/[^a-z\d]/gi, "");
  return member === "\\" ? "" : member;
}

/** What draws a value from the parameter's `from`, such as `vm-[a-z0-9]{8}`, if that is sound. */
export function readExpression(parameter: Fields, problems: Problems): (() => string) | undefined {
  const { from } = parameter;
  if (!from) {
    problems.lacks(pathOf(parameter), "to be generated it needs from, such as [a-z0-9]{8}");
    return undefined;
  }
  const alphabets = new Map<string, string[]>();
  for (const [, members, count] of from.matchAll(GROUP)) {
    const parts: string[] = members.match(MEMBER).map(charactersOf);
    if (parts.includes("") || Number(count) < 1 || Number(count) > LONGEST_GROUP) {
      const reason = `expected groups such as [a-z0-9]{8}, of 1 to ${LONGEST_GROUP} characters`;
      problems.refuseValue(pathOf(parameter, "from"), from, reason);
      return undefined;
    }
    alphabets.set(members, [...new Set(parts.join(""))]);
  }
  return () =>
    from.replace(GROUP, (_: string, members: string, count: string) => {
      const alphabet = alphabets.get(members)!;
      const draws = crypto.getRandomValues(new Uint32Array(Number(count)));
      return Array.from(draws, (draw) => alphabet[draw % alphabet.length]).join("");
    });
}
