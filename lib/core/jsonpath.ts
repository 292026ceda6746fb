// kubectl's dialect of JSONPath, translated step by step into that of RFC 9535.
import { JSONPathEnvironment, JSONPathError, type JSONValue } from "json-p3";
import { InputError, KeelsonError } from "./errors.ts";

/** Gives every value that a path matches. */
export type JsonPath = (value: unknown) => unknown[];

/** One step in the standard's spelling. It has several paths if it is a union. */
type Step = string[];

export const QUOTED = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`;
const NAME = String.raw`(?:\\.|[^.[\]{}\\])+`;
const BRACKETS = String.raw`\[(?:${QUOTED}|\[(?:${QUOTED}|[^\]"'])*\]|[^[\]"'])*\]`;
const STEP = new RegExp(String.raw`(\.\.|\.?)(${BRACKETS}|(?<=\.)${NAME})`, "gy");
const MEMBER = new RegExp(`(?:${QUOTED}|[^,])+`, "g");
const COMPARISON = new RegExp(String.raw`^((?:${BRACKETS}|[^!<>=[])+)([!<>=]=|[<>])(.+)$`);

// `..` stops at 50 levels by default, and a CRD's schema goes deeper.
const environment = new JSONPathEnvironment({ maxRecursionDepth: 1000 });

/**
 * Compiles one expression, with or without its braces. With `strict`, an index beyond the end of a
 * list throws, as in `kubectl get`.
 */
export function compileJsonPath(text: string, { strict = false } = {}): JsonPath {
  let steps: JsonPath[][];
  try {
    steps = translate(text.replace(/^\{(.*)\}$/s, "$1"))
      .map((union) => union.map((path) => compileStep(path, strict)));
  } catch (error) {
    if (!(error instanceof JSONPathError || error instanceof SyntaxError)) throw error;
    throw new InputError(
      `Cannot read JSONPath ${text}: expected steps such as .name, [0], [*] and [?(@.type=="Ready")]`,
      { cause: error },
    );
  }
  // kubectl gives all that a union's first member matches before anything of its second.
  return (root) =>
    steps.reduce((values, union) => union.flatMap((step) => values.flatMap(step)), [root]);
}

/** The text between quotes, with its escapes read. Throws a `SyntaxError` for an unknown one. */
export function unquote(quoted: string): string {
  const asJson = (part: string): string =>
    part === "\\'" ? "'" : part.length === 1 ? JSON.stringify(part).slice(1, -1) : part;
  return JSON.parse(`"${quoted.slice(1, -1).replace(/\\.|[^]/g, asJson)}"`);
}

function compileStep(path: string, strict: boolean): JsonPath {
  const query = environment.compile(`$${path}`);
  const needsMatch = strict && /^\[-?\d+\]$/.test(path);
  return (value) => {
    const found = query.query(value as JSONValue).values().filter((one) => one !== undefined);
    if (needsMatch && found.length === 0 && Array.isArray(value)) {
      throw new KeelsonError(`There is no item ${path} in a list of ${value.length}`);
    }
    return found;
  };
}

function translate(expression: string): Step[] {
  const path = expression.trim().replace(/^[$@]/, "").replace(/^\.$/, "");
  if (path.replace(STEP, "") !== "") throw new SyntaxError(`Cannot split ${path} into steps`);
  return [...path.matchAll(STEP)].map(([, dots, step = ""]) => {
    // As in `.a,.b` or `.items | length`, which would pass for the names of missing fields.
    if (/^[^[]*(?<!\\)[,|]/.test(step)) throw new SyntaxError(`Expected a name, received ${step}`);
    const union = step.startsWith("[") ? inBrackets(step.slice(1, -1).trim()) : [field(step)];
    return union.map((member) => dots === ".." ? `..${member}` : member);
  });
}

function field(name: string): string {
  return name === "*" ? "[*]" : `[${JSON.stringify(name.replace(/\\(.)/g, "$1"))}]`;
}

function inBrackets(text: string): Step {
  const [, test] = /^\?\((.*)\)$/s.exec(text) ?? [];
  if (test !== undefined) return [`[?${filter(test)}]`];
  // To kubectl, empty brackets are the first item.
  return (text.match(MEMBER) ?? ["0"]).map((member) => {
    // To kubectl a quoted member is a path, so a dot in a key needs its backslash here too.
    const [, , path] = /^(["'])(.*)\1$/s.exec(member.trim()) ?? [];
    return path === undefined ? `[${member.trim()}]` : withoutUnion(`.${path}`);
  });
}

function filter(test: string): string {
  const [, left, operator, right] = COMPARISON.exec(test) ?? [];
  if (!left || !right) return `@${withoutUnion(test)}`;
  const comparison = `${operand(left.trim())} ${operator} ${operand(right.trim())}`;
  // To kubectl, an item that lacks the field is not even unequal.
  return operator === "!=" ? `@${withoutUnion(left)} && ${comparison}` : comparison;
}

function operand(text: string): string {
  if (/^[@.]/.test(text)) return `value(@${withoutUnion(text)})`;
  if (new RegExp(`^(?:${QUOTED})$`).test(text)) return JSON.stringify(unquote(text));
  return JSON.stringify(JSON.parse(text));
}

function withoutUnion(path: string): string {
  const steps = translate(path);
  // In a filter, these would be an operator that is not supported, such as && or =~.
  if (steps.some((union) => union.length > 1) || /^[^[]*[=&|]/.test(path)) {
    throw new SyntaxError(`Expected a plain path, received ${path}`);
  }
  return steps.join("");
}
