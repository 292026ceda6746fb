import type { Problem } from "../core/errors.ts";

export interface Assignment {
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

/** Reads `KEY=value` lines as kubectl does: quotes, `#` and spaces after the `=` are the value's. */
export function parseEnvFile(text: string, file: string, problems: Problem[]): Assignment[] {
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
