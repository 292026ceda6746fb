import { InputError } from "../../../lib/core/errors.ts";
import { unicodeEscape } from "../../../lib/core/escape.ts";
import { sortedJson } from "../../../lib/core/json.ts";
import { compileJsonPath, QUOTED, unquote } from "../../../lib/core/jsonpath.ts";

type Template = (value: unknown) => string;

const TOKEN = new RegExp(String.raw`[^{]+|\{(?:${QUOTED}|[^{}"'])*\}`, "gy");
const LITERAL = new RegExp(`^(?:${QUOTED})$`);

/** Compiles what follows `-o jsonpath=`: text, `{.paths}`, `{"literals"}` and `{range …}…{end}`. */
export function compileTemplate(text: string): Template {
  const refuse = (reason: string): never => {
    throw new InputError(`Cannot read JSONPath template ${text}: ${reason}`);
  };
  if (!text.includes("{")) refuse("put each path in braces, as in {.metadata.name}");
  if (text.replace(TOKEN, "") !== "") refuse("a brace or a quote is not closed");
  const tokens = text.matchAll(TOKEN);

  const block = (inRange: boolean): Template => {
    const parts: Template[] = [];
    for (let next = tokens.next(); !next.done; next = tokens.next()) {
      const [token] = next.value;
      const action = token.startsWith("{") ? token.slice(1, -1).trim() : undefined;
      if (action === "end" && !inRange) refuse("{end} has no {range}");
      if (action === "end") break;
      parts.push(action === undefined ? () => token : compileAction(action));
    }
    return (value) => parts.map((part) => part(value)).join("");
  };

  const compileAction = (action: string): Template => {
    if (LITERAL.test(action)) {
      const literal = readLiteral(action) ?? refuse(`${action} has an unknown escape`);
      return () => literal;
    }
    const path = action.replace(/^range\b/, "");
    const find = compileJsonPath(`{${path}}`, { strict: true });
    if (path === action) return (value) => find(value).map(asKubectlPrints).join(" ");
    const body = block(true);
    return (value) => find(value).map(body).join("");
  };

  return block(false);
}

function readLiteral(quoted: string): string | undefined {
  try {
    return unquote(quoted);
  } catch {
    return undefined;
  }
}

function asKubectlPrints(value: unknown): string {
  if (typeof value === "string") return value;
  return sortedJson(value).replace(/[<>&\u2028\u2029]/g, unicodeEscape);
}
